# Every target first sets up what is missing; see docs/building.md.

JOBS ?= $(shell nproc)
PREFIX ?= /usr/local
NINJA = ninja -C build -j $(JOBS)
ARCHIVE = dist/tile-standalone.tar.xz

.PHONY: all setup demo test lint bench fuzz-readers standalone wheel install clean
.NOTPARALLEL:

all: setup
	$(NINJA)

setup:
	@scripts/setup $(if $(filter test,$(MAKECMDGOALS)),--tests) $(CMAKE_OPTIONS)

demo: all
	.venv/bin/python examples/demo.py

test: all
	@.venv/bin/python scripts/test

lint: all
	@.venv/bin/python scripts/lint

bench: all
	.venv/bin/python bench/run.py

fuzz-readers: setup
	.venv/bin/python test/Readers/fuzz_readers.py $(FUZZ_OPTIONS)

standalone: setup
	$(NINJA) standalone
	mkdir -p dist
	tar -C build -c -I 'xz -T0 --x86 --lzma2' -f $(ARCHIVE).part standalone
	mv $(ARCHIVE).part $(ARCHIVE)

wheel: setup
	.venv/bin/python scripts/wheel --jobs=$(JOBS) $(addprefix --python=,$(WHEEL_PYTHON))

install: all
	cmake --install build --prefix "$(PREFIX)"

clean:
	rm -rf build dist

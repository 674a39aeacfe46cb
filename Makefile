# Every target first sets up what is missing; see docs/building.md.

JOBS ?= $(shell nproc)
NINJA = ninja -C build -j $(JOBS)
ARCHIVE = dist/tile-standalone.tar.xz

.PHONY: all setup demo test lint bench standalone clean
.NOTPARALLEL:

all: setup
	$(NINJA)

setup:
	@scripts/setup $(CMAKE_OPTIONS)

demo: all
	.venv/bin/python examples/demo.py

test: all
	@.venv/bin/python scripts/test

lint: all
	@.venv/bin/python scripts/lint

bench: all
	.venv/bin/python bench/run.py

standalone: setup
	$(NINJA) standalone
	mkdir -p dist
	tar -C build -c -I 'xz -T0 --x86 --lzma2' -f $(ARCHIVE).part standalone
	mv $(ARCHIVE).part $(ARCHIVE)

clean:
	rm -rf build dist

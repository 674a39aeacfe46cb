"""Builds the libFuzzer targets with AddressSanitizer and UBSan, seeds them and runs them."""

import argparse
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

TESTS = Path(__file__).resolve().parents[1]
BUILD = TESTS.parent / "build"
FOLDER = BUILD / "fuzz"
FLAGS = "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all"
# LLVM's allocators poison memory in inline code, which the uninstrumented libMLIR then hands out.
ENVIRONMENT = {"ASAN_OPTIONS": "allow_user_poisoning=0"}


def seed_tileir(folder):
    """What the importer's lit tests write, with the arguments of their RUN lines."""
    environment = os.environ | {"PYTHONPATH": str(TESTS / "support")}
    for script in (TESTS / "Target/TileIR").glob("*.py"):
        runs = re.findall(r"RUN: %python %s ([\w. ]+) \|", script.read_text())
        for words in runs[:1] + runs[-1:]:
            command = [sys.executable, script, *words.split()]
            seed = folder / "-".join([script.stem, *words.split()])
            seed.write_bytes(subprocess.check_output(command, env=environment))


def seed_npy(folder):
    forms = itertools.product(
        [(1, 0), (2, 0), (3, 0)],
        ["?", "u1", "<i2", ">f4", "f8", "V2"],
        [(), (0, 3), (5,), (2, 3, 4)],
        "CF",
    )
    for number, (version, dtype, shape, order) in enumerate(forms):
        with (folder / str(number)).open("wb") as file:
            npy.write_array(file, np.ones(shape, dtype, order), version)


def seed_cubin(folder):
    """The stored cubins, and the record of each on its own."""
    for cubin in (TESTS / "Stored/Inputs").glob("*.cubin"):
        (folder / cubin.name).write_bytes(cubin.read_bytes())
        if "sequences" in cubin.name:
            continue
        objcopy = Path(read_setting("CMAKE_CXX_COMPILER")).with_name("llvm-objcopy")
        record = f".nv.global.init={folder / cubin.stem}"
        subprocess.check_call([objcopy, "--dump-section", record, cubin, os.devnull])


# How to seed each reader, and the size of its largest input.
READERS = {
    "tileir": (seed_tileir, 8192),
    "npy": (seed_npy, 4096),
    "cubin": (seed_cubin, 49152),
}


def read_setting(name):
    cache = (BUILD / "CMakeCache.txt").read_text()
    return re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[1]


def build(readers):
    if not (FOLDER / "build.ninja").exists():
        same = ["CMAKE_C_COMPILER", "CMAKE_CXX_COMPILER", "LLVM_DIR", "MLIR_DIR"]
        subprocess.check_call(
            ["cmake", "-S", TESTS.parent, "-B", FOLDER, "-G", "Ninja"]
            + [f"-D{name}={read_setting(name)}" for name in same]
            + [f"-DCMAKE_CXX_FLAGS={FLAGS} -gline-tables-only"]
            + ["-DTILE_LIBFUZZER=ON", "-DTILE_OPTIMIZATION=-O1", "--log-level=WARNING"]
        )
    jobs = str(len(os.sched_getaffinity(0)))
    targets = [f"fuzz-{reader}" for reader in readers]
    subprocess.check_call(["ninja", "-C", FOLDER, "-j", jobs, *targets])


def prepare(reader, work, *arguments):
    """Seeds `work/corpus`, and gives the command that fuzzes from it and adds to it."""
    seed, max_bytes = READERS[reader]
    (work / "corpus").mkdir(parents=True, exist_ok=True)
    seed(work / "corpus")
    return [
        *("env", *(f"{name}={value}" for name, value in ENVIRONMENT.items())),
        FOLDER / f"bin/fuzz-{reader}",
        *(f"-max_len={max_bytes}", "-timeout=60", "-malloc_limit_mb=256"),
        *("-print_final_stats=1", "-print_funcs=0"),
        *(f"-artifact_prefix={work}/", work / "corpus"),
        *arguments,
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=1200, help="for each reader")
    parser.add_argument("--reader", action="append", choices=READERS)
    options = parser.parse_args()
    readers = options.reader or list(READERS)
    build(readers)
    for reader in readers:
        limit = f"-max_total_time={options.seconds}"
        if subprocess.call(prepare(reader, FOLDER / "runs" / reader, limit)):
            sys.exit(f"{reader}: the input is in {FOLDER / 'runs' / reader}")


if __name__ == "__main__":
    main()

"""Compiles kernels at every tile size that a user might write, and lists the cliffs. Needs no GPU.

A cliff is a refusal, a spill of over 64 bytes, or 10 s of compiling. Exits with 1 if there is one.
"""

import argparse
import itertools
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from suite import attention, products, report, wordings
from suite.compilers import Build, Ours, Specialisation
from suite.workload import Tile, Workload

MAX_SPILL_BYTES, MAX_SECONDS = 64, 10
SIDES = (64, 128, 256)


def sweep() -> Iterator[tuple[Workload, tuple[int, ...]]]:
    for features in (*SIDES, 512):
        forward = attention.attention_workload(
            f"attn-d{features}", "", (32, 4096, features), causal=False
        )
        yield from itertools.product([forward], itertools.product(SIDES, SIDES))
    for features in SIDES[:2]:
        backward = wordings.backward_workload(32, 4096, features, is_transposed=False)
        yield from itertools.product(
            [backward], itertools.product(SIDES[:2], SIDES[:2])
        )
    matmul = products.matmul_workload("gemm", "", (4096, 4096, 4096))
    yield from itertools.product(
        [matmul], itertools.product(SIDES[1:], SIDES[1:], (32, 64, 128))
    )
    for width in (4096, 16384, 65536):
        yield wordings.rms_backward_workload(4096, width, 128), (width,)


def find_cliff(build: Build) -> str:
    spill = report.resources(build)["spill_bytes"]
    if build.error:
        return build.error
    if build.cpu_seconds >= MAX_SECONDS:
        return f"takes {build.cpu_seconds:.0f} s, and spills {spill} bytes"
    return f"spills {spill} bytes" if spill > MAX_SPILL_BYTES else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=Path(__file__).parents[1] / "build/bin"
    )
    parser.add_argument("--arch", default="sm_90a")
    parser.add_argument("--abi", default="portable")
    parser.add_argument("--occupancy", type=int, help="gives each kernel this hint")
    options = parser.parse_args()
    compiler = Ours(options.bin.absolute(), options.arch, options.abi)

    bytecodes = {}
    for workload, sizes in sweep():
        tile = Tile(sizes, options.occupancy)
        for call in workload.calls(tile):
            bytecodes[f"{workload.name} {tile} {call.name}"] = Specialisation.of(
                call
            ).export()
    cliffs = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for name, build in zip(
            bytecodes, pool.map(compiler.compile, bytecodes.values()), strict=True
        ):
            if cliff := find_cliff(build):
                cliffs += 1
                print(f"{name}: {cliff}", flush=True)
    print(f"{cliffs} of {len(bytecodes)} kernels have a cliff.")
    return 1 if cliffs else 0


if __name__ == "__main__":
    sys.exit(main())

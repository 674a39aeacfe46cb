"""Compiles kernels at every tile size that a user might write, and lists the cliffs. Needs no GPU.

A cliff is a refusal, a spill of over 64 bytes, or 10 s of compiling. Exits with 1 if there is one.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from suite import attention, gemms, report, rows, wordings
from suite.compilers import Build, Ours, Specialisation
from suite.workload import Tile, Workload

MAX_SPILL_BYTES, MAX_SECONDS = 64, 10
SIDES = (64, 128, 256)
WIDTHS = (4096, 16384, 32768, 65536)
HINTS = (
    "",
    "occupancy=2",
    "occupancy=8",
    "num_worker_warps_per_cta=4",
    "num_worker_warps_per_cta=16",
    "latency=10",
)


def sweep() -> Iterator[tuple[Workload, tuple[int, ...]]]:
    squares = list(product((16, 32, *SIDES), (32, *SIDES)))
    for features, causal in product((*SIDES, 512), (False, True)):
        name = f"attn-d{features}" + "-causal" * causal
        shape = (32, 4096, features)
        yield from product(
            [attention.attention_workload(name, "", shape, causal)], squares
        )
    for features in SIDES[:2]:
        backward = wordings.backward_workload(32, 4096, features, is_transposed=False)
        yield from product([backward], squares)
    cube = (4096, 4096, 4096)
    matmuls = [
        gemms.matmul_workload("gemm", "", cube),
        gemms.gelu_workload(*cube),
        gemms.gated_workload(*cube),
        gemms.dequantising_workload(*cube),
        gemms.expert_workload(8, 2048, 2048, 4096),
    ]
    yield from product(matmuls, product(SIDES, SIDES[1:], (64, 128)))
    for width in WIDTHS:
        yield wordings.rms_backward_workload(4096, width, 128), (width,)
        yield rows.backward_workload(str(width), 4096, width, []), (32, width)
        yield from product(
            rows.forward_workloads(str(width), 4096, width, []), [(1, width)]
        )


def add_hint(text: str, hint: str) -> str:
    """`latency` goes on each load that has no hint, and any other on the kernel."""
    if not hint:
        return text
    hints = f"optimization_hints = {{{hint}}}"
    if hint.startswith("latency"):
        return re.sub(r"(tile\.load_\w+ [^:{\n]*):", rf"\1{hints} :", text)
    return re.sub(
        r"(tile\.entry .*) \{$",
        rf"\1 attributes {{{hints}}} {{",
        text,
        flags=re.MULTILINE,
    )


def export_texts(tools: Path, only: str) -> dict[str, str]:
    texts = {}
    for workload, sizes in sweep():
        for call in workload.calls(Tile(sizes)):
            name = f"{workload.name} {Tile(sizes)} {call.name}"
            if re.search(only, name):
                texts[name] = subprocess.check_output(
                    [tools / "tile-translate", "--import-tileir"],
                    input=Specialisation.of(call).export(),
                ).decode()
    return texts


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
    parser.add_argument("--arch", nargs="+", default=["sm_80", "sm_90a", "sm_120"])
    parser.add_argument("--abi", default="portable")
    parser.add_argument("--hint", nargs="+", default=HINTS, help="as in occupancy=2")
    parser.add_argument("--only", default="", metavar="REGEX", help="picks kernels")
    parser.add_argument("--sample", type=int, help="compiles only so many, at random")
    options = parser.parse_args()
    tools = options.bin.absolute()
    texts = export_texts(tools, options.only)
    cases = list(product(texts, options.arch, options.hint))
    if options.sample:
        cases = random.sample(cases, min(options.sample, len(cases)))

    def check(case: tuple[str, str, str]) -> bool:
        name, arch, hint = case
        source = add_hint(texts[name], hint).encode()
        if cliff := find_cliff(Ours(tools, arch, options.abi).compile(source)):
            print(f"{name} {arch} {hint}: {cliff}", flush=True)
        return bool(cliff)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        cliffs = sum(pool.map(check, cases))
    print(
        f"{cliffs} of {len(cases)} compilations of {len(texts)} kernels have a cliff."
    )
    return 1 if cliffs else 0


if __name__ == "__main__":
    sys.exit(main())

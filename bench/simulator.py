"""Times the simulator on an f16 matmul, compile included, as the grid grows.

Usage: python bench/simulator.py [--tile-run=PATH] [--repeats=N]
Fails if a product is wrong, or if the 256x256x256 one takes over two seconds.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
TILE = 128
DEPTH = 256
SIDES = (256, 512, 1024, 2048)
LIMIT_SECONDS = 2.0


def child_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_matmul(tile_run: Path, folder: Path, side: int) -> float:
    """The processor time of one run of tile-run, whose product is checked."""
    random = np.random.default_rng(side)
    a = random.integers(-2, 3, (side, DEPTH)).astype(np.float16)
    b = random.integers(-2, 3, (DEPTH, side)).astype(np.float16)
    np.save(folder / "a.npy", a)
    np.save(folder / "b.npy", b)
    kernel = (ROOT / "examples/matmul.mlir").read_text().replace("bf16", "f16")
    (folder / "matmul.mlir").write_text(kernel)

    blocks = side // TILE
    flags = ["--device=sim", "--arch=sm_90a", f"--grid={blocks},{blocks}", "--save=."]
    arrays = ["@a.npy", "@b.npy", f"@zeros:{side}x{side}xf16"]
    start = child_seconds()
    subprocess.run(
        [str(tile_run), "matmul.mlir", *flags, "--", *arrays], cwd=folder, check=True
    )
    seconds = child_seconds() - start
    product = a.astype(np.float32) @ b.astype(np.float32)
    np.testing.assert_array_equal(np.load(folder / "arg10.npy"), product)
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tile-run", type=Path, default=ROOT / "build/bin/tile-run")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    seconds = {}
    print("M x N x K            blocks  seconds  ms for each further block")
    for side in SIDES:
        with tempfile.TemporaryDirectory() as folder:
            seconds[side] = min(
                time_matmul(options.tile_run.resolve(), Path(folder), side)
                for _ in range(options.repeats)
            )
        blocks = (side // TILE) ** 2
        further = blocks - (SIDES[0] // TILE) ** 2
        slope = (
            f"{1000 * (seconds[side] - seconds[SIDES[0]]) / further:.1f}"
            if further
            else ""
        )
        print(
            f"{f'{side} x {side} x {DEPTH}':20} {blocks:6} {seconds[side]:8.2f}  {slope}"
        )
    if seconds[SIDES[0]] > LIMIT_SECONDS:
        sys.exit(f"the smallest matmul took over {LIMIT_SECONDS} s")


if __name__ == "__main__":
    main()

"""Host time per launch of a vector add: from C++ against bare cuLaunchKernel, and from Python
against cuTile's ct.launch. Needs a GPU, PyTorch and cuda-tile; exits with 1 if C++ takes over 1.10
times its baseline, or Python more than its own.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
SIZE = 128
# As in LaunchBench.cpp: a batch is short enough never to fill the driver's queue.
LAUNCHES_PER_BATCH = 200
BATCHES = 301


def time_launches(
    launches: list[Callable[[], None]], wait: Callable[[], None]
) -> list[float]:
    """The median microseconds of each, over batches that take turns."""
    times: list[list[float]] = [[] for _ in launches]
    for _ in range(BATCHES):
        for launch, batches in zip(launches, times, strict=True):
            wait()
            start = time.perf_counter()
            for _ in range(LAUNCHES_PER_BATCH):
                launch()
            batches.append(1e6 * (time.perf_counter() - start) / LAUNCHES_PER_BATCH)
    return [statistics.median(batches) for batches in times]


def measure_python(cubin: bytes) -> list[float]:
    """ct.launch, then tile_mlir.launch, on the same tensors and stream."""
    import cuda.tile as ct
    import tile_mlir
    import torch

    def add_tiles(a: ct.Array, b: ct.Array, c: ct.Array) -> None:
        index = (ct.bid(0),)
        ct.store(c, index, ct.load(a, index, (SIZE,)) + ct.load(b, index, (SIZE,)))

    add = ct.kernel(add_tiles)
    their_stream = torch.cuda.Stream()
    torch.cuda.set_stream(their_stream)
    a, b, c = (torch.rand(SIZE, device="cuda") for _ in range(3))
    stream = tile_mlir.Device().create_stream(their_stream.cuda_stream)
    config, kernel = (
        tile_mlir.LaunchConfig(1),
        tile_mlir.Module(cubin).get_kernel("add"),
    )
    launches: list[Callable[[], None]] = [
        lambda: ct.launch(their_stream, (1,), add, (a, b, c)),
        lambda: tile_mlir.launch(
            stream, config, kernel, a, SIZE, 1, b, SIZE, 1, c, SIZE, 1
        ),
    ]
    for launch in launches:
        c.zero_()
        launch()
        torch.testing.assert_close(c, a + b)
    return time_launches(launches, stream.sync)


def report(language: str, baseline: str, times: list[float], target: float) -> bool:
    theirs, ours = times
    met = ours <= target * theirs
    print(
        f"{language}: {ours:.2f} us a launch, {baseline} {theirs:.2f} us: "
        f"{ours / theirs:.3f} times, target {target:.2f} {'met' if met else 'MISSED'}",
        flush=True,
    )
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--bin", type=Path, default=BUILD / "bin", help="tile-translate's folder"
    )
    parser.add_argument("--program", type=Path, default=BUILD / "bench/launch-bench")
    options = parser.parse_args()
    sys.path.append(str(BUILD / "python"))
    os.environ["PATH"] = (
        f"{options.bin.resolve().parent / 'libexec/tile'}:{os.environ['PATH']}"
    )

    import tile_mlir

    try:
        device = tile_mlir.Device(0)
    except tile_mlir.NoDeviceError as error:
        sys.exit(f"launch.py: {error}")
    print(device.name, flush=True)
    arch = "--arch=sm_{}{}".format(*device.compute_capability)
    cubin = subprocess.check_output(
        [options.bin / "tile-translate", "--tile-to-cubin", arch, HERE / "launch.mlir"]
    )
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        Path(file.name).write_bytes(cubin)
        words = subprocess.check_output([options.program.resolve(), file.name]).split()
    met = report("C++", "cuLaunchKernel", [float(word) for word in words], 1.10)
    met &= report("Python", "ct.launch", measure_python(cubin), 1.00)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())

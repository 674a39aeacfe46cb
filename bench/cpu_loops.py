"""Times CPU loops after upstream's loop passes, and after Tile's two.

Every variant then goes through the same lowering and `clang -O3 -march=native`, and is checked
against NumPy. A time is the least CPU time of interleaved runs, on data that stay in the cache.
"""

import argparse
import ctypes
import itertools
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

BUILD = Path(__file__).resolve().parents[1] / "build"
CLEAN = "canonicalize,cse"
LICM = (
    f"{CLEAN},func.func(affine-loop-invariant-code-motion),loop-invariant-code-motion"
)
UNROLL = "func.func(affine-loop-unroll{unroll-factor=-1 unroll-full-threshold=3})"
# Peeling needs `scf.for`, and simplifies `affine.min` only while that is not lowered.
PEEL = (
    f"scf-for-loop-peeling,{CLEAN},lower-affine,scf-for-loop-peeling{{peel-front}},"
    f"{CLEAN},int-range-optimizations"
)
VARIANTS = {
    "No passes": CLEAN,
    "LICM": LICM,
    "LICM, peeling": f"{LICM},{PEEL}",
    "Unrolling, LICM, peeling": f"{UNROLL},{LICM},{PEEL}",
    "Tile": "tile-hoist,tile-split-loops",
}
LOWERING = (
    f"{CLEAN},func.func(lower-vector-mask),{CLEAN},expand-strided-metadata,lower-affine,"
    "convert-scf-to-cf,arith-expand,convert-vector-to-llvm,convert-to-llvm,"
    "reconcile-unrealized-casts"
)
RUNS, CALLS = 30, 20

BLUR = """
!image = memref<?x?xf32>
func.func @kernel(%x0: !image, %w0: memref<3x3xf32>, %y0: !image) {
  %x, %w, %y = memref.distinct_objects %x0, %w0, %y0 : !image, memref<3x3xf32>, !image
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.dim %x, %c0 : !image
  %n = memref.dim %x, %c1 : !image
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %sum = affine.for %p = 0 to 3 iter_args(%rows = %zero) -> f32 {
        %row = affine.for %q = 0 to 3 iter_args(%partial = %rows) -> f32 {
          PIXEL
          %weight = affine.load %w[%p, %q] : memref<3x3xf32>
          %term = arith.mulf %pixel, %weight : f32
          %next = arith.addf %partial, %term : f32
          affine.yield %next : f32
        }
        affine.yield %row : f32
      }
      affine.store %sum, %y[%i, %j] : !image
    }
  }
  return
}"""
PADDED = """
%pixel = affine.if affine_set<(i, j, p, q)[m, n] :
    (i + p - 1 >= 0, m - i - p >= 0, j + q - 1 >= 0, n - j - q >= 0)>(%i, %j, %p, %q)[%m, %n] -> f32 {
  %inside = affine.load %x[%i + %p - 1, %j + %q - 1] : !image
  affine.yield %inside : f32
} else {
  affine.yield %zero : f32
}"""
CLAMPED = """
%r0 = affine.max affine_map<(i, p) -> (i + p - 1, 0)>(%i, %p)
%r = affine.min affine_map<(r)[m] -> (r, m - 1)>(%r0)[%m]
%s0 = affine.max affine_map<(j, q) -> (j + q - 1, 0)>(%j, %q)
%s = affine.min affine_map<(s)[n] -> (s, n - 1)>(%s0)[%n]
%pixel = memref.load %x[%r, %s] : !image"""
# A loop as linalg's vectoriser masks it, which is what peeling was made for.
PRODUCT = """
!row = memref<?xf32>
func.func @kernel(%x: !row, %w: !row, %y: !row) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : !row
  scf.for %i = %c0 to %n step %c8 {
    %left = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %mask = vector.create_mask %left : vector<8xi1>
    %a = vector.mask %mask { vector.transfer_read %x[%i], %zero {in_bounds = [true]} : !row, vector<8xf32> } : vector<8xi1> -> vector<8xf32>
    %b = vector.mask %mask { vector.transfer_read %w[%i], %zero {in_bounds = [true]} : !row, vector<8xf32> } : vector<8xi1> -> vector<8xf32>
    %c = arith.mulf %a, %b : vector<8xf32>
    vector.mask %mask { vector.transfer_write %c, %y[%i] {in_bounds = [true]} : vector<8xf32>, !row } : vector<8xi1>
  }
  return
}"""


@dataclass
class Workload:
    name: str
    text: str
    inputs: list[Array]
    expected: Array


def make_workloads() -> list[Workload]:
    def random(*shape: int) -> Array:
        return np.random.default_rng(sum(shape)).random(shape, np.float32)

    def blur(padded: Array) -> Array:
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        return np.asarray((windows * weights).sum(axis=(2, 3)))

    image, weights, row = random(100, 500), random(3, 3), random(30003)
    return [
        Workload(
            "3x3 blur, `affine.if` pads",
            BLUR.replace("PIXEL", PADDED),
            [image, weights],
            blur(np.pad(image, 1)),
        ),
        Workload(
            "3x3 blur, clamped indices",
            BLUR.replace("PIXEL", CLAMPED),
            [image, weights],
            blur(np.pad(image, 1, "edge")),
        ),
        Workload("masked vector product", PRODUCT, [row, row.copy()], row * row),
    ]


def build(text: str, passes: str, llvm: Path, library: Path) -> Callable[..., None]:
    plugin = f"--load-pass-plugin={BUILD}/lib/TilePlugin.so"
    commands: list[list[str | Path]] = [
        [
            llvm / "mlir-opt",
            plugin,
            f"--pass-pipeline=builtin.module({passes},{LOWERING})",
        ],
        [llvm / "mlir-translate", "--mlir-to-llvmir"],
        [
            llvm / "clang",
            "-O3",
            "-march=native",
            "-w",
            "-shared",
            "-xir",
            "-",
            "-o",
            library,
        ],
    ]
    for command in commands:
        text = subprocess.check_output(command, input=text, text=True)
    return ctypes.CDLL(str(library)).kernel


def describe(array: Array) -> list[ctypes.c_int64]:
    """The fields of a memref, as a lowered function takes them."""
    strides = [stride // array.itemsize for stride in array.strides]
    fields = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return [ctypes.c_int64(field) for field in fields]


def measure(workload: Workload, kernels: list[Callable[..., None]]) -> list[float]:
    """Nanoseconds for each element of the result."""
    result = np.empty_like(workload.expected)
    arguments = [
        field for array in [*workload.inputs, result] for field in describe(array)
    ]
    for kernel in kernels:
        result.fill(np.nan)
        kernel(*arguments)
        np.testing.assert_allclose(result, workload.expected, rtol=1e-5)
    least = [float("inf")] * len(kernels)
    for _, (number, kernel) in itertools.product(range(RUNS), enumerate(kernels)):
        start = time.thread_time_ns()
        for _ in range(CALLS):
            kernel(*arguments)
        least[number] = min(least[number], time.thread_time_ns() - start)
    return [spent / CALLS / result.size for spent in least]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--llvm", type=Path, default=Path("/usr/lib/llvm-22/bin"))
    llvm = parser.parse_args().llvm
    print(f"| Nanoseconds per element | {' | '.join(VARIANTS)} |")
    with tempfile.TemporaryDirectory() as folder:
        libraries = (Path(folder, f"{number}.so") for number in itertools.count())
        for workload in make_workloads():
            kernels = [
                build(workload.text, passes, llvm, next(libraries))
                for passes in VARIANTS.values()
            ]
            times = " | ".join(f"{spent:.2f}" for spent in measure(workload, kernels))
            print(f"| {workload.name} | {times} |")


if __name__ == "__main__":
    main()

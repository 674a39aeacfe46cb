"""Compiles the example kernels, runs them and checks their results against NumPy."""

import argparse
import math
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

EXAMPLES = Path(__file__).resolve().parent
BUILD = EXAMPLES.parent / "build"
TOOLS = Path(os.environ.get("TILE_BIN", BUILD / "bin"))

Array = NDArray[Any]


@dataclass
class Example:
    name: str
    grid: str
    inputs: list[Array]
    reference: Callable[..., Array]
    relative_error: float
    absolute_error: float = 0.0


def softmax(x: Array) -> Array:
    weights: Array = np.exp(x)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def make_examples() -> list[Example]:
    """No tile divides any of these sizes."""
    generator = np.random.default_rng(0)

    def random(dtype: Any, *shape: int) -> Array:
        return generator.standard_normal(shape).astype(dtype)

    vectors = [random(np.float32, 10_000), random(np.float32, 10_000)]
    matrices = [
        random(ml_dtypes.bfloat16, 200, 328),
        random(ml_dtypes.bfloat16, 328, 248),
    ]
    return [
        Example("vector_add", str(math.ceil(10_000 / 1024)), vectors, np.add, 2**-24),
        Example("softmax", "16", [random(np.float32, 16, 1000)], softmax, 1e-5),
        Example("matmul", "2,2", matrices, np.matmul, 2**-8, 1e-3),
    ]


def run_tool(tool: str, *arguments: str | Path) -> str:
    """Gives what the tool says on standard error, and ends the demo if it fails."""
    process = subprocess.run(
        [TOOLS / tool, *arguments], capture_output=True, text=True, check=False
    )
    if process.returncode:
        sys.exit(f"{tool} failed:\n{process.stderr}")
    return process.stderr


def compile_example(source: Path, folder: Path) -> None:
    """Each step goes on from the file that the one before it wrote."""
    lowered = folder / f"{source.stem}.nvvm.mlir"
    run_tool("tile-opt", source, "--tile-to-nvvm=arch=sm_90a", "-o", lowered)
    print(f"  NVVM IR  {os.path.relpath(lowered)}")
    for label, kind, suffix in [
        ("LLVM IR", "llvmir", "ll"),
        ("PTX", "ptx", "ptx"),
        ("cubin", "cubin", "cubin"),
    ]:
        output = folder / f"{source.stem}.{suffix}"
        run_tool("tile-translate", lowered, f"--tile-to-{kind}", "-o", output)
        print(f"  {label:8} {os.path.relpath(output)}")


def run_example(example: Example, source: Path, folder: Path, device: str) -> bool:
    want = example.reference(*(array.astype(np.float64) for array in example.inputs))
    dtype = example.inputs[0].dtype
    arguments = []
    for number, array in enumerate(
        [*example.inputs, np.full(want.shape, np.nan, dtype)]
    ):
        path = folder / f"input{number}.npy"
        np.save(path, array)
        arguments.append(f"@{path}")
    flags = [f"--grid={example.grid}", f"--device={device}", f"--save={folder}"]
    notice = run_tool("tile-run", source, *flags, "--", *arguments)
    print(f"  {notice.strip().removeprefix('tile-run: ') or f'running on {device}'}")

    # An array takes one parameter for its pointer, and two for each axis.
    output = sum(1 + 2 * array.ndim for array in example.inputs)
    got = np.load(folder / f"arg{output}.npy").view(dtype).astype(np.float64)
    is_right = np.allclose(got, want, example.relative_error, example.absolute_error)
    verdict = "matches NumPy" if is_right else "DIFFERS FROM NumPy"
    print(
        f"  {verdict}: shape {want.shape}, largest error {np.abs(got - want).max():.2g}"
    )
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", choices=["auto", "gpu", "sim", "interp"], default="auto"
    )
    parser.add_argument(
        "--output", type=Path, default=BUILD / "demo", help="where files go"
    )
    options = parser.parse_args()
    results = []
    for example in make_examples():
        source, folder = (
            EXAMPLES / f"{example.name}.mlir",
            options.output / example.name,
        )
        folder.mkdir(parents=True, exist_ok=True)
        print(os.path.relpath(source))
        compile_example(source, folder)
        results.append(run_example(example, source, folder, options.device))
    print(f"{sum(results)} of {len(results)} kernels gave the right result")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Compiles Triton twins from their description alone, so that workers with no GPU context can."""

from collections.abc import Callable
from functools import partial
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.nvidia.driver import CudaLauncher
from triton.tools.tensor_descriptor import TensorDescriptor

from . import triton_gemms, triton_pointers, triton_rows
from .twins import Argument, Descriptor, Launch
from .workload import Array, Tensor

TYPE_NAMES = {
    "bfloat16": "bf16",
    "float32": "fp32",
    "int32": "i32",
    "int8": "i8",
    "float8_e4m3fn": "fp8e4nv",
}
# What Triton's own launcher notes of an aligned pointer or integer.
MULTIPLE_OF_16 = [["tt.divisibility", 16]]


def compile_launch(launch: Launch, capability: int) -> Any:
    kernel = next(
        getattr(module, launch.kernel)
        for module in (triton_rows, triton_gemms, triton_pointers)
        if hasattr(module, launch.kernel)
    )
    types, constants, facts = {}, {}, {}
    for parameter, argument in zip(kernel.params, launch.arguments, strict=True):
        name = parameter.name
        if isinstance(argument, Descriptor):
            types[name] = (
                f"tensordesc<{TYPE_NAMES[argument.array.dtype]}{list(argument.box)}>"
            )
        elif isinstance(argument, Array):
            types[name] = f"*{TYPE_NAMES[argument.dtype]}"
            facts[parameter.num,] = MULTIPLE_OF_16
        elif argument is None or parameter.is_constexpr:
            types[name], constants[name] = "constexpr", argument
        else:
            types[name] = "i32"
            if argument % 16 == 0:
                facts[parameter.num,] = MULTIPLE_OF_16
    return triton.compile(
        triton.compiler.ASTSource(kernel, types, constants, facts),
        GPUTarget("cuda", capability, 32),
        {"num_warps": launch.warps, "num_stages": launch.stages},
    )


def build_launcher(compiled: Any) -> None:
    """Triton compiles a C module for each signature, which needs the driver's library."""
    CudaLauncher(compiled.src, compiled.metadata)


def bind(
    launch: Launch, tensor: Callable[[Array], Tensor], device: Any
) -> Callable[[], None]:
    """A function that launches on PyTorch's current stream. `device` is a `tile_mlir.Device`."""

    def value(argument: Argument) -> object:
        if isinstance(argument, Descriptor):
            merged = tensor(argument.array).flatten(0, -len(argument.box))
            return TensorDescriptor.from_tensor(merged, list(argument.box))
        return tensor(argument) if isinstance(argument, Array) else argument

    major, minor = device.compute_capability
    x, y, z = (*launch.grid, 1, 1)[:3]
    if launch.is_persistent:
        x = min(x, device.multiprocessor_count)
    compiled = compile_launch(launch, 10 * major + minor)
    return partial(compiled[x, y, z], *map(value, launch.arguments))

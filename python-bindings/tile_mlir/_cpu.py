"""Runs a kernel or a whole function on NumPy arrays, in the simulator or the interpreter."""

import re
import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, SupportsIndex, TypeAlias

from . import _arrays, _compiler
from ._diagnostics import DiagnosticError
from ._runtime import LaunchConfig
from ._source import (
    Options,
    Source,
    SourceLike,
    choose_kernel,
    make_options,
    read_source,
)

Grid: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...]


class Span(NamedTuple):
    """Memory that a kernel may touch."""

    address: int
    size: int
    is_writable: bool


# How both executors refuse a write.
_READ_ONLY = re.compile(r"of (?:argument|parameter) (\d+).*, which is read-only")

# The dtypes that can hold each type. Unsigned ones carry the bits of floats that NumPy lacks,
# and of pairs of 4-bit elements.
_DTYPES = {
    "i1": ("bool", "int8", "uint8"),
    "i4": ("uint8", "int8"),
    **{f"i{bits}": (f"int{bits}", f"uint{bits}") for bits in (8, 16, 32, 64)},
    "index": ("int64", "uint64"),
    **{f"f{bits}": (f"float{bits}",) for bits in (16, 32, 64)},
    "tf32": ("float32",),
    "bf16": ("bfloat16", "uint16"),
    "f8E4M3FN": ("float8_e4m3fn", "uint8"),
    "f8E5M2": ("float8_e5m2", "uint8"),
    "f8E8M0FNU": ("float8_e8m0fnu", "uint8"),
    "f4E2M1FN": ("uint8",),
}


def measure(array: Any) -> Span:
    """From the first element to the last, of a NumPy array or a PyTorch tensor."""
    strides = zip(array.shape, _arrays.get_strides(array), strict=True)
    elements = 1 + sum((side - 1) * stride for side, stride in strides)
    size = elements * array.itemsize if all(array.shape) else 0
    if _arrays.is_numpy_array(array):
        return Span(array.ctypes.data, size, array.flags.writeable)
    return Span(array.data_ptr(), size, True)


def _find_span(array: Any, type: str) -> Span:
    if isinstance(array, Span):
        return array
    if not _arrays.is_numpy_array(array):
        raise TypeError(
            f"on the CPU {type} takes a NumPy array, not {array.__class__.__name__}"
        )
    element = type.removeprefix("!tile.ptr<").removesuffix(">")
    if array.dtype.name not in _DTYPES.get(element, ()) or not array.dtype.isnative:
        raise TypeError(f"expected an array of {element}, not of {array.dtype}")
    return measure(array)


def _convert_number(value: Any, type: str) -> int | float:
    if _arrays.is_numpy_scalar(value):
        value = value.item()
    if not isinstance(value, int | float):
        raise TypeError(f"expected {type}, not {value.__class__.__name__}")
    if isinstance(value, float) or -(1 << 63) <= value < 1 << 63:
        return value
    if not type.startswith("i"):
        return float(value)
    if type not in ("i64", "index") or not 0 <= value < 1 << 64:
        raise ValueError(f"{value} does not fit {type}")
    return value - (1 << 64)


def run(
    source: Source,
    options: Options,
    grid: Grid,
    arguments: Sequence[Any],
    kernel: str | None,
    *,
    interprets: bool = False,
    seed: int | None = None,
) -> None:
    with source.quoted():
        kernels = dict(_compiler.list_kernels(*source))
    name = choose_kernel(kernels, kernel)
    if len(arguments) != len(kernels[name]):
        raise ValueError(
            f"`{name}` takes {len(kernels[name])} arguments, and {len(arguments)} were given"
        )
    values: list[int | float | tuple[int, int, bool]] = []
    for index, (value, type) in enumerate(zip(arguments, kernels[name], strict=True)):
        convert = _find_span if type.startswith("!tile.ptr") else _convert_number
        try:
            values.append(convert(value, type))
        except (TypeError, ValueError) as error:
            raise error.__class__(f"argument {index} of `{name}`: {error}") from None

    if sys.stdout:
        sys.stdout.flush()
    sides = LaunchConfig(grid).grid
    try:
        with source.quoted():
            _compiler.run_on_cpu(
                *source, options, interprets, name, sides, values, seed
            )
    except DiagnosticError as error:
        if refused := _READ_ONLY.search(error.diagnostics[0].message):
            raise ValueError(
                f"`{name}` writes to argument {refused[1]}, which is read-only\n{error}"
            ) from None
        raise


class CpuFunction:
    """For `Function`, whose errors quote the source through this."""

    def __init__(
        self, source: Source, options: Options, name: str, interprets: bool
    ) -> None:
        self._source = source
        with source.quoted():
            self._loaded = _compiler.CpuFunction(*source, options, name, interprets)
        self.signature = self._loaded.signature

    def call(self, arguments: list[Any], allocate: Callable[..., Any]) -> list[Any]:
        """`arguments` are NumPy arrays, and the bits of scalars."""
        described = [
            (each.ctypes.data, each.shape, _arrays.get_strides(each))
            if _arrays.is_numpy_array(each)
            else each
            for each in arguments
        ]
        if sys.stdout:
            sys.stdout.flush()
        with self._source.quoted():
            return self._loaded.call(described, allocate)


def interpret(
    source: SourceLike, grid: Grid, *arguments: object, kernel: str | None = None
) -> None:
    """Runs a kernel as it is written. Undefined behaviour raises, at the op that has it.

    The kernel may touch the memory from each NumPy array's first element to its last, and sees
    it as aligned and overlapping as it is. An access past one view's end is an error even where
    another view goes on; for that, pointers into different views share only the low 32 bits of
    their addresses, and never compare equal. A write to a read-only array raises `ValueError`
    and does not happen. bf16 and fp8 come as `ml_dtypes` arrays or as unsigned integers.

    A process makes one run at a time, and Ctrl-C takes effect when it ends. The kernel prints
    to file descriptor 1, not to `sys.stdout`.
    """
    run(read_source(source), Options(), grid, arguments, kernel, interprets=True)


def simulate(
    source: SourceLike,
    grid: Grid,
    *arguments: object,
    kernel: str | None = None,
    arch: str | None = None,
    abi: str | None = None,
    opt_level: int = 3,
    pipeline_options: str = "",
    seed: int | None = None,
) -> None:
    """Runs the code that `compile` would generate. With a `seed`, warps interleave at random.

    Arrays and printing are as for `interpret`. Races between tile blocks raise too.
    """
    options = make_options(arch, abi, pipeline_options, opt_level, _compiler.LINE_INFO)
    run(read_source(source), options, grid, arguments, kernel, seed=seed)

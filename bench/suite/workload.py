"""How a workload is described. Nothing here needs a GPU or PyTorch."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

# A NumPy array or a PyTorch tensor; `xp` is the module that it belongs to.
Tensor: TypeAlias = Any
Module: TypeAlias = Any

ELEMENT_BYTES = {"bfloat16": 2, "float32": 4, "int32": 4, "int8": 1, "float8_e4m3fn": 1}


def cdiv(size: int, step: int) -> int:
    return -(-size // step)


@dataclass(frozen=True)
class Array:
    """A dense row-major array. NumPy, PyTorch and cuTile all know `dtype` by this name."""

    name: str
    shape: tuple[int, ...]
    dtype: str = "bfloat16"
    # Draws the values of an input. By default they are normal, or any int8.
    draw: Callable[[np.random.Generator], Tensor] | None = field(
        default=None, compare=False
    )
    deviation: float = 1

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(
            math.prod(self.shape[axis + 1 :]) for axis in range(len(self.shape))
        )

    @property
    def size_bytes(self) -> int:
        return math.prod(self.shape) * ELEMENT_BYTES[self.dtype]


@dataclass(frozen=True)
class Call:
    """One launch of a cuTile kernel. An argument that is no array is a constant."""

    kernel: Any
    grid: tuple[int, ...]
    arguments: tuple[Array | int | float, ...]
    occupancy: int | None = None

    @property
    def name(self) -> str:
        return str(self.kernel._pyfunc.__name__)

    @property
    def arrays(self) -> list[Array]:
        return [argument for argument in self.arguments if isinstance(argument, Array)]


@dataclass(frozen=True)
class Tile:
    """One point of a sweep: tile sizes, and perhaps cuTile's hint of blocks on each SM."""

    sizes: tuple[int, ...]
    occupancy: int | None = None
    # Names another way to write the kernel, where a sweep has several.
    form: str = ""

    def __iter__(self) -> Iterator[int]:
        return iter(self.sizes)

    def __str__(self) -> str:
        hint = f"/{self.occupancy}" if self.occupancy else ""
        form = f"-{self.form}" if self.form else ""
        return "x".join(map(str, self.sizes)) + hint + form


def tiles(*sizes: tuple[int, ...]) -> list[Tile]:
    return [Tile(each) for each in sizes]


@dataclass(frozen=True)
class Workload:
    name: str
    # Which targets of suite.report apply.
    group: str
    inputs: tuple[Array, ...]
    outputs: tuple[Array, ...]
    sweep: list[Tile]
    # Arrays that these name besides the inputs and outputs are scratch space.
    calls: Callable[[Tile], list[Call]]
    # (xp, *inputs with floats as float64) -> outputs
    reference: Callable[..., list[Tensor]]
    # (torch, *inputs) -> outputs
    library: Callable[..., list[Tensor]] | None
    # A function of suite.twins, which is given the inputs, the outputs and `traits`; or "".
    twin: str
    traits: Mapping[str, int] = field(default_factory=dict)
    # 0 for a workload that memory limits, whose rate is its arrays' bytes a second.
    operations: int = 0
    tolerance: float = 2e-2
    # (torch, *inputs) -> what the library call takes instead, made outside the timing.
    prepare: Callable[..., list[Tensor]] | None = None
    # The workload that this one is compared with, and so shares its rounds with.
    timed_with: str | None = None

    @property
    def size_bytes(self) -> int:
        return sum(array.size_bytes for array in self.inputs + self.outputs)


def worst_error(result: Tensor, expected: Tensor) -> float:
    """The largest relative error of any row, so that one wrong tile among thousands shows.

    A vector is cut into rows. NaN anywhere gives NaN, which is within no tolerance.
    """
    shape = expected.shape
    rows = (-1, shape[-1] if len(shape) > 1 else math.gcd(shape[0], 1024))
    result, expected = result.reshape(rows), expected.reshape(rows)
    return math.sqrt(
        float((((result - expected) ** 2).sum(1) / (expected**2).sum(1)).max())
    )

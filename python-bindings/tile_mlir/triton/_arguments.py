"""Turns the arguments of a Triton kernel into those of its TTIR function."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

Flatten: TypeAlias = Callable[[tuple[Any, ...]], tuple[Any, ...]]

# From here on, a double rounds to an infinite f32.
_F32_OVERFLOW = float(2**128 - 2**103)


def _spell(type: Any, value: str, has_tma: bool) -> Iterator[str]:
    """The expressions for one argument, which is spelt `value`."""
    if isinstance(type, tuple):
        for index, item in enumerate(type):
            yield from _spell(item, f"{value}[{index}]", has_tma)
    elif type.startswith("*"):
        yield f"pointer({value})"
    elif type.startswith("tensordesc"):
        layout = f"*{value}.shape, *{value}.strides"
        yield f"pointer({value}.base), {layout}"
        if not has_tma:
            yield f"{value}.padding == 'nan', {layout}"
    elif type in ("fp32", "f32"):
        # Triton passes infinity where our runtime would refuse the number.
        yield f"{value} if abs({value}) < {_F32_OVERFLOW} else {value} * float('inf')"
    elif type != "constexpr":
        yield value


def make_flatten(
    types: Iterable[Any], has_tma: bool, pointer: Callable[[Any], object]
) -> Flatten:
    """`pointer` converts each array. Without TMA, Triton makes descriptors into pointers.

    This runs at every launch, so it is written out as one expression.
    """
    items = "".join(f"{item}, " for item in _spell(tuple(types), "given", has_tma))
    flatten: Flatten = eval(f"lambda given: ({items})", {"pointer": pointer})
    return flatten

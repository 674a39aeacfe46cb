"""Turns the arguments of a Triton kernel into those of its TTIR function."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

Flatten: TypeAlias = Callable[[tuple[Any, ...]], tuple[Any, ...]]

# From here on, a double rounds to an infinite f32.
_F32_OVERFLOW = float(2**128 - 2**103)


def _list_leaves(type: Any, value: str = "given") -> Iterator[tuple[str, str]]:
    """Each type within nested tuples, and the expression for its argument."""
    if not isinstance(type, tuple):
        yield type, value
        return
    for index, item in enumerate(type):
        yield from _list_leaves(item, f"{value}[{index}]")


def _spell(type: str, value: str) -> str:
    if type.startswith("*"):
        return f"pointer({value})"
    if type.startswith("tensordesc"):
        layout = f"*{value}.shape, *{value}.strides"
        return f"pointer({value}.base), {layout}, {value}.padding == 'nan', {layout}"
    if type in ("fp32", "f32"):
        # Triton passes infinity where our runtime would refuse the number.
        return f"{value} if abs({value}) < {_F32_OVERFLOW} else {value} * float('inf')"
    if type.startswith("u") or type == "i1":
        # And it wraps these.
        return f"{value} & {(1 << int(type[1:])) - 1}"
    return value


def _make_function(items: Iterable[str], **names: object) -> Flatten:
    """It runs at every launch, so it is written out as one expression."""
    listed = "".join(f"{item}, " for item in items)
    function: Flatten = eval(f"lambda given: ({listed})", names)
    return function


def make_flatten(kernel: Any, pointer: Callable[[Any], object]) -> Flatten:
    """`pointer` converts each array."""
    leaves = _list_leaves(tuple(kernel.src.signature.values()))
    items = (_spell(type, x) for type, x in leaves if type != "constexpr")
    return _make_function(items, pointer=pointer)


def make_list_paddings(kernel: Any) -> Flatten | None:
    """None if the kernel takes no descriptors."""
    leaves = _list_leaves(tuple(kernel.src.signature.values()))
    items = [f"{x}.padding" for type, x in leaves if type.startswith("tensordesc")]
    return _make_function(items) if items else None

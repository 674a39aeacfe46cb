"""Turns the arguments of a Triton kernel into those of its TTIR function."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

Flatten: TypeAlias = Callable[[tuple[Any, ...]], tuple[Any, ...]]

# Of lib/Target/Triton/Import.h, where integers have no sign.
USUAL_LIMITS = {
    **dict.fromkeys(("i32", "u32"), 2**31 - 2**20),
    **dict.fromkeys(("i64", "u64"), 2**63),
}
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


def make_flatten(kernel: Any, pointer: Callable[[Any], object]) -> Flatten:
    """`pointer` converts each array. It runs at every launch, so it is one expression."""
    leaves = _list_leaves(tuple(kernel.src.signature.values()))
    items = "".join(f"{_spell(type, x)}, " for type, x in leaves if type != "constexpr")
    return eval(f"lambda given: ({items})", {"pointer": pointer})  # type: ignore[no-any-return]


def _spell_is_usual(type: str, value: str) -> str | None:
    if limit := USUAL_LIMITS.get(type):
        return f"0 <= {value} < {limit}"
    if element := re.match(r"tensordesc<[a-z]+(\d+)", type):
        row_bits = f"{value}.shape[-1] * {element[1]}"
        return f"{value}.padding != 'nan' and not {row_bits} % 128"
    return None


def make_are_usual(kernel: Any) -> Callable[[tuple[Any, ...]], bool]:
    """The test for `tile.usual_arguments` of lib/Target/Triton/Import.h."""
    leaves = _list_leaves(tuple(kernel.src.signature.values()))
    tests = filter(None, (_spell_is_usual(type, x) for type, x in leaves))
    return eval(f"lambda given: {' and '.join(tests) or True}")  # type: ignore[no-any-return]

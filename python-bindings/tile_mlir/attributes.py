"""Attributes. Like types, they are plain values."""

import math
import numbers
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from .types import Type, _join, _text_of

__all__ = [
    "Attribute",
    "AttributeLike",
    "bounded",
    "constant",
    "div_by",
    "same_elements",
]


@dataclass(frozen=True)
class Attribute:
    """Any attribute, as MLIR text. The op that is given it checks it."""

    text: str
    # Of a bool, an integer, a float or a string that was read from an op.
    value: bool | int | float | str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.text


# An int is an i64, a float an f64, a sequence an array and a mapping a dictionary.
AttributeLike: TypeAlias = (
    Attribute
    | Type
    | bool
    | int
    | float
    | str
    | Sequence["AttributeLike"]
    | Mapping[str, "AttributeLike"]
)

# The bits of the exponent and of the fraction, of the types that have infinities.
_IEEE_FORMATS = {
    "f8E5M2": (5, 2),
    "f16": (5, 10),
    "bf16": (8, 7),
    "tf32": (8, 10),
    "f32": (8, 23),
    "f64": (11, 52),
}


def _quote(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {text!r}")
    characters = (
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in text.encode(errors="surrogateescape")
    )
    return f'"{"".join(characters)}"'


def _format_float(value: float, type: Type) -> str:
    if math.isfinite(value):
        return f"{value:.17e}"
    # MLIR has no word for these, only their bits.
    if math.isnan(value) and str(type) in ("f8E4M3FN", "f8E8M0FNU"):
        return "0x7F" if str(type) == "f8E4M3FN" else "0xFF"
    if str(type) not in _IEEE_FORMATS:
        raise ValueError(f"{type} cannot hold {value}")
    exponent, fraction = _IEEE_FORMATS[str(type)]
    sign = int(value < 0) << exponent
    quiet = int(math.isnan(value)) << (fraction - 1)
    return hex((sign | (1 << exponent) - 1) << fraction | quiet)


def _format_elements(value: Any, type: Type) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return f"[{', '.join(_format_elements(item, type) for item in value)}]"
    if type.is_float and isinstance(value, numbers.Real):
        return _format_float(float(value), type)
    if not isinstance(value, int):
        raise TypeError(f"{value!r} is not a value of {type}")
    return str(int(value))


def constant(value: Any, type: Type) -> Attribute:
    """A number; for a tile, one that fills it, or nested lists or a NumPy array."""
    suffix = _text_of(type)
    text = _format_elements(value, type.element_type)
    if type.shape:
        return Attribute(f"dense<{text}> : {suffix}")
    if text.startswith("["):
        raise TypeError(f"a constant of {type} is one number")
    return Attribute(f"{text} : {suffix}")


def div_by(
    divisor: int, *, every: int | None = None, along: int | None = None
) -> Attribute:
    """For `tile.assume`: divisible by a power of two; for a pointer, in bytes."""
    if (every is None) != (along is None):
        raise ValueError("`every` and `along` go together")
    runs = "" if every is None else f", every {every:d} along {along:d}"
    return Attribute(f"#tile.div_by<{divisor:d}{runs}>")


def bounded(lower: int | None = None, upper: int | None = None) -> Attribute:
    """For `tile.assume`: within inclusive signed limits."""
    limits = {"lower": lower, "upper": upper}
    fields = (
        f"{name} = {limit:d}" for name, limit in limits.items() if limit is not None
    )
    return Attribute(f"#tile.bounded<{', '.join(fields)}>")


def same_elements(runs: Sequence[int]) -> Attribute:
    """For `tile.assume`: for each axis, the length of aligned runs of equal values."""
    return Attribute(f"#tile.same_elements<{_join(', ', runs)}>")


def _format(value: AttributeLike) -> str:
    if isinstance(value, Attribute | Type):
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return constant(value, Type("f64")).text
    if isinstance(value, str):
        return _quote(value)
    if isinstance(value, Mapping):
        fields = (f"{_quote(name)} = {_format(item)}" for name, item in value.items())
        return "{" + ", ".join(fields) + "}"
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_format, value))}]"
    return str(operator.index(value))

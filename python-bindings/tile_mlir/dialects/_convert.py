"""Turns the arguments of the generated builders into operands and attributes."""

import operator
from collections.abc import Iterable, Mapping, Sequence

from ..attributes import Attribute, _quote, constant
from ..ir import Operand, Value, _to_value
from ..types import Type, _text_of


def alike(*operands: Operand) -> list[Value]:
    """Operands under one type constraint. A number takes the type of a value among them."""
    type = next((each.type for each in operands if isinstance(each, Value)), None)
    return [_to_value(each, type) for each in operands]


def several(operands: Operand | Sequence[Operand]) -> list[Value]:
    if isinstance(operands, Iterable):
        return [_to_value(each) for each in operands]
    return [_to_value(operands)]


def optional(operand: Operand | None, type: Type | None = None) -> list[Value]:
    return [] if operand is None else [_to_value(operand, type)]


def unit(present: bool) -> Attribute | None:
    return Attribute("unit") if present else None


def symbol(name: str) -> Attribute:
    return Attribute("@" + _quote(name))


def dense_array(element: str, items: Sequence[int] | None) -> Attribute | None:
    if items is None:
        return None
    texts = [
        str(bool(item)).lower() if element == "i1" else str(operator.index(item))
        for item in items
    ]
    return Attribute(f"array<{element}{': ' if texts else ''}{', '.join(texts)}>")


def choice(
    parameter: str, cases: Mapping[str, str], given: str | None
) -> Attribute | None:
    """`cases` has the text of the attribute for each word."""
    if given is None:
        return None
    if given not in cases:
        raise ValueError(f"{parameter} is one of {', '.join(cases)}; not {given!r}")
    return Attribute(cases[given])


def flags(mnemonic: str, given: str | Sequence[str] | None) -> Attribute | None:
    if not given:
        return None
    return Attribute(
        f"#{mnemonic}<{given if isinstance(given, str) else ','.join(given)}>"
    )


def function_type(parameters: Sequence[Type], results: Sequence[Type] = ()) -> Type:
    lists = (", ".join(map(_text_of, each)) for each in (parameters, results))
    return Type("({}) -> ({})".format(*lists))


def identities(
    inputs: Sequence[Value], given: float | Sequence[float]
) -> list[Attribute]:
    values = given if isinstance(given, Sequence) else [given]
    if len(values) != len(inputs):
        raise ValueError(f"there are {len(inputs)} inputs and {len(values)} identities")
    return [
        constant(value, tile.type.element_type)
        for value, tile in zip(values, inputs, strict=True)
    ]

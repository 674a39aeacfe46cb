"""Keeps every float a small whole number, so that no order of operations can round.

A float Value has a `bound` on its size. Integers wrap, and need none.
"""

import functools

from execution.elements import FLOATS, FP8, INTEGERS, is_float, width_of

FOUR_BITS = ["i4", "f4E2M1FN"]
ELEMENTS = {
    "i32": 6,
    "f32": 6,
    "f16": 4,
    "bf16": 2,
    "i8": 2,
    "i16": 1,
    "i64": 1,
    "f64": 1,
    "i1": 1,
    **dict.fromkeys(FP8, 0.3),
    **dict.fromkeys(FOUR_BITS, 0.7),
}
ARITHMETIC = {"i4", *INTEGERS, *FLOATS}
# All whole numbers up to these are values of the type, and of i32.
EXACT = {
    "f16": 2048,
    "bf16": 256,
    "f32": 2**22,
    "f64": 2**22,
    "tf32": 2048,
    "f8E4M3FN": 16,
    "f8E5M2": 8,
    "f4E2M1FN": 4,
}
DATA_BOUND = 2


def bounded(value, bound):
    value.bound = bound
    return value


def bound_of(value):
    return value.bound if is_float(value.element) else 0


def narrow(k, value, limit):
    """`value`, or its low bits if it may be larger than `limit`."""
    if bound_of(value) <= limit:
        return value
    mask = min(7, 2 ** ((limit + 1).bit_length() - 1) - 1)
    bits = k.apply("arith.andi", convert(k, value, "i32"), mask)
    return bounded(k.convert("tile.itof", bits, value.element, "signed"), mask)


def convert(k, value, element):
    """A value of another element type that depends on `value`."""
    if value.element == element:
        return value
    if is_float(value.element):
        if is_float(element):
            value = narrow(k, value, EXACT[element])
            return bounded(k.convert("tile.ftof", value, element), value.bound)
        return convert(k, k.convert("tile.ftoi", value, "i32", "signed"), element)
    if is_float(element):
        bits = value if value.element == "i1" else k.apply("arith.andi", value, 3)
        return bounded(k.convert("tile.itof", bits, element, "unsigned"), 3)
    widens = width_of(element) > width_of(value.element)
    return k.convert("arith.extsi" if widens else "arith.trunci", value, element)


def in_bytes(make):
    """For a maker of tiles that uses pointers, which cannot address 4 bits."""

    @functools.wraps(make)
    def make_any(p, c, shape, element):
        stored = "i8" if element in FOUR_BITS else element
        return convert(p, make(p, c, shape, stored), element)

    return make_any

"""New buffers, and the tensor views that describe them."""

import math

import numpy as np
from execution.elements import bytes_of, is_float, random_bits, small
from execution.kernel import Array, listed, sides, types_of

from .exact import DATA_BOUND, FOUR_BITS

# The codes of -2 to 2.
WHOLE_F4 = np.array([0xC, 0xA, 0x0, 0x2, 0x4], np.uint8)


def make_data(c, shape, element):
    if is_float(element):
        return small(shape, element, c.data_seed(), DATA_BOUND)
    return random_bits(shape, element, c.data_seed())


def make_pairs(c, count, element):
    """`count` bytes, each of two 4-bit elements."""
    if not is_float(element):
        return make_data(c, count, "i8")
    low, high = np.random.default_rng(c.data_seed()).choice(WHOLE_F4, (2, count))
    return (low | high << 4).view(np.int8)


def make_array(p, c, sizes, element):
    """An array with filler between its rows."""
    data = make_data(c, sizes, element)
    with p.state(loads_scalars=c.chance("loaded sizes", 0.08)):
        array = p.array(
            data,
            element,
            transposed=c.chance("transposed", 0.25),
            aligned=not c.chance("unaligned", 0.12),
            index=c.pick("index type", {"i32": 6, "i64": 1}),
            divisible=not c.chance("indivisible", 0.25),
        )
    if c.chance("static", 0.15) and data.size:
        return p.static_view(array.base, sizes, array.strides)
    return array


def make_strided(p, c, sizes, element, slot, flat_axis, is_odd):
    """An array with freer strides than those of `make_array`, which may hold 4-bit elements.

    `slot`, an (index, count) pair or None, picks one of as many arrays that follow each other in the
    buffer. `flat_axis` has the stride 0. Only if `is_odd` may a row of 4-bit elements start within a
    byte.
    """
    per_unit = 2 if element in FOUR_BITS else 1
    aligned = 32 if element in FOUR_BITS else 16 // bytes_of(element)
    multiple = c.pick("pitch", {aligned: 2, per_unit: 1})
    inner_first = [axis for axis in range(len(sizes))[::-1] if axis != flat_axis]
    if c.chance("transposed", 0.25):
        inner_first[:2] = inner_first[1::-1]
    strides, span = [0] * len(sizes), 1 + (is_odd and c.chance("spread", 0.1))
    for axis in inner_first:
        strides[axis] = span
        span *= max(sizes[axis], 1)
        span = span | 1 if is_odd else -(-span // multiple) * multiple

    index, count = slot or (None, 1)
    units = -(-span // per_unit)
    if element in FOUR_BITS:
        base = p.pointer(make_pairs(c, count * units, element))
    else:
        base = p.pointer(make_data(c, count * units, element), element)
    if not c.chance("unaligned", 0.12):
        base = p.assume("div_by<16>", base)
    if slot:
        base = p.offset(base, p.apply("arith.muli", index, units))
    if element in FOUR_BITS:
        base = p.convert("tile.ptr_to_ptr", base, f"!tile.ptr<{element}>")
    if c.chance("static", 0.4) and all(sizes):
        return p.static_view(base, sizes, strides)
    return describe_at_run_time(p, c, base, sizes, strides)


def make_ragged(p, c, sizes, element, slot):
    """One of several arrays in a buffer, of which every second is smaller or has shorter strides."""
    index, count = slot
    multiple = 16 // bytes_of(element)
    inner_first = list(range(len(sizes)))[::-1]
    if c.chance("transposed", 0.25):
        inner_first[:2] = inner_first[1::-1]

    def lay_out(gap):
        strides, span = [0] * len(sizes), 1
        for axis in inner_first:
            strides[axis] = span
            span = (max(1, -(-span * sizes[axis] // multiple)) + gap) * multiple
        return strides, span

    (strides, span), (shorter, _) = lay_out(1), lay_out(not c.chance("restrides", 0.4))
    smaller = [
        max(0, size - c.pick(f"less{axis}", {0: 4, 16: 3, 1: 1, size: 0.5}))
        for axis, size in enumerate(sizes)
    ]
    base = p.assume(
        "div_by<16>", p.pointer(make_data(c, count * span, element), element)
    )
    base = p.offset(base, p.apply("arith.muli", index, span))
    if c.chance("from an integer", 0.25):
        address = p.apply(
            "arith.xori", p.convert("tile.ptr_to_int", base, "i64"), p.scalar(0, "i64")
        )
        base = p.assume(
            "div_by<16>", p.convert("tile.int_to_ptr", address, base.element)
        )
    is_second = p.compare("eq", p.apply("arith.andi", index, 1), 1)
    return describe_at_run_time(
        p, c, base, sizes, strides, (is_second, smaller, shorter)
    )


def describe_at_run_time(p, c, base, sizes, strides, otherwise=None):
    """`otherwise` is a condition, and the sizes and strides where it holds."""
    condition, other_sizes, other_strides = otherwise or (None, sizes, strides)
    index = c.pick("index type", {"i32": 6, "i64": 1})
    promises = not c.chance("indivisible", 0.25)

    def given(number, other):
        value = p.scalar(number, index)
        if other != number:
            value = p.select(condition, p.scalar(other, index), value)
        divisor = math.gcd(number, other, 32)
        return p.assume(f"div_by<{divisor}>", value) if promises else value

    shape = [given(*x) for x in zip(sizes, other_sizes, strict=True)]
    outer = [given(*x) for x in zip(strides, other_strides, strict=True) if x[0] != 1]
    static = listed(1 if stride == 1 else "?" for stride in strides)
    kind = f"!tile.tensor_view<{sides([*'?' * len(sizes), base.pointee])}, strides=[{static}]>"
    text = f"tile.make_tensor_view {base} shape({listed(shape)} : {types_of(shape)})"
    text += f" strides({listed(outer)} : {types_of(outer)})" * bool(outer)
    return Array(p.op(f"{text} : {kind}", kind), base, strides, None, None)

"""Ways to make a tile of a given shape and element type from others."""

import math

import numpy as np
from execution.elements import INTEGERS, bytes_of, is_float, small, width_of
from execution.kernel import tile_type

from . import memory
from .arrays import make_data
from .exact import (
    ARITHMETIC,
    DATA_BOUND,
    ELEMENTS,
    EXACT,
    bound_of,
    bounded,
    convert,
    in_bytes,
    narrow,
)

SHIFTS = ["shli", "shrsi", "shrui"]


def like(result, *sources):
    return bounded(result, max(map(bound_of, sources)))


def with_side(shape, axis, side):
    return (*shape[:axis], side, *shape[axis + 1 :])


def pattern(p, c, shape, element):
    """Integers that the compiler can reason about: indices, and constants."""
    how = c.pick(
        "pattern", ["constant", "coordinate", "iota", "iota", "iota", "iota", "dense"]
    )
    if how == "constant":
        return convert(
            p, p.constant(c.pick("number", [1, 0, -1, 6, 16]), "i32", shape), element
        )
    if how == "dense" and 1 < math.prod(shape) <= 256:
        numbers = (
            np.indices(shape).sum(0) * 4
            if c.chance("affine")
            else small(shape, "i32", c.data_seed())
        )
        text = f"arith.constant dense<{numbers.tolist()}> : {tile_type(shape, 'i32')}"
        return convert(p, p.op(text, "i32", shape), element)
    value = c.pick("coordinate", p.coordinates[::-1])[0]
    value = p.apply("arith.muli", value, c.pick("scale", [1, 4, 16, -8, 64]))
    value = p.broadcast(value, shape) if shape else value
    if how == "iota" and shape:
        line = [axis_line(p, c / n, shape) for n in range(2)]
        if element == "i1":
            shifted = p.apply("arith.addi", line[0], value)
            return p.compare(
                c.pick("test", ["slt", "sge", "eq", "ule"]), shifted, line[1]
            )
        value = p.apply(c.pick("join", ["arith.addi", "arith.subi"]), value, line[0])
    name = c.pick(
        "split",
        [
            "addi",
            "addi",
            "addi",
            "xori",
            "ori",
            "divsi",
            "remsi",
            "divui",
            "remui",
            "shrsi",
            "andi",
            "minsi",
            "far shift",
        ],
    )
    if name == "far shift":
        name = f"arith.{c.pick('shift', SHIFTS)}"
        gone = p.apply(name, value, c.pick("by", [32, 33, 36, 64, -1]))
        return convert(p, p.apply("arith.addi", value, gone), element)
    value = p.apply(f"arith.{name}", value, c.pick("by", [4, 2, 3, 8, 16]))
    # Stay small enough for an offset.
    return convert(
        p, p.apply("arith.andi", value, 1023) if name == "divui" else value, element
    )


@in_bytes
def look_up(p, c, shape, element):
    """A gather at patterns, whose runs and alignment the compiler must not overrate."""
    offsets = pattern(p, c / "a", shape, "i32")
    if c.chance("sum"):
        offsets = p.apply("arith.addi", offsets, pattern(p, c / "b", shape, "i32"))
    reach = 2048 + 2 * max(shape, default=0) + 128 * max(n for _, n in p.coordinates)
    table = p.pointer(make_data(c, 2 * reach, element), element)
    pointers = p.offset(p.offset(p.assume("div_by<16>", table), reach), offsets)
    if not c.chance("masked"):
        return bounded(memory.read(p, c, [pointers])[0], DATA_BOUND)
    mask, padding = pattern(p, c / "mask", shape, "i1"), p.constant(1, element, shape)
    tile, _ = memory.read(p, c, [pointers], mask=mask, padding=padding)
    return bounded(tile, DATA_BOUND)


def axis_line(p, c, shape):
    axis = c.pick("axis", range(len(shape)))
    return p.broadcast(
        p.iota(shape[axis]), shape, with_side([1] * len(shape), axis, shape[axis])
    )


def cast(p, c, shape, element):
    return convert(p, p.tile(c / "a", shape, c.pick("from", ELEMENTS)), element)


def elementwise(p, c, shape, element):
    if element == "i1" and c.chance("compares", 0.7):
        source = c.pick("from", ["i32", "f32", "f16", "i8", "i64"])
        tests = ["olt", "oge", "une"] if is_float(source) else ["slt", "uge", "sgt"]
        return p.compare(
            c.pick("test", tests), *(p.tile(c / x, shape, source) for x in "ab")
        )
    if element != "i1" and element not in ARITHMETIC:
        return cast(p, c, shape, element)
    if is_float(element):
        name = c.pick(
            "op",
            ["arith.addf", "arith.mulf", "arith.subf", "tile.maxf", "arith.minimumf"],
        )
        limit = math.isqrt(EXACT[element]) if "mul" in name else EXACT[element] // 2
        a, b = (p.tile(c / x, shape, element, limit) for x in "ab")
        return bounded(
            p.apply(name, a, b),
            a.bound * b.bound if "mul" in name else a.bound + b.bound,
        )
    if c.chance("shifts", 0.12):
        return shift(p, c, shape, element)
    if element != "i1" and c.chance("divides", 0.12):
        return divide(p, c, shape, element)
    name = c.pick(
        "op", ["xori", "addi", "subi", "muli", "ori", "andi", "maxsi", "minui"]
    )
    return p.apply(f"arith.{name}", *(p.tile(c / x, shape, element) for x in "ab"))


def divide(p, c, shape, element):
    """A division by 1, 3, 5 or 7."""
    names = ["divsi", "remsi", "divui", "remui", "floordivsi", "ceildivsi"]
    name = c.pick("division", names)
    a, b = (p.tile(c / x, shape, element) for x in "ab")
    odd = p.apply("arith.ori", p.apply("arith.andi", b, 7), 1)
    return p.apply(f"arith.{name}", a, odd)


def shift(p, c, shape, element):
    """By amounts on either side of the width."""
    name, width = f"arith.{c.pick('shift', SHIFTS)}", width_of(element)
    value = p.tile(c / "a", shape, element)
    how = c.pick("amount", ["constant", "near", "any"])
    if how == "constant":
        return p.apply(name, value, c.pick("by", [1, width - 1, width, -1]))
    amount = p.tile(c / "b", shape, element)
    if how == "near":
        amount = p.apply("arith.andi", amount, 2 * width - 1)
    return p.apply(name, value, amount)


def round_twice(p, c, shape, element):
    """The bits of integers that become a tie in f32 and are then rounded to bf16.

    One rounding would give other bits for half of them.
    """
    bits = p.apply("arith.andi", p.tile(c / "a", shape, "i32"), 0x3F80003F)
    name = c.pick("op", ["arith.sitofp", "arith.uitofp"])
    wide = p.convert(name, p.apply("arith.ori", bits, 0x40400001), "f32")
    rounded = p.convert("arith.truncf", wide, "bf16")
    return convert(p, p.convert("tile.bitcast", rounded, "i16"), element)


def select(p, c, shape, element):
    condition = p.tile(c / "if", () if c.chance("scalar", 0.2) else shape, "i1")
    a, b = (p.tile(c / x, shape, element) for x in "ab")
    return like(p.select(condition, a, b), a, b)


def reshape(p, c, shape, element):
    sides = [1] * c.pick("rank", [1, 2, 2, 3, 4])
    for bit in range(math.prod(shape).bit_length() - 1):
        sides[c.random(f"bit{bit}").randrange(len(sides))] *= 2
    source = p.tile(c / "a", tuple(sides), element)
    return like(p.reshape(source, shape), source)


def permute(p, c, shape, element):
    if len(shape) < 2:
        return reshape(p, c, shape, element)
    axes = c.order("axis", len(shape)) if len(shape) > 2 else [1, 0]
    source = p.tile(
        c / "a", tuple(shape[axes.index(n)] for n in range(len(shape))), element
    )
    return like(p.permute(source, axes), source)


def broadcast(p, c, shape, element):
    if not shape:
        return reshape(p, c, shape, element)
    axis = c.pick("axis", range(len(shape)))
    source = p.tile(c / "a", shape[:axis] + shape[axis + 1 :], element)
    return like(p.broadcast(source, shape, with_side(shape, axis, 1)), source)


def cat(p, c, shape, element):
    axes = [axis for axis, side in enumerate(shape) if side > 1]
    if not axes:
        return reshape(p, c, shape, element)
    axis = c.pick("axis", axes)
    a, b = (
        p.tile(c / x, with_side(shape, axis, shape[axis] // 2), element) for x in "ab"
    )
    return join(p, a, b, axis)


def join(p, a, b, axis):
    whole = p.fresh(a.element, with_side(a.shape, axis, 2 * a.shape[axis]))
    return like(
        p.emit(
            f"tile.cat {a}, {b} dim = {axis} : {a.type}, {b.type} -> {whole.type}",
            whole,
        ),
        a,
        b,
    )


def slice_indices(p, c, whole, part):
    counts = [big // little for big, little in zip(whole, part, strict=True)]
    return ", ".join(
        str(
            p.below(c / n, count)
            if count > 1 and c.chance(f"computed{n}", 0.4)
            else p.constant(c.pick(f"at{n}", range(count)))
        )
        for n, count in enumerate(counts)
    )


def extract(p, c, shape, element):
    if not shape:
        return reshape(p, c, shape, element)
    axis = c.pick("axis", range(len(shape)))
    whole = with_side(shape, axis, shape[axis] * p.side(c, "parts", shape, [2, 4, 16]))
    source, part = p.tile(c / "a", whole, element), p.fresh(element, shape)
    indices = slice_indices(p, c, whole, shape)
    return like(
        p.emit(
            f"tile.extract {source}[{indices}] : {source.type} -> {part.type}", part
        ),
        source,
    )


def insert(p, c, shape, element):
    if not shape:
        return reshape(p, c, shape, element)
    sides = tuple(
        max(1, side // c.pick(f"parts{n}", [1, 2, 8])) for n, side in enumerate(shape)
    )
    whole, part = p.tile(c / "a", shape, element), p.tile(c / "b", sides, element)
    text = f"tile.insert {part} into {whole}[{slice_indices(p, c, shape, sides)}]"
    return like(
        p.op(f"{text} : {part.type} into {whole.type}", element, shape), whole, part
    )


def repack(p, c, shape, element):
    """The bytes of integers of another width."""
    if element not in INTEGERS:
        return cast(p, c, shape, element)
    size = math.prod(shape) * bytes_of(element)
    source = c.pick(
        "from", [x for x in ("i8", "i16", "i32", "i64") if bytes_of(x) <= size]
    )
    value = p.tile(c / "a", (size // bytes_of(source),), source)
    if source != "i8":
        value = p.convert("tile.pack", value, "i8", shape=[size])
    if element != "i8":
        value = p.convert("tile.unpack", value, element, shape=[math.prod(shape)])
    return p.reshape(value, shape)


def repack_nibbles(p, c, shape, element):
    """Four-bit numbers, unpacked from bytes or packed into them."""
    count = math.prod(shape)
    if count < 2 or c.chance("packs", 0.3):
        halves = p.tile(c / "a", (2 * count,), "i4")
        pairs = p.convert("tile.pack", halves, "i8", shape=[count])
        return convert(p, p.reshape(pairs, shape), element)
    halved = (*shape[:-1], shape[-1] // 2) if shape[-1] > 1 else (count // 2,)
    pairs = p.reshape(p.tile(c / "a", halved, "i8"), [count // 2])
    halves = p.convert("tile.unpack", pairs, "i4", shape=[count])
    return convert(p, p.reshape(halves, shape), element)


def reduction(p, c, source_shape, element, axis, name, given=None):
    """A "reduce" or a "scan" of the tile `given`, or else of a new one."""

    def make_source(limit):
        if given:
            return narrow(p, given, limit)
        return p.tile(c / "a", source_shape, element, limit)

    flags = "reverse" * (name == "scan" and c.chance("reverse", 0.3))
    side = source_shape[axis]
    how = c.pick("combiner", ["sum", "max", "sum", "max", "first", "pair"])
    if element not in ARITHMETIC:
        return convert(p, reduction(p, c, source_shape, "i32", axis, name), element)
    floats = is_float(element)
    if how == "sum" and (not floats or side <= EXACT[element]):
        source = make_source(EXACT.get(element, 0) // side)
        result = p.reduce_with(
            "arith.addf" if floats else "arith.addi", source, axis, 0, name, flags
        )
        return bounded(result, bound_of(source) * side)
    source = make_source(EXACT.get(element, 0))
    if how == "first":

        def first_nonzero(later, earlier):
            return p.select(
                p.compare("one" if floats else "ne", earlier, 0), earlier, later
            )

        return like(
            p.reduction(name, [source], axis, [0], first_nonzero, flags), source
        )
    if how == "pair" and not floats:

        def compose(shift, earlier_shift, scale, earlier_scale):
            """Of affine maps, which do not commute."""
            moved = p.apply("arith.muli", earlier_shift, convert(p, scale, element))
            return [
                p.apply("arith.addi", moved, shift),
                p.apply("arith.muli", scale, earlier_scale),
            ]

        wide = "i64" if element == "i64" else "i32"
        scales = p.apply("arith.ori", p.tile(c / "b", source_shape, wide), 1)
        shift, scale = p.reduction(name, [source, scales], axis, [0, 1], compose, flags)
        return p.apply("arith.xori", shift, convert(p, scale, element))
    op, least = (
        ("tile.maxf", -math.inf)
        if floats
        else ("arith.maxsi", -(2 ** (width_of(element) - 1)))
    )
    return like(p.reduce_with(op, source, axis, least, name, flags), source)


def reduce(p, c, shape, element):
    axis = c.pick("axis", range(len(shape) + 1))
    source_shape = (*shape[:axis], p.side(c, "side", shape), *shape[axis:])
    return reduction(p, c, source_shape, element, axis, "reduce")


def scan(p, c, shape, element):
    if not shape:
        return reduce(p, c, shape, element)
    return reduction(p, c, shape, element, c.pick("axis", range(len(shape))), "scan")

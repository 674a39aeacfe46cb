"""Matrix products, and the loops that add them up."""

import math

from execution.elements import FP8, bytes_of, is_float

from . import memory, tiles
from .control import MAX_TRIPS, nest
from .exact import DATA_BOUND, ELEMENTS, EXACT, bounded, convert, narrow

OPERANDS = {
    "f32": {"f16": 6, "bf16": 4, "tf32": 2, "f32": 1, **dict.fromkeys(FP8, 0.6)},
    "f16": {"f16": 4, FP8[0]: 1},
    "i32": {"i8": 1},
    "f64": {"f64": 1},
}
ACCUMULATORS = {"f32": 12, "i32": 2, "f16": 1, "f64": 0.4}
COMMON_OPERANDS = {"load": 8, "transposed": 3, "cast": 2, "invariant": 1, "reused": 1}
OPERAND_BOUND = 3


def operand(p, c, shape, element):
    kinds = {
        "load": 10,
        "transposed": 3,
        "cast": 2,
        "invariant": 2,
        "reused": 2,
        "cell": 2 * bool(p.tokens),
        "any": 2,
    }
    how = (
        c.pick("kind", kinds)
        if c.chance("odd operand", 0.8)
        else c.pick("kind", COMMON_OPERANDS)
    )
    if how == "transposed":
        axes = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        source = memory.load(p, c, tuple(shape[axis] for axis in axes), element)
        value = bounded(p.permute(p.remember(source), axes), DATA_BOUND)
    elif how == "cast":
        source = c.pick("from", ELEMENTS) if c.chance("any source", 0.7) else "f32"
        value = convert(p, operand(p, c / "a", shape, source), element)
    elif how == "invariant":
        with p.outside(min(1, len(p.frames) - 1)):
            value = operand(p, c / "a", shape, element)
    elif how == "any":
        value = p.tile(c / "a", shape, element)
    else:
        make = {"load": memory.load, "reused": type(p).reuse, "cell": memory.read_cell}[
            how
        ]
        value = make(p, c, shape, element)
    return p.remember(narrow(p, value, OPERAND_BOUND))


def multiply(p, c, lhs, rhs, acc):
    signs = [
        c.pick(f"sign{n}", ["signed", "unsigned"])
        for n in range(2)
        if lhs.element == "i8"
    ]
    # With no negative term, it does not matter which partial sums saturate.
    if signs == ["unsigned"] * 2 and c.chance("saturates"):
        signs.append("saturating")
    return p.mma(lhs, rhs, acc, " ".join(signs))


def pick_element(c, acc):
    return c.pick("element", OPERANDS[acc.element])


def pick_depth(p, c, element, room):
    """A K that adds at most `room` to the accumulator."""
    depths = [size // bytes_of(element) for size in (32, 64, 128, 64, 128, 256)]
    depths = [size // 4 for size in depths] if c.chance("small", 0.15) else depths
    # FMA products are unrolled, so deep ones take long to compile.
    most = 16 if element in ("f32", "f64") else 128
    # The interpreter would take half a minute for deep operands on a large grid.
    most = min(most, 32) if p.is_large else most
    most = min(most, room // OPERAND_BOUND**2)
    return c.pick("depth", [n for n in depths if n <= most] or [1])


def add_product(p, c, acc, room):
    *batch, rows, columns = acc.shape
    element = pick_element(c, acc)
    depth = pick_depth(p, c, element, room)
    lhs = operand(p, c / "lhs", (*batch, rows, depth), element)
    rhs = operand(p, c / "rhs", (*batch, depth, columns), element)
    return multiply(p, c, lhs, rhs, acc)


def add_chain(p, c, acc, peak, room):
    """A product of a product, with a running maximum of each row between them."""
    *batch, rows, columns = acc.shape
    element = pick_element(c, acc)
    middle = pick_depth(p, c / "middle", element, room)
    shape, rhs_shape = (*batch, rows, middle), (*batch, middle, columns)
    early = c.chance("rhs first", 0.25) and operand(p, c / "rhs", rhs_shape, element)
    scores = add_product(p, c / "first", p.constant(0, "f32", shape), 2048)
    if c.chance("masked", 0.3):
        scores = p.select(tiles.pattern(p, c / "mask", shape, "i1"), scores, -5)
    p.remember(bounded(scores, 2048))
    if c.chance("peak", 0.7):
        peak = p.apply(
            "tile.maxf",
            peak,
            p.fold_with("tile.maxf", scores, len(shape) - 1, -math.inf),
        )
        column = (*peak.shape, 1)
        scores = bounded(
            p.apply("arith.subf", scores, p.broadcast(peak, shape, column)), 4096
        )
        if is_float(acc.element) and c.chance("rescales", 0.7):
            odd = convert(p, bounded(peak, 2048), "i1")
            signs = p.select(odd, p.constant(-1, acc.element, peak.shape), 1)
            acc = p.apply("arith.mulf", acc, p.broadcast(signs, acc.shape, column))
    p.statements(c / "between", 0.05)
    weights = convert(p, narrow(p, scores, OPERAND_BOUND), element)
    return multiply(
        p, c, weights, early or operand(p, c / "rhs", rhs_shape, element), acc
    ), peak


def add_walk(p, c, acc, room):
    """A loop that carries tiles of pointers, and advances them at each step."""
    *batch, rows, columns = acc.shape
    element = pick_element(c, acc)
    depth = pick_depth(p, c, element, room // MAX_TRIPS)
    starts = []
    for n, shape in enumerate([(*batch, rows, depth), (*batch, depth, columns)]):
        base = p.pointer(
            memory.make_data(c / n, MAX_TRIPS * math.prod(shape), element), element
        )
        starts.append(
            p.offset(p.assume("div_by<16>", base), memory.shuffled(p, c / n, shape))
        )

    def body(c, _, acc, *pointers):
        loaded, following = [], []
        for n, at in enumerate(pointers):
            mask = c.chance(f"masked{n}", 0.4) and tiles.pattern(
                p, c / n, at.shape, "i1"
            )
            loaded.append(
                p.gather(
                    at,
                    mask=mask,
                    padding=p.constant(0, element, at.shape) if mask else None,
                )[0]
            )
            step = c.pick(f"step{n}", {math.prod(at.shape): 6, 2: 1, 1: 1})
            following.append(
                p.offset(
                    at, p.constant(min(step, math.prod(at.shape)), "i32", at.shape)
                )
            )
        return [multiply(p, c, *loaded, acc), *following]

    return nest(p, c, [acc, *starts], body, {"for": 5, "while": 1})[0]


def accumulate(p, c, state, room, levels):
    """Adds at most `room` to each accumulator. `state` is a row maximum and the accumulators."""
    peak, acc, *others = state
    can_nest = levels > 0 and room >= MAX_TRIPS * OPERAND_BOUND**2
    kinds = {
        "product": 3,
        "chain": 2,
        "nest": can_nest * levels**3,
        "two": can_nest * 0.7,
        "walk": can_nest * levels * 0.7,
    }
    is_free = levels < 3 or (c.chance("no loop", 0.4) and not p.is_large)
    how = c.pick("kind", kinds) if is_free else "nest"
    if how == "walk" and can_nest:
        return [peak, add_walk(p, c, acc, room), *others]
    if how == "nest" and can_nest:

        def body(c, trips, *values):
            return accumulate(p, c, values, room // trips, levels - 2)

        return nest(p, c, state, body, {"for": 10, "while": 1, "if": 1})
    if how == "two" and can_nest:
        state = accumulate(p, c / "a", state, room // 2, levels - 1)
        return accumulate(p, c / "b", state, room // 2, levels - 1)
    p.statements(c / "before", 0.08)
    if how == "chain":
        acc, peak = add_chain(p, c, acc, peak, room)
    else:
        acc = add_product(p, c, acc, room)
    others = [add_product(p, c / "other", other, room) for other in others]
    if c.chance("stores", 0.1):
        memory.store(p, c / "store", acc)
    p.remember(bounded(acc, EXACT.get(acc.element, 0)))
    p.statements(c / "after", 0.08)
    return [peak, acc, *others]


def product(p, c, shape, element, levels=1):
    if len(shape) not in (2, 3):
        return tiles.reshape(p, c, shape, element)
    kind = c.pick("accumulator", ACCUMULATORS)
    limit = EXACT.get(kind, 2**22)
    accumulators = [
        p.tile(c / f"start{n}", shape, kind, 8)
        if c.chance(f"starts{n}", 0.2)
        else p.constant(0, kind, shape)
        for n in range(1 + c.chance("two", 0.15))
    ]
    state = [p.constant(-9, "f32", shape[:-1]), *accumulators]
    peak, acc, *others = accumulate(p, c / "sum", state, limit - 8, levels)
    for n, value in enumerate(others + [peak] * c.chance("stores peak", 0.3)):
        memory.store(p, c / f"store{n}", value)
    return convert(p, p.remember(bounded(acc, limit)), element)

"""MMAs, and the loops that add them up."""

import math

import numpy as np
from execution.elements import FP8, bytes_of, cast, is_float
from execution.kernel import listed, types_of

from . import barriers, memory, places, tiles
from .arrays import make_data
from .control import MAX_TRIPS, nest, perhaps
from .exact import DATA_BOUND, ELEMENTS, EXACT, FOUR_BITS, bounded, convert, narrow

OPERANDS = {
    "f32": {
        "f16": 6,
        "bf16": 4,
        "tf32": 2,
        "f32": 1,
        **dict.fromkeys([*FP8, "f4E2M1FN"], 0.6),
    },
    "f16": {"f16": 4, FP8[0]: 1},
    "i32": {"i8": 1},
    "f64": {"f64": 1},
}
ACCUMULATORS = {"f32": 12, "i32": 2, "f16": 1, "f64": 0.4}
COMMON_OPERANDS = {"load": 12, "transposed": 3, "cast": 1, "invariant": 1, "reused": 1}
OPERAND_BOUND = 3


def decode(p, c, codes, element):
    """Two bits of each byte as a weight, counted up from some value or not."""
    p.traits.add("decoded operand")
    codes = p.apply("arith.shrsi", codes, c.pick("shift", [0, 4, 3, 6]))
    codes = p.apply("arith.andi", codes, 3)
    step = c.pick("decoding", ["arith.subi", "arith.xori"])
    codes = p.apply(step, codes, c.pick("offset", [2, 1, 0]))
    return bounded(p.convert("tile.itof", codes, element, "signed"), OPERAND_BOUND)


def pages(p, c, shape, element):
    """Several tiles of one view, side by side."""
    axis = c.pick("axis", range(len(shape)))
    count = min(c.pick("pages", [2, 4]), shape[axis])
    page = tiles.with_side(shape, axis, shape[axis] // count)
    coordinates = memory.choose_coordinates(p, c, page)
    view, indices, *promises = memory.make_view(
        p, c, page, element, coordinates, "zero", False
    )
    parts = []
    for n in range(count):
        firsts = [
            p.apply("arith.muli", x, int(c.chance(f"moves{n}.{m}", 0.7)))
            for m, x in enumerate(map(p.constant, indices))
        ]
        parts.append(
            bounded(memory.read(p, c, [view, firsts, *promises])[0], DATA_BOUND)
        )
    while len(parts) > 1:
        parts = [
            tiles.join(p, a, b, axis)
            for a, b in zip(parts[::2], parts[1::2], strict=True)
        ]
    return parts[0]


def operand(p, c, shape, element):
    kinds = {
        "load": 10,
        "transposed": 3,
        "cast": 2,
        "pages": 4 * (element not in FOUR_BITS),
        "decoded": 3 * (element in ("f16", "bf16")),
        "invariant": 2,
        "reused": 2,
        "cell": 2 * bool(p.tokens),
        "any": 2,
        "skipped": 1.5,
        "exchanged": 3 * p.can_meet,
    }
    how = (
        c.pick("kind", kinds)
        if c.chance("odd operand", 0.8)
        else c.pick("kind", COMMON_OPERANDS)
    )
    if how == "transposed":
        axes = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
        source = memory.load(p, c, tuple(shape[axis] for axis in axes), element)
        value = tiles.like(p.permute(p.remember(source), axes), source)
    elif how == "cast":
        sources = c.pick(
            "sources", {("f32",): 3, tuple(ELEMENTS): 5, tuple(FOUR_BITS): 2}
        )
        source = c.pick("from", {x: ELEMENTS[x] for x in sources})
        value = convert(p, operand(p, c / "a", shape, source), element)
    elif how == "decoded":
        value = decode(p, c, operand(p, c / "a", shape, "i8"), element)
    elif how == "invariant":
        with p.outside(min(1, len(p.frames) - 1)):
            value = operand(p, c / "a", shape, element)
    elif how == "any":
        value = p.tile(c / "a", shape, element)
    elif how == "skipped":

        def body(c, *_):
            return [narrow(p, memory.load(p, c, shape, element), OPERAND_BOUND)]

        (value,) = nest(p, c, [p.constant(0, element, shape)], body, {"if": 1})
        bounded(value, OPERAND_BOUND)
    else:
        makers = {
            "load": memory.load,
            "pages": pages,
            "reused": type(p).reuse,
            "cell": memory.read_cell,
            "exchanged": barriers.exchange,
        }
        value = makers[how](p, c, shape, element)
    return p.remember(narrow(p, value, OPERAND_BOUND))


def multiply_scaled(p, c, lhs, rhs, acc):
    """The scales of `lhs` are 1 or 2 times the inverse of those of `rhs`, so terms stay whole."""
    lhs, rhs = (narrow(p, value, DATA_BOUND) for value in (lhs, rhs))
    *batch, rows, columns = acc.shape
    runs = max(1, lhs.shape[-1] // c.pick("run", [32, 16]))
    element = c.pick("scale type", ["f8E8M0FNU", "f8E4M3FN"])
    power = c.pick("power", [0, 2, -3])
    powers = np.random.default_rng(c.data_seed()).integers(0, 2, (*batch, rows, runs))
    scales = [
        p.input(cast(2.0**x, element), element)
        for x in (power + powers, np.full((*batch, runs, columns), -power))
    ]
    text = f"tile.mmaf_scaled {lhs}, {rhs}, {acc} scales({listed(scales)} : {types_of(scales)})"
    return p.op(f"{text} : {types_of([lhs, rhs, acc])}", acc.element, acc.shape)


def multiply(p, c, lhs, rhs, acc):
    if p.is_guarded:
        p.traits.add("skipped MMA")
    may_scale = lhs.element in FP8 and acc.element == "f32"
    if lhs.element == "f4E2M1FN" or (may_scale and c.chance("scaled", 0.3)):
        return multiply_scaled(p, c, lhs, rhs, acc)
    signs = [
        c.pick(f"sign{n}", ["signed", "unsigned"])
        for n in range(2)
        if lhs.element == "i8"
    ]
    # With no negative term, it does not matter which partial sums saturate.
    if signs == ["unsigned"] * 2 and c.chance("saturates"):
        signs.append("saturating")
    return p.mma(lhs, rhs, acc, " ".join(signs))


def multiply_perhaps(p, c, acc, *makers):
    """An MMA that some steps may skip. Each operand is made ahead of the test, or under it."""
    if not c.chance("skips", 0.7 if p.is_long else 0.2):
        return multiply(p, c, *(make() for make in makers), acc)
    ahead = [
        None if c.chance(f"under the test{n}", 0.25) else make()
        for n, make in enumerate(makers)
    ]

    def body(c, _, acc):
        operands = [x or make() for x, make in zip(ahead, makers, strict=True)]
        return [multiply(p, c, *operands, acc)]

    return nest(p, c / "skip", [acc], body, {"if": 1})[0]


def pick_element(c, acc):
    return c.pick("element", OPERANDS[acc.element])


def pick_depth(p, c, element, room):
    """A K that adds at most `room` to the accumulator."""
    depths = [size // bytes_of(element) for size in (32, 64, 128, 64, 128, 256)]
    depths = [size // 4 for size in depths] if c.chance("small", 0.15) else depths
    # MMAs of FMAs are unrolled, so deep ones take long to compile.
    most = 16 if element in ("f32", "f64") else 128
    # The interpreter would take half a minute for deep operands on a large grid.
    most = min(most, 32) if p.is_large or p.is_long else most
    most = min(most, room // OPERAND_BOUND**2)
    return c.pick("depth", [n for n in depths if n <= most] or [1])


def add_mma(p, c, acc, room):
    *batch, rows, columns = acc.shape
    element = pick_element(c, acc)
    depth = pick_depth(p, c, element, room)
    return multiply_perhaps(
        p,
        c,
        acc,
        lambda: operand(p, c / "lhs", (*batch, rows, depth), element),
        lambda: operand(p, c / "rhs", (*batch, depth, columns), element),
    )


def add_chain(p, c, acc, peak, room):
    """Two chained MMAs, with a running maximum of each row between them."""
    *batch, rows, columns = acc.shape
    element = pick_element(c, acc)
    middle = pick_depth(p, c / "middle", element, room)
    shape, rhs_shape = (*batch, rows, middle), (*batch, middle, columns)
    early = c.chance("rhs first", 0.25) and operand(p, c / "rhs", rhs_shape, element)
    scores = add_mma(p, c / "first", p.constant(0, "f32", shape), 2048)
    if c.chance("masked", 0.3):
        scores = p.select(tiles.pattern(p, c / "mask", shape, "i1"), scores, -5)
    p.remember(bounded(scores, 2048))
    if c.chance("peak", 0.7):
        peak = p.apply(
            "tile.maxf",
            peak,
            p.reduce_with("tile.maxf", scores, len(shape) - 1, -math.inf),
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
    makers = lambda: weights, lambda: early or operand(p, c / "rhs", rhs_shape, element)
    return multiply_perhaps(p, c, acc, *makers), peak


def add_walk(p, c, acc, room):
    """A loop that carries tiles of pointers, and advances them at each step."""
    *batch, rows, columns = acc.shape
    element = pick_element(c, acc)
    element = FP8[0] if element in FOUR_BITS else element
    depth = pick_depth(p, c, element, room // MAX_TRIPS)
    starts = []
    for n, shape in enumerate([(*batch, rows, depth), (*batch, depth, columns)]):
        base = p.pointer(
            make_data(c / n, MAX_TRIPS * math.prod(shape), element), element
        )
        starts.append(
            p.offset(p.assume("div_by<16>", base), places.shuffled(p, c / n, shape))
        )

    def body(c, _, acc, *pointers):
        loaded, following = [], []
        for n, at in enumerate(pointers):
            mask = c.chance(f"masked{n}", 0.4) and tiles.pattern(
                p, c / n, at.shape, "i1"
            )
            padding = p.constant(0, element, at.shape) if mask else None
            tile = memory.read(p, c / n, [at], mask=mask, padding=padding)[0]
            loaded.append(bounded(tile, DATA_BOUND) if element in FP8 else tile)
            step = c.pick(f"step{n}", {math.prod(at.shape): 6, 2: 1, 1: 1})
            following.append(
                p.offset(
                    at, p.constant(min(step, math.prod(at.shape)), "i32", at.shape)
                )
            )
        acc = multiply_perhaps(p, c, acc, lambda: loaded[0], lambda: loaded[1])
        return [acc, *following]

    return nest(p, c, [acc, *starts], body, {"for": 5, "while": 1}, MAX_TRIPS)[0]


def store_reduction(p, c, acc):
    """Stores a reduction or a scan of an accumulator, or the accumulator less its reduction."""
    p.traits.add("reduction of an accumulator")
    axis = len(acc.shape) - c.pick("axis", {1: 4, 2: 4, 3: 1})
    axis, how = max(axis, 0), c.pick("fold", ["reduce", "scan", "centre"])
    name = "scan" if how == "scan" else "reduce"
    result = tiles.reduction(p, c, acc.shape, acc.element, axis, name, acc)
    if how == "centre":
        half = EXACT.get(acc.element, 0) // 2
        line = tiles.with_side(acc.shape, axis, 1)
        spread = p.broadcast(narrow(p, result, half), acc.shape, line)
        subtract = "arith.subf" if is_float(acc.element) else "arith.subi"
        result = bounded(p.apply(subtract, narrow(p, acc, half), spread), 2 * half)
    elif c.chance("twice", 0.3):
        other = tiles.reduction(p, c / "other", acc.shape, acc.element, axis, name, acc)
        memory.store(p, c / "other" / "store", other)
    memory.store(p, c / "store", result)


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

        kinds = {"for": 10, "while": 1, "if": 1 if levels == 3 else 10}
        return nest(p, c, state, body, kinds, room // OPERAND_BOUND**2)
    if how == "two" and can_nest:
        state = accumulate(p, c / "a", state, room // 2, levels - 1)
        return accumulate(p, c / "b", state, room // 2, levels - 1)
    p.statements(c / "before", 0.08)
    if how == "chain":
        acc, peak = add_chain(p, c, acc, peak, room)
    else:
        acc = add_mma(p, c, acc, room)
    others = [add_mma(p, c / "other", other, room) for other in others]
    p.remember(bounded(acc, EXACT.get(acc.element, 0)))
    if c.chance("stores", 0.12):
        keep = store_reduction if c.chance("folds", 0.3) else memory.store
        if c.chance("some steps"):
            perhaps(p, c / "store", lambda c: keep(p, c, acc))
        else:
            keep(p, c / "store" / "body", acc)
    p.statements(c / "after", 0.08)
    return [peak, acc, *others]


def matmul(p, c, shape, element, levels=1):
    if len(shape) not in (2, 3):
        return tiles.reshape(p, c, shape, element)
    kind = c.pick("accumulator", ACCUMULATORS)
    limit, reduces = EXACT.get(kind, 2**22), c.chance("folds", 0.2)
    if reduces and kind != "f16":
        # The accumulator can then be summed as it is.
        limit //= max(shape)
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
    p.remember(bounded(acc, limit))
    if reduces:
        store_reduction(p, c / "fold", acc)
    return convert(p, acc, element)

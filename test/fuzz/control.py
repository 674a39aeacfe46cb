"""Loops and branches. Each carries the program's tokens along with the caller's values."""

from execution.elements import width_of
from execution.kernel import Value, listed, types_of

from . import guards
from .exact import EXACT, bounded, convert

MAX_TRIPS = 11
TRIPS = [2, 1, 3, 4, 5, 8, MAX_TRIPS]
# Enough to go round the longest ring, of 11 buffers, several times. Each is still an i8.
LONG_TRIPS = [40, 67, 120]


def as_list(values):
    return [values] if isinstance(values, Value) else list(values)


def trip_count(p, c, most):
    """At most `most`, and whether it is the same in all tile blocks."""
    how = c.pick(
        "count",
        {
            "argument": 6,
            "constant": 2,
            "coordinate": 2,
            "computed": 1,
            "zero": 0.5,
            "grid": 0.5,
        },
    )
    if how == "computed":
        return p.below(c / "stop", most + 1), False
    if how == "grid":
        sides = p.emit("tile.get_num_tile_blocks", *(p.fresh("i32") for _ in range(3)))
        return p.apply("arith.minui", c.pick("axis", sides), most), True
    if how == "coordinate":
        value = p.apply("arith.addi", c.pick("coordinate", p.coordinates)[0], most)
        return p.apply("arith.remui", value, most + 1), False
    if how == "zero":
        return p.scalar(0), True
    if most in LONG_TRIPS:
        p.traits.add("long loop")
    return p.constant(most) if how == "constant" else p.scalar(most), True


def choose_trips(p, c, limit):
    def fitting(counts):
        return [n for n in counts if n <= limit and n * p.repeats <= p.max_repeats]

    long = fitting(LONG_TRIPS) if p.is_long else []
    if long and not c.chance("short", 0.1):
        return c.pick("long trips", {n: n for n in long})
    return c.pick("trips", fitting(TRIPS) or [1])


def wide_loop(p, c, trips, state, body):
    """A constant loop from the lowest number of its type, in steps so long that `ub - lb` overflows."""
    element = c.pick("index type", {"i32": 4, "i64": 1, "i8": 1})
    lowest = -(2 ** (width_of(element) - 1))
    step = (-2 * lowest - 1) // max(trips, 2)

    def count_from_zero(index, *values):
        steps = p.apply("arith.divui", p.apply("arith.subi", index, lowest), step)
        return body(convert(p, steps, "i32"), *values)

    stop = p.constant(lowest + trips * step, element)
    return p.loop(stop, state, count_from_zero, lowest, step)


def rotate(p, c, index, count):
    """Starts the steps elsewhere, by a remainder that is invariant and undefined for no trips."""
    name = c.pick("division", ["remsi", "remui", "floordivsi"])
    first = p.apply(f"arith.{name}", p.scalar(5), count)
    return p.apply("arith.remui", p.apply("arith.addi", index, first), count)


def nest(p, c, carried, body, kinds, max_trips=LONG_TRIPS[-1]):
    """Gives what `body(choices, most trips, *carried)` makes of `carried` in a loop or a branch."""
    kind = c.pick("control", kinds)
    most = 1 if kind == "if" else choose_trips(p, c, max_trips)
    count = len(carried)

    def run(choices, index, values):
        with p.inside(ahead, [(index, most)] if index else []):
            p.tokens = list(values[count:])
            return [*body(choices, most, *values[:count]), *p.tokens]

    def run_for(index, *values):
        index = convert(p, index, "i32")
        if c.chance("rotates", 0.06):
            index = rotate(p, c, index, head)
        return run(c / "body", index, values)

    is_guard = kind == "if" and not c.chance("any test", 0.25)
    is_wide = kind == "for" and c.chance("wide steps", 0.04)
    if is_guard:
        head, is_uniform = guards.varying_test(p, c / "if")
    elif kind == "if":
        head, is_uniform = p.tile(c / "if", (), "i1"), False
    elif is_wide:
        head, is_uniform = p.constant(most), True
    else:
        head, is_uniform = trip_count(p, c, most)
    state, ahead = [*carried, *p.tokens], p.mark(is_uniform, is_guard)
    if kind == "if":
        results = p.emit(f"scf.if {head} -> ({types_of(state)}) {{", *p.copies(state))
        p.end_region("scf.yield", run(c / "body", None, state), "} else {")
        p.end_region(
            "scf.yield",
            run(c / "else", None, state) if c.chance("has else", 0.4) else state,
        )
    elif is_wide:
        results = wide_loop(p, c, most, state, run_for)
    elif kind == "for":
        results = p.loop(
            convert(p, head, c.pick("index type", {"i32": 8, "i64": 1, "i8": 0.5})),
            state,
            run_for,
            c.pick("start", {0: 6, 1: 1}),
            c.pick("step", {1: 6, 2: 1}),
            "unsigned" * c.chance("unsigned", 0.1),
        )
    elif c.chance("tests first"):
        state = [p.constant(0), *state]
        before, after = p.copies(state), p.copies(state)
        inits = listed(
            f"{name} = {init}" for name, init in zip(before, state, strict=True)
        )
        _, *results = as_list(
            p.emit(
                f"scf.while ({inits}) : ({types_of(state)}) -> ({types_of(state)}) {{",
                *p.copies(state),
            )
        )
        p.end_region(
            f"scf.condition({p.compare('slt', before[0], head)})", before, "} do {"
        )
        p.emit(f"^bb0({listed(f'{value}: {value.type}' for value in after)}):")
        values = run(c / "body", after[0], after[1:])
        p.end_region("scf.yield", [p.apply("arith.addi", after[0], 1), *values])
    else:

        def step(index, *values):
            values = run(c / "body", index, values)
            following = p.apply("arith.addi", index, 1)
            return p.compare("slt", following, head), following, *values

        results = as_list(p.repeat([p.constant(0), *state], step))[1:]
    if kind == "while":
        p.traits.add("while loop")
    results = as_list(results)
    p.tokens = results[count:]
    return results[:count]


def perhaps(p, c, act):
    """`act(choices)` in the steps and tile blocks where a test holds."""

    def body(c, _):
        act(c)
        return []

    nest(p, c, [], body, {"if": 1})


def carry(p, c, shape, element):
    """A tile that a loop or a branch rewrites, perhaps trading places with another."""
    limit = min(EXACT.get(element, 0), 64)
    names = "ab"[: 1 + c.chance("two", 0.3)]

    def body(c, _, *values):
        p.scope += [bounded(value, limit) for value in values]
        p.statements(c, 0.15)
        if c.chance("ignores", 0.2) or element not in ("i32", "i16", "i8", "i64", "i4"):
            first = p.select(
                p.tile(c / "keeps", shape, "i1"),
                values[-1],
                p.tile(c / "a", shape, element, limit),
            )
        else:
            first = p.apply("arith.subi", p.tile(c / "a", shape, element), values[-1])
        return [first, *values[:-1]]

    initial = [p.tile(c / name, shape, element, limit) for name in names]
    return bounded(nest(p, c, initial, body, {"for": 3, "if": 2, "while": 1})[0], limit)


def walk_slices(p, c, shape, element):
    """One of the slices that a loop takes from a tile of before, by its index."""
    axis = c.pick("axis", range(len(shape)))
    count = p.side(c, "slices", shape, [4, 16])
    whole = (*shape[:axis], shape[axis] * count, *shape[axis + 1 :])
    limit = min(EXACT.get(element, 0), 64)
    source, first = (
        p.tile(c / n, x, element, limit) for n, x in enumerate([whole, shape])
    )

    def body(c, _, last):
        p.statements(c, 0.15)
        indices = [p.constant(0)] * len(shape)
        indices[axis] = p.apply("arith.remui", p.coordinates[-1][0], count)
        text = (
            f"tile.extract {source}[{listed(indices)}] : {source.type} -> {last.type}"
        )
        return [
            p.select(p.tile(c / "keeps", shape, "i1"), last, p.op(text, element, shape))
        ]

    return bounded(nest(p, c, [first], body, {"for": 1})[0], limit)

"""Loops and branches. Each carries the program's tokens along with the caller's values."""

from execution.kernel import Value, listed, types_of

from .exact import EXACT, bounded, convert

MAX_TRIPS = 11
MAX_REPEATS = 64


def as_list(values):
    return [values] if isinstance(values, Value) else list(values)


def trip_count(p, c, most):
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
    if how == "grid":
        sides = p.emit("tile.get_num_tile_blocks", *(p.fresh("i32") for _ in range(3)))
        return p.apply("arith.minui", c.pick("axis", sides), most)
    if how == "constant":
        return p.constant(most)
    if how == "coordinate":
        value = c.pick("coordinate", p.coordinates)[0]
        return p.apply("arith.remui", p.apply("arith.addi", value, most), most + 1)
    if how == "computed":
        return p.below(c / "stop", most + 1)
    return p.scalar(0 if how == "zero" else most)


def nest(p, c, carried, body, kinds):
    """Gives what `body(choices, most trips, *carried)` makes of `carried` in a loop or a branch."""
    kind = c.pick("control", kinds)
    trips = [
        n
        for n in (2, 1, 3, 4, 5, 8, MAX_TRIPS)
        if n == 1 or n * p.repeats <= MAX_REPEATS
    ]
    most = 1 if kind == "if" else c.pick("trips", trips)
    count = len(carried)

    def run(choices, index, values):
        with p.inside(ahead, [(index, most)] if index else []):
            p.tokens = list(values[count:])
            return [*body(choices, most, *values[:count]), *p.tokens]

    head = p.tile(c / "if", (), "i1") if kind == "if" else trip_count(p, c, most)
    state, ahead = [*carried, *p.tokens], p.mark()
    if kind == "if":
        results = p.emit(f"scf.if {head} -> ({types_of(state)}) {{", *p.copies(state))
        p.end_region("scf.yield", run(c / "body", None, state), "} else {")
        p.end_region(
            "scf.yield",
            run(c / "else", None, state) if c.chance("has else", 0.4) else state,
        )
    elif kind == "for":
        results = p.loop(
            convert(p, head, c.pick("index type", {"i32": 8, "i64": 1, "i8": 0.5})),
            state,
            lambda index, *values: run(c / "body", convert(p, index, "i32"), values),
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
    results = as_list(results)
    p.tokens = results[count:]
    return results[:count]


def carry(p, c, shape, element):
    """A tile that a loop or a branch rewrites, perhaps trading places with another."""
    limit = min(EXACT.get(element, 0), 64)
    names = "ab"[: 1 + c.chance("two", 0.3)]

    def body(c, _, *values):
        p.scope += [bounded(value, limit) for value in values]
        p.statements(c, 0.15)
        if c.chance("ignores", 0.2) or element not in ("i32", "i16", "i8", "i64"):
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

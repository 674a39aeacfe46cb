"""Loads, stores and atomics that cannot race.

Inputs are only read, or overwritten by their only reader. Each store has an array of its own, and a tile of it for each tile block and
step. Cells are read and written, each by one tile block and in the order of tokens.
"""

import math

import numpy as np
from execution.elements import FLOATS, is_float, random_bits, small

from .exact import DATA_BOUND, bound_of, bounded, convert, narrow

CELL_ELEMENTS = 8192
MAX_INPUT_ELEMENTS = 2**20
MAX_OUTPUT_ELEMENTS = 2**22
HINTS = {
    "": 12,
    "latency = 2": 2,
    "latency = 3": 1,
    "latency = 10": 1,
    "latency = 1": 1,
    "latency = 99": 0.3,
}


def make_data(c, shape, element):
    if is_float(element):
        return small(shape, element, c.data_seed(), DATA_BOUND)
    return random_bits(shape, element, c.data_seed())


def view_hints(c):
    hints = ["allow_tma = false" * c.chance("no tma", 0.1), c.pick("latency", HINTS)]
    return ", ".join(filter(None, hints))


def combine(p, coordinates):
    """One number for several (value, count) pairs, and its count."""
    index, total = coordinates[0] if coordinates else (p.constant(0), 1)
    for value, count in coordinates[1:]:
        index = p.apply("arith.addi", p.apply("arith.muli", index, count), value)
        total *= count
    return index, total


def choose_coordinates(p, c, shape):
    """Some of what a load's place may depend on, the innermost loop above all."""
    chosen = []
    for n, coordinate in enumerate(reversed(p.coordinates)):
        count = math.prod([*shape, *(x[1] for x in [*chosen, coordinate])])
        if (
            not c.chance(f"ignores{n}", 0.4 if n else 0.1)
            and count < MAX_INPUT_ELEMENTS
        ):
            chosen.append(coordinate)
    if c.chance("computed index", 0.08):
        chosen.append((p.below(c / "index", 2), 2))
    return chosen


def fits_in_array(shape, coordinates):
    return math.prod([*shape, *(x[1] for x in coordinates)]) <= MAX_OUTPUT_ELEMENTS


def make_array(p, c, sizes, element):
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


def make_slice(p, c, sizes, element, index, count):
    """One of `count` arrays that follow each other in a buffer."""
    sizes = [max(size, 1) for size in sizes]
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    base = p.assume(
        "div_by<16>",
        p.pointer(make_data(c, count * math.prod(sizes), element), element),
    )
    return p.static_view(
        p.offset(base, p.apply("arith.muli", index, math.prod(sizes))), sizes, strides
    )


def make_view(p, c, shape, element, coordinates, padding, overlaps):
    """A view of a new array, the indices of the tile that `coordinates` name, and its `inbounds`."""
    rank, batch = len(shape), None
    if coordinates and c.chance("moving base", 0.08):
        batch, *coordinates = coordinates
    axes = [c.pick(f"axis{n}", range(rank)) for n in range(len(coordinates))]
    pairs = [
        combine(p, [x for x, at in zip(coordinates, axes, strict=True) if at == axis])
        for axis in range(rank)
    ]
    indices, counts = map(list, zip(*pairs, strict=True))
    kind = c.pick("view", {"partition": 10, "strided": 1, "gather_scatter": 1})
    steps, options = list(shape), []
    if kind == "strided":
        for axis, side in enumerate(shape):
            extras = [0, 1, 16, *[-(side // 2), 1 - side] * overlaps]
            steps[axis] += c.pick(f"step{axis}", extras)
        options.append(f"steps={steps}")
    sizes = []
    for axis, side in enumerate(shape):
        full = (counts[axis] - 1) * steps[axis] + side
        short = c.pick(
            f"short{axis}", {"no": 8, "half": 3, "one": 2, "most": 1, "tile": 0.5}
        )
        cut = {
            "no": 0,
            "half": side // 2,
            "one": side > 1,
            "most": side - 1,
            "tile": side,
        }
        sizes.append(full - cut[short])
    inbounds = [
        size == (count - 1) * step + side
        for size, count, step, side in zip(sizes, counts, steps, shape, strict=True)
    ]
    if all(inbounds) and c.chance("no padding"):
        padding = ""
    if kind == "gather_scatter" or not c.chance("promises", 0.2):
        inbounds = None
    if kind == "gather_scatter":
        indices = [p.apply("arith.muli", *x) for x in zip(indices, shape, strict=True)]
        sparse = c.pick("sparse", range(rank))
        picks = shuffled(p, c, [shape[sparse]])
        indices[sparse] = p.apply(
            "arith.addi", p.broadcast(indices[sparse], picks.shape), picks
        )
        options.append(f"sparse_dim={sparse}")
    elif c.chance("dim_map", 0.2):
        order = c.order("dim", rank)
        sizes = [sizes[order.index(axis)] for axis in range(rank)]
        options.append(f"dim_map={order}")
    options += [f"padding={padding}"] * bool(padding)
    with p.outside(0 if batch or c.chance("array in place", 0.2) else len(p.frames)):
        array = (
            make_slice(p, c, sizes, element, *batch)
            if batch
            else make_array(p, c, sizes, element)
        )
        return p.tiles(array, shape, ", ".join(options), kind), indices, inbounds


def shuffled(p, c, shape):
    """Each number below the size of the tile, once."""
    count = math.prod(shape)
    if not shape:
        return p.constant(0)
    how = c.pick(
        "shuffle", {"rows": 5, "columns": 2, "xor": 1, "stride": 1, "table": 1}
    )
    if how == "columns":
        return p.permute(p.iota(*shape[::-1]), range(len(shape))[::-1])
    if how == "table":
        table = np.random.default_rng(c.data_seed()).permutation(count)
        return p.input(table.astype(np.int32).reshape(shape))
    numbers = p.iota(*shape)
    if how == "xor":
        return p.apply("arith.xori", numbers, c.random("xor").randrange(count))
    if how == "stride":
        return p.apply("arith.andi", p.apply("arith.muli", numbers, 5), count - 1)
    return numbers


def offsets_from(p, c, shape, index, spacing):
    start = p.apply("arith.muli", index, spacing)
    start = p.broadcast(start, shape) if shape else start
    return p.apply("arith.addi", start, shuffled(p, c, shape))


def make_pointers(p, c, shape, element, coordinates):
    """Distinct pointers into a new buffer, and their mask if they have one."""
    index, count = combine(p, coordinates)
    spacing = math.prod(shape) + c.pick("gap", {0: 5, 16: 1, 2: 1, 1: 1})
    offsets = offsets_from(p, c, shape, index, spacing)
    size, mask = count * spacing, None
    how = c.pick("mask", {"none": 3, "edge": 3, "computed": 2})
    if how == "edge":
        size = max(1, size - c.pick("short", [0, 1, 4, 16, spacing // 2]))
        edge = p.assume(f"div_by<{math.gcd(size, 16)}>", p.scalar(size))
        mask = p.compare("slt", offsets, p.broadcast(edge, shape) if shape else edge)
    elif how == "computed":
        mask = p.tile(c / "mask", shape, "i1")
    base = p.pointer(make_data(c, size, element), element)
    if not c.chance("unaligned", 0.2):
        base = p.assume("div_by<16>", base)
    if c.chance("wide offsets", 0.2):
        offsets = convert(p, offsets, "i64")
    pointers = p.offset(base, offsets)
    if shape and c.chance("moved pointers", 0.1):
        pointers, mask = (
            x and p.reshape(p.permute(x, range(len(shape))[::-1]), shape)
            for x in (pointers, mask)
        )
    return pointers, mask


def load(p, c, shape, element):
    coordinates = choose_coordinates(p, c, shape)
    order = c.pick("order", {"weak": 40, "relaxed device": 1})
    if not shape or c.chance("pointers", 0.2):
        pointers, mask = make_pointers(p, c, shape, element, coordinates)
        padding = None
        if mask and c.chance("computed padding", 0.2):
            padding = p.tile(c / "padding", shape, element, DATA_BOUND)
        elif mask:
            padding = p.constant(c.pick("fill", [0, 0, 1]), element, shape)
        tile, _ = p.gather(
            pointers,
            mask=mask,
            padding=padding,
            order=order,
            hints=c.pick("latency", HINTS),
        )
        return bounded(tile, DATA_BOUND)
    paddings = {"zero": 30, "neg_zero": 1, "nan": 1, "neg_inf": 1}
    padding = c.pick("padding", paddings) if element in FLOATS else "zero"
    overwrites = c.chance("overwrites", 0.06) and fits_in_array(shape, p.coordinates)
    coordinates = p.coordinates if overwrites else coordinates
    place = make_view(p, c, shape, element, coordinates, padding, not overwrites)
    tile, token = p.load(*place, order=order, hints=view_hints(c))
    if overwrites:
        p.store(p.constant(1, element, shape), *place, token=token)
    if "zero" not in padding:
        tile = p.select(p.compare("oge", tile, -DATA_BOUND), tile, 1)
    return bounded(tile, DATA_BOUND)


def store(p, c, tile):
    if not fits_in_array(tile.shape, p.coordinates):
        return
    if not tile.shape or c.chance("pointers", 0.2):
        pointers, mask = make_pointers(p, c, tile.shape, tile.element, p.coordinates)
        p.scatter(tile, pointers, mask=mask)
    else:
        place = make_view(p, c, tile.shape, tile.element, p.coordinates, "", False)
        p.store(tile, *place, hints=view_hints(c))


def update(p, c, shape):
    """An atomic that tile blocks share, of a kind whose result has no order."""
    element = c.pick("element", ["i32", "i64", "f32", "f64"])
    modes = ["add", "xor", "max", "umin", "or", "and"]
    mode = "addf" if is_float(element) else c.pick("mode", modes)
    tile = p.tile(c / "a", shape, element, DATA_BOUND)
    coordinates = choose_coordinates(p, c, shape)
    if shape and c.chance("view", 0.4):
        with p.outside(len(p.frames)):
            sizes = [side - side // 4 for side in shape]
            view = p.tiles(make_array(p, c, sizes, element), shape, "")
        p.store(
            tile,
            view,
            [0] * len(shape),
            name="atomic_red_view",
            order="relaxed device",
            mode=mode,
        )
    elif c.chance("bins", 0.3):
        bins = p.apply("arith.andi", p.tile(c / "bins", shape, "i32"), 15)
        p.atomic(mode, p.offset(p.pointer(make_data(c, 16, element)), bins), tile)
    else:
        pointers, mask = make_pointers(p, c, shape, element, coordinates)
        p.atomic(mode, pointers, tile, mask=mask)


def through_alloca(p, c, shape, element):
    tile, kind = p.tile(c / "a", shape, element), f"!tile.ptr<{element}>"
    base = p.op(f"tile.alloca {math.prod(shape)} alignment = 16 : {kind}", kind)
    token = p.scatter(tile, p.offset(base, shuffled(p, c / "store", shape)))
    result, _ = p.gather(p.offset(base, shuffled(p, c / "load", shape)), token=token)
    return bounded(result, bound_of(tile))


def cell_place(p, c, shape, element, by_pointers=False):
    """Pointers, or a view and indices, for a tile at the start of this tile block's cell."""
    block, blocks = combine(p, p.blocks)
    if element not in p.cells:
        with p.outside(len(p.frames)):
            data = make_data(c, blocks * CELL_ELEMENTS, element)
            p.cells[element] = p.assume("div_by<16>", p.pointer(data, element))
    base = p.cells[element]
    if by_pointers or not shape or c.chance("pointers", 0.4):
        return [p.offset(base, offsets_from(p, c, shape, block, CELL_ELEMENTS))]
    order = c.order("dim", len(shape))
    sides = [shape[order.index(axis)] for axis in range(len(shape))]
    strides = [math.prod(sides[axis + 1 :]) for axis in range(len(shape))]
    array = p.static_view(
        base, [blocks * CELL_ELEMENTS // strides[0], *sides[1:]], strides
    )
    first = p.apply("arith.muli", block, CELL_ELEMENTS // math.prod(shape))
    return p.tiles(array, shape, f"dim_map={order}"), [
        0 if axis else first for axis in order
    ]


def has_cell(p, shape):
    return bool(p.tokens) and math.prod(shape) <= CELL_ELEMENTS


def read_cell(p, c, shape, element):
    if not has_cell(p, shape):
        return load(p, c, shape, element)
    if c.chance("written first", 0.6):
        write_cell(p, c / "write", p.tile(c / "a", shape, element))
    if element in ("i32", "i64") and c.chance("atomic", 0.25):
        value = p.tile(c / "update", shape, element)
        (pointers,) = cell_place(p, c, shape, element, by_pointers=True)
        tile, token = p.atomic(
            c.pick("mode", ["add", "xchg", "max"]), pointers, value, token=p.tokens[1]
        )
        p.tokens = [token, token]
        return tile
    place = cell_place(p, c, shape, element)
    written, touched = p.tokens
    tile, token = (p.gather if len(place) == 1 else p.load)(
        *place, token=written, hints=c.pick("latency", HINTS)
    )
    p.tokens = [written, p.join(touched, token)]
    return bounded(tile, DATA_BOUND)


def write_cell(p, c, tile):
    if not has_cell(p, tile.shape):
        return store(p, c, tile)
    tile = narrow(p, tile, DATA_BOUND)
    place = cell_place(p, c, tile.shape, tile.element)
    token = (p.scatter if len(place) == 1 else p.store)(tile, *place, token=p.tokens[1])
    p.tokens = [token, token]

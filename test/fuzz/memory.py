"""Loads, stores and atomics that cannot race, within a tile block or between two.

Inputs are only read, or overwritten by their only reader. Each store has an array of its own, and a
tile of it for each tile block and step. Cells are read and written, each by one tile block and in the
order of tokens. Arrays that tile blocks share see only atomics whose scope holds them all.
"""

import math

from execution.elements import FLOATS, is_float, small

from . import dependents, hints, places
from .arrays import make_array, make_data
from .exact import DATA_BOUND, FOUR_BITS, bound_of, bounded, convert, in_bytes, narrow
from .places import choose_coordinates, fits_in_array, make_pointers, make_view

CELL_ELEMENTS = 8192
PADDINGS = {"zero": 30, "neg_zero": 1, "nan": 1, "neg_inf": 1}


def is_view(place):
    return len(place) > 1


def read(p, c, place, token=None, **options):
    """The tile at [pointers] or [view, indices, ...], and the token that follows the load."""
    tile, token = (p.load if is_view(place) else p.gather)(
        *place,
        token=dependents.before(p, c, token),
        hints=hints.for_access(c),
        **options,
    )
    return tile, dependents.after(p, c, token)


def write(p, c, tile, place, token=None, **options):
    token = (p.store if is_view(place) else p.scatter)(
        tile,
        *place,
        token=dependents.before(p, c, token),
        hints=hints.for_access(c),
        **options,
    )
    return dependents.after(p, c, token)


@in_bytes
def gather(p, c, shape, element):
    coordinates = choose_coordinates(p, c, shape)
    pointers, mask = make_pointers(p, c, shape, element, coordinates)
    padding = None
    if mask and c.chance("computed padding", 0.2):
        padding = p.tile(c / "padding", shape, element, DATA_BOUND)
    elif mask:
        padding = p.constant(c.pick("fill", [0, 0, 1]), element, shape)
    tile, _ = read(p, c, [pointers], mask=mask, padding=padding, order=load_order(c))
    return bounded(tile, DATA_BOUND)


def load_order(c):
    return c.pick("order", {"weak": 40, "relaxed device": 1})


def load(p, c, shape, element):
    if not shape or c.chance("pointers", 0.2):
        return gather(p, c, shape, element)
    coordinates = choose_coordinates(p, c, shape)
    has_paddings = element in (*FLOATS, "f4E2M1FN")
    padding = c.pick("padding", PADDINGS) if has_paddings else "zero"
    overwrites = c.chance("overwrites", 0.06) and fits_in_array(shape, p.coordinates)
    coordinates = p.coordinates if overwrites else coordinates
    place = make_view(p, c, shape, element, coordinates, padding, overwrites)
    tile, token = read(p, c, place, order=load_order(c))
    if overwrites:
        write(p, c / "overwrite", p.constant(1, element, shape), place, token)
    if "zero" in padding:
        return bounded(tile, DATA_BOUND)
    if element in FOUR_BITS:
        # The type has no infinity and no NaN, so the padding is its largest number.
        return bounded(tile, 6)
    return bounded(p.select(p.compare("oge", tile, -DATA_BOUND), tile, 1), DATA_BOUND)


def write_or_add(p, c, tile, place, token=None):
    if tile.element not in ("f16", "bf16", "f32") or not c.chance("adds", 0.15):
        return write(p, c, tile, place, token)
    options = {"name": "atomic_red_view", "mode": "addf", "order": "relaxed device"}
    return write(p, c, tile, place, token, **options)


def store(p, c, tile):
    if not fits_in_array(tile.shape, p.coordinates):
        return
    if tile.element in FOUR_BITS and not tile.shape:
        tile = convert(p, tile, "i8")
    if tile.element == "f4E2M1FN":
        # These are compared as bytes, so a zero must lose its sign.
        tile = p.convert("tile.itof", convert(p, tile, "i32"), tile.element, "signed")
    if not tile.shape or (c.chance("pointers", 0.2) and tile.element not in FOUR_BITS):
        pointers, mask = make_pointers(p, c, tile.shape, tile.element, p.coordinates)
        write(p, c, tile, [pointers], mask=mask)
    else:
        place = make_view(p, c, tile.shape, tile.element, p.coordinates, "", True)
        token = write_or_add(p, c, tile, place)
        if tile.element not in FOUR_BITS and c.chance("again", 0.1):
            other = p.constant(1, tile.element, tile.shape)
            write_or_add(p, c / "again", other, place, token)


def update(p, c, shape):
    """An atomic that tile blocks share, of a kind whose result has no order."""
    element = c.pick("element", ["i32", "i64", "f32", "f64"])
    modes = ["add", "xor", "max", "umin", "or", "and"]
    mode = "addf" if is_float(element) else c.pick("mode", modes)
    tile = p.tile(c / "a", shape, element, DATA_BOUND)
    coordinates = choose_coordinates(p, c, shape)
    options = {
        "order": c.pick("scope", {"relaxed device": 6, "relaxed sys": 1}),
        "token": dependents.before(p, c),
        "hints": hints.for_access(c),
    }
    if shape and c.chance("view", 0.4):
        with p.outside(len(p.frames)):
            sizes = [side - side // 4 for side in shape]
            view = p.tiles(make_array(p, c, sizes, element), shape, "")
        indices = [0] * len(shape)
        p.store(tile, view, indices, name="atomic_red_view", mode=mode, **options)
    elif c.chance("bins", 0.5):
        bins = p.apply("arith.andi", p.tile(c / "bins", shape, "i32"), 15)
        pointers = p.offset(p.pointer(small(16, element, c.data_seed(), 1)), bins)
        if c.chance("claims"):
            p.atomic("cas", pointers, 1, 7, **options)
        else:
            p.atomic(mode, pointers, tile, **options)
    else:
        pointers, mask = make_pointers(p, c, shape, element, coordinates)
        p.atomic(mode, pointers, tile, mask=mask, **options)


def allocate(p, c, count, element, flags=""):
    p.traits.add("alloca")
    kind = f"!tile.ptr<{element}>"
    count += c.pick("spare", {0: 6, 3: 1, 4096: 1})
    alignment = c.pick("alignment", {16: 6, 8: 1, 256: 1})
    return p.op(f"tile.alloca {count} alignment = {alignment} {flags} : {kind}", kind)


@in_bytes
def through_alloca(p, c, shape, element):
    """Where it can, the tile stays there while all tile blocks meet."""
    tile, size = p.tile(c / "a", shape, element), math.prod(shape)
    base = allocate(p, c, size, element)
    there, back = (
        places.in_slot(p, c / name, base, shape, p.constant(0), 1, size)
        for name in ("store", "load")
    )
    token = write(p, c / "store", tile, there)
    if p.can_meet and c.chance("meets", 0.7):
        token = p.meet(token)
    return bounded(read(p, c / "load", back, token)[0], bound_of(tile))


def cell_place(p, c, shape, element, by_pointers=False):
    block, blocks = places.combine(p, p.blocks)
    if element not in p.cells:
        with p.outside(len(p.frames)):
            data = make_data(c, blocks * CELL_ELEMENTS, element)
            p.cells[element] = p.assume("div_by<16>", p.pointer(data, element))
    p.traits.add("tile read back")
    return places.in_slot(
        p, c, p.cells[element], shape, block, blocks, CELL_ELEMENTS, by_pointers
    )


def has_cell(p, shape):
    return bool(p.tokens) and math.prod(shape) <= CELL_ELEMENTS


def update_cell(p, c, shape, element):
    values = [p.tile(c / "update", shape, element)]
    (pointers,) = cell_place(p, c, shape, element, by_pointers=True)
    mode = c.pick("mode", ["add", "xchg", "max", "cas"])
    if mode == "cas":
        old, token = read(p, c / "expected", [pointers], p.tokens[1])
        p.tokens = [p.tokens[0], token]
        values.insert(0, p.apply("arith.andi", old, -2))
    tile, token = p.atomic(
        mode,
        pointers,
        *values,
        order=c.pick("scope", ["relaxed device", "relaxed tl_blk", "acq_rel device"]),
        token=p.tokens[1],
        hints=hints.for_access(c),
    )
    p.tokens = [token, token]
    return tile


@in_bytes
def read_cell(p, c, shape, element):
    if not has_cell(p, shape):
        return load(p, c, shape, element)
    if c.chance("written first", 0.6):
        write_cell(p, c / "write", p.tile(c / "a", shape, element))
    if element in ("i32", "i64") and c.chance("atomic", 0.35):
        return update_cell(p, c, shape, element)
    place = cell_place(p, c, shape, element)
    written, touched = p.tokens
    tile, token = read(p, c, place, written)
    p.tokens = [written, p.join(touched, token)]
    return bounded(tile, DATA_BOUND)


def write_cell(p, c, tile):
    if not has_cell(p, tile.shape) or tile.element in FOUR_BITS:
        return store(p, c, tile)
    tile = narrow(p, tile, DATA_BOUND)
    token = write(p, c, tile, cell_place(p, c, tile.shape, tile.element), p.tokens[1])
    p.tokens = [token, token]

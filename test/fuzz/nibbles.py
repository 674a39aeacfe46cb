"""Four-bit numbers, in registers and in arrays."""

import math

from . import memory
from .exact import convert


def repack(p, c, shape, element):
    """Four-bit numbers, unpacked from bytes or packed into them."""
    count = math.prod(shape)
    if count < 2 or c.chance("packs", 0.3):
        halves = p.convert("arith.trunci", p.tile(c / "a", (2 * count,), "i8"), "i4")
        return convert(
            p,
            p.reshape(p.convert("tile.pack", halves, "i8", shape=[count]), shape),
            element,
        )
    source = p.tile(
        c / "a", (*shape[:-1], shape[-1] // 2) if shape[-1] > 1 else (count // 2,), "i8"
    )
    halves = p.convert(
        "tile.unpack", p.reshape(source, [count // 2]), "i4", shape=[count]
    )
    return convert(p, p.reshape(halves, shape), element)


def make_view(p, c, shape, element, coordinates, padding):
    """A view of a new array with a tile for each of `coordinates`, and that tile's indices."""
    index, count = memory.combine(p, coordinates)
    sizes = [count * shape[0], *shape[1:]]
    strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    pairs = p.pointer(memory.make_data(c, math.prod(sizes) // 2, "i8"))
    if not c.chance("unaligned", 0.2):
        pairs = p.assume("div_by<16>", pairs)
    base = p.convert("tile.ptr_to_ptr", pairs, f"!tile.ptr<{element}>")
    sizes[-1] = max(2, sizes[-1] - c.pick("short", [0, 2, 32]))
    view = p.tiles(p.static_view(base, sizes, strides), shape, padding)
    return view, [index, *[0] * len(shape[1:])]


def load(p, c, shape, element):
    if shape[-1:] <= (1,):
        return memory.load(p, c, shape, element)
    kind = c.pick("four bits", ["i4", "f4E2M1FN"])
    coordinates = memory.choose_coordinates(p, c, shape)
    tile, _ = p.load(*make_view(p, c, shape, kind, coordinates, "padding=zero"))
    if kind != "i4":
        tile = p.convert("tile.ftoi", tile, "i32", "signed")
    return convert(p, tile, element)


def store(p, c, tile):
    if memory.fits_in_array(tile.shape, p.coordinates):
        place = make_view(p, c, tile.shape, "i4", p.coordinates, "")
        p.store(convert(p, tile, "i4"), *place)

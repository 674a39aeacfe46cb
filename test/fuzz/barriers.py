"""Tiles that pass from one tile block to another across a grid barrier.

All tile blocks must meet at the same barriers, so these stand only where control is the same in all.
The program's tokens put them in one order.
"""

import math

import numpy as np

from . import hints, memory, places
from .arrays import make_data
from .exact import DATA_BOUND, bound_of, bounded, in_bytes


def choose_partner(p, c, block, blocks):
    how = c.pick("partner", ["next", "mirror", "first"])
    if how == "next":
        return p.apply("arith.remui", p.apply("arith.addi", block, 1), blocks)
    if how == "mirror":
        return p.apply("arith.subi", p.constant(blocks - 1), block)
    return p.constant(0)


def through_buffer(p, c, tile):
    """Each step has slots of its own, or waits until the last one's have been read."""
    size, (block, blocks) = math.prod(tile.shape), places.combine(p, p.blocks)
    steps = p.coordinates[len(p.blocks) :]
    reuses = c.chance("reuses") or not places.fits_in_array(tile.shape, p.coordinates)

    def place(c, owner):
        slot, slots = places.combine(p, [*steps * (not reuses), (owner, blocks)])
        return places.in_slot(p, c, base, tile.shape, slot, slots, size)

    count = blocks * (1 if reuses else math.prod(n for _, n in steps))
    base = p.pointer(make_data(c, count * size, tile.element), tile.element)
    base = p.assume("div_by<16>", base)
    stored = memory.write(p, c / "write", tile, place(c / "write", block), p.tokens[1])
    theirs = place(c / "read", choose_partner(p, c, block, blocks))
    result, token = memory.read(p, c / "read", theirs, p.meet(stored))
    if reuses:
        p.meet(token)
    return bounded(result, bound_of(tile))


def through_alloca(p, c, tile):
    """Each tile block publishes the address of an `alloca`, and wipes it, as it differs by device."""
    size, (block, blocks) = math.prod(tile.shape), places.combine(p, p.blocks)
    base = memory.allocate(p, c, size, tile.element, "global")
    table = p.pointer(np.zeros(blocks, np.int64))

    def place(c, base):
        return places.in_slot(p, c, base, tile.shape, p.constant(0), 1, size)

    stored = memory.write(p, c / "write", tile, place(c / "write", base), p.tokens[1])
    entry, address = p.offset(table, block), p.convert("tile.ptr_to_int", base, "i64")
    met = p.meet(p.scatter(address, entry, token=stored))
    partner = choose_partner(p, c, block, blocks)
    address, token = p.gather(p.offset(table, partner), token=met)
    theirs = p.convert("tile.int_to_ptr", address, base.element)
    result, token = memory.read(p, c / "read", place(c / "read", theirs), token)
    wiped = p.scatter(0, entry, token=p.meet(token))
    p.tokens = [wiped, wiped]
    return bounded(result, bound_of(tile))


def through_sum(p, c, tile):
    """All tile blocks add to one array, and then all read the total."""
    size = math.prod(tile.shape)
    base = p.pointer(make_data(c, size, tile.element), tile.element)
    pointers = p.offset(base, places.shuffled(p, c / "write", tile.shape))
    mode = "addf" if tile.element == "f32" else "add"
    _, added = p.atomic(
        mode, pointers, tile, token=p.tokens[1], hints=hints.for_access(c / "write")
    )
    total = places.in_slot(p, c / "read", base, tile.shape, p.constant(0), 1, size)
    result, token = memory.read(p, c / "read", total, p.meet(added))
    p.meet(token)
    return bounded(result, DATA_BOUND + bound_of(tile) * p.repeats)


@in_bytes
def exchange(p, c, shape, element):
    if not p.can_meet:
        return memory.load(p, c, shape, element)
    ways = {through_buffer: 3, through_alloca: 2, through_sum: 2}
    way = c.pick("way", ways)
    if way is through_sum and element not in ("i32", "i64", "f32"):
        way = through_buffer
    limit = DATA_BOUND if way is through_sum else None
    return way(p, c, p.tile(c / "a", shape, element, limit))

"""Where an access goes: a view with its indices, or a tile of pointers."""

import math

import numpy as np

from .arrays import make_array, make_data, make_ragged, make_strided
from .exact import FOUR_BITS, convert

MAX_INPUT_ELEMENTS = 2**20
MAX_OUTPUT_ELEMENTS = 2**22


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


def choose_sizes(c, shape, counts, steps, multiple):
    """Sizes that hold so many tiles, or fall short of the last, and whether each holds them."""
    sizes, inbounds = [], []
    for axis, side in enumerate(shape):
        short = c.pick(
            f"short{axis}", {"no": 8, "half": 3, "one": 2, "most": 1, "tile": 0.5}
        )
        cuts = {"no": 0, "half": side // 2, "one": side > 1, "most": side - 1}
        cut = cuts.get(short, side) // multiple * multiple
        sizes.append((counts[axis] - 1) * steps[axis] + side - cut)
        inbounds.append(not cut)
    return sizes, inbounds


def count_far_tiles(c, size, step):
    """How many tiles to put before `size` elements, so that these lie at a limit of 32 bits."""
    end = c.pick("end", [2**31 - 1, 2**31 + size // 2, 2**32 - 1, 3 * 2**30])
    return (end - size) // step


def stray(p, c, index, step):
    """`index`, or in some steps one whose first coordinate is at or past a limit of 32 bits."""
    far = [2**32 - 1, 2**31 - 1, 2**31 // step, -(-(2**32 - 1) // step)]
    far = p.scalar(c.pick("far index", far))
    p.traits.add("coordinate past 2^31")
    return p.select(p.tile(c / "stays", (), "i1"), index, far)


def make_view(p, c, shape, element, coordinates, padding, is_written):
    """A view of a new array, the indices of the tile that `coordinates` name, and its `inbounds`."""
    rank, slot, flat_axis = len(shape), None, None
    is_odd = element in FOUR_BITS and (c.chance("odd", 0.5) or 1 in shape)
    multiple = 2 if element in FOUR_BITS and not is_odd else 1
    if is_odd and is_written:
        # Tile blocks share the bytes of an array, and each step has its own.
        slot, coordinates = combine(p, coordinates[len(p.blocks) :]), p.blocks
    elif coordinates and c.chance("moving base", 0.2):
        slot, *coordinates = coordinates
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
            extras = [0, 1, 16, *[-(side // 2), 1 - side] * (not is_written)]
            steps[axis] += c.pick(
                f"step{axis}", [x for x in extras if x % multiple == 0]
            )
        options.append(f"steps={steps}")
    sizes, inbounds = choose_sizes(c, shape, counts, steps, multiple)

    # With a stride of 0, a store may have only one element along the axis.
    flat = [n for n in range(rank) if not is_written or shape[n] * counts[n] == 1]
    if flat and c.chance("huge", 0.04):
        flat_axis = c.pick("flat axis", flat)
        skipped = count_far_tiles(c, sizes[flat_axis], steps[flat_axis])
        sizes[flat_axis] += skipped * steps[flat_axis]
        indices[flat_axis] = p.apply("arith.addi", indices[flat_axis], skipped)
        p.traits.add("coordinate past 2^31")
    if kind != "gather_scatter" and c.chance("strays", 0.03):
        axis = c.pick("stray axis", range(rank))
        indices[axis], inbounds[axis] = stray(p, c, indices[axis], steps[axis]), False

    is_ragged = (
        slot
        and flat_axis is None
        and element not in FOUR_BITS
        and c.chance("ragged", 0.7)
    )
    if is_ragged:
        inbounds = [False] * rank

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
        flat_axis = None if flat_axis is None else order[flat_axis]
        options.append(f"dim_map={order}")
    options += [f"padding={padding}"] * bool(padding)
    with p.outside(0 if slot or c.chance("array in place", 0.2) else len(p.frames)):
        if is_ragged:
            array = make_ragged(p, c, sizes, element, slot)
        elif slot or flat_axis is not None or element in FOUR_BITS:
            array = make_strided(p, c, sizes, element, slot, flat_axis, is_odd)
        else:
            array = make_array(p, c, sizes, element)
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


def in_slot(p, c, base, shape, slot, slots, slot_size, by_pointers=False):
    """[pointers] or [view, indices] for a tile, in some layout, at the start of one of `slots` slots."""
    if by_pointers or not shape or c.chance("pointers", 0.4):
        return [p.offset(base, offsets_from(p, c, shape, slot, slot_size))]
    order = c.order("dim", len(shape))
    sides = [shape[order.index(axis)] for axis in range(len(shape))]
    strides = [math.prod(sides[axis + 1 :]) for axis in range(len(shape))]
    array = p.static_view(base, [slots * slot_size // strides[0], *sides[1:]], strides)
    first = p.apply("arith.muli", slot, slot_size // math.prod(shape))
    view = p.tiles(array, shape, f"dim_map={order}")
    return [view, [0 if axis else first for axis in order]]

"""Gathers, scatters, variables, and the facts that decide how wide an access may be."""

import re

import numpy as np
import pytest

from .elements import FLOATS, FP8, INTEGERS, random_bits, small
from .kernel import Kernel, filler


@pytest.mark.every_target
def test_masked_gather_and_scatter_of_every_element_type(device):
    """Masked lanes point far outside the buffers."""
    k = Kernel()
    order = np.random.default_rng(0).permutation(256).reshape(8, 32).astype(np.int32)
    keep = random_bits((8, 32), "i1")
    offsets, mask = k.input(np.where(keep, order, 2**30)), k.input(keep)
    for element in ["i1", *INTEGERS, *FLOATS, *FP8, "tf32"]:
        data, fill = random_bits(256, element), random_bits((8, 32), element, 1)
        pointers = k.offset(k.pointer(data, element), offsets)
        tile, _ = k.gather(pointers, mask=mask, padding=k.input(fill, element))
        k.expect(tile, np.where(keep, data[order], fill), element)
        k.expect(k.gather(pointers, mask=mask)[0], data[order], element, where=keep)
        output = k.pointer(fill.ravel(), element)
        k.scatter(tile, k.offset(output, offsets), mask=mask)
        output.buffer.expect(data[order[keep]], at=order[keep])
    device.check(k)


def test_bool_is_any_byte_but_zero(device):
    k = Kernel()
    data = np.array([0, 1, 2, 128, 255, 0, 64, 3], np.uint8)
    flags = k.convert("tile.ptr_to_ptr", k.pointer(data), "!tile.ptr<i1>")
    tile, _ = k.gather(k.offset(flags, k.iota(8)))
    k.expect(k.convert("arith.extui", tile, "i32"), data != 0)
    output = k.pointer(data)
    k.scatter(
        tile, k.offset(k.convert("tile.ptr_to_ptr", output, flags.element), k.iota(8))
    )
    output.buffer.expect(data != 0)
    device.check(k)


def test_offsets_are_signed(device):
    k = Kernel()
    data = random_bits(256, "f32")
    middle = k.offset(k.pointer(data), 128)
    for element in INTEGERS:
        offsets = k.apply(
            "arith.subi", k.iota(256, element=element), -128 if element == "i8" else 128
        )
        k.expect(k.gather(k.offset(middle, offsets))[0], data, element)
    device.check(k)


def test_pointers_pass_through_memory_and_tiles(device):
    """This is how cuTile passes a list of arrays."""
    k = Kernel()
    arrays = [random_bits(32, "i32", seed) for seed in (1, 2)]
    first, second = (k.offset(k.pointer(data), k.iota(32)) for data in arrays)
    odd = np.arange(32) % 2 == 1
    addresses = k.convert(
        "tile.ptr_to_int", k.select(k.input(odd), second, first), "i64"
    )
    table = k.pointer(np.zeros(32, np.int64))
    table.buffer.expect(0, where=False)
    token = k.scatter(addresses, k.offset(table, k.iota(32)))
    reloaded, _ = k.gather(k.offset(table, k.permute(k.iota(4, 8))), token=token)
    pointers = k.permute(k.convert("tile.int_to_ptr", reloaded, first.element))
    k.expect(k.gather(pointers)[0], np.where(odd, *arrays[::-1]).reshape(4, 8))
    device.check(k)


# Offsets that look contiguous or aligned to a careless analysis: the ops, and the same in NumPy.
MISLEADING_OFFSETS = {
    "plus one": ([("addi", 1)], lambda i: i + 1),
    "reversed": ([("muli", -1)], lambda i: -i),
    "signed remainder": ([("subi", 512), ("remsi", 8)], lambda i: np.fmod(i - 512, 8)),
    "signed quotient": (
        [("subi", 512), ("divsi", 8)],
        lambda i: ((i - 512) / 8).astype(int),
    ),
    "remainder of 6": ([("remui", 6)], lambda i: i % 6),
    "shifted remainder": ([("addi", 2), ("remui", 16)], lambda i: (i + 2) % 16),
    "swapped pairs": ([("xori", 1)], lambda i: i ^ 1),
    "or": ([("ori", 2)], lambda i: i | 2),
    "clamped": ([("minsi", 509)], lambda i: np.minimum(i, 509)),
}


def test_misleading_offsets(device):
    k = Kernel()
    data, index = random_bits(4096, "i16"), np.arange(1024)
    middle = k.offset(k.assume("div_by<16>", k.pointer(data)), 2048)
    for name, (steps, function) in MISLEADING_OFFSETS.items():
        offsets = k.iota(1024)
        for op, number in steps:
            offsets = k.apply(f"arith.{op}", offsets, number)
        k.expect(
            k.gather(k.offset(middle, offsets))[0], data[2048 + function(index)], name
        )
    wrapping = k.apply("arith.addi", k.iota(1024, element="i8"), 4)
    want = data[2048 + (index + 4).astype(np.int8).astype(int)]
    k.expect(
        k.gather(k.offset(middle, k.convert("arith.extsi", wrapping, "i32")))[0], want
    )
    device.check(k)


@pytest.mark.parametrize("element", ["i8", "f16", "f32"])
def test_contiguous_access_with_masks_that_differ_by_lane(device, element):
    k = Kernel()
    data, fill = random_bits(2048, element), random_bits(2048, element, 1)
    index, padding = k.iota(2048), k.input(fill)
    source = k.offset(k.assume("div_by<16>", k.pointer(data)), index)
    multiple = k.assume("div_by<16>", k.scalar(1008))
    for predicate, limit, keep in [
        ("slt", k.scalar(1003), np.arange(2048) < 1003),
        ("slt", multiple, np.arange(2048) < 1008),
        ("sle", multiple, np.arange(2048) <= 1008),
        ("ne", multiple, np.arange(2048) != 1008),
    ]:
        mask = k.compare(predicate, index, k.broadcast(limit, [2048]))
        tile, _ = k.gather(source, mask=mask, padding=padding)
        k.expect(tile, np.where(keep, data, fill), predicate)
        output = k.pointer(fill[::-1])
        k.scatter(tile, k.offset(k.assume("div_by<16>", output), index), mask=mask)
        output.buffer.expect(data[keep], at=keep)
    device.check(k)


@pytest.mark.parametrize("element", ["i8", "f16", "f32"])
def test_a_triangle(device, element):
    """Each row has whole runs, empty ones, and one that the diagonal cuts."""
    k, shape = Kernel(), (64, 64)
    data, fill = random_bits(4096, element), random_bits(4096, element, 1)
    index, keep = k.iota(*shape), np.tri(64, dtype=bool).ravel()
    row, column = (k.apply(op, index, 64) for op in ("arith.divui", "arith.remui"))
    mask, padding = k.compare("ule", column, row), k.input(fill.reshape(shape))
    source = k.offset(k.assume("div_by<16>", k.pointer(data)), index)
    tile, _ = k.gather(source, mask=mask, padding=padding)
    k.expect(tile, np.where(keep, data, fill).reshape(shape))
    output = k.pointer(fill[::-1])
    k.scatter(tile, k.offset(k.assume("div_by<16>", output), index), mask=mask)
    output.buffer.expect(data[keep], at=keep)
    device.check(k)


def test_assumed_runs(device):
    k = Kernel()
    data = random_bits(1024, "f16")
    starts = np.random.default_rng(0).permutation(128) * 8
    offsets = (starts[:, None] + np.arange(8)).reshape(16, 64).astype(np.int32)
    keep = np.repeat(random_bits((16, 8), "i1"), 8, axis=1)
    runs = k.assume("div_by<8, every 8 along 1>", k.input(offsets))
    mask = k.assume("same_elements<1, 8>", k.input(keep))
    pointers = k.offset(k.assume("div_by<16>", k.pointer(data)), runs)
    tile, _ = k.gather(pointers, mask=mask, padding=k.constant(0, "f16", (16, 64)))
    k.expect(tile, np.where(keep, data[offsets], 0))
    device.check(k)


def test_assumption_stays_in_its_branch(device):
    k = Kernel()
    data = random_bits(1100, "f32")
    base, start = k.assume("div_by<16>", k.pointer(data)), k.scalar(3)

    def load_from(offset):
        return k.gather(k.offset(k.offset(base, offset), k.iota(1024)))[0]

    is_aligned = k.compare("eq", k.apply("arith.andi", start, 3), 0)
    zeros = k.constant(0, "f32", [1024])
    k.expect(
        k.branch(is_aligned, lambda: load_from(k.assume("div_by<4>", start)), [zeros]),
        0.0,
    )
    k.expect(load_from(start), data[3:1027])
    device.check(k)


def test_pointers_carried_by_a_loop_lose_their_alignment(device):
    k = Kernel()
    data = random_bits(1100, "i16")
    first = k.offset(k.assume("div_by<16>", k.pointer(data)), k.iota(1024))

    def step(_, pointers, total):
        total = k.apply("arith.addi", total, k.gather(pointers)[0])
        return k.offset(pointers, k.constant(3, "i32", [1024])), total

    _, total = k.loop(k.scalar(3), [first, k.constant(0, "i16", [1024])], step)
    k.expect(total, data[:1024] + data[3:1027] + data[6:1030])
    device.check(k)


def test_globals(device):
    k = Kernel()
    k.prelude = """
      tile.global constant @table = dense<[1.5, -2.0, 0.25]> : tensor<3xf16>
      tile.global @counters = dense<7> : tensor<64xi64> {alignment = 64 : i64}"""
    table = k.op("tile.get_global @table : !tile.ptr<f16>", "!tile.ptr<f16>")
    picks = k.apply("arith.remui", k.iota(8), 3)
    k.expect(k.gather(k.offset(table, picks))[0], np.resize([1.5, -2, 0.25], 8))
    counters = k.op("tile.get_global @counters : !tile.ptr<i64>", "!tile.ptr<i64>")
    k.expect(
        k.apply("arith.andi", k.convert("tile.ptr_to_int", counters, "i64"), 63), 0
    )
    token = k.scatter(k.iota(32, element="i64"), k.offset(counters, k.iota(32)))
    k.expect(
        k.gather(k.offset(counters, k.iota(64)), token=token)[0],
        [*range(32), *[7] * 32],
    )
    device.check(k)


def test_each_tile_block_has_its_own_alloca(device):
    k = Kernel(grid=4)
    data = random_bits((4, 256), "i32")
    row = k.block_id()[0]
    tile, _ = k.load(k.tiles(k.array(data), (1, 256)), [row, 0])
    first, second = (
        k.op("tile.alloca 256 alignment = 16 : !tile.ptr<i32>", "!tile.ptr<i32>")
        for _ in "ab"
    )
    forwards = k.iota(1, 256)
    backwards = k.apply("arith.xori", forwards, 255)
    token = k.join(
        k.scatter(tile, k.offset(first, forwards)),
        k.scatter(forwards, k.offset(second, forwards)),
    )
    parts = [
        k.gather(k.offset(scratch, backwards), token=token)[0]
        for scratch in (first, second)
    ]
    want = (data + np.arange(256, dtype=np.int32))[:, ::-1]
    k.store(k.apply("arith.addi", *parts), k.tiles(k.output(want), (1, 256)), [row, 0])
    device.check(k)


def make_blocks_that_meet(grid, by_barrier):
    """Each tile block keeps 16 MiB, so the pool has room for four."""
    k = Kernel(grid)
    x = k.block_id()[0]
    pointer = "!tile.ptr<i32>"
    mine = k.op(f"tile.alloca {1 << 22} alignment = 16 : {pointer}", pointer)
    token = k.scatter(x, mine)
    if by_barrier:
        token = k.op(f"tile.grid_barrier_tko token = {token}", token.element)
    else:
        arrived = k.pointer(np.zeros(1, np.int32))
        arrived.buffer.expect(grid)

        def poll(token):
            count, token = k.gather(arrived, order="acquire device", token=token)
            return k.compare("ne", count, grid), token

        token = k.repeat([k.atomic("add", arrived, 1, token=token)[1]], poll)
    output = k.pointer(filler(grid, "i32"))
    output.buffer.expect(np.arange(grid))
    k.scatter(k.gather(mine, token=token)[0], k.offset(output, x))
    return k


@pytest.mark.parametrize("by_barrier", [True, False])
def test_blocks_that_meet_need_their_allocas_at_once(device, by_barrier):
    device.check(make_blocks_that_meet(4, by_barrier))
    k = make_blocks_that_meet(5, by_barrier)
    if "--device=interp" in device.flags:
        device.check(k)
        return
    process = device.launch(k.text(), k.grid, k.arguments)
    assert process.returncode == 1
    assert re.search("error: .*alloca.*room for (only )?4", process.stderr), (
        process.stderr
    )


@pytest.mark.parametrize("width", [128, 512])
def test_a_loop_sums_the_rows_that_a_table_lists(device, width):
    """Tile block n makes n trips: whole batches of them, and what is left."""
    k, trips = Kernel(19), 18
    rows, picks = small((7, width), "f32"), np.arange(trips, dtype=np.int32) * 3 % 7
    data, table = k.assume("div_by<16>", k.pointer(rows)), k.pointer(picks)

    def add_row(i, total):
        start = k.apply("arith.muli", k.gather(k.offset(table, i))[0], width)
        row = k.gather(k.offset(k.offset(data, start), k.iota(width)))[0]
        return k.apply("arith.addf", total, row)

    count = k.block_id()[0]
    total = k.loop(count, [k.constant(0, "f32", (width,))], add_row)
    want = np.concatenate([rows[picks[:n]].sum(0) for n in range(trips + 1)])
    k.store(total, k.tiles(k.output(want, bound=0), (width,)), [count])
    device.check(k)

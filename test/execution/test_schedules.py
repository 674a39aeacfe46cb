"""Kernels under given schedules. Operands are small whole numbers, so every result is exact."""

import numpy as np
import pytest

from .elements import small
from .kernel import Kernel
from .matmuls import accumulate, exact, make_matmul, operands


def scheduled(fields):
    return f"tile_gpu.schedule = #tile_gpu.schedule<{fields}>"


@pytest.mark.every_target
@pytest.mark.parametrize(
    "fields",
    [
        "row_pieces = 2",
        "column_pieces = 4, slice_bytes = 8192",
        "swapped = [0]",
        "row_pieces = 4, swapped = [0], blocks = 2, copy_registers = 24",
        "wgmma = false, slice_bytes = 4096",
        "warps = 2, wgmma = false, copies = cp_async, row_pieces = 4",
    ],
)
def test_ragged_matmul(device, fields):
    a, b = operands((150, 140, 100), "f16")
    attributes = scheduled(fields if "warps" in fields else f"warps = 4, {fields}")
    device.check(
        make_matmul(a, b, (128, 128, 64), "f16", attributes=attributes, bound=0)
    )


@pytest.mark.every_target
@pytest.mark.parametrize("steps", [0, 1, 5])
@pytest.mark.parametrize(
    "fields",
    [
        "warps = 8",
        "warps = 8, pipeline = within",
        "warps = 4, row_pieces = 2, stages = 2",
        "warps = 4, swapped = [0, 1]",
        "warps = 8, slice_bytes = 4096",
        "warps = 4, swapped = [2], slice_bytes = 8192",
    ],
)
def test_three_mmas_share_buffers_and_a_side_input(device, fields, steps):
    """The shape of attention's backward pass. The last MMA may read a buffer an iteration late."""
    k = Kernel(attributes=scheduled(fields))
    q, keys, values = (small((n, 16), "f16", n, 1) for n in (128, 320, 321))
    shifts = small((1, 320), "f32", 3, 1)
    key_view, value_view = (k.tiles(k.array(x), (64, 16)) for x in (keys, values))
    shift_view = k.tiles(k.array(shifts), (1, 64))
    queries, zeros = k.input(q), k.constant(0, "f32", (128, 64))

    def step(i, acc):
        key, value = (k.load(view, [i, 0])[0] for view in (key_view, value_view))
        shift = k.broadcast(k.load(shift_view, [0, i])[0], zeros.shape)
        scores = k.apply("arith.subf", k.mma(queries, k.permute(key), zeros), shift)
        slopes = k.apply("arith.mulf", scores, k.mma(queries, k.permute(value), zeros))
        return k.mma(k.convert("arith.truncf", slopes, "f16"), key, acc)

    total = k.loop(k.scalar(steps), [k.constant(0, "f32", q.shape)], step)
    q, keys, values = exact(q), exact(keys[: 64 * steps]), exact(values[: 64 * steps])
    k.expect(
        total, (q @ keys.T - shifts[:, : 64 * steps]) * (q @ values.T) @ keys, bound=0
    )
    device.check(k)


@pytest.mark.every_target
def test_pieces_of_an_update_in_place(device):
    k = Kernel(attributes=scheduled("warps = 4, row_pieces = 2, column_pieces = 2"))
    (a, b), c = operands((128, 64, 96), "f16"), small((128, 64), "f32", 3)
    array = k.array(c)
    lhs, rhs = k.tiles(k.array(a), (128, 32)), k.tiles(k.array(b), (32, 64))
    sums = k.tiles(array, c.shape)
    old, read = k.load(sums, [0, 0])
    k.store(accumulate(k, lhs, rhs, 0, 0, old), sums, [0, 0], token=read)
    array.expect(c + exact(a) @ exact(b), bound=0)
    device.check(k)


@pytest.mark.parametrize("tile", [(128, 256, 256), (64, 64, 1024)])
def test_operand_that_is_also_used_with_the_sum(device, tile):
    k = Kernel()
    a, b = operands(tile, "f16")
    lhs = k.input(a)
    total = k.mma(lhs, k.input(b), k.constant(0, "f32", tile[:2]))
    sums = k.broadcast(k.reduce_with("arith.addf", total, 1), a.shape, (tile[0], 1))
    gated = k.apply("arith.mulf", k.convert("arith.extf", lhs, "f32"), sums)
    k.expect(gated, exact(a) * (exact(a) @ exact(b)).sum(1, keepdims=True), bound=0)
    device.check(k)


@pytest.mark.every_target
def test_store_follows_the_slices_of_its_operand(device):
    k = Kernel(attributes=scheduled("warps = 4, slice_bytes = 2048"))
    a, b = small((64, 64), "f16", 1, 1), small((64, 64), "f16", 2, 1)
    array = k.array(a)
    whole = k.tiles(array, a.shape)
    lhs, read = k.load(whole, [0, 0])
    total = k.mma(lhs, k.input(b), k.constant(0, "f16", a.shape))
    k.store(total, whole, [0, 0], token=read)
    array.expect(exact(a) @ exact(b), bound=0)
    device.check(k)


def test_accumulator_that_is_loaded_after_an_operand(device):
    k = Kernel()
    (a, b), c = operands((64, 64, 1024), "f16"), small((64, 64), "f32", 3)
    lhs, read = k.load(k.tiles(k.array(a), a.shape), [0, 0])
    start, _ = k.load(k.tiles(k.array(c), c.shape), [0, 0], token=read)
    k.expect(k.mma(lhs, k.input(b), start), c + exact(a) @ exact(b), bound=0)
    device.check(k)


@pytest.mark.every_target
def test_last_of_ordered_stores_wins(device):
    """Each tile overlaps the one before, in rows that another warp stores."""
    k = Kernel()
    a, b = operands((192, 64, 64), "f16")
    lhs, rhs = k.tiles(k.array(a), (64, 32)), k.tiles(k.array(b), (32, 64))
    want = np.zeros((96, 64), np.float32)
    for row in range(3):
        want[16 * row :][:64] = exact(a[64 * row :][:64]) @ exact(b)
    output = k.output(want, bound=0, divisible=True)
    windows = k.tiles(output, (64, 64), "steps=[16, 64]", "strided")

    def store_next(row, stored):
        total = accumulate(k, lhs, rhs, row, 0, k.constant(0, "f32", (64, 64)))
        return k.store(total, windows, [row, 0], token=stored)

    k.loop(k.scalar(3), [k.token()], store_next)
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("columns", [48, 45])
def test_atomic_sums_go_as_vectors_up_to_the_edge(device, element, columns):
    k = Kernel(3)
    terms, start = small((32, 64), element, 1, 2), small((30, columns), element, 2, 2)
    array = k.array(start, element, divisible=True)
    options = {"name": "atomic_red_view", "order": "relaxed device", "mode": "addf"}
    k.store(k.input(terms, element), k.tiles(array, (32, 64), ""), [0, 0], **options)
    array.expect(exact(start) + 3 * exact(terms[:30, :columns]), bound=0)
    device.check(k)


def test_hint_that_leaves_no_shared_memory(device):
    a, b = operands((16, 16, 64), "bf16")
    hint = "optimization_hints = {occupancy = 32}"
    device.check(make_matmul(a, b, (16, 16, 32), "bf16", attributes=hint, bound=0))


@pytest.mark.every_target
@pytest.mark.parametrize("fields", ["warps = 4", "warps = 2, prefetch = false"])
@pytest.mark.parametrize("element", ["bf16", "f16", "i8"])
def test_tiles_that_are_widened_again_after_a_reduction(device, element, fields):
    k = Kernel(attributes=scheduled(f"{fields}, rematerialize = true"))
    x, gains = small((3, 2048), element), small((1, 2048), element, 1)
    widen = "arith.sitofp" if element == "i8" else "arith.extf"
    rows, wide_gains = (
        k.tiles(k.array(x), (1, 2048)),
        k.convert(widen, k.input(gains), "f32"),
    )

    def step(i, total):
        row = k.apply(
            "arith.mulf", k.convert(widen, k.load(rows, [i, 0])[0], "f32"), wide_gains
        )
        mean = k.reshape(k.reduce_with("arith.addf", row, 1), (1, 1))
        centred = k.apply("arith.subf", row, k.broadcast(mean, row.shape))
        return k.apply("arith.addf", total, k.apply("arith.mulf", centred, wide_gains))

    scaled = exact(x) * exact(gains)
    want = ((scaled - scaled.sum(1, keepdims=True)) * exact(gains)).sum(
        0, keepdims=True
    )
    k.expect(
        k.loop(k.scalar(3), [k.constant(0, "f32", (1, 2048))], step), want, bound=0
    )
    device.check(k)

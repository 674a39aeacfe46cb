"""Tile blocks that the blocks of a cluster share, with reductions through their shared memory."""

import numpy as np
import pytest

from .cutile import check, ct, given, result
from .elements import small
from .kernel import Buffer

ZERO = ct.PaddingMode.ZERO


def spread(device, blocks):
    device.flags.append(f"--pipeline-options=cluster={blocks}")
    return {"remark": f"a cluster of {blocks} blocks shares"}


@ct.kernel
def centre(x, out, sums, ROWS: ct.Constant[int], WIDTH: ct.Constant[int]):
    at = (ct.bid(0) + ct.num_blocks(0) * ct.bid(1), 0)
    rows = ct.load(x, at, (ROWS, WIDTH), padding_mode=ZERO)
    lowered = rows - ct.max(rows, 1, keepdims=True)
    total = ct.sum(lowered * rows, 1)
    ct.store(out, at, lowered + total[:, None])
    ct.store(sums, at[:1], total)


def check_centre(device, element, rows, width, **options):
    x = small((6 * rows, width - width // 3 // 8 * 8), element)
    x[:, -1] = 5
    lowered = x - x.max(1, keepdims=True)
    total = (lowered * x).sum(1)
    outputs = result(lowered + total[:, None], element), result(total, element)
    check(device, centre, [3, 2], given(x), *outputs, (rows,), (width,), **options)


@pytest.mark.every_target
@pytest.mark.parametrize(("blocks", "rows"), [(2, 1), (4, 8), (8, 2)])
def test_two_reductions_in_a_row(device, blocks, rows):
    check_centre(device, "f32", rows, 1024, **spread(device, blocks))


@pytest.mark.parametrize("element", ["i8", "i16", "i64", "f64"])
def test_partial_results_of_other_widths(device, element):
    check_centre(device, element, 2, 256, **spread(device, 4))


def test_a_row_too_long_for_a_block_is_spread_unasked(device):
    check_centre(device, "f32", 1, 131072, remark="a cluster of 8 blocks shares")


@ct.kernel
def gathered_sum(x, sums):
    row = ct.gather(x, (ct.bid(0), ct.arange(32768, dtype=ct.int32)))
    ct.scatter(sums, ct.bid(0), ct.sum(row))


def test_a_gathered_row_that_would_fill_an_sm_is_spread_unasked(device):
    x = small((3, 30000), "f32")
    sums = result(x.sum(1), "f32")
    check(device, gathered_sum, [3], given(x), sums, remark="a cluster of 8 blocks")


@ct.kernel
def softmax_gradient(y, dy, dx, WIDTH: ct.Constant[int]):
    at, shape = (ct.bid(0), 0), (1, WIDTH)
    weights = ct.load(y, at, shape, padding_mode=ZERO).astype(ct.float32)
    grads = ct.load(dy, at, shape, padding_mode=ZERO).astype(ct.float32)
    ct.store(dx, at, weights * (grads - ct.sum(weights * grads, 1, keepdims=True)))


def test_two_rows_that_fit_a_cluster_only_while_narrow(device):
    y, dy = (small((2, 200000), "f16", seed) for seed in (1, 2))
    weights, grads = y.astype(np.float64), dy.astype(np.float64)
    dx = result(weights * (grads - (weights * grads).sum(1, keepdims=True)), "f32")
    arguments = given(y), given(dy), dx, (262144,)
    check(device, softmax_gradient, [2], *arguments, remark="tiles stay narrow")


@ct.kernel
def first_largest(x, places, count):
    row = ct.load(x, (ct.bid(0), 0), (1, 2048))
    ct.store(places, (ct.bid(0),), ct.argmax(row, 1))
    ct.atomic_add(count, 0, 1, memory_order=ct.MemoryOrder.RELAXED)


def test_ties_go_to_the_first_block_and_scalar_updates_happen_once(device):
    x = small((5, 2048), "f32")
    x[range(5), [2047, 300, 1024, 700, 1800]] = 9
    x[1:, 2000] = 9
    count = result(np.array([5]), "i32", np.zeros(1, np.int32))
    check(
        device,
        first_largest,
        [5],
        given(x),
        result(x.argmax(1), "i32"),
        count,
        **spread(device, 8),
    )


@ct.kernel
def rows_in_turn(x, out, parts, LATENCY: ct.Constant[int]):
    part = ct.zeros((1, 1024), ct.float32)
    for row in range(ct.bid(0), x.shape[0], ct.num_blocks(0)):
        values = ct.load(x, (row, 0), (1, 1024), latency=LATENCY)
        part += values
        ct.store(out, (row, 0), values * ct.sum(values, 1, keepdims=True))
    ct.store(parts, (ct.bid(0), 0), part)


@pytest.mark.every_target
@pytest.mark.parametrize("latency", [1, 3])
def test_a_loop_takes_the_slots_in_turn(device, latency):
    """With a latency of 3 there is a copying role."""
    x = small((13, 1024), "f32") + 4
    parts = np.stack([x[0::2].sum(0), x[1::2].sum(0)])
    outputs = result(x * x.sum(1, keepdims=True), "f32"), result(parts, "f32")
    check(
        device, rows_in_turn, [2], given(x), *outputs, (latency,), **spread(device, 4)
    )


@ct.kernel
def in_place(x, FROM_FIRST: ct.Constant[bool]):
    row = ct.load(x, (ct.bid(0), 0), (1, 512), padding_mode=ZERO)
    base = ct.load(x, (ct.bid(0), 0), ()) if FROM_FIRST else ct.sum(row)
    ct.store(x, (ct.bid(0), 0), row + base)


@pytest.mark.parametrize("from_first", [False, True])
def test_in_place(device, from_first):
    """Another block could overwrite the first element before this one has read it."""
    x = small((3, 512), "f32") + 4
    row = Buffer(x, "f32", "the rows")
    row.expect(x + (x[:, :1] if from_first else x.sum(1, keepdims=True)))
    options = spread(device, 4)
    if from_first:
        options["remark"] = "is ordered before a write"
    check(device, in_place, [3], row, (from_first,), **options)

"""Loops that prefetch. Operands are small whole numbers and results exact, except in attention."""

import functools

import numpy as np
import pytest

from . import tma
from .elements import cast, normal, small
from .kernel import Array, Kernel
from .matmuls import accumulate, exact, make_matmul, operands

TILE = (64, 64)


def make_views(k, m, n, depth, step=32):
    """Two f16 matrices as f64, and their views."""
    a, b = operands((m, n, depth), "f16")
    return (
        exact(a),
        exact(b),
        k.tiles(k.array(a), (64, step)),
        k.tiles(k.array(b), (step, 64)),
    )


def ones(k):
    return k.constant(1, "f32", TILE)


def store_rows(k, tile, row, want):
    k.store(
        tile, k.tiles(k.output(cast(np.concatenate(want), "f32")), tile.shape), [row, 0]
    )


@pytest.mark.every_target
@pytest.mark.parametrize("hints", ["", "allow_tma = false"], ids=["default", "no_tma"])
def test_every_trip_count(device, hints):
    """Tile block n makes n trips, up to more than twice round the deepest pipeline."""
    k = Kernel(grid=19)
    a, b, lhs, rhs = make_views(k, 64, 64, 18 * 16, 16)
    trips = k.block_id()[0]

    def step(i, acc):
        return k.mma(
            k.load(lhs, [0, i], hints=hints)[0],
            k.load(rhs, [i, 0], hints=hints)[0],
            acc,
        )

    want = [1 + a[:, : 16 * n] @ b[: 16 * n] for n in range(19)]
    store_rows(k, k.loop(trips, [ones(k)], step), trips, want)
    device.check(k)


@pytest.mark.parametrize("hints", ["", "allow_tma = false"], ids=["default", "no_tma"])
def test_scaled_sums_of_two_groups(device, hints):
    """The groups ping-pong, and give each buffer back in the next step, or after the last."""
    k = Kernel(11, "optimization_hints = {num_worker_warps_per_cta = 8}")
    a, b = operands((128, 64, 10 * 32), "f16")
    lhs, rhs = k.tiles(k.array(a), (128, 32)), k.tiles(k.array(b), (32, 64))
    scales = small((10, 1), "f32")
    factors = k.tiles(k.array(scales), (1, 1))
    zeros, trips = k.constant(0, "f32", (128, 64)), k.block_id()[0]

    def step(i, acc):
        part = k.mma(
            k.load(lhs, [0, i], hints=hints)[0],
            k.load(rhs, [i, 0], hints=hints)[0],
            zeros,
        )
        scale = k.broadcast(k.load(factors, [i, 0])[0], part.shape)
        return k.apply("arith.addf", acc, k.apply("arith.mulf", part, scale))

    scaled = exact(b) * np.repeat(scales, 32, axis=0)
    want = [exact(a)[:, : 32 * n] @ scaled[: 32 * n] for n in range(11)]
    store_rows(k, k.loop(trips, [zeros], step), trips, want)
    device.check(k)


@pytest.mark.parametrize("warps", [4, 8])
def test_result_is_a_left_operand_both_ways(device, warps):
    """As dS in attention backward: one MMA reads it in registers, and one from a buffer."""
    k = Kernel(1, f"optimization_hints = {{num_worker_warps_per_cta = {warps}}}")
    a, b = small((128, 64), "f16", limit=1), small((5 * 64, 64), "f16", 1, limit=1)
    own = k.load(k.tiles(k.array(a), (128, 64)), [0, 0])[0]
    others = k.tiles(k.array(b), TILE)
    scores = exact(a) @ exact(b).T
    shares = k.tiles(k.output(cast(scores.T @ exact(a), "f32")), TILE)
    zeros = k.constant(0, "f32", (128, 64))

    def step(i, acc):
        other = k.load(others, [i, 0])[0]
        wide = k.mma(own, k.permute(other), zeros)
        part = k.convert("arith.truncf", wide, "f16")
        acc = k.mma(part, other, acc)
        k.store(k.mma(k.permute(part), own, k.constant(0, "f32", TILE)), shares, [i, 0])
        return acc

    store_rows(k, k.loop(k.scalar(5), [zeros], step), 0, [scores @ exact(b)])
    device.check(k)


@pytest.mark.parametrize("latency", [1, 10])
def test_latency_hint(device, latency):
    device.check(
        make_matmul(
            *operands((64, 64, 200), "f16"),
            (64, 64, 16),
            "f16",
            hints=f"latency = {latency}",
        )
    )


@pytest.mark.every_target
def test_empty_arrays(device):
    device.check(make_matmul(*operands((64, 64, 0), "f16"), (64, 64, 32), "f16"))


@pytest.mark.every_target
def test_padding_of_an_empty_array_with_a_null_address(device):
    k = Kernel()
    address = k.op(
        f"tile.int_to_ptr {k.scalar(0, 'i64')} : i64 -> !tile.ptr<f16>",
        "!tile.ptr<f16>",
    )
    kind = "!tile.tensor_view<?x32xf16, strides=[32, 1]>"
    text = f"tile.make_tensor_view {k.assume('div_by<16>', address)} shape({k.scalar(0)} : i32) : {kind}"
    lhs = k.tiles(Array(k.op(text, kind), address, None, None, None), (64, 32))
    rhs = k.tiles(k.array(small((96, 64), "f16")), (32, 64))
    total = k.loop(
        k.scalar(3),
        [ones(k)],
        lambda i, acc: k.mma(k.load(lhs, [i, 0])[0], k.load(rhs, [i, 0])[0], acc),
    )
    k.expect(total, np.ones((64, 64)))
    device.check(k)


def test_constant_trip_counts_in_a_row(device):
    k = Kernel()
    a, b, lhs, rhs = make_views(k, 64, 64, 7 * 32)
    for start, stop, stride in [(0, 1, 1), (3, 3, 1), (1, 3, 1), (1, 7, 2)]:
        total = k.loop(
            stop,
            [ones(k)],
            lambda i, acc: k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], acc),
            start,
            stride,
        )
        used = np.isin(np.arange(7 * 32) // 32, range(start, stop, stride))
        k.expect(total, 1 + a[:, used] @ b[used])
    device.check(k)


@pytest.mark.every_target
def test_tile_block_takes_many_tiles(device):
    """An outer loop restarts the pipeline, with an odd number of trips, and stores each time."""
    k = Kernel(grid=2)
    a, b, lhs, rhs = make_views(k, 300, 64, 3 * 32)
    output = k.tiles(k.output(cast(1 + a @ b, "f32")), TILE)

    def compute_tile(row):
        k.store(accumulate(k, lhs, rhs, row, 0, ones(k)), output, [row, 0])

    k.loop(k.tile_counts(output)[0], [], compute_tile, start=k.block_id()[0], step=2)
    device.check(k)


def test_many_tile_blocks(device):
    """More than a GPU holds at once, so descriptors are reused and persistent blocks loop."""
    device.check(
        make_matmul(*operands((64 * 20, 8 * 15, 32), "f16"), (64, 8, 16), "f16")
    )


def test_accumulator_is_read_and_changed_in_the_loop(device):
    k = Kernel()
    a, b, lhs, rhs = make_views(k, 64, 64, 5 * 32)
    partial = [np.ones(TILE)]
    for i in range(5):
        partial.append(
            2 * partial[-1] + a[:, 32 * i : 32 * i + 32] @ b[32 * i : 32 * i + 32]
        )
    output = k.tiles(k.output(cast(np.concatenate(partial[1:]), "f32"), bound=0), TILE)

    def step(i, acc):
        acc = k.mma(
            k.load(lhs, [0, i])[0],
            k.load(rhs, [i, 0])[0],
            k.apply("arith.mulf", acc, 2),
        )
        k.store(acc, output, [i, 0])
        return acc

    k.loop(k.scalar(5), [ones(k)], step)
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("side", ["lhs", "rhs"])
def test_operand_is_rewritten_in_the_next_step(device, side):
    """The computed operand sits in registers on the left, and in shared memory on the right."""
    k = Kernel()
    data, start = small((6 * 64, 64), "f16"), small(TILE, "f16", 1)
    view, order = k.tiles(k.array(data), TILE), 1 if side == "lhs" else -1

    def step(i, acc, computed):
        loaded, _ = k.load(view, [i, 0])
        return k.mma(*[computed, loaded][::order], acc), k.apply(
            "arith.addf", computed, 1
        )

    total, _ = k.loop(k.scalar(6), [ones(k), k.input(start)], step)
    parts = [
        np.matmul(*[exact(start) + i, x][::order])
        for i, x in enumerate(exact(data).reshape(6, *TILE))
    ]
    k.expect(total, 1 + sum(parts))
    device.check(k)


def test_loaded_tile_has_several_uses(device):
    """It feeds two MMAs and a sum, and the next step reads it again."""
    k = Kernel()
    data = small((5 * 64, 64), "f16", limit=2)
    view = k.tiles(k.array(data), TILE)

    def step(i, square, lagged, sums, previous):
        tile, _ = k.load(view, [i, 0])
        sums = k.apply("arith.addf", sums, k.reduce_with("arith.addf", tile, 1))
        return (
            k.mma(tile, k.permute(tile), square),
            k.mma(previous, tile, lagged),
            sums,
            tile,
        )

    carried = [ones(k), ones(k), k.constant(1, "f16", [64]), k.constant(0, "f16", TILE)]
    tiles = exact(data).reshape(5, *TILE)
    wants = [
        1 + (tiles @ tiles.transpose(0, 2, 1)).sum(0),
        1 + (tiles[:-1] @ tiles[1:]).sum(0),
    ]
    wants += [1 + tiles.sum((0, 2)), tiles[-1]]
    for result, want in zip(k.loop(k.scalar(5), carried, step), wants, strict=True):
        k.expect(result, want)
    device.check(k)


@pytest.mark.parametrize("source", ["table", "carried", "branch"])
def test_steps_that_depend_on_data(device, source):
    k = Kernel()
    a, b, lhs, rhs = make_views(k, 64, 64, 7 * 32)
    order = [3, 0, 6, 6, 2, 5, 1]
    table = k.pointer(np.int32(order))

    def step(i, acc, carried):
        listed, _ = k.gather(k.offset(table, i))
        at = {"table": listed, "carried": carried, "branch": i}[source]

        def add_mma():
            return k.mma(k.load(lhs, [0, at])[0], k.load(rhs, [at, 0])[0], acc)

        if source == "branch":
            return k.branch(k.compare("sgt", listed, 2), add_mma, [acc]), listed
        return add_mma(), listed

    steps = {"table": order, "carried": [4, *order[:-1]], "branch": [0, 2, 3, 5]}[
        source
    ]
    want = 1 + sum(a[:, 32 * i : 32 * i + 32] @ b[32 * i : 32 * i + 32] for i in steps)
    k.expect(k.loop(k.scalar(7), [ones(k), k.constant(4)], step)[0], want)
    device.check(k)


def test_prefetch_stays_inside_the_loop_bounds(device):
    """The view claims more rows than the buffer has, so a load for a later step would fault."""
    k = Kernel()
    data, other = small((3 * 64, 64), "f16"), small(TILE, "f16", 1)
    array = k.static_view(
        k.assume("div_by<16>", k.pointer(data)), (64 * 100, 64), (64, 1)
    )
    view, rhs = k.tiles(array, TILE), k.input(other)
    total = k.loop(
        k.scalar(3), [ones(k)], lambda i, acc: k.mma(k.load(view, [i, 0])[0], rhs, acc)
    )
    k.expect(total, 1 + exact(data).reshape(3, *TILE).sum(0) @ exact(other))
    device.check(k)


def add_attention(k, queries, keys, values, rows, causal):
    """softmax(Q K^T) V for this tile block's `rows` queries, by the online method."""
    (length, width), element, block = keys.shape, "bf16", k.block_id()[0]
    query, _ = k.load(k.tiles(k.array(queries), (rows, width)), [block, 0])
    key_view, value_view = (k.tiles(k.array(x), (64, width)) for x in (keys, values))

    def across(column, shape):
        return k.broadcast(column, shape, via=(rows, 1))

    def positions(index, count):
        return k.apply(
            "arith.addi",
            k.iota(count),
            k.broadcast(k.apply("arith.muli", index, count), [count]),
        )

    def step(i, top, total, acc):
        scores = k.mma(
            query,
            k.permute(k.load(key_view, [i, 0])[0]),
            k.constant(0, "f32", (rows, 64)),
        )
        key_at = k.broadcast(positions(i, 64), scores.shape, via=(1, 64))
        last = across(positions(block, rows), scores.shape) if causal else length - 1
        scores = k.select(k.compare("sle", key_at, last), scores, -np.inf)
        new_top = k.apply(
            "tile.maxf", top, k.reduce_with("tile.maxf", scores, 1, -np.inf)
        )
        weights = k.apply(
            "math.exp", k.apply("arith.subf", scores, across(new_top, scores.shape))
        )
        decay = k.apply("math.exp", k.apply("arith.subf", top, new_top))
        total = k.apply(
            "math.fma", total, decay, k.reduce_with("arith.addf", weights, 1)
        )
        acc = k.apply("arith.mulf", acc, across(decay, acc.shape))
        weights = k.convert("arith.truncf", weights, element)
        return new_top, total, k.mma(weights, k.load(value_view, [i, 0])[0], acc)

    steps = k.tile_counts(key_view)[0]
    if causal:
        steps = k.apply(
            "arith.ceildivsi",
            k.apply("arith.muli", k.apply("arith.addi", block, 1), rows),
            64,
        )
    carried = [k.constant(-np.inf, "f32", [rows]), k.constant(0, "f32", [rows])]
    _, total, acc = k.loop(steps, [*carried, k.constant(0, "f32", (rows, width))], step)
    return k.apply("arith.divf", acc, across(total, acc.shape))


@pytest.mark.every_target
@pytest.mark.parametrize(
    ("rows", "width", "causal"), [(64, 64, False), (128, 128, True)]
)
def test_attention(device, rows, width, causal):
    """Rounding the weights to bf16 costs up to 2^-8 of the weighted sum of the values' sizes."""
    length = 2 * rows + 40
    k = Kernel(grid=3)
    queries = cast(normal((length, width), "f64") / width**0.5, "bf16")
    keys, values = (normal((length, width), "bf16", seed) for seed in (1, 2))
    weights = np.exp(exact(queries) @ exact(keys).T)
    weights = np.tril(weights) if causal else weights
    weights /= weights.sum(1, keepdims=True)
    output = k.output(
        cast(weights @ exact(values), "f32"), bound=weights @ abs(exact(values)) / 2**8
    )
    result = add_attention(k, queries, keys, values, rows, causal)
    k.store(result, k.tiles(output, result.shape), [k.block_id()[0], 0])
    device.check(k)


def test_copies_of_tiles_smaller_than_the_copying_role(device):
    """Each thread would get less than the 4 bytes that cp.async needs."""
    device.check(
        make_matmul(
            *operands((16, 8, 48), "f16"), (16, 8, 16), "f16", hints="allow_tma = false"
        )
    )


@pytest.mark.every_target
@pytest.mark.parametrize("by", ["tma", "cp.async", "pointers"])
def test_a_ring_keeps_padding_that_is_not_zero(device, by):
    k = Kernel()
    data = cast(-1 - np.arange(600).reshape(3, 200), "f32")
    array = k.array(data)
    tiles = k.tiles(array, (4, 64), "padding=neg_inf")
    hints = f"latency = 2{', allow_tma = false' * (by == 'cp.async')}"
    lowest = k.constant(-np.inf, "f32", (4, 64))
    rows = np.full((4, 256), -np.inf)
    rows[:3, :200] = data
    want = rows.reshape(4, 4, 64).max(1)
    if by == "pointers":
        want = rows[0].reshape(4, 64)

    def step(i, peak):
        if by != "pointers":
            return k.apply("tile.maxf", peak, k.load(tiles, [0, i], hints=hints)[0])
        start = k.broadcast(k.apply("arith.muli", i, 256), (4, 64))
        at = k.apply("arith.addi", start, k.iota(4, 64))
        options = {"mask": k.compare("slt", at, 200), "padding": lowest}
        tile = k.gather(k.offset(array.base, at), hints=hints, **options)[0]
        return k.apply("tile.maxf", peak, tile)

    k.expect(k.loop(k.scalar(4), [lowest], step), want)
    tma.check(device, k, "cp.async.bulk.tensor" if by == "tma" else r"cp\.async\.c")


@pytest.mark.parametrize("warps", [1, 2])
def test_fewer_warps_compute_than_copy(device, warps):
    attributes = f"optimization_hints = {{num_worker_warps_per_cta = {warps}}}"
    a, b = operands((32, 16, 96), "f16")
    options = {"attributes": attributes, "hints": "allow_tma = false"}
    k = make_matmul(a, b, (16, 16, 32), "f16", **options)
    tma.check(device, k, rf"reqntid {32 * (warps + 4)}\b", options="overlap=false")


@pytest.mark.parametrize("guard", ["loop", "branch", "switch"])
def test_an_mma_that_never_runs(device, guard):
    """ptxas 13.0 would see that, and lose the accumulator with the MMA."""
    k = Kernel()
    a, b = operands((64, 32, 256), "f16")
    lhs, rhs = k.tiles(k.array(a), (64, 32)), k.tiles(k.array(b), (32, 32))
    bit = k.apply("arith.andi", k.scalar(1), 1)
    start = k.constant(7, "f32", (64, 32))

    def step(i, acc):
        return k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], acc)

    def guarded(i, acc):
        row = k.block_id()[1]
        is_past = k.compare("ugt", row, 65535)
        if guard == "switch":
            cases = [k.compare("eq", row, x) for x in (70000, 70200, 70500)]
            is_past = functools.reduce(functools.partial(k.apply, "arith.ori"), cases)
        return k.branch(is_past, lambda: step(i, acc), [acc])

    if guard == "loop":
        total = k.loop(bit, [start], step, 1)
    else:
        total = k.loop(k.scalar(8), [start], guarded)
    k.expect(k.permute(total), np.full((32, 64), 7, np.float32))
    device.check(k)

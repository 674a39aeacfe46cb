"""Kernels at the seams between the parts of a plan: roles, rings, buffers and layouts.

Operands are small whole numbers, so every result is exact.
"""

import numpy as np
import pytest

from .elements import random_bits, small
from .kernel import Kernel
from .matmuls import accumulate, exact, make_matmul, operands


def with_warps(count):
    return f"optimization_hints = {{num_worker_warps_per_cta = {count}}}"


def test_chained_mmas_with_a_computed_operand(device):
    """Staging needs a barrier while the second MMA is in flight."""
    k = Kernel(attributes=with_warps(8))
    q, keys, values = (small((n, 16), "f16", n, 1) for n in (128, 64, 65))
    queries = k.input(q)
    key_view, value_view = (k.tiles(k.array(x), (16, 16)) for x in (keys, values))

    def step(i, acc):
        negated = k.apply("arith.negf", k.load(key_view, [i, 0])[0])
        scores = k.mma(queries, k.permute(negated), k.constant(0, "f32", q.shape))
        weights = k.convert("arith.truncf", scores, "f16")
        return k.mma(weights, k.load(value_view, [i, 0])[0], acc)

    total = k.loop(k.scalar(4), [k.constant(0, "f32", q.shape)], step)
    k.expect(total, -exact(q) @ exact(keys).T @ exact(values[:64]), bound=0)
    device.check(k)


@pytest.mark.every_target
def test_loops_of_chained_mmas_in_a_row(device):
    """With one trip each, only the peeled iterations run, and they share rings."""
    k = Kernel(attributes=with_warps(8))
    q, keys, values = (small((n, 16), "f16", n, 1) for n in (128, 64, 65))
    views = [k.tiles(k.array(x), (16, 16)) for x in (keys, values)]
    queries, _ = k.load(k.tiles(k.array(q), q.shape), [0, 0])

    def step(i, acc):
        key, value = (k.load(view, [i, 0])[0] for view in views)
        scores = k.mma(queries, k.permute(key), k.constant(0, "f32", q.shape))
        return k.mma(k.convert("arith.truncf", scores, "f16"), value, acc)

    total = k.constant(0, "f32", q.shape)
    for start in range(4):
        total = k.loop(k.scalar(start + 1), [total], step, start)
    k.expect(total, exact(q) @ exact(keys).T @ exact(values[:64]), bound=0)
    device.check(k)


@pytest.mark.every_target
def test_chained_mmas_overwrite_what_they_loaded(device):
    """The wait for the second operand cannot move past the store that follows it."""
    k = Kernel()
    q, keys, values = (small((64, 16), "f16", seed, 1) for seed in range(3))
    queries, array = k.input(q), k.array(values)
    key_view, value_view = (k.tiles(x, (16, 16)) for x in (k.array(keys), array))

    def step(i, acc):
        key, _ = k.load(key_view, [i, 0])
        value, loaded = k.load(value_view, [i, 0])
        k.store(k.constant(7, "f16", key.shape), value_view, [i, 0], token=loaded)
        scores = k.mma(queries, k.permute(key), k.constant(0, "f32", q.shape))
        return k.mma(k.convert("arith.truncf", scores, "f16"), value, acc)

    total = k.loop(k.scalar(4), [k.constant(0, "f32", q.shape)], step)
    k.expect(total, exact(q) @ exact(keys).T @ exact(values), bound=0)
    array.expect(7)
    device.check(k)


@pytest.mark.parametrize("first", ["keys", "values"])
def test_chained_mmas_with_single_buffers(device, first):
    """A loop of MMAs inside the loop leaves each of the outer loads one buffer."""
    k = Kernel()
    q, keys, values = (small((n, 16), "f16", n, 1) for n in (64, 48, 49))
    queries, turn = k.input(q), k.input(np.eye(4, dtype=np.float32)[::-1])
    views = {"keys": keys, "values": values}
    views = {name: k.tiles(k.array(x), (16, 16)) for name, x in views.items()}
    trips = k.scalar(3)

    def step(i, acc, other):
        order = sorted(views, key=lambda name: name != first)
        tiles = {name: k.load(views[name], [i, 0])[0] for name in order}
        other = k.loop(trips, [other], lambda _, x: k.mma(turn, x, x))
        scores = k.mma(queries, k.permute(tiles["keys"]), k.constant(0, "f32", q.shape))
        weights = k.convert("arith.truncf", scores, "f16")
        return k.mma(weights, tiles["values"], acc), other

    start = [k.constant(0, "f32", q.shape), k.constant(1, "f32", (4, 4))]
    total, other = k.loop(trips, start, step)
    k.expect(total, exact(q) @ exact(keys).T @ exact(values[:48]), bound=0)
    k.expect(other, np.full((4, 4), 2**9))
    device.check(k)


@pytest.mark.every_target
def test_prefetched_tile_gives_the_address_of_another(device):
    """The copying role needs the row numbers itself, and the computing role sums them."""
    k = Kernel()
    data = small((256, 16), "f32")
    rows = np.random.default_rng(0).permutation(256).astype(np.int32)
    row_view, base = (
        k.tiles(k.array(rows), [64]),
        k.assume("div_by<16>", k.pointer(data)),
    )
    shape = (64, 16)

    def step(i, total, checksum):
        numbers, _ = k.load(row_view, [i], hints="latency = 3")
        starts = k.broadcast(k.apply("arith.muli", numbers, 16), shape, via=(64, 1))
        offsets = k.apply("arith.addi", starts, k.broadcast(k.iota(1, 16), shape))
        tile, _ = k.gather(k.offset(base, offsets), hints="latency = 3")
        return k.apply("arith.addf", total, tile), k.apply(
            "arith.addi", checksum, numbers
        )

    start = [k.constant(0, "f32", shape), k.constant(0, "i32", [64])]
    total, checksum = k.loop(k.scalar(4), start, step)
    k.expect(total, data[rows].reshape(4, *shape).sum(0), bound=0)
    k.expect(checksum, rows.reshape(4, 64).sum(0))
    device.check(k)


@pytest.mark.every_target
def test_operands_of_all_mmas_are_loaded_first(device):
    """Together they do not fit in shared memory, but those of each MMA do."""
    k = Kernel()
    data = [small((16, 256), "f32", seed) for seed in range(16)]
    tiles = [k.input(x) for x in data]
    total = k.constant(0, "f32", (16, 16))
    for lhs, rhs in zip(tiles[::2], tiles[1::2], strict=True):
        total = k.mma(lhs, k.permute(rhs), total)
    k.expect(
        total, sum(a @ b.T for a, b in zip(data[::2], data[1::2], strict=True)), bound=0
    )
    device.check(k)


@pytest.mark.every_target
def test_reduction_beside_rings_that_fill_shared_memory(device):
    k = Kernel(attributes=with_warps(8))
    data = small((3 * 8, 64), "f64")
    view = k.tiles(k.array(data), (8, 64))

    def step(i, low, high):
        tile, _ = k.load(view, [i, 0], hints="latency = 10")
        return k.reduction(
            "reduce",
            [
                tile,
                k.apply("arith.addf", tile, k.broadcast(high, tile.shape, via=(1, 64))),
            ],
            0,
            [0, 0],
            lambda a, b, c, d: (
                k.apply("arith.addf", a, b),
                k.apply("arith.addf", c, d),
            ),
        )

    low, high = k.loop(k.scalar(3), [k.constant(0, "f64", [64])] * 2, step)
    sums = data.reshape(3, 8, 64).sum(1)
    k.expect(low, sums[2], bound=0)
    k.expect(high, sums[2] + 8 * sums[1] + 64 * sums[0], bound=0)
    device.check(k)


@pytest.mark.every_target
def test_printed_tiles_pass_through_shared_memory_in_rounds(device):
    """The occupancy leaves less shared memory than the first tile takes."""
    k = Kernel(attributes="optimization_hints = {occupancy = 16}")
    large, tiny = k.permute(k.iota(32, 64, element="i64")), k.iota(2)
    values = f"{large}, {k.scalar(7)}, {tiny} : {large.type}, i32, {tiny.type}"
    k.op(f'tile.print_tko "%d and %d and %d\\n"({values})', "!tile.token")
    want = np.arange(2048).reshape(32, 64).T.tolist()
    assert device.check(k) == f"{want} and 7 and [0, 1]\n"


@pytest.mark.every_target
@pytest.mark.parametrize(
    ("element", "tile"), [("f16", (64, 256, 512)), ("tf32", (128, 128, 256))]
)
def test_transposed_operand_is_staged_in_slices(device, element, tile):
    a, b = operands((60, 100, 200), element)
    layouts = ({"transposed": True}, {}, {})
    device.check(make_matmul(a, b, tile, element, layouts=layouts, bound=0))


@pytest.mark.every_target
def test_pipelined_mma_passes_through_an_alloca(device):
    k = Kernel()
    a, b = operands((64, 64, 64), "f16")
    pointer = "!tile.ptr<f32>"
    memory = k.whole(
        k.op(f"tile.alloca 4096 alignment = 16 : {pointer}", pointer), a.shape
    )
    lhs, rhs = k.tiles(k.array(a), (64, 16)), k.tiles(k.array(b), (16, 64))
    total = accumulate(k, lhs, rhs, 0, 0, k.constant(0, "f32", a.shape))
    stored = k.store(total, memory, [0, 0])
    k.expect(k.load(memory, [0, 0], token=stored)[0], exact(a) @ exact(b), bound=0)
    device.check(k)


def random_shape(rng, bits):
    cuts = sorted(rng.integers(0, bits + 1, rng.integers(0, 3)))
    return tuple(1 << int(n) for n in np.diff([0, *cuts, bits]))


def random_step(k, rng, tile, want):
    """One shape op, reduction or sum with a new tile, on `tile` and on its NumPy twin."""
    axis = int(rng.integers(want.ndim))
    kind = rng.choice(
        ["reshape", "permute", "reduce", "scan", "last", "broadcast", "add"]
    )
    if kind == "permute":
        axes = rng.permutation(want.ndim).tolist()
        return k.permute(tile, axes), want.transpose(axes)
    if kind == "reduce" and want.ndim > 1:
        return k.reduce_with("arith.addi", tile, axis), want.sum(axis, want.dtype)
    if kind == "last" and want.ndim > 1:
        return k.reduction(
            "reduce", [tile], axis, [0], lambda later, _: later
        ), want.take(-1, axis)
    if kind == "scan":
        flip = (
            (lambda x: np.flip(x, axis))
            if (reverse := rng.random() < 0.5)
            else np.asarray
        )
        tile = k.reduce_with(
            "arith.addi", tile, axis, name="scan", flags="reverse" * reverse
        )
        return tile, flip(flip(want).cumsum(axis, want.dtype))
    if kind == "broadcast" and want.size <= 512:
        want = np.expand_dims(want, axis)
        wide = want.repeat(1 << rng.integers(1, 4), axis)
        return k.broadcast(tile, wide.shape, via=want.shape), wide
    if kind == "add":
        other = random_bits(want.shape, tile.element, rng.integers(100))
        return k.apply("arith.addi", tile, k.input(other)), want + other
    shape = random_shape(rng, want.size.bit_length() - 1)
    return k.reshape(tile, shape), want.reshape(shape)


@pytest.mark.parametrize("seed", range(12))
def test_chain_of_shape_ops_and_reductions(device, seed):
    rng = np.random.default_rng(seed)
    k = Kernel(attributes=with_warps(1 << seed % 4))
    element = rng.choice(["i8", "i16", "i32", "i64"])
    for _ in range(2):
        want = random_bits(random_shape(rng, rng.integers(4, 11)), element, seed)
        tile = k.input(want)
        for _ in range(8):
            tile, want = random_step(k, rng, tile, want)
        k.expect(tile, want)
    device.check(k)


@pytest.mark.parametrize("kind", ["cast", "half kept", "swapped"])
def test_left_operand_outlives_an_iteration(device, kind):
    """ptxas would clobber it in registers, here with the second MMA's operand."""
    k = Kernel()
    a, other, b = (small((n, 64), "f16", n, 1) for n in (64, 65, 3 * 64))
    kept, spare, view = k.input(a), k.input(other[:64]), k.tiles(k.array(b), (64, 64))
    is_left = k.compare("slt", k.apply("arith.andi", k.iota(64, 64), 63), 32)

    def step(i, acc, first, second):
        rhs, _ = k.load(view, [i, 0])
        lhs = {
            "cast": lambda: k.apply("arith.negf", kept),
            "half kept": lambda: k.select(is_left, kept, rhs),
            "swapped": lambda: first,
        }[kind]()
        acc = k.mma(lhs, rhs, acc)
        return k.mma(k.apply("arith.negf", rhs), rhs, acc), second, first

    want = np.zeros((64, 64))
    for i, rhs in enumerate(np.split(exact(b), 3)):
        lhs = {
            "cast": -exact(a),
            "half kept": np.hstack([exact(a)[:, :32], rhs[:, 32:]]),
            "swapped": exact(other[:64] if i % 2 else a),
        }[kind]
        want += (lhs - rhs) @ rhs
    zeros = k.constant(0, "f32", (64, 64))
    k.expect(k.loop(k.scalar(3), [zeros, kept, spare], step)[0], want, bound=0)
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("steps", [0, 1, 5])
def test_staged_operand_is_read_into_the_next_iteration(device, steps):
    """The transposition ahead of it needs scratch, which must lie elsewhere."""
    k = Kernel(attributes=with_warps(8))
    a, b = operands((128, 64, 64 * steps), "f16")
    lhs, rhs = k.tiles(k.array(a), (128, 64)), k.tiles(k.array(b), (64, 64))
    square = small((64, 64), "f32")

    def step(i, acc, other):
        other = k.apply("arith.addf", other, k.permute(other))
        negated = k.apply("arith.negf", k.load(rhs, [i, 0])[0])
        return k.mma(k.load(lhs, [0, i])[0], negated, acc), other

    start = [k.constant(0, "f32", (128, 64)), k.input(square)]
    total, other = k.loop(k.scalar(steps), start, step)
    k.expect(total, -exact(a) @ exact(b), bound=0)
    k.expect(
        other, (square + square.T) * 2 ** (steps - 1) if steps else square, bound=0
    )
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize(("width", "staged"), [(128, False), (32, False), (32, True)])
def test_second_mma_is_waited_for_after_a_reduction(device, width, staged):
    """The groups then ping-pong, and a turn must hold no barrier."""
    k = Kernel(attributes=with_warps(8))
    q, keys = small((128, 16), "f16", 1, 1), small((64, 16), "f16", 2, 1)
    values = small((64, width), "f16", 3, 1)
    queries = k.input(q)
    key_view, value_view = (
        k.tiles(k.array(keys), (16, 16)),
        k.tiles(k.array(values), (16, width)),
    )

    def step(i, acc):
        key, _ = k.load(key_view, [i, 0])
        key = k.apply("math.absf", key) if staged else key
        scores = k.mma(queries, k.permute(key), k.constant(0, "f32", q.shape))
        top = k.reduce_with("arith.maximumf", scores, 1, -np.inf)
        scores = k.apply("arith.subf", scores, k.broadcast(top, q.shape, via=(128, 1)))
        weights = k.convert("arith.truncf", scores, "f16")
        return k.mma(weights, k.load(value_view, [i, 0])[0], k.apply("arith.negf", acc))

    want = np.zeros((128, width))
    for key, value in zip(
        np.split(exact(keys), 4), np.split(exact(values), 4), strict=True
    ):
        scores = exact(q) @ (abs(key) if staged else key).T
        want = (scores - scores.max(1, keepdims=True)) @ value - want
    k.expect(
        k.loop(k.scalar(4), [k.constant(0, "f32", want.shape)], step), want, bound=0
    )
    device.check(k)


@pytest.mark.parametrize("step", [1, 2])
def test_warmed_rows_are_ones_that_the_program_loads(device, step):
    """The view is larger than its memory, and the simulator checks each prefetch."""
    k = Kernel()
    data = small((5, 1024), "f32")
    base = k.assume("div_by<16>", k.pointer(data))
    rows = k.tiles(k.static_view(base, (100, 1024), (1024, 1)), (1, 1024))

    def add(i, total):
        return k.apply("arith.addf", total, k.load(rows, [i, 0])[0])

    total = k.loop(k.scalar(5), [k.constant(0, "f32", (1, 1024))], add, step=step)
    k.expect(total, data[::step].sum(0, keepdims=True), bound=0)
    device.check(k)


def test_warmed_rows_end_inside_a_piece(device):
    k = Kernel()
    data = small((7, 1021), "f32")
    rows = k.tiles(k.array(data), (2, 1024))

    def add(i, total):
        return k.apply("arith.addf", total, k.load(rows, [i, 0])[0])

    total = k.loop(k.scalar(4), [k.constant(0, "f32", (2, 1024))], add)
    k.expect(total, np.pad(data, [(0, 1), (0, 3)]).reshape(4, 2, -1).sum(0), bound=0)
    device.check(k)


@pytest.mark.every_target
def test_neighbouring_reductions_keep_their_own_combiners(device):
    k = Kernel(attributes=with_warps(4))
    wide, narrow = random_bits((2, 1024), "i64", 1), random_bits((2, 1024), "i8", 2)
    x, y = k.input(wide), k.input(narrow)
    total = k.reduce_with("arith.addi", x, 1)
    mixed = k.reduce_with("arith.xori", k.apply("arith.muli", y, y), 1)
    shifted = k.apply("arith.subi", x, k.broadcast(total, x.shape, via=(2, 1)))
    top = k.reduce_with("arith.maxsi", shifted, 1, -(2**63))
    k.expect(total, wide.sum(1))
    k.expect(mixed, np.bitwise_xor.reduce(narrow * narrow, 1))
    k.expect(top, (wide - wide.sum(1, keepdims=True)).max(1))
    device.check(k)

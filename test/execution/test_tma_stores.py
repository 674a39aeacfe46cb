"""Stores by TMA that tokens order with other accesses, and atomic sums by TMA."""

import numpy as np
import pytest

from .elements import cast, small
from .kernel import Kernel
from .matmuls import accumulate, exact, operands
from .tma import check

STORE, SUM = r"cp\.async\.bulk\.tensor\.\dd\.global", r"cp\.reduce\.async\.bulk\.tensor"


def product_of(k, sizes, tile):
    """The whole product, and a function that adds one tile of it to a number."""
    a, b = operands(sizes, "f16")
    lhs, rhs = k.tiles(k.array(a), (tile[0], 32)), k.tiles(k.array(b), (32, tile[1]))

    def multiply(row, column, start):
        start = k.convert("arith.sitofp", k.constant(start), "f32")
        return accumulate(k, lhs, rhs, row, column, k.broadcast(start, tile))

    return exact(a) @ exact(b), multiply


@pytest.mark.every_target
@pytest.mark.parametrize("rounds", [1, 3])
def test_an_update_in_place(device, rounds):
    """Each round reads what the one before stored."""
    k = Kernel((2, 2))
    row, column, _ = k.block_id()
    product, multiply = product_of(k, (200, 80, 64), (128, 64))
    before = small(product.shape, "f32")
    array = k.array(before, divisible=True)
    array.expect(before + rounds * product + sum(range(rounds)), bound=0)
    tiles = k.tiles(array, (128, 64))

    def update(number, token):
        total = multiply(row, column, number)
        old, token = k.load(tiles, [row, column], token=token)
        total = k.apply("arith.addf", total, old)
        return k.store(total, tiles, [row, column], token=token)

    k.loop(k.scalar(rounds), [k.token()], update)
    check(device, k, STORE)


@pytest.mark.every_target
@pytest.mark.parametrize("first_hints", ["", "allow_tma = false"])
@pytest.mark.parametrize("distance", [0, 1])
def test_the_later_store_wins(device, distance, first_hints):
    k = Kernel(2)
    row = k.block_id()[0]
    product, multiply = product_of(k, (256, 64, 64), (128, 64))
    want = np.hstack([-product, product])[:, 64 * (1 - distance) :]
    tiles = k.tiles(k.output(cast(want, "f32"), bound=0, divisible=True), (128, 64))
    total = multiply(row, 0, 0)
    token = k.store(k.apply("arith.negf", total), tiles, [row, 0], hints=first_hints)
    k.store(total, tiles, [row, distance], token=token)
    check(device, k, STORE)


@pytest.mark.every_target
def test_stores_share_scratch_that_is_short(device):
    """Each of the eight tiles would need 32 KiB."""
    k = Kernel(2)
    row = k.block_id()[0]
    product, multiply = product_of(k, (500, 32, 64), (256, 32))
    want = np.hstack([product + n for n in range(8)])
    tiles = k.tiles(k.output(cast(want, "f32"), bound=0, divisible=True), (256, 32))
    total, token = multiply(row, 0, 0), k.token()
    for n in range(8):
        token = k.store(k.apply("arith.addf", total, n), tiles, [row, n], token=token)
    check(device, k, rf"(?s)({STORE}.*){{8}}")


def add(k, tile, view, indices, **options):
    options |= {"name": "atomic_red_view", "mode": "addf", "order": "relaxed device"}
    return k.store(tile, view, indices, **options)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
@pytest.mark.parametrize("moves", [True, False], ids=["moving", "staying"])
def test_tile_blocks_add_to_the_same_tiles(device, element, moves):
    k = Kernel(3)
    terms, before = small((150, 48), element, 1), small((150, 48), element, 2)
    source = k.tiles(k.array(terms, element), (64, 64))
    array = k.array(before, element, divisible=True)
    want = exact(before) + 3 * exact(terms)
    if not moves:
        want = exact(before)
        want[:64] += 3 * np.pad(exact(terms), [(0, 42), (0, 0)]).reshape(3, 64, 48).sum(
            0
        )
    array.expect(want, bound=0)
    target = k.tiles(array, (64, 64), "")

    def step(i, token):
        tile = k.load(source, [i, 0], hints="latency = 2")[0]
        return add(k, tile, target, [i if moves else 0, 0], token=token)

    k.loop(k.scalar(3), [k.token()], step)
    check(device, k, SUM)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_only_a_sum_of_f32_flushes_subnormals(device, element):
    least = 2.0 ** (-14 if element == "f16" else -126)
    before, terms = (
        np.resize(least * np.array(x), (64, 64))
        for x in ([0.5, 1, 1.5, -1.5], [1, 0.5, -1, 1])
    )
    flushed = np.resize(least * np.array([1, 1, 0.0, -0.0]), (64, 64))
    k = Kernel()
    source = k.tiles(k.array(cast(terms, element), element), (64, 64))
    array = k.array(cast(before, element), element, divisible=True)
    array.expect(flushed if element == "f32" else before + terms)
    target = k.tiles(array, (64, 64), "")

    def step(i):
        add(k, k.load(source, [i, 0], hints="latency = 2")[0], target, [i, 0])

    k.loop(k.scalar(1), [], step)
    check(device, k, SUM)


@pytest.mark.every_target
@pytest.mark.parametrize("places", [(0, 1, 2), (0, 1, 1), (0, 1, 0), (2, 2, 2)])
def test_stores_that_may_overlap(device, places):
    """The compiler cannot know the places, and the later store wins where they meet."""
    k = Kernel()
    product, multiply = product_of(k, (128, 64, 64), (128, 64))
    want = np.zeros((3, *product.shape))
    array = k.array(np.zeros((3 * 128, 64), np.float32), divisible=True)
    tiles, total, token = k.tiles(array, (128, 64)), multiply(0, 0, 0), None
    for number, place in enumerate(places):
        want[place] = product + number
        tile = k.apply("arith.addf", total, number)
        token = k.store(tile, tiles, [k.scalar(place), 0], token=token)
    array.expect(np.concatenate(want), bound=0)
    check(device, k, STORE)


@pytest.mark.every_target
@pytest.mark.parametrize("reads_first", [False, True])
@pytest.mark.parametrize(("stride", "gap"), [(2, 1), (9, 10), (1, 1), (0, 0), (5, 3)])
def test_steps_that_may_overlap(device, stride, gap, reads_first):
    """Each step stores two tiles, which rise, fall, meet or wrap round, and one elsewhere."""
    k, steps, slots = Kernel(), 5, 11
    terms = small((64 * steps, 64), "f32")
    source = k.tiles(k.array(terms), (64, 64))
    want = np.zeros((slots, 64, 64))
    array = k.array(np.zeros((slots * 64, 64), np.float32), divisible=True)
    copy = k.output(terms, bound=0, divisible=True)
    tiles, copies = k.tiles(array, (64, 64)), k.tiles(copy, (64, 64))
    bias = k.pointer(np.ones(1, np.float32))
    factor, offsets = k.scalar(stride), [k.scalar(0), k.scalar(gap)]

    def step(i, token):
        tile, read = k.load(source, [i, 0], hints="latency = 2")
        token = k.store(tile, copies, [i, 0], token=k.join(token, read))
        one = k.constant(1, "f32")
        if reads_first:
            one, read = k.gather(bias)
            token = k.join(token, read)
        for offset in offsets:
            tile = k.apply("arith.addf", tile, k.broadcast(one, tile.shape))
            place = k.apply("arith.addi", k.apply("arith.muli", i, factor), offset)
            place = k.apply("arith.remui", place, slots)
            token = k.store(tile, tiles, [place, 0], token=token)
        return token

    k.loop(k.scalar(steps), [k.token()], step)
    for i, tile in enumerate(np.split(terms, steps)):
        want[i * stride % slots] = tile + 1
        want[(i * stride + gap) % slots] = tile + 2
    array.expect(np.concatenate(want), bound=0)
    check(device, k, STORE, r"wait_group\.read\s+2", options="occupancy=1")


@pytest.mark.every_target
def test_a_store_over_what_a_ring_has_read(device):
    """If the last MMA ran a step late, its right operand would be read after the store."""
    k, steps = Kernel(), 6
    queries, keys, values = (
        small((64 * n, 64), "f16", n + i) % 2 for i, n in enumerate([1, steps, steps])
    )
    array = k.array(values, divisible=True)
    array.expect(np.full(values.shape, 7), bound=0)
    q, zeros = k.input(queries), k.constant(0, "f32", (64, 64))
    key_tiles, value_tiles = k.tiles(k.array(keys), (64, 64)), k.tiles(array, (64, 64))

    def step(i, acc):
        scores = k.mma(q, k.load(key_tiles, [i, 0])[0], zeros)
        v, read = k.load(value_tiles, [i, 0])
        k.store(k.constant(7, "f16", (64, 64)), value_tiles, [i, 0], token=read)
        return k.mma(k.convert("arith.truncf", scores, "f16"), v, acc)

    pairs = zip(np.split(keys, steps), np.split(values, steps), strict=True)
    want = sum(exact(queries) @ exact(x) @ exact(y) for x, y in pairs)
    k.expect(k.loop(k.scalar(steps), [zeros], step), want, "sum", bound=0)
    check(device, k, STORE)

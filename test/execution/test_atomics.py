"""Atomics, and tile blocks that wait for each other. Every result is exact."""

import numpy as np
import pytest

from .elements import FLOATS, cast, random_bits, signed, small, unsigned
from .kernel import Kernel


def integer_updates(old, value):
    a, b, ua, ub = signed(old), signed(value), unsigned(old), unsigned(value)
    updates = {"and": a & b, "or": a | b, "xor": a ^ b, "add": a + b, "xchg": b}
    updates |= {"max": np.maximum(a, b), "min": np.minimum(a, b)}
    return updates | {"umax": np.maximum(ua, ub), "umin": np.minimum(ua, ub)}


@pytest.mark.parametrize("scope", ["device", "sys"])
@pytest.mark.parametrize("element", ["i32", "i64"])
def test_integer_updates(device, element, scope):
    k, order = Kernel(), f"relaxed {scope}"
    old, value = random_bits((4, 16), element), random_bits((4, 16), element, 1)
    keep = random_bits((4, 16), "i1")
    tile, mask = k.input(value), k.input(keep)
    for mode, new in integer_updates(old, value).items():
        memory = k.pointer(old, label=mode)
        result, _ = k.atomic(
            mode, k.offset(memory, k.iota(4, 16)), tile, mask=mask, order=order
        )
        k.expect(result, old, where=keep)
        memory.buffer.expect(np.where(keep, new, signed(old)))
        if mode != "xchg":
            array = k.array(old[:3, :13])
            options = {"name": "atomic_red_view", "order": order, "mode": mode}
            k.store(tile, k.tiles(array, (4, 16), ""), [0, 0], **options)
            array.expect(new[:3, :13])
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("element", FLOATS)
def test_float_sums_from_every_tile_block(device, element):
    k = Kernel(grid=5)
    value = small((8, 32), element)
    bins = np.random.default_rng(0).integers(0, 63, (8, 32)).astype(np.int32)
    tile, histogram = k.input(value), k.pointer(cast(np.ones(63), element))
    k.atomic("addf", k.offset(histogram, k.input(bins)), tile)
    histogram.buffer.expect(
        1 + 5 * np.bincount(bins.ravel(), cast(value, "f64").ravel(), 63)
    )
    array = k.array(cast(np.ones((7, 30)), element))
    options = {"name": "atomic_red_view", "order": "relaxed sys", "mode": "addf"}
    k.store(tile, k.tiles(array, (8, 32), ""), [0, 0], **options)
    array.expect(1 + 5 * cast(value[:7, :30], "f64"))
    device.check(k)


def test_compare_and_swap_is_bitwise(device):
    k = Kernel()
    keep = np.arange(8) != 7
    for element in ("i32", "i64", "f32", "f64"):
        nan = np.nan if element[0] == "f" else 9
        old = cast([1, 2, 0.0, nan, 5, 6, -7, 8], element)
        expected, new = (
            cast([1, 3, -0.0, nan, 5, 0, -7, 4], element),
            cast(np.arange(10, 18), element),
        )
        memory = k.pointer(old)
        operands = k.offset(memory, k.iota(8)), k.input(expected), k.input(new)
        k.expect(
            k.atomic("cas", *operands, mask=k.input(keep))[0],
            np.where(keep, old, expected),
        )
        same = old.view(f"u{old.itemsize}") == expected.view(f"u{old.itemsize}")
        memory.buffer.expect(np.where(same & keep, new, old))
        memory = k.pointer(old)
        k.expect(k.atomic("xchg", k.offset(memory, k.iota(8)), operands[2])[0], old)
        memory.buffer.expect(new)
    device.check(k)


def test_every_order_and_scope(device):
    k = Kernel()
    data = random_bits(64, "i32")
    memory = k.pointer(data)
    pointers, view = k.offset(memory, k.iota(64)), k.whole(memory, [64])
    token, count = k.token(), 0
    for scope in ("tl_blk", "device", "sys"):
        for order in ("relaxed", "acquire", "release", "acq_rel"):
            _, token = k.atomic(
                "add", pointers, 1, order=f"{order} {scope}", token=token
            )
        for load, store in [("relaxed", "release"), ("acquire", "relaxed")]:
            tile, token = k.gather(pointers, order=f"{load} {scope}", token=token)
            token = k.store(
                k.apply("arith.addi", tile, 1),
                view,
                [0],
                order=f"{store} {scope}",
                token=token,
            )
            tile, token = k.load(view, [0], order=f"{load} {scope}", token=token)
            token = k.scatter(
                k.apply("arith.addi", tile, 1),
                pointers,
                order=f"{store} {scope}",
                token=token,
            )
        count += 8
    memory.buffer.expect(data + count)
    device.check(k)


@pytest.mark.every_target
def test_replicated_values_count_once(device):
    k = Kernel(grid=3)
    for shape in [(), (1,), (2, 4), (64,), (512,)]:
        count = int(np.prod(shape))
        counter, each = k.pointer(np.int32(0)), k.pointer(np.zeros(count, np.int32))
        k.atomic("add", k.broadcast(counter, shape) if shape else counter, 1)
        counter.buffer.expect(3 * count)
        k.atomic("add", k.offset(each, k.iota(*shape) if shape else 0), 1)
        each.buffer.expect(3)
    data = small((4, 256), "i32")
    sums = k.pointer(np.zeros(4, np.int32))
    k.atomic(
        "add", k.offset(sums, k.iota(4)), k.reduce_with("arith.addi", k.input(data), 1)
    )
    sums.buffer.expect(3 * data.sum(1))
    device.check(k)


def test_old_value_reaches_every_thread(device):
    """Each tile block draws rows from a queue until it is empty."""
    k = Kernel(grid=3)
    data = random_bits((10, 512), "i32")
    queue = k.pointer(np.int32(0))
    queue.buffer.expect(13)
    source, destination = (
        k.tiles(x, (1, 512)) for x in (k.array(data), k.output(data))
    )

    def copy_row(row):
        k.store(k.load(source, [row, 0])[0], destination, [row, 0])

    def work(token):
        row, token = k.atomic("add", queue, 1, token=token)
        found = k.compare("slt", row, 10)
        k.branch(found, lambda: copy_row(row))
        return found, token

    k.repeat([k.token()], work)
    device.check(k)


def wait_until(k, attempt, wanted, token):
    """Spins until `attempt(token)` gives `wanted`."""

    def poll(token):
        seen, token = attempt(token)
        return k.compare("ne", seen, wanted), token

    return k.repeat([token], poll)


@pytest.mark.every_target
def test_spin_lock(device):
    k = Kernel(grid=6)
    lock, totals = k.pointer(np.int32(0)), k.pointer(np.zeros(512, np.int32))
    view = k.whole(totals, [512])
    token = wait_until(
        k,
        lambda t: k.atomic("cas", lock, 0, 1, order="acquire device", token=t),
        0,
        k.token(),
    )
    tile, token = k.load(view, [0], token=token)
    token = k.store(k.apply("arith.addi", tile, k.iota(512)), view, [0], token=token)
    k.atomic("xchg", lock, 0, order="release device", token=token)
    totals.buffer.expect(6 * np.arange(512))
    device.check(k)


@pytest.mark.parametrize("direction", [1, -1], ids=["forwards", "backwards"])
def test_message_passes_from_block_to_block(device, direction):
    k = Kernel(grid=4)
    data = random_bits((16, 16), "i32")
    turn, message = k.pointer(np.int32(0)), k.pointer(data)
    view = k.whole(message, data.shape)
    place = (
        k.block_id()[0] if direction == 1 else k.apply("arith.xori", k.block_id()[0], 3)
    )
    token = wait_until(
        k, lambda t: k.gather(turn, order="acquire device", token=t), place, k.token()
    )
    tile, token = k.load(view, [0, 0], token=token)
    tile = k.apply(
        "arith.addi",
        k.apply("arith.muli", k.permute(tile), 3),
        k.broadcast(place, data.shape),
    )
    token = k.store(tile, view, [0, 0], token=token)
    k.scatter(
        k.apply("arith.addi", place, 1), turn, order="release device", token=token
    )
    for step in range(4):
        data = data.T * 3 + step
    message.buffer.expect(data)
    turn.buffer.expect(4)
    device.check(k)


@pytest.mark.every_target
def test_grid_barrier(device):
    k = Kernel(grid=4)
    data = random_bits((4, 256), "i32")
    array = k.array(data)
    view, row = k.tiles(array, (1, 256)), k.block_id()[0]
    neighbour = k.apply("arith.andi", k.apply("arith.addi", row, 1), 3)

    def barrier(token):
        return k.op(f"tile.grid_barrier_tko token = {token}", token.element)

    def rotate(_, token):
        tile, token = k.load(view, [neighbour, 0], token=token)
        return barrier(
            k.store(
                k.apply("arith.addi", tile, 1), view, [row, 0], token=barrier(token)
            )
        )

    k.loop(k.scalar(3), [k.token()], rotate)
    array.expect(np.roll(data, -3, axis=0) + 3)
    device.check(k)


def test_a_sum_of_f32_flushes_subnormal_numbers(device):
    k = Kernel()
    tiny = 2.0**-126
    memory = k.pointer(np.float32([tiny / 2, tiny, 1.5 * tiny, tiny]))
    values = k.input(np.float32([tiny / 2, tiny / 2, -tiny, tiny]))
    k.atomic("addf", k.offset(memory, k.iota(4)), values)
    memory.buffer.expect([0, tiny, 0, 2 * tiny])
    device.check(k)

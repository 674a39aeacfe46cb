"""Accesses of one tile block that only tokens order. Every result is exact.

The two sides of each token spread their elements over threads differently, so a missing barrier
is a race.
"""

import numpy as np
import pytest

from .elements import random_bits, small
from .kernel import Kernel

SHAPE = (64, 64)
pytestmark = pytest.mark.every_target


def make_matrix(k, data):
    """One buffer as its pointer, a view, and pointers in column-major order."""
    memory = k.pointer(data)
    return memory, k.whole(memory, SHAPE), k.offset(memory, k.permute(k.iota(*SHAPE)))


def test_store_then_load(device):
    k = Kernel()
    data = random_bits(SHAPE, "i16")
    tile = k.input(data)
    memory, view, columns = make_matrix(k, np.zeros_like(data))
    k.expect(k.gather(columns, token=k.store(tile, view, [0, 0]))[0], data.T)
    memory.buffer.expect(data)
    memory, view, columns = make_matrix(k, np.zeros_like(data))
    k.expect(k.load(view, [0, 0], token=k.scatter(tile, columns))[0], data.T)
    memory.buffer.expect(data.T)
    device.check(k)


def test_load_then_write(device):
    k = Kernel()
    data = random_bits(SHAPE, "i32")
    memory, view, columns = make_matrix(k, data)
    tile, token = k.load(view, [0, 0])
    _, token = k.atomic("add", columns, 1, token=token)
    later, token = k.load(view, [0, 0], token=token)
    token = k.scatter(5, columns, token=token)
    k.store(k.iota(*SHAPE), view, [0, 0], token=token)
    k.expect(tile, data)
    k.expect(later, data + 1)
    memory.buffer.expect(np.arange(data.size).reshape(SHAPE))
    device.check(k)


def test_order_passes_through_joins_branches_and_fences(device):
    k = Kernel()
    data = random_bits(SHAPE, "i32")
    memory, view, columns = make_matrix(k, np.zeros_like(data))
    tile, fresh = k.input(data), k.token()
    token = k.branch(k.scalar(1, "i1"), lambda: k.store(tile, view, [0, 0]), [fresh])
    token = k.select(k.scalar(0, "i1"), fresh, k.join(fresh, token))
    _, token = k.gather(k.pointer(np.int32(0)), token=token)
    for name in ("memory_fence_alias", "gdc_wait", "gdc_launch_dependents"):
        token = k.op(f"tile.{name}_tko token = {token}", token.element)
    k.expect(k.gather(columns, token=token)[0], data.T)
    memory.buffer.expect(data)
    device.check(k)


def test_loop_transposes_in_place(device):
    k = Kernel()
    data = random_bits(SHAPE, "i32")
    memory, view, columns = make_matrix(k, data)

    def step(_, token):
        tile, token = k.load(view, [0, 0], token=token)
        return k.scatter(
            k.apply("arith.addi", tile, k.iota(*SHAPE)), columns, token=token
        )

    k.loop(k.scalar(3), [k.token()], step)
    for _ in range(3):
        data = (data + np.arange(data.size, dtype=np.int32).reshape(SHAPE)).T
    memory.buffer.expect(data)
    device.check(k)


def test_mma_reads_what_the_last_step_stored(device):
    """The load feeds an MMA in a loop, yet it may not be prefetched."""
    k = Kernel()
    data = small((5 * 64, 64), "f16")
    shuffle = np.eye(64, dtype=np.float16)[np.random.default_rng(0).permutation(64)]
    array = k.array(data)
    view, rhs = k.tiles(array, SHAPE), k.input(shuffle)

    def step(i, token):
        lhs, token = k.load(view, [i, 0], token=token)
        product = k.convert(
            "arith.truncf", k.mma(lhs, rhs, k.constant(1, "f32", SHAPE)), "f16"
        )
        return k.store(product, view, [k.apply("arith.addi", i, 1), 0], token=token)

    k.loop(k.scalar(4), [k.token()], step)
    want = data.reshape(5, 64, 64).copy()
    for i in range(4):
        want[i + 1] = want[i] @ shuffle + 1
    array.expect(want.reshape(data.shape))
    device.check(k)


def test_mma_loop_follows_a_store_and_precedes_one(device):
    k = Kernel()
    data, other = small(SHAPE, "f16"), small(SHAPE, "f16", 1)
    memory, _, columns = make_matrix(k, np.zeros_like(data))
    array = k.static_view(k.assume("div_by<16>", memory), SHAPE, (64, 1))
    lhs, rhs = k.tiles(array, (64, 16)), k.tiles(k.array(other), (16, 64))
    stored = k.scatter(k.input(data), columns)

    def step(i, acc, loaded):
        tile, token = k.load(lhs, [0, i], token=stored)
        return k.mma(tile, k.load(rhs, [i, 0])[0], acc), k.join(loaded, token)

    product, loaded = k.loop(k.scalar(4), [k.constant(1, "f32", SHAPE), stored], step)
    k.scatter(2, columns, token=loaded)
    k.expect(product, data.T @ other + 1)
    memory.buffer.expect(2)
    device.check(k)

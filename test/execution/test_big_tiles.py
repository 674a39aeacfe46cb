"""Tiles too large for a thread block's registers or shared memory. Every result is exact."""

import numpy as np

from .elements import random_bits, small
from .kernel import Kernel
from .products import make_matmul, operands


def test_gather_and_scatter(device):
    k = Kernel()
    data = random_bits(128 * 128, "f32")
    order = np.random.default_rng(0).permutation(data.size).reshape(128, 128)
    offsets = k.input(order)
    mask = k.compare("slt", offsets, 16000)
    tile, _ = k.gather(k.offset(k.pointer(data), offsets), mask=mask)
    output = k.pointer(np.zeros_like(data))
    k.scatter(tile, k.offset(output, offsets), mask=mask)
    output.buffer.expect(data[:16000], at=slice(16000))
    device.check(k)


def test_reduction_feeds_a_broadcast(device):
    k = Kernel()
    data = small((4, 65536), "f32")
    tile = k.input(data)
    sums = k.fold_with("arith.addf", tile, 1)
    k.expect(sums, data.sum(1))
    shifted = k.apply("arith.subf", tile, k.broadcast(sums, data.shape, via=(4, 1)))
    k.expect(shifted, data - data.sum(1, keepdims=True))
    device.check(k)


def test_reduction_along_the_short_axis(device):
    k = Kernel()
    data = small((4, 65536), "f32")
    k.expect(k.fold_with("tile.maxf", k.input(data), 0, -np.inf), data.max(0))
    device.check(k)


def test_scan(device):
    k = Kernel()
    data = small(65536, "i32")
    k.expect(k.fold_with("arith.addi", k.input(data), 0, name="scan"), data.cumsum())
    device.check(k)


def test_transpose(device):
    k = Kernel()
    data = random_bits((512, 512), "f32")
    k.expect(k.permute(k.input(data)), data.T)
    device.check(k)


def test_elementwise_in_place(device):
    k = Kernel()
    data = small((1024, 1024), "f16")
    memory = k.pointer(data)
    view = k.whole(memory, data.shape)
    tile, token = k.load(view, [0, 0])
    k.store(k.apply("arith.negf", tile), view, [0, 0], token=token)
    memory.buffer.expect(-data)
    device.check(k)


def test_accumulator(device):
    device.check(
        make_matmul(*operands((250, 256, 100), "bf16"), (256, 256, 32), "bf16")
    )


def test_operands_larger_than_shared_memory(device):
    device.check(make_matmul(*operands((64, 64, 1500), "bf16"), (64, 64, 1024), "bf16"))

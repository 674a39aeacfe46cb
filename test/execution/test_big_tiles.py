"""Tiles too large for a thread block's registers or shared memory. Every result is exact."""

import numpy as np
import pytest

from .elements import random_bits, small
from .kernel import Kernel
from .matmuls import accumulate, exact, make_matmul, operands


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
    sums = k.reduce_with("arith.addf", tile, 1)
    k.expect(sums, data.sum(1))
    shifted = k.apply("arith.subf", tile, k.broadcast(sums, data.shape, via=(4, 1)))
    k.expect(shifted, data - data.sum(1, keepdims=True))
    device.check(k)


def test_reduction_along_the_short_axis(device):
    k = Kernel()
    data = small((4, 65536), "f32")
    k.expect(k.reduce_with("tile.maxf", k.input(data), 0, -np.inf), data.max(0))
    device.check(k)


def test_scan(device):
    k = Kernel()
    data = small(65536, "i32")
    k.expect(k.reduce_with("arith.addi", k.input(data), 0, name="scan"), data.cumsum())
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


@pytest.mark.parametrize("name", ["reduce", "scan"])
@pytest.mark.parametrize("inputs", [1, 2])
def test_columns_of_an_accumulator_beside_full_rings(device, name, inputs):
    """The rings leave under 32 KiB, so the partial results cross between warps in rounds."""
    k = Kernel()
    a, b = operands((256, 128, 256), "f16")
    lhs, rhs = k.tiles(k.array(a), (256, 128)), k.tiles(k.array(b), (128, 128))
    total = accumulate(k, lhs, rhs, 0, 0, k.constant(0, "f32", (256, 128)))
    tiles = [total, k.convert("arith.fptosi", total, "i16")][:inputs]

    def add(*pairs):
        names = ["arith.addf", "arith.addi"][:inputs]
        return [k.apply(x, *pairs[2 * n : 2 * n + 2]) for n, x in enumerate(names)]

    results = k.reduction(name, tiles, 0, [0] * inputs, add)
    sums = np.cumsum(exact(a) @ exact(b), 0) + 0.0
    for result in results if inputs > 1 else [results]:
        want = sums if name == "scan" else sums[-1]
        k.expect(result, want if result.element == "f32" else want.astype(int), bound=0)
    device.check(k)

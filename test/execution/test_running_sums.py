"""Loops that add up reductions, whose threads combine their sums only afterwards."""

import numpy as np
import pytest

from .elements import small
from .kernel import Kernel


@pytest.mark.parametrize("trips", [0, 3])
@pytest.mark.parametrize("element", ["f32", "i32"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((2048,), 0), ((4, 512), 1), ((64, 32), 0), ((2, 64, 8), 1)]
)
def test_a_sum_over_tiles(device, shape, axis, element, trips):
    k = Kernel()
    data = small((3 * shape[0], *shape[1:]), element)
    tiles = k.tiles(k.array(data), shape)
    add = "arith.addf" if element == "f32" else "arith.addi"

    def step(i, total):
        tile = k.load(tiles, [i] + [0] * (len(shape) - 1))[0]
        return k.apply(add, total, k.reduce_with(add, tile, axis))

    start = k.constant(5, element, shape[:axis] + shape[axis + 1 :])
    want = 5 + data.reshape(3, *shape)[:trips].sum((0, axis + 1))
    k.expect(k.loop(k.scalar(trips), [start], step), want, bound=0)
    device.check(k)


def test_a_sum_of_negative_zeros_keeps_its_sign(device):
    k = Kernel()
    tiles = k.tiles(k.array(np.full(2048, -0.0, np.float32)), (1024,))

    def step(i, total):
        part = k.reduce_with("arith.addf", k.load(tiles, [i])[0], 0, -0.0)
        return k.apply("arith.addf", total, part)

    k.expect(k.loop(k.scalar(2), [k.constant(-0.0, "f32")], step), np.float32(-0.0))
    device.check(k)

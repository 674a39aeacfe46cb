"""Changes of layout within a warp. A tile that meets its own permutation needs one."""

import numpy as np
import pytest

from .elements import cast, small
from .kernel import Kernel


def with_warps(count):
    return Kernel(
        attributes=f"optimization_hints = {{num_worker_warps_per_cta = {count}}}"
    )


@pytest.mark.parametrize("element", ["i1", "i8", "i16", "i32", "i64"])
@pytest.mark.parametrize(("bits", "warps"), [(3, 1), (5, 2), (7, 1), (9, 1)])
def test_index_bits_trade_places(device, bits, warps, element):
    x = small((2,) * bits, element, limit=100)
    random = np.random.default_rng(bits)
    k = with_warps(warps)
    tile = k.reshape(k.input(x.ravel()), x.shape)
    for _ in range(8):
        axes = random.permutation(bits).tolist()
        mixed = k.apply("arith.xori", tile, k.permute(tile, axes))
        k.expect(k.reshape(mixed, [x.size]), (x ^ x.transpose(axes)).ravel())
    device.check(k)


@pytest.mark.parametrize("element", ["f16", "f32"])
@pytest.mark.parametrize(("side", "warps"), [(4, 1), (4, 4), (8, 1), (16, 1), (32, 1)])
def test_sums_spread_the_other_way(device, side, warps, element):
    """Threads hold copies before the change, after it, or both."""
    x = small((side, side), element)
    k = with_warps(warps)
    tile = k.input(x)
    for axis, via in enumerate([(side, 1), (1, side)]):
        sums = k.reduce_with("arith.addf", tile, axis)
        spread = k.broadcast(sums, x.shape, via)
        want = x.astype(np.float64) + x.astype(np.float64).sum(axis).reshape(via)
        k.expect(k.apply("arith.addf", tile, spread), cast(want, element))
    device.check(k)

"""Scales, biases and residuals that run ahead beside the operands of MMAs."""

import numpy as np
import pytest

from .elements import cast, small
from .kernel import Kernel
from .matmuls import exact, operands
from .tma import check

TILE = (64, 64)


@pytest.mark.every_target
@pytest.mark.parametrize("steps", [1, 9])
def test_scales_in_the_loop_and_a_residual_after_it(device, steps):
    """The edges are ragged, and nine steps go round every ring."""
    k = Kernel((3, 2))
    row, column, _ = k.block_id()
    a, b = operands((150, 72, 32 * steps), "f16")
    scales, residual = small((steps, 72), "f32", 3), small((150, 72), "f32", 4)
    lhs, rhs = k.tiles(k.array(a), (64, 32)), k.tiles(k.array(b), (32, 64))
    by_step = k.tiles(k.array(scales, divisible=True), (1, 64))
    residuals = k.tiles(k.array(residual, divisible=True), TILE)
    zeros = k.constant(0, "f32", TILE)

    def step(i, acc):
        part = k.mma(k.load(lhs, [row, i])[0], k.load(rhs, [i, column])[0], zeros)
        scale = k.broadcast(k.load(by_step, [i, column])[0], TILE)
        return k.apply("arith.addf", acc, k.apply("arith.mulf", part, scale))

    total = k.loop(k.scalar(steps), [zeros], step)
    total = k.apply("arith.addf", total, k.load(residuals, [row, column])[0])
    want = exact(a) @ (exact(b) * np.repeat(scales, 32, 0)) + residual
    output = k.tiles(k.output(cast(want, "f32"), bound=0), TILE)
    k.store(total, output, [row, column])
    check(device, k, r"(?s)(cp\.async\.bulk\.tensor\.\dd\.shared.*){4}")


@pytest.mark.every_target
def test_strided_gates_need_no_more_copying_warps(device):
    k, steps = Kernel(), 9
    a, b = operands((64, 64, 32 * steps), "f16")
    gates = small((steps, 64), "f32", 3)
    lhs, rhs = k.tiles(k.array(a), (64, 32)), k.tiles(k.array(b), (32, 64))
    by_step = k.tiles(k.array(gates, transposed=True), (1, 64))
    zeros = k.constant(0, "f32", TILE)

    def step(i, acc):
        part = k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], zeros)
        gate = k.broadcast(k.load(by_step, [i, 0])[0], TILE)
        return k.apply("arith.addf", acc, k.apply("arith.mulf", part, gate))

    want = exact(a) @ (exact(b) * np.repeat(gates, 32, 0))
    k.expect(k.loop(k.scalar(steps), [zeros], step), want, "sum", bound=0)
    check(device, k, r"cp\.async\.ca", r"reqntid 160", options="warps=4 occupancy=1")


@pytest.mark.every_target
def test_an_epilogue_that_mixes_a_sum_with_gathered_rows(device):
    """Their load starts before the loop, and only the sum changes its layout."""
    k, steps = Kernel(), 5
    a, b = operands((64, 64, 64 * steps), "f16")
    lhs, rhs = k.tiles(k.array(a), TILE), k.tiles(k.array(b), TILE)
    gates = small(TILE, "f16", 3)
    total = k.loop(
        k.scalar(steps),
        [k.constant(0, "f32", TILE)],
        lambda i, acc: k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], acc),
    )
    places = k.offset(k.assume("div_by<16>", k.pointer(gates)), k.iota(*TILE))
    term = gate = k.convert("arith.extf", k.gather(places)[0], "f32")
    for power in 1, 2, 3:
        result = k.convert("arith.truncf", k.apply("arith.mulf", total, term), "f16")
        k.expect(result, cast(exact(a) @ exact(b) * exact(gates) ** power, "f16"))
        term = k.apply("arith.mulf", term, gate)
    device.check(k)

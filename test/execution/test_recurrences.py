"""Loops whose MMAs take the carried state as an operand, as in linear attention."""

import numpy as np
import pytest

from .elements import cast, small
from .kernel import Kernel
from .matmuls import exact
from .tma import check


@pytest.mark.every_target
@pytest.mark.parametrize("width", [32, 128], ids=["with room", "in turns"])
def test_two_states_and_an_update_that_both_take(device, width):
    k, steps, shape = Kernel(), 5, (64, width)
    lefts = [
        np.vstack([np.roll(np.eye(64), 3 * n + i, 0) * (-1) ** n for i in range(steps)])
        for n in range(4)
    ]
    views = [k.tiles(k.array(cast(x, "f16")), (64, 64)) for x in lefts]
    first = [small(shape, "f32", n) for n in range(2)]
    signs = np.array([1, -1, -1, 1, -1], np.float32)
    gates = k.pointer(signs)

    states, history = [exact(x) for x in first], []
    for i, sign in enumerate(signs):
        w0, w1, k0, k1 = (np.split(x, steps)[i] for x in lefts)
        history += states
        update = w0 @ states[0] + w1 @ states[1]
        states = [sign * states[0] + k0 @ update, sign * states[1] + k1 @ update]
    output = k.output(cast(np.vstack(history), "f16"), bound=0, divisible=True)
    saved = k.tiles(output, shape)

    def step(i, one, other, token):
        update = k.constant(0, "f32", shape)
        for n, state in enumerate([one, other]):
            narrow = k.convert("arith.truncf", state, "f16")
            place = k.apply("arith.addi", k.apply("arith.muli", i, 2), n)
            token = k.store(narrow, saved, [place, 0], token=token)
            update = k.mma(k.load(views[n], [i, 0])[0], narrow, update)
        gate, read = k.gather(k.offset(gates, i))
        update, gate = (
            k.convert("arith.truncf", update, "f16"),
            k.broadcast(gate, shape),
        )
        decayed = [k.apply("arith.mulf", x, gate) for x in (one, other)]
        results = [
            k.mma(k.load(view, [i, 0])[0], update, x)
            for view, x in zip(views[2:], decayed, strict=True)
        ]
        return [*results, k.join(token, read)]

    results = k.loop(k.scalar(steps), [*map(k.input, first), k.token()], step)
    for result, want in zip(results, states, strict=False):
        k.expect(result, want, "state", bound=0)
    check(device, k, r"wgmma\.")


@pytest.mark.every_target
def test_an_mma_that_starts_before_an_earlier_one(device):
    """The third needs only what the first has staged, but follows a store of the second's sum."""
    k, steps, shape = Kernel(), 3, (64, 64)
    data = small((64 * steps, 64), "f16") % 2
    tiles, zeros = k.tiles(k.array(data), shape), k.constant(0, "f32", shape)
    picks = np.roll(np.eye(64), 5, 0)
    pick, parts = k.input(cast(picks, "f16")), np.split(exact(data), steps)
    want = np.vstack([-picks @ x @ x for x in parts])
    output = k.tiles(k.output(cast(want, "f32"), bound=0), shape)

    def step(i, total):
        x = k.load(tiles, [i, 0])[0]
        negated = k.apply("arith.negf", x)
        first = k.convert("arith.truncf", k.mma(pick, negated, zeros), "f16")
        k.store(k.mma(first, x, zeros), output, [i, 0])
        total = k.mma(x, negated, total)
        # These leave the staged operands no room of their own.
        for n in range(1, 5):
            total = k.mma(pick, k.apply("arith.addf", x, n), total)
        return total

    want = sum(picks @ (4 * x + 10) - x @ x for x in parts)
    k.expect(k.loop(k.scalar(steps), [zeros], step), want, "total", bound=0)
    check(device, k, r"wgmma\.")

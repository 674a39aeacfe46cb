"""Tiles that --tile-cut-tiles keeps in memory, or scans in pieces. A low limit keeps them small."""

import os
import random
import re
import subprocess

import numpy as np
import pytest

from .device import TOOLS
from .elements import small
from .kernel import Kernel

SEEDS = int(os.environ.get("TILE_CUT_SEEDS", "12"))
SHAPE = (16, 16)


def check_cut(device, k, limit=128, passes=()):
    """Runs the kernel after cutting, which must leave no tile over the limit. Gives its text."""
    text = subprocess.run(
        [TOOLS / "tile-opt", *passes, f"--tile-cut-tiles=max-elements={limit}"],
        input=k.text(),
        stdout=subprocess.PIPE,
        text=True,
        timeout=60,
        check=True,
    ).stdout
    for shape in re.findall(r"tensor<((?:\d+x)+)", text):
        assert np.prod([int(side) for side in shape.split("x")[:-1]]) <= limit
    device.check_program(text, k.grid, k.arguments)
    return text


def total(k, tile):
    flat = k.reshape(tile, (int(np.prod(tile.shape)),))
    return k.broadcast(k.reduce_with("arith.addi", flat, 0), tile.shape)


@pytest.mark.parametrize("rows", [0, 1, 7])
def test_row_loop_carries_a_wide_sum(device, rows):
    """The loop is split in two, which share the sum's memory."""
    blocks, width = 3, 512
    k = Kernel(blocks)
    data = small((8, width), "i32")
    scaled = data * data.sum(1, keepdims=True)
    source, target = k.pointer(data), k.pointer(np.zeros_like(data))
    target.buffer.expect(scaled[:rows], at=slice(rows))
    sums = np.stack([scaled[block:rows:blocks].sum(0) for block in range(blocks)])
    shares = k.tiles(k.output(sums.astype(np.int32)), (1, width))
    block, columns, known = k.block_id()[0], k.iota(width), k.scalar(4)

    def step(row, share):
        start = k.broadcast(k.apply("arith.muli", row, width), (width,))
        offsets = k.apply("arith.addi", start, columns)
        x, _ = k.gather(k.offset(source, offsets))
        y = k.apply("arith.muli", x, total(k, x))
        k.scatter(y, k.offset(target, offsets))
        return k.apply("arith.addi", share, y)

    stop = k.scalar(rows)
    middle = k.apply("arith.addi", block, k.apply("arith.subi", known, 1))
    share = k.constant(0, "i32", (width,))
    first_stop = k.apply("arith.minsi", middle, stop)
    share = k.loop(first_stop, [share], step, start=block, step=blocks)
    share = k.loop(stop, [share], step, start=middle, step=blocks)
    k.store(k.reshape(share, (1, width)), shares, [block, 0])
    assert check_cut(device, k).count("tile.alloca") == 1


@pytest.mark.parametrize("element", ["i1", "i4", "f16", "f64", "pointer"])
def test_carried_element_types(device, element):
    k = Kernel()
    data = small(SHAPE, "i32") & (1 if element == "i1" else 7)
    into, back = {
        "i": ("arith.trunci", "arith.extui"),
        "f": ("arith.sitofp", "arith.fptosi"),
        "p": (None, None),
    }[element[0]]
    if into:
        tile = k.convert(into, k.input(data), element)
    else:
        tile = k.offset(k.pointer(data), k.iota(*SHAPE))

    def step(count, tile):
        count = k.apply("arith.subi", count, 1)
        return k.compare("sgt", count, 0), count, k.permute(tile)

    _, tile = k.repeat([k.scalar(3), tile], step)
    k.expect(k.convert(back, tile, "i32") if back else k.gather(tile)[0], data.T)
    check_cut(device, k)


def test_advancing_pointers_need_no_memory(device):
    k = Kernel()
    data = small((3, 512), "i32")
    memory = k.pointer(data)
    memory.buffer.expect(data + 1)

    def step(_, pointers):
        x, token = k.gather(pointers)
        k.scatter(k.apply("arith.addi", x, 1), pointers, token=token)
        return k.offset(pointers, k.constant(-512, "i32", (512,)))

    last_row = k.offset(k.offset(memory, 1024), k.iota(512))
    k.loop(k.scalar(3), [last_row], step)
    assert "tile.alloca" not in check_cut(device, k)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("shape", [(512,), (4, 128)])
def test_scan_goes_on_from_piece_to_piece(device, shape, reverse):
    """It gives the latest element that is not zero, so its order shows."""
    k = Kernel()
    rng = np.random.default_rng(0)
    data = (rng.integers(1, 99, shape) * (rng.random(shape) < 0.03)).astype(np.int32)
    order = slice(None, None, -1 if reverse else 1)
    latest = np.where(data[..., order] != 0, np.arange(shape[-1]), 0)
    latest = np.maximum.accumulate(latest, -1)
    want = np.take_along_axis(data[..., order], latest, -1)[..., order]

    def combine(element, earlier):
        return k.select(k.compare("eq", element, 0), earlier, element)

    flags = "reverse" * reverse
    k.expect(
        k.reduction("scan", [k.input(data)], len(shape) - 1, [0], combine, flags), want
    )
    assert "tile.alloca" not in check_cut(device, k)


def test_long_chain_of_ops(device):
    k = Kernel()
    data = small(256, "i32")
    tile = first = k.input(data)
    for _ in range(1200):
        tile = k.apply("arith.addi", tile, first)
    k.expect(tile, data * 1201)
    check_cut(device, k)


class RandomProgram:
    """Statements on three tiles and an array. Each is a pair of functions of the state, one that
    emits it and one that runs it on NumPy. The state ends with the array's token, or its data."""

    def __init__(self, seed):
        self.rng, self.k = random.Random(seed), Kernel()
        self.data = np.random.default_rng(seed).integers(-9, 9, (4, *SHAPE), np.int32)
        self.memory = self.k.pointer(self.data[3])
        self.view = self.k.whole(self.memory, SHAPE)
        self.pointers = self.k.offset(self.memory, self.k.iota(*SHAPE))

    def load(self):
        k, by_view = self.k, self.rng.random() < 0.5

        def emit(state):
            if by_view:
                tile, state[3] = k.load(self.view, [0, 0], token=state[3])
            else:
                tile, state[3] = k.gather(self.pointers, token=state[3])
            return tile

        return emit, lambda state: state[3]

    def atomic(self, emit_x, run_x):
        def emit(state):
            x = emit_x(state)
            old, state[3] = self.k.atomic(
                "add", self.pointers, x, order="relaxed tl_blk", token=state[3]
            )
            return old

        def run(state):
            x = run_x(state)
            old, state[3] = state[3], state[3] + x
            return old

        return emit, run

    def unary(self):
        k, axis = self.k, self.rng.randrange(2)
        via = (1, 16) if axis == 0 else (16, 1)
        return self.rng.choice(
            [
                (k.permute, np.transpose),
                (lambda x: total(k, x), lambda x: np.full_like(x, x.sum(dtype="i4"))),
                (
                    lambda x: k.broadcast(
                        k.reduce_with("arith.addi", x, axis), SHAPE, via
                    ),
                    lambda x: 0 * x + x.sum(axis, "i4", keepdims=True),
                ),
                (
                    lambda x: k.reduce_with("arith.addi", x, axis, name="scan"),
                    lambda x: x.cumsum(axis, "i4"),
                ),
                (
                    lambda x: k.reduce_with("arith.addi", x, 1, 0, "scan", "reverse"),
                    lambda x: x[:, ::-1].cumsum(1, "i4")[:, ::-1],
                ),
            ]
        )

    def expression(self, depth):
        kinds = ["tile"] * 3 + ["load"] + ["sum", "sum", "unary"] * depth
        kind = self.rng.choice(kinds + ["atomic"] * (depth == 2))
        if kind == "tile":
            number = self.rng.randrange(3)
            return (lambda state: state[number],) * 2
        if kind == "load":
            return self.load()
        emit_x, run_x = self.expression(depth - 1)
        if kind == "atomic":
            return self.atomic(emit_x, run_x)
        if kind == "unary":
            emit, run = self.unary()
            return lambda state: emit(emit_x(state)), lambda state: run(run_x(state))
        emit_y, run_y = self.expression(depth - 1)
        return (
            lambda state: self.k.apply("arith.addi", emit_x(state), emit_y(state)),
            lambda state: run_x(state) + run_y(state),
        )

    def assignment(self):
        k, number, by_view = self.k, self.rng.randrange(4), self.rng.random() < 0.5
        emit_x, run_x = self.expression(2)

        def emit(state):
            x = emit_x(state)
            if number == 3 and by_view:
                x = k.store(x, self.view, [0, 0], token=state[3])
            elif number == 3:
                x = k.scatter(x, self.pointers, token=state[3])
            state[number] = x

        def run(state):
            state[number] = run_x(state)

        return emit, run

    def control(self, depth):
        k, kind = self.k, self.rng.choice(["for", "for", "if", "while"])
        trips = self.rng.choice({"for": [0, 1, 3], "if": [0, 1], "while": [1, 3]}[kind])
        emit_body, run_body = self.block(depth - 1)

        def body(*state):
            state = list(state)
            emit_body(state)
            return state

        def step(left, *state):
            left = k.apply("arith.subi", left, 1)
            return k.compare("sgt", left, 0), left, *body(*state)

        def emit(state):
            count = k.scalar(trips)
            if kind == "for":
                state[:] = k.loop(count, state, lambda _, *state: body(*state))
            elif kind == "if":
                is_taken = k.compare("eq", count, 1)
                state[:] = k.branch(is_taken, lambda: body(*state), state)
            else:
                state[:] = k.repeat([count, *state], step)[1:]

        def run(state):
            for _ in range(trips):
                run_body(state)

        return emit, run

    def block(self, depth):
        statements = [
            self.control(depth) if self.rng.random() < depth / 4 else self.assignment()
            for _ in range(self.rng.randint(2, 4))
        ]
        return (
            lambda state: [emit(state) for emit, _ in statements],
            lambda state: [run(state) for _, run in statements],
        )

    def build(self):
        emit, run = self.block(2)
        state = [*map(self.k.input, self.data[:3]), self.k.token()]
        want = list(self.data)
        emit(state)
        run(want)
        for number in range(3):
            self.k.expect(state[number], want[number], f"tile {number}")
        self.memory.buffer.expect(want[3])
        return self.k


@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_control_flow(device, seed):
    passes = [[], ["--tile-simplify"], ["--tile-decompose", "--tile-simplify"]]
    check_cut(device, RandomProgram(seed).build(), 255 >> seed % 2, passes[seed % 3])

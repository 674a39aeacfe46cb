"""Imported kernels compute, in the interpreter, what their source says."""

import random
import subprocess

import cuda.tile as ct
import numpy as np
import pytest
from cuda.tile import _bytecode as bc
from cutile_export import array, export
from tileir_writer import write_module

BLOCKS = 32
WRAP = bc.IntegerOverflow.NONE
WEAK = bc.MemoryOrderingSemantics.WEAK, None, None


def run(folder, bytecode, blocks, *arguments):
    """The contents of the first parameter's buffer after the run."""
    (folder / "kernel.tileirbc").write_bytes(bytecode)
    command = [
        "tile-run",
        "kernel.tileirbc",
        "--device=interp",
        f"--grid={blocks}",
        "--save=.",
    ]
    subprocess.run([*command, "--", *arguments], cwd=folder, check=True, timeout=60)
    return np.load(folder / "arg0.npy")


def random_block(generator, depth, exits):
    """Statements that update a state `x`, and how the block ends (None: it falls through)."""
    statements = []
    for _ in range(generator.randint(1, 3)):
        kind = generator.choice(
            ["mix", "if", "if", "if", "for", "loop"] if depth else ["mix"]
        )
        inner = {"for": ["return", "continue"], "loop": ["return", "continue", "break"]}
        blocks = [
            random_block(generator, depth - 1, inner.get(kind, exits))
            for _ in range({"mix": 0, "if": 2}.get(kind, 1))
        ]
        statements.append((kind, generator.randrange(1, 1000), blocks))
    return statements, generator.choice(
        [None] * 5 + exits + exits[1:]
    ) if depth < 3 else None


def evaluate(block, x):
    """The state after `block`, and how it was left."""
    statements, end = block
    for kind, number, blocks in statements:
        left_by = None
        if kind == "mix":
            x = (x * 5 + number) % 2**32
        elif kind == "if":
            x, left_by = evaluate(blocks[0 if x >> number % 5 & 1 else 1], x)
        else:
            for _ in range(number % 4):
                x, left_by = evaluate(blocks[0], x)
                if left_by in ("break", "return"):
                    break
            left_by = left_by if left_by == "return" else None
        if left_by:
            return x, left_by
    return x, end


class ProgramWriter:
    """Writes what `evaluate` runs. The kernel stores `x` as it returns."""

    def __init__(self, kernel, pointer):
        self.k = kernel
        self.pointer = pointer

    def store(self, x):
        self.k.StorePtrTko("token", self.pointer, x, None, None, *WEAK)

    def is_zero(self, value):
        equal = bc.ComparisonPredicate.EQUAL
        return self.k.CmpI("i1", value, self.k.i32(0), equal, bc.Signedness.Signed)

    def statements(self, block, x, counters):
        for kind, number, blocks in block[0]:
            (x,) = getattr(self, f"write_{kind}")(number, blocks, x, counters)
        return x

    def block(self, block, x, counters, fall_through):
        x, end = self.statements(block, x, counters), block[1] or fall_through
        if end == "return":
            self.store(x)
        operands = {"return": [], "continue": [x, *counters]}.get(end, [x])
        getattr(self.k, end.title())(operands)

    def write_mix(self, number, _, x, counters):
        k = self.k
        return [k.AddI("i32", k.MulI("i32", x, k.i32(5), WRAP), k.i32(number), WRAP)]

    def write_if(self, number, blocks, x, counters):
        k = self.k
        op = k.If(["i32"], self.is_zero(k.AndI("i32", x, k.i32(1 << number % 5))))
        for block in reversed(blocks):
            with k.block(op):
                self.block(block, x, counters, "yield")
        return op.done()

    def write_for(self, number, blocks, x, _):
        k = self.k
        op = k.For(["i32"], k.i32(0), k.i32(number % 4), k.i32(1), [x], False)
        with k.block(op, "i32", "i32") as (_, carried):
            self.block(blocks[0], carried, [], "continue")
        return op.done()

    def write_loop(self, number, blocks, x, _):
        k = self.k
        op = k.Loop(["i32"], [x, k.i32(number % 4)])
        with k.block(op, "i32", "i32") as (carried, left):
            test = k.If([], self.is_zero(left))
            with k.block(test):
                k.Break([carried])
            with k.block(test):
                k.Yield([])
            self.block(
                blocks[0], carried, [k.SubI("i32", left, k.i32(1), WRAP)], "continue"
            )
        return op.done()


def write_program(program):
    def fill(module):
        with module.kernel("program", "*i32") as (k, out):
            x, _, _ = k.GetTileBlockId("i32", "i32", "i32")
            writer = ProgramWriter(k, k.Offset("*i32", out, x))
            writer.store(writer.statements(program, x, []))

    return write_module(fill)


@pytest.mark.parametrize("seed", range(25))
def test_nested_exits(seed, tmp_path):
    program = random_block(random.Random(seed), 3, ["return"])
    result = run(tmp_path, write_program(program), BLOCKS, f"zeros:{BLOCKS}xi32")
    assert result.view(np.uint32).tolist() == [
        evaluate(program, x)[0] for x in range(BLOCKS)
    ]


def test_code_after_an_exit_is_not_duplicated():
    # Both branches of each `if` may return and may go on.
    maybe_return = [("if", 1, [([], "return"), ([], None)])], None
    program = [("if", 0, [maybe_return] * 2), ("mix", 7, [])] * 50, None
    command = ["tile-translate", "--import-tileir"]
    text = subprocess.run(
        command, input=write_program(program), capture_output=True, check=True
    )
    assert text.stdout.count(b"arith.muli") == 50


def compose(scale, shift, next_scale, next_shift):
    return scale * next_scale, shift * next_scale + next_shift


@ct.kernel
def recurrences(out):
    steps = ct.arange(8, dtype=ct.int32) + 1
    ct.store(out, (0,), ct.scan((steps, steps), 0, compose, (1, 0))[1])
    ct.store(out, (1,), ct.scan((steps, steps), 0, compose, (1, 0), reverse=True)[1])
    ct.store(out, (16,), ct.reduce((steps, steps), 0, compose, (1, 0))[1])


def test_first_argument_of_a_combiner_is_the_earlier_one(tmp_path):
    def states(steps):
        state = 0
        return [state := state * step + step for step in steps]

    bytecode = export(recurrences, array(ct.int32, 1, aligned=False))
    forward, backward = states(range(1, 9)), states(range(8, 0, -1))
    result = run(tmp_path, bytecode, 1, "zeros:17xi32", "17", "1")
    assert result.tolist() == [*forward, *reversed(backward), forward[-1]]


@ct.kernel
def extremes(out, rows):
    tile = ct.reshape(ct.load(rows, (0,), (4,)), (2, 2))
    ct.store(out, (0,), ct.max(tile, 1))
    ct.store(out, (1,), ct.min(tile, 1))


def test_extreme_of_nothing_but_nan(tmp_path):
    np.save(tmp_path / "rows.npy", np.float32([np.nan, 3, np.nan, np.nan]))
    bytecode = export(extremes, *[array(ct.float32, 1)] * 2)
    result = run(tmp_path, bytecode, 1, "zeros:4xf32", "4", "1", "@rows.npy")
    np.testing.assert_array_equal(result, [3, np.nan, 3, np.nan])


@ct.kernel
def to_bool(out, numbers):
    tile = ct.load(numbers, (0,), (8,))
    for i, each in ct.static_iter(enumerate((ct.float32, ct.float8_e4m3fn))):
        ct.store(out, (i,), tile.astype(each).astype(ct.bool_).astype(ct.int32))


def test_every_float_but_zero_is_true(tmp_path):
    np.save(tmp_path / "x.npy", np.float32([0, -0.0, 0.5, -0.5, 1, 2, -4, np.nan]))
    bytecode = export(to_bool, array(ct.int32, 1), array(ct.float32, 1))
    result = run(tmp_path, bytecode, 1, "zeros:16xi32", "16", "1", "@x.npy")
    assert result.tolist() == [0, 0, 1, 1, 1, 1, 1, 1] * 2

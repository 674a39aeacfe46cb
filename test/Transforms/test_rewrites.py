"""Random kernels give the same memory before and after each rewrite pass, and once lowered."""

import math
import os
import random
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

BIN = Path(__file__).parents[2] / "build" / "bin"
SEEDS = int(os.environ.get("TILE_REWRITE_SEEDS", "16"))
BUFFER = 4096
POINTER = "!tile.ptr<i32>"


@dataclass
class Tile:
    name: str
    shape: tuple

    def type(self, element="i32"):
        return f"tensor<{''.join(f'{side}x' for side in self.shape)}{element}>"


class Kernel:
    """Writes a kernel with no tokens that reads %p0 and %p1, and writes %p1 to %p3."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.lines = []
        self.tiles = []
        self.names = 0

    def name(self):
        self.names += 1
        return f"%v{self.names}"

    def emit(self, text, results=""):
        name = self.name()
        self.lines.append(f"{name}{results} = {text}")
        return name

    def constant(self, value):
        return self.emit(f"arith.constant {value} : i32")

    def shape(self, bits, rank):
        axes = [self.rng.randrange(rank) for _ in range(bits)]
        return tuple(1 << axes.count(axis) for axis in range(rank))

    def reshaping(self, op, source, shape, extra=""):
        result = Tile("", tuple(shape))
        text = f"tile.{op} {source.name}{extra} : {source.type()} -> {result.type()}"
        return Tile(self.emit(text), result.shape)

    def view(self, buffer, shape, is_stored):
        """A view whose tiles may cross the edge, with indices and their types."""
        sizes = [self.rng.choice([side, side + 1, max(1, side - 3)]) for side in shape]
        strides = [math.prod(sizes[axis + 1 :]) for axis in range(len(shape))]
        array = f"<{'x'.join(map(str, sizes))}xi32, strides={strides}>"
        steps = [self.rng.choice([1, 3, side]) for side in shape]
        kind, extra = "partition", ""
        if not is_stored and self.rng.random() < 0.3:
            kind, extra = "strided", f", steps={steps}"
        else:
            steps = shape
        view = f"!tile.{kind}_view<{'x'.join(map(str, shape))}, {array}{extra}, padding=zero>"
        base = self.emit(f"tile.make_tensor_view %p{buffer} : !tile.tensor_view{array}")
        name = self.emit(f"tile.make_{kind}_view {base} : {view}")
        indices = [
            self.constant(int(step < size and self.rng.random() < 0.2))
            for step, size in zip(steps, sizes, strict=True)
        ]
        return (
            f"{name}[{', '.join(indices)}]",
            f"{view}[{', '.join(['i32'] * len(shape))}]",
        )

    def pointers(self, buffer, shape):
        ramp = self.ramp(shape)
        base = self.emit(
            f"tile.broadcast %p{buffer} : {POINTER} -> {ramp.type(POINTER)}"
        )
        return self.emit(
            f"tile.offset {base}, {ramp.name} : {ramp.type(POINTER)}, {ramp.type()}"
        )

    def ramp(self, shape):
        flat = Tile("", (math.prod(shape),))
        flat.name = self.emit(f"tile.iota : {flat.type()}")
        return self.reshaping("reshape", flat, shape)

    def load(self, shape, address=None):
        address, types = address or self.view(self.rng.choice([0, 0, 1]), shape, False)
        text = (
            f"tile.load_view_tko weak {address} : {types} -> {Tile('', shape).type()}"
        )
        return Tile(self.emit(text, ":2") + "#0", shape)

    def gather(self, shape):
        text = f"tile.load_ptr_tko weak {self.pointers(0, shape)} : {Tile('', shape).type(POINTER)}"
        return Tile(self.emit(text, ":2") + "#0", shape)

    def arithmetic(self, lhs, rhs):
        op = self.rng.choice(["addi", "subi", "xori"])
        return Tile(
            self.emit(f"arith.{op} {lhs.name}, {rhs.name} : {lhs.type()}"), lhs.shape
        )

    def combine(self, op, source, axis):
        """Sums, or keeps the last element that is not zero, which is not commutative."""
        shape = (
            source.shape
            if op == "scan"
            else source.shape[:axis] + source.shape[axis + 1 :]
        )
        body = self.rng.choice(
            [
                "%r = arith.addi %a, %b : i32",
                "%z = arith.cmpi eq, %a, %zero : i32\n%r = arith.select %z, %b, %a : i32",
            ]
        )
        result = self.reshaping(
            op, source, shape, f" dim = {axis} identities = [0 : i32]"
        )
        self.lines.append(
            f"{{\n^bb0(%a: i32, %b: i32):\n{body}\ntile.yield %r : i32\n}}"
        )
        return result

    def nested(self, build):
        """Ends a region with the tile that `build` makes, whose ops stay inside."""
        outer = len(self.tiles)
        result = build()
        del self.tiles[outer:]
        self.lines.append(f"scf.yield {result.name} : {result.type()}\n}}")

    def slice_indices(self, whole, part):
        counts = (side // piece for side, piece in zip(whole, part, strict=True))
        return f"[{', '.join(self.constant(self.rng.randrange(count)) for count in counts)}]"

    def tile(self, shape, depth):
        known = [tile for tile in self.tiles if tile.shape == shape]
        if known and self.rng.random() < 0.2:
            return self.rng.choice(known)
        self.tiles.append(self.new_tile(shape, depth))
        return self.tiles[-1]

    def new_tile(self, shape, depth):
        rng = self.rng
        if depth == 0:
            return rng.choice([self.load, self.load, self.gather, self.ramp])(shape)

        def make(sides):
            return self.tile(tuple(sides), depth - 1)

        def resized(axis, side):
            return (*shape[:axis], side, *shape[axis + 1 :])

        rank, count = len(shape), math.prod(shape)
        axis = rng.randrange(rank)
        kind = rng.randrange(13)
        own = Tile("", shape).type()
        if kind == 0:
            source = make(self.shape(count.bit_length() - 1, rng.randint(1, 3)))
            return self.reshaping("reshape", source, shape)
        if kind == 1:
            order = rng.sample(range(rank), rank)
            source = make(shape[order.index(axis)] for axis in range(rank))
            return self.reshaping("permute", source, shape, f" {order}")
        if kind == 2:
            return self.reshaping("broadcast", make(resized(axis, 1)), shape)
        if kind == 3 and shape[axis] > 1:
            lhs, rhs = (make(resized(axis, shape[axis] // 2)) for _ in range(2))
            types = f"{lhs.type()}, {rhs.type()} -> {own}"
            return Tile(
                self.emit(f"tile.cat {lhs.name}, {rhs.name} dim = {axis} : {types}"),
                shape,
            )
        if kind == 4 and count <= 64 and rank < 3:
            return self.combine("reduce", make((*shape[:axis], 4, *shape[axis:])), axis)
        if kind == 5:
            return self.combine("scan", make(shape), axis)
        if kind == 6 and count <= 128:
            source = make(resized(axis, shape[axis] * 2))
            return self.reshaping(
                "extract", source, shape, self.slice_indices(source.shape, shape)
            )
        if kind == 7:
            part, whole = (
                make(max(1, side >> rng.randrange(3)) for side in shape),
                make(shape),
            )
            place = f"{whole.name}{self.slice_indices(shape, part.shape)}"
            text = f"tile.insert {part.name} into {place} : {part.type()} into {own}"
            return Tile(self.emit(text), shape)
        if kind == 8 and rank == 2 and max(shape) <= 64:
            lhs, rhs, acc = make(resized(1, 4)), make(resized(0, 4)), make(shape)
            a, b = (
                self.emit(f"arith.trunci {x.name} : {x.type()} to {x.type('i8')}")
                for x in (lhs, rhs)
            )
            types = f"{lhs.type('i8')}, {rhs.type('i8')}, {own}"
            return Tile(
                self.emit(f"tile.mmai {a}, {b}, {acc.name} signed signed : {types}"),
                shape,
            )
        if kind == 9:
            start, carried = make(shape), Tile(self.name(), shape)
            bounds = (
                f"{self.name()} = %zero to {self.constant(rng.randrange(4))} step %one"
            )
            name = self.emit(
                f"scf.for {bounds} iter_args({carried.name} = {start.name}) -> {own} : i32 {{"
            )
            self.nested(lambda: self.arithmetic(carried, make(shape)))
            return Tile(name, shape)
        if kind == 10:
            name = self.emit(f"scf.if {rng.choice(['%yes', '%no'])} -> {own} {{")
            self.nested(lambda: make(shape))
            self.lines.append("else {")
            self.nested(lambda: make(shape))
            return Tile(name, shape)
        return self.arithmetic(make(shape), make(shape))

    def store(self, buffer):
        shape = self.shape(self.rng.randint(3, 7), self.rng.randint(1, 3))
        value = self.tile(shape, self.rng.randint(1, 3))
        if self.rng.random() < 0.3:
            op = self.rng.choice(
                ["store_ptr_tko weak", "atomic_rmw_tko relaxed device add"]
            )
            pointers = self.pointers(buffer, shape)
            self.lines.append(
                f"tile.{op} {pointers}, {value.name} : {value.type(POINTER)}"
            )
            return
        address, types = self.view(buffer, shape, True)
        if self.rng.random() < 0.4:
            value = self.arithmetic(value, self.load(shape, (address, types)))
        self.lines.append(
            f"tile.store_view_tko weak {value.name}, {address} : {value.type()}, {types}"
        )

    def text(self):
        for buffer in self.rng.choices([1, 2, 3], k=3):
            self.store(buffer)
        buffers = ", ".join(
            f"%p{number}: {POINTER} {{tile.noalias}}" for number in range(4)
        )
        body = "\n".join(self.lines)
        return f"""tile.entry @random({buffers}, %yes: i1) {{
            %no = arith.constant false
            %zero = arith.constant 0 : i32
            %one = arith.constant 1 : i32
            {body}
            tile.return
        }}"""


def tool(name, text, *arguments):
    done = subprocess.run(
        [BIN / name, "-", *arguments],
        input=text,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )
    assert done.returncode == 0, f"{done.stderr}\n{text}"
    return done.stdout


@pytest.mark.parametrize("seed", range(SEEDS))
def test_passes_keep_values(seed, tmp_path):
    data = np.random.default_rng(seed).integers(-3, 100, BUFFER, dtype=np.int32)
    np.save(tmp_path / "in.npy", data)

    def run(text, device="interp"):
        inputs = [tmp_path / "in.npy"] * 4
        tool(
            "tile-run",
            text,
            f"--device={device}",
            "--grid=1",
            f"--save={tmp_path}",
            "--",
            *inputs,
            "1",
        )
        return np.stack(
            [np.load(tmp_path / f"arg{number}.npy") for number in (1, 2, 3)]
        )

    # The interpreter refuses a race, so this also checks the derived tokens.
    ordered = tool("tile-opt", Kernel(seed).text(), "--tile-order-memory")
    expected = run(ordered)
    assert (expected != data).any()
    cut = f"--tile-cut-tiles=max-elements={8 << seed % 3}"
    for passes in (
        ["--tile-simplify"],
        ["--tile-decompose"],
        [cut],
        ["--tile-simplify", cut, "--tile-decompose", "--tile-simplify"],
    ):
        np.testing.assert_array_equal(
            run(tool("tile-opt", ordered, *passes)), expected, str(passes)
        )
    np.testing.assert_array_equal(
        run(tool("tile-opt", ordered, cut), "sim"), expected, "lowered"
    )


def test_random_kernels_are_cut():
    """The comparison above says nothing about cutting unless these kernels get cut."""
    text = "\n// -----\n".join(Kernel(seed).text() for seed in range(16))
    whole = tool("tile-opt", text, "-split-input-file", "--tile-order-memory")
    cut = tool(
        "tile-opt", whole, "-split-input-file", "--tile-cut-tiles=max-elements=16"
    )
    assert cut.count("scf.for") >= whole.count("scf.for") + 16


def test_cutting_a_chain_of_loops_does_not_blow_up():
    """Each loop needs the piece of the one before it twice: 2^40 copies with no limit."""
    tile = "tensor<1048576xi32>"
    loops = "".join(
        f"""%x{i + 1} = scf.for %i = %n to %n step %n iter_args(%a = %x{i}) -> {tile} : i32 {{
            %b = arith.muli %a, %x{i} : {tile}
            scf.yield %b : {tile}
        }}
        """
        for i in range(40)
    )
    pointers = tile.replace("i32", POINTER)
    text = f"""tile.entry @chain(%p: {POINTER}, %n: i32) {{
        %x0 = tile.iota : {tile}
        {loops}
        %q = tile.broadcast %p : {POINTER} -> {pointers}
        tile.store_ptr_tko weak %q, %x40 : {pointers}
        tile.return
    }}"""
    assert tool("tile-opt", text, "--tile-cut-tiles").count("scf.for") == 40

"""Random loops give the same values before and after hoisting and splitting.

Each tile block runs the loops on its own bounds and operands, many at the limits of their type.
Where a loop has no trips, its divisor is zero and its load is out of bounds, which the interpreter
would report if either ran.
"""

import random
import subprocess

import numpy as np
import pytest

LOOPS, BLOCKS = 10, 24
OPERANDS = ["lo", "hi", "step", "a", "b", "size", "divisor", "far"]
PREDICATES = [
    "eq",
    "ne",
    *(sign + order for sign in "su" for order in ["lt", "le", "gt", "ge"]),
]
TILE = "tensor<4xi32>"
POINTERS = "tensor<4x!tile.ptr<i32>>"
ARRAY = "!tile.tensor_view<?xi32, strides=[1]>"
VIEW = f"!tile.partition_view<4, {ARRAY}, padding=zero>"
PIPELINES = [
    "--tile-hoist",
    "--tile-split-loops",
    "--tile-hoist --tile-split-loops=max-growth=20",
    "--tile-split-loops --tile-hoist --tile-split-loops=max-growth=3",
]


def signed(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


class Loop:
    """Appends one loop to `lines`. Its state is a hash and a tile of hashes."""

    def __init__(self, rng, lines, number):
        self.rng, self.lines = rng, lines
        self.type = rng.choice(["i8", "i32", "i32", "i32", "i64", "index"])
        self.bits = 64 if self.type == "index" else int(self.type[1:])
        self.unsigned = rng.random() < 0.3
        self.least = 0 if self.unsigned else -(2 ** (self.bits - 1))
        self.greatest = self.least + 2**self.bits - 1
        # Small operands cannot wrap, so the arithmetic may promise that.
        self.small = self.bits > 8 and rng.random() < 0.25
        self.fixed = {
            "step": rng.choice([1, 1, 1, 3, 4, None, None]),
            "lo": rng.choice([0, None, None, None]),
        }
        self.rows = [self.pick_operands() for _ in range(BLOCKS)]
        self.slot = self.op(
            f"arith.addi %block, {self.constant(number * BLOCKS, 'i32')} : i32"
        )
        self.names = {name: self.read(name) for name in OPERANDS}
        self.write(self.loop(("%block", "%zeros"), depth=2))

    def op(self, text, results=1):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name}{f':{results}' if results > 1 else ''} = {text}")
        return (
            name
            if results == 1
            else tuple(f"{name}#{index}" for index in range(results))
        )

    def constant(self, value, type=None):
        bits = 32 if type == "i32" else 64 if type else self.bits
        return self.op(f"arith.constant {signed(value, bits)} : {type or self.type}")

    def pick_operands(self):
        rng, span = self.rng, 2**self.bits
        # A few steps on from `span // n`, some multiple of the index wraps.
        edges = [
            0,
            5,
            -6,
            self.least,
            2**40,
            *(span // n - 4 for n in (1, 2, 2, 4, 4, 6, 8)),
        ]
        step = self.fixed["step"] or rng.choice(
            [1, 2, 5] + [span // 8 + 1] * (not self.small)
        )
        lo = self.fixed["lo"]
        if lo is None:
            lo = (
                rng.randrange(9) if self.small else rng.choice(edges) + rng.randrange(3)
            )
            lo = (lo - self.least) % span + self.least
        hi = lo + step * rng.choice([-1, 0, 1, 2, 5, 9]) - rng.randrange(step)
        hi = min(max(hi, self.least), self.greatest)

        def near():
            if self.small:
                return rng.randrange(30)
            step_inside = (lo + step * rng.randrange(7)) * rng.choice([1, 1, 2, 4])
            return rng.choice(
                [step_inside, step_inside, rng.choice(edges), -1]
            ) + rng.randint(-2, 2)

        trapping = (7, 3) if lo < hi else (0, 100)
        values = [lo, hi, step, near(), near(), rng.randrange(40), *trapping]
        return [signed(value, self.bits) for value in values]

    def convert(self, value, source, target, op="extsi"):
        if source == target:
            return value
        if "index" in (source, target):
            op = "index_cast"
        elif int(source[1:]) > int(target[1:]):
            op = "trunci"
        return self.op(f"arith.{op} {value} : {source} to {target}")

    def read(self, name):
        if self.fixed.get(name) is not None:
            return self.constant(self.fixed[name])
        row = self.op(
            f"arith.muli {self.slot}, {self.constant(len(OPERANDS), 'i32')} : i32"
        )
        at = self.op(
            f"arith.addi {row}, {self.constant(OPERANDS.index(name), 'i32')} : i32"
        )
        pointer = self.op(f"tile.offset %table, {at} : !tile.ptr<i64>, i32")
        value, _ = self.op(f"tile.load_ptr_tko weak {pointer} : !tile.ptr<i64>", 2)
        return self.convert(value, "i64", self.type)

    def write(self, state):
        first = self.op(f"arith.muli {self.slot}, {self.constant(4, 'i32')} : i32")
        at = self.op(f"arith.addi {self.splat(first)}, %iota : {TILE}")
        pointers = self.op(f"tile.offset %outs, {at} : {POINTERS}, {TILE}")
        value = self.op(f"arith.addi {self.splat(state[0])}, {state[1]} : {TILE}")
        self.op(f"tile.store_ptr_tko weak {pointers}, {value} : {POINTERS}")

    def splat(self, value, type="i32"):
        return self.op(f"tile.broadcast {value} : {type} -> tensor<4x{type}>")

    def invariant(self):
        roll = self.rng.random()
        if roll < 0.3:
            limits = (
                [] if self.small else [self.greatest, self.greatest - 1, self.least, -1]
            )
            return self.constant(self.rng.choice([0, 1, 3, 6, *limits]))
        if roll < 0.4:
            return self.op(
                f"arith.maxsi {self.names['a']}, {self.names['b']} : {self.type}"
            )
        return self.names[self.rng.choice(["a", "b", "a", "b", "hi"])]

    def affine(self):
        value = self.rng.choice(self.indices)
        for _ in range(self.rng.choice([0, 0, 1, 1, 2])):
            op = self.rng.choice(["addi", "subi", "muli", "shli"])
            if op in ("muli", "shli"):
                factors = [1, 2] if op == "shli" else [2, 3, 4, -1, -2]
                operands = [value, self.constant(self.rng.choice(factors))]
            else:
                operands = self.rng.sample([value, self.invariant()], 2)
            flags = " overflow<nsw>" if self.small else ""
            value = self.op(f"arith.{op} {', '.join(operands)}{flags} : {self.type}")
        return value

    def compare(self, a, b, type):
        a, b = self.rng.sample([a, b], 2)
        return self.op(f"arith.cmpi {self.rng.choice(PREDICATES)}, {a}, {b} : {type}")

    def logic(self, make, type):
        op = self.rng.choice(["andi", "andi", "ori", "xori"])
        return self.op(f"arith.{op} {make()}, {make()} : {type}")

    def test(self, state):
        roll = self.rng.random()
        if roll < 0.2:
            return self.logic(lambda: self.test(state), "i1")
        if roll < 0.3:
            return self.compare(self.invariant(), self.invariant(), self.type)
        if roll < 0.35:
            return self.compare(
                self.affine(), self.convert(state[0], "i32", self.type), self.type
            )
        a, b = self.affine(), self.invariant() if roll < 0.9 else self.affine()
        if roll > 0.5:
            return self.compare(a, b, self.type)
        type, op = self.rng.choice(["i16", "i64"]), self.rng.choice(["extsi", "extui"])
        return self.compare(
            *(self.convert(x, self.type, type, op) for x in (a, b)), type
        )

    def mask(self):
        roll = self.rng.random()
        if roll < 0.2:
            return self.logic(self.mask, "tensor<4xi1>")
        element = "i64" if self.type == "index" else self.type
        tile = f"tensor<4x{element}>"
        iota = self.op(f"tile.iota : {tile}")
        a, b = (
            self.splat(self.convert(x, self.type, element), element)
            for x in (self.affine(), self.invariant())
        )
        a = self.op(
            f"arith.{self.rng.choice(['addi', 'addi', 'subi'])} {a}, {iota} : {tile}"
        )
        if roll < 0.5:
            b = self.op(
                f"arith.{self.rng.choice(['addi', 'xori'])} {b}, {iota} : {tile}"
            )
        if self.bits < 64 and self.rng.random() < 0.3:
            op = self.rng.choice(["extsi", "extui"])
            a, b = (
                self.op(f"arith.{op} {x} : {tile} to tensor<4xi64>") for x in (a, b)
            )
            tile = "tensor<4xi64>"
        return self.compare(a, b, tile)

    def mix(self, state, value, tile=False):
        type, prime = (TILE, "%primes") if tile else ("i32", "%prime")
        scaled = self.op(f"arith.muli {state[tile]}, {prime} : {type}")
        mixed = self.op(f"arith.addi {scaled}, {value} : {type}")
        return (state[0], mixed) if tile else (mixed, state[1])

    def trapping(self):
        if self.rng.random() < 0.5:
            op = self.rng.choice(["divsi", "remsi", "remui", "floordivsi"])
            value = self.op(
                f"arith.{op} {self.names['a']}, {self.names['divisor']} : {self.type}"
            )
            return self.convert(value, self.type, "i32")
        far = self.convert(self.names["far"], self.type, "i32")
        far = self.op(f"tile.assume bounded<upper = 9>, {far} : i32")
        pointer = self.op(f"tile.offset %data, {far} : !tile.ptr<i32>, i32")
        return self.op(f"tile.load_ptr_tko weak {pointer} : !tile.ptr<i32>", 2)[0]

    def loaded_tile(self):
        if self.rng.random() < 0.5:
            text = f"tile.load_ptr_tko weak %sources mask = {self.mask()} padding = %primes"
            return self.op(f"{text} : {POINTERS}", 2)[0]
        size = self.convert(self.names["size"], self.type, "i32")
        array = self.op(f"tile.make_tensor_view %data shape({size} : i32) : {ARRAY}")
        view = self.op(f"tile.make_partition_view {array} : {VIEW}")
        text = f"tile.load_view_tko weak {view}[{self.affine()}] : {VIEW}[{self.type}] -> {TILE}"
        return self.op(text, 2)[0]

    def statement(self, state, depth):
        roll = self.rng.random()
        if roll < 0.25 and depth > 0:
            results = self.op(f"scf.if {self.test(state)} -> (i32, {TILE}) {{", 2)
            self.body(state, depth - 1, self.rng.randrange(2))
            self.lines.append("else {")
            self.body(state, depth - 1, self.rng.randrange(2))
            return results
        if roll < 0.33 and depth > 0:
            start = self.rng.choice([state, ("%block", "%zeros")])
            inner = self.loop(
                start, depth - 1, self.rng.choice(self.indices + [self.names["hi"]])
            )
            return self.mix(self.mix(state, inner[0]), inner[1], tile=True)
        if roll < 0.5:
            return self.mix(
                state, self.op(f"arith.select {self.test(state)}, %prime, %block : i32")
            )
        if roll < 0.6:
            return self.mix(state, self.trapping())
        if roll < 0.8:
            return self.mix(state, self.loaded_tile(), tile=True)
        arms = ", ".join(self.rng.sample([state[1], "%primes", "%zeros"], 2))
        chosen = self.op(f"arith.select {self.mask()}, {arms} : tensor<4xi1>, {TILE}")
        return self.mix(state, chosen, tile=True)

    def body(self, state, depth, statements):
        index = self.convert(self.indices[-1], self.type, "i32")
        state = self.mix(self.mix(state, index), self.constant(len(self.lines), "i32"))
        for _ in range(statements):
            state = self.statement(state, depth)
        self.lines.append(f"scf.yield {state[0]}, {state[1]} : i32, {TILE} }}")

    def loop(self, state, depth, upper=None):
        outer = self.indices if upper else []
        index, carried = (
            f"%i{len(self.lines)}",
            (f"%h{len(self.lines)}", f"%t{len(self.lines)}"),
        )
        results = self.op(
            f"scf.for {'unsigned' * self.unsigned} {index} = {self.names['lo']} "
            f"to {upper or self.names['hi']} step {self.names['step']} "
            f"iter_args({carried[0]} = {state[0]}, {carried[1]} = {state[1]}) -> (i32, {TILE})"
            f"{'' if self.type == 'index' else ' : ' + self.type} {{",
            2,
        )
        self.indices = [*outer, index]
        self.body(carried, depth, self.rng.randint(1, 2))
        self.indices = outer
        return results


def make_kernel(seed):
    lines = [
        "tile.entry @loops(%out: !tile.ptr<i32>, %table: !tile.ptr<i64>, %data: !tile.ptr<i32>) {",
        "%block, %y, %z = tile.get_tile_block_id",
        f"%iota = tile.iota : {TILE}",
        "%prime = arith.constant 1000003 : i32",
        f"%primes = arith.constant dense<8191> : {TILE}",
        f"%zeros = arith.constant dense<0> : {TILE}",
        f"%outs = tile.broadcast %out : !tile.ptr<i32> -> {POINTERS}",
        f"%datas = tile.broadcast %data : !tile.ptr<i32> -> {POINTERS}",
        f"%sources = tile.offset %datas, %iota : {POINTERS}, {TILE}",
    ]
    rng = random.Random(seed)
    table = [Loop(rng, lines, number).rows for number in range(LOOPS)]
    return "\n".join([*lines, "tile.return }"]), np.array(table, np.int64)


def run(kernel, folder):
    (folder / "kernel.mlir").write_text(kernel)
    arguments = [f"zeros:{LOOPS}x{BLOCKS}x4xi32", folder / "table.npy", "iota:40xi32"]
    flags = ["--device=interp", f"--grid={BLOCKS}", f"--save={folder}"]
    subprocess.run(
        ["tile-run", folder / "kernel.mlir", *flags, "--", *arguments], check=True
    )
    return np.load(folder / "arg0.npy")


@pytest.mark.parametrize("seed", range(8))
def test_passes_keep_values(seed, tmp_path):
    kernel, table = make_kernel(seed)
    np.save(tmp_path / "table.npy", table)
    expected = run(kernel, tmp_path)
    for pipeline in PIPELINES:
        command = ["tile-opt", *pipeline.split(), "--remarks-filter-passed=tile-.*"]
        result = subprocess.run(
            command, input=kernel, text=True, capture_output=True, check=True
        )
        assert result.stderr.count("[Passed]") >= 5, "the passes have work to do"
        np.testing.assert_array_equal(
            run(result.stdout, tmp_path), expected, err_msg=pipeline
        )

"""Random affine, memref, vector and index loops give the same values in `mlir-runner` before and
after hoisting and splitting.

Each function hashes all that it computes, and is called on many rows of operands. Its arrays are
windows of a larger one that is hashed too, so a mask that was dropped shows. Where a loop has no
trips, its divisor is zero and its load is far out of bounds, so the process dies if either runs.

For a longer run: python test/Transforms/test_random_cpu_loops.py FIRST_SEED COUNT
"""

import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

BUILD = Path(__file__).parents[2] / "build"
CACHE = (BUILD / "CMakeCache.txt").read_text()
LLVM = Path(re.search(r"MLIR_DIR:\w+=(.*)", CACHE)[1]).parents[2] / "bin"
FUNCTIONS, ROWS, MEMORY = 40, 24, 512
OPERANDS = ["lo", "hi", "a", "b", "size", "divisor", "far", "second"]
PREDICATES = ["eq", "ne", *(s + p for s in "ssu" for p in ["lt", "le", "gt", "ge"])]
ARRAY = "memref<?xi64, strided<[1], offset: ?>>"
GRID = "memref<?x?xi64, strided<[4, 1], offset: ?>>"
LANES, MASK = "vector<4xi64>", "vector<4xi1>"
PLUGIN = [
    LLVM / "mlir-opt",
    f"--load-dialect-plugin={BUILD}/lib/TilePlugin.so",
    f"--load-pass-plugin={BUILD}/lib/TilePlugin.so",
]
PIPELINES = [
    ([BUILD / "bin/tile-opt"], "func.func(tile-hoist,tile-split-loops)"),
    (PLUGIN, "tile-split-loops{max-growth=5},tile-hoist"),
]
LOWERING = [
    "--lower-vector-mask",
    "--convert-vector-to-scf=full-unroll",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--arith-expand",
    "--convert-vector-to-llvm=force-32bit-vector-indices=0",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]


class Function:
    """One nest of loops. A wild one has operands at the limits, and so indexes no memory."""

    def __init__(self, rng, name):
        self.rng, self.lines = rng, []
        self.wild = rng.random() < 0.3
        self.indices, self.dimensions = [], []
        self.bounds = rng.choice(
            [("%lo", "%hi")]
            if self.wild
            else [("%lo", "%hi"), (0, "%hi"), (0, 17), (1, 12)]
        )
        self.rows = [self.pick_operands() for _ in range(ROWS)]
        parameters = ", ".join(f"%{name}: index" for name in OPERANDS)
        self.lines.append(
            f"func.func @{name}({parameters}, %x: {ARRAY}, %y: {ARRAY}, %grid: {GRID}) -> i64 {{"
        )
        self.zero = self.op("arith.constant 0 : i64")
        self.fill = self.op(f"arith.constant dense<[3, 5, 7, 11]> : {LANES}")
        self.arrays = ["%x", "%y", self.local(), self.local()]
        either = self.op("index.cmp slt(%a, %b)")
        self.arrays.append(
            self.op(f"arith.select {either}, %x, {self.arrays[2]} : {ARRAY}")
        )
        state = self.loop(self.zero, 2, *self.bounds)
        self.lines.append(f"return {state} : i64 }}")

    def pick_operands(self):
        rng = self.rng
        edges = [
            0,
            -7,
            2**31 - 5,
            2**40 - 5,
            -(2**40) - 5,
            2**62 - 5,
            2**63 - 60,
            -(2**63),
        ]
        lo, hi = self.bounds
        if lo == "%lo":
            lo = (rng.choice(edges) if self.wild else 0) + rng.randrange(1, 5)
        if hi == "%hi":
            hi = lo + rng.choice([-1, 0, 1, 2, 3, 7, 8, 13, 20])

        def near():
            if self.wild and rng.random() < 0.3:
                return rng.choice([*edges, 2**63 - 1])
            return rng.choice([lo, lo, 0]) + rng.randrange(14)

        size = rng.randrange(1, 24)
        trapping = (7, 0) if lo < hi else (0, 2**44)
        return [lo, hi, near(), near(), size, *trapping, rng.choice([8, 8, 9, 200])]

    def op(self, text):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name

    def value(self, number):
        return (
            number
            if isinstance(number, str)
            else self.op(f"arith.constant {number} : index")
        )

    def local(self):
        buffer = self.op("memref.alloca() : memref<128xi64>")
        self.lines.append(f"func.call @number({buffer}) : (memref<128xi64>) -> ()")
        return self.op(
            f"memref.subview {buffer}[{self.value(0)}] [%size] [1] : memref<128xi64> to {ARRAY}"
        )

    def mix(self, state, value, type="i64"):
        if type == "index":
            value = self.op(f"index.casts {value} : index to i64")
        elif type == LANES:
            value = self.op(f"arith.muli {value}, {self.fill} : {LANES}")
            value = self.op(f"vector.reduction <add>, {value} : {LANES} into i64")
        prime = self.op("arith.constant 1000003 : i64")
        scaled = self.op(f"arith.muli {state}, {prime} : i64")
        return self.op(f"arith.addi {scaled}, {value} : i64")

    def expression(self, dimensions):
        """An affine expression, which is often one that finds an edge."""
        rng = self.rng
        d, other = (f"d{rng.randrange(len(dimensions))}" for _ in range(2))
        c, s = rng.randrange(4), f"s{rng.randrange(3)}"
        return rng.choice(
            [f"{d} - {c}", f"s0 - {d} - {c}", f"{rng.randrange(9, 17)} - {d}"] * 3
            + [
                f"{d} + {other} - {c}",
                f"{d} - {other} + {c}",
                f"{d} - {s}",
                f"{s} - {d} * 3",
            ]
            + [
                f"{d} * 2 - {s} + {c}",
                f"{s} - 5",
                f"{d} mod 3 - 1",
                f"{d} - {s} floordiv 2",
            ]
        )

    def affine(self, kind, results, dimensions):
        names = ", ".join(f"d{number}" for number in range(len(dimensions)))
        arrow = "->" if kind == "map" else ":"
        return (
            f"affine_{kind}<({names})[s0, s1, s2] {arrow} ({', '.join(results)})>"
            f"({', '.join(dimensions)})[%hi, %a, %b]"
        )

    def invariant(self):
        rng = self.rng
        if rng.random() < 0.2:
            return self.op(f"index.sub %hi, {self.value(rng.randrange(3))}")
        return self.value(rng.choice([0, 1, 4, 11, "%hi", "%hi", "%a", "%b", "%size"]))

    def binary(self, name, a, b):
        arith = {"mins": "minsi", "maxs": "maxsi", "minu": "minui", "maxu": "maxui"}
        if self.rng.random() < 0.5:
            return self.op(f"index.{name} {a}, {b}")
        return self.op(f"arith.{arith.get(name, name + 'i')} {a}, {b} : index")

    def moving(self):
        rng, roll = self.rng, self.rng.random()
        index = rng.choice(self.indices)
        if roll < 0.25:
            return index
        if roll < 0.45:
            return self.binary(
                rng.choice(["add", "sub"]), index, self.value(rng.randrange(3))
            )
        if roll < 0.55:
            return self.binary("sub", *rng.sample([self.moving(), self.invariant()], 2))
        if roll < 0.6:
            return self.binary(rng.choice(["mul", "shl"]), self.moving(), self.value(2))
        if roll < 0.65:
            narrow = self.op(f"index.casts {self.moving()} : index to i32")
            return self.op(f"index.cast{rng.choice('su')} {narrow} : i32 to index")
        if roll < 0.75:
            name = rng.choice(["mins", "maxs", "mins", "maxs", "minu", "maxu"])
            return self.binary(name, *rng.sample([self.moving(), self.invariant()], 2))
        name, count = rng.choice([("apply", 1), ("min", 1), ("max", 1), ("min", 2)])
        results = [self.expression(self.indices) for _ in range(count)]
        results += [rng.choice(["0", "4", "s0 - 1"])] * (name != "apply")
        return self.op(f"affine.{name} {self.affine('map', results, self.indices)}")

    def test(self):
        rng = self.rng
        if rng.random() < 0.2:
            name = rng.choice(["andi", "ori", "xori"])
            return self.op(f"arith.{name} {self.test()}, {self.test()} : i1")
        first = self.moving() if rng.random() < 0.9 else self.invariant()
        a, b = rng.sample([first, self.invariant()], 2)
        if rng.random() < 0.5:
            return self.op(f"index.cmp {rng.choice(PREDICATES)}({a}, {b})")
        return self.op(f"arith.cmpi {rng.choice(PREDICATES)}, {a}, {b} : index")

    def mask(self):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.1:
            return self.op(f"arith.andi {self.mask()}, {self.mask()} : {MASK}")
        if roll < 0.7:
            left = self.binary("sub", self.invariant(), rng.choice(self.indices))
            return self.op(
                f"vector.create_mask {rng.choice([left, self.moving()])} : {MASK}"
            )
        type = "vector<4xindex>"
        a, b = (
            self.op(f"vector.broadcast {scalar} : index to {type}")
            for scalar in (self.moving(), self.invariant())
        )
        a = self.op(f"arith.addi {a}, {self.op(f'vector.step : {type}')} : {type}")
        return self.op(f"arith.cmpi {rng.choice(PREDICATES)}, {a}, {b} : {type}")

    def place(self):
        if self.wild or self.rng.random() < 0.15:
            return self.value(0)
        return self.binary(
            "add", self.rng.choice(self.indices), self.value(self.rng.randrange(3))
        )

    def vector_access(self, state):
        rng = self.rng
        array, at = rng.choice(self.arrays), self.place()
        if not self.wild and rng.random() < 0.15:
            left = self.binary("sub", "%size", at)
            size = self.binary(
                "maxs", self.binary("mins", left, self.value(4)), self.value(0)
            )
            array = self.op(
                f"memref.subview {array}[{at}] [{size}] [1] : {ARRAY} to {ARRAY}"
            )
            at = self.value(0)
        where, mask = f"{array}[{at}]", self.mask()
        data = self.op(f"vector.broadcast {state} : i64 to {LANES}")
        operand = rng.choice(["", "", f", {mask}"])
        read = f"vector.transfer_read {where}, {self.zero}{{}} : {ARRAY}, {LANES}"
        write = f"vector.transfer_write {data}, {where}{{}} : {LANES}, {ARRAY}"
        if rng.random() < 0.35:
            stores = [
                write.format(operand),
                f"vector.mask {mask} {{ {write.format('')} }} : {MASK}",
                f"vector.maskedstore {where}, {mask}, {data} : {ARRAY}, {MASK}, {LANES}",
            ]
            self.lines.append(rng.choice(stores))
            return state
        loads = [
            read.format(operand),
            f"vector.mask {mask} {{ {read.format('')} }} : {MASK} -> {LANES}",
            f"vector.maskedload {where}, {mask}, {self.fill} : {ARRAY}, {MASK}, {LANES} into {LANES}",
            f"arith.select {mask}, {data}, {self.fill} : {MASK}, {LANES}",
        ]
        return self.mix(state, self.op(rng.choice(loads)), LANES)

    def square(self, state):
        order = self.rng.choice(["r, c", "c, r"])
        square = self.op(
            f"vector.transfer_read %grid[{self.place()}, {self.place()}], {self.zero} "
            f"{{permutation_map = affine_map<(r, c) -> ({order})>}} : {GRID}, vector<2x4xi64>"
        )
        mask = self.op(
            f"vector.create_mask {self.moving()}, {self.moving()} : vector<2x4xi1>"
        )
        ones = self.op("arith.constant dense<1> : vector<2x4xi64>")
        masked = self.op(
            f"arith.select {mask}, {square}, {ones} : vector<2x4xi1>, vector<2x4xi64>"
        )
        for source in square, masked:
            row = f"vector.extract {source}[1] : {LANES} from vector<2x4xi64>"
            state = self.mix(state, self.op(row), LANES)
        return state

    def scalar_access(self, state):
        rng, roll = self.rng, self.rng.random()
        array, dialect = rng.choice(self.arrays), rng.choice(["memref", "affine"])
        if roll < 0.6:
            return self.mix(state, self.op(f"{dialect}.load {array}[%far] : {ARRAY}"))
        if roll < 0.9:
            self.lines.append(f"{dialect}.store {state}, {array}[%far] : {ARRAY}")
        else:
            self.lines.append(f"func.call @bump({array}) : ({ARRAY}) -> ()")
        return state

    def division(self, state):
        text = self.rng.choice(
            [
                "arith.remui %size, %divisor : index",
                "index.divs %size, %divisor",
                "affine.apply affine_map<()[s0, s1] -> (s0 mod s1)>()[%size, %divisor]",
            ]
        )
        value = self.op(text)
        if not text.startswith("index") and self.rng.random() < 0.3:
            state = self.mix(
                state, self.op(f"affine.load %x[symbol({value})] : {ARRAY}")
            )
        return self.mix(state, value, "index")

    def branch(self, state, depth):
        rng = self.rng
        if self.dimensions and rng.random() < 0.7:
            constraints = [
                f"{self.expression(self.dimensions)} {rng.choice(['>='] * 5 + ['=='])} 0"
                for _ in range(rng.randint(1, 3))
            ]
            dialect, condition = (
                "affine",
                self.affine("set", constraints, self.dimensions),
            )
        else:
            dialect, condition = "scf", self.test()
        result = self.op(f"{dialect}.if {condition} -> i64 {{")
        self.body(dialect, state, depth, rng.randrange(2))
        self.lines.append("else {")
        self.body(dialect, state, depth, 0)
        return result

    def inner_loop(self, state, depth):
        outer, (lo, hi) = self.indices[0 if self.wild else -1], self.bounds
        bounds = self.rng.choice(
            [(0, 3), (0, 3), (lo, hi), (lo, hi), (lo, outer), (outer, hi)]
        )
        if self.rng.random() < 0.25:
            return self.mix(state, self.loop(self.zero, depth, *bounds))
        return self.loop(state, depth, *bounds)

    def body(self, dialect, state, depth, statements):
        state = self.mix(state, self.value(len(self.lines)), "index")
        for _ in range(statements):
            simple = [
                self.vector_access,
                self.scalar_access,
                self.division,
                self.square,
            ]
            simple.append(lambda state: self.mix(state, self.moving(), "index"))
            nested = [
                lambda state: self.branch(state, depth - 1),
                lambda state: self.inner_loop(state, depth - 1),
            ]
            weights = [4, 5, 1, 0.5, 2, 6 * (depth > 0), 3 * (depth > 0)]
            state = self.rng.choices(simple + nested, weights)[0](state)
        self.lines.append(f"{dialect}.yield {state} : i64 }}")

    def loop(self, state, depth, lower, upper):
        step = self.rng.choice([1, 1, 1, 3, 4])
        number, outer = len(self.lines), (self.indices, self.dimensions)
        index, carried = f"%i{number}", f"%h{number}"
        is_affine = self.rng.random() < 0.6 and all(
            bound in self.dimensions
            for bound in (lower, upper)
            if bound in self.indices
        )
        if is_affine:
            lower, upper = (
                f"affine_map<(d) -> (d)>({bound})" if bound in self.indices else bound
                for bound in (lower, upper)
            )
            self.dimensions = [*self.dimensions, index]
        else:
            lower, upper, step = map(self.value, (lower, upper, step))
        self.indices = [*self.indices, index]
        dialect = "affine" if is_affine else "scf"
        result = self.op(
            f"{dialect}.for {index} = {lower} to {upper} step {step} "
            f"iter_args({carried} = {state}) -> i64 {{"
        )
        self.body(
            dialect, self.mix(carried, index, "index"), depth, self.rng.randint(1, 3)
        )
        self.indices, self.dimensions = outer
        return result


def counting(name, size):
    return f"""func.func @{name}(%buffer: memref<{size}xi64>) {{
      affine.for %i = 0 to {size} {{
        %x = affine.apply affine_map<(i) -> (i * 7 + {size})>(%i)
        %v = index.casts %x : index to i64
        affine.store %v, %buffer[%i] : memref<{size}xi64>
      }}
      return }}"""


def make_module(seed):
    """Its `main` prints one hash for each function and row."""
    rng = random.Random(seed)
    functions = [Function(rng, f"f{number}") for number in range(FUNCTIONS)]
    table, memory = (
        f"memref<{FUNCTIONS}x{ROWS}x{len(OPERANDS)}xindex>",
        f"memref<{MEMORY}xi64>",
    )
    callee = f"({'index, ' * len(OPERANDS)}{ARRAY}, {ARRAY}, {GRID}) -> i64"
    lines = [line for function in functions for line in function.lines]
    lines += [counting("number", 128), counting("reset", MEMORY)]
    lines.append(f"""
    memref.global constant @table : {table} = dense<{[f.rows for f in functions]}>
    func.func @bump(%array: {ARRAY}) {{
      %old = affine.load %array[0] : {ARRAY}
      %new = arith.addi %old, %old : i64
      affine.store %new, %array[0] : {ARRAY}
      return }}
    func.func @run(%number: index, %f: {callee}) {{
      %table = memref.get_global @table : {table}
      %memory = memref.alloca() : {memory}
      %first = arith.constant 8 : index
      affine.for %row = 0 to {ROWS} {{""")
    lines += [
        f"%{name} = affine.load %table[%number, %row, {column}] : {table}"
        for column, name in enumerate(OPERANDS)
    ]
    lines.append(f"""
        func.call @reset(%memory) : ({memory}) -> ()
        %x = memref.subview %memory[%first] [%size] [1] : {memory} to {ARRAY}
        %y = memref.subview %memory[%second] [%size] [1] : {memory} to {ARRAY}
        %rows = affine.apply affine_map<(n) -> (n * 5 mod 19 + 1)>(%row)
        %grid = memref.reinterpret_cast %memory to offset: [%first], sizes: [%rows, %size],
            strides: [4, 1] : {memory} to {GRID}
        %result = func.call_indirect %f({", ".join(f"%{name}" for name in OPERANDS)}, %x, %y, %grid)
            : {callee}
        %hash = affine.for %i = 0 to {MEMORY} iter_args(%h = %result) -> i64 {{
          %prime = arith.constant 1000003 : i64
          %scaled = arith.muli %h, %prime : i64
          %element = affine.load %memory[%i] : {memory}
          %next = arith.addi %scaled, %element : i64
          affine.yield %next : i64
        }}
        %print = func.call @print(%hash) : (i64) -> i32
      }}
      return }}
    llvm.func @printf(!llvm.ptr, ...) -> i32
    llvm.mlir.global constant @format("%lx\\0A\\00")
    func.func @print(%hash: i64) -> i32 {{
      %format = llvm.mlir.addressof @format : !llvm.ptr
      %count = llvm.call @printf(%format, %hash) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
      return %count : i32 }}
    func.func @main() {{""")
    for number in range(FUNCTIONS):
        lines.append(f"""%n{number} = arith.constant {number} : index
        %f{number} = func.constant @f{number} : {callee}
        func.call @run(%n{number}, %f{number}) : (index, {callee}) -> ()""")
    return "\n".join([*lines, "return }"])


def pipe(command, text):
    result = subprocess.run(
        command, input=text, text=True, capture_output=True, check=False, timeout=120
    )
    assert result.returncode == 0, f"{command}: {result.stderr[-3000:]}"
    return result


def run(module):
    lowered = pipe(
        [LLVM / "mlir-opt", "--mlir-disable-threading", *LOWERING], module
    ).stdout
    runner = [LLVM / "mlir-runner", "-O0", "--entry-point-result=void"]
    return pipe(runner, lowered).stdout.split()


def check(seed):
    """Compares the values, and counts what the passes did."""
    module = make_module(seed)
    expected, done = run(module), Counter()
    assert len(expected) == FUNCTIONS * ROWS
    for tool, passes in PIPELINES:
        flags = [
            f"--pass-pipeline=builtin.module({passes})",
            "--remarks-filter=tile-.*",
        ]
        result = pipe([*tool, *flags, "--mlir-disable-threading"], module)
        wrong = {
            f"@f{number // ROWS} on row {number % ROWS}"
            for number, (a, b) in enumerate(
                zip(run(result.stdout), expected, strict=True)
            )
            if a != b
        }
        assert not wrong, f"seed {seed}, {passes}"
        done.update(re.findall(r"\[(?:Passed|Missed)\] (\w+)", result.stderr))
        done.update(re.findall(r"(\w+\.load) moved", result.stderr))
        done.update(re.findall(r"in_bounds|vector\.load|vector\.store", result.stdout))
    return done


def test_passes_keep_values():
    done = check(0) + check(1)
    for work in ["SplitEdges", "SplitInterior", "SplitAtTest", "Decided", "Unswitched"]:
        assert done[work], work
    for work in [
        "memref.load",
        "affine.load",
        "Overwritten",
        "in_bounds",
        "vector.load",
    ]:
        assert done[work], work


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    print(sum(map(check, range(first, first + count)), Counter()))

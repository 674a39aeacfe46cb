"""Random accesses through pointers do the same before and after --tile-raise-pointers.

Each tile block reads its own starts, strides and sizes from a table. Some are zero, negative or at
the limits of their type. A NumPy model of the addresses picks the rows that stay within the array.

usage: python test_random_addresses.py interp|sim|mma FIRST_SEED END_SEED    (for a longer run)
"""

import collections
import dataclasses
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

CANDIDATES, BLOCKS, TRIPS = 200, 12, 3
MIDDLE = 1 << 14
ORDERS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}
ARITHMETIC = {
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "shli": np.left_shift,
    "minsi": np.minimum,
    "remsi": np.fmod,
}


def wrap(numbers, element):
    return numbers.astype({"i1": bool, "i8": "i1", "i32": "i4"}.get(element, "i8")).astype("i8")


@dataclasses.dataclass
class Value:
    name: str
    element: str
    shape: tuple = ()
    # By row of the table, step of the loop, and the two axes of the tile.
    model: np.ndarray = None

    @property
    def type(self):
        sides = "".join(f"{side}x" for side in self.shape)
        return f"tensor<{sides}{self.element}>" if sides else self.element


class Case:
    """One kernel, which makes one random access in a loop. With `mma`, TMA can often make it."""

    def __init__(self, seed, mode):
        self.rng, self.mode, self.mma = random.Random(seed), mode, mode == "mma"
        mma = self.mma
        self.lines, self.columns, self.carried = [], [], []
        self.shape = (64, 32) if mma else self.rng.choice([(4, 8), (8, 2), (4, 4), (1, 8)])
        self.element = "f16" if mma else "i32"
        self.pointer = f"!tile.ptr<{self.element}>"
        self.int = self.rng.choice(["i32", "i32", "i64"] + ["i8"] * (not mma))
        self.stores = not mma and self.rng.random() < 0.3
        self.name = f"case{seed}"
        self.write()

    def chance(self, probability):
        return self.rng.random() < probability

    def op(self, text, element, shape=(), model=None):
        value = Value(f"%v{len(self.lines)}", element, shape)
        value.model = None if model is None else wrap(model, element)
        self.lines.append(f"{value.name} = {text.replace('TYPE', value.type)}")
        return value

    def constant(self, number, element=None):
        model = wrap(np.full((1, 1, 1, 1), number), element or self.int)
        return self.op(f"arith.constant {model.item()} : TYPE", element or self.int, (), model)

    def parameter(self, usual, unit=1, odd=0.06):
        top = 1 << int(self.int[1:]) - 1
        unusual = [0, -1, -3, -9, top - 1, top - 5, -top, top // 2, top // 2 + 1]
        column = [
            self.rng.choice(unusual) // unit * unit if self.chance(odd) else self.rng.choice(usual) * unit
            for _ in range(CANDIDATES)
        ]
        place = self.constant(len(self.columns), "i32")
        self.columns.append(column)
        at = self.op(f"tile.offset %row, {place.name} : TYPE, i32", "!tile.ptr<i64>")
        self.lines.append(f"{at.name}x, {at.name}t = tile.load_ptr_tko weak {at.name} : {at.type}")
        model = np.array(column).reshape(-1, 1, 1, 1)
        value = self.cast(Value(f"{at.name}x", "i64", (), model), self.int)
        if unit == 1:
            return value
        return self.op(f"tile.assume div_by<{unit}>, {value.name} : TYPE", self.int, (), model)

    def cast(self, value, element):
        if value.element == element:
            return value
        kind = "trunci" if value.element == "i64" else "extsi"
        text = f"arith.{kind} {value.name} : {value.type} to TYPE"
        return self.op(text, element, value.shape, value.model)

    def spread(self, value, shape):
        if value.shape == shape:
            return value
        text = f"tile.broadcast {value.name} : {value.type} -> TYPE"
        return self.op(text, value.element, shape, value.model)

    def align(self, *values):
        shape = np.broadcast_shapes(*(value.shape for value in values))
        return [self.spread(value, shape) for value in values]

    def binary(self, kind, a, b):
        a, b = self.align(a, self.constant(b, a.element) if isinstance(b, int) else b)
        model = ARITHMETIC[kind](a.model, b.model)
        return self.op(f"arith.{kind} {a.name}, {b.name} : TYPE", a.element, a.shape, model)

    def compare(self, predicate, a, b):
        a, b = self.align(a, b)
        models = [value.model.view("u8" if predicate[0] == "u" else "i8") for value in (a, b)]
        model = ORDERS.get(predicate[1:], np.not_equal)(*models)
        return self.op(f"arith.cmpi {predicate}, {a.name}, {b.name} : {a.type}", "i1", a.shape, model)

    def offset(self, pointer, count):
        pointer, count = self.align(pointer, count)
        text = f"tile.offset {pointer.name}, {count.name} : TYPE, {count.type}"
        model = None if pointer.model is None else pointer.model + count.model
        return self.op(text, pointer.element, pointer.shape, model)

    def iota(self, axis, element=None):
        side, element = self.shape[axis], element or self.int
        line = self.op("tile.iota : TYPE", element, (side,))
        shape = (1, side) if axis else (side, 1)
        model = np.arange(side).reshape(1, 1, *shape)
        return self.op(f"tile.reshape {line.name} : {line.type} -> TYPE", element, shape, model)

    def clamp(self, index, size):
        kind = self.rng.choice(["remsi", "remsi", "minsi", "select"])
        if kind == "minsi":
            return self.binary(kind, index, self.binary("subi", size, self.rng.choice([1, 1, 0])))
        if kind == "remsi":
            self.valid &= ((size.model != 0) & (size.model != -1)).ravel()
            safe = np.where((size.model == 0) | (size.model == -1), 1, size.model)
            return self.binary(kind, index, dataclasses.replace(size, model=safe))
        test, zero = self.align(self.compare("slt", index, size), self.constant(0))
        text = f"arith.select {test.name}, {index.name}, {zero.name} : {test.type}, TYPE"
        return self.op(text, self.int, index.shape, test.model * index.model)

    def bound(self, index, size, other):
        """Mostly `index < size`, in some spelling, and else something nearly like it."""
        match self.rng.choice(["slt"] * 8 + ["ult", "sle", "sgt", "both", "two", "low", "odd"]):
            case "sgt":
                return self.compare("sgt", size, index)
            case "both":
                first = self.compare("sge", index, self.constant(0))
            case "two":
                first = self.compare("sle", index, self.limit)
            case "low":
                first = self.compare("sgt", index, self.binary("subi", self.limit, 8))
            case "odd":
                kind = self.rng.choice(["ne", "sum", "twice", "or"])
                if kind == "or":
                    either = self.compare("slt", index, size), self.compare("slt", other, size)
                    return self.binary("ori", *either)
                if kind != "ne":
                    index = self.binary("addi", index, other if kind == "sum" else index)
                return self.compare("ne" if kind == "ne" else "slt", index, size)
            case predicate:
                return self.compare(predicate, index, size)
        return self.binary("andi", first, self.compare("slt", index, size))

    def address(self, base, indices, strides):
        terms = [self.binary("muli", *pair) for pair in zip(indices, strides, strict=True)]
        if self.widens:
            terms = [self.cast(term, "i64") for term in terms]
        if self.chance(0.5):
            terms = [self.binary("addi", *terms)]
        for term in terms:
            base = self.offset(base, term)
        return base

    def carry(self, start, step):
        """What the loop has advanced by `step` on each trip."""
        trips = np.arange(TRIPS).reshape(1, -1, 1, 1)
        model = wrap(start.model + trips * step.model, start.element)
        value = Value(f"%carried{len(self.carried)}", start.element, start.shape, model)
        self.carried.append((value, start, step))
        return value

    def write(self):
        rng, unit = self.rng, 8 if self.mma else 1
        self.valid = np.ones(CANDIDATES, bool)
        self.widens = self.chance(0.2)
        units, moving = [1, unit], rng.randrange(2)
        starts = [self.parameter(range(4), each) for each in units]
        starts = [
            self.binary("shli", start, 2) if self.chance(0.3) else start for start in starts
        ]
        sizes = [
            self.parameter(range(1, (3 * side + 8) // each), each)
            for side, each in zip(self.shape, units, strict=True)
        ]
        self.limit = self.parameter(range(12))
        strides = [self.parameter(range(8, 12) if self.mma else [3, 8, 32, 35, 64, 70], unit), self.constant(1)]
        if not self.mma and self.chance(0.4):
            strides[1] = self.parameter([1, 1, 2])
            strides = strides[:: rng.choice([1, -1])]
        if self.chance(0.05):
            strides[0] = self.constant(rng.choice([0, -8]))
        step = self.constant(self.shape[moving])
        if self.chance(0.3):
            step = self.parameter(range(-1, 5), unit)
        plain = [self.binary("addi", self.iota(axis), starts[axis]) for axis in range(2)]
        base = self.offset(Value("%array", self.pointer), self.constant(MIDDLE, "i32"))
        base.model = np.zeros((1, 1, 1, 1), "i8")
        if self.stores:
            base = self.offset(base, self.op("arith.muli %block, %region : i32", "i32", (), base.model))
        if self.chance(0.3):
            base = self.offset(base, self.parameter(range(-4, 9), unit))
        indices = list(plain)
        wrapped = self.chance(0.4)
        if wrapped:
            indices[1 - moving] = self.clamp(plain[1 - moving], sizes[1 - moving])

        way = rng.choice(["pointers", "pointers", "indices", "scalar", "counter"])
        if way == "pointers":
            stride = self.binary("muli", step, strides[moving])
            pointers = self.carry(self.address(base, indices, strides), stride)
        elif way == "indices":
            index = self.carry(indices[moving], step)
        elif way == "scalar":
            moved = self.carry(self.constant(0), step)
        lower, by = self.parameter(range(3), odd=0), rng.choice([1, 1, 2])
        span = self.binary("muli", self.parameter([0, 1, 2, 3, 3, 3], odd=0), by)
        upper = self.binary("subi", self.binary("addi", lower, span), rng.randrange(by))
        trips = np.arange(TRIPS).reshape(1, -1, 1, 1)
        counter = Value("%i", self.int, (), lower.model + trips * by)
        increment = self.constant(by)
        if self.chance(0.2):
            increment = self.parameter([by], odd=0)
        total = Value("%sum", "f32" if self.mma else "i32", self.shape)
        zeros = self.op(f"arith.constant dense<{0.0 if self.mma else 0}> : TYPE", total.element, self.shape)
        arguments = "".join(f", {value.name} = {start.name}" for value, start, _ in self.carried)
        types = ", ".join([total.type, "!tile.token", *(each[0].type for each in self.carried)])
        self.lines.append(
            f"%loop:{2 + len(self.carried)} = scf.for %i = {lower.name} to {upper.name} step {increment.name} "
            f"iter_args(%sum = {zeros.name}, %before = %start{arguments}) -> ({types}) : {self.int} {{"
        )

        if way != "scalar":
            moved = self.binary("muli", self.binary("subi", counter, lower), step)
        if way != "indices":
            index = self.binary("addi", indices[moving], moved)
        indices[moving] = index
        if way != "pointers":
            pointers = self.address(base, indices, strides)
        masks = []
        for axis in range(2):
            if axis == moving and self.chance(0.3):
                masks.append(self.compare("slt", plain[axis], self.binary("subi", sizes[axis], moved)))
            elif self.chance(0.3 if wrapped and axis != moving else 0.8):
                tested = plain if axis != moving and self.chance(0.6) else indices
                masks.append(self.bound(tested[axis], sizes[axis], indices[1 - axis]))
        if self.chance(0.15):
            masks.append(self.compare("slt", self.spread(counter, rng.choice([(), self.shape])), self.limit))
        mask = None
        for each in masks:
            mask = self.binary("andi", mask, each) if mask else each
        mask = mask and self.spread(mask, self.shape)
        self.pick_rows(pointers, mask, counter.model < upper.model)

        results = self.access(pointers, mask, total)
        for value, _, by_step in self.carried:
            is_pointer = value.element == self.pointer
            advanced = self.offset(value, by_step) if is_pointer else self.binary("addi", value, by_step)
            results.append(advanced.name)
        self.lines.append(f"scf.yield {', '.join(results)} : {types} }}")
        self.write_sum(Value("%loop#0", total.element, self.shape), plain, sizes)

    def places(self):
        rows = self.binary("muli", self.iota(0, "i32"), self.shape[1])
        return self.binary("addi", rows, self.iota(1, "i32"))

    def access(self, pointers, mask, total):
        masked = f"mask = {mask.name}" if mask else ""
        if self.stores:
            counter = self.cast(Value("%i", self.int, (), np.zeros(1)), "i32")
            data = self.binary("addi", self.places(), self.binary("muli", counter, 100))
            text = f"tile.store_ptr_tko weak {pointers.name}, {data.name} {masked} token = %before"
            return ["%sum", self.op(f"{text} : {pointers.type}", "!tile.token").name]
        tile = Value("%tile", self.element, self.shape)
        if mask:
            other = self.rng.choice([0, 0, 0, 7]) * (1.0 if self.mma else 1)
            other = self.op(f"arith.constant dense<{other}> : TYPE", self.element, self.shape)
            masked += f" padding = {other.name}"
        self.lines.append(f"%tile, %read = tile.load_ptr_tko weak {pointers.name} {masked} : {pointers.type}")
        if self.mma:
            ones = self.op("arith.constant dense<1.0> : TYPE", "f16", (32, 32))
            text = f"tile.mmaf %tile, {ones.name}, %sum : {tile.type}, {ones.type}, TYPE"
        else:
            if self.shape[0] == self.shape[1] and self.chance(0.3):
                tile = self.op("tile.permute %tile [1, 0] : TYPE -> TYPE", "i32", self.shape)
            old = self.op("arith.addi %sum, %sum : TYPE", "i32", self.shape)
            text = f"arith.addi {old.name}, {tile.name} : TYPE"
        return [self.op(text, total.element, self.shape).name, "%before"]

    def write_sum(self, total, indices, sizes):
        first = self.op("arith.muli %block, %elements : i32", "i32", (), np.zeros(1))
        out = Value("%out", f"!tile.ptr<{total.element}>")
        pointers = self.offset(self.offset(out, first), self.places())
        tests = [
            self.bound(indices[axis], sizes[axis], indices[1 - axis])
            for axis in range(2)
            if self.chance(0.8)
        ]
        mask = ""
        if tests:
            mask = f"mask = {self.spread(self.binary('andi', tests[0], tests[-1]), self.shape).name}"
        self.op(f"tile.store_ptr_tko weak {pointers.name}, {total.name} {mask} : {pointers.type}", "")

    def pick_rows(self, pointers, mask, runs):
        full = (CANDIDATES, TRIPS, *self.shape)
        places = np.broadcast_to(pointers.model, full).reshape(CANDIDATES, TRIPS, -1)
        used = np.broadcast_to(runs & (mask.model != 0 if mask else True), full).reshape(places.shape)
        self.valid &= (~used | ((-MIDDLE <= places) & (places < MIDDLE))).all((1, 2))
        if self.stores:
            distinct = np.sort(np.where(used, places, MIDDLE + np.arange(places.shape[2])))
            self.valid &= (np.diff(distinct) != 0).all((1, 2))

    def table(self):
        return np.array(self.columns, "i8").T[self.valid][: 4 if self.mma else BLOCKS]

    def text(self):
        out = "f32" if self.mma else "i32"
        return "\n".join([
            f"tile.entry @{self.name}(%out: !tile.ptr<{out}>, %given: {self.pointer}, %table: !tile.ptr<i64>) {{",
            f"%array = tile.assume div_by<16>, %given : {self.pointer}",
            "%block, %y, %z = tile.get_tile_block_id",
            f"%region = arith.constant {2 * MIDDLE} : i32",
            f"%elements = arith.constant {self.shape[0] * self.shape[1]} : i32",
            f"%columns = arith.constant {len(self.columns)} : i32",
            "%first = arith.muli %block, %columns : i32",
            "%row = tile.offset %table, %first : !tile.ptr<i64>, i32",
            "%start = tile.make_token",
            *self.lines,
            "tile.return }",
        ])


def run(text, cases, device, folder):
    """The arrays that the kernels write, and what they print."""
    (folder / "cases.mlir").write_text(text)
    command = ["tile-run", folder / "cases.mlir", f"--device={device}", f"--save={folder}"]
    for case in cases:
        table, side = case.table(), case.shape[0] * case.shape[1]
        np.save(folder / f"{case.name}.npy", np.ascontiguousarray(table))
        array = f"zeros:{len(table) * 2 * MIDDLE}xi32" if case.stores else folder / "data.npy"
        out = f"zeros:{len(table) * side}x{'f32' if case.mma else 'i32'}"
        command += [f"--entry={case.name}", f"--grid={len(table)}", "--", out, array]
        command += [folder / f"{case.name}.npy", "--then"]
    printed = subprocess.check_output(command[:-1], text=True)
    return [np.load(folder / f"arg{3 * n + case.stores}.npy") for n, case in enumerate(cases)], printed


def check(seeds, mode, folder):
    """Counts the remarks, and the times that each form of the loops' accesses ran."""
    cases = [case for seed in seeds if (case := Case(seed, mode)).valid.any()]
    data = np.random.default_rng(0).integers(1, 64 if mode == "mma" else 10**6, 2 * MIDDLE)
    np.save(folder / "data.npy", data.astype("f2" if mode == "mma" else "i4"))
    text = "\n".join(case.text() for case in cases)
    command = ["tile-opt", "--tile-raise-pointers", "--remarks-filter=tile-raise-pointers"]
    raised = subprocess.run(command, input=text, text=True, capture_output=True, check=False)
    assert raised.returncode == 0, raised.stderr
    counts = collections.Counter(re.findall(r"the (?:load|store) ((?:goes|keeps)[^\"|\n]*\w)", raised.stderr))

    text_after = raised.stdout
    if mode == "interp":
        access = r"^.*(?:load_(view)_tko|load_(ptr)_tko.*tensor<).*$"
        text_after = re.sub(access, r'\g<0>\ntile.print_tko "\1\2\\0A"', text_after, flags=re.MULTILINE)
    wanted, _ = run(text, cases, "interp", folder)
    got, printed = run(text_after, cases, "interp" if mode == "interp" else "sim", folder)
    for case, before, after in zip(cases, wanted, got, strict=True):
        np.testing.assert_array_equal(after, before, err_msg=case.name)
    return counts + collections.Counter(printed.split())


@pytest.mark.parametrize("first", [0, 50])
def test_raising_keeps_values(first, tmp_path):
    counts = check(range(first, first + 50), "interp", tmp_path)
    assert counts["goes through a view, if a test passes"] >= 40
    assert counts["goes through a view in interior tiles"] >= 5
    assert counts["view"] >= 100, "tests pass"
    assert counts["ptr"] >= 100, "tests fail"


@pytest.mark.parametrize("mode", ["sim", "mma"])
def test_raised_kernels_compile(mode, tmp_path):
    assert check(range(2), mode, tmp_path)["goes through a view, if a test passes"] >= 2


if __name__ == "__main__":
    totals = collections.Counter()
    for start in range(int(sys.argv[2]), int(sys.argv[3]), 25):
        with tempfile.TemporaryDirectory() as scratch:
            totals += check(range(start, min(start + 25, int(sys.argv[3]))), sys.argv[1], Path(scratch))
    for what, count in totals.most_common():
        print(count, what)

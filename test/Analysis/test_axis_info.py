"""Brute force: no fact that the analysis prints may be refuted by running the program.

Programs are random, on 4- and 8-bit integers, so that negative and wrapping values are common.
NumPy runs each on all 256 values of its input at once.
"""

import json
import random
import re
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

SHAPES = [(32,), (4, 8), (8, 4), (2, 16), (2, 4, 4)]
INPUTS = np.arange(256)


def wrap(values, bits):
    return (values.astype(np.int64) << (64 - bits)) >> (64 - bits)


@dataclass
class Value:
    name: str
    data: np.ndarray  # signed; the first axis runs over the inputs
    bits: int
    defined: np.ndarray  # for each input, whether the program so far is free of UB
    pointee_bytes: int = 0

    @property
    def shape(self):
        return self.data.shape[1:]

    @property
    def unsigned(self):
        return self.data & (2**self.bits - 1)

    @property
    def type(self):
        element = (
            f"!tile.ptr<i{8 * self.pointee_bytes}>"
            if self.pointee_bytes
            else f"i{self.bits}"
        )
        return (
            f"tensor<{'x'.join(map(str, self.shape))}x{element}>"
            if self.shape
            else element
        )


def truncating_divide(a, b):
    return np.abs(a) // np.abs(b) * np.sign(a) * np.sign(b)


ARITHMETIC = {
    "addi": lambda a, b: a.data + b.data,
    "subi": lambda a, b: a.data - b.data,
    "muli": lambda a, b: a.data * b.data,
    "andi": lambda a, b: a.data & b.data,
    "ori": lambda a, b: a.data | b.data,
    "xori": lambda a, b: a.data ^ b.data,
    "minsi": lambda a, b: np.minimum(a.data, b.data),
    "maxsi": lambda a, b: np.maximum(a.data, b.data),
    "minui": lambda a, b: np.minimum(a.unsigned, b.unsigned),
    "maxui": lambda a, b: np.maximum(a.unsigned, b.unsigned),
    "shli": lambda a, b: a.data << np.minimum(b.unsigned, a.bits),
    "shrsi": lambda a, b: a.data >> np.minimum(b.unsigned, a.bits),
    "shrui": lambda a, b: a.unsigned >> np.minimum(b.unsigned, a.bits),
    "divsi": lambda a, b: truncating_divide(a.data, b.data),
    "divui": lambda a, b: a.unsigned // b.unsigned,
    "floordivsi": lambda a, b: a.data // b.data,
    "remsi": lambda a, b: np.fmod(a.data, b.data),
    "remui": lambda a, b: a.unsigned % b.unsigned,
}
ORDERS = {"lt": np.less, "le": np.less_equal, "gt": np.greater, "ge": np.greater_equal}


def everywhere(flags):
    return flags.reshape(len(INPUTS), -1).all(axis=1)


class Program:
    def __init__(self, rng, lines):
        self.rng, self.lines, self.results = rng, lines, {}
        self.bits, self.shape = rng.choice([4, 8]), rng.choice(SHAPES)
        lines.append(f"func.func @f{len(lines)}(%a: i{self.bits}, %b: i{self.bits}) {{")
        self.scalars = [
            Value(name, wrap(data, self.bits), self.bits, INPUTS >= 0)
            for name, data in [("%a", INPUTS), ("%b", INPUTS // 16 + INPUTS * 48)]
        ]
        for _ in range(3):
            self.observe(self.expression(3))
        lines.extend(["return", "}"])

    def emit(self, text, data, bits, operands=(), defined=True, pointee_bytes=0):
        for operand in operands:
            defined = defined & operand.defined
        defined = np.broadcast_to(defined, INPUTS.shape)
        value = Value(
            f"%v{len(self.lines)}", wrap(data, bits), bits, defined, pointee_bytes
        )
        self.lines.append(f"{value.name} = {text.replace('RESULT', value.type)}")
        self.results[len(self.lines)] = value
        return value

    def cast(self, op, source, data, bits=None, suffix="", pointee_bytes=0):
        text = f"{op} {source.name}{suffix} : {source.type} {'to' if 'arith' in op else '->'} RESULT"
        return self.emit(
            text, data, bits or source.bits, [source], pointee_bytes=pointee_bytes
        )

    def reshape(self, source, shape):
        return self.cast("tile.reshape", source, source.data.reshape(-1, *shape))

    def broadcast(self, source):
        data = (
            source.data
            if source.shape
            else source.data.reshape(-1, *[1] * len(self.shape))
        )
        return self.cast(
            "tile.broadcast", source, np.broadcast_to(data, (256, *self.shape))
        )

    def constant(self, data):
        data = wrap(np.broadcast_to(data, self.shape), self.bits)
        text = f"arith.constant dense<{data.tolist()}> : RESULT"
        return self.emit(text, np.broadcast_to(data, (256, *self.shape)), self.bits)

    def iota(self, size):
        return self.emit(
            "tile.iota : RESULT", np.tile(np.arange(size), (256, 1)), self.bits
        )

    def assume(self, predicate, value, holds):
        text = f"tile.assume {predicate}, {value.name} : RESULT"
        return self.emit(text, value.data, value.bits, [value], everywhere(holds))

    def level(self):
        if self.rng.random() < 0.5:
            return self.constant(
                self.rng.choice([0, 1, 2, 3, 4, 6, 7, 8, 16, -1, -2, -4, -8, 127])
            )
        return self.broadcast(self.scalar(self.rng.randrange(2)))

    def number(self, number):
        return self.emit(
            f"arith.constant {number} : RESULT", INPUTS * 0 + number, self.bits
        )

    def scalar(self, position):
        scalar, divisor = self.scalars[position], self.rng.choice([1, 2, 4, 8])
        scalar = self.assume(f"div_by<{divisor}>", scalar, scalar.data % divisor == 0)
        if self.rng.random() < 0.4:
            scalar = self.assume("bounded<lower = 0>", scalar, scalar.data >= 0)
        return scalar

    def rising(self):
        axis = self.rng.randrange(len(self.shape))
        column = [size if index == axis else 1 for index, size in enumerate(self.shape)]
        tile = self.broadcast(self.reshape(self.iota(self.shape[axis]), column))
        if self.rng.random() < 0.2:
            return self.constant(
                tile.data[0] // self.rng.choice([1, 2]) + self.rng.randrange(9)
            )
        return (
            self.arithmetic("addi", tile, self.level())
            if self.rng.random() < 0.7
            else tile
        )

    def arithmetic(self, op, a, b):
        defined = np.full(a.data.shape, True)
        if "div" in op or "rem" in op:
            overflows = (
                op.endswith("si") & (a.data == -(2 ** (a.bits - 1))) & (b.data == -1)
            )
            defined = (b.data != 0) & ~overflows
        safe = Value(b.name, np.where(defined, b.data, 1), b.bits, b.defined)
        text = f"arith.{op} {a.name}, {b.name} : RESULT"
        return self.emit(
            text, ARITHMETIC[op](a, safe), a.bits, [a, b], everywhere(defined)
        )

    def mask(self, depth):
        a, b = self.rng.sample([self.expression(depth), self.expression(0)], 2)
        predicate = self.rng.choice(
            ["eq", "ne", *(s + order for s in "su" for order in ORDERS)]
        )
        return self.compare(predicate, a, b)

    def compare(self, predicate, a, b):
        if predicate in ("eq", "ne"):
            data = (a.data == b.data) == (predicate == "eq")
        else:
            operands = (
                (a.data, b.data) if predicate[0] == "s" else (a.unsigned, b.unsigned)
            )
            data = ORDERS[predicate[1:]](*operands)
        return self.emit(
            f"arith.cmpi {predicate}, {a.name}, {b.name} : {a.type}", data, 1, [a, b]
        )

    def select(self, mask, a, b):
        text = f"arith.select {mask.name}, {a.name}, {b.name} : {mask.type}, RESULT"
        return self.emit(
            text, np.where(mask.data, a.data, b.data), a.bits, [mask, a, b]
        )

    def python_remainder(self, a):
        b, zero = self.level(), self.constant(0)
        rest = self.arithmetic("remsi", a, b)
        signs = self.compare("slt", rest, zero)
        if self.rng.random() < 0.5:
            signs = self.arithmetic("xori", signs, self.compare("slt", b, zero))
        needs_fix = self.arithmetic("andi", signs, self.compare("ne", rest, zero))
        return self.select(needs_fix, self.arithmetic("addi", rest, b), rest)

    def loop(self, first):
        op, other = (
            self.rng.choice(["addi", "muli", "subi", "xori"]),
            self.expression(0),
        )
        states = [first]
        for _ in range(3):
            data = wrap(ARITHMETIC[op](states[-1], other), self.bits)
            states.append(Value("", data, self.bits, first.defined))
        trips = self.scalars[1].data
        data = np.stack([state.data for state in states])[trips.clip(0, 3), INPUTS]
        name, scalar = f"%l{len(self.lines)}", f"i{self.bits}"
        self.lines.append(f"{name}_0 = arith.constant 0 : {scalar}")
        self.lines.append(f"{name}_1 = arith.constant 1 : {scalar}")
        text = f"scf.for %i = {name}_0 to %b step {name}_1 iter_args(%x = {first.name})"
        result = self.emit(
            f"{text} -> RESULT : {scalar} {{", data, self.bits, [first], trips <= 3
        )
        result.defined = result.defined & other.defined
        self.lines.append(f"%y = arith.{op} %x, {other.name} : {first.type}")
        self.lines.append(f"scf.yield %y : {first.type} }}")
        return result

    def counting_loop(self):
        """Gives the last index, so the facts of the index must hold of the result."""
        scalar, unsigned = f"i{self.bits}", self.rng.random() < 0.5
        lower, upper = (self.scalar(number) for number in self.rng.sample([0, 1], 2))
        size = self.rng.choice([1, 2, 3, 4])
        step = self.number(size)
        first, stop = (x.unsigned if unsigned else x.data for x in (lower, upper))
        last = first + np.maximum(stop - first - 1, 0) // size * size
        bounds = f"%i = {lower.name} to {upper.name} step {step.name}"
        head = f"scf.for {'unsigned' * unsigned} {bounds} iter_args(%x = {lower.name})"
        text = f"{head} -> RESULT : {scalar} {{ scf.yield %i : RESULT }}"
        return self.broadcast(self.emit(text, last, self.bits, [lower, upper]))

    def branch(self, a, b):
        test = self.compare("slt", *self.scalars)
        text = f"scf.if {test.name} -> RESULT {{ scf.yield {a.name} : RESULT }} else {{ scf.yield {b.name} : RESULT }}"
        taken = test.data.reshape(-1, *[1] * len(self.shape))
        return self.emit(text, np.where(taken, a.data, b.data), a.bits, [a, b])

    def trading_loop(self, a, b):
        """An scf.while whose two tiles trade places once, or never."""
        test = self.compare("slt", *self.scalars)
        never = self.emit("arith.constant false", INPUTS * 0, 1)
        lines = [
            f"scf.while (%x = {a.name}, %y = {b.name}, %c = {test.name})",
            ": (RESULT, RESULT, i1) -> RESULT { scf.condition(%c) %x : RESULT }",
            f"do {{ ^bb0(%z: RESULT): scf.yield {b.name}, %z, {never.name} : RESULT, RESULT, i1 }}",
        ]
        traded = test.data.reshape(-1, *[1] * len(self.shape))
        return self.emit(
            " ".join(lines), np.where(traded, b.data, a.data), a.bits, [a, b]
        )

    def splice(self, a, b):
        """Joins a slice of each, by extract and cat."""
        axis, halves = self.rng.randrange(len(self.shape)), []
        for source in (a, b):
            bit = self.arithmetic(
                "andi", self.scalars[0], self.number(self.rng.randrange(2))
            )
            index = self.cast("arith.extui", bit, bit.data, 32)
            zero = self.emit("arith.constant 0 : RESULT", INPUTS * 0, 32)
            indices = [
                (index if n == axis else zero).name for n in range(len(self.shape))
            ]
            data = np.stack(np.split(source.data, 2, axis + 1))[index.data, INPUTS]
            suffix = f"[{', '.join(indices)}]"
            halves.append(self.cast("tile.extract", source, data, suffix=suffix))
        lhs, rhs = halves
        text = f"tile.cat {lhs.name}, {rhs.name} dim = {axis} : {lhs.type}, {rhs.type} -> RESULT"
        data = np.concatenate([lhs.data, rhs.data], axis + 1)
        return self.emit(text, data, a.bits, halves)

    def assume_of_tile(self, a):
        """A promise about runs or limits. Only the inputs that keep it count from here on."""
        axis = self.rng.randrange(len(self.shape))
        length = min(self.rng.choice([2, 4]), self.shape[axis])
        runs = np.moveaxis(a.data, axis + 1, -1).reshape(len(INPUTS), -1, length)
        steps = wrap(runs - runs[..., :1], a.bits)
        divisor, upper = self.rng.choice([1, 2, 4, 8]), self.rng.randrange(-2, 8)
        lengths = [str(length if n == axis else 1) for n in range(len(self.shape))]
        promises = {
            f"div_by<{divisor}, every {length} along {axis}>": (
                steps == np.arange(length)
            )
            & (runs[..., :1] % divisor == 0),
            f"same_elements<{', '.join(lengths)}>": steps == 0,
            f"bounded<upper = {upper}>": a.data <= upper,
            f"bounded<lower = -3, upper = {upper}>": (a.data >= -3) & (a.data <= upper),
        }
        kept = [name for name, holds in promises.items() if everywhere(holds).any()]
        name = self.rng.choice(kept or list(promises))
        return self.assume(name, a, promises[name])

    def widened(self, a, b):
        """Arithmetic in twice the width, where a run that wrapped is no run."""
        signed = self.rng.random() < 0.5
        name = "arith.extsi" if signed else "arith.extui"
        wide = [
            self.cast(name, x, x.data if signed else x.unsigned, 2 * x.bits)
            for x in (a, b)
        ]
        result = self.arithmetic(
            self.rng.choice(["addi", "subi", "muli", "minsi"]), *wide
        )
        return self.cast("arith.trunci", result, result.data, a.bits)

    def expression(self, depth):
        if depth == 0:
            makers = [self.level, self.rising, self.counting_loop]
            return self.rng.choices(makers, [8, 8, 1])[0]()
        a, roll = self.expression(depth - 1), self.rng.random()
        if self.rng.random() < 0.08:
            return self.assume_of_tile(a)
        if self.rng.random() < 0.25:
            joins = [self.branch, self.trading_loop, self.splice, self.widened]
            return self.rng.choice(joins)(a, self.expression(0))
        if roll < 0.08:
            return self.python_remainder(a)
        if roll < 0.7:
            b = self.expression(self.rng.choice([0, 0, depth - 1]))
            return self.arithmetic(self.rng.choice(list(ARITHMETIC)), a, b)
        if roll < 0.8:
            return self.select(self.mask(0), a, self.expression(0))
        if roll < 0.9:
            return self.loop(a)
        a = self.reshape(a, self.rng.choice(SHAPES))
        order = self.rng.sample(range(len(a.shape)), len(a.shape))
        data = a.data.transpose(0, *(axis + 1 for axis in order))
        return self.reshape(
            self.cast("tile.permute", a, data, suffix=f" {order}"), self.shape
        )

    def observe(self, index):
        """Feeds `index` to the ops that end a chain: casts, masks and pointers."""
        self.arithmetic(self.rng.choice(["andi", "ori"]), self.mask(1), self.mask(0))
        self.cast(
            "arith.trunci",
            self.cast("arith.extui", index, index.unsigned, 16),
            index.data,
            4,
        )
        base = self.expression(0)
        base = self.cast("arith.extsi", base, base.data, 64)
        size = self.rng.choice([1, 2, 4])
        base = self.cast("tile.int_to_ptr", base, base.data, pointee_bytes=size)
        text = f"tile.offset {base.name}, {index.name} : RESULT, {index.type}"
        aligned = everywhere(base.data % size == 0)
        moved = self.emit(
            text, base.data + index.data * size, 64, [base, index], aligned, size
        )
        base.defined = base.defined & aligned
        self.cast("tile.ptr_to_int", moved, moved.data)


def refute(value, facts):
    """Names the first fact that does not hold of `value`."""
    data, step = value.data[value.defined], value.pointee_bytes or 1
    if (data % facts["divisor"]).any():
        return "divisor"
    if (
        "range" in facts
        and ((data < facts["range"][0]) | (data > facts["range"][1])).any()
    ):
        return "range"
    for axis in range(len(value.shape)):
        along = np.moveaxis(data, axis + 1, -1)
        runs = along.reshape(-1, facts["constancy"][axis])
        if (runs != runs[:, :1]).any():
            return f"constancy on axis {axis}"
        claims = [(facts["contiguity"][axis], facts["divisibility"][axis])]
        claims += [
            (width, width * step) for width in facts.get("width", [])[axis : axis + 1]
        ]
        for length, divisor in claims:
            runs = along.reshape(-1, length)
            if wrap(runs - runs[:, :1] - np.arange(length) * step, value.bits).any():
                return f"contiguity on axis {axis}"
            if (runs[:, 0] % divisor).any():
                return f"divisibility on axis {axis}"
    return None


@pytest.mark.parametrize("seed", range(4))
def test_no_fact_is_refuted(seed):
    rng, lines, values = random.Random(seed), [], {}
    for _ in range(40):
        values |= Program(rng, lines).results
    command = ["tile-opt", "--tile-print-axis-info", "-o", "/dev/null"]
    printed = subprocess.check_output(command, input="\n".join(lines), text=True)

    long_runs = 0
    for line, text in re.findall(r"line (\d+): (.*)", printed):
        if value := values.pop(int(line), None):
            pairs = re.findall(r"(\w+)=(\[.*?\]|\d+)", text)
            facts = {name: json.loads(fact) for name, fact in pairs}
            assert refute(value, facts) is None, f"{lines[int(line) - 1]}: {text}"
            long_runs += value.defined.any() and max(facts.get("contiguity", [1])) > 1
    assert not values, "every result is printed"
    assert long_runs > 500, "the programs reach the rules that keep runs"

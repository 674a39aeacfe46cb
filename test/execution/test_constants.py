"""An op gives one value, whether a folder or the device computes it, at the edges of each type."""

import itertools
import math

import numpy as np
import pytest

from .device import Device
from .elements import FLOATS, FP8, INTEGERS, cast, edge_values, is_float, width_of
from .kernel import Kernel

INTEGER_OPS = ["addi", "subi", "muli", "shli", "shrsi", "shrui", "maxsi", "minui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui"]
FLOAT_OPS = [f"arith.{name}f" for name in ("add", "sub", "mul", "div", "rem")]
FLOAT_OPS += [f"arith.{a}{b}f" for a in ("max", "min") for b in ("imum", "num")]
FLOAT_OPS += ["tile.maxf", "tile.minf", "math.copysign"]
ROUNDINGS = ["floor", "ceil", "trunc", "round", "roundeven", "absf", "sqrt"]


def make_kernel(element, rows, compute, known):
    """Stores what `compute` gives for each row of operands, of which `known` are constants."""
    k = Kernel()
    source = k.pointer(np.array(rows), element)
    outputs = {}
    for number, row in enumerate(rows):
        operands = [
            k.constant(value.item(), element)
            if place in known
            else k.gather(k.offset(source, number * len(row) + place))[0]
            for place, value in enumerate(row)
        ]
        for label, result in compute(k, *operands).items():
            if label not in outputs:
                blank = cast(np.zeros(len(rows)), result.element)
                outputs[label] = k.pointer(blank, result.element, label)
            k.scatter(result, k.offset(outputs[label], number))
    return k, outputs


def check(device, element, rows, compute):
    """The interpreter folds nothing, and so gives the answers."""
    reference = Device(["--device=interp"], device.folder, device.runner)
    k, outputs = make_kernel(element, rows, compute, ())
    process = reference.launch(k.text(), k.grid, k.arguments)
    assert process.returncode == 0, process.stderr
    answers = {label: reference.read(x, k) for label, x in outputs.items()}
    places = range(len(rows[0]))
    for known in {(), (places[0],), (places[-1],), tuple(places)}:
        k, outputs = make_kernel(element, rows, compute, known)
        for label, output in outputs.items():
            output.buffer.label += f" with the constants {known}"
            output.buffer.expect(answers[label])
        device.check(k)


def pairs(numbers, element):
    return list(itertools.product(cast(numbers, element), repeat=2))


def apply_each(names):
    return lambda k, *operands: {name: k.apply(name, *operands) for name in names}


@pytest.mark.parametrize("element", INTEGERS)
def test_integer_arithmetic(device, element):
    lowest = -(2 ** (width_of(element) - 1))
    rows = pairs([0, 1, -1, -40, width_of(element), lowest], element)
    check(device, element, rows, apply_each([f"arith.{x}" for x in INTEGER_OPS]))
    rows = [(a, b) for a, b in rows if b != 0]
    check(device, element, rows, apply_each(["arith.remsi"]))
    rows = [row for row in rows if row != (lowest, -1)]
    check(device, element, rows, apply_each([f"arith.{x}" for x in DIVISIONS]))


@pytest.mark.parametrize("element", FLOATS)
def test_float_arithmetic(device, element):
    rows = pairs([0.0, -0.0, -1.5, math.inf, -math.inf, math.nan], element)
    check(device, element, rows, apply_each(FLOAT_OPS))
    rows = [(x,) for x in (*edge_values(element), *cast([0.5, -0.5, 1.5], element))]
    check(device, element, rows, apply_each([f"math.{x}" for x in ROUNDINGS]))


def convert(k, x, element):
    """`x` as `element`, by each op that can do that."""
    if is_float(x.element) and is_float(element):
        narrows = cast(0, element).itemsize < cast(0, x.element).itemsize
        widens = cast(0, element).itemsize > cast(0, x.element).itemsize
        names = ["tile.ftof"] + ["arith.truncf"] * narrows + ["arith.extf"] * widens
    elif is_float(x.element):
        names = ["arith.fptosi", "arith.fptoui"]
    else:
        names = ["arith.sitofp", "arith.uitofp"] * (element in FLOATS + FP8)
    return {f"{name} to {element}": k.convert(name, x, element) for name in names}


@pytest.mark.parametrize("element", INTEGERS + FLOATS + FP8)
def test_casts(device, element):
    def compute(k, x):
        results = {}
        for to in sorted({*INTEGERS, *FLOATS, *FP8, "f8E8M0FNU"} - {element}):
            results |= convert(k, x, to)
        if element in FP8:
            wide = k.convert("arith.extf", x, "f32")
            results["there and back"] = k.convert("arith.truncf", wide, element)
        return results

    numbers = [*edge_values(element), *cast([-1, 300, -300, 70000], element)]
    check(device, element, [(x,) for x in numbers], compute)

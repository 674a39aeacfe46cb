"""Integer arithmetic. Every result is exact."""

import operator

import numpy as np
import pytest

from .elements import INTEGERS, cast, operand_pairs, signed, unsigned, width_of
from .kernel import Kernel

ELEMENTS = ["i1", *INTEGERS]
ORDERS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge")}


def each(function, *arrays):
    return np.frompyfunc(function, len(arrays), 1)(*arrays)


def truncating_division(a, b):
    return abs(a) // abs(b) * np.where((a < 0) == (b < 0), 1, -1)


@pytest.mark.parametrize("element", ELEMENTS)
def test_arithmetic_and_comparisons(device, element):
    k = Kernel()
    lhs, rhs = operand_pairs(element)
    x, y = k.input(lhs), k.input(rhs)
    a, b, ua, ub = signed(lhs), signed(rhs), unsigned(lhs), unsigned(rhs)
    answers = {"addi": a + b, "subi": a - b, "muli": a * b}
    answers |= {"andi": a & b, "ori": a | b, "xori": a ^ b}
    answers |= {"maxsi": np.maximum(a, b), "minsi": np.minimum(a, b)}
    answers |= {"maxui": np.maximum(ua, ub), "minui": np.minimum(ua, ub)}
    for name, want in answers.items():
        k.expect(k.apply(f"arith.{name}", x, y), want)
    k.expect(k.compare("eq", x, y), a == b)
    k.expect(k.compare("ne", x, y), a != b)
    for name, order in ORDERS.items():
        k.expect(k.compare(f"s{name}", x, y), order(a, b))
        k.expect(k.compare(f"u{name}", x, y), order(ua, ub))
    k.expect(k.select(k.compare("slt", x, 0), x, y), np.where(a < 0, a, b))
    device.check(k)


@pytest.mark.parametrize("element", INTEGERS)
def test_division(device, element):
    k = Kernel()
    lhs, rhs = operand_pairs(element)
    rhs[(rhs == 0) | ((lhs == np.iinfo(lhs.dtype).min) & (rhs == -1))] = 5
    x, y = k.input(lhs), k.input(rhs)
    a, ua = signed(lhs), unsigned(lhs)
    for divisor, values in [
        (y, rhs),
        (8, cast([8], element)),
        (-3, cast([-3], element)),
    ]:
        b, ub = signed(values), unsigned(values)
        answers = {
            "divsi": truncating_division(a, b),
            "remsi": a - truncating_division(a, b) * b,
        }
        answers |= {"floordivsi": a // b, "ceildivsi": -(-a // b)}
        answers |= {"divui": ua // ub, "remui": ua % ub, "ceildivui": -(-ua // ub)}
        for name, want in answers.items():
            k.expect(
                k.apply(f"arith.{name}", x, divisor), want, f"{name} by {values[-1]}"
            )
    device.check(k)


@pytest.mark.parametrize("size", [32, 1024])
@pytest.mark.parametrize("name", ["divsi", "remui", "floordivsi"])
def test_divisor_past_the_edge(device, name, size):
    """Compiled code pads with zero, which must not cost the store its bounds check."""
    k = Kernel()
    a, b = np.arange(100, 119, dtype=np.int32), np.arange(1, 20, dtype=np.int32)
    x, y = (k.load(k.tiles(k.array(x), [size], ""), [0])[0] for x in (a, b))
    output = k.output(a % b if name == "remui" else a // b)
    k.store(k.apply(f"arith.{name}", x, y), k.tiles(output, [size], ""), [0])
    device.check(k)


@pytest.mark.parametrize("element", INTEGERS)
def test_bits_and_wide_results(device, element):
    k = Kernel()
    width = width_of(element)
    lhs, rhs = operand_pairs(element)
    a, b, ua, ub = signed(lhs), signed(rhs), unsigned(lhs), unsigned(rhs)
    amount = ub % width
    x, y, n = k.input(lhs), k.input(rhs), k.input(cast(amount, element))
    k.expect(k.apply("arith.shli", x, n), a << amount)
    k.expect(k.apply("arith.shrsi", x, n), a >> amount)
    k.expect(k.apply("arith.shrui", x, n), ua >> amount)
    past = np.minimum(ub, width)
    k.expect(k.apply("arith.shli", x, y), a << past)
    k.expect(k.apply("arith.shrsi", x, y), a >> past)
    k.expect(k.apply("arith.shrui", x, y), ua >> past)
    k.expect(k.apply("math.ipowi", x, n), a**amount)
    k.expect(k.apply("math.absi", x), abs(a))
    k.expect(k.apply("math.ctpop", x), each(int.bit_count, ua))
    k.expect(k.apply("math.ctlz", x), width - each(int.bit_length, ua))
    k.expect(
        k.apply("math.cttz", x), each(int.bit_count, (ua - 1) & ~ua & (2**width - 1))
    )
    for name, product in [("mulsi", a * b), ("mului", ua * ub)]:
        low, high = k.emit(
            f"arith.{name}_extended {x}, {y} : {x.type}", *k.copies([x, x])
        )
        k.expect(low, product)
        k.expect(high, product >> width)
    total, carry = k.fresh(element, x.shape), k.fresh("i1", x.shape)
    k.emit(f"arith.addui_extended {x}, {y} : {x.type}, {carry.type}", total, carry)
    k.expect(total, ua + ub)
    k.expect(carry, (ua + ub) >> width)
    k.expect(
        k.apply("arith.addi", x, y, flags="overflow<nsw>"),
        a + b,
        where=a + b == signed(lhs + rhs),
    )
    k.expect(
        k.apply("arith.muli", x, y, flags="overflow<nuw>"),
        a * b,
        where=ua * ub < 2**width,
    )
    device.check(k)


def test_scalar_parameters(device):
    k = Kernel()
    numbers = {"i1": 1, "i8": -128, "i16": -300, "i32": 2**31 - 1, "i64": -(2**62) - 1}
    numbers |= {"f16": 1.5, "bf16": -2.5, "f32": 2.0**-140, "f64": 0.1}
    for element, number in numbers.items():
        k.expect(k.scalar(number, element), number, element)
    k.expect(k.scalar(0, "i1"), 0, "false")
    device.check(k)


def test_index_has_64_bits(device):
    k = Kernel()
    values = np.array([0, 1, -1, 2**31 - 1, -(2**31), 77, -5, 65536], np.int32)
    for name, wide in [
        ("index_cast", signed(values)),
        ("index_castui", unsigned(values)),
    ]:
        index = k.convert(f"arith.{name}", k.input(values), "index")
        index = k.apply("arith.muli", index, 1 << 20)
        k.expect(k.convert(f"arith.{name}", index, "i64"), wide << 20)
        k.expect(k.convert(f"arith.{name}", k.apply("arith.addi", index, 7), "i16"), 7)
    device.check(k)


@pytest.mark.gpu_only
def test_inline_ptx(device):
    k = Kernel()
    lhs, rhs = operand_pairs("i32")
    x, y = k.input(lhs), k.input(rhs)
    ptx = "mul.hi.u32 $0, $2, $3; sub.s32 $1, $2, $3;"
    types = f"({x.type}, {x.type})"
    text = f'tile.inline_ptx pure "{ptx}"({x}, {y}) : {types} -> {types}'
    high, difference = k.emit(text, *k.copies([x, x]))
    k.expect(high, unsigned(lhs) * unsigned(rhs) >> 32)
    k.expect(difference, lhs - rhs)
    device.check(k)

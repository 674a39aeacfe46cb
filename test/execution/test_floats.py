"""Float arithmetic. IEEE operations are exact; each function states its bound."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from .elements import (
    FLOATS,
    IEEE_MODES,
    cast,
    float_limits,
    normal,
    operand_pairs,
    round_all,
)
from .kernel import Kernel

# Half-precision functions run in f32. The others have the CUDA C++ Programming Guide's largest
# bound for these functions, and for f64 one more for NumPy's own error.
FUNCTION_ULPS = {"f16": 1, "bf16": 1, "f32": 4, "f64": 6}


def exact_root(value):
    """A fraction that rounds as the square root of `value` does, in every mode."""
    scaled = int(value * 4**700)
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2**701)


# For each op: its function on fractions, and on floats for the special values.
IEEE_OPS = {
    "addf": (operator.add, np.add),
    "subf": (operator.sub, np.subtract),
    "mulf": (operator.mul, np.multiply),
    "divf": (operator.truediv, np.divide),
    "sqrt": (exact_root, np.sqrt),
    "fma": (lambda a, b, c: a * b + c, lambda a, b, c: a.astype(np.longdouble) * b + c),
}


def exact_results(name, operands, mode):
    """Fractions, or floats where the result is zero, infinite or NaN."""
    exact, inexact = IEEE_OPS[name]
    results = inexact(*operands)
    if mode == "negative_inf" and name in ("addf", "subf", "fma"):
        # Rounding down, a sum of opposite signs that is exactly zero is -0.
        negated = [
            x if name == "fma" and i == 1 else -x for i, x in enumerate(operands)
        ]
        results = -inexact(*negated)
    results = results.astype(np.float64).astype(object)
    defined = np.isfinite(operands).all(axis=0)
    defined &= {"divf": operands[-1] != 0, "sqrt": operands[0] >= 0}.get(name, True)
    for i in np.flatnonzero(defined):
        results[i] = exact(*(Fraction(x[i]) for x in operands)) or results[i]
    return results


def flushed(values):
    return np.where(np.abs(values) < 2.0**-126, np.copysign(0, values), values)


def three_operands(kernel, element):
    """Tiles, and their values as f64."""
    lhs, rhs = operand_pairs(element)
    # The last addends cancel the rounded product, which leaves just the error of that rounding.
    addend = np.concatenate([np.roll(rhs, 5)[:384], -(lhs * rhs)[384:]])
    arrays = [lhs, rhs, addend]
    return [kernel.input(x) for x in arrays], [x.astype(np.float64) for x in arrays]


def count_operands(name):
    return {"sqrt": 1, "fma": 3}.get(name, 2)


@pytest.mark.parametrize("element", FLOATS)
def test_rounding_modes(device, element):
    k = Kernel()
    tiles, values = three_operands(k, element)
    for name in IEEE_OPS:
        count = count_operands(name)
        for mode in IEEE_MODES:
            want = round_all(exact_results(name, values[:count], mode), element, mode)
            k.expect(
                k.apply(f"tile.{name}", *tiles[:count], flags=f"rounding<{mode}>"), want
            )
            if mode == "nearest_even":
                k.expect(
                    k.apply(
                        f"{'arith' if count == 2 else 'math'}.{name}", *tiles[:count]
                    ),
                    want,
                )
    device.check(k)


def test_flush_to_zero(device):
    k = Kernel()
    tiles, values = three_operands(k, "f32")
    values = [flushed(x) for x in values]
    for name in IEEE_OPS:
        count = count_operands(name)
        for mode in IEEE_MODES:
            exact = exact_results(name, values[:count], mode)
            want = flushed(round_all(exact, "f32", mode))
            result = k.apply(
                f"tile.{name}", *tiles[:count], flags=f"rounding<{mode}> flush_to_zero"
            )
            # Whether a result that rounds up to the least normal number is flushed is left open.
            k.expect(result, want, where=(want == 0) | ~(abs(exact) < 2.0**-126))
    a, b, _ = values
    k.expect(
        k.apply("tile.maxf", *tiles[:2], flags="flush_to_zero"), greater(a, b, np.fmax)
    )
    result = k.apply("tile.minf", *tiles[:2], flags="propagate_nan flush_to_zero")
    k.expect(result, -greater(-a, -b, np.maximum))
    k.expect(
        k.apply("tile.rsqrt", tiles[0], flags="flush_to_zero"), 1 / np.sqrt(a), ulps=2
    )
    powers = np.linspace(-140.25, -118, 64, dtype=np.float32)
    result = k.apply("tile.exp2", k.input(powers), flags="flush_to_zero")
    want = flushed(np.exp2(powers.astype(np.float64)))
    k.expect(result, want, bound=want * 2**-22)
    device.check(k)


def greater(a, b, choose):
    """The greater value, where -0 is below +0."""
    return np.where((a == 0) & (b == 0), a + b, choose(a, b))


@pytest.mark.parametrize("element", FLOATS)
def test_exact_functions(device, element):
    k = Kernel()
    (x, y, _), (a, b, _) = three_operands(k, element)
    for name, choose, flags in [
        ("imumf", np.maximum, "propagate_nan"),
        ("numf", np.fmax, ""),
    ]:
        for side, want in [
            ("max", greater(a, b, choose)),
            ("min", -greater(-a, -b, choose)),
        ]:
            k.expect(k.apply(f"tile.{side}f", x, y, flags=flags), want)
            # Upstream lets maxnumf and minnumf give either of two zeros.
            k.expect(
                k.apply(f"arith.{side}{name}", x, y), want, bound=None if flags else 0
            )
    k.expect(k.apply("arith.negf", x), -a)
    k.expect(k.apply("arith.remf", x, y), np.fmod(a, b))
    k.expect(k.apply("math.absf", x), abs(a))
    k.expect(k.apply("math.copysign", x, y), np.copysign(a, b))
    away = np.copysign(np.trunc(abs(a)) + (abs(a) % 1 >= 0.5), a)
    wholes = {"ceil": np.ceil(a), "floor": np.floor(a), "trunc": np.trunc(a)}
    for name, want in (wholes | {"round": away, "roundeven": np.rint(a)}).items():
        k.expect(k.apply(f"math.{name}", x), want)
    low, high = (k.constant(limit, element, x.shape) for limit in (-0.5, 2))
    clamped = k.op(f"math.clampf {x} to [{low}, {high}] : {x.type}", element, x.shape)
    k.expect(clamped, np.clip(a, -0.5, 2), where=~np.isnan(a))
    device.check(k)


@pytest.mark.parametrize("element", FLOATS)
def test_comparisons(device, element):
    k = Kernel()
    (x, y, _), (a, b, _) = three_operands(k, element)
    unordered = np.isnan(a) | np.isnan(b)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, name)(a, b)
        k.expect(k.compare(f"o{name}", x, y), holds & ~unordered)
        k.expect(k.compare(f"u{name}", x, y), holds | unordered)
    k.expect(k.compare("ord", x, y), ~unordered)
    k.expect(k.compare("uno", x, y), unordered)
    classes = {"isnan": np.isnan(a), "isinf": np.isinf(a), "isfinite": np.isfinite(a)}
    classes["isnormal"] = np.isfinite(a) & (abs(a) >= 2.0 ** float_limits(element)[1])
    for name, want in classes.items():
        k.expect(k.apply(f"math.{name}", x, element="i1"), want)
    device.check(k)


FUNCTIONS = {
    name: getattr(np, name)
    for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh", "cbrt"]
}
FUNCTIONS |= {
    name: getattr(np, name)
    for name in ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p"]
}
FUNCTIONS |= {
    f"a{name}": getattr(np, f"arc{name}")
    for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]
}
FUNCTIONS |= {"erf": np.vectorize(math.erf), "erfc": np.vectorize(math.erfc)}
FUNCTIONS |= {"rsqrt": lambda x: 1 / np.sqrt(x)}


@pytest.mark.parametrize("element", FLOATS)
def test_functions(device, element):
    k = Kernel()
    ulps = FUNCTION_ULPS[element]
    special = [0, -0.0, 1, -1, 2, 0.5, np.inf, -np.inf, np.nan, 2**-12, 9, -9]
    lhs = cast(np.concatenate([special, normal(116, "f64") * 2]), element)
    rhs = np.roll(lhs, 3)
    x, y, a, b = (
        k.input(lhs),
        k.input(rhs),
        lhs.astype(np.float64),
        rhs.astype(np.float64),
    )

    def expect(result, want):
        k.expect(result, round_all(want, element), ulps=ulps)

    for name, function in FUNCTIONS.items():
        expect(k.apply(f"math.{name}", x), function(a))
    for name in ("exp", "exp2", "rsqrt", "tanh"):
        expect(k.apply(f"tile.{name}", x), FUNCTIONS[name](a))
    expect(k.apply("math.atan2", x, y), np.arctan2(a, b))
    expect(k.apply("math.powf", x, y), np.power(a, b))
    sine, cosine = k.emit(f"math.sincos {x} : {x.type}", *k.copies([x, x]))
    expect(sine, np.sin(a))
    expect(cosine, np.cos(a))
    powers = (np.arange(128) % 7 - 3).astype(np.int32)
    n = k.input(powers)
    expect(
        k.op(f"math.fpowi {x}, {n} : {x.type}, {n.type}", element, x.shape), a**powers
    )
    device.check(k)


def test_approximations(device):
    """The bounds are those of the PTX ISA, for arguments of ordinary size."""
    k = Kernel()
    lhs, rhs = normal(256, "f32") * 2, abs(normal(256, "f32", 1)) + np.float32(0.01)
    x, y, a, b = (
        k.input(lhs),
        k.input(rhs),
        lhs.astype(np.float64),
        rhs.astype(np.float64),
    )
    k.expect(k.apply("tile.divf", x, y, flags="rounding<full>"), a / b, ulps=2)
    for flags in ("rounding<approx>", "rounding<approx> flush_to_zero"):
        k.expect(k.apply("tile.divf", x, y, flags=flags), a / b, ulps=2)
        k.expect(k.apply("tile.sqrt", y, flags=flags), np.sqrt(b), ulps=2)
        k.expect(k.apply("tile.rsqrt", y, flags=flags), b**-0.5, ulps=3)
        k.expect(k.apply("tile.exp2", x, flags=flags), np.exp2(a), ulps=3)
        k.expect(k.apply("tile.exp", x, flags=flags), np.exp(a), ulps=3 + 2 * abs(a))
        k.expect(
            k.apply("tile.tanh", x, flags=flags),
            np.tanh(a),
            bound=2**-10 * abs(np.tanh(a)),
        )
    device.check(k)


def test_product_and_sum_round_separately(device):
    k = Kernel()
    (x, y, z), (a, b, c) = three_operands(k, "f32")
    product = (a * b).astype(np.float32)
    k.expect(
        k.apply("arith.addf", k.apply("arith.mulf", x, y), z),
        product + c.astype(np.float32),
    )
    device.check(k)


@pytest.mark.parametrize("element", ["f32", "f64"])
def test_round_next_to_a_half(device, element):
    """Adding a half, rounded to nearest, would get the first and the last wrong."""
    kind = np.float32 if element == "f32" else np.float64
    whole = 2.0 ** np.finfo(kind).nmant
    values = kind([np.nextafter(kind(0.5), kind(0)), 2.5, whole - 0.5, whole + 1])
    want = np.array([0, 3, whole, whole + 1])
    k = Kernel()
    k.expect(k.apply("math.round", k.input(np.r_[values, -values])), np.r_[want, -want])
    device.check(k)

"""Lowered scalar ops against exact arithmetic. sm_80 takes the integer paths, sm_90 the
GPU's own conversions."""

import math
import operator
import random
import shutil
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from exact_floats import FORMATS, MODES
from scalar_kernel import run_ops

needs_gpu = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs a GPU")
ARITH_MODES = [
    "to_nearest_even",
    "toward_zero",
    "downward",
    "upward",
    "to_nearest_away",
]


@pytest.fixture(
    params=[
        pytest.param((device, arch), id=f"{device}-{arch}", marks=marks)
        for device, marks in [("sim", []), ("gpu", [needs_gpu])]
        for arch in ["sm_80", "sm_90a"]
    ]
)
def run(request, tmp_path):
    return partial(run_ops, tmp_path, *request.param)


def check(results, ops, rows, answers):
    """`answers` maps each op to a function from operand bits to result bits."""
    for op, type in ops.items():
        canonical = FORMATS[type].canonical if type in FORMATS else int
        wrong = [
            (list(map(hex, row)), hex(found), wanted)
            for row, found in zip(rows, results[op], strict=True)
            if canonical(found) != (wanted := answers[op](*row))
        ]
        assert not wrong, f"{op}: {len(wrong)} wrong, such as {wrong[:3]}"


def hard_values(format):
    """Every value of a small type. Otherwise limits, and each narrower type's ties with
    their neighbours, which is where rounding twice shows."""
    if format.width <= 8:
        return list(range(1 << format.width))
    generator = random.Random(format.name)
    codes = {0, 1, format.largest, format.largest + 1, format.largest + 2}
    for other in FORMATS.values():
        limits = [0, 1, (1 << other.fraction_bits) - 1, other.largest - 1]
        for code in [*limits, *(generator.randrange(other.largest) for _ in range(6))]:
            low, high = (
                Fraction(other.decode(c << other.padding)) for c in (code, code + 1)
            )
            for value in (low, (low + high) / 2, high + (high - low) / 2):
                near = format.encode(value) >> format.padding
                codes |= {max(near - 1, 0), near, near + 1}
    return [
        (code | sign) << format.padding
        for code in sorted(codes)
        for sign in (0, format.sign_bit)
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_float_to_float(run, name):
    source, ops, answers = FORMATS[name], {}, {}
    for target in FORMATS.values():
        for mode, arith_mode in zip(MODES, ARITH_MODES, strict=True):
            if target is source:
                continue
            op = f"tile.ftof %x0 rounding<{mode}> : {name} -> {target.name}"
            if name == "f32" and target.width == 16:
                op = f"arith.truncf %x0 {arith_mode} : {name} to {target.name}"
            ops[op] = target.name
            answers[op] = lambda x, target=target, mode=mode: target.encode(
                source.decode(x), mode, saturate=target.width <= 8
            )
    rows = [[bits] for bits in hard_values(source)]
    check(run([name], rows, ops), ops, rows, answers)


@pytest.mark.parametrize(
    "source, target", [("f32", "f8E4M3FN"), ("bf16", "f8E5M2"), ("f8E4M3FN", "f32")]
)
def test_paired_casts_keep_their_order(run, source, target):
    values = hard_values(FORMATS[source])
    rows = [random.Random(n).choices(values, k=3) for n in range(64)]
    ops = {f"tile.ftof %x{n} : {source} -> {target}": target for n in range(3)}
    answers = {
        op: lambda *x, n=n: FORMATS[target].encode(
            FORMATS[source].decode(x[n]), saturate=target != "f32"
        )
        for n, op in enumerate(ops)
    }
    check(run([source] * 3, rows, ops), ops, rows, answers)


def test_exponent_only_floats(run):
    f32 = FORMATS["f32"]

    def narrow(bits, up):
        size = abs(f32.decode(bits))
        if size == 0 or not math.isfinite(size):
            return 255 if math.isnan(size) else 254 * bool(size)
        fraction, exponent = math.frexp(size)
        return min(max(exponent + 126 + (up and fraction > 0.5), 0), 254)

    down, up = (
        f"tile.ftof %x0 rounding<{mode}> : f32 -> f8E8M0FNU"
        for mode in ("zero", "positive_inf")
    )
    widen = "arith.extf %x1 : f8E8M0FNU to f32"
    ops = {down: "f8E8M0FNU", up: "f8E8M0FNU", widen: "f32"}
    answers = {
        down: lambda x, _: narrow(x, False),
        up: lambda x, _: narrow(x, True),
        widen: lambda _, code: f32.encode(
            2.0 ** (code - 127) if code < 255 else math.nan
        ),
    }
    rows = [
        [bits, n % 256]
        for n, bits in enumerate([*hard_values(f32), 1 << 22, 1 + (1 << 22)])
    ]
    check(run(["f32", "f8E8M0FNU"], rows, ops), ops, rows, answers)


def signed(bits, width):
    return bits - (bits >> width - 1 << width)


@pytest.mark.parametrize("width", [1, 8, 16, 32, 64])
def test_integer_to_float(run, width):
    ops, answers = {}, {}
    for target in FORMATS.values():
        for op, read in [("sitofp", partial(signed, width=width)), ("uitofp", int)]:
            text = f"arith.{op} %x0 : i{width} to {target.name}"
            ops[text] = target.name
            answers[text] = lambda x, target=target, read=read: target.encode(read(x))
    ties = [
        (1 << top) + (1 << top >> precision) * odd
        for top in range(width)
        for precision in (3, 4, 8, 11, 24)
        for odd in (1, 3)
        if top % 4 != 2
    ]
    values = {
        sign * (tie + step) % (1 << width)
        for tie in ties
        for step in (-1, 0, 1)
        for sign in (1, -1)
    }
    rows = [[value] for value in sorted(values)]
    check(run([f"i{width}"], rows, ops), ops, rows, answers)


@pytest.mark.parametrize("name", ["f64", "f32", "bf16", "f8E5M2"])
def test_saturating_float_to_integer(run, name):
    source, ops, answers = FORMATS[name], {}, {}

    def answer(bits, width, is_signed):
        value, low = source.decode(bits), -(is_signed << width - 1)
        high = low + (1 << width) - 1
        return (
            0 if math.isnan(value) else int(min(max(value, low), high)) % (1 << width)
        )

    for width in (1, 4, 8, 32, 64):
        for is_signed, word in enumerate(["unsigned", "signed"]):
            op = f"tile.ftoi %x0 {word} saturating : {name} -> i{width}"
            ops[op] = f"i{width}"
            answers[op] = partial(answer, width=width, is_signed=is_signed)
    limits = [
        source.encode(sign * 2**n)
        for n in (0, 3, 4, 7, 8, 31, 32, 63, 64)
        for sign in (1, -1)
    ]
    rows = [[bits] for bits in hard_values(source) + limits]
    check(run([name], rows, ops), ops, rows, answers)


@pytest.mark.parametrize("name", FORMATS)
def test_rounded_arithmetic(run, name):
    format, ops, answers = FORMATS[name], {}, {}
    functions = {
        "addf %x0, %x1": lambda x, y, _: x + y,
        "subf %x0, %x1": lambda x, y, _: x - y,
        "mulf %x0, %x1": lambda x, y, _: x * y,
        "divf %x0, %x1": lambda x, y, _: x / y,
        "fma %x0, %x1, %x2": lambda x, y, z: x * y + z,
    }

    def answer(*row, function, mode):
        value = function(*(Fraction(format.decode(bits)) for bits in row))
        return format.encode(value or (-0.0 if mode == "negative_inf" else 0.0), mode)

    for text, function in functions.items():
        spellings = {f"{'math' if 'fma' in text else 'arith'}.{text}": MODES[0]}
        if name in ("f64", "f32", "f16", "bf16"):
            spellings |= {f"tile.{text} rounding<{mode}>": mode for mode in MODES[1:4]}
        for op, mode in spellings.items():
            ops[f"{op} : {name}"] = name
            answers[f"{op} : {name}"] = partial(answer, function=function, mode=mode)
    values = [
        bits for bits in hard_values(format) if 0 < abs(format.decode(bits)) < math.inf
    ]
    generator = random.Random(0)
    rows = [generator.choices(values, k=3) for _ in range(200)]
    # 1.5 * (1 + ulp) is a tie, which only the tiny addend breaks.
    tie = [format.encode(1.5), format.encode(1) + (1 << format.padding)]
    rows += [[*tie, (1 | sign) << format.padding] for sign in (0, format.sign_bit)]
    check(run([name] * 3, rows, ops), ops, rows, answers)


def hardest_dividends(divisor):
    """Significands whose quotients by the odd significand `divisor` are nearly ties."""
    for scale in (2**24, 2**25):
        for miss in (-3, -1, 1, 3):
            dividend = miss * pow(scale, -1, divisor) % divisor
            yield dividend if dividend >= 2**23 else dividend + divisor


def test_divisions_that_share_a_divisor(run):
    f32, generator = FORMATS["f32"], random.Random(0)
    rows = []
    for n in range(600):
        divisor = generator.randrange(2**23 + 1, 2**24, 2) if n % 9 else 2**24 - 1
        # Exponents reach past both ends of the range in which the reciprocal is used.
        top, bottom = (2.0 ** (generator.randrange(-140, 128) - 24) for _ in "xd")
        values = [x * top for x in hardest_dividends(divisor)] + [divisor * bottom]
        rows.append([f32.encode(value) for value in values])
    special = [0.0, -0.0, math.inf, -math.inf, math.nan, 1e-45, 3e38, -3.0, 3.0]
    rows += [
        np.float32([x, *[-1.5] * 7, d]).view(np.uint32).tolist()
        for x in special
        for d in special
    ]

    def answer(*row, n):
        # Rounding to f64 first is harmless, as it has over twice the precision.
        with np.errstate(all="ignore"):
            return f32.encode(
                float(np.float64(f32.decode(row[n])) / f32.decode(row[8]))
            )

    ops = {f"arith.divf %x{n}, %x8 : f32": "f32" for n in range(8)}
    answers = {op: partial(answer, n=n) for n, op in enumerate(ops)}
    check(run(["f32"] * 9, rows, ops), ops, rows, answers)


@pytest.mark.parametrize("name", FORMATS)
def test_exact_functions(run, name):
    format = FORMATS[name]

    def extremum(choose, propagate):
        def function(*pair):
            numbers = [x for x in pair if not math.isnan(x)]
            if len(numbers) < 1 + propagate:
                return math.nan
            return choose(numbers, key=lambda x: (x, math.copysign(1, x)))

        return function

    def integral(function):
        return lambda x, _: (
            math.copysign(function(Fraction(x)), x) if math.isfinite(x) else x
        )

    floats = {
        "arith.negf %x0": lambda x, _: -x,
        "math.absf %x0": lambda x, _: abs(x),
        "math.copysign %x0, %x1": math.copysign,
        "arith.maximumf %x0, %x1": extremum(max, True),
        "arith.minimumf %x0, %x1": extremum(min, True),
        "arith.maxnumf %x0, %x1": extremum(max, False),
        "arith.minnumf %x0, %x1": extremum(min, False),
        "arith.remf %x0, %x1": lambda x, y: (
            math.fmod(x, y) if y and math.isfinite(x) else math.nan
        ),
        "math.floor %x0": integral(math.floor),
        "math.ceil %x0": integral(math.ceil),
        "math.trunc %x0": integral(math.trunc),
        "math.roundeven %x0": integral(round),
        "math.round %x0": integral(lambda x: math.floor(abs(x) + Fraction(1, 2))),
    }
    tests = {
        "arith.cmpf olt, %x0, %x1": operator.lt,
        "arith.cmpf uge, %x0, %x1": lambda x, y: not x < y,
        "arith.cmpf une, %x0, %x1": operator.ne,
        "math.isnan %x0": lambda x, _: math.isnan(x),
        "math.isinf %x0": lambda x, _: math.isinf(x),
        "math.isfinite %x0": lambda x, _: math.isfinite(x),
        "math.isnormal %x0": lambda x, _: 2.0**format.min_exponent <= abs(x) < math.inf,
    }
    ops, answers = {}, {}
    for table, type, encode in [(floats, name, format.encode), (tests, "i1", int)]:
        for op, function in table.items():
            ops[f"{op} : {name}"] = type
            answers[f"{op} : {name}"] = lambda *row, function=function, encode=encode: (
                encode(function(*map(format.decode, row)))
            )
    values = hard_values(format)
    special = [*values[:2], *values[-4:], format.encode(-0.0), format.encode(2.5)]
    rows = [[x, y] for x in special for y in special]
    rows += [[x, random.Random(x).choice(values)] for x in values]
    check(run([name] * 2, rows, ops), ops, rows, answers)


@pytest.mark.parametrize("width", [8, 32, 64])
def test_integer_ops(run, width):
    def power(base, exponent):
        return (
            pow(base, abs(exponent), 1 << width)
            if exponent >= 0 or abs(base) == 1
            else 0
        )

    functions = {
        "arith.floordivsi %x0, %x1": operator.floordiv,
        "arith.ceildivsi %x0, %x1": lambda x, y: -(-x // y),
        "arith.ceildivui %x0, %x1": lambda x, y: -(-(x % 2**width) // (y % 2**width)),
        "math.ipowi %x0, %x1": power,
        "math.absi %x0": lambda x, _: abs(x),
        "math.ctlz %x0": lambda x, _: width - (x % 2**width).bit_length(),
        "math.ctpop %x0": lambda x, _: (x % 2**width).bit_count(),
    }
    ops = {f"{op} : i{width}": f"i{width}" for op in functions}
    answers = {
        op: lambda x, y, function=function: (
            function(signed(x, width), signed(y, width)) % 2**width
        )
        for op, function in zip(ops, functions.values(), strict=True)
    }
    half = 2 ** (width - 1)
    values = [-half, 1 - half, -7, -2, -1, 0, 1, 2, 3, 7, half - 1]
    pairs = [(x, y) for x in values for y in values if y and (x, y) != (-half, -1)]
    rows = [[x % 2**width, y % 2**width] for x, y in pairs]
    check(run([f"i{width}"] * 2, rows, ops), ops, rows, answers)


@pytest.mark.parametrize("name", ["f64", "f32", "f16", "bf16"])
def test_library_functions(run, name):
    format = FORMATS[name]
    unary = "acos asin asinh atan atanh cbrt cos cosh erf erfc exp exp2 expm1 log log10 log1p log2 sin sinh sqrt tan tanh"
    functions = {
        f"math.{f} %x0 : {name}": lambda x, _, f=f: getattr(math, f)(x)
        for f in unary.split()
    }
    functions |= {
        f"math.acosh %x1 : {name}": lambda _, y: math.acosh(y),
        f"math.rsqrt %x0 : {name}": lambda x, _: x**-0.5,
        f"math.atan2 %x0, %x1 : {name}": math.atan2,
        f"math.powf %x0, %x1 : {name}": math.pow,
        f"math.fpowi %x0, %x2 : {name}, i8": lambda x, _: x**-3,
        f"math.fpowi %x0, %x3 : {name}, i64": lambda x, _: x**-3,
    }
    rows = [
        [format.encode(n / 37), format.encode(1 + n / 7), 2**8 - 3, 2**64 - 3]
        for n in range(5, 37)
    ]
    results = run([name, name, "i8", "i64"], rows, dict.fromkeys(functions, name))
    # CUDA documents at most 5 ulp for these; the halves are rounded from f32.
    tolerance = (5 if format.width > 16 else 1) * 2.0**-format.fraction_bits
    for op, function in functions.items():
        wanted = [function(*map(format.decode, row[:2])) for row in rows]
        assert list(map(format.decode, results[op])) == pytest.approx(
            wanted, rel=tolerance, abs=0
        ), op

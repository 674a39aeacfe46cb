"""Element types as NumPy sees them, test data, and exact rounding."""

import math
from fractions import Fraction
from functools import cache

import ml_dtypes
import numpy as np

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
    "tf32": np.float32,
}
INTEGERS = ["i8", "i16", "i32", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
FP8 = ["f8E4M3FN", "f8E5M2"]
IEEE_MODES = ["nearest_even", "zero", "negative_inf", "positive_inf"]


def element_of(array):
    if array.dtype.kind == "u":
        return f"i{array.itemsize * 8}"
    return next(name for name, dtype in DTYPES.items() if array.dtype == dtype)


def is_float(element):
    return not element.startswith("i")


def bytes_of(element):
    return np.dtype(DTYPES[element]).itemsize


def width_of(integer):
    return int(integer[1:])


def cast(values, element):
    """Floats are rounded by NumPy, and integers of any size wrap."""
    if is_float(element):
        return np.asarray(values, np.float64).astype(DTYPES[element])
    wrapped = np.frompyfunc(int, 1, 1)(np.asarray(values, object)) % 2 ** width_of(
        element
    )
    return np.asarray(wrapped, np.uint64).astype(DTYPES[element])


def unsigned(array):
    """As Python integers, which never overflow."""
    return array.astype(np.uint64).astype(object) % 2 ** width_of(element_of(array))


def signed(array):
    half = 2 ** (width_of(element_of(array)) - 1)
    return (unsigned(array) + half) % (2 * half) - half


def small(shape, element, seed=0, limit=3):
    """Whole numbers up to `limit` in size, so that sums and products are exact in any order."""
    values = np.random.default_rng(seed).integers(-limit, limit + 1, shape)
    return (
        values > 0
        if element == "i1"
        else values.astype(np.float32).astype(DTYPES[element])
    )


def normal(shape, element, seed=0):
    return cast(np.random.default_rng(seed).standard_normal(shape), element)


def random_bits(shape, element, seed=0):
    """Every value is as likely as any other; floats include NaNs and subnormal numbers."""
    if element == "i1":
        return small(shape, element, seed)
    raw = np.random.default_rng(seed).bytes(int(np.prod(shape)) * bytes_of(element))
    if element == "tf32":
        raw = (np.frombuffer(raw, np.uint32) >> 13 << 13).tobytes()
    return np.frombuffer(raw, DTYPES[element]).reshape(shape).copy()


@cache
def float_limits(element):
    """The number of fraction bits, the exponent of the least normal number, and the largest."""
    if element == "tf32":
        return 10, -126, (2 - 2**-10) * 2.0**127
    info = ml_dtypes.finfo(DTYPES[element])
    return int(info.nmant), int(info.minexp), float(info.max)


def edge_values(element):
    """Sixteen values at the edges of the type."""
    if not is_float(element):
        bits = width_of(element)
        half = 2 ** (bits - 1)
        edges = [
            0,
            1,
            2,
            3,
            7,
            -1,
            -2,
            -7,
            bits - 1,
            bits,
            half - 1,
            half - 2,
            -half,
            1 - half,
        ]
        return cast([*edges, half // 2, half // 3], element)
    digits, exponent, largest = float_limits(element)
    tiny, least = 2.0**exponent, 2.0 ** (exponent - digits)
    either_sign = [0.0, least, 1.0, largest, math.inf]
    rest = [math.nan, tiny, -1.5 * tiny, tiny - least, 1 + 2.0**-digits, 2.5]
    return cast(either_sign + [-value for value in either_sign] + rest, element)


def operand_pairs(element):
    """Two arrays of 512 values: every pair of edge values, and then ordinary ones."""
    edges = edge_values(element)
    ordinary = normal if is_float(element) else random_bits
    return (
        np.concatenate([np.repeat(edges, 16), ordinary(256, element, 1)]),
        np.concatenate([np.tile(edges, 16), ordinary(256, element, 2)]),
    )


def spacing(values, element):
    """One unit in the last place at each of `values`."""
    digits, exponent, _ = float_limits(element)
    finite = np.maximum(np.abs(np.nan_to_num(values)), 2.0**exponent)
    return np.ldexp(1.0, np.frexp(finite)[1] - 1 - digits)


@cache
def round_exactly(value, element, mode):
    """Rounds a non-zero Fraction or integer as IEEE 754 does, and gives a Python float."""
    digits, least_exponent, largest = float_limits(element)
    size = abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, least_exponent) - digits)
    away = "negative_inf" if value < 0 else "positive_inf"
    to_whole = {
        "nearest_even": round,
        "nearest_away": lambda units: math.floor(units + Fraction(1, 2)),
        away: math.ceil,
    }.get(mode, math.floor)
    size = to_whole(size / unit) * unit
    if size > largest:
        size = largest if to_whole is math.floor else math.inf
    return -float(size) if value < 0 else float(size)


def round_all(values, element, mode="nearest_even"):
    """`round_exactly` on each value; zeros, infinities and NaNs stay."""
    rounded = [
        round_exactly(value, element, mode)
        if 0 < abs(value) < math.inf
        else float(value)
        for value in np.ravel(values).tolist()
    ]
    return np.reshape(rounded, np.shape(values))

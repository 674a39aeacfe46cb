"""Conversions between element types. Every result is exact."""

import numpy as np
import pytest

from .elements import (
    DTYPES,
    FLOATS,
    FP8,
    IEEE_MODES,
    INTEGERS,
    bytes_of,
    cast,
    edge_values,
    float_limits,
    normal,
    random_bits,
    round_all,
    signed,
    unsigned,
    width_of,
)
from .kernel import Kernel

ALL_FLOATS = [*FLOATS, "tf32", *FP8]
UPSTREAM_MODES = [
    "to_nearest_even",
    "toward_zero",
    "downward",
    "upward",
    "to_nearest_away",
]


def hard_floats(element):
    """256 values: all of them for fp8, and otherwise many on or beside another type's ties."""
    if element in FP8:
        return np.arange(256, dtype=np.uint8).view(DTYPES[element])
    near_ties = []
    for narrow in ("f32", "f16", "bf16", "f8E4M3FN", "f8E5M2"):
        digits, exponent, largest = float_limits(narrow)
        half = 2.0 ** -(digits + 1)
        ties = [
            1 + half,
            -1 - 3 * half,
            2.0**exponent * half,
            largest * (1 + half / (2 - 2 * half)),
        ]
        last_place = 2.0 ** -float_limits(element)[0]
        near_ties += [
            tie * (1 + step * last_place) for tie in ties for step in (-1, 0, 1)
        ]
    scaled = normal(116, "f64") * 2.0 ** (np.arange(116) % 40 - 24)
    values = cast(round_all(np.concatenate([near_ties, scaled]), element), element)
    return np.concatenate([edge_values(element), values, random_bits(64, element)])


def converted(values, element, mode):
    """Conversions to fp8 saturate."""
    if element in FP8:
        largest = float_limits(element)[2]
        values = np.clip(values, -largest, largest)
    return round_all(values, element, mode)


def value_bits(element):
    return 19 if element == "tf32" else 8 * bytes_of(element)


@pytest.mark.every_target
def test_bf16_that_is_widened_again_or_masked(device):
    k = Kernel()
    data = hard_floats("f32")
    want = converted(data.astype(np.float64), "bf16", "nearest_even")
    keeps = np.arange(len(data)) % 3 != 0
    mask = k.compare("ne", k.input(keeps.astype(np.int32)), 0)
    narrow = k.convert("arith.truncf", k.input(data), "bf16")
    k.expect(k.convert("arith.extf", narrow, "f32"), want)
    k.expect(k.select(mask, narrow, -0.0), np.where(keeps, want, -0.0))
    device.check(k)


@pytest.mark.every_target
def test_tf32_conversion_of_a_prefetched_tile(device):
    """TMA makes this one while it copies."""
    k = Kernel()
    ties = np.array([1 + 2.0**-11, -1 - 3 * 2.0**-11, 2.0**-137, 3 * 2.0**-137])
    data = np.concatenate([hard_floats("f32")[:-4], cast(ties, "f32")]).reshape(16, 16)
    want = converted(data.astype(np.float64).ravel(), "tf32", "nearest_even")
    source = k.tiles(k.array(data), (8, 16))
    result = k.tiles(k.output(cast(want.reshape(16, 16), "f32")), (8, 16))

    def step(i):
        tile, _ = k.load(source, [i, 0], hints="latency = 2")
        rounded = k.convert("tile.ftof", tile, "tf32")
        k.store(k.convert("tile.ftof", rounded, "f32"), result, [i, 0])

    k.loop(k.scalar(2), [], step)
    device.check(k)


@pytest.mark.parametrize("source", ALL_FLOATS)
def test_float_to_float(device, source):
    k = Kernel()
    data = hard_floats(source)
    x, values = k.input(data, source), data.astype(np.float64)
    for result in (element for element in ALL_FLOATS if element != source):
        for mode, upstream in zip(
            [*IEEE_MODES, "nearest_away"], UPSTREAM_MODES, strict=True
        ):
            want = converted(values, result, mode)
            k.expect(k.convert("tile.ftof", x, result, f"rounding<{mode}>"), want)
            if value_bits(result) < value_bits(source) and result in FLOATS:
                k.expect(k.convert("arith.truncf", x, result, upstream), want)
        if value_bits(result) != value_bits(source):
            name = "extf" if value_bits(result) > value_bits(source) else "truncf"
            k.expect(
                k.convert(f"arith.{name}", x, result),
                converted(values, result, "nearest_even"),
            )
    device.check(k)


@pytest.mark.parametrize("source", ALL_FLOATS)
def test_float_to_integer(device, source):
    k = Kernel()
    data = hard_floats(source)
    if source not in FP8:
        limits = [
            sign * 2.0**bits
            for bits in (7, 8, 15, 16, 31, 32, 63, 64)
            for sign in (1, -1)
        ]
        limits = np.outer(
            limits, [1, 1 - 2.0 ** -(float_limits(source)[0] + 1)]
        ).ravel()
        data[16:48] = cast(limits, source)
    x, values = k.input(data, source), data.astype(np.float64)
    whole = np.array([int(value) for value in np.nan_to_num(values)], object)
    for result in INTEGERS:
        span = 2 ** width_of(result)
        for sign, low in [("signed", -span // 2), ("unsigned", 0)]:
            want = np.clip(whole, low, low + span - 1)
            k.expect(k.convert("tile.ftoi", x, result, f"{sign} saturating"), want)
            wide = max(span, 2**32)
            least = -wide // 2 if low else 0
            want = np.clip(whole, least, least + wide - 1)
            k.expect(k.convert("tile.ftoi", x, result, sign), want)
            k.expect(k.convert(f"arith.fpto{sign[0]}i", x, result), want)
    device.check(k)


def hard_integers(element):
    """128 values, many on or beside a tie of some float type."""
    width = width_of(element)
    ties = [
        2 ** (width - 2) + 2 ** max(width - 3 - digits, 0)
        for digits in (2, 3, 7, 10, 23, 52)
    ]
    near_ties = [
        int(sign * (tie + step))
        for tie in ties
        for step in (-1, 0, 1)
        for sign in (1, -1)
    ]
    shrunk = signed(random_bits(76, element)) >> (np.arange(76) % width).astype(object)
    return np.concatenate(
        [edge_values(element), cast(near_ties, element), cast(shrunk, element)]
    )


@pytest.mark.parametrize("source", ["i1", *INTEGERS])
def test_from_integer(device, source):
    k = Kernel()
    data = hard_integers(source)
    x = k.input(data)
    for sign, values in [("signed", signed(data)), ("unsigned", unsigned(data))]:
        for result in ALL_FLOATS:
            want = cast(round_all(values, result), result)
            k.expect(k.convert("tile.itof", x, result, sign), want)
            k.expect(k.convert(f"arith.{sign[0]}itofp", x, result), want)
        for result in INTEGERS:
            if width_of(result) > width_of(source):
                k.expect(k.convert(f"arith.ext{sign[0]}i", x, result), values)
    for result in ["i1", *INTEGERS]:
        if width_of(result) < width_of(source):
            k.expect(k.convert("arith.trunci", x, result), signed(data))
    device.check(k)


def test_integer_to_narrow_float_through_f32_rounds_twice(device):
    k = Kernel()
    data = hard_integers("i32")
    narrow = k.convert(
        "arith.truncf", k.convert("arith.sitofp", k.input(data), "f32"), "bf16"
    )
    k.expect(narrow, round_all(round_all(signed(data), "f32"), "bf16"))
    device.check(k)


def test_bitcasts(device):
    k = Kernel()
    for element in ALL_FLOATS:
        integer = f"i{8 * bytes_of(element)}"
        data = random_bits(64, element)
        bits = data.view(DTYPES[integer])
        for name in ["tile.bitcast"] + ["arith.bitcast"] * (element != "tf32"):
            k.expect(k.convert(name, k.input(data, element), integer), bits)
            k.expect(k.convert(name, k.input(bits), element), data)
    halves = random_bits(64, "f16")
    k.expect(
        k.convert("tile.bitcast", k.input(halves), "bf16"), halves.view(DTYPES["bf16"])
    )
    device.check(k)


def test_exponent_only_floats(device):
    k = Kernel()
    every = np.arange(256, dtype=np.uint8).view(DTYPES["f8E8M0FNU"])
    k.expect(k.convert("tile.ftof", k.input(every), "f32"), every)
    data = cast(abs(normal(64, "f64")) * 2.0 ** np.arange(-96, 96, 3), "f32")
    data[:2] = [1, 2.0**100]
    for mode, to_whole in [("zero", np.floor), ("positive_inf", np.ceil)]:
        result = k.convert("tile.ftof", k.input(data), "f8E8M0FNU", f"rounding<{mode}>")
        k.expect(result, 2 ** to_whole(np.log2(data.astype(np.float64))))
    device.check(k)


def test_four_bit_elements(device):
    k = Kernel()
    packed = np.arange(256, dtype=np.uint8)
    nibbles = np.stack([packed & 15, packed >> 4], axis=1).ravel()
    x = k.input(packed)
    integers = k.convert("tile.unpack", x, "i4", shape=[512])
    k.expect(k.convert("arith.extsi", integers, "i32"), (nibbles.astype(int) ^ 8) - 8)
    floats = k.convert("tile.unpack", x, "f4E2M1FN", shape=[512])
    k.expect(k.convert("tile.ftof", floats, "f32"), nibbles.view(DTYPES["f4E2M1FN"]))
    data = np.arange(-32, 32, dtype=np.float32) / 4
    narrow = k.convert("tile.ftof", k.input(data), "f4E2M1FN")
    codes = cast(np.clip(data, -6, 6), "f4E2M1FN").view(np.uint8)
    k.expect(
        k.convert("tile.pack", narrow, "i8", shape=[32]), codes[::2] | codes[1::2] << 4
    )
    device.check(k)

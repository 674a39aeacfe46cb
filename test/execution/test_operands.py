"""Operands that are decoded, transposed or shuffled on their way to an MMA. All results are exact."""

import numpy as np
import pytest

from .elements import cast, normal, random_bits, small
from .kernel import Kernel
from .matmuls import exact

HALVES = ["f16", "bf16"]
E2M1 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6, -0.0, -0.5, -1, -1.5, -2, -3, -4, -6])
UNEVEN = np.random.default_rng(0).standard_normal(16).astype(np.float32)


def bits(k, x, shift, mask):
    return k.apply("arith.andi", k.apply("arith.shrsi", x, shift), mask)


def signed(k, x, element):
    return k.convert("arith.sitofp", x, element)


def by_selects(k, x, element):
    codes = bits(k, x, 3, 15)
    value = k.constant(0, "f32", x.shape)
    for code, number in enumerate(UNEVEN.tolist()):
        chosen = k.constant(number, "f32", x.shape)
        value = k.select(k.compare("eq", codes, code), chosen, value)
    return k.convert("tile.ftof", value, element)


def as_e2m1(k, x, element):
    codes = k.convert("arith.trunci", k.apply("arith.shrui", x, 4), "i4")
    return k.convert("tile.ftof", k.convert("tile.bitcast", codes, "f4E2M1FN"), element)


# How a kernel decodes a byte, and what NumPy makes of it as a signed number.
DECODINGS = {
    "signed": (signed, lambda x: x),
    "unsigned": (lambda k, x, to: k.convert("arith.uitofp", x, to), lambda x: x & 255),
    "biased": (
        lambda k, x, to: signed(k, k.apply("arith.xori", x, -128), to),
        lambda x: (x & 255) - 128,
    ),
    "low_nibble": (
        lambda k, x, to: signed(k, k.apply("arith.subi", bits(k, x, 0, 15), 8), to),
        lambda x: (x & 15) - 8,
    ),
    "signed_nibble": (
        lambda k, x, to: signed(k, k.apply("arith.shrsi", x, 4), to),
        lambda x: x >> 4,
    ),
    "two_bits": (
        lambda k, x, to: signed(k, k.apply("arith.muli", bits(k, x, 2, 3), -3), to),
        lambda x: (x >> 2 & 3) * -3,
    ),
    "gaps": (lambda k, x, to: signed(k, bits(k, x, 0, 85), to), lambda x: x & 85),
    "e2m1": (as_e2m1, lambda x: E2M1[x >> 4 & 15]),
    "selects": (by_selects, lambda x: UNEVEN[x >> 3 & 15]),
}


@pytest.mark.parametrize("element", HALVES)
@pytest.mark.parametrize("decoding", DECODINGS)
def test_every_code(device, decoding, element):
    build, reference = DECODINGS[decoding]
    # Each code comes at each place in a word.
    codes = cast(np.arange(4096) + np.arange(4096) // 256, "i8")
    scales = normal(4096, element)
    k = Kernel()
    decoded = build(k, k.input(codes), element)
    want = cast(reference(codes.astype(np.int64)), element)
    k.expect(k.convert("tile.bitcast", decoded, "i16"), want.view(np.int16))
    k.expect(decoded, want)
    scaled = k.apply("arith.mulf", decoded, k.input(scales))
    k.expect(scaled, cast(exact(want) * exact(scales), element))
    device.check(k)


@pytest.mark.parametrize("element", HALVES)
@pytest.mark.parametrize("via", ["i8", "i32", "f32"])
@pytest.mark.parametrize("mask", [15, -1], ids=["nibbles", "bytes"])
def test_zero_points_and_scales_in_f32(device, mask, via, element):
    """Differences of whole bytes wrap in i8, and are too large for bf16."""
    codes, zeros = (random_bits(4096, "i8", seed) for seed in (1, 2))
    # Products overflow, and become subnormal.
    scales = random_bits(4096, element, 3)
    scales[~np.isfinite(exact(scales))] = 1
    k = Kernel()
    terms = [k.apply("arith.andi", k.input(x), mask) for x in (codes, zeros)]
    want = (codes.astype(np.int64) & mask) - (zeros.astype(np.int64) & mask)
    if via == "f32":
        wide = k.apply("arith.subf", *(signed(k, x, "f32") for x in terms))
    else:
        if via == "i32":
            terms = [k.convert("arith.extsi", x, via) for x in terms]
        difference, want = k.apply("arith.subi", *terms), cast(want, via)
        k.expect(signed(k, difference, element), cast(want, element))
        wide = signed(k, difference, "f32")
    scaled = k.apply(
        "arith.mulf", wide, k.convert("arith.extf", k.input(scales), "f32")
    )
    product = cast(exact(want) * exact(scales), "f32")
    k.expect(k.convert("arith.truncf", scaled, element), cast(product, element))
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("decoding", ["low_nibble", "e2m1"])
@pytest.mark.parametrize(("word", "count"), [("i8", 2), ("i16", 4), ("i32", 8)])
def test_codes_side_by_side_in_a_word(device, word, count, decoding):
    words = random_bits((2048, 1), word)
    shape = (2048, count)
    k = Kernel()
    shifts = k.apply("arith.muli", k.iota(1, count, element=word), 4)
    codes = k.apply(
        "arith.shrui", k.broadcast(k.input(words), shape), k.broadcast(shifts, shape)
    )
    want = words.astype(np.int64) >> 4 * np.arange(count) & 15
    if decoding == "e2m1":
        codes = k.convert("arith.trunci", codes, "i4")
        real = k.convert("tile.bitcast", codes, "f4E2M1FN")
        k.expect(k.convert("tile.ftof", real, "bf16"), cast(E2M1[want], "bf16"))
    else:
        k.expect(DECODINGS[decoding][0](k, codes, "bf16"), cast(want - 8, "bf16"))
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("decoding", ["signed", "low_nibble", "e2m1"])
@pytest.mark.parametrize("transposed", [False, True], ids=["k_major", "m_major"])
@pytest.mark.parametrize("rows", [32, 128])
def test_weights_as_the_left_operand(device, rows, transposed, decoding):
    build, reference = DECODINGS[decoding]
    codes, b = random_bits((rows, 192), "i8"), small((192, 16), "bf16")
    k = Kernel()
    weights = k.tiles(k.array(codes, transposed=transposed), (rows, 64))
    inputs = k.tiles(k.array(b), (64, 16))

    def step(i, total):
        lhs = build(k, k.load(weights, [0, i])[0], "bf16")
        return k.mma(lhs, k.load(inputs, [i, 0])[0], total)

    total = k.loop(k.tile_counts(weights)[1], [k.constant(0, "f32", (rows, 16))], step)
    k.expect(total, cast(reference(codes.astype(np.int64)) @ exact(b), "f32"))
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("decoding", ["low_nibble", "e2m1"])
@pytest.mark.parametrize(("rows", "depth"), [(128, 128), (64, 32), (32, 64)])
def test_two_weights_of_a_row_in_each_byte(device, rows, depth, decoding):
    build, reference = DECODINGS[decoding]
    pairs, b = random_bits((rows, 192), "i8"), small((384, 16), "bf16")
    shape = (rows, depth // 2, 2)
    k = Kernel()
    weights = k.tiles(k.array(pairs), shape[:2])
    inputs = k.tiles(k.array(b), (depth, 16))
    # "e2m1" takes the high half of a byte, and "low_nibble" the low one.
    shift = "arith.shli" if decoding == "e2m1" else "arith.shrui"
    amounts = k.broadcast(
        k.apply("arith.muli", k.iota(1, 1, 2, element="i8"), 4), shape
    )

    def step(i, total):
        both = k.broadcast(k.load(weights, [0, i])[0], shape, (*shape[:2], 1))
        lhs = k.reshape(build(k, k.apply(shift, both, amounts), "bf16"), (rows, depth))
        return k.mma(lhs, k.load(inputs, [i, 0])[0], total)

    total = k.loop(k.tile_counts(weights)[1], [k.constant(0, "f32", (rows, 16))], step)
    wide = pairs.astype(np.int64)
    codes = np.stack([wide, wide << 4 if decoding == "e2m1" else wide >> 4], 2)
    k.expect(total, cast(reference(codes).reshape(rows, -1) @ exact(b), "f32"))
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["f8E4M3FN", "i8", "tf32"])
@pytest.mark.parametrize("transposed", [False, True], ids=["n_major", "k_major"])
@pytest.mark.parametrize("rows", [16, 128])
def test_sums_as_the_next_left_operand(device, rows, transposed, element):
    """Each row of `q` picks a row of `keys`, so every type holds the first product."""
    q = cast(np.eye(32)[np.arange(rows) * 7 % 32], "bf16")
    keys, values = small((32, 192), "bf16", 1), small((192, 64), element, 2)
    is_integer = element == "i8"
    acc = "i32" if is_integer else "f32"
    k = Kernel()
    queries = k.input(q)
    key_tiles = k.tiles(k.array(keys), (32, 64))
    value_tiles = k.tiles(k.array(values, element, transposed=transposed), (64, 64))

    def step(i, total):
        zeros = k.constant(0, "f32", (rows, 64))
        scores = k.mma(queries, k.load(key_tiles, [0, i])[0], zeros)
        lhs = k.convert("arith.fptosi" if is_integer else "tile.ftof", scores, element)
        flags = {"i8": "signed signed", "tf32": ""}.get(element, "fast_acc")
        return k.mma(lhs, k.load(value_tiles, [i, 0])[0], total, flags)

    total = k.loop(k.tile_counts(key_tiles)[1], [k.constant(0, acc, (rows, 64))], step)
    k.expect(total, cast(exact(q) @ exact(keys) @ exact(values), acc))
    device.check(k)

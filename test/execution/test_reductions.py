"""Reductions and scans. Sums are of small whole numbers, and so exact, unless a bound is given."""

import itertools

import numpy as np
import pytest

from .elements import FLOATS, INTEGERS, is_float, normal, random_bits, small
from .kernel import Kernel
from .tma import check

# From one element, through tiles smaller than a warp, to many elements for each thread.
SHAPES = [
    (1,),
    (4,),
    (32,),
    (256,),
    (4096,),
    (2, 8),
    (64, 2),
    (1, 128),
    (32, 64),
    (4, 8, 16),
]


def name_shape(shape):
    return "x".join(map(str, shape))


def scanned(accumulate, data, axis, reverse):
    flip = (lambda x: np.flip(x, axis)) if reverse else (lambda x: x)
    return flip(accumulate(flip(data), axis))


@pytest.mark.parametrize("shape", SHAPES, ids=name_shape)
def test_sums(device, shape):
    k = Kernel()
    data = random_bits(shape, "i32")
    tile = k.input(data)
    for axis in range(len(shape)):
        k.expect(k.reduce_with("arith.addi", tile, axis), data.sum(axis))
        for flags in ("", "reverse"):
            result = k.reduce_with("arith.addi", tile, axis, name="scan", flags=flags)
            k.expect(result, scanned(np.cumsum, data, axis, flags))
    device.check(k)


@pytest.mark.parametrize(
    "shape", [(2,), (16,), (1024,), (8, 64), (128, 4)], ids=name_shape
)
def test_combiner_that_is_not_commutative(device, shape):
    """Composes the maps x -> scale * x + shift, which also takes two inputs."""
    k = Kernel()
    scales, shifts = random_bits(shape, "i32") | 1, random_bits(shape, "i32", 1)
    tiles = [k.input(scales), k.input(shifts)]

    def compose(scale, scale_so_far, shift, shift_so_far):
        shifted = k.apply(
            "arith.addi", k.apply("arith.muli", scale, shift_so_far), shift
        )
        return k.apply("arith.muli", scale, scale_so_far), shifted

    for axis in range(len(shape)):
        for name, flags in [("reduce", ""), ("scan", ""), ("scan", "reverse")]:
            want = np.moveaxis(np.stack([scales, shifts], -1), axis, 0).copy()
            steps = want[::-1] if flags else want
            for earlier, later in itertools.pairwise(steps):
                later[..., 1] += later[..., 0] * earlier[..., 1]
                later[..., 0] *= earlier[..., 0]
            want = want[-1] if name == "reduce" else np.moveaxis(want, 0, axis)
            for i, result in enumerate(
                k.reduction(name, tiles, axis, [1, 0], compose, flags)
            ):
                k.expect(result, want[..., i])
    device.check(k)


@pytest.mark.parametrize("element", [*INTEGERS, *FLOATS])
def test_element_types(device, element):
    k = Kernel()
    data = small((8, 64), element)
    tile, exact = k.input(data), data.astype(np.int64)
    add = "arith.addf" if is_float(element) else "arith.addi"
    for axis in (0, 1):
        k.expect(k.reduce_with(add, tile, axis), exact.sum(axis))
    k.expect(k.reduce_with(add, tile, 1, name="scan"), exact.cumsum(1))
    device.check(k)


@pytest.mark.every_target
def test_integer_combiners(device):
    k = Kernel()
    data = random_bits((4, 128), "i32")
    tile, natural = k.input(data), data.view(np.uint32)
    cases = {
        "maxsi": (np.maximum, data, -(2**31)),
        "minsi": (np.minimum, data, 2**31 - 1),
    }
    cases |= {"maxui": (np.maximum, natural, 0), "minui": (np.minimum, natural, -1)}
    cases |= {"xori": (np.bitwise_xor, data, 0), "andi": (np.bitwise_and, data, -1)}
    for name, (function, values, identity) in cases.items():
        k.expect(
            k.reduce_with(f"arith.{name}", tile, 1, identity),
            function.reduce(values, 1),
        )
        result = k.reduce_with(f"arith.{name}", tile, 1, identity, "scan")
        k.expect(result, function.accumulate(values, 1))
    rare = natural < 2**25
    k.expect(k.reduce_with("arith.ori", k.input(rare), 1), rare.any(1))
    k.expect(
        k.reduce_with("arith.andi", k.input(~rare), 1, 1, "scan"),
        np.cumsum(rare, 1) == 0,
    )
    device.check(k)


def test_nan_and_infinity(device):
    k = Kernel()
    data = normal((8, 256), "f32")
    data[0, 0] = data[1, 255] = data[2, 100] = data[5] = np.nan
    data[3], data[4, 7] = -np.inf, np.inf
    tile = k.input(data)
    for name, function, identity in [
        ("arith.maximumf", np.maximum, -np.inf),
        ("arith.minimumf", np.minimum, np.inf),
        ("tile.maxf", np.fmax, -np.inf),
        ("tile.minf", np.fmin, np.inf),
    ]:
        k.expect(k.reduce_with(name, tile, 1, identity), function.reduce(data, 1))
        want = function.accumulate(data, 1)
        k.expect(k.reduce_with(name, tile, 1, identity, "scan"), want)
    device.check(k)


@pytest.mark.parametrize("shape", [(8,), (2048,), (16, 64)], ids=name_shape)
def test_argmax_takes_the_first_of_equals(device, shape):
    k = Kernel()
    data = small(shape, "f16")
    positions = np.broadcast_to(np.arange(shape[-1]), shape).copy()

    def choose(value, best, position, best_position):
        wins = k.compare("ogt", value, best)
        return k.select(wins, value, best), k.select(wins, position, best_position)

    tiles = [k.input(data), k.input(positions)]
    best, position = k.reduction("reduce", tiles, len(shape) - 1, [-np.inf, 0], choose)
    k.expect(best, data.max(-1))
    k.expect(position, data.argmax(-1))
    device.check(k)


@pytest.mark.parametrize("tie", ["slt", "sgt"])
@pytest.mark.parametrize(
    ("shape", "axis"), [((2048,), 0), ((16, 64), 0), ((16, 64), 1), ((8, 512), 1)]
)
def test_argmax_of_counted_positions(device, shape, axis, tie):
    """Each thread joins those as constants, unless the combiner does more than compare."""
    k = Kernel()
    data = small(shape, "f32")
    via = [side if each == axis else 1 for each, side in enumerate(shape)]
    positions = k.broadcast(k.iota(shape[axis]), shape, via=tuple(via))

    def choose(value, best, position, best_position):
        ties = k.compare("oeq", value, best)
        ties = k.apply("arith.andi", ties, k.compare(tie, position, best_position))
        wins = k.apply("arith.ori", k.compare("ogt", value, best), ties)
        return k.select(wins, value, best), k.select(wins, position, best_position)

    tiles = [k.input(data), positions]
    _, position = k.reduction("reduce", tiles, axis, [-np.inf, 0], choose)
    last = shape[axis] - 1 - np.flip(data, axis).argmax(axis)
    k.expect(position, data.argmax(axis) if tie == "slt" else last)
    total = np.full_like(last, sum(range(shape[axis])))
    k.expect(k.reduce_with("arith.addi", positions, axis), total)
    device.check(k)


def test_combiner_with_outer_value_and_branch(device):
    k = Kernel()
    data = abs(small((4, 64), "i32", limit=90))
    modulus = k.scalar(97)

    def add_modulo(element, total):
        total = k.apply("arith.addi", element, total)
        wraps = k.compare("sge", total, modulus)
        return k.branch(wraps, lambda: k.apply("arith.subi", total, modulus), [total])

    k.expect(
        k.reduction("reduce", [k.input(data)], 1, [0], add_modulo), data.sum(1) % 97
    )
    k.expect(
        k.reduction("scan", [k.input(data)], 1, [0], add_modulo), data.cumsum(1) % 97
    )
    device.check(k)


def test_replicated_elements_count_once(device):
    k = Kernel()
    data = random_bits(4, "i32")
    tile = k.broadcast(k.input(data), (4, 64), via=(4, 1))
    k.expect(k.reduce_with("arith.addi", tile, 0), data.sum())
    k.expect(
        k.reduce_with("arith.addi", tile, 1, name="scan"),
        np.outer(data, np.arange(1, 65)),
    )
    k.expect(
        k.reduce_with("arith.addi", k.reduce_with("arith.addi", tile, 1), 0),
        data.sum() * 64,
    )
    k.expect(k.reduce_with("arith.addi", k.broadcast(k.scalar(3), [8]), 0), 24)
    device.check(k)


def test_float_sum_is_the_same_in_every_tile_block(device):
    k = Kernel(grid=8)
    data = normal(2048, "f32")
    sums = k.pointer(np.zeros(8, np.float32))
    k.scatter(
        k.reduce_with("arith.addf", k.input(data), 0), k.offset(sums, k.block_id()[0])
    )
    sums.buffer.expect(data.sum(dtype=np.float64), bound=abs(data).sum() * 2**-20)
    device.check(k)
    assert len(set(device.read(sums, k))) == 1


def test_reductions_in_a_loop_reuse_their_scratch_space(device):
    k = Kernel()
    data = random_bits((5, 1024), "i32")
    view = k.tiles(k.array(data), (1, 1024))

    def step(row, total):
        tile = k.apply(
            "arith.xori", k.load(view, [row, 0])[0], k.broadcast(total, (1, 1024))
        )
        return k.reshape(k.reduce_with("arith.addi", tile, 1), ())

    want = np.int32(0)
    for row in data:
        want = (row ^ want).sum(dtype=np.int32)
    k.expect(k.loop(k.scalar(5), [k.constant(0)], step), want)
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_loop_picks_slices(device, axis, element):
    """As Triton indexes a tile. The first and the last index pick nothing."""
    k = Kernel()
    data = small((16, 64), element)
    tile, side = k.input(data), data.shape[axis]
    via = [n if a == axis else 1 for a, n in enumerate(data.shape)]
    places = k.broadcast(k.iota(side), data.shape, via)
    want = np.pad(np.moveaxis(data, axis, 0), [(1, 1), (0, 0)]) + data.dtype.type(0)
    rows = k.tiles(k.output(want), (1, want.shape[1]))

    def body(i):
        mask = k.compare("eq", places, k.broadcast(i, data.shape))
        line = k.reduce_with("arith.addf", k.select(mask, tile, 0), axis)
        k.store(k.reshape(line, rows.tile), rows, [k.apply("arith.addi", i, 1), 0])

    k.loop(k.scalar(side + 1), [], body, -1)
    check(device, k, r"ld\.shared")


@pytest.mark.legs("sim")
def test_doubles_from_two_wide_loads(device):
    """The simulator's own code must read all of one load's result before it makes the next."""
    k = Kernel()
    data, row = small((4, 256), "f64"), k.block_id()[0]

    def load(values, padding, *inbounds):
        view = k.tiles(
            k.array(values, divisible=True), values.shape, f"padding={padding}"
        )
        return k.load(view, [row, 0][: values.ndim], list(inbounds))[0]

    skips, others = load(np.zeros(256, bool), "zero"), load(data[0], "zero")
    tile = load(data, "nan", True, True)
    sums = k.reduce_with("arith.addf", k.select(k.compare("oge", tile, -2), tile, 1), 0)
    k.expect(k.select(skips, others, sums), np.where(data >= -2, data, 1).sum(0))
    device.flags += ["--pipeline-options=warps=8", "--arch=sm_100"]
    device.check(k)

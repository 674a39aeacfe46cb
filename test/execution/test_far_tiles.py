"""Tiles at and past coordinate 2^31, which TMA cannot express. A stride of 0 keeps an array small."""

import numpy as np
import pytest

from .elements import cast, round_all, small
from .kernel import Array, Kernel, filler
from .tma import PAIRED, check


def repeated_row(k, pointer, rows, columns):
    kind = f"!tile.tensor_view<?x?x{pointer.pointee}, strides=[?, 1]>"
    base = k.assume("div_by<16>", pointer)
    width = k.assume(f"div_by<{np.gcd(columns, 16)}>", k.scalar(columns))
    stride = k.assume("div_by<16>", k.scalar(0))
    sides = f"shape({k.scalar(rows)}, {width} : i32, i32) strides({stride} : i32)"
    view = k.op(f"tile.make_tensor_view {base} {sides} : {kind}", kind)
    return Array(view, base, [0, 1], None, None)


def count_rows(rows, step, indices):
    """For each row of a tile of 64, how many of the tiles have it inside the array."""
    return sum(index * step + np.arange(64) < rows for index in indices)[:, None]


@pytest.mark.every_target
@pytest.mark.parametrize("step", [64, 40])
@pytest.mark.parametrize("rows", [2**31 - 1, 2**31, 2**31 + 70, 2**32 - 1])
def test_loads_round_the_end(device, rows, step):
    k = Kernel()
    row = np.arange(1, 22, dtype=np.int8)
    array = repeated_row(k, k.pointer(row), rows, len(row))
    options = f"padding=zero, steps=[{step}, 32]"
    tiles = k.tiles(array, (64, 32), options, "strided")
    first = rows // step - 3

    def add(i, total):
        tile = k.load(tiles, [i, 0], hints="latency = 2")[0]
        return k.apply("arith.addi", total, tile)

    zeros = k.constant(0, "i8", (64, 32))
    total = k.loop(k.scalar(first + 7), [zeros], add, k.scalar(first))
    counts = count_rows(rows, step, range(first, first + 7))
    k.expect(total, counts * np.pad(row, (0, 11)))
    check(device, k, "cp.async.bulk.tensor")


@pytest.mark.every_target
@pytest.mark.parametrize("element", ["f16", "tf32"])
def test_operands_of_a_cluster(device, element):
    """The two blocks share B, and A lies on either side of 2^31."""
    k = Kernel(2, PAIRED)
    stored = "f32" if element == "tf32" else element
    a, b = (cast(small([64], "f32", seed) * (1 + 2.0**-12), stored) for seed in (1, 2))
    depth = 2**31 + 20
    lhs = k.tiles(repeated_row(k, k.pointer(a), 2**31 + 50, 64), (64, 32))
    rhs = k.tiles(repeated_row(k, k.pointer(b), depth, 64), (32, 64))
    x = k.block_id()[0]
    row, first = k.apply("arith.addi", x, 2**25 - 1), 2**26 - 2

    def step(i, total):
        tiles = [k.load(lhs, [row, 0])[0], k.load(rhs, [i, 0])[0]]
        if element == "tf32":
            tiles = [k.convert("tile.ftof", tile, "tf32") for tile in tiles]
        return k.mma(*tiles, total)

    zeros = k.constant(0, "f32", (64, 64))
    total = k.loop(k.scalar(first + 4), [zeros], step, k.scalar(first))
    a, b = (round_all(each.astype(np.float64), element) for each in (a, b))
    sums = (2 * a[:32].sum() + a[:20].sum()) * b
    want = np.outer(np.arange(128) < 64 + 50, sums) + 0.0
    k.store(total, k.tiles(k.output(cast(want, "f32"), bound=0), (64, 64), ""), [x, 0])
    check(device, k, ".multicast::cluster")


@pytest.mark.every_target
@pytest.mark.parametrize(
    ("rows", "index", "is_inside"),
    [
        (2**31 - 1, 2**25, False),
        (2**31 + 1, 2**25, True),
        (2**31 + 1, 2**25 + 1, False),
        (2**32 - 63, 2**26 - 1, True),
        (2**32 - 1, 2**26, False),
    ],
)
def test_stores_round_the_end(device, rows, index, is_inside):
    k = Kernel()
    row = np.arange(64, dtype=np.int32)
    source = k.tiles(repeated_row(k, k.pointer(row), 64, 64), (64, 64))
    output = k.pointer(filler(64, "i32"))
    target = k.tiles(repeated_row(k, output, rows, 48), (64, 64), "")
    if is_inside:
        output.buffer.expect(row[:48], at=slice(48))

    def copy(i):
        tile = k.load(source, [k.apply("arith.subi", i, index), 0], hints="latency = 2")
        k.store(tile[0], target, [i, 0])

    k.loop(k.scalar(index + 1), [], copy, k.scalar(index))
    check(device, k, "cp.async.bulk.tensor.2d.global.shared")


@pytest.mark.parametrize("index", [2**62, 2**63 - 1, -1])
def test_a_wide_index_does_not_wrap(device, index):
    k = Kernel()
    tiles = k.tiles(k.array(np.arange(1, 9, dtype=np.int32)), [4])
    k.expect(k.load(tiles, [k.scalar(index, "i64")])[0], 0)
    k.store(k.iota(4), tiles, [k.scalar(index, "i64")])
    device.check(k)

"""Loads and stores through views. Every result is exact."""

import math

import numpy as np
import pytest

from .elements import DTYPES, FLOATS, FP8, INTEGERS, cast, normal, random_bits
from .kernel import Kernel

NO_TMA = "allow_tma = false"
PADDINGS = {
    "zero": 0.0,
    "neg_zero": -0.0,
    "nan": np.nan,
    "pos_inf": np.inf,
    "neg_inf": -np.inf,
}


def grid_for(shape, tile):
    return [math.ceil(size / side) for size, side in zip(shape, tile, strict=True)]


def window(data, origin, tile, padding=0):
    """The tile of `data` that starts at `origin`."""
    part = data[
        tuple(
            slice(start, start + side) for start, side in zip(origin, tile, strict=True)
        )
    ]
    result = np.full(tile, padding, data.dtype)
    result[tuple(map(slice, part.shape))] = part
    return result


def add_copy(k, data, tile, element=None, source=None, destination=None, hints=""):
    """Each tile block copies its tile of `data`; axes past the grid's three have one tile."""
    indices = [*k.block_id(), 0, 0, 0][: data.ndim]
    view = k.tiles(k.array(data, element, **source or {}), tile, "")
    loaded, _ = k.load(view, indices, hints=hints)
    k.store(
        loaded,
        k.tiles(k.output(data, element, **destination or {}), tile, ""),
        indices,
        hints=hints,
    )


@pytest.mark.every_target
def test_ragged_copy_of_every_element_type(device):
    k = Kernel(grid_for((19, 70), (16, 32)))
    for element in ["i1", *INTEGERS, *FLOATS, *FP8, "tf32"]:
        add_copy(k, random_bits((19, 70), element), (16, 32), element)
    device.check(k)


@pytest.mark.parametrize("hints", ["", NO_TMA], ids=["default", "no_tma"])
@pytest.mark.parametrize("element", ["i8", "f16", "f64"])
def test_orders_and_alignments(device, element, hints):
    k = Kernel(grid_for((45, 77), (32, 64)))
    layouts = [
        {},
        {"transposed": True},
        {"aligned": False},
        {"transposed": True, "aligned": False},
    ]
    for source, destination in zip(
        [*layouts, {"index": "i64"}], [*layouts[::-1], {}], strict=True
    ):
        add_copy(
            k,
            random_bits((45, 77), element),
            (32, 64),
            None,
            source,
            destination,
            hints,
        )
    device.check(k)


@pytest.mark.parametrize(
    ("shape", "tile"),
    [
        ((1000,), (256,)),
        ((3,), (1,)),
        ((5, 7), (2, 2)),
        ((600, 3), (512, 4)),
        ((3, 1100), (1, 1024)),
        ((3, 9, 20), (2, 8, 16)),
        ((3, 2, 5, 3, 7), (2, 1, 4, 4, 8)),
        ((3, 2, 3, 2, 3, 7), (2, 2, 2, 2, 4, 8)),
    ],
    ids=str,
)
def test_ranks_and_tile_sizes(device, shape, tile):
    k = Kernel(grid_for(shape, tile)[:3])
    for element in ("i8", "f32"):
        add_copy(k, random_bits(shape, element), tile)
    device.check(k)


@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_padding(device, element):
    k = Kernel()
    data = normal((20, 37), element)
    array = k.array(data)
    for name, padding in PADDINGS.items():
        view = k.tiles(array, (16, 32), f"padding={name}")
        k.expect(
            k.load(view, [1, k.scalar(1)])[0],
            window(data, (16, 32), (16, 32), padding),
            name,
        )
    device.check(k)


@pytest.mark.parametrize(
    ("element", "bits", "codes"),
    [
        ("f8E5M2", "i8", (0, 0x80, 0x7E, 0x7C, 0xFC)),
        ("f8E4M3FN", "i8", (0, 0x80, 0x7F, 0x7F, 0xFF)),
        ("f8E8M0FNU", "i8", (0, 0, 0xFF, 0xFE, 0xFE)),
        ("f4E2M1FN", "i4", (0, 8, 7, 7, 15)),
    ],
)
def test_padding_of_narrow_floats(device, element, bits, codes):
    k = Kernel()
    array = k.static_view(k.pointer(np.zeros(2, np.uint8), element), (2,), (1,))
    for name, code in zip(
        ("zero", "neg_zero", "nan", "pos_inf", "neg_inf"), codes, strict=True
    ):
        tile = k.load(k.tiles(array, (4,), f"padding={name}"), [0])[0]
        wide = k.convert("arith.extui", k.convert("tile.bitcast", tile, bits), "i32")
        k.expect(wide, np.int32([0, 0, code, code]), name)
    device.check(k)


def test_tiles_wholly_outside_touch_nothing(device):
    k = Kernel()
    for shape, indices in [
        ((0, 8), (0, 0)),
        ((8, 0), (0, 0)),
        ((8, 8), (1, 0)),
        ((8, 8), (0, 1000)),
    ]:
        view = k.tiles(k.array(normal(shape, "f32")), (16, 32))
        indices = [k.scalar(index) for index in indices]
        tile, token = k.load(view, indices)
        k.expect(tile, 0.0)
        k.store(tile, view, indices, token=token)
    device.check(k)


def test_dim_map(device):
    k = Kernel()
    data = random_bits((5, 20, 40), "i16")
    moved = data.transpose(2, 0, 1)
    view = k.tiles(k.array(data), (32, 4, 8), "dim_map=[2, 0, 1], padding=zero")
    tile, _ = k.load(view, [1, 0, 2])
    k.expect(tile, window(moved, (32, 0, 16), (32, 4, 8)))
    for count, want in zip(k.tile_counts(view), (2, 2, 3), strict=True):
        k.expect(count, want)
    want = np.zeros_like(data)
    output = k.array(want)
    k.store(tile, k.tiles(output, (32, 4, 8), "dim_map=[2, 0, 1]"), [1, 0, 2])
    want[:4, 16:, 32:] = data[:4, 16:, 32:]
    output.expect(want)
    device.check(k)


def test_static_strides(device):
    k = Kernel()
    data = random_bits(4096, "i32")
    base = k.pointer(data)
    # Rows that overlap, a stride of 3 on the inner axis, and rows of 12 bytes.
    for shape, strides in [((16, 32), (4, 1)), ((10, 30), (100, 3)), ((16, 3), (3, 1))]:
        want = np.lib.stride_tricks.as_strided(
            data, shape, [4 * stride for stride in strides]
        )
        view = k.tiles(k.static_view(base, shape, strides), (16, 32))
        k.expect(k.load(view, [0, 0])[0], window(want, (0, 0), (16, 32)))
    device.check(k)


def test_rank_zero_view(device):
    k = Kernel()
    source, destination = k.pointer(np.float32(2.5)), k.pointer(np.float32(0))
    value, _ = k.load(k.tiles(k.static_view(source, (), ()), (), ""), [])
    k.store(value, k.tiles(k.static_view(destination, (), ()), (), ""), [])
    destination.buffer.expect(2.5)
    device.check(k)


def test_shapes_of_views(device):
    k = Kernel()
    array = k.array(random_bits((33, 64), "i8"))
    sizes = k.fresh("i32"), k.fresh("i64")
    k.emit(
        f"tile.get_tensor_shape {array.view} : {array.view.type} -> i32, i64", *sizes
    )
    counts = k.tile_counts(k.tiles(array, (16, 16)), "i64")
    steps = k.tile_counts(k.tiles(array, (16, 16), "steps=[5, 48]", "strided"))
    for value, want in zip(
        [*sizes, *counts, *steps], [33, 64, 3, 4, 7, 2], strict=True
    ):
        k.expect(value, want)
    device.check(k)


def test_inbounds_promise_on_one_axis(device):
    k = Kernel()
    data = normal((32, 40), "f16")
    tile, _ = k.load(k.tiles(k.array(data), (16, 32)), [1, 1], inbounds=[True, False])
    k.expect(tile, window(data, (16, 32), (16, 32)))
    output = k.output(data[16:, 32:])
    k.store(tile, k.tiles(output, (16, 32)), [0, 0], inbounds=[True, False])
    device.check(k)


@pytest.mark.every_target
def test_strided_view(device):
    k = Kernel()
    data = normal((30, 100), "f16")
    overlapping = k.tiles(
        k.array(data), (8, 32), "steps=[3, 5], padding=zero", "strided"
    )
    for row, column in [(1, 1), (9, 17)]:
        tile, _ = k.load(overlapping, [k.scalar(row), k.scalar(column)])
        k.expect(tile, window(data, (3 * row, 5 * column), (8, 32)))
    want = np.zeros((30, 100), np.float16)
    output = k.array(want)
    with_gaps = k.tiles(output, (8, 32), "steps=[12, 41]", "strided")
    k.store(k.input(data[:8, :32]), with_gaps, [2, 2])
    want[24:, 82:] = data[:6, :18]
    output.expect(want)
    device.check(k)


@pytest.mark.parametrize("axis", [0, 1])
def test_gather_scatter_view(device, axis):
    k = Kernel()
    data = normal((40, 40), "f32")
    picks = np.array([7, 0, 39, 40, 12, -1, 21, 1000], np.int32)
    inside = (picks >= 0) & (picks < 40)
    step = -1 if axis else 1
    tile, indices = (8, 32)[::step], [k.input(picks), k.scalar(13)][::step]
    options = f"sparse_dim={axis}, padding=zero"
    loaded, _ = k.load(k.tiles(k.array(data), tile, options, "gather_scatter"), indices)
    want = np.zeros((8, 32), np.float32)
    want[inside, :27] = np.moveaxis(data, axis, 0)[picks[inside], 13:]
    k.expect(loaded, np.moveaxis(want, 0, axis))
    stored = np.zeros_like(data)
    output = k.array(stored)
    k.store(loaded, k.tiles(output, tile, options, "gather_scatter"), indices)
    stored[picks[inside], 13:] = want[inside, :27]
    output.expect(np.moveaxis(stored, 0, axis))
    device.check(k)


def test_offsets_past_32_bits(device):
    """The base lies 2^33 bytes before the buffer, which only row 2^13 of the view reaches."""
    k = Kernel()
    data = random_bits(64, "i8")
    base = k.offset(k.pointer(data), k.scalar(-(2**33), "i64"))
    view = k.tiles(k.static_view(base, (2**14, 64), (2**20, 1)), (1, 64))
    k.expect(k.load(view, [k.scalar(2**13), 0])[0], data)
    view = k.tiles(k.static_view(base, (2**33 + 50,), (1,)), (64,))
    k.expect(k.load(view, [k.scalar(2**27)])[0], window(data[:50], [0], [64]))
    device.check(k)


@pytest.mark.parametrize(
    ("first", "step"), [(2**31 - 128, 128), (0, 2**31 - 64)], ids=["last", "stride"]
)
def test_tiles_at_the_limit_of_a_coordinate(device, first, step):
    """The buffer holds the view's elements from `first` on. A later tile is padding."""
    k = Kernel()
    data = random_bits(127, "i8")
    base = k.assume("div_by<16>", k.offset(k.pointer(data), k.scalar(-first, "i64")))
    array = k.static_view(base, [first + data.size], [1])
    view = k.tiles(array, [128], f"steps=[{step}], padding=zero", "strided")

    def add(i, total):
        return k.apply("arith.addi", total, k.load(view, [i], hints="latency = 2")[0])

    start = first // step
    stop = k.scalar(start + (1 if first else 3))
    total = k.loop(stop, [k.constant(0, "i8", [128])], add, start)
    k.expect(total, window(data, [0], [128]))
    device.check(k)


@pytest.mark.parametrize(
    "hints",
    [
        "occupancy = 32, num_worker_warps_per_cta = 8",
        "num_cta_in_cga = 2, occupancy = 1000, num_worker_warps_per_cta = 3",
    ],
    ids=["hard_to_meet", "out_of_range"],
)
def test_hints_change_no_result(device, hints):
    k = Kernel((3, 2), f"optimization_hints = {{{hints}}}")
    for latency in (1, 10, 99):
        add_copy(k, normal((130, 70), "f32"), (64, 64), hints=f"latency = {latency}")
    device.check(k)


def test_four_bit_array(device):
    k = Kernel()
    packed = random_bits((4, 3), "i8").view(np.uint8)
    codes = np.stack([packed & 15, packed >> 4], -1).reshape(4, 6)
    source, destination = (
        k.pointer(x, "f4E2M1FN") for x in (packed, np.zeros_like(packed))
    )
    views = [
        k.tiles(k.static_view(x, (4, 6), (6, 1)), (4, 8)) for x in (source, destination)
    ]
    tile, _ = k.load(views[0], [0, 0])
    want = window(cast(codes.view(DTYPES["f4E2M1FN"]), "f32"), (0, 0), (4, 8))
    k.expect(k.convert("tile.ftof", tile, "f32"), want)
    k.store(tile, views[1], [0, 0])
    destination.buffer.expect(packed)
    device.check(k)

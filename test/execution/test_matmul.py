"""MMAs. Operands are small whole numbers and results exact, unless a bound is given."""

import numpy as np
import pytest

from .elements import FP8, cast, normal, random_bits, round_all, small
from .kernel import Kernel, listed, types_of
from .matmuls import accumulate, exact, make_matmul, operands

ELEMENTS = ["f16", "bf16", "tf32", "f32", "f64", *FP8, "i8"]
RAGGED = (100, 72, 200)
ORDERS = {
    "nn": (False, False),
    "nt": (False, True),
    "tn": (True, False),
    "tt": (True, True),
}


def in_order(order, **layout):
    return [
        {"transposed": transposed, **layout} for transposed in (*ORDERS[order], False)
    ]


def tile_for(element):
    return (32, 32, 16) if element in ("f32", "f64") else (64, 64, 64)


@pytest.mark.every_target
@pytest.mark.parametrize("element", ELEMENTS)
def test_ragged(device, element):
    device.check(make_matmul(*operands(RAGGED, element), tile_for(element), element))


@pytest.mark.parametrize("order", ["nt", "tn", "tt"])
@pytest.mark.parametrize("element", ["bf16", "tf32", "f32", "f8E4M3FN", "i8"])
def test_major_orders(device, element, order):
    a, b = operands(RAGGED, element)
    device.check(make_matmul(a, b, tile_for(element), element, layouts=in_order(order)))


@pytest.mark.parametrize(
    "tile",
    [
        (128, 128, 64),
        (128, 256, 64),
        (256, 64, 32),
        (64, 8, 16),
        (64, 32, 128),
        (16, 64, 32),
        (32, 16, 64),
    ],
    ids=str,
)
def test_tile_sizes(device, tile):
    device.check(
        make_matmul(*operands((tile[0] + 5, tile[1] - 3, 250), "f16"), tile, "f16")
    )


@pytest.mark.parametrize(
    "tile", [(1, 1, 1), (2, 4, 8), (8, 8, 4), (64, 2, 16), (1, 64, 32)], ids=str
)
@pytest.mark.parametrize("element", ["f16", "tf32", "i8"])
def test_tiles_smaller_than_the_instruction(device, element, tile):
    sizes = (tile[0] + 1, tile[1], 2 * tile[2] + 1)
    device.check(make_matmul(*operands(sizes, element), tile, element))


@pytest.mark.every_target
@pytest.mark.parametrize(
    "options",
    [
        {"hints": "allow_tma = false"},
        {"layouts": in_order("nn", aligned=False)},
        {"layouts": [{"aligned": False, "transposed": True}, {}, {"transposed": True}]},
    ],
    ids=["no_tma", "unaligned", "one_unaligned"],
)
def test_loads_that_tma_cannot_take(device, options):
    device.check(
        make_matmul(*operands((70, 61, 171), "f16"), (64, 64, 32), "f16", **options)
    )


def test_64_bit_sizes(device):
    layouts = in_order("nt", index="i64")
    device.check(
        make_matmul(*operands(RAGGED, "f16"), (64, 64, 32), "f16", layouts=layouts)
    )


@pytest.mark.parametrize(
    "hints",
    [
        "occupancy = 4",
        "num_worker_warps_per_cta = 8",
        "num_cta_in_cga = 2, occupancy = 32",
    ],
)
def test_kernel_hints_change_no_result(device, hints):
    attributes = f"optimization_hints = {{{hints}}}"
    device.check(
        make_matmul(
            *operands(RAGGED, "bf16"), (64, 64, 64), "bf16", attributes=attributes
        )
    )


@pytest.mark.parametrize("element", ["f16", "f8E5M2"])
def test_half_accumulator(device, element):
    device.check(
        make_matmul(*operands(RAGGED, element), (64, 64, 32), element, acc="f16")
    )


@pytest.mark.parametrize(
    ("element", "tile"),
    [
        ("f16", (1, 64, 64, 32)),
        ("bf16", (2, 64, 32, 32)),
        ("i8", (4, 16, 8, 32)),
        ("f32", (2, 8, 16, 4)),
    ],
    ids=str,
)
def test_batched(device, element, tile):
    device.check(
        make_matmul(*operands((tile[1] + 3, 20, 70), element, [3]), tile, element)
    )


@pytest.mark.parametrize(
    "flags",
    ["signed signed", "unsigned unsigned", "signed unsigned", "unsigned signed"],
)
def test_signedness(device, flags):
    a, b = random_bits((64, 96), "i8"), random_bits((96, 64), "i8", 1)
    lhs, rhs = (
        x.view(np.int8 if sign == "signed" else np.uint8)
        for x, sign in zip((a, b), flags.split(), strict=True)
    )
    layouts, want = in_order("nt"), exact(lhs) @ exact(rhs)
    device.check(
        make_matmul(a, b, (64, 64, 32), "i8", layouts=layouts, want=want, flags=flags)
    )


@pytest.mark.parametrize("mode", ["", "saturating"], ids=["wraps", "saturates"])
@pytest.mark.parametrize("rows", [64, 16, 2], ids=["wgmma", "mma_sync", "fma"])
def test_integer_overflow(device, rows, mode):
    """Even rows rise to about the upper limit, and odd rows fall to the lower."""
    k = Kernel()
    signs = (-1) ** np.arange(rows)[:, None]
    a = cast(signs * abs(small((rows, 128), "i32", 1, 127)), "i8")
    b = random_bits((128, 16), "i8")
    product = a.astype(np.int64) @ b.view(np.uint8)
    start = signs * 2**31 - product + small((rows, 16), "i32", 2, 1000)
    lhs = k.tiles(k.array(a), (rows, 64))
    rhs = k.tiles(k.array(b, transposed=True), (64, 16))
    acc = k.input(cast(start, "i32"))
    total = accumulate(k, lhs, rhs, 0, 0, acc, flags=f"signed unsigned {mode}")
    want = start + product
    k.expect(total, want.clip(-(2**31), 2**31 - 1) if mode else want)
    device.check(k)


@pytest.mark.parametrize(
    ("element", "bits"), [("bf16", 19), ("tf32", 19), ("f32", 19), ("f64", 48)]
)
def test_precision(device, element, bits):
    """The error stays below 2^-bits of the sum of the products' sizes. tf32 for f32 would not."""
    a, b = (
        cast(round_all(normal((64, 64), "f64", seed), element), element)
        for seed in (1, 2)
    )
    bound = (1 + abs(exact(a)) @ abs(exact(b))) * 2.0**-bits
    device.check(make_matmul(a, b, (64, 64, 16), element, bound=bound))


@pytest.mark.parametrize(("flags", "bits"), [("", 10), ("fast_acc", 3)])
def test_long_fp8_sums(device, flags, bits):
    """Hopper's own fp8 sums keep about 14 bits, and lose more with every step.

    They truncate, so positive terms are the worst case: an H200 ends 0.06% low, or 7% with fast_acc.
    """
    a, b = (
        cast(abs(normal(shape, "f64")), "f8E4M3FN")
        for shape in [(64, 4096), (4096, 16)]
    )
    options = {
        "layouts": in_order("nt"),
        "flags": flags,
        "bound": exact(a) @ exact(b) * 2.0**-bits,
    }
    device.check(make_matmul(a, b, (64, 16, 128), "f8E4M3FN", **options))


@pytest.mark.every_target
def test_mma_of_computed_tiles(device):
    """No loop, operands from registers, and an MMA that feeds others on either side."""
    k = Kernel()
    a, b = operands((64, 64, 64), "f16")
    bias = small((64, 64), "f32", 3)
    lhs, rhs, acc = k.apply("arith.negf", k.input(a)), k.input(b), k.input(bias)
    first = k.mma(lhs, k.permute(rhs), acc)
    want = bias - exact(a) @ exact(b).T
    k.expect(first, want, bound=0)
    narrow = k.convert("arith.truncf", first, "f16")
    k.expect(k.mma(narrow, rhs, first), want @ exact(b) + want, bound=0)
    k.expect(k.mma(rhs, narrow, acc), exact(b) @ want + bias, bound=0)
    k.expect(k.mma(k.permute(narrow), narrow, acc), want.T @ want + bias, bound=0)
    device.check(k)


def add_four_steps(k, load, lhs, rhs, product):
    """An MMA whose operands come from `load(view, indices)`."""
    ones = k.constant(1, "f32", (64, 64))
    total = k.loop(
        k.scalar(4),
        [ones],
        lambda i, acc: k.mma(load(lhs, [0, i]), load(rhs, [i, 0]), acc),
    )
    k.store(total, k.tiles(k.output(cast(1 + product, "f32")), (64, 64)), [0, 0])


@pytest.mark.parametrize(
    ("stored", "element"), [("f32", "tf32"), ("f32", "bf16"), ("i8", "f16")]
)
def test_operands_converted_after_loading(device, stored, element):
    k = Kernel()
    a, b = operands((60, 50, 100), stored)
    lhs, rhs = k.tiles(k.array(a), (64, 32)), k.tiles(k.array(b), (32, 64))

    def load(view, indices):
        name, flags = ("tile.itof", "signed") if stored == "i8" else ("tile.ftof", "")
        return k.convert(name, k.load(view, indices)[0], element, flags)

    add_four_steps(k, load, lhs, rhs, exact(a) @ exact(b))
    device.check(k)


@pytest.mark.parametrize("how", ["dim_map", "permute"])
def test_operands_transposed_by_the_kernel(device, how):
    k = Kernel()
    a, b = operands((60, 50, 100), "bf16")
    options, step = (
        ("dim_map=[1, 0], padding=zero", 1)
        if how == "dim_map"
        else ("padding=zero", -1)
    )
    lhs = k.tiles(k.array(a.T), (64, 32)[::step], options)
    rhs = k.tiles(k.array(b.T), (32, 64)[::step], options)

    def load(view, indices):
        tile, _ = k.load(view, indices[::step])
        return tile if how == "dim_map" else k.permute(tile)

    add_four_steps(k, load, lhs, rhs, exact(a) @ exact(b))
    device.check(k)


def test_padding_other_than_zero(device):
    k = Kernel()
    a, b = operands((50, 40, 96), "f16")
    b = abs(b) + 1
    lhs = k.tiles(k.array(a), (64, 32), "padding=neg_inf")
    rhs = k.tiles(k.array(b), (32, 64), "padding=nan")
    want = np.full((64, 64), np.nan)
    want[:50, :40], want[50:, :40] = 1 + exact(a) @ exact(b), -np.inf
    k.expect(accumulate(k, lhs, rhs, 0, 0, k.constant(1, "f32", (64, 64))), want)
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("how", ["pointers", "view"])
def test_gathered_rows(device, how):
    k = Kernel()
    a, b = operands((90, 64, 160), "bf16")
    picks = np.random.default_rng(0).integers(0, 100, 64).astype(np.int32)
    rows, rhs = k.input(picks), k.tiles(k.array(b), (32, 64))
    array = k.static_view(k.assume("div_by<16>", k.pointer(a)), a.shape, (160, 1))

    def gather_by_view(start):
        view = k.tiles(array, (64, 32), "sparse_dim=0, padding=zero", "gather_scatter")
        return k.load(view, [rows, start])[0]

    def gather_by_pointers(start):
        row = k.broadcast(rows, (64, 32), via=(64, 1))
        offsets = k.apply(
            "arith.addi",
            k.apply("arith.muli", row, 160),
            k.broadcast(k.iota(1, 32), (64, 32)),
        )
        pointers = k.offset(k.offset(array.base, start), offsets)
        return k.gather(
            pointers,
            mask=k.compare("slt", row, 90),
            padding=k.constant(0, "bf16", (64, 32)),
        )[0]

    def step(i, acc):
        gather = gather_by_view if how == "view" else gather_by_pointers
        return k.mma(gather(k.apply("arith.muli", i, 32)), k.load(rhs, [i, 0])[0], acc)

    want = 1 + np.pad(exact(a), [(0, 10), (0, 0)])[picks] @ exact(b)
    k.expect(k.loop(k.scalar(5), [k.constant(1, "f32", (64, 64))], step), want)
    device.check(k)


def test_fused_epilogue(device):
    k = Kernel()
    a, b = operands((128, 64, 96), "bf16")
    bias = small(64, "f32")
    lhs, rhs = k.tiles(k.array(a), (128, 32)), k.tiles(k.array(b), (32, 64))
    total = accumulate(
        k, lhs, rhs, 0, 0, k.broadcast(k.input(bias), (128, 64), via=(1, 64))
    )
    want = np.maximum(exact(a) @ exact(b) + bias, 1)
    active = k.apply("tile.maxf", total, 1)
    k.expect(k.convert("arith.truncf", active, "bf16"), want)
    k.expect(k.permute(active), want.T)
    for axis in (0, 1):
        k.expect(k.reduce_with("arith.addf", active, axis), want.sum(axis))
    k.expect(k.reduce_with("arith.addf", active, 1, name="scan"), want.cumsum(1))
    device.check(k)


@pytest.mark.interp_only
@pytest.mark.parametrize(
    ("element", "scale", "run"),
    [("f8E4M3FN", "f8E8M0FNU", 32), ("f4E2M1FN", "f8E4M3FN", 16)],
)
def test_block_scaled(device, element, scale, run):
    k = Kernel()
    a, b = operands((8, 4, 64), "f32")
    scales = [
        2.0 ** small(shape, "i32", 3) for shape in [(8, 64 // run), (64 // run, 4)]
    ]
    lhs, rhs = (k.convert("tile.ftof", k.input(x), element) for x in (a, b))
    factors = [k.input(cast(x, scale)) for x in scales]
    ones = k.constant(1, "f32", (8, 4))
    text = f"tile.mmaf_scaled {lhs}, {rhs}, {ones} scales({listed(factors)} : {types_of(factors)})"
    want = 1 + (a * np.repeat(scales[0], run, 1)) @ (b * np.repeat(scales[1], run, 0))
    k.expect(k.op(f"{text} : {types_of([lhs, rhs, ones])}", "f32", (8, 4)), want)
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("shape", [(8, 4), (64, 64)])
@pytest.mark.parametrize("exponent", [110, 111, 127])
def test_scales_that_cancel(device, shape, exponent):
    """Scaled by itself, each operand would overflow or vanish."""
    k = Kernel()
    a, b = operands((*shape, 64), "f32")
    a, b = a * 2.0**14, b * 2.0**-16
    signs = np.array([1, -1])
    scales = [
        np.tile(2.0 ** (signs * exponent), (shape[0], 1)),
        np.tile(2.0 ** (-signs * exponent), (shape[1], 1)).T,
    ]
    lhs, rhs = (k.input(cast(x, "f8E5M2")) for x in (a, b))
    factors = [k.input(cast(x, "f8E8M0FNU")) for x in scales]
    ones = k.constant(1, "f32", shape)
    text = f"tile.mmaf_scaled {lhs}, {rhs}, {ones} scales({listed(factors)} : {types_of(factors)})"
    k.expect(k.op(f"{text} : {types_of([lhs, rhs, ones])}", "f32", shape), 1 + a @ b)
    device.check(k)

"""fp8 and block scales by mma.sync. Operands and scales are such that every sum is exact."""

import subprocess

import numpy as np
import pytest

from .device import TOOLS
from .elements import cast, small
from .kernel import Kernel, listed, types_of
from .matmuls import exact, make_matmul, operands

FP4, E8M0, E4M3 = "f4E2M1FN", "f8E8M0FNU", "f8E4M3FN"
MXFP8, MXFP4, NVFP4 = (E4M3, E8M0, 32), (FP4, E8M0, 32), (FP4, E4M3, 16)
on_sm120 = pytest.mark.legs("interp", "sim_sm120")


def assemble(k, arch, *flags):
    """The remarks and the PTX of a kernel that ptxas takes without complaint."""
    command = [TOOLS / "tile-translate", f"--arch={arch}", *flags]
    text = k.text().encode()
    remarks = subprocess.run(
        [*command, "--tile-to-cubin", "--remarks"],
        input=text,
        capture_output=True,
        check=False,
    )
    assert remarks.returncode == 0, remarks.stderr.decode()
    assert b"warning" not in remarks.stderr and b"spill stores" not in remarks.stderr
    ptx = subprocess.check_output([*command, "--tile-to-ptx"], input=text)
    return (remarks.stderr + ptx).decode()


def loader(k, matrix, element, tile, form):
    """Gives the function that loads a tile of `matrix`, whose rows are contiguous."""
    if element != FP4:
        view = k.tiles(k.array(cast(matrix, element)), tile)
        return lambda *at: k.load(view, at)[0]
    codes = cast(matrix, FP4).view(np.uint8)
    packed = codes[:, ::2] | codes[:, 1::2] << 4
    if form == "view":
        base = k.assume("div_by<16>", k.pointer(packed.ravel(), FP4))
        view = k.tiles(k.static_view(base, matrix.shape, (matrix.shape[1], 1)), tile)
        return lambda *at: k.load(view, at)[0]
    view = k.tiles(k.array(packed), (tile[0], tile[1] // 2))

    def load(*at):
        count = tile[0] * tile[1]
        flat = k.reshape(k.load(view, at)[0], [count // 2])
        return k.reshape(k.convert("tile.unpack", flat, FP4, shape=[count]), tile)

    return load


def scaled_gemm(tile, kind, *, right=None, form="view", k_major=True, steps=3):
    """Every row, column and run has scales of its own. Those of E4M3 have both signs."""
    (m, n, depth), (element, scale, run) = tile, kind
    a, b = map(exact, operands((2 * m, n, steps * depth), "f32"))
    runs = steps * depth // run
    scales = [2.0 ** small((x, runs), "i32", 3 + x, 1) for x in (2 * m, n)]
    if scale == E4M3:
        scales = [x * small(x.shape, "i32", 7) / 2 for x in scales]
    k = Kernel(2)
    row = k.block_id()[0]
    lhs = loader(k, a, element, (m, depth), form)
    rhs = loader(
        k,
        *((b.T, right or element, (n, depth)) if k_major else (b, element, (depth, n))),
        form,
    )
    factors = [
        k.tiles(k.array(cast(x, scale)), (side, depth // run), "")
        for x, side in zip(scales, (m, n), strict=True)
    ]

    def step(i, acc):
        x, y = lhs(row, i), k.permute(rhs(0, i)) if k_major else rhs(i, 0)
        by = [k.load(factors[0], [row, i])[0], k.permute(k.load(factors[1], [0, i])[0])]
        text = f"tile.mmaf_scaled {x}, {y}, {acc} scales({listed(by)} : {types_of(by)})"
        return k.op(f"{text} : {types_of([x, y, acc])}", "f32", acc.shape)

    total = k.loop(k.scalar(steps), [k.constant(1, "f32", (m, n))], step)
    wide = [np.repeat(x, run, 1) for x in scales]
    output = k.output(cast(1 + (a * wide[0]) @ (b * wide[1].T), "f32"), bound=0)
    k.store(total, k.tiles(output, (m, n), ""), [row, 0])
    return k


@on_sm120
@pytest.mark.parametrize("form", ["view", "unpack"])
@pytest.mark.parametrize("kind", [MXFP4, NVFP4], ids=["mxfp4", "nvfp4"])
def test_fp4(device, kind, form):
    device.check(scaled_gemm((32, 32, 256), kind, form=form))


@on_sm120
@pytest.mark.parametrize("depth", [32, 64, 256])
@pytest.mark.parametrize("right", [E4M3, "f8E5M2", FP4])
def test_fp8_beside_each_type(device, right, depth):
    device.check(scaled_gemm((32, 16, depth), MXFP8, right=right))


@on_sm120
@pytest.mark.parametrize(
    ("tile", "kind", "k_major"),
    [
        pytest.param((2, 32, 64), NVFP4, True, id="few rows"),
        pytest.param((16, 4, 64), MXFP4, True, id="few columns"),
        pytest.param((16, 16, 128), (FP4, E8M0, 128), True, id="long runs"),
        pytest.param((16, 32, 64), NVFP4, False, id="packed along N"),
        pytest.param((16, 16, 32), MXFP4, True, id="too shallow"),
        pytest.param((16, 16, 64), (FP4, E8M0, 16), True, id="runs too short"),
        pytest.param((16, 16, 64), (E4M3, E4M3, 32), True, id="no such instruction"),
    ],
)
def test_other_shapes(device, tile, kind, k_major):
    device.check(scaled_gemm(tile, kind, k_major=k_major))


@pytest.mark.legs("sim_sm120")
@pytest.mark.parametrize("seed", range(1, 7))
def test_scales_follow_cuts_swaps_and_slices(device, seed):
    device.flags.append(f"--pipeline-options=schedule-seed={seed}")
    device.check(scaled_gemm((64, 32, 256), NVFP4 if seed % 2 else MXFP8, steps=2))


@pytest.mark.parametrize(
    ("kind", "depth", "instruction"),
    [
        (MXFP8, 128, "k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X"),
        (MXFP4, 256, "k64.row.col.kind::mxf4.block_scale.scale_vec::2X"),
        (NVFP4, 128, "k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X"),
    ],
    ids=["mxfp8", "mxfp4", "nvfp4"],
)
def test_usual_tiles_go_from_tma_to_the_instruction(kind, depth, instruction):
    text = assemble(scaled_gemm((128, 128, depth), kind), "sm_120")
    assert instruction in text
    assert text.count("runs ahead by tma") >= 2
    assert "threads pack" not in text
    # That would be a call into the driver on this card.
    assert "shared::cluster.global" not in text


@pytest.mark.legs("sim_sm89", "sim_sm120", "gpu_sm89")
@pytest.mark.parametrize("flags", ["", "fast_acc"])
@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("element", [E4M3, "f8E5M2"])
def test_fp8_with_no_scales(device, element, transposed, flags):
    layouts = ({}, {"transposed": transposed}, {})
    a, b = operands((70, 32, 200), element)
    device.check(make_matmul(a, b, (64, 32, 64), element, layouts=layouts, flags=flags))


@pytest.mark.parametrize(
    ("arch", "flags", "is_native", "promotes"),
    [
        ("sm_80", "", False, False),
        ("sm_89", "", True, True),
        ("sm_89", "fast_acc", True, False),
        ("sm_100", "", False, False),
        ("sm_120", "", True, False),
    ],
)
def test_which_cards_take_fp8(arch, flags, is_native, promotes):
    a, b = operands((64, 32, 200), E4M3)
    text = assemble(make_matmul(a, b, (64, 32, 64), E4M3, flags=flags), arch)
    assert ("m16n8k32.row.col.f32.e4m3.e4m3.f32" in text) == is_native
    assert ("add.rn.f32" in text) == promotes

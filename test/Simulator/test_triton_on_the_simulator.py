"""No Blackwell card has checked the simulator, so code that is known to work on one
does: what Triton generates for these kernels must give the right products."""

import re

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon._runtime import GluonASTSource
from triton.experimental.gluon.language.nvidia import blackwell, hopper
from triton_code import TritonKernel

TYPES = {
    "fp16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "fp32": np.float32,
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
    "u8": np.uint8,
    "i32": np.int32,
}
NAMES = {np.dtype(type): name for name, type in TYPES.items()}
SCALED = {
    "e4m3": TYPES["fp8e4nv"],
    "e5m2": TYPES["fp8e5"],
    "e2m1": ml_dtypes.float4_e2m1fn,
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives the last array. The PTX must match each pattern of `uses`."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))

    def run(kernel, arrays, constants, uses, arch=100, **options):
        types = [f"*{NAMES[array.dtype]}" for array in arrays]
        names = kernel.arg_names
        source = (GluonASTSource if kernel.is_gluon() else ASTSource)(
            kernel,
            dict(zip(names, types + ["constexpr"] * len(constants), strict=True)),
            dict(zip(names[len(arrays) :], constants, strict=True)),
            {(n,): [["tt.divisibility", 16]] for n in range(len(arrays))},
        )
        compiled = triton.compile(source, GPUTarget("cuda", arch, 32), options)
        for word in uses.split():
            assert re.search(word, compiled.asm["ptx"])
        return TritonKernel(compiled, *arrays).run(tmp_path)[len(arrays) - 1]

    return run


def draw(type, *shape):
    """Integers so small that every product and sum is exact."""
    random = np.random.default_rng([*shape, len(type)])
    return random.integers(-2, 3, shape).astype(TYPES[type])


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


@triton.jit
def load(
    array, row, column, rows: tl.constexpr, columns: tl.constexpr, strides: tl.constexpr
):
    offsets = (row + tl.arange(0, rows))[:, None] * strides[0]
    return tl.load(array + offsets + (column + tl.arange(0, columns)) * strides[1])


@triton.jit
def store(array, tile):
    rows, columns = tl.arange(0, tile.shape[0]), tl.arange(0, tile.shape[1])
    tl.store(array + rows[:, None] * tile.shape[1] + columns, tile)


@triton.jit
def gemm(
    a,
    b,
    c,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    STEP: tl.constexpr,
    MAJOR: tl.constexpr,
):
    total = tl.zeros((M, N), c.dtype.element_ty)
    for k in range(0, K, STEP):
        left = load(a, 0, k, M, STEP, (K, 1) if MAJOR[0] == "k" else (1, M))
        right = load(b, k, 0, STEP, N, (1, K) if MAJOR[1] == "k" else (N, 1))
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    store(c, total)


# `major` names the axis along which A is contiguous, and then B. With the step along K,
# that decides the swizzle.
@pytest.mark.parametrize(
    "types, m, n, step, major, uses, options",
    [
        ("fp16 fp16 fp32", 128, 64, 64, "kk", "kind::f16 32x32b", {}),
        ("fp16 fp16 fp32", 128, 256, 32, "kn", "kind::f16", {"num_warps": 8}),
        ("bf16 bf16 fp32", 128, 32, 16, "mn", "kind::f16", {}),
        ("bf16 bf16 fp32", 64, 16, 16, "kn", "kind::f16 16x32bx2", {}),
        ("fp16 fp16 fp16", 128, 32, 32, "mk", "kind::f16 pack::16b", {}),
        ("fp32 fp32 fp32", 128, 32, 16, "kk", "kind::tf32", {}),
        ("fp8e4nv fp8e5 fp32", 128, 64, 128, "kk", "kind::f8f6f4", {}),
        ("fp8e5 fp8e4nv fp32", 64, 128, 64, "mn", "kind::f8f6f4", {}),
        ("fp16 fp16 fp32", 256, 64, 32, "kn", "mma.cta_group::2", {"num_ctas": 2}),
        ("bf16 bf16 fp32", 256, 128, 64, "mk", "mma.cta_group::2", {"num_ctas": 2}),
        ("fp16 fp16 fp32", 128, 64, 32, "kk", "mma.cta_group::2", {"num_ctas": 2}),
        ("fp8e4nv fp8e5 fp32", 32, 32, 64, "kk", "e4m3.e5m2", {"arch": 120}),
    ],
)
def test_gemm(run, types, m, n, step, major, uses, options):
    a_type, b_type, c_type = types.split()
    k = 4 * step
    a, b = draw(a_type, m, k), draw(b_type, k, n)
    arrays = [a if major[0] == "k" else a.T, b.T if major[1] == "k" else b]
    c = run(
        gemm, [*arrays, draw(c_type, m, n)], [m, n, k, step, major], uses, **options
    )
    np.testing.assert_array_equal(c, product(a, b))


@triton.jit
def specialized_gemm(a, b, c, M: tl.constexpr, N: tl.constexpr, K: tl.constexpr):
    left = tl.make_tensor_descriptor(a, [M, K], [K, 1], [M, 64])
    right = tl.make_tensor_descriptor(b, [K, N], [N, 1], [64, N])
    total = tl.zeros((M, N), tl.float32)
    for k in tl.range(0, K, 64, warp_specialize=True):
        total = tl.dot(left.load([0, k]), right.load([k, 0]), total)
    tl.make_tensor_descriptor(c, [M, N], [N, 1], [M, N]).store([0, 0], total)


def test_gemm_with_tma_and_a_warp_that_issues(run):
    a, b, c = draw("fp16", 128, 320), draw("fp16", 320, 128), draw("fp32", 128, 128)
    uses = "tcgen05.mma cp.async.bulk.tensor setmaxnreg"
    c = run(specialized_gemm, [a, b, c], [128, 128, 320], uses)
    np.testing.assert_array_equal(c, product(a, b))


@triton.jit
def chain(a, b, c, d, M: tl.constexpr):
    first = tl.dot(load(a, 0, 0, M, 32, (32, 1)), load(b, 0, 0, 32, 64, (1, 32)))
    second = load(c, 0, 0, 64, 32, (1, 64))
    store(d, tl.dot(tl.where(first > 0, 1.0, -2.0).to(second.dtype), second))


@pytest.mark.parametrize("type, m", [("fp16", 128), ("bf16", 64), ("fp32", 128)])
def test_a_from_tensor_memory(run, type, m):
    a, b, c = draw(type, m, 32), draw(type, 32, 64), draw(type, 64, 32)
    d = run(chain, [a, b.T, c.T, draw("fp32", m, 32)], [m], r"mma.*\],.\[")
    np.testing.assert_array_equal(d, product(np.where(product(a, b) > 0, 1, -2), c))


@triton.jit
def load_scales(
    array,
    step,
    rows: tl.constexpr,
    count: tl.constexpr,
    STEPS: tl.constexpr,
    TILED: tl.constexpr,
):
    if TILED:
        tiles = tl.make_tensor_descriptor(
            array,
            [STEPS, rows // 128, count // 4, 2, 256],
            [rows * count, 128 * count, 512, 256, 1],
            [1, rows // 128, count // 4, 2, 256],
        )
        tile = tiles.load([step, 0, 0, 0, 0]).reshape(rows // 128, count // 4, 32, 4, 4)
        return tile.trans(0, 3, 2, 1, 4).reshape(rows, count)
    else:
        return load(array, 0, step * count, rows, count, (STEPS * count, 1))


@triton.jit
def scaled_gemm(
    a,
    b,
    a_scales,
    b_scales,
    c,
    M: tl.constexpr,
    N: tl.constexpr,
    A: tl.constexpr,
    B: tl.constexpr,
    COUNT: tl.constexpr,
    TILED: tl.constexpr,
):
    """Three steps of 128 along K, each with COUNT scales."""
    A_BYTES: tl.constexpr = 64 if A == "e2m1" else 128
    B_BYTES: tl.constexpr = 64 if B == "e2m1" else 128
    total = tl.zeros((M, N), tl.float32)
    for step in range(3):
        left = load(a, 0, step * A_BYTES, M, A_BYTES, (3 * A_BYTES, 1))
        right = load(b, step * B_BYTES, 0, B_BYTES, N, (1, 3 * B_BYTES))
        of_left = load_scales(a_scales, step, M, COUNT, 3, TILED)
        of_right = load_scales(b_scales, step, N, COUNT, 3, TILED)
        total = tl.dot_scaled(left, of_left, A, right, of_right, B, total)
    store(c, total)


def draw_scaled(type, rows, block, tiled):
    """The stored elements, the stored scales, and the numbers that they stand for."""
    random = np.random.default_rng([rows, block, ord(type[1])])
    elements = random.choice([0, 0.5, -1, 1.5, -2, 3, -4, 6], (rows, 384))
    stored = elements.astype(SCALED[type])
    if type == "e2m1":
        stored = stored.view(np.uint8)[:, ::2] | stored.view(np.uint8)[:, 1::2] << 4
    choices = [0.5, 1, 2, 4] if block == 32 else [0.5, 1, 1.5, 3]
    scales = random.choice(choices, (rows, 384 // block))
    if block == 32:
        codes = (np.log2(scales) + 127).astype(np.uint8)
    else:
        codes = scales.astype(TYPES["fp8e4nv"])
    if tiled:
        codes = codes.reshape(-1, 4, 32, 3, 32 // block, 4).transpose(3, 0, 4, 2, 1, 5)
    return stored, codes, elements * scales.repeat(block, axis=1)


@pytest.mark.parametrize(
    "arch, types, m, n, block, tiled, uses",
    [
        (100, "e4m3 e5m2", 128, 64, 32, False, "kind::mxf8f6f4"),
        (100, "e5m2 e4m3", 128, 256, 32, True, "kind::mxf8f6f4 tcgen05.cp"),
        (100, "e4m3 e2m1", 128, 128, 32, False, "kind::mxf8f6f4"),
        (100, "e2m1 e2m1", 128, 128, 32, False, r"kind::mxf4\. 2X"),
        (100, "e2m1 e2m1", 128, 256, 16, True, "kind::mxf4nvf4 4X tcgen05.cp"),
        (120, "e4m3 e5m2", 32, 32, 32, False, "kind::mxf8f6f4"),
        (120, "e2m1 e2m1", 32, 32, 32, False, "m16n8k64 2X"),
        (120, "e2m1 e2m1", 32, 32, 16, False, "m16n8k64 4X ue4m3"),
    ],
)
def test_scaled_gemm(run, arch, types, m, n, block, tiled, uses):
    a_type, b_type = types.split()
    a, a_scales, left = draw_scaled(a_type, m, block, tiled)
    b, b_scales, right = draw_scaled(b_type, n, block, tiled)
    arrays = [a, b, a_scales, b_scales, draw("fp32", m, n)]
    constants = [m, n, a_type, b_type, 128 // block, tiled]
    c = run(scaled_gemm, arrays, constants, uses, arch)
    np.testing.assert_array_equal(c, left @ right.T)


@gluon.jit
def get_offsets(cells, SHAPE: gl.constexpr):
    layout: gl.constexpr = blackwell.get_tmem_reg_layout(
        cells.dtype, cells.shape, cells.layout, 4, SHAPE
    )
    rows = gl.arange(0, 128, gl.SliceLayout(1, layout))
    return rows[:, None] * 64 + gl.arange(0, 64, gl.SliceLayout(0, layout))[None, :]


@gluon.jit
def pass_through(a, b, STORE: gl.constexpr, LOAD: gl.constexpr):
    layout: gl.constexpr = blackwell.TensorMemoryLayout((128, 64), col_stride=1)
    cells = blackwell.allocate_tensor_memory(a.dtype.element_ty, (128, 64), layout)
    cells.store(gl.load(a + get_offsets(cells, STORE)))
    offsets = get_offsets(cells, LOAD)
    gl.store(b + offsets, cells.load(offsets.type.layout))


# The GEMMs tie 32x32b to the MMA, and these tie the other shapes to 32x32b.
@pytest.mark.parametrize(
    "stores, loads",
    [
        ("32x32b", "16x256b"),
        ("16x256b", "16x128b"),
        ("16x128b", "16x64b"),
        ("16x64b", "32x32b"),
    ],
)
def test_shapes_of_loads_and_stores(run, stores, loads):
    a = np.arange(128 * 64, dtype=np.int32)
    uses = f"st.sync.aligned.{stores} ld.sync.aligned.{loads}"
    np.testing.assert_array_equal(
        run(pass_through, [a, 0 * a], [stores, loads], uses), a
    )


@gluon.jit
def stage(array, ROWS: gl.constexpr, COLUMNS: gl.constexpr, SWIZZLE: gl.constexpr):
    layout: gl.constexpr = gl.BlockedLayout([1, 4], [8, 4], [4, 1], [1, 0])
    rows = gl.arange(0, ROWS, gl.SliceLayout(1, layout))[:, None]
    tile = gl.load(
        array
        + rows * COLUMNS
        + gl.arange(0, COLUMNS, gl.SliceLayout(0, layout))[None, :]
    )
    shared: gl.constexpr = gl.NVMMASharedLayout(
        SWIZZLE, tile.dtype.primitive_bitwidth, 2
    )
    return gl.allocate_shared_memory(tile.dtype, (ROWS, COLUMNS), shared, tile)


@gluon.jit
def add_product(a, b, c, SWIZZLE: gl.constexpr):
    left, right = stage(a, 128, 64, SWIZZLE), stage(b, 64, 64, SWIZZLE)
    start = stage(c, 128, 64, 128)
    layout: gl.constexpr = blackwell.TensorMemoryLayout((128, 64), col_stride=1)
    cells = blackwell.allocate_tensor_memory(gl.float32, (128, 64), layout)
    done = gl.allocate_shared_memory(gl.int64, [1], hopper.mbarrier.MBarrierLayout())
    hopper.mbarrier.init(done, 1)
    gl.thread_barrier()
    blackwell.tcgen05_copy(start, cells)
    blackwell.tcgen05_mma(left, right, cells)
    blackwell.tcgen05_commit(done)
    hopper.mbarrier.wait(done, 0)
    offsets = get_offsets(cells, "32x32b")
    gl.store(c + offsets, cells.load(offsets.type.layout))


@pytest.mark.parametrize("swizzle", [32, 64])
def test_product_onto_a_copy(run, swizzle):
    a, b, c = draw("fp8e5", 128, 64), draw("fp8e5", 64, 64), draw("fp32", 128, 64)
    d = run(add_product, [a, b, c], [swizzle], "kind::f8f6f4 tcgen05.cp.*128x256b")
    np.testing.assert_array_equal(d, product(a, b) + c)


@gluon.jit
def multiply_from_cells(a, b, c):
    layout: gl.constexpr = blackwell.TensorMemoryLayout((128, 64), col_stride=1)
    left = blackwell.allocate_tensor_memory(a.dtype.element_ty, (128, 64), layout)
    left.store(gl.load(a + get_offsets(left, "32x32b")))
    right = stage(b, 64, 64, 64)
    cells = blackwell.allocate_tensor_memory(gl.float32, (128, 64), layout)
    done = gl.allocate_shared_memory(gl.int64, [1], hopper.mbarrier.MBarrierLayout())
    hopper.mbarrier.init(done, 1)
    gl.thread_barrier()
    blackwell.tcgen05_mma(left, right, cells, use_acc=False, mbarriers=[done])
    hopper.mbarrier.wait(done, 0)
    offsets = get_offsets(cells, "32x32b")
    gl.store(c + offsets, cells.load(offsets.type.layout))


def test_fp8_from_tensor_memory(run):
    a, b, c = draw("fp8e5", 128, 64), draw("fp8e5", 64, 64), draw("fp32", 128, 64)
    c = run(multiply_from_cells, [a, b, c], [], r"kind::f8f6f4.*\],.\[")
    np.testing.assert_array_equal(c, product(a, b))

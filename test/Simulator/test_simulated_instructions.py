"""Each instruction against NumPy. Where there is a Hopper GPU the same kernels run on
it, which is what shows that the simulator reads the PTX ISA rightly."""

import shutil
import subprocess

import ml_dtypes
import numpy as np
import pytest
from nvvm_kernel import MATRIX, SHARED, Kernel, join, join_types

QUERY = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
needs_hopper = pytest.mark.skipif(
    not shutil.which(QUERY[0])
    or not subprocess.run(QUERY, capture_output=True, check=False).stdout.startswith(
        b"9.0"
    ),
    reason="needs a Hopper GPU",
)

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
    "s8": np.int8,
    "u8": np.uint8,
    "f32": np.float32,
    "s32": np.int32,
}


@pytest.fixture(
    params=[
        pytest.param(["--device=sim"], id="sim"),
        pytest.param(["--device=sim", "--seed=7"], id="seeded"),
        pytest.param(["--device=gpu"], id="gpu", marks=needs_hopper),
    ]
)
def run(request, tmp_path):
    return lambda kernel, grid=1: kernel.run(tmp_path, request.param, grid)


def small(type, *shape):
    """Integers so small that every product and sum is exact."""
    random = np.random.default_rng([*shape, len(type)])
    return random.integers(0 if type == "u8" else -3, 4, shape).astype(TYPES[type])


def to_fragments(matrix, rows):
    """[thread, element] for an operand with K last, and `rows` rows in each warp."""
    packed = 4 // matrix.itemsize
    parts = matrix.reshape(-1, rows // 8, 8, 2, 4, packed)
    return parts.transpose(0, 2, 4, 3, 1, 5).reshape(len(parts) * 32, -1)


def to_accumulators(matrix):
    parts = matrix.reshape(len(matrix) // 16, 2, 8, -1, 4, 2)
    return parts.transpose(0, 2, 4, 3, 1, 5).reshape(len(parts) * 32, -1)


def swizzled(image, width):
    chunks = np.ascontiguousarray(image).view(np.uint8).reshape(-1, 16)
    index = np.arange(len(chunks))
    return chunks[index ^ (index // 8 % max(width // 16, 1))].ravel()


@pytest.mark.parametrize(
    ("mode", "operand", "clamp", "source"),
    [
        ("bfly", 5, 31, lambda lane: lane ^ 5),
        ("up", 3, 0, lambda lane: np.where(lane >= 3, lane - 3, lane)),
        ("up", 3, 0x1800, lambda lane: np.where(lane % 8 >= 3, lane - 3, lane)),
        ("down", 3, 0x181F, lambda lane: np.where(lane % 8 < 5, lane + 3, lane)),
        ("idx", 10, 0x181F, lambda lane: lane // 8 * 8 + 2),
    ],
)
def test_shuffle(run, mode, operand, clamp, source):
    k = Kernel(np.zeros(32, np.int32))
    operands = join([k.value(-1), k.tid, k.value(operand), k.value(clamp)])
    k.store_registers(
        k.args[0], [k.op(f"nvvm.shfl.sync {mode} {operands} : i32 -> i32", "i32")]
    )
    np.testing.assert_array_equal(run(k)[0], source(np.arange(32)))


def test_prmt_and_lop3(run):
    words = np.random.default_rng(0).integers(0, 2**32, (3, 32), np.uint32)
    k = Kernel(words, np.zeros((32, 2), np.uint32))
    places = [k.args[0][(k.tid + 32 * n) * 4] for n in range(3)]
    operands = join(k.op(f"llvm.load {x} : {x.type} -> i32", "i32") for x in places)
    prmt = f'llvm.call_intrinsic "llvm.nvvm.prmt"({operands}) : (i32, i32, i32) -> i32'
    texts = [prmt, f"tile_nvvm.and_xor {operands}"]
    k.store_registers(k.args[1], [k.op(text, "i32") for text in texts])
    permuted, masked = run(k)[1].T

    choices = words[2, :, None] >> 4 * np.arange(4) & 15
    picked = np.take_along_axis(words[:2].T.copy().view(np.int8), choices & 7, 1)
    want = np.where(choices & 8, picked >> 7, picked)
    np.testing.assert_array_equal(permuted, want.view(np.uint32).ravel())
    np.testing.assert_array_equal(masked, words[0] & words[1] ^ words[2])


def test_vote_and_elect(run):
    k = Kernel(np.zeros(32, np.int32))
    elected = k.op("nvvm.elect.sync -> i1", "i1")
    ballot = k.op(f"nvvm.vote.sync ballot {k.value(-1)}, {elected} -> i32", "i32")
    k.store_registers(k.args[0], [ballot])
    assert run(k)[0].tolist() == [1] * 32


@pytest.mark.parametrize("load", ["row", "col"])
@pytest.mark.parametrize("store", ["row", "col"])
def test_ldmatrix_and_stmatrix(run, load, store):
    matrices = np.arange(256, dtype=np.uint16).reshape(4, 8, 8)
    k = Kernel(matrices, np.zeros((32, 4, 2), np.uint16))
    k.copy(k.shared, k.args[0], 512)
    k.barrier()
    row = k.shared[k.tid * 16]
    layout = f"layout = #nvvm.mma_layout<{load}>"
    registers = k.fields(
        f"nvvm.ldmatrix {row} {{num = 4 : i32, {layout}, {MATRIX}}} : ({SHARED})",
        "i32",
        4,
    )
    k.store_registers(k.args[1], registers)
    k.emit(
        f"nvvm.stmatrix {row[512]}, {join(registers)} "
        f"{{layout = #nvvm.mma_layout<{store}>, {MATRIX}}} : {SHARED}, {join_types(registers)}"
    )
    k.barrier()
    k.copy(k.args[0], k.shared[512], 512)
    stored, held = run(k)
    loaded = matrices.swapaxes(1, 2) if load == "col" else matrices
    np.testing.assert_array_equal(held, loaded.reshape(4, 32, 2).swapaxes(0, 1))
    np.testing.assert_array_equal(
        stored, loaded.swapaxes(1, 2) if store == "col" else loaded
    )


def make_product(type, acc_type, m, n):
    depth = 32 // np.dtype(TYPES[type]).itemsize
    a, b, c = small(type, m, depth), small(type, n, depth), small(acc_type, m, n)
    return a, b, c, (a.astype(float) @ b.astype(float).T).astype(c.dtype)


@pytest.mark.parametrize(
    ("type", "acc_type"),
    [
        ("f16", "f32"),
        ("f16", "f16"),
        ("bf16", "f32"),
        ("tf32", "f32"),
        ("s8", "s32"),
        ("u8", "s32"),
    ],
)
def test_mma(run, type, acc_type):
    a, b, c, product = make_product(type, acc_type, 16, 8)
    k = Kernel(to_fragments(a, 16), to_fragments(b, 8), to_accumulators(c))
    register = "vector<2xf16>" if type == "f16" else "i32"
    acc_register = {"f32": "f32", "s32": "i32", "f16": "vector<2xf16>"}[acc_type]
    count = c.itemsize
    left, right = (
        k.load_registers(k.args[0], 4, register),
        k.load_registers(k.args[1], 2, register),
    )
    acc = k.load_registers(k.args[2], count, acc_register)
    overflow = "intOverflowBehavior = #nvvm.mma_int_overflow<wrapped>," * (
        acc_type == "s32"
    )
    text = (
        f"nvvm.mma.sync A[{join(left)}] B[{join(right)}] C[{join(acc)}] {{{overflow}"
        "layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, "
        f"multiplicandAPtxType = #nvvm.mma_type<{type}>, "
        f"multiplicandBPtxType = #nvvm.mma_type<{type}>, "
        f"shape = #nvvm.shape<m = 16, n = 8, k = {a.shape[1]}>}} "
        f": ({register}, {register}, {acc_register})"
    )
    k.store_registers(k.args[2], k.fields(text, acc_register, count))
    np.testing.assert_array_equal(run(k)[2], to_accumulators(product + c))


def lay_out(matrix, swizzle, mn_major):
    """An image of an [MN, K] operand, and its leading and stride offsets."""
    width = max(swizzle, 16)
    if mn_major:
        # Slabs of `width` bytes along MN, each holding every k.
        slabs = matrix.reshape(-1, width // 2, 16).swapaxes(1, 2)
        offsets = (16 * width, 8 * width) if swizzle else (8 * width, 16 * width)
        return swizzled(slabs, swizzle), *offsets
    rows = matrix.view(np.uint8)
    if not swizzle:
        return rows.reshape(-1, 2, 16).swapaxes(0, 1).ravel(), 16 * len(rows), 128
    # The operand is the last 32 bytes of each row.
    return swizzled(np.pad(rows, [(0, 0), (width - 32, 0)]), swizzle), 16, 8 * width


@pytest.mark.parametrize(
    ("type", "acc_type", "swizzle", "mode"),
    [
        *[
            ("f16", "f32", s, mode)
            for s in (0, 32, 64, 128)
            for mode in ("k_major", "mn_major")
        ],
        ("bf16", "f32", 128, "registers"),
        ("f16", "f16", 64, "registers"),
        ("tf32", "f32", 128, "registers"),
        ("e4m3", "f32", 128, "k_major"),
        ("e5m2", "f32", 32, "replace"),
        ("s8", "s32", 64, "registers"),
    ],
)
def test_wgmma(run, type, acc_type, swizzle, mode):
    a, b, c, product = make_product(type, acc_type, 64, 128)
    mn_major = mode == "mn_major"
    a_image, *a_offsets = lay_out(a, swizzle, mn_major)
    b_image, *b_offsets = lay_out(b, swizzle, mn_major)
    image = np.concatenate([a_image, b_image])
    k = Kernel(
        image, to_fragments(a, 16), to_accumulators(c), threads=128, shared=len(image)
    )
    k.copy(k.shared, k.args[0], len(image))
    k.fence_proxy()
    k.barrier()
    skip = 0 if mn_major else max(swizzle - 32, 0)
    if mode == "registers":
        left = k.load_registers(k.args[1], 4)
    else:
        left = [k.descriptor(skip, *a_offsets, swizzle)]
    acc = k.wgmma(
        f"128 {type} {type} {acc_type}",
        left,
        k.descriptor(len(a_image) + skip, *b_offsets, swizzle),
        k.load_registers(
            k.args[2], 16 * c.itemsize, "f32" if acc_type == "f32" else "i32"
        ),
        use_acc=int(mode != "replace"),
        attributes="a_mn_major, b_mn_major" * mn_major,
    )
    k.store_registers(k.args[2], k.tie("wgmma_wait 0", acc))
    expected = product if mode == "replace" else product + c
    np.testing.assert_array_equal(run(k)[2], to_accumulators(expected))


@pytest.mark.parametrize("swizzle", [0, 32, 64, 128])
@pytest.mark.parametrize("corner", [(8, 1, 0), (-8, -3, 1), (64, 15, 2)])
def test_tma_load(run, swizzle, corner):
    tensor = np.arange(1, 1 + 3 * 20 * 80, dtype=np.uint16).reshape(3, 20, 80)
    box = (swizzle // 2 or 24, 8, 2)
    size = 2 * int(np.prod(box))
    k = Kernel(tensor, np.zeros(128, np.uint8), np.zeros(size, np.uint8), shared=4096)
    map = k.build_map(
        k.args[1], 3072, k.args[0], (75, 20, 3), (160, 3200), box, swizzle
    )
    barrier = k.new_mbarrier(3200, 1)
    with k.when(k.tid.equals(0)):
        k.arrive(barrier, expect=size)
        k.tma_load(k.shared, map, barrier, corner)
    k.wait(barrier)
    k.copy(k.args[2], k.shared, size)
    padded = np.pad(tensor[..., :75], 64)
    window = tuple(
        slice(64 + c, 64 + c + side) for c, side in zip(corner, box, strict=True)
    )
    np.testing.assert_array_equal(run(k)[2], swizzled(padded[window[::-1]], swizzle))


@pytest.mark.parametrize("swizzle", [0, 128])
def test_tma_store_is_clipped(run, swizzle):
    tile = np.arange(1, 1 + 8 * 64, dtype=np.uint16).reshape(8, 64)
    tensor = np.zeros((12, 80), np.uint16)
    k = Kernel(tensor, np.zeros(128, np.uint8), swizzled(tile, swizzle), shared=2048)
    map = k.build_map(k.args[1], 1024, k.args[0], (72, 10), (160,), (64, 8), swizzle)
    k.copy(k.shared, k.args[2], 1024)
    k.fence_proxy()
    k.barrier()
    with k.when(k.tid.equals(0)):
        k.tma_store(map, k.shared, (16, 4))
        k.emit("nvvm.cp.async.bulk.wait_group 0 {read}")
    expected = tensor.copy()
    expected[4:10, 16:72] = tile[:6, :56]
    np.testing.assert_array_equal(run(k)[0], expected)


@pytest.mark.parametrize("wait", ["group", "mbarrier"])
def test_cp_async_fills_with_zeros(run, wait):
    source = np.arange(1, 129, dtype=np.int32).reshape(32, 4)
    k = Kernel(source, np.zeros_like(source))
    barrier = k.new_mbarrier(512, 32)
    k.cp_async(k.shared[k.tid * 16], k.args[0][k.tid * 16], 16, k.tid % 5 * 4)
    if wait == "group":
        k.emit(*["nvvm.cp.async.commit.group"] * 2, "nvvm.cp.async.wait.group 1")
    else:
        k.emit(f"nvvm.cp.async.mbarrier.arrive {barrier} {{noinc = true}} : {SHARED}")
        k.wait(barrier)
    k.copy(k.args[1], k.shared, 512)
    np.testing.assert_array_equal(
        run(k)[1], source * (np.arange(4) < np.arange(32)[:, None] % 5)
    )


def test_barriers_with_exited_warps(run):
    k = Kernel(np.zeros(64, np.int32), threads=128)
    with k.when(k.tid < 64):
        k.store(k.shared[k.tid * 4], k.tid)
        k.barrier(id=3, threads=64)
        partner = k.load(k.shared[(k.tid ^ 32) * 4])
        k.barrier()
        k.store_registers(k.args[0], [partner])
    np.testing.assert_array_equal(run(k)[0], np.arange(64) ^ 32)


def test_grid_barrier(run):
    k = Kernel(np.zeros(1, np.int32), np.zeros((2, 40), np.int32))
    with k.when(k.tid.equals(0)):
        k.store(k.args[1][k.block * 4], k.block)
        k.atomic("add", k.args[0], 1, "release")
        k.spin_until(lambda: k.load(k.args[0], ordering="acquire").equals(40))
        k.store(k.args[1][k.block * 4 + 160], k.load(k.args[1][(k.block + 1) % 40 * 4]))
    np.testing.assert_array_equal(run(k, grid=40)[1][1], np.roll(np.arange(40), -1))


def test_atomics(run):
    k = Kernel(np.zeros(4, np.int32), np.zeros(2, np.float16), threads=64)
    for n, kind in enumerate(["add", "min", "umax"]):
        k.atomic(kind, k.args[0][4 * n], k.tid + -5)
    k.atomic("fadd", k.args[1][2], k.value(0.5, "f16"))
    slot, old, new = k.args[0][12], k.value(0), k.value(9)
    k.op(
        f"llvm.cmpxchg {slot}, {old}, {new} monotonic monotonic : {slot.type}, i32", ""
    )
    integers, halves = run(k, grid=2)
    assert integers.tolist() == [2 * sum(range(-5, 59)), -5, -1, 9]
    assert halves.tolist() == [0, 64]


@pytest.mark.parametrize(
    ("intrinsic", "operands", "type", "bits"),
    [
        ("nvvm.add.rp.f", [1.0, 2.0**-30], "f32", 0x3F800001),
        ("nvvm.add.rz.f", [1.0, -(2.0**-30)], "f32", 0x3F7FFFFF),
        ("nvvm.div.rm.f", [1.0, 3.0], "f32", 0x3EAAAAAA),
        ("nvvm.mul.rn.ftz.f", [-(2.0**-100), 2.0**-30], "f32", 0x80000000),
        ("nvvm.fmax.ftz.f", [-0.0, 0.0], "f32", 0),
        ("nvvm.f2tf32.rn", [1 + 3 * 2.0**-11], "i32", 0x3F804000),
        ("nvvm.ff.to.e4m3x2.rn", [1e6, -1.0], "i16", 0x7EB8),
        ("nvvm.ff.to.e5m2x2.rn", [np.nan, -np.inf], "i16", 0x7FFB),
    ],
)
def test_intrinsic(run, intrinsic, operands, type, bits):
    k = Kernel(np.array(operands, np.float32), np.zeros(1, np.uint32), threads=1)
    values = k.load_registers(k.args[0], len(operands), "f32")
    call = f'llvm.call_intrinsic "llvm.{intrinsic}"({join(values)}) : ({join_types(values)})'
    k.store(k.args[1], k.op(f"{call} -> {type}", type))
    assert run(k)[1][0] == bits


def test_bf16_rounds_once_and_keeps_subnormals(run):
    # The product is a tie, which only the tiny addend breaks.
    k = Kernel(
        np.array([1.5, 1 + 3 * 2.0**-7, 2.0**-100, 2.0**-130], np.float32), threads=1
    )
    *operands, tiny = [
        v.cast("fptrunc", "bf16") for v in k.load_registers(k.args[0], 4, "f32")
    ]
    fused = k.op(
        f"llvm.intr.fma({join(operands)}) : (bf16, bf16, bf16) -> bf16", "bf16"
    )
    k.store_registers(
        k.args[0], [value.cast("fpext", "f32") for value in (fused, tiny)]
    )
    assert run(k)[0][:2].tolist() == [1.5 + 5 * 2.0**-7, 2.0**-130]


def test_division_by_zero_does_not_trap(run):
    k = Kernel(np.array([-(2**31), 0, -1, 7], np.int32), threads=1)
    lowest, zero, minus_one, seven = k.load_registers(k.args[0], 4)
    quotients = [lowest.apply("sdiv", divisor) for divisor in (zero, minus_one, seven)]
    k.store_registers(k.args[0], quotients)
    assert run(k)[0][2] == -(2**31 // 7)

"""MMAs by tcgen05, in the simulator and through ptxas. Operands are small whole numbers."""

import subprocess

import numpy as np
import pytest

from .device import TOOLS, Device
from .elements import cast, small
from .kernel import Kernel, listed, types_of
from .matmuls import accumulate, exact, make_matmul, operands

pytestmark = pytest.mark.sim


@pytest.fixture
def check(tmp_path, runner):
    """Runs a kernel with warps in order and at random, and gives its remarks and its PTX."""

    def run(kernel, options="", abi="native", arch="sm_100"):
        flags = [f"--arch={arch}", f"--abi={abi}"]
        flags.append(f"--pipeline-options=tcgen05=true {options}")
        for seed in [], ["--seed=1"]:
            Device(["--device=sim", *flags, *seed], tmp_path, runner).check(kernel)
        translate = [TOOLS / "tile-translate", tmp_path / "kernel.mlir", *flags]
        ptx = subprocess.check_output([*translate, "--tile-to-ptx"], text=True)
        remarks = subprocess.run(
            [*translate, "--tile-to-cubin", "--remarks", "-o", tmp_path / "cubin"],
            capture_output=True,
            text=True,
            check=True,
        ).stderr
        assert "registers ran out" not in remarks
        assert "warning" not in remarks.lower()
        return remarks + ptx

    return run


def gemm(sizes, tile, element="bf16", transposed=(False, False), attributes=""):
    """With a sum that starts at zero."""
    a, b = operands(sizes, element)
    acc = "i32" if element == "i8" else "f32"
    m, n, depth = tile
    k = Kernel((-(-sizes[0] // m), -(-sizes[1] // n)), attributes)
    row, column, _ = k.block_id()
    lhs = k.tiles(k.array(a, element, transposed=transposed[0]), (m, depth))
    rhs = k.tiles(k.array(b, element, transposed=transposed[1]), (depth, n))
    want = cast(exact(a) @ exact(b), acc)
    output = k.tiles(k.output(want, bound=0, divisible=True), (m, n), "")
    total = accumulate(k, lhs, rhs, row, column, k.constant(0, acc, (m, n)))
    k.store(total, output, [row, column])
    return k


@pytest.mark.parametrize("depth", [0, 64, 450])
def test_the_epilogue_overlaps_the_next_tile(check, depth):
    text = check(gemm((380, 384, depth), (128, 128, 64)))
    assert "1 warp issues the MMAs" in text
    assert "uses 256 columns of tensor memory" in text


@pytest.mark.parametrize(
    ("element", "kind"),
    [("f16", "f16"), ("tf32", "tf32"), ("f8E5M2", "f8f6f4"), ("i8", "i8")],
)
@pytest.mark.parametrize("transposed", [(False, False), (True, True)], ids=["nn", "tt"])
def test_types_and_major_orders(check, element, kind, transposed):
    text = check(gemm((130, 64, 200), (128, 64, 64), element, transposed))
    assert f"tcgen05.mma.cta_group::1.kind::{kind}" in text


@pytest.mark.parametrize("warps", [4, 8])
@pytest.mark.parametrize(
    "tile", [(64, 16, 16), (64, 128, 32), (256, 32, 64), (2, 64, 32, 32)], ids=str
)
def test_sums_that_start_in_registers(check, tile, warps):
    *batch, m, n, _ = tile
    a, b = operands((m + 3, n, 100), "f16", batch)
    assert "tcgen05.st" in check(make_matmul(a, b, tile, "f16"), f"warps={warps}")


@pytest.mark.parametrize("arch", ["sm_100", "sm_103"])
@pytest.mark.parametrize("abi", ["portable", "native"])
def test_a_sum_that_fills_half_of_tensor_memory(check, abi, arch):
    text = check(gemm((256, 512, 192), (128, 256, 64)), abi=abi, arch=arch)
    assert "uses 512 columns of tensor memory" in text
    # The copying and the issuing warp share a group, whose warps must all run this one instruction.
    assert text.count("setmaxnreg.dec") == 1
    assert ".reqntid 384" in text


def test_sums_that_do_not_fit_in_tensor_memory(check):
    """Five sums of 128 columns are live in one loop, and a reduction keeps each whole."""
    k = Kernel()
    a, b = operands((128, 128, 32), "f16")
    lhs, rhs = k.input(a), k.input(b)
    starts = [k.constant(n, "f32", (128, 128)) for n in range(5)]
    totals = k.loop(
        k.scalar(2), starts, lambda _, *sums: [k.mma(lhs, rhs, x) for x in sums]
    )
    for n, total in enumerate(totals):
        want = (n + 2 * exact(a) @ exact(b)).max(1)
        k.expect(k.reduce_with("arith.maximumf", total, 1, -1000), want, bound=0)
    assert "tcgen05 is dropped: the MMAs need 640 columns" in check(k)


def test_sm_103_has_no_integer_kind(check):
    text = check(gemm((64, 64, 96), (64, 64, 32), "i8"), arch="sm_103")
    assert "uses mma_sync: tcgen05 takes no integers on this target" in text


@pytest.mark.parametrize("rows", [384, 512], ids=["odd", "even"])
def test_multicast(check, rows):
    text = check(gemm((rows, 64, 300), (128, 64, 64)), "cluster=2")
    assert "clusters of two" in text
    assert (
        "tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.multicast"
        in text
    )


@pytest.mark.parametrize(
    ("abi", "options", "columns"),
    [
        ("native", "", 256),
        ("portable", "", 256),
        ("native", "persistent=false", 128),
        ("native", "tma=false", 128),
    ],
)
def test_pairs_of_blocks(check, abi, options, columns):
    text = check(gemm((700, 512, 200), (256, columns, 64)), options, abi)
    assert "a pair of blocks makes each MMA" in text
    assert "tcgen05.mma.cta_group::2" in text


def attention(rows, steps, element="f16", attributes=""):
    """Two loops, as a causal mask leaves them. A row's largest score stands for its softmax."""
    k = Kernel(2, attributes)
    q = small((2 * rows, 64), element, 1, 1)
    keys, values = (small((64 * 5, 64), element, n, 1) for n in (2, 3))
    key_view, value_view = (k.tiles(k.array(x), (64, 64)) for x in (keys, values))
    block = k.block_id()[0]
    queries, _ = k.load(k.tiles(k.array(q), (rows, 64)), [block, 0])
    zeros = k.constant(0, "f32", (rows, 64))

    def step(i, acc):
        key, value = (k.load(view, [i, 0])[0] for view in (key_view, value_view))
        scores = k.mma(queries, k.permute(key), zeros)
        top = k.reduce_with("arith.maximumf", scores, 1, -100)
        top = k.broadcast(top, scores.shape, (rows, 1))
        weights = k.apply("arith.maximumf", k.apply("arith.subf", scores, top), -8)
        weights = k.convert("tile.ftof", weights, element)
        return k.mma(weights, value, k.apply("arith.mulf", acc, 2))

    middle = k.scalar(steps[0])
    total = k.loop(middle, [zeros], step)
    total = k.loop(k.scalar(sum(steps)), [total], step, start=middle)
    want = np.zeros(q.shape)
    for i in range(sum(steps)):
        scores = exact(q) @ exact(keys[64 * i : 64 * i + 64]).T
        weights = np.maximum(scores - scores.max(1, keepdims=True), -8)
        want = 2 * want + weights @ exact(values[64 * i : 64 * i + 64])
    output = k.output(cast(want, "f32"), bound=0)
    k.store(total, k.tiles(output, (rows, 64), ""), [block, 0])
    return k


@pytest.mark.parametrize(
    ("rows", "steps", "element"),
    [
        (128, (3, 2), "f16"),
        (128, (0, 1), "f16"),
        (128, (0, 0), "f16"),
        (64, (3, 0), "bf16"),
        (128, (2, 2), "f8E4M3FN"),
    ],
    ids=str,
)
def test_attention(check, rows, steps, element):
    text = check(attention(rows, steps, element))
    assert "2 warps issue the MMAs" in text
    # The weights go to their MMA through tensor memory.
    assert "tcgen05.st.sync.aligned.16x128b" in text


def test_attention_in_a_pair(check):
    schedule = "#tile_gpu.schedule<warps = 4, spread = 2, tcgen05 = true>"
    text = check(attention(256, (3, 1), attributes=f"tile_gpu.schedule = {schedule}"))
    assert "tcgen05.mma.cta_group::2" in text


@pytest.mark.parametrize("flags", [(0, 0, 0, 0), (0, 1, 1, 0)], ids=["none", "some"])
def test_steps_that_skip_their_mma(check, flags):
    k = Kernel()
    a, b = operands((128, 64, 128), "f16")
    lhs, rhs = k.tiles(k.array(a), (128, 32)), k.tiles(k.array(b), (32, 64))
    table = k.pointer(np.array(flags, np.int32))

    def step(i, acc):
        x, y = k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0]
        runs = k.compare("ne", k.gather(k.offset(table, i))[0], 0)
        return k.branch(runs, lambda: k.mma(x, y, acc), [acc])

    total = k.loop(k.scalar(4), [k.constant(0, "f32", (128, 64))], step)
    k.expect(total, exact(a) * np.repeat(flags, 32) @ exact(b), bound=0)
    text = check(k)
    assert "tcgen05.mma" in text
    assert "tcgen05.st" not in text


def test_a_store_waits_for_the_load_that_it_overwrites(check):
    k = Kernel()
    a, b = operands((128, 64, 128), "f16")
    array = k.array(a, divisible=True)
    lhs, rhs = k.tiles(array, (128, 32)), k.tiles(k.array(b), (32, 64))

    def step(i, acc):
        x, token = k.load(lhs, [0, i])
        k.store(k.constant(7, "f16", x.shape), lhs, [0, i], token=token)
        return k.mma(x, k.load(rhs, [i, 0])[0], acc)

    total = k.loop(k.scalar(4), [k.constant(0, "f32", (128, 64))], step)
    k.expect(total, exact(a) @ exact(b), bound=0)
    array.expect(np.full_like(a, 7))
    assert "tcgen05.mma" in check(k)


@pytest.mark.parametrize(
    ("element", "scale", "tile", "instruction"),
    [
        ("f8E4M3FN", "f8E8M0FNU", (128, 128, 256), "mxf8f6f4.block_scale"),
        ("f8E5M2", "f8E8M0FNU", (128, 32, 32), "mxf8f6f4.block_scale"),
        ("f4E2M1FN", "f8E8M0FNU", (128, 256, 256), "mxf4.block_scale"),
        ("f4E2M1FN", "f8E4M3FN", (256, 64, 128), "mxf4nvf4.block_scale"),
        ("f4E2M1FN", "f8E4M3FN", (32, 32, 64), "mma.sync"),
    ],
    ids=str,
)
def test_block_scales(check, element, scale, tile, instruction):
    m, n, depth = tile
    run = 16 if scale == "f8E4M3FN" else 32
    k = Kernel()
    a, b = operands((m, n, 3 * depth), "f32")
    runs = 3 * depth // run
    scales = [2.0 ** small((side, runs), "i32", side, 2) for side in (m, n)]
    if scale == "f8E4M3FN":
        scales = [x * np.where(small(x.shape, "i32", 5) < 0, -1, 1) for x in scales]

    def along_depth(data, element, side):
        """Tiles of `side` along K, which is contiguous."""
        rows, columns = data.shape
        if element == "f4E2M1FN":
            codes = cast(data, element).view(np.uint8).ravel()
            data = codes[::2] | codes[1::2] << 4
        else:
            data = cast(data, element)
        base = k.assume("div_by<16>", k.pointer(np.ascontiguousarray(data), element))
        return k.tiles(k.static_view(base, (rows, columns), (columns, 1)), (rows, side))

    views = [along_depth(x, element, depth) for x in (a, b.T)]
    views += [along_depth(x, scale, depth // run) for x in scales]

    def step(i, acc):
        lhs, rhs, *factors = (k.load(view, [0, i])[0] for view in views)
        rhs, factors[1] = k.permute(rhs), k.permute(factors[1])
        text = f"tile.mmaf_scaled {lhs}, {rhs}, {acc} scales({listed(factors)} : {types_of(factors)})"
        return k.op(f"{text} : {types_of([lhs, rhs, acc])}", "f32", acc.shape)

    total = k.loop(k.scalar(3), [k.constant(0, "f32", (m, n))], step)
    lhs, rhs = (x * np.repeat(y, run, 1) for x, y in zip((a, b.T), scales, strict=True))
    k.expect(total, lhs @ rhs.T, bound=0)
    assert instruction in check(k)

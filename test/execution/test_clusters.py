"""Blocks in clusters of two, which multicast a tile whenever both want it."""

import subprocess

import numpy as np
import pytest

from .device import TOOLS
from .elements import cast, small
from .kernel import Array, Kernel
from .matmuls import accumulate, exact, make_matmul, operands

PAIRED = "optimization_hints = {num_cta_in_cga = 2}"


def check(device, k, multicasts=True):
    command = [TOOLS / "tile-translate", "--tile-to-ptx"]
    ptx = subprocess.check_output(command, input=k.text(), text=True)
    assert (".multicast::cluster" in ptx) == multicasts
    device.check(k)


@pytest.mark.every_target
@pytest.mark.parametrize("grid", [(1, 1), (2, 1), (1, 2), (3, 1), (3, 2), (4, 3)])
def test_even_and_odd_grids(device, grid):
    """Along x partners share B, along y A; at the end of an odd column, neither."""
    a, b = operands((64 * grid[0] - 3, 128 * grid[1] - 8, 170), "f16")
    check(device, make_matmul(a, b, (64, 128, 16), "f16", attributes=PAIRED, bound=0))


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 4, 7])
def test_trip_counts_round_the_ring(device, steps):
    a, b = operands((128, 128, 32 * steps), "bf16")
    options = {"attributes": PAIRED, "hints": "latency = 2", "bound": 0}
    check(device, make_matmul(a, b, (64, 64, 32), "bf16", **options))


@pytest.mark.every_target
@pytest.mark.parametrize(
    ("element", "tile"),
    [("f16", (16, 16, 16)), ("f32", (8, 8, 8)), ("i8", (128, 64, 32))],
)
def test_tiles_that_threads_read(device, element, tile):
    """Each warp then gives its buffer back for itself."""
    a, b = operands((4 * tile[0], 2 * tile[1], 10 * tile[2]), element)
    check(device, make_matmul(a, b, tile, element, attributes=PAIRED, bound=0))


@pytest.mark.gpu_only
@pytest.mark.parametrize("rows", [31, 32])
def test_more_tile_blocks_than_a_gpu_holds(device, rows):
    a, b = operands((64 * rows, 64 * 63, 160), "f16")
    check(device, make_matmul(a, b, (64, 64, 16), "f16", attributes=PAIRED, bound=0))


def shuffled(k, rows, columns):
    """A 1-D grid in bands of three rows. Past its end the height is zero."""
    number = k.block_id()[0]
    top = k.apply("arith.muli", k.apply("arith.divsi", number, 3 * columns), 3)
    within = k.apply("arith.remsi", number, 3 * columns)
    height = k.apply("arith.minsi", k.apply("arith.subi", k.scalar(rows), top), 3)
    row = k.apply("arith.addi", top, k.apply("arith.remsi", within, height))
    return row, k.apply("arith.divsi", within, height)


def make_product(grid, sizes, place):
    k = Kernel(grid, PAIRED)
    a, b = operands(sizes, "f16")
    lhs, rhs = k.tiles(k.array(a), (64, 16)), k.tiles(k.array(b), (16, 64))
    want = cast(exact(a) @ exact(b), "f32")
    output = k.tiles(k.output(want, bound=0, divisible=True), (64, 64), "")
    row, column = place(k)
    total = accumulate(k, lhs, rhs, row, column, k.constant(0, "f32", (64, 64)))
    k.store(total, output, [row, column])
    return k


@pytest.mark.every_target
@pytest.mark.parametrize(("rows", "columns"), [(3, 3), (4, 2), (5, 2)])
def test_grid_that_the_kernel_shuffles(device, rows, columns):
    sizes = (64 * rows, 64 * columns, 144)
    k = make_product(rows * columns, sizes, lambda k: shuffled(k, rows, columns))
    check(device, k)


@pytest.mark.every_target
def test_one_place_is_loaded(device):
    """Only the other operand is shared, and the two rings still move in step."""

    def place(k):
        x, y, _ = k.block_id()
        order = k.tiles(k.array(np.array([2, 0, 3, 1], np.int32)), [1])
        return k.reshape(k.load(order, [x])[0], ()), y

    check(device, make_product((4, 2), (256, 128, 144), place))


@pytest.mark.parametrize("seed", range(1, 4))
def test_steps_that_skip_their_mma(device, seed):
    """Nothing then holds a group's warps together, and a slow one must not be lapped."""
    if "--device=sim" in device.flags:
        device.flags.append(f"--seed={seed}")
    k = Kernel(2, PAIRED)
    a, b = operands((128, 64, 16 * 400), "f16")
    flags = np.random.default_rng(seed).random((2, 400)) < 0.05
    lhs, rhs = k.tiles(k.array(a), (64, 16)), k.tiles(k.array(b), (16, 64))
    kept = exact(a) * np.kron(flags, np.ones((64, 16)))
    output = k.tiles(k.output(cast(kept @ exact(b), "f32"), bound=0), (64, 64), "")
    x = k.block_id()[0]
    wanted = k.offset(k.pointer(flags), k.apply("arith.muli", x, 400))

    def step(i, total):
        left, right = k.load(lhs, [x, i])[0], k.load(rhs, [i, 0])[0]
        flag = k.gather(k.offset(wanted, i))[0]
        return k.branch(flag, lambda: k.mma(left, right, total), [total])

    k.store(k.loop(400, [k.constant(0, "f32", (64, 64))], step), output, [x, 0])
    check(device, k)


def test_partners_would_load_unequally_often(device):
    k = Kernel(4, PAIRED)
    a, b = small((64, 64), "f16", 1, 2), small((64, 64), "f16", 2, 2)
    lhs, rhs = k.tiles(k.array(a), (64, 16)), k.tiles(k.array(b), (16, 64))
    want = np.vstack([exact(a)[:, :n] @ exact(b)[:n] for n in (0, 16, 32, 48)])
    output = k.tiles(k.output(cast(want, "f32"), bound=0), (64, 64), "")
    x = k.block_id()[0]

    def step(i, total):
        return k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], total)

    k.store(k.loop(x, [k.constant(0, "f32", (64, 64))], step), output, [x, 0])
    check(device, k, multicasts=False)


def test_accumulator_that_would_fill_all_registers(device):
    a, b = operands((500, 200, 80), "f16")
    check(device, make_matmul(a, b, (256, 256, 32), "f16", attributes=PAIRED, bound=0))


def test_a_shared_operand_beside_one_whose_stride_moves(device):
    """The second one's descriptor may change only when its own copies are done."""
    k = Kernel(12, PAIRED)
    block = k.block_id()[0]
    a, b = small((128, 256), "f16", 1), small((256 * 216,), "f16", 2)
    base = k.assume("div_by<16>", k.pointer(b))
    stride = k.apply("arith.addi", k.apply("arith.muli", block, 8), 128)
    kind = "!tile.tensor_view<256x128xf16, strides=[?, 1]>"
    view = k.op(f"tile.make_tensor_view {base} strides({stride} : i32) : {kind}", kind)
    lhs = k.tiles(k.array(a), (128, 64))
    rhs = k.tiles(Array(view, base, None, None, None), (64, 128))

    def step(i, acc):
        return k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], acc)

    total = k.loop(k.scalar(4), [k.constant(0, "f32", (128, 128))], step)
    rows = [b[: 256 * n].reshape(256, n)[:, :128] for n in range(128, 217, 8)]
    want = cast(np.vstack([exact(a) @ exact(x) for x in rows]), "f32")
    k.store(total, k.tiles(k.output(want, bound=0), (128, 128)), [block, 0])
    check(device, k)

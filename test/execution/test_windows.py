"""TMA on arrays that are made as the kernel runs: slices, and entries of a list."""

import re
import subprocess

import numpy as np
import pytest

from .device import TOOLS, Device
from .elements import cast, small
from .kernel import Array, Kernel, filler, listed, types_of
from .matmuls import accumulate, exact
from .tma import PAIRED, check

LOAD = r"bulk\.tensor\.{}d\.shared"
STORE = r"bulk\.tensor\.{}d\.global"
# An empty group, one of a single row, and groups that end within and with a tile.
ENDS = [5, 5, 70, 71, 199, 330]


def describe(k, base, sizes, strides):
    """An array whose last axis is contiguous, and whose rows start on 16 bytes."""
    kind = f"!tile.tensor_view<{'?x' * len(sizes)}{base.pointee}, strides=[{'?, ' * len(strides)}1]>"
    base = k.assume("div_by<16>", base)
    strides = [k.assume("div_by<8>", k.constant(x)) for x in strides]
    sizes = [k.constant(x) for x in sizes]
    sizes[-1] = k.assume("div_by<8>", sizes[-1])
    text = f"tile.make_tensor_view {base} shape({listed(sizes)} : {types_of(sizes)})"
    text += f" strides({listed(strides)} : {types_of(strides)}) : {kind}"
    return Array(k.op(text, kind), base, None, None, None)


def rows_of(k, pointer, first, count, columns):
    base = k.offset(pointer, k.apply("arith.muli", first, columns))
    return describe(k, base, [count, columns], [columns])


def read(k, table, index):
    return k.gather(k.offset(table, index))[0]


def grouped_matmul(k, element):
    """Gives `multiply(group, row)`, which makes one tile of a group's product."""
    tokens, weights = (
        small((ENDS[-1], 72), element, 1, 2),
        small((72, 40), element, 2, 2),
    )
    a = k.assume("div_by<16>", k.pointer(tokens, element))
    b = k.tiles(k.array(weights, element), (32, 64))
    out = k.pointer(filler((ENDS[-1], 40), "f32"))
    out.buffer.expect(exact(tokens) @ exact(weights), bound=0)
    c = k.assume("div_by<16>", out)
    starts = k.pointer(np.array([0, *ENDS], np.int32))

    def multiply(group, row):
        first = read(k, starts, group)
        end = read(k, starts, k.apply("arith.addi", group, 1))
        count = k.apply("arith.subi", end, first)
        lhs = k.tiles(rows_of(k, a, first, count, 72), (64, 32))
        total = accumulate(k, lhs, b, row, 0, k.constant(0, "f32", (64, 64)))
        target = k.tiles(rows_of(k, c, first, count, 40), (64, 64), "")
        k.store(total, target, [row, 0])

    return multiply


@pytest.mark.every_target
@pytest.mark.parametrize("attributes", ["", PAIRED], ids=["alone", "paired"])
def test_slices_with_loaded_bounds(device, attributes):
    k = Kernel((4, len(ENDS)), attributes)
    row, group, _ = k.block_id()
    grouped_matmul(k, "bf16")(group, row)
    check(device, k, LOAD.format(4), STORE.format(4))


@pytest.mark.every_target
def test_a_grid_that_is_cut_off_by_a_loaded_count(device):
    places = [(group, row) for group in range(len(ENDS)) for row in range(3)]
    k = Kernel(len(places) + 300)
    multiply = grouped_matmul(k, "f16")
    groups, rows = (k.pointer(np.array(x, np.int32)) for x in zip(*places, strict=True))
    number = k.block_id()[0]
    is_live = k.compare("slt", number, k.input(np.int32(len(places))))
    k.branch(is_live, lambda: multiply(read(k, groups, number), read(k, rows, number)))
    check(device, k, LOAD.format(4), STORE.format(4), "%nsmid")


@pytest.mark.every_target
def test_partners_share_a_window(device):
    """The slice follows from the tile block, so each block can tell its partner's."""
    k = Kernel((2, 3), PAIRED)
    row, batch, _ = k.block_id()
    a, b = small((128, 64), "f16", 1, 2), small((3, 40, 64), "f16", 2, 2)
    lhs = k.tiles(k.array(a), (64, 32))
    first = k.apply("arith.muli", batch, 40)
    depth = k.apply("arith.subi", k.constant(40), batch)
    stack = k.assume("div_by<16>", k.pointer(b))
    rhs = k.tiles(rows_of(k, stack, first, depth, 64), (32, 64))
    total = accumulate(k, lhs, rhs, row, 0, k.constant(0, "f32", (64, 64)))
    want = [exact(a[:, : 40 - n]) @ exact(b[n, : 40 - n]) for n in range(3)]
    out = k.tiles(k.output(cast(want, "f32"), bound=0), (1, 64, 64), "")
    k.store(k.reshape(total, (1, 64, 64)), out, [batch, row, 0])
    check(device, k, r"4d\.shared::cluster\S*multicast")


@pytest.mark.every_target
@pytest.mark.parametrize("first", [0, -3], ids=["after", "before"])
def test_a_slice_on_either_side_of_its_pointer(device, first):
    """Rank 6, whose axes of side 1 are tested by the kernel and not by TMA."""
    k = Kernel()
    data = small((4, 2, 1, 1, 12, 24), "i32")
    out = k.pointer(filler(data.shape, "i32"))
    out.buffer.expect(data[:3, :, :, :, :11, :16], at=np.s_[:3, :, :, :, :11, :16])
    source, target = (
        k.assume("div_by<16>", k.offset(x, -first * 576))
        for x in (k.pointer(data), out)
    )

    def copy(step):
        moved = k.apply("arith.muli", k.apply("arith.addi", step, first), 576)
        sizes = [k.apply("arith.subi", k.constant(3), step), 2, 1, 1, 11, 16]
        sizes[-1] = k.select(k.compare("slt", step, 9), k.constant(16), 8)
        views = [
            k.tiles(
                describe(k, k.offset(x, moved), sizes, [576, 288, 288, 288, 24]),
                (1, 2, 1, 1, 16, 32),
            )
            for x in (source, target)
        ]
        tile = k.load(views[0], [0] * 6, hints="latency = 2")[0]
        k.store(tile, views[1], [0] * 6)

    k.loop(k.scalar(4), [], copy)
    check(device, k, LOAD.format(5), STORE.format(5))


def list_of_products(grid, shapes):
    """Each entry has its own address, sizes and strides. Tile blocks take turns at its tiles."""
    k = Kernel(grid)
    block = k.block_id()[0]
    addresses, numbers = [], []
    for seed, (m, n, depth, gap) in enumerate(shapes):
        a = small((m + 1, depth + gap), "f16", seed, 2)
        b = small((depth + 1, n + gap), "f16", seed + 9, 2)
        out = k.pointer(filler((m + 1, n + gap), "f32"))
        want = exact(a[:m, :depth]) @ exact(b[:depth, :n])
        out.buffer.expect(want, at=np.s_[:m, :n], bound=0)
        pointers = k.pointer(a), k.pointer(b), out
        addresses.append([k.convert("tile.ptr_to_int", x, "i64") for x in pointers])
        numbers += [seed, m, n, depth, depth + gap, n + gap]
    table = k.pointer(np.array(numbers, np.int32))

    def multiply(entry):
        at = k.apply("arith.muli", entry, 6)
        name, m, n, depth, narrow, wide = (
            read(k, table, k.apply("arith.addi", at, field)) for field in range(6)
        )

        def tiles(operand, element, sizes, stride, tile):
            address = addresses[0][operand]
            for number, others in enumerate(addresses):
                address = k.select(
                    k.compare("eq", name, number), others[operand], address
                )
            base = k.convert("tile.int_to_ptr", address, f"!tile.ptr<{element}>")
            return k.tiles(describe(k, base, sizes, [stride]), tile)

        lhs = tiles(0, "f16", [m, depth], narrow, (128, 32))
        rhs = tiles(1, "f16", [depth, n], wide, (32, 64))
        target = tiles(2, "f32", [m, n], wide, (128, 64))

        def make_tile(row):
            zeros = k.constant(0, "f32", (128, 64))
            k.store(accumulate(k, lhs, rhs, row, 0, zeros), target, [row, 0])

        k.loop(k.tile_counts(lhs)[0], [], make_tile, block, grid)

    k.loop(k.scalar(len(shapes)), [], multiply)
    return k


# Rows, columns, depth, and the gap between rows. Strides change, stay, and come back.
LIST = [(200, 64, 72, 0), (0, 8, 8, 8), (130, 24, 200, 16), (7, 24, 200, 16)]
LIST += [(300, 64, 72, 0), (128, 40, 0, 8)]


@pytest.mark.every_target
@pytest.mark.parametrize("grid", [1, 2])
def test_a_list_of_arrays(device, grid):
    check(device, list_of_products(grid, LIST), LOAD.format(4), STORE.format(4))


@pytest.mark.parametrize("wait", ["mbarrier_wait", "bulk.wait_group 0 loc"])
def test_the_simulator_sees_a_descriptor_change_under_a_copy(wait, tmp_path, runner):
    """Takes out the waits for loads, or for stores, where views are made."""
    k = list_of_products(1, LIST)
    source = k.text().splitlines()
    command = [TOOLS / "tile-opt", "--tile-to-nvvm", "--mlir-print-debuginfo"]
    command.append("--mlir-print-local-scope")
    lowered = subprocess.check_output(command, input=k.text(), text=True)

    def is_kept(line):
        place = wait in line and re.search(r'loc\("[^"]*":(\d+)', line)
        return not place or "make_tensor_view" not in source[int(place[1]) - 1]

    mutant = "\n".join(filter(is_kept, lowered.splitlines()))
    mutant = re.sub(r" loc\((unknown|\"[^\"]*\":\d+:\d+)\)", "", mutant)
    device = Device(["--device=sim"], tmp_path, runner)
    report = device.launch(mutant, k.grid, k.arguments).stderr
    assert re.search("missing wait: the write of .*tile_map_pool", report), report

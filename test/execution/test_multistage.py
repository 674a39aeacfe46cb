"""Rings that the computing warps fill by themselves, as on sm_80 or with wgmma. All results are exact."""

import subprocess

import numpy as np
import pytest

from . import tma
from .device import TOOLS
from .elements import cast, round_all, small
from .kernel import Kernel
from .matmuls import exact, make_matmul, operands

pytestmark = pytest.mark.legs("sim_sm80", "gpu_sm80", "sim", "gpu")
TILE = (64, 64)


def check(device, k, options="", *, remarks=(), has_roles=False):
    """Simulated warps run in order, and then at random."""
    is_hopper = "--arch=sm_80" not in device.flags
    options += " tma=false" if has_roles else " copying-role=false" * is_hopper
    device.flags.append(f"--pipeline-options={options}")
    command = [TOOLS / "tile-translate", "--tile-to-ptx", "--remarks"]
    command += ["--arch=sm_90a" if is_hopper else "--arch=sm_80"]
    process = subprocess.run(
        [*command, device.flags[-1]],
        input=k.text(),
        capture_output=True,
        text=True,
        check=True,
    )
    assert is_hopper or [x for x in remarks if x not in process.stderr] == []
    assert ("wgmma." in process.stdout) == is_hopper
    assert "cp.async.cg" in process.stdout
    assert ("mbarrier" in process.stdout) == has_roles
    device.check(k)
    if "--device=sim" in device.flags:
        device.flags.append("--seed=5")
        device.check(k)


def store_rows(k, tile, row, want):
    output = k.output(cast(np.concatenate(want), "f32"), bound=0)
    k.store(tile, k.tiles(output, tile.shape), [row, 0])


@pytest.mark.parametrize("prefetch", ["true", "false"])
@pytest.mark.parametrize(
    ("stages", "step"), [(1, 32), (2, 16), (2, 64), (3, 32), (5, 16)]
)
def test_every_trip_count(device, stages, step, prefetch):
    """Tile block n makes n trips. The arrays end where the longest loop does."""
    k = Kernel(8)
    a, b = operands((64, 64, 7 * step), "f16")
    lhs, rhs = k.tiles(k.array(a), (64, step)), k.tiles(k.array(b), (step, 64))
    trips = k.block_id()[0]

    def body(i, acc):
        return k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], acc)

    want = [1 + exact(a[:, : step * n]) @ exact(b[: step * n]) for n in range(8)]
    store_rows(k, k.loop(trips, [k.constant(1, "f32", TILE)], body), trips, want)
    remarks = [f"copy {stages - 1} tiles ahead"]
    remarks += ["read during the step before"] * (prefetch == "true" and stages > 1)
    check(device, k, f"stages={stages} prefetch={prefetch}", remarks=remarks)


@pytest.mark.parametrize("rounds", [None, 3], ids=["once", "in a loop"])
@pytest.mark.parametrize("trips", [3, 4])
def test_a_loop_with_a_buffer_for_each_trip(device, trips, rounds):
    """All its copies start before it. An outer loop of unknown length does that again."""
    k = Kernel()
    a, b = operands((64, 64, 16 * trips), "f16")
    lhs, rhs = k.tiles(k.array(a), (64, 16)), k.tiles(k.array(b), (16, 64))

    def step(i, acc):
        return k.mma(k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0], acc)

    total = k.constant(1, "f32", TILE)
    if rounds:
        total = k.loop(k.scalar(rounds), [total], lambda _, x: k.loop(trips, [x], step))
    else:
        total = k.loop(trips, [total], step)
    store_rows(k, total, 0, [1 + (rounds or 1) * exact(a) @ exact(b)])
    remarks = [] if rounds else [f"copy {trips} tiles ahead"]
    check(device, k, "stages=4 split-loops=false", remarks=remarks)


@pytest.mark.parametrize("start", [0, 2**31 - 8])
def test_pointers_that_the_loop_carries(device, start):
    """No mask guards these loads, and the index that is looked ahead to overflows."""
    k = Kernel()
    a, b = small((3, 64, 32), "f16", 1), small((3, 32, 64), "f16", 2)
    starts = [
        k.offset(k.assume("div_by<16>", k.pointer(x)), k.iota(*x.shape[1:]))
        for x in (a, b)
    ]

    def body(_, acc, *pointers):
        acc = k.mma(*(k.gather(x)[0] for x in pointers), acc)
        return [acc, *(k.offset(x, k.constant(2048, "i32", x.shape)) for x in pointers)]

    carried = [k.constant(1, "f32", TILE), *starts]
    total = k.loop(k.scalar(start + 7), carried, body, k.scalar(start), 3)[0]
    store_rows(k, total, 0, [1 + (exact(a) @ exact(b)).sum(0)])
    check(device, k, remarks=["tiles ahead"])


def test_the_look_ahead_passes_through_slices(device):
    """Two stages of whole tiles would not fit in 48 KiB."""
    k = make_matmul(*operands((64, 64, 600), "f16"), (64, 64, 256), "f16")
    check(device, k, remarks=["cut along its depth", "read during the step before"])


@pytest.mark.parametrize("stages", [1, 2])
def test_chained_mmas_in_two_loops(device, stages):
    """With one buffer each, keys are copied under the second MMA and values under the first."""
    k = Kernel(4)
    q, keys, values = (
        small((n, 64), "f16", n + s, 1) for n, s in ((64, 0), (320, 0), (320, 1))
    )
    views = [k.tiles(k.array(x), TILE) for x in (q, keys, values)]
    queries, zeros = k.load(views[0], [0, 0])[0], k.constant(0, "f32", TILE)
    middle = k.block_id()[0]

    def body(i, acc):
        scores = k.mma(queries, k.permute(k.load(views[1], [i, 0])[0]), zeros)
        weights = k.convert("arith.truncf", scores, "f16")
        return k.mma(weights, k.load(views[2], [i, 0])[0], acc)

    total = k.loop(k.scalar(5), [k.loop(middle, [zeros], body)], body, middle)
    store_rows(k, total, middle, [exact(q) @ exact(keys).T @ exact(values)] * 4)
    check(device, k, f"stages={stages}", remarks=["copy 1 tiles ahead"])


def test_a_store_overwrites_what_was_just_copied(device):
    """The store must wait for every thread's copy, though no MMA has read it yet."""
    k = Kernel()
    a, b = operands((64, 64, 4 * 64), "f16")
    array = k.array(a)
    lhs, rhs = k.tiles(array, TILE), k.tiles(k.array(b), TILE)

    def body(i, acc):
        left, token = k.load(lhs, [0, i])
        k.store(k.constant(9, "f16", TILE), lhs, [0, i], token=token)
        return k.mma(left, k.load(rhs, [i, 0])[0], acc)

    total = k.loop(k.scalar(4), [k.constant(1, "f32", TILE)], body)
    array.expect(np.full(a.shape, 9))
    store_rows(k, total, 0, [1 + exact(a) @ exact(b)])
    check(device, k, "stages=2")


def test_loaded_indices_take_a_copying_role(device):
    k = Kernel()
    a, b = operands((64, 64, 4 * 32), "f16")
    lhs, rhs = k.tiles(k.array(a), (64, 32)), k.tiles(k.array(b), (32, 64))
    order = k.pointer(np.int32([2, 0, 3, 1]))

    def body(i, acc):
        page = k.gather(k.offset(order, i))[0]
        return k.mma(k.load(lhs, [0, page])[0], k.load(rhs, [page, 0])[0], acc)

    total = k.loop(k.scalar(4), [k.constant(1, "f32", TILE)], body)
    store_rows(k, total, 0, [1 + exact(a) @ exact(b)])
    check(device, k, has_roles=True)


@pytest.mark.parametrize("transposed", [False, True])
def test_both_operands_are_rounded_to_tf32(device, transposed):
    """1 + 2^-11 and 1 + 3 * 2^-11 are ties, which go to the even neighbour."""
    k = Kernel()
    a, b = (exact(x) for x in operands((64, 64, 100), "f32"))
    lhs = k.tiles(k.array(np.float32(a * (1 + 2**-11))), (64, 16))
    stored = np.float32(b * (1 + 3 * 2**-11))
    rhs = k.tiles(
        k.array(stored.T if transposed else stored),
        (64, 16)[:: 1 if transposed else -1],
    )

    def body(i, acc):
        right = (
            k.permute(k.load(rhs, [0, i])[0]) if transposed else k.load(rhs, [i, 0])[0]
        )
        tiles = k.load(lhs, [0, i])[0], right
        return k.mma(*(k.convert("tile.ftof", x, "tf32") for x in tiles), acc)

    total = k.loop(k.scalar(7), [k.constant(1, "f32", TILE)], body)
    store_rows(k, total, 0, [1 + a @ b * (1 + 2**-9)])
    check(device, k)


@pytest.mark.parametrize("stages", [2, 3, 4, 5])
def test_two_warp_groups_share_each_buffer(device, stages):
    """One group must not refill what the other's wgmma still reads."""
    k = make_matmul(*operands((128, 128, 9 * 32), "f16"), (128, 128, 32), "f16")
    check(device, k, f"warps=8 stages={stages}")


@pytest.mark.legs("sim", "gpu")
@pytest.mark.parametrize("steps", [1, 2])
def test_a_short_tile_block_copies_all_at_once(device, steps):
    k = Kernel(3)
    a, b = operands((150, 64, 64 * steps), "f16")
    lhs, rhs = k.tiles(k.array(a), TILE), k.tiles(k.array(b), TILE)
    row = k.block_id()[0]

    def body(i, acc):
        return k.mma(k.load(lhs, [row, i])[0], k.load(rhs, [i, 0])[0], acc)

    store_rows(
        k, k.loop(steps, [k.constant(0, "f32", TILE)], body), row, [exact(a) @ exact(b)]
    )
    tma.check(device, k, r"cp\.async\.cg", r"reqntid 128")


@pytest.mark.parametrize("prefetch", ["true", "false"])
@pytest.mark.parametrize(
    ("exponent", "scale"), [(0, 2.0**40), (1, 2.0**40), (127, 1), (254, 1), (255, 1)]
)
def test_tf32_fragments_round_as_a_cast(device, exponent, scale, prefetch):
    """Each row has one value: ties and their neighbours, at both ends of a binade."""
    kept = np.uint32([0, 1, 1022, 1023])[:, None] << 13
    dropped = np.uint32([0, 1, 0x400, 0xFFF, 0x1000, 0x1001, 0x1800, 0x1FFF])
    magnitudes = (exponent << 23 | kept | dropped).ravel()
    values = np.concatenate([magnitudes, magnitudes | 1 << 31]).view(np.float32)
    k = Kernel()
    lhs = k.tiles(k.array(np.diag(values)), (64, 16))
    rhs = k.tiles(k.array(np.full(TILE, scale, np.float32)), (16, 64))

    def body(i, acc):
        tiles = k.load(lhs, [0, i])[0], k.load(rhs, [i, 0])[0]
        return k.mma(*(k.convert("tile.ftof", x, "tf32") for x in tiles), acc)

    total = k.loop(k.scalar(4), [k.constant(0, "f32", TILE)], body)
    rounded = round_all(values, "tf32") * scale + 0.0
    store_rows(k, total, 0, [np.broadcast_to(rounded[:, None], TILE)])
    check(device, k, f"prefetch={prefetch}")

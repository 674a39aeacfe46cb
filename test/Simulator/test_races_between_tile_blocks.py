"""A race in a tile program is reported with both lines and both tile blocks."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

MATMUL = (Path(__file__).parents[2] / "examples/matmul.mlir").read_text()

PREAMBLE = """
!array = !tile.tensor_view<?xi32, strides=[1]>
!tiles = !tile.partition_view<256, !array>
!tile = tensor<256xi32>
tile.entry @kernel(%data: !tile.ptr<i32>, %flag: !tile.ptr<i32>) {
  %x, %y, %z = tile.get_tile_block_id
  %blocks, %rows, %planes = tile.get_num_tile_blocks
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %size = arith.constant 4096 : i32
  %ones = arith.constant dense<1> : !tile
  %array = tile.make_tensor_view %data shape(%size : i32) : !array
  %tiles = tile.make_partition_view %array : !tiles
"""
BUFFERS = ["zeros:4096xi32", "zeros:4xi32"]


class Race(NamedTuple):
    """The ops at the two lines, and the two tile blocks."""

    lines: set[str]
    blocks: set[tuple[int, ...]]


@pytest.fixture
def simulate(flags, tmp_path):
    """Gives the race, or else the buffer of parameter `saved`."""

    def simulate(source, grid, arguments=BUFFERS, options=(), saved=0):
        if "tile.entry" not in source:
            source = PREAMBLE + source + "\ntile.return }"
        (tmp_path / "k.mlir").write_text(source)
        command = ["tile-run", "k.mlir", f"--grid={grid}", "--save=.", *flags, *options]
        result = subprocess.run(
            [*command, "--", *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        if result.returncode == 0:
            return np.load(tmp_path / f"arg{saved}.npy")
        block = r"by tile block \((\d+), (\d+), (\d+)\)"
        error = re.search(rf"k.mlir:(\d+):\d+: error: race: .*? {block}", result.stderr)
        note = re.search(
            rf"k.mlir:(\d+):\d+: note: the earlier \w+, {block}", result.stderr
        )
        assert error and note, result.stderr
        lines = source.splitlines()
        return Race(
            {re.search(r"tile\.(\w+)", lines[int(m[1]) - 1])[1] for m in (error, note)},
            {tuple(map(int, m.groups()[1:])) for m in (error, note)},
        )

    return simulate


def along_x(*numbers):
    return {(x, 0, 0) for x in numbers}


def store(value, index, order="weak", token=None, name="%stored"):
    after = f"token = {token}" if token else ""
    return f"{name} = tile.store_view_tko {order} {value}, %tiles[{index}] {after} : !tile, !tiles[i32]\n"


def load(index, token=None):
    after = f"token = {token}" if token else ""
    return f"%old, %loaded = tile.load_view_tko weak %tiles[{index}] {after} : !tiles[i32] -> !tile\n"


def increment(token=None, source="%zero", target="%zero"):
    add = "%new = arith.addi %old, %ones : !tile\n"
    return load(source, token) + add + store("%new", target, token="%loaded")


@pytest.mark.parametrize("value", ["%x", "%one", "%zero"])
def test_two_blocks_store_one_tile(simulate, value):
    """Equal values race too, so that the finding does not depend on the data."""
    splat = f"%value = tensor.splat {value} : !tile\n"
    race = simulate(splat + store("%value", "%zero"), 2)
    assert race == ({"store_view_tko"}, along_x(0, 1))
    expected = {"%x": [0, 1], "%one": [1, 1], "%zero": [0, 0]}[value]
    assert simulate(splat + store("%value", "%x"), 2)[:512:256].tolist() == expected


def test_relaxed_stores_of_one_tile_do_not_race(simulate):
    assert (simulate(store("%ones", "%zero", "relaxed device"), 5)[:256] == 1).all()


def test_a_sum_over_blocks_needs_an_atomic_of_device_scope(simulate):
    add = "%t = tile.atomic_red_view_tko relaxed {} add %ones, %tiles[%zero] : !tile, !tiles[i32]"
    assert (simulate(add.format("device"), 5)[:256] == 5).all()
    assert simulate(add.format("tl_blk"), 2) == ({"atomic_red_view_tko"}, along_x(0, 1))
    race = simulate(increment(), 2)
    assert "store_view_tko" in race.lines and race.blocks == along_x(0, 1)


def locked(take, give):
    return f"""
  %start = tile.make_token
  %held = scf.while (%token = %start) : (!tile.token) -> !tile.token {{
    %was, %tried = tile.atomic_cas_tko {take} %flag, %zero, %one token = %token : !tile.ptr<i32>
    %busy = arith.cmpi ne, %was, %zero : i32
    scf.condition(%busy) %tried : !tile.token
  }} do {{
  ^bb0(%token: !tile.token):
    scf.yield %token : !tile.token
  }}
  {increment("%held")}
  %freed = tile.store_ptr_tko {give} %flag, %zero token = %stored : !tile.ptr<i32>
"""


def test_a_lock_needs_acquire_and_release(simulate):
    assert (simulate(locked("acquire device", "release device"), 20)[:256] == 20).all()
    for orders in [
        ("relaxed device", "release device"),
        ("acquire device", "relaxed device"),
    ]:
        race = simulate(locked(*orders), 2)
        assert race == ({"load_view_tko", "store_view_tko"}, along_x(0, 1))
    assert simulate(locked("acquire tl_blk", "release tl_blk"), 2).blocks == along_x(
        0, 1
    )


def test_the_last_block_to_count_itself_sees_all(simulate):
    def build(order):
        return f"""
  {store("%ones", "%x")}
  %before, %counted = tile.atomic_rmw_tko {order} device add %flag, %one token = %stored : !tile.ptr<i32>
  %last = arith.subi %blocks, %one : i32
  %is_last = arith.cmpi eq, %before, %last : i32
  scf.if %is_last {{
    %sum = scf.for %i = %zero to %blocks step %one iter_args(%so_far = %ones) -> !tile : i32 {{
      {load("%i", "%counted")}
      %next = arith.addi %so_far, %old : !tile
      scf.yield %next : !tile
    }}
    {store("%sum", "%blocks", name="%done")}
    %reset = tile.store_ptr_tko weak %flag, %zero token = %counted : !tile.ptr<i32>
  }}"""

    assert (simulate(build("acq_rel"), 6)[6 * 256 : 7 * 256] == 7).all()
    for order in ["relaxed", "acquire", "release"]:
        race = simulate(build(order), 2)
        assert race == ({"load_view_tko", "store_view_tko"}, along_x(0, 1))


NEIGHBOUR = """
  %after = arith.addi %x, %one : i32
  %neighbour = arith.remui %after, %blocks : i32
  %far = arith.addi %x, %blocks : i32
"""


def test_a_grid_barrier_orders_what_lies_on_either_side(simulate):
    def build(target):
        return f"""{NEIGHBOUR}
  {store("%ones", "%x", name="%first")}
  %met = tile.grid_barrier_tko token = %first
  {increment("%met", "%neighbour", target)}
  %met_again = tile.grid_barrier_tko token = %stored
  {store("%new", "%x", token="%met_again", name="%second")}"""

    assert (simulate(build("%far"), 8) == 2).all()
    race = simulate(build("%x"), 2)
    assert race == ({"load_view_tko", "store_view_tko"}, along_x(0, 1))


SCRATCH = """
  %mine = tile.alloca 10485760 alignment = 16 : !tile.ptr<i32>
  %kept = tile.store_ptr_tko weak %mine, %x : !tile.ptr<i32>
  %back, %start = tile.load_ptr_tko weak %mine token = %kept : !tile.ptr<i32>
  %value = tensor.splat %back : !tile
"""
PRINT = """
  %value = tensor.splat %x : !tile
  %start = tile.print_tko "%d" (%x : i32)
"""


@pytest.mark.parametrize("prefix", [SCRATCH, PRINT], ids=["alloca", "print"])
def test_the_compilers_locks_hide_no_race(simulate, prefix):
    """The blocks take turns with the one slot of the pool, or with the output."""

    def build(index):
        text = prefix + store("%value", index, token="%start")
        return text + '%end = tile.print_tko "." token = %stored' * (prefix == PRINT)

    assert simulate(build("%x"), 3)[:768:256].tolist() == [0, 1, 2]
    assert simulate(build("%zero"), 2) == ({"store_view_tko"}, along_x(0, 1))


TARGETS = {
    "portable": ["--arch=sm_90a"],
    "native": ["--arch=sm_90a", "--abi=native"],
    "paired": ["--arch=sm_90a", "--abi=native", "--pipeline-options=cluster=2"],
    "not_persistent": ["--arch=sm_90a", "--pipeline-options=persistent=false"],
    "sm_80": ["--arch=sm_80"],
}
on_targets = pytest.mark.parametrize("options", TARGETS.values(), ids=TARGETS)


def matrices(m, n, k):
    return [f"@zeros:{rows}x{cols}xbf16" for rows, cols in [(m, k), (k, n), (m, n)]]


@on_targets
@pytest.mark.parametrize(("row", "col"), [(1, 0), (2, 0), (0, 1), (2, 1)])
def test_a_mapped_grid_names_tile_blocks(simulate, options, row, col):
    """One tile block stores to the first one's tile, whichever block runs the two."""
    store = "  %t2 = tile.store_view_tko weak %result, %c_tiles[%row, %col]"
    assert store in MATMUL
    source = MATMUL.replace(
        store,
        f"""
  %odd_row = arith.constant {row} : i32
  %odd_col = arith.constant {col} : i32
  %in_row = arith.cmpi eq, %row, %odd_row : i32
  %in_col = arith.cmpi eq, %col, %odd_col : i32
  %strays = arith.andi %in_row, %in_col : i1
  %to_row = arith.select %strays, %zero, %row : i32
  %to_col = arith.select %strays, %zero, %col : i32
  %t2 = tile.store_view_tko weak %result, %c_tiles[%to_row, %to_col]""",
    )
    race = simulate(source, "3,2", matrices(384, 256, 64), options)
    assert race == ({"store_view_tko"}, {(0, 0, 0), (row, col, 0)})


@on_targets
def test_a_copy_races_with_another_blocks_store(simulate, options):
    """C takes the place of A, whose rows both blocks read."""
    source = MATMUL.replace("@aligned_matrix(%c,", "@aligned_matrix(%a,")
    # In pieces, a block would first race with itself.
    whole = "attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8>}"
    source = source.replace("%c_unit: i32) {", f"%c_unit: i32) {whole} {{")
    race = simulate(source, "1,2", matrices(128, 256, 256), options)
    assert race == ({"load_view_tko", "store_view_tko"}, {(0, 0, 0), (0, 1, 0)})


@on_targets
def test_split_k(simulate, options, tmp_path):
    head = MATMUL.split("  %result =")[0]
    head = head.replace("%zero to %steps step %one", "%unused to %steps step %planes")
    head = head.replace(
        "  %zero =", "  %0, %1, %planes = tile.get_num_tile_blocks\n  %zero ="
    )
    head += (
        "  %part = arith.truncf %sum : tensor<128x128xf32> to tensor<128x128xbf16>\n"
    )
    head = head.replace("bf16", "f16")
    place, types = "%c_tiles[%row, %col]", "tensor<128x128xf16>, !c_tiles[i32, i32]"
    right = (
        f"  %t = tile.atomic_red_view_tko relaxed device addf %part, {place} : {types}"
    )
    wrong = f"""
  %old, %t = tile.load_view_tko weak {place} : !c_tiles[i32, i32] -> tensor<128x128xf16>
  %new = arith.addf %old, %part : tensor<128x128xf16>
  %u = tile.store_view_tko weak %new, {place} token = %t : {types}"""
    np.save(tmp_path / "ones.npy", np.ones((128, 128), np.float16))
    arrays = ["@ones.npy", "@ones.npy", "@zeros:128x128xf16"]

    def run(ending):
        return simulate(f"{head}{ending}\ntile.return }}", "1,1,2", arrays, options, 10)

    assert (run(right) == 128).all()
    race = run(wrong)
    assert "store_view_tko" in race.lines and race.blocks == {(0, 0, 0), (0, 0, 1)}

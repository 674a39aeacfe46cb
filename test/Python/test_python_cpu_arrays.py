"""On the CPU an array keeps its alignment, its overlap with others and its write protection."""

import mmap

import numpy as np
import pytest
from tile_mlir import DiagnosticError, interpret, simulate

on_both = pytest.mark.parametrize("run", [interpret, simulate])

# Tile block x copies tile x. Nothing orders the load and the store.
COPY = """
!array = !tile.tensor_view<?xi32, strides=[1]>
!tiles = !tile.partition_view<1024, !array>
tile.entry @copy(%from: !tile.ptr<i32>, %to: !tile.ptr<i32>, %size: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %base = tile.assume div_by<ALIGNMENT>, %from : !tile.ptr<i32>
  %source = tile.make_tensor_view %base shape(%size : i32) : !array
  %target = tile.make_tensor_view %to shape(%size : i32) : !array
  %sources = tile.make_partition_view %source : !tiles
  %targets = tile.make_partition_view %target : !tiles
  %tile, %loaded = tile.load_view_tko weak %sources[%x] : !tiles[i32] -> tensor<1024xi32>
  %stored = tile.store_view_tko weak %tile, %targets[%x] : tensor<1024xi32>, !tiles[i32]
  tile.return
}
"""


def copy(alignment=4):
    return COPY.replace("ALIGNMENT", str(alignment))


def aligned(count):
    """0, 1, 2, ... from the start of a page."""
    array = np.frombuffer(mmap.mmap(-1, 4 * count), np.int32)
    array[:] = np.arange(count)
    return array


@pytest.mark.parametrize(
    ("run", "message"),
    [(interpret, "div_by<16> does not hold"), (simulate, "misaligned")],
)
def test_a_false_promise_of_alignment(run, message):
    source, target = aligned(2048), aligned(1024)
    with pytest.raises(DiagnosticError, match=message):
        run(copy(16), 1, source[1:], target, 1024)
    run(copy(16), 1, source[4:], target, 1024)
    np.testing.assert_array_equal(target, source[4:1028])


@on_both
def test_an_array_that_splits_its_own_elements(run):
    source = aligned(1025).view(np.uint8)[2:-2].view(np.int32)
    with pytest.raises(DiagnosticError, match="aligned"):
        run(copy(1), 1, source, aligned(1024), 1024)


@on_both
def test_a_kernel_sees_the_low_bits_of_an_address(run):
    kernel = """
tile.entry @where(%array: !tile.ptr<i8>, %out: !tile.ptr<i64>) {
  %address = tile.ptr_to_int %array : !tile.ptr<i8> -> i64
  %token = tile.store_ptr_tko weak %out, %address : !tile.ptr<i64>
  tile.return
}"""
    array, out = np.zeros(100, np.int8)[37:], np.zeros(1, np.int64)
    run(kernel, 1, array, out)
    assert out[0] % 2**32 == array.ctypes.data % 2**32


@pytest.mark.parametrize(
    ("run", "message"), [(interpret, "no token orders"), (simulate, "race")]
)
@pytest.mark.parametrize("is_writable", [True, False])
def test_a_race_through_two_views(run, message, is_writable):
    array = aligned(2048)
    source = array[:1024]
    source.flags.writeable = is_writable
    run(copy(), 1, source, array[1024:], 1024)
    np.testing.assert_array_equal(array[1024:], source)
    with pytest.raises(DiagnosticError, match=message):
        run(copy(), 1, source, array[1001:], 1024)


def test_a_race_between_tile_blocks_through_two_views():
    array = aligned(3072)
    with pytest.raises(DiagnosticError, match=r"race: .*\(1, 0, 0\).*\(0, 0, 0\)"):
        simulate(copy(), 2, array[:2048], array[1024:], 2048)


@on_both
def test_bounds_are_those_of_each_view(run):
    array = aligned(4096)
    with pytest.raises(DiagnosticError, match="out of bounds"):
        run(copy(), 1, array[:1000], array, 1024)


@on_both
def test_a_write_to_a_read_only_array_does_not_happen(run):
    """The pages themselves are read-only, so a write would end the process."""
    target = np.frombuffer(mmap.mmap(-1, 4096, prot=mmap.PROT_READ), np.int32)
    with pytest.raises(
        ValueError, match="writes to argument 1, which is read-only"
    ) as e:
        run(copy(), 1, aligned(1024), target, 1024)
    assert "tile.store_view_tko" in str(e.value) and not target.any()


@on_both
def test_a_write_of_the_same_values_is_refused_too(run):
    target = aligned(1024)
    target.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        run(copy(), 1, aligned(1024), target, 1024)

"""Tensor maps of the native convention: their encoding, limits and cache."""

import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from mock_driver import tensor_map
from tile_mlir import LaunchConfig, launch

ONE = LaunchConfig(1)
ENCODE = "cuTensorMapEncodeTiled"
# A bf16 matrix, from the parameters: address, rows, columns, stride.
MATRIX = tensor_map(base=0, box=[64, 128], sizes=[-3, -2], strides=[-4])


@pytest.fixture
def launch_matrix(driver, stream):
    def run(*values):
        launch(stream, ONE, kernels[0], *values)

    kernels = [driver.tile_kernel("ptr:bf16", "i32", "i64", "i64", maps=[MATRIX])]
    yield run
    kernels.clear()


def unpack(encoded):
    """The mock's map of rank 2: address, columns, rows, stride in bytes."""
    return struct.unpack_from("4Q", encoded)


def test_encoding(driver, launch_matrix):
    launch_matrix(0x7000, 2**31 - 1, 200, 208)
    assert driver.take_log(ENCODE) == [
        [ENCODE, 9, 0x7000, [200, 2**31 - 1], [416], [64, 128], [1, 1], 0, 3, 0]
    ]


def test_a_map_ends_at_the_last_coordinate(driver, launch_matrix):
    launch_matrix(0x7000, 2**32 - 1, 200, 208)
    assert driver.take_log(ENCODE)[0][3] == [200, 2**31]


@pytest.mark.parametrize(("swizzle", "mode"), [(0, 0), (32, 1), (64, 2)])
def test_constants_and_rank_five(driver, stream, swizzle, mode):
    constant = tensor_map(
        1, [4, 1, 2, 1, 3], [4, 5, -1, 7, 8], [4, 20, 400, 4000], 7, swizzle
    )
    launch(stream, ONE, driver.tile_kernel("i16", "ptr", maps=[constant]), 6, 0x7000)
    [call] = driver.take_log(ENCODE)
    assert call[3:6] == [[4, 5, 6, 7, 8], [16, 80, 1600, 16000], [4, 1, 2, 1, 3]]
    assert call[8] == mode


def test_maps_come_between_the_arguments_and_the_grid(driver, stream):
    maps = [tensor_map(1, [8], [10], []), tensor_map(0, [8], [20], [])]
    kernel = driver.tile_kernel("ptr", "ptr", maps=maps, persistent=1)
    launch(stream, LaunchConfig((2, 3)), kernel, 0x7000, 0x8000)
    _, _, first, second, *grid = driver.take_launch().arguments
    assert (unpack(first)[:2], unpack(second)[:2]) == ((0x8000, 10), (0x7000, 20))
    assert struct.unpack("3i", b"".join(grid)) == (2, 3, 1)


def test_a_map_is_encoded_again_only_when_it_differs(driver, launch_matrix):
    variants = [
        (16, 8, 8, 8),
        (32, 8, 8, 8),
        (16, 9, 8, 8),
        (16, 8, 7, 8),
        (16, 8, 8, 16),
    ]
    # The cache may be emptied once, for the sake of earlier tests' maps.
    for values in variants * 2:
        launch_matrix(*values)
    assert len(driver.take_log(ENCODE)) >= len(variants)
    for address, rows, columns, stride in variants:
        launch_matrix(address, rows, columns, stride)
        [call] = driver.take_log()
        assert unpack(bytes.fromhex(call[-1][-1])) == (
            address,
            columns,
            rows,
            2 * stride,
        )


def test_a_new_kernel_never_gets_an_old_kernels_map(driver, stream):
    for side in range(8, 80, 8):
        kernel = driver.tile_kernel("ptr", maps=[tensor_map(0, [side], [100], [])])
        launch(stream, ONE, kernel, 16)
        del kernel
        assert [call[5] for call in driver.take_log(ENCODE)] == [[side]]


def test_threads_overflow_their_caches(driver, launch_matrix):
    def work(thread):
        for rows in range(1, 1200):
            launch_matrix(16 * thread, rows, 8, 8)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 5)))
    launches = driver.take_log("cuLaunchKernelEx")
    assert len(launches) == 4 * 1199
    for call in launches:
        address, rows, _, _, encoded = map(bytes.fromhex, call[-1])
        assert unpack(encoded) == (
            *struct.unpack("Q", address),
            8,
            *struct.unpack("I", rows),
            16,
        )


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((0, 0, 8, 8), (0x5000, 8, 1, 16)),
        ((32, 5, 0, 1), (0x5000, 1, 5, 16)),
        ((32, 1, 3, 3), (32, 3, 1, 16)),
    ],
    ids=["empty and null", "empty", "one row"],
)
def test_what_no_element_depends_on_is_made_valid(
    driver, launch_matrix, values, expected
):
    launch_matrix(*values)
    assert unpack(driver.take_launch().arguments[-1]) == expected


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((0x7008, 8, 8, 8), "argument 0 .* multiple of 16"),
        ((0, 8, 8, 8), "argument 0 .* not null"),
        ((16, 8, 2**32, 8), "argument 2 of `k` is 4294967296"),
        ((16, 8, -1, 8), "argument 2 of `k` is -1"),
        ((16, 8, 8, 12), "argument 3 of `k` is 12"),
        ((16, 8, 8, -8), "argument 3"),
        ((16, 8, 8, 2**39), "argument 3"),
        ((16, 8, 8, 2**63 - 8), "argument 3"),
    ],
)
def test_what_tma_cannot_take_is_refused(driver, launch_matrix, values, message):
    with pytest.raises(ValueError, match=message):
        launch_matrix(*values)
    assert driver.take_log(ENCODE, "cuLaunchKernelEx") == []

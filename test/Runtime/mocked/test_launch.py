"""Launch configurations, and what the driver is asked for each."""

import struct

import numpy as np
import pytest
from tile_mlir import CudaError, Device, LaunchConfig, launch

COOPERATIVE, CLUSTER, DEPENDENT = 2, 4, 6
ONE = LaunchConfig(1, 1)


@pytest.mark.parametrize(
    ("given", "grid", "cluster"),
    [
        ({"grid": 4}, (4, 1, 1), None),
        ({"grid": (2, np.int64(3))}, (2, 3, 1), None),
        ({"grid": (2, 3, 4)}, (2, 3, 4), None),
        ({"grid": 4, "cluster": 2}, (8, 1, 1), (2, 1, 1)),
        ({"grid": (2, 3), "cluster": (2, 2)}, (4, 6, 1), (2, 2, 1)),
        ({"grid": 1, "cluster": (3, 3, 3)}, (3, 3, 3), (3, 3, 3)),
    ],
)
def test_config_pads_and_counts_blocks(given, grid, cluster):
    config = LaunchConfig(**given)
    assert (config.grid, config.cluster, config.block) == (grid, cluster, None)
    assert config.shmem_size == 0
    assert not config.cooperative_launch
    assert not config.programmatic_dependent_launch


@pytest.mark.parametrize("field", ["grid", "block", "cluster"])
@pytest.mark.parametrize(
    "sides", [0, -1, (1, 0), (1, 1, -2), (), (1, 1, 1, 1), 2**32, 2**70]
)
def test_config_refuses_sides(field, sides):
    with pytest.raises(ValueError, match=field):
        LaunchConfig(**{"grid": 1, field: sides})


@pytest.mark.parametrize("grid", [None, 1.0, "4", True, (1, 2.5)])
def test_config_refuses_types(grid):
    with pytest.raises(TypeError, match="grid takes integers"):
        LaunchConfig(grid)


def test_config_refuses_overflow_and_negative_shared_memory():
    with pytest.raises(ValueError, match="not 4294967296"):
        LaunchConfig(2**31, cluster=2)
    with pytest.raises(ValueError, match="shmem_size"):
        LaunchConfig(1, shmem_size=-1)


def test_none_is_refused(driver, stream):
    kernel = driver.foreign_kernel()
    with pytest.raises(ValueError, match="stream is None"):
        launch(None, ONE, kernel)
    with pytest.raises(TypeError, match="config must be"):
        launch(stream, None, kernel)
    with pytest.raises(TypeError, match="kernel must be"):
        launch(stream, ONE, None)


def test_everything_reaches_the_driver(driver, stream):
    config = LaunchConfig((2, 3), (32, 2), (2, 2), 100, True, True)
    launch(stream, config, driver.foreign_kernel())
    seen = driver.take_launch()
    assert (seen.stream, seen.grid, seen.block, seen.shared) == (
        0x5000,
        (4, 6, 1),
        (32, 2, 1),
        100,
    )
    assert seen.attributes == {
        CLUSTER: (2, 2, 1),
        COOPERATIVE: (1, 0, 0),
        DEPENDENT: (1, 0, 0),
    }


def test_a_launch_is_one_driver_call(driver, stream):
    kernel = driver.tile_kernel(shared=100_000, persistent=1)
    driver.take_log()
    launch(stream, LaunchConfig(1000), kernel)
    assert [call[0] for call in driver.take_log()] == ["cuLaunchKernelEx"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (LaunchConfig(1), "needs a block"),
        (LaunchConfig((1, 65536), 1), r"grid \(1, 65536, 1\) is not within .* 65535"),
        (LaunchConfig(1, (1, 1, 65)), r"block \(1, 1, 65\) is not within .* 64"),
        (LaunchConfig(1, (32, 32)), "1024 threads.* at most 512"),
        (LaunchConfig(1, 1, (3, 3, 3)), "27 blocks.* at most 16"),
        (
            LaunchConfig(1, 1, shmem_size=226 * 1024 + 1),
            "231425 bytes.* at most 232448",
        ),
        (LaunchConfig(1, 1, shmem_size=2**32 - 1), "at most 232448"),
        (
            LaunchConfig((23, 23), 512, cooperative_launch=True),
            "529 blocks.* at most 528",
        ),
        (LaunchConfig(133, 1, None, 200_000, True), "133 blocks.* at most 132"),
        (LaunchConfig(61, 32, 2, cooperative_launch=True), "122 blocks.* at most 120"),
    ],
)
def test_device_limits_are_checked_before_the_launch(driver, stream, config, message):
    with pytest.raises(ValueError, match=message):
        launch(stream, config, driver.foreign_kernel())
    assert driver.take_log("cuLaunchKernelEx") == []


@pytest.mark.parametrize(
    "config",
    [
        LaunchConfig(528, 512, cooperative_launch=True),
        LaunchConfig(1, 1, 16),
        LaunchConfig((2**31 - 1, 65535, 65535), 512),
        LaunchConfig(1, 1, shmem_size=226 * 1024),
    ],
)
def test_the_limits_themselves_are_allowed(driver, stream, config):
    launch(stream, config, driver.foreign_kernel())
    assert driver.take_launch().grid == config.grid


def test_shared_memory_opts_in_only_to_grow(driver, stream):
    kernel = driver.foreign_kernel()
    for size in [1000, 48 * 1024, 100_000, 60_000, 100_000]:
        launch(stream, LaunchConfig(1, 1, shmem_size=size), kernel)
    assert [call[2] for call in driver.take_log("cuFuncSetAttribute")] == [
        48 * 1024,
        100_000,
    ]


def test_a_device_before_hopper(driver):
    kernel, stream = driver.foreign_kernel(device=1), Device(1).default_stream
    with pytest.raises(ValueError, match="no clusters"):
        launch(stream, LaunchConfig(1, 1, 2), kernel)
    launch(stream, LaunchConfig(1, 1, programmatic_dependent_launch=True), kernel)
    assert driver.take_launch().attributes == {}
    assert Device() == Device(0)


def test_stream_and_kernel_share_a_device(driver, stream):
    with pytest.raises(
        ValueError, match="loaded on device 1, and the stream is on device 0"
    ):
        launch(stream, ONE, driver.foreign_kernel(device=1))


@pytest.mark.parametrize("block", [None, 1, 256])
def test_a_tile_kernel_needs_only_a_grid(driver, stream, block):
    launch(
        stream,
        LaunchConfig((5, 6), block),
        driver.tile_kernel(threads=256, shared=150_000),
    )
    seen = driver.take_launch()
    assert (seen.grid, seen.block, seen.shared) == ((5, 6, 1), (256, 1, 1), 150_000)
    assert seen.attributes == {}


def test_a_tile_kernel_refuses_another_block(driver, stream):
    with pytest.raises(ValueError, match=r"compiled for the block \(128, 1, 1\)"):
        launch(stream, LaunchConfig(1, 64), driver.tile_kernel())


def test_a_grid_barrier_implies_a_cooperative_launch(driver, stream):
    kernel = driver.tile_kernel(threads=512, cooperative=1)
    launch(stream, LaunchConfig(528), kernel)
    assert driver.take_launch().attributes == {COOPERATIVE: (1, 0, 0)}
    with pytest.raises(ValueError, match="at most 528"):
        launch(stream, LaunchConfig(529), kernel)
    with pytest.raises(ValueError, match="at most 132"):
        launch(stream, LaunchConfig(528, shmem_size=200_000), kernel)


@pytest.mark.parametrize(("grid", "started"), [((3, 5, 2), 30), ((100, 200, 3), 264)])
def test_a_persistent_grid_is_capped(driver, stream, grid, started):
    launch(
        stream,
        LaunchConfig(grid),
        driver.tile_kernel("i8", shared=100_000, persistent=1),
        7,
    )
    seen = driver.take_launch()
    assert seen.grid == (started, 1, 1)
    assert seen.arguments == [b"\7", *(struct.pack("i", side) for side in grid)]


@pytest.mark.parametrize(("grid", "started"), [(1, 2), (7, 8), (8, 8), (1001, 120)])
def test_a_persistent_grid_is_whole_clusters(driver, stream, grid, started):
    kernel = driver.tile_kernel(persistent=1, cluster=2)
    launch(stream, LaunchConfig(grid), kernel)
    seen = driver.take_launch()
    assert (seen.grid, seen.block) == ((started, 1, 1), (128, 1, 1))
    assert seen.arguments[0] == struct.pack("i", grid)


def test_blocks_that_are_clusters(driver, stream):
    kernel = driver.tile_kernel(cluster=2)
    launch(stream, LaunchConfig((7, 3)), kernel)
    seen = driver.take_launch()
    assert (seen.grid, seen.block, seen.attributes) == ((7, 3, 1), (1, 1, 1), {})
    with pytest.raises(ValueError, match="clusters of its own"):
        launch(stream, LaunchConfig(2, cluster=2), kernel)
    with pytest.raises(ValueError, match="at most 60"):
        launch(stream, LaunchConfig(61, cooperative_launch=True), kernel)


def test_a_kernel_that_waits_by_itself_uses_pdl(driver, stream):
    kernel = driver.tile_kernel(uses_pdl=1)
    launch(stream, LaunchConfig(2), kernel)
    assert driver.take_launch().attributes == {DEPENDENT: (1, 0, 0)}
    launch(stream, LaunchConfig(2, cooperative_launch=True), kernel)
    assert driver.take_launch().attributes == {COOPERATIVE: (1, 0, 0)}


def test_what_a_persistent_kernel_refuses(driver, stream):
    kernel = driver.tile_kernel(persistent=1)
    with pytest.raises(ValueError, match="at most 2147483647"):
        launch(stream, LaunchConfig((2**30, 2)), kernel)
    with pytest.raises(ValueError, match="leave the cluster out"):
        launch(stream, LaunchConfig(2, cluster=2), kernel)


def test_a_driver_failure_names_call_cause_and_remedy(driver, stream):
    driver.fail_once("cuLaunchKernelEx", 700)
    expected = "cuLaunchKernelEx failed with CUDA_ERROR_ILLEGAL_ADDRESS: the mock's cause. .*sanitizer"
    with pytest.raises(CudaError, match=expected):
        launch(stream, ONE, driver.foreign_kernel())
    driver.fail_once("cuStreamSynchronize", 12345)
    with pytest.raises(CudaError, match="cuStreamSynchronize failed with error 12345"):
        stream.sync()


def test_a_grid_whose_allocas_do_not_fit(driver, stream):
    kernel = driver.tile_kernel(cooperative=1, max_blocks=6)
    with pytest.raises(ValueError, match=r"`alloca`.* has 7 and there is room for 6"):
        launch(stream, LaunchConfig((1, 7)), kernel)
    launch(stream, LaunchConfig((2, 3)), kernel)
    assert driver.take_launch().grid == (2, 3, 1)

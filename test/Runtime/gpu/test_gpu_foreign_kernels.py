"""The runtime on a GPU, with cubins of nvcc."""

import ctypes

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from tile_mlir import (
    CubinError,
    Device,
    DeviceMemoryResource,
    LaunchConfig,
    Module,
    PinnedMemoryResource,
    SynchronousMemoryResource,
    launch,
)

ONE = LaunchConfig(1, 1)
INCREMENT = "_Z9incrementIfEvPT_"
SCALARS = {
    "bool": True,
    "float16": -1.5,
    "bfloat16": 3.25,
    "float32": 0.1,
    "float64": 0.1,
}
SCALARS |= {"complex64": 0.1 - 2j, "complex128": 0.1 - 2j}
SCALARS |= {f"int{bits}": 5 - 2 ** (bits - 1) for bits in (8, 16, 32, 64)}
SCALARS |= {f"uint{bits}": 2**bits - 5 for bits in (8, 16, 32, 64)}
CTYPES = {"float32": "c_float", "float64": "c_double"}


@pytest.mark.parametrize("name", SCALARS)
def test_scalars_arrive_intact(fixtures, stream, upload, download, name):
    number = SCALARS[name]
    dtype = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    forms = [dtype.type(number)]
    if ctype := getattr(ctypes, CTYPES.get(name, f"c_{name}"), None):
        forms.append(ctype(number))
    if isinstance(number, int) or name in ("float64", "complex128"):
        forms.append(number)
    for value in forms:
        out = upload(np.zeros(1, dtype))
        launch(stream, ONE, fixtures.get_kernel(f"store_{name}"), out, 0xEE, value)
        assert download(out, dtype)[0] == dtype.type(number), type(value)


def test_count_and_sizes_are_checked(fixtures, stream):
    kernel = fixtures.get_kernel("store_float32")
    assert kernel.parameter_sizes == [8, 1, 4]
    with pytest.raises(ValueError, match="takes 3 arguments"):
        launch(stream, ONE, kernel, 0)
    with pytest.raises(ValueError, match="has 4 bytes"):
        launch(stream, ONE, kernel, 0, 0, 1.0)


def test_modules_list_their_kernels(fixtures):
    others = {INCREMENT, "spin", "geometry", "reverse", "rotate"}
    assert (
        set(fixtures.kernel_names) - {"tma_copy"}
        == {f"store_{n}" for n in SCALARS} | others
    )


def test_cubins_that_cannot_run(device, nvcc, fixtures_cubin, tmp_path):
    with pytest.raises(CubinError, match="truncated"):
        Module(fixtures_cubin[: len(fixtures_cubin) // 2])
    other = "sm_90" if device.compute_capability[0] == 8 else "sm_80"
    (tmp_path / "empty.cu").write_text("__global__ void empty() {}")
    with pytest.raises(CubinError, match=f"cubin for {other} on"):
        Module(nvcc(tmp_path / "empty.cu", other))


def test_device(device):
    device.set_current()
    assert Device() == device
    assert device.multiprocessor_count > 0
    assert 0 < device.free_memory < device.total_memory


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        (LaunchConfig((2, 3, 4), (5, 6, 7)), [2, 3, 4, 5, 6, 7, 1, 1, 1]),
        (LaunchConfig(4, 32, 2), [8, 1, 1, 32, 1, 1, 2, 1, 1]),
        (LaunchConfig((2, 3), 32, (2, 2)), [4, 6, 1, 32, 1, 1, 2, 2, 1]),
        (LaunchConfig(1, 32, 16), [16, 1, 1, 32, 1, 1, 16, 1, 1]),
    ],
)
def test_geometry(hopper, fixtures, stream, upload, download, config, expected):
    out = upload(np.zeros(9, np.uint32))
    launch(stream, config, fixtures.get_kernel("geometry"), out.handle)
    assert download(out, np.uint32).tolist() == expected


def test_a_cluster_that_is_too_large(hopper, fixtures, stream):
    with pytest.raises(ValueError, match=r"27 blocks.* at most 16"):
        launch(
            stream, LaunchConfig(1, 32, (3, 3, 3)), fixtures.get_kernel("geometry"), 0
        )


def test_all_of_shared_memory(device, fixtures, stream, upload, download):
    size, kernel = device.max_shared_memory_per_block, fixtures.get_kernel("reverse")
    values = np.arange(size // 4, dtype=np.int32)
    buffer = upload(values)
    launch(stream, LaunchConfig(1, 256, shmem_size=size), kernel, buffer, len(values))
    assert_array_equal(download(buffer, np.int32), values[::-1])
    with pytest.raises(ValueError, match=f"at most {size}"):
        launch(stream, LaunchConfig(1, 256, shmem_size=size + 1), kernel, buffer, 0)


def test_grid_sync_at_the_limit(
    fixtures, stream, upload, download, find_resident_limit
):
    kernel, options = (
        fixtures.get_kernel("rotate"),
        {"block": 128, "cooperative_launch": True},
    )
    blocks = find_resident_limit(kernel, 0, 0, **options)
    values = np.arange(blocks * 128, dtype=np.int32)
    buffer = upload(values)
    launch(stream, LaunchConfig(blocks, **options), kernel, buffer, 10)
    assert_array_equal(download(buffer, np.int32), np.roll(values, -10 * 128))


def test_events_order_streams_and_measure_time(device, fixtures, stream):
    other, spin = device.create_stream(), fixtures.get_kernel("spin")
    start = stream.record(device.create_event(timing=True))
    launch(stream, ONE, spin, 200_000_000)
    end = stream.record(device.create_event(timing=True))
    # A non-blocking stream holds up neither the default stream nor the host.
    device.default_stream.record().sync()
    other.wait(end)
    after = other.record()
    assert not after.is_done
    after.sync()
    assert end.is_done
    assert 50 < end - start < 2000


@pytest.mark.parametrize(
    "resource", [DeviceMemoryResource, SynchronousMemoryResource, PinnedMemoryResource]
)
def test_memory_resources(fixtures, stream, download, resource):
    buffer = resource().allocate(128, stream)
    buffer.fill(0, stream)
    launch(stream, LaunchConfig(1, 32), fixtures.get_kernel(INCREMENT), buffer)
    assert_array_equal(download(buffer, np.float32), np.ones(32))
    buffer.close(stream)
    assert buffer.handle == 0


def test_running_out_of_memory(device, stream):
    with pytest.raises(MemoryError, match="cuMemAlloc"):
        SynchronousMemoryResource().allocate(2 * device.total_memory, stream)


def test_numpy_shares_pinned_memory(fixtures, stream):
    array = np.from_dlpack(PinnedMemoryResource().allocate(128)).view(np.float32)
    array[:] = np.arange(32)
    launch(stream, LaunchConfig(1, 32), fixtures.get_kernel(INCREMENT), array)
    stream.sync()
    assert_array_equal(array, np.arange(32) + 1)


@pytest.mark.parametrize(("rows", "columns"), [(5, 7), (1001, 1001)])
def test_the_native_convention(
    hopper, fixtures, stream, upload, download, rows, columns
):
    stride, grid = columns + 5, (-(-columns // 32), -(-rows // 8))
    stride -= stride % 4
    source = np.arange(1, rows * stride + 1, dtype=np.float32).reshape(rows, stride)
    expected = np.zeros((8 * grid[1], 32 * grid[0]), np.float32)
    expected[:rows, :columns] = source[:, :columns]
    kernel, on_device, out = (
        fixtures.get_kernel("tma_copy"),
        upload(source),
        upload(expected - 1),
    )
    launch(stream, LaunchConfig(grid), kernel, on_device, rows, columns, stride, out)
    assert_array_equal(download(out, np.float32), expected.ravel())

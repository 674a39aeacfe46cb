"""Devices, streams, events, memory resources and buffers."""

import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from tile_mlir import (
    Device,
    DeviceMemoryResource,
    PinnedMemoryResource,
    SynchronousMemoryResource,
)

FREES = ["cuMemFreeAsync", "cuMemFree_v2", "cuMemFreeHost", "cuStreamSynchronize"]


def test_device_properties(driver):
    hopper, ampere = Device(0), Device(1)
    assert Device.count() == 2
    assert (hopper.name, hopper.compute_capability) == ("Mock 0", (9, 0))
    assert (hopper.multiprocessor_count, hopper.max_threads_per_block) == (132, 1024)
    assert (hopper.max_shared_memory_per_block, hopper.l2_cache_size) == (
        227 << 10,
        50 << 20,
    )
    assert (hopper.free_memory, hopper.total_memory) == (1 << 30, 80 << 30)
    assert (hopper.supports_clusters, ampere.supports_clusters) == (True, False)
    assert isinstance(hopper.memory_resource, DeviceMemoryResource)
    assert isinstance(ampere.memory_resource, SynchronousMemoryResource)
    for ordinal in [2, -1]:
        with pytest.raises(ValueError, match="the devices are 0 to 1"):
            Device(ordinal)


def test_only_set_current_changes_the_context(driver):
    Device(1).sync()
    assert driver.take_log() == [["cuCtxSynchronize", 1]]
    assert Device().device_id == 0
    Device(1).set_current()
    assert Device().device_id == 1
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: Device().sync()).result()
    assert driver.take_log() == [["cuCtxSynchronize", 0]]


@pytest.mark.parametrize(("options", "flags"), [({}, 1), ({"non_blocking": False}, 0)])
def test_own_streams(driver, options, flags):
    stream = Device().create_stream(**options)
    handle = stream.handle
    assert stream.__cuda_stream__() == (0, handle)
    assert stream.device == Device(0)
    del stream
    assert driver.take_log() == [
        ["cuStreamCreate", flags],
        ["cuStreamDestroy_v2", handle],
    ]


class Lender:
    def __init__(self, answer):
        self.answer = answer

    def __cuda_stream__(self):
        return self.answer


def test_borrowed_streams_keep_their_lender_and_are_not_destroyed(driver):
    lender = Lender((0, 0x6000))
    alive = weakref.ref(lender)
    stream = Device().create_stream(lender)
    del lender
    assert alive() is not None
    assert (stream.handle, Device().default_stream.handle) == (0x6000, 0)
    del stream
    assert alive() is None
    assert driver.take_log() == []


@pytest.mark.parametrize(
    ("lender", "error"),
    [
        ("x", TypeError),
        (Lender(5), TypeError),
        (Lender((1, 5)), TypeError),
        (-1, ValueError),
    ],
)
def test_what_is_no_stream(lender, error):
    with pytest.raises(error, match="stream"):
        Device().create_stream(lender)


def test_events(driver, stream):
    start, end = Device().create_event(timing=True), Device().create_event(timing=True)
    with pytest.raises(ValueError, match="recorded"):
        end - start
    assert stream.record(end) is not None
    stream.record(start)
    assert end - start == 1.0
    with pytest.raises(ValueError, match="timing"):
        stream.record() - start
    driver.fail_once("cuEventQuery", 600)
    assert [end.is_done, end.is_done] == [False, True]


def test_waiting(driver, stream):
    default = Device().default_stream
    stream.wait(default.record())
    stream.wait(default)
    calls = [call[:2] for call in driver.take_log("cuEventRecord", "cuStreamWaitEvent")]
    assert calls == [["cuEventRecord", 0], ["cuStreamWaitEvent", 0x5000]] * 2


@pytest.mark.parametrize(
    ("resource", "on_host", "freeing"),
    [
        (DeviceMemoryResource, False, ["cuMemFreeAsync"]),
        (SynchronousMemoryResource, False, ["cuStreamSynchronize", "cuMemFree_v2"]),
        (PinnedMemoryResource, True, ["cuStreamSynchronize", "cuMemFreeHost"]),
    ],
)
def test_buffers_close_on_a_stream(driver, stream, resource, on_host, freeing):
    buffer = resource().allocate(100, stream)
    assert (buffer.size, buffer.is_device_accessible) == (100, True)
    assert buffer.is_host_accessible == resource().is_host_accessible == on_host
    assert buffer.__dlpack_device__() == (3 if on_host else 2, 0)
    buffer.close(0x6000)
    buffer.close()
    calls = driver.take_log(*FREES)
    assert [call[0] for call in calls] == freeing
    assert calls[0][-1] == 0x6000
    assert (buffer.handle, buffer.size) == (0, 0)
    with pytest.raises(ValueError, match="closed"):
        buffer.fill(0, stream)
    with pytest.raises(BufferError, match="closed"):
        np.from_dlpack(buffer)


def test_a_dropped_buffer_is_freed_on_its_stream_before_that_is_destroyed(driver):
    buffer = Device().allocate(8, Device().create_stream())
    driver.take_log()
    del buffer
    free, destroy = driver.take_log()
    assert (free[0], destroy) == ("cuMemFreeAsync", ["cuStreamDestroy_v2", free[2]])


def test_memory_with_no_stream_is_ready_at_once(driver):
    assert Device().allocate(8).size == 8
    assert driver.take_log()[:2] == [
        ["cuMemAllocAsync", 8, 0],
        ["cuStreamSynchronize", 0],
    ]


def test_allocation_limits(driver, stream):
    assert Device().allocate(0).handle == 0
    assert np.from_dlpack(PinnedMemoryResource().allocate(0)).shape == (0,)
    with pytest.raises(ValueError, match="-1 bytes"):
        Device().allocate(-1)
    with pytest.raises(
        MemoryError, match=r"cuMemAllocAsync failed.*Close some buffers"
    ):
        Device().allocate(2**40)
    with pytest.raises(ValueError, match="no memory pools"):
        DeviceMemoryResource(Device(1)).allocate(8)
    with pytest.raises(ValueError, match="with a stream of <Device 0"):
        Device(1).allocate(8, stream)


def test_copies_and_fills(driver, stream):
    first, second = Device().allocate(8), Device().allocate(8)
    values = np.arange(4).astype(ml_dtypes.bfloat16)
    back = np.zeros_like(values)
    first.copy_from(values, stream)
    first.copy_to(second, stream)
    second.copy_to(back, stream)
    assert back.tobytes() == values.tobytes()
    first.fill(0xAB, stream)
    first.copy_to(back, stream)
    assert back.tobytes() == b"\xab" * 8
    with pytest.raises(ValueError, match=r"8 bytes.* has 3"):
        first.copy_from(b"abc", stream)
    with pytest.raises(ValueError, match="contiguous"):
        first.copy_from(np.zeros(16, np.uint8)[::2], stream)
    with pytest.raises(BufferError):
        first.copy_to(bytes(8), stream)
    with pytest.raises(ValueError, match="256"):
        first.fill(256, stream)


def test_a_view_shares_the_memory_and_outlives_close(driver, stream):
    buffer = PinnedMemoryResource().allocate(16)
    view = np.from_dlpack(buffer)
    assert (view.ctypes.data, view.shape, view.dtype) == (
        buffer.handle,
        (16,),
        np.uint8,
    )
    assert np.from_dlpack(buffer, device="cpu").ctypes.data == buffer.handle
    buffer.close(stream)
    assert buffer.handle == 0
    assert driver.take_log(*FREES) == []
    del view
    assert driver.take_log(*FREES)[0] == ["cuStreamSynchronize", 0x5000]


@pytest.mark.parametrize(
    ("consumer", "waiting"), [(None, [0]), (7, [7]), (0x5000, []), (-1, [])]
)
def test_a_consumer_waits_for_the_allocation(driver, stream, consumer, waiting):
    Device().allocate(8, stream).__dlpack__(stream=consumer)
    assert [call[1] for call in driver.take_log("cuStreamWaitEvent")] == waiting


@pytest.mark.parametrize("options", [{"copy": True}, {"dl_device": (1, 0)}])
def test_an_export_never_copies(driver, options):
    with pytest.raises(BufferError):
        Device().allocate(8).__dlpack__(**options)

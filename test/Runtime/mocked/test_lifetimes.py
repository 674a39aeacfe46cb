"""What a queued launch or a captured graph uses lives until the GPU is done with it."""

import pytest
from tile_mlir import (
    Device,
    DeviceMemoryResource,
    LaunchConfig,
    PinnedMemoryResource,
    SynchronousMemoryResource,
    launch,
)
from waiting import eventually

ONE = LaunchConfig(1, 1)
FREES = ("cuMemFreeAsync", "cuMemFree_v2", "cuMemFreeHost")


def streams_before_the_free(log):
    """The streams whose work so far the one free in `log` follows."""
    sources, followed, synchronized = {}, {}, set()
    for call, *arguments in log:
        if call == "cuEventRecord":
            sources[arguments[1]] = arguments[0]
        elif call == "cuStreamWaitEvent":
            followed.setdefault(arguments[0], set()).add(sources[arguments[1]])
        elif call in ("cuStreamSynchronize", "cuMemFreeAsync"):
            synchronized = {arguments[-1], *followed.get(arguments[-1], ())}
        if call in FREES:
            return synchronized
    pytest.fail("nothing is freed")


USES = {
    "launch": lambda kernel, buffer, on: launch(on, ONE, kernel, buffer),
    "address": lambda kernel, buffer, on: launch(on, ONE, kernel, buffer.handle + 7),
    "fill": lambda kernel, buffer, on: buffer.fill(0, on),
    "copy": lambda kernel, buffer, on: buffer.copy_to(buffer, on),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    "resource", [DeviceMemoryResource, SynchronousMemoryResource, PinnedMemoryResource]
)
def test_a_free_follows_every_use(driver, stream, resource, use):
    kernel, other = driver.foreign_kernel(8), Device(0).create_stream(0x6000)
    buffer = resource().allocate(8, stream)
    with driver.busy():
        USES[use](kernel, buffer, other)
        USES[use](kernel, buffer, 0x7000)
        del buffer
    log = driver.take_log()
    assert streams_before_the_free(log) >= {0x5000, 0x6000, 0x7000}
    waiting = {call[1] for call in log if call[0] == "cuStreamWaitEvent"}
    assert not waiting & {0x5000, 0x6000, 0x7000}


def test_an_address_past_the_end_is_no_use(driver, stream):
    buffer = Device(0).allocate(8, stream)
    launch(0x6000, ONE, driver.foreign_kernel(8), buffer.handle + 8)
    del buffer
    assert streams_before_the_free(driver.take_log()) == {0x5000}


def test_a_launch_makes_no_other_call(driver, stream):
    kernel, buffer = driver.foreign_kernel(8), Device(0).allocate(8, stream)
    other = Device(0).create_stream()
    driver.take_log()
    for on in stream, 0x5000, other, 0:
        launch(on, ONE, kernel, buffer)
    assert [call[0] for call in driver.take_log()] == ["cuLaunchKernelEx"] * 4


def test_a_stream_that_is_gone_is_not_touched(driver):
    buffer, stream = Device(0).allocate(8), Device(0).create_stream()
    handle = stream.handle
    buffer.fill(0, stream)
    with driver.busy():
        del stream, buffer
    log = driver.take_log()
    assert handle in streams_before_the_free(log)
    afterwards = log[log.index(["cuStreamDestroy_v2", handle]) + 1 :]
    assert not any(handle in call for call in afterwards)


def test_uses_do_not_pile_up(driver):
    buffer = Device(0).allocate(8)
    alive = driver.count_alive()
    for _ in range(100):
        buffer.fill(0, Device(0).create_stream())
    assert driver.count_alive() <= alive + 2


class Array:
    def __init__(self):
        self.__cuda_array_interface__ = {"typestr": "<f4", "data": (0x7000, False)}

    def __del__(self):
        self.dropped.append(True)


def test_a_graph_keeps_its_module_buffers_and_arrays(driver, stream):
    kernel, buffer, array = driver.foreign_kernel(8, 8), Device(0).allocate(8), Array()
    dropped = array.dropped = []
    alive = driver.count_alive()
    with driver.capture(stream) as destroy_graph:
        launch(stream, ONE, kernel, buffer, array)
    buffer.close()
    del kernel, array
    assert (driver.count_alive(), dropped) == (alive, [])
    destroy_graph()
    assert eventually(lambda: driver.count_alive() == alive - 2 and dropped)


def test_what_is_dropped_during_a_capture_does_not_spoil_it(driver, stream):
    kernel = driver.foreign_kernel(8)
    unused, used, own = (Device(0).allocate(8, on) for on in (None, None, stream))
    launch(stream, ONE, kernel, used)
    driver.take_log()
    with driver.capture(stream) as destroy_graph:
        del kernel, unused, used, own
    calls = [call[0] for call in driver.take_log()]
    assert calls == ["cuModuleUnload", "cuMemFreeAsync"]
    destroy_graph()


def test_memory_allocated_in_a_capture_is_the_graphs(driver, stream):
    with driver.capture(stream) as destroy_graph:
        Device(0).allocate(8, stream).fill(0, stream)
    assert [call[-1] for call in driver.take_log(*FREES)] == [0x5000]
    destroy_graph()

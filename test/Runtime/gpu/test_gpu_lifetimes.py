"""What is dropped while a launch is queued, or while a graph holds it, is still there for the GPU."""

import gc
import weakref

import numpy as np
import pytest
from tile_mlir import LaunchConfig, Module, SynchronousMemoryResource, launch
from waiting import eventually

WARP = LaunchConfig(1, 32)
INCREMENT = "_Z9incrementIfEvPT_"


@pytest.fixture
def torch(device):
    return pytest.importorskip("torch")


@pytest.fixture
def hold_up(fixtures):
    """Keeps a stream busy for a tenth of a second."""
    spin = fixtures.get_kernel("spin")
    return lambda stream: launch(stream, LaunchConfig(1, 1), spin, 200_000_000)


@pytest.mark.parametrize("borrowed", [False, True])
def test_a_buffer_outlasts_its_launch(
    device, fixtures, stream, download, hold_up, borrowed
):
    """Its memory, if handed out again at once, would be incremented under its new owner."""
    increment, other = fixtures.get_kernel(INCREMENT), device.create_stream()
    dropped = device.allocate(128, stream)
    stream.sync()
    hold_up(other)
    launch(other.handle if borrowed else other, WARP, increment, dropped)
    del dropped
    later = device.allocate(128, stream)
    later.fill(0, stream)
    device.sync()
    assert not download(later, np.float32).any()


def test_a_tensor_outlasts_its_launch(torch, device, fixtures, stream, hold_up):
    increment, dropped = fixtures.get_kernel(INCREMENT), torch.zeros(32, device="cuda")
    device.sync()
    hold_up(stream)
    launch(stream, WARP, increment, dropped)
    kept = weakref.ref(dropped)
    del dropped
    later = torch.zeros(32, device="cuda")
    device.sync()
    assert not later.any()
    assert eventually(lambda: kept() is None)


def test_a_module_outlasts_its_launch(
    fixtures_cubin, stream, upload, download, hold_up
):
    kernel, out = (
        Module(fixtures_cubin).get_kernel(INCREMENT),
        upload(np.zeros(32, "f4")),
    )
    hold_up(stream)
    launch(stream, WARP, kernel, out)
    last = stream.record()
    del kernel
    assert last.is_done
    assert download(out, np.float32).tolist() == [1] * 32


def test_a_graph_keeps_its_module_and_buffer(
    torch, device, fixtures_cubin, stream, download
):
    kernel = Module(fixtures_cubin).get_kernel(INCREMENT)
    counts, out = device.allocate(128), device.allocate(128)
    counts.fill(0, stream)
    stream.sync()
    garbage = [Module(fixtures_cubin), device.allocate(128)]
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        launch(torch.cuda.current_stream(), WARP, kernel, counts)
        counts.copy_to(out, torch.cuda.current_stream())
        del kernel, counts, garbage
    gc.collect()
    others = [(Module(fixtures_cubin), device.allocate(128)) for _ in range(16)]
    for _, buffer in others:
        buffer.fill(0x7F, stream)
    stream.sync()
    for _ in range(3):
        graph.replay()
    device.sync()
    assert download(out, np.float32).tolist() == [3] * 32


def test_graphs_give_back_what_they_kept(torch, device, fixtures):
    increment, size = fixtures.get_kernel(INCREMENT), 1 << 30
    buffer = SynchronousMemoryResource().allocate(size)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        launch(torch.cuda.current_stream(), WARP, increment, buffer)
    del buffer
    while_kept = device.free_memory
    del graph
    assert eventually(lambda: device.free_memory > while_kept + size // 2)

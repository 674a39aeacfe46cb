"""One context, and shared streams, memory and graphs, with PyTorch, CuPy and cuda.core."""

from types import SimpleNamespace

import numpy as np
import pytest
from tile_mlir import LaunchConfig, Module, launch
from tile_mlir._runtime import _launch_after_arrays

WARP = LaunchConfig(1, 32)


@pytest.fixture
def increment(fixtures):
    return fixtures.get_kernel("_Z9incrementIfEvPT_")


@pytest.fixture
def torch(device):
    return pytest.importorskip("torch")


@pytest.fixture
def cupy(device):
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_buffers_go_out_with_no_copy(request, library, increment, stream, upload):
    library = request.getfixturevalue(library)
    buffer = upload(np.arange(32, dtype=np.float32))
    array = library.from_dlpack(buffer).view(library.float32)
    assert array.__cuda_array_interface__["data"][0] == buffer.handle
    launch(stream, WARP, increment, buffer)
    stream.sync()
    buffer.close()
    assert array.tolist() == list(range(1, 33))


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_only_a_stream_that_is_not_named_waits_for_an_array(
    request, library, device, fixtures, increment
):
    options = {"device": "cuda"} if library == "torch" else {}
    library = request.getfixturevalue(library)
    array = library.zeros(64, dtype=library.float32, **options)
    array[:] = 1  # Compiled and loaded now, so that the next fill is only queued.
    launch(device.default_stream, WARP, increment, array)
    device.sync()
    launch(
        device.default_stream,
        LaunchConfig(1, 1),
        fixtures.get_kernel("spin"),
        1_000_000_000,
    )
    array[:] = 5
    stream = device.create_stream()
    launch(stream, WARP, increment, array[:32])
    stream.sync()
    assert not device.default_stream.record().is_done
    _launch_after_arrays(stream, WARP, increment, array[32:])
    stream.sync()
    assert array.tolist() == [5] * 32 + [6] * 32


def test_the_cuda_array_interface(cupy, increment, stream):
    array = cupy.arange(32, dtype=cupy.float32)
    bare = SimpleNamespace(__cuda_array_interface__=array.__cuda_array_interface__)
    stream.wait(cupy.cuda.get_current_stream())
    launch(stream, WARP, increment, bare)
    stream.sync()
    assert array.tolist() == list(range(1, 33))


def test_host_tensors_must_be_pinned(torch, increment, stream):
    with pytest.raises(ValueError, match="cannot access"):
        launch(stream, WARP, increment, torch.zeros(32))
    pinned = torch.zeros(32).pin_memory()
    launch(stream, WARP, increment, pinned)
    stream.sync()
    assert pinned.tolist() == [1] * 32


def test_a_graph_of_pytorch_captures_launches(torch, device, increment):
    tensor, graph = torch.zeros(32, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        stream = device.create_stream(torch.cuda.current_stream().cuda_stream)
        launch(stream, WARP, increment, tensor)
        launch(stream, WARP, increment, tensor)
    assert tensor.tolist() == [0] * 32
    for _ in range(3):
        graph.replay()
    assert tensor.tolist() == [6] * 32


def test_a_graph_keeps_each_launchs_tensor_map(hopper, cupy, fixtures):
    sources, out = (
        cupy.arange(512, dtype="f4").reshape(2, 256),
        cupy.zeros((2, 256), "f4"),
    )
    cupy.cuda.Device().synchronize()
    kernel, stream = (
        fixtures.get_kernel("tma_copy"),
        cupy.cuda.Stream(non_blocking=True),
    )
    with stream:
        stream.begin_capture()
        for half in range(2):
            launch(
                stream.ptr, LaunchConfig(1), kernel, sources[half], 8, 32, 32, out[half]
            )
        graph = stream.end_capture()
    graph.launch(stream)
    stream.synchronize()
    assert out.ravel().tolist() == list(range(512))


def test_cuda_core_lends_a_stream_and_compiles_with_nvrtc(
    device, arch, upload, download
):
    core = pytest.importorskip("cuda.core")
    theirs = core.Device(0)
    theirs.set_current()
    source = 'extern "C" __global__ void answer(int *out) { *out = 42; }'
    cubin = (
        core.Program(source, "c++", core.ProgramOptions(arch=arch))
        .compile("cubin")
        .code
    )
    lent, out = theirs.create_stream(), upload(np.zeros(1, np.int32))
    assert device.create_stream(lent).handle == int(lent.handle)
    kernel = Module(cubin).get_kernel("answer")
    launch(lent, LaunchConfig(1, 1), kernel, out)
    lent.sync()
    assert download(out, np.int32)[0] == 42

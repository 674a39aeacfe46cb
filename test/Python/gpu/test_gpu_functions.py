"""Whole functions on PyTorch, CuPy and NumPy arrays."""

import gc
import os
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
import tile_mlir

TESTS = Path(__file__).parents[2]
SEQUENCES = TESTS / "Runtime/Inputs/sequences.mlir"
STORED = TESTS / "Stored/Inputs/v1-sequences.cubin"


@pytest.fixture
def compiled(device):
    return tile_mlir.compile(SEQUENCES, "sm_{}{}".format(*device.compute_capability))


def count(torch, size):
    return torch.arange(size, device="cuda", dtype=torch.float32)


def test_tensors_of_any_alignment_and_layout(torch, compiled):
    room = count(torch, 5000)
    for x in room, room[1:], room[::3], room[:0], room.clone().requires_grad_():
        assert torch.equal(compiled.function("chain")(x), 16 * x + 15)
    x, y = room[1:101], room[1000:1300:3]
    compiled.function("in_place")(x, y)
    assert torch.equal(x, 2 * y + 1)
    assert (room[0], room[101]) == (0, 101)


def test_loops(torch, compiled):
    x = count(torch, 1000)
    assert torch.equal(compiled.function("repeat")(x, 9000, 1.0), x + 9000)
    values, steps = compiled.function("until")(x, 20.0)
    assert steps == 5
    assert torch.equal(values, 32 * x + 31)


def test_the_current_stream_orders_a_call(torch, compiled):
    chain = compiled.function("chain")
    chain(count(torch, 1))
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1 << 20, device="cuda")
        torch.cuda._sleep(100_000_000)
        assert (chain(x + 1) == 31).all()


@pytest.mark.parametrize("is_loaded", [True, False])
def test_a_graph_outlives_its_function(torch, compiled, is_loaded):
    text = SEQUENCES.read_text().replace("@constants()", "@constants(%x: !v)")
    own = tile_mlir.compile(text, compiled._options.arch)
    x, graph = count(torch, 3001)[1:], torch.cuda.CUDAGraph()
    if is_loaded:
        own.function("chain")(x), own.function("constants")(x)
    with torch.cuda.graph(graph):
        y = own.function("chain")(x)
        stepped, flags, _ = own.function("constants")(x)
        with pytest.raises(ValueError, match="cannot capture `until`"):
            own.function("until")(x, 1.0)
    del own
    gc.collect()
    # Memory that was freed would be taken, and overwritten, here.
    stream = tile_mlir.Device().create_stream()
    for buffer in [stream.device.allocate(12, stream) for _ in range(50)]:
        buffer.fill(0, stream)
    stream.sync()
    for _ in range(2):
        x += 1
        graph.replay()
        assert torch.equal(y, 16 * x + 15)
        assert (stepped.tolist(), flags.tolist()) == ([3, 5, 7], [True, False, True])


def test_wrong_tensors(torch, compiled):
    x = count(torch, 4)
    with pytest.raises(TypeError, match="argument 0 .* of f32, not of float16"):
        compiled.function("chain")(x.half())
    with pytest.raises(ValueError, match="argument 1 .* GPU cannot access"):
        compiled.function("in_place")(x, x.cpu())
    with pytest.raises(TypeError, match="argument 1 .* expected a number"):
        compiled.function("until")(x, x[0])


def test_tensors_on_the_host(torch, compiled):
    x = count(torch, 9).cpu()
    for place in "gpu", None:
        assert torch.equal(compiled.function("chain", device=place)(x), 16 * x + 15)


def test_cupy(compiled):
    cupy = pytest.importorskip("cupy")
    with cupy.cuda.Stream(non_blocking=True):
        x = cupy.asarray(np.arange(999, dtype=np.float32))[1:]
        y = compiled.function("chain")(x)
        assert isinstance(y, cupy.ndarray)
        np.testing.assert_array_equal(y.get(), 16 * x.get() + 15)


def test_a_graph_keeps_its_temporaries_from_cupy(compiled):
    cupy, chain = pytest.importorskip("cupy"), compiled.function("chain")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x = cupy.asarray(np.ones(1024, np.float32))
        chain(x)
        stream.begin_capture()
        y = chain(x)
        graph = stream.end_capture()
        others = [cupy.zeros(2048, np.float32) for _ in range(8)]
        graph.launch()
        assert (y.get() == 31).all()
        assert not any(each.get().any() for each in others)


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_numbers_for_tensors_of_rank_0(torch, compiled, library):
    types = "memref<bf16>, memref<i64>, memref<i1>"
    text = f"""func.func @f(%x: memref<f32>, %a: memref<bf16>, %b: memref<i64>, %c: memref<i1>)
        -> ({types}) attributes {{tile.sequence}} {{ return %a, %b, %c : {types} }}"""
    function = tile_mlir.compile(text, compiled._options.arch).function()
    x = torch.zeros((), device="cuda")
    if library == "cupy":
        x = pytest.importorskip("cupy").zeros((), np.float32)
    wanted = [-1.5 if library == "torch" else 0xBFC0, -7, True]
    assert [each.item() for each in function(x, -1.5, -7, True)] == wanted


def test_a_stored_cubin(device):
    if device.compute_capability != (9, 0):
        pytest.skip("needs sm_90")
    module, x = tile_mlir.Module(STORED.read_bytes()), np.zeros(3, np.float32)
    assert module.get_function("constants")()[0].tolist() == [3, 5, 7]
    module.get_function("in_place")(x, np.arange(6, dtype=np.float32)[::2])
    assert x.tolist() == [1, 5, 9]


def test_tile_run():
    tool = Path(os.environ["TILE_BIN"], "tile-run")
    command = [tool, SEQUENCES, "--device=gpu", "--function=until", "--time"]
    done = subprocess.run(
        [*command, "--", "iota:2xf32", "20"], capture_output=True, text=True, check=True
    )
    assert done.stdout == "result0 = [31, 63]\nresult1 = 5\n"
    assert "tile-run: until: " in done.stderr


def test_host_time(torch, compiled):
    """Prints, with -s, what a call costs and what each further launch adds."""
    repeat, x = compiled.function("repeat"), count(torch, 128)

    def measure(launches):
        torch.cuda.synchronize()
        start = time.perf_counter()
        result = repeat(x, launches, 1.0)
        return (time.perf_counter() - start) * 1e6, result

    one, many = (statistics.median(measure(n)[0] for _ in range(301)) for n in (1, 201))
    print(
        f"{one:.1f} us for a call, and {(many - one) / 200:.2f} us for each launch more"
    )
    assert torch.equal(measure(201)[1], x + 201)


def test_another_launcher_loads_a_cubin_with_sequences(compiled, examples, tmp_path):
    cupy = pytest.importorskip("cupy")
    both = tile_mlir.compile(examples / "linalg_matmul.mlir", compiled._options.arch)
    assert b"TILESEQ" in both.cubin
    (tmp_path / "layer.cubin").write_bytes(both.cubin)
    kernel = cupy.RawModule(path=str(tmp_path / "layer.cubin")).get_function("layer")
    assert kernel.num_regs == both.resources["layer"].registers

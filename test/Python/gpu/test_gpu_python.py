"""Launches from Python on a GPU. Each test is skipped without one, or without its library."""

import os
import time

import pytest
import tile_mlir

pytestmark = pytest.mark.gpu


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def builder():
    pytest.importorskip("ml_dtypes")
    import builder_matmul

    return builder_matmul


@pytest.fixture
def kernels():
    pytest.importorskip("cuda.tile")
    import cutile_kernels

    return cutile_kernels


def assert_is_product(torch, c, a, b):
    torch.testing.assert_close(
        c.double(), a.double() @ b.double(), rtol=2**-7, atol=2e-2
    )


def test_the_builder_example(device, builder, capsys):
    builder.main()
    instruction = "wgmma" if device.compute_capability == (9, 0) else "mma.sync"
    assert f"with {instruction} on {device.name}: ok" in capsys.readouterr().out


@pytest.mark.parametrize("abi", ["native", "portable"])
def test_the_built_matmul_on_pytorch(device, torch, builder, abi):
    arch = "sm_{}{}".format(*device.compute_capability)
    compiled = tile_mlir.compile(builder.build(), arch, abi=abi)
    assert ("wgmma.mma_async" in compiled.ptx) == (arch == "sm_90")
    with torch.cuda.stream(torch.cuda.Stream()):
        for m, n, k in ((2048, 2048, 1024), (1000, 520, 328)):
            a, b = (
                torch.randn(shape, device="cuda").bfloat16()
                for shape in ((m, k), (k, n))
            )
            c = a.new_full((m, n), torch.nan)
            compiled.launch(builder.get_grid(m, n), *tile_mlir.unpack(a, b, c))
            assert_is_product(torch, c, a, b)


def test_a_file_on_cupy(device, cupy, examples):
    arch = "sm_{}{}".format(*device.compute_capability)
    compiled = tile_mlir.compile(examples / "softmax.mlir", arch)
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(non_blocking=True)):
        with stream:
            x = cupy.sin(cupy.arange(33 * 700, dtype="f4")).reshape(33, 700)
            y, z = cupy.zeros_like(x), cupy.zeros_like(x)
            compiled.launch(33, *tile_mlir.unpack(x, y))
            compiled.launch(33, *tile_mlir.unpack(x, z), stream=stream)
            want = cupy.exp(x) / cupy.exp(x).sum(1, keepdims=True)
            cupy.testing.assert_allclose(y, want, rtol=1e-5)
            cupy.testing.assert_array_equal(y, z)


def test_the_custom_op_under_torch_compile(torch, builder, run_python, examples):
    assert run_python(examples / "python/torch_custom_op.py").count("on cuda: ok") == 2


def test_cutile_launch_specialises_on_pytorch_layouts(torch, kernels):
    stream = torch.cuda.current_stream()
    whole = torch.randn(64, 64, device="cuda")
    for source in (whole, whole.T, whole[1:, 1:], whole[:1], whole[::2, ::3], whole):
        target = torch.zeros(source.shape, device="cuda")
        grid = tuple(-(-side // 16) for side in source.shape)
        tile_mlir.cutile.launch(stream, grid, kernels.copy_matrix, (source, target))
        assert torch.equal(target, source)
    for m, n, k in ((1024, 1024, 512), (131, 77, 203)):
        a, b = (
            torch.randn(shape, device="cuda").bfloat16() for shape in ((m, k), (k, n))
        )
        c = a.new_full((m, n), torch.nan)
        tile_mlir.cutile.launch(
            None, (-(-m // 128), -(-n // 128)), kernels.matmul, (a, b, c)
        )
        assert_is_product(torch, c, a, b)


@pytest.mark.parametrize("grid", [(1, 1), (3, 5), (24, 23)])
def test_the_cluster_hint_through_cutiles_own_launcher(torch, kernels, grid):
    import cuda.tile as ct

    tile_mlir.cutile.install()
    m, n = (128 * side for side in grid)
    a, b = (torch.randn(x, device="cuda").bfloat16() for x in ((m, 512), (512, n)))
    c = a.new_full((m, n), torch.nan)
    paired = kernels.matmul.replace_hints(num_ctas=2)
    ct.launch(torch.cuda.current_stream(), grid, paired, (a, b, c))
    assert_is_product(torch, c, a, b)


def test_cutile_launch_on_cupy(cupy, kernels):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        a = cupy.arange(1000, dtype="f4")
        tile_mlir.cutile.launch(stream, (4,), kernels.scale_add, (a, a, a, 0.5, 256))
        assert a.tolist() == [1.5 * each for each in range(1000)]
        out = cupy.zeros(4, "i8")
        for wanted, value in ((True, 1 << 40), (False, 3)):
            tile_mlir.cutile.launch(stream, (1,), kernels.fill_if, (out, wanted, value))
        assert out.tolist() == [1 << 40] * 4
        tile_mlir.cutile.launch(stream, (1,), kernels.add_pair, ((out, 2), out, (4,)))
        assert out.tolist() == [(1 << 40) + 2] * 4


def test_cutile_launch_in_a_graph_and_its_host_time(torch, kernels):
    a, b, c = (torch.ones(1024, device="cuda") for _ in range(3))
    arguments, stream = (a, b, c, 2.0, 256), torch.cuda.current_stream()
    times = []
    for _ in range(51):
        start = time.perf_counter()
        for _ in range(200):
            tile_mlir.cutile.launch(stream, (4,), kernels.scale_add, arguments)
        times.append((time.perf_counter() - start) / 200)
        stream.synchronize()
    print(f"tile_mlir.cutile.launch: {sorted(times)[25] * 1e6:.2f} us of host time")
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        tile_mlir.cutile.launch(None, (4,), kernels.scale_add, arguments)
    a.fill_(5)
    graph.replay()
    assert c.tolist() == [11] * 1024


def test_cutile_launch_takes_a_list_also_in_a_graph(torch, kernels):
    whole, out = torch.arange(200.0, device="cuda"), torch.zeros(64, device="cuda")
    arrays = [whole[:64], whole[1:65], whole[::3][:64], whole[:5]]
    want = sum(arrays[:3]) + torch.nn.functional.pad(arrays[3], (0, 59))
    tile_mlir.cutile.launch(None, (1,), kernels.sum_list, (arrays, out))
    assert torch.equal(out, want)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        tile_mlir.cutile.launch(None, (1,), kernels.sum_list, (arrays, out))
    for factor in (2, 4):
        whole *= 2
        graph.replay()
        assert torch.equal(out, factor * want)


def test_an_unmodified_cutile_script(torch, kernels, run_python, examples, tmp_path):
    script = examples / "cutile/vector_add.py"
    output = run_python(
        "-m", "tile_mlir.cutile", script, TILE_DUMP_DIR=str(tmp_path / "dump")
    )
    assert output.count(": ok") == 6
    # Only our compiler writes these.
    assert any(name.startswith("add_kernel") for name in os.listdir(tmp_path / "dump"))


def test_doctor_names_the_gpu(device, run_python):
    output = run_python("-m", "tile_mlir", "doctor")
    assert device.name in output
    assert "for CUDA 1" in output
    assert "loaded it on GPU 0" in output

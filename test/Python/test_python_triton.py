"""Kernels of our own, through Triton's front end to the CPU or to a cubin."""

import os
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import tile_mlir
import tile_mlir.triton

triton = pytest.importorskip("triton")

import triton_kernels as kernels
from triton.backends.compiler import GPUTarget
from triton.tools.tensor_descriptor import TensorDescriptor

SCALE = {"x": "*fp32", "y": "*fp32", "n": "i32", "factor": "fp32", "BLOCK": "constexpr"}


@pytest.fixture
def install(monkeypatch, tmp_path):
    """What `install` leaves in the environment is undone, and no kernel is compiled yet."""
    saved = dict(os.environ)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(triton.runtime.driver, "_active", None)
    os.environ["TRITON_CACHE_DIR"] = str(tmp_path / "triton")
    for kernel in vars(kernels).values():
        getattr(kernel, "device_caches", {}).clear()
    yield tile_mlir.triton.install
    os.environ.clear()
    os.environ.update(saved)


@pytest.fixture
def simulator(install):
    install(cpu="simulator")


@pytest.fixture(params=["interpreter", "simulator"])
def executor(install, request):
    install(cpu=request.param)


def locate(comment):
    lines = Path(kernels.__file__).read_text().splitlines()
    return kernels.__file__, next(i for i, x in enumerate(lines, 1) if comment in x)


def make_operands(m=80, n=96, k=144):
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, s).astype(np.float16) for s in [(m, k), (k, n)])
    return a, b, np.zeros((m, n), np.float32)


def compile_scale(**options):
    source = triton.compiler.ASTSource(kernels.scale, SCALE, {"BLOCK": 1024})
    return triton.compile(source, GPUTarget("cuda", 90, 32), options)


def test_masks_and_scalars(executor):
    x, y = np.arange(100, dtype=np.float32), np.zeros(101, np.float32)
    kernels.scale[(2,)](x, y, 100, factor=0.5, BLOCK=64)
    kernels.scale[(0,)](x, y, 100, factor=2.0, BLOCK=64)
    assert y.tolist() == [*x / 2, 0]
    kernels.scale[(2,)](x, y, 100, -1e100, BLOCK=64)
    assert (y[1:100] == -np.inf).all()


def test_heuristics(executor):
    x = np.random.default_rng(0).random((3, 50), np.float32)
    y = np.zeros_like(x)
    kernels.softmax[(3,)](x, y, 50)
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(1)[:, None], rtol=1e-5)


def test_autotune_restores_arrays(simulator):
    x, total = np.arange(300, dtype=np.int32), np.zeros(1, np.int32)
    kernels.drain[lambda meta: (triton.cdiv(300, meta["BLOCK"]),)](x, total, 300)
    assert total == 300 * 299 // 2 and not x.any()
    assert len(kernels.drain.configs_timings) == 2


def test_tuples_booleans_and_none(simulator):
    x, y = np.arange(8), np.zeros(8, np.int64)
    kernels.combine[(1,)]((x, 1 << 40), None, False, y)
    assert (y == x - (1 << 40)).all()


def test_unsigned_arguments_wrap(install):
    install(cpu="interpreter")
    y = np.zeros(1, np.int32)
    kernels.narrow[(1,)](y, 300, 3)
    assert y == 44 + 1


def test_warps_and_stages_do_not_compile_a_matmul_again(simulator, cache):
    arguments = (
        *map(tile_mlir.triton._host.adapt, make_operands()),
        80,
        96,
        144,
        64,
        64,
        32,
    )
    for warps, stages in (4, 2), (8, 2), (8, 4):
        kernels.matmul.warmup(*arguments, grid=(1,), num_warps=warps, num_stages=stages)
    assert len(list(cache.glob("*/*"))) == 1
    plain = kernels.matmul.warmup(*arguments, grid=(1,), tile_options="wgmma=false")
    assert "wgmma" not in plain.asm["ptx"]


def test_matmul(simulator):
    a, b, c = make_operands()
    compiled = kernels.matmul[2, 2](a, b, c, 80, 96, 144, 64, 64, 32)
    assert (c == a @ b).all() and "wgmma" in compiled.asm["ptx"]


@pytest.mark.parametrize("arch", ["sm80", "sm90"])
def test_descriptors(simulator, monkeypatch, arch):
    monkeypatch.setenv("TRITON_OVERRIDE_ARCH", arch)
    a, b, c = make_operands()
    given = (TensorDescriptor.from_tensor(x, [64, 64]) for x in (a, b, c))
    compiled = kernels.matmul_of_descriptors[2, 2](*given)
    assert (c == a @ b).all()
    assert ("cp.async.bulk.tensor" in compiled.asm["ptx"]) == (arch == "sm90")


def test_descriptors_made_on_the_device(simulator):
    a, b, c = make_operands()
    kernels.matmul_making_descriptors[2, 2](a, b, c, 80, 96, 144)
    assert (c == a @ b).all()


def test_each_launch_has_the_padding_of_its_descriptor(executor):
    x, y = np.ones(12, np.float32), np.ones(16, np.float32)
    for padding, value in [("zero", 0), ("nan", np.nan), ("zero", 0)]:
        kernels.read_padded[(1,)](TensorDescriptor.from_tensor(x, [16], padding), y)
        np.testing.assert_array_equal(y, [1] * 12 + [value] * 4)


@pytest.mark.parametrize("fuses", [False, True])
def test_fp_fusion(simulator, fuses):
    x = np.array([1 + 2**-13, 1 - 2**-13, -1], np.float32)
    compiled = kernels.multiply_add[(1,)](x, enable_fp_fusion=fuses)
    assert ("fma.rn" in compiled.asm["ptx"]) == fuses
    assert fuses or x[0] == 0


def test_print_and_assert(executor, capfd):
    kernels.report[(1,)](np.array([42], np.int32))
    assert re.search(r"pid \(0, 0, 0\).* value: 42", capfd.readouterr().out)
    with pytest.raises(tile_mlir.DiagnosticError, match="not positive") as error:
        kernels.report[(1,)](np.array([-1], np.int32))
    assert error.value.location[:2] == locate("device_assert")


def test_an_access_out_of_bounds_has_its_python_line(executor):
    memory = np.zeros(64, np.int32)
    with pytest.raises(tile_mlir.DiagnosticError, match="past the end") as error:
        kernels.unmasked[(1,)](memory[:60], 64)
    assert error.value.location[:2] == locate("past the end")
    assert not memory[60:].any()


def test_a_race_has_its_python_line(simulator):
    with pytest.raises(tile_mlir.DiagnosticError, match="error: race") as error:
        kernels.last_wins[(2,)](np.zeros(1, np.int32))
    assert error.value.location[:2] == locate("a race")


def test_a_copy_of_a_file_has_its_own_lines(install, tmp_path):
    install(cpu="interpreter")
    copy = tmp_path / "copy.py"
    copy.write_text(Path(kernels.__file__).read_text())
    for path in map(str, (kernels.__file__, copy)):
        with pytest.raises(tile_mlir.DiagnosticError) as error:
            runpy.run_path(path)["unmasked"][(1,)](np.zeros(60, np.int32), 64)
        assert error.value.location.file == path


def test_wrong_arrays(install):
    install(cpu="interpreter")
    with pytest.raises(ValueError, match="read-only"):
        kernels.last_wins[(1,)](np.frombuffer(bytes(4), np.int32))
    with pytest.raises(TypeError, match="bytes .* are swapped"):
        kernels.last_wins[(1,)](np.zeros(1, ">i4"))
    with pytest.raises(TypeError, match="a NumPy array or a CPU tensor"):
        kernels.last_wins[(1,)](triton.MockTensor(triton.language.int32))


def test_metadata_suits_a_launcher_that_is_not_ours(simulator):
    compiled = compile_scale(num_warps=2)
    ptx = compiled.asm["ptx"]
    threads = int(re.search(r"\.reqntid (\d+)", ptx)[1])
    assert compiled.metadata.num_warps * 32 == threads == 64
    assert compiled.metadata.shared == 0 and ".extern .shared" not in ptx
    assert len(re.findall(r"\.param .* scale_param_\d", ptx)) == 4


@pytest.mark.parametrize("abi", ["portable", "native"])
def test_only_our_launcher_gets_clusters(simulator, abi):
    types = {"x": "*bf16", "BLOCK": "constexpr"}
    source = triton.compiler.ASTSource(
        kernels.center, types, {"BLOCK": 2**17}, {(0,): [["tt.divisibility", 16]]}
    )
    compiled = triton.compile(source, GPUTarget("cuda", 90, 32), {"tile_abi": abi})
    assert (".blocksareclusters" in compiled.asm["ptx"]) == (abi == "native")


def test_a_launcher_that_is_not_ours_gets_no_host_descriptors(install):
    install(cpu="simulator", strict=True)
    types = {"source": "tensordesc<fp32[16]>", "y": "*fp32"}
    with pytest.raises(tile_mlir.DiagnosticError, match="a host tensor descriptor"):
        triton.compile(triton.compiler.ASTSource(kernels.read_padded, types))


def test_a_kernel_that_tile_cannot_take(install, capfd):
    install(cpu="simulator", strict=False)
    # With no file of this name the option does nothing, but only Triton could honour it.
    for _ in range(2):
        assert "ttg." in compile_scale(ir_override="absent.txt").asm["ttgir"]
    [line] = capfd.readouterr().err.splitlines()
    assert re.match("tile_mlir: `scale` goes to Triton's compiler: .*ir_override", line)
    install(strict=True)
    with pytest.raises(tile_mlir.DiagnosticError, match="ir_override"):
        compile_scale(ir_override="absent.txt")


def test_the_caches_are_apart_and_children_inherit(run_python, tmp_path):
    (tmp_path / "program.py").write_text(
        "import os, subprocess, sys, triton, triton_kernels\n"
        "def identify():\n"
        "    source = triton.compiler.ASTSource(triton_kernels.last_wins, {'x': '*i32'})\n"
        "    target = triton.backends.compiler.GPUTarget('cuda', 90, 32)\n"
        "    ptx = triton.compile(source, target).asm['ptx']\n"
        "    print('tile' if '__tile_launch_record' in ptx else 'triton', flush=True)\n"
        "identify()\n"
        "if sys.argv[1:]:\n"
        "    import tile_mlir.triton\n"
        "    tile_mlir.triton.install()\n"
        "    identify()\n"
        # As Inductor starts its workers.
        "    os.environ['PYTHONPATH'] = os.pathsep.join(sys.path)\n"
        "    subprocess.run([sys.executable, __file__], check=True)\n"
    )
    output = run_python("program.py", "parent", TRITON_CACHE_DIR=str(tmp_path / "t"))
    assert output.split() == ["triton", "tile", "tile"]


def test_inductor_gets_a_cache_tag(install):
    os.environ["TORCH_COMPILE_CACHE_KEY_TAG"] = "mine"
    tags = []
    for strict in (False, True, False):
        install(strict=strict)
        tags.append(os.environ["TORCH_COMPILE_CACHE_KEY_TAG"])
    assert tags[0] == tags[2] != tags[1] and re.fullmatch("mine.+", tags[0])


def test_the_runner(run_python, tmp_path):
    (tmp_path / "program.py").write_text(
        "import sys, numpy, triton_kernels\n"
        "x = numpy.zeros(1, 'int32')\n"
        "triton_kernels.last_wins[(3,)](x)\n"
        "print(x, sys.argv)\n"
    )
    door = "-m", "tile_mlir.triton"
    words = "--strict", "--cpu=interpreter", "program.py", "--cpu=mine"
    output = run_python(*door, *words, TRITON_CACHE_DIR=str(tmp_path / "t"))
    assert output == "[2] ['program.py', '--cpu=mine']\n"
    assert "not 'gpu'" in run_python(*door, "--cpu=gpu", "program.py", status=1)
    assert "usage:" in run_python(*door, "--lax", "program.py", status=1)

    record = tmp_path / "other/triton-3.5.1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: triton\nVersion: 3.5.1\n")
    output = run_python(*door, "program.py", path=[record.parent], status=1)
    assert output.startswith(
        "tile_mlir.triton: Tile works with Triton 3.6, and this is 3.5.1"
    )


def test_a_descriptor_pads_before_the_start(executor):
    x, out = np.ones((32, 16), "f4"), np.full((8, 16), 5, "f4")
    # The kernel is compiled for a shift that is not negative, and then again.
    kernels.halo[(1,)](x, out, 32, 2)
    assert out.all()
    kernels.halo[(1,)](x, out, 32, -2)
    assert out[:, 0].tolist() == [0] * 4 + [1] * 4


def test_a_barrier_orders_a_descriptor_load(executor):
    x, out = np.zeros((2, 8, 16), "f4")
    kernels.store_then_load[(1,)](x, x, out)
    assert (out == 7).all()


def test_masked_lanes_may_break_hints_and_divide_by_zero(executor):
    x, out = np.arange(0, 160, 10, "i4"), np.zeros(16, "i4")
    kernels.ragged_quotients[(1,)](x, np.full(16, 5, "i4"), out, 10)
    assert out.tolist() == [*range(0, 20, 2), *[0] * 6]


def test_a_load_that_passes_l1_by_can_poll(simulator):
    source = triton.compiler.ASTSource(kernels.poll, {"flag": "*i32", "out": "*i32"})
    ptx = triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
    assert "ld.relaxed" in ptx and not re.search(r"ld\.global", ptx)


@pytest.mark.parametrize("row", [-70, -5, 0, 9, 200])
def test_a_descriptor_keeps_tma_at_a_loaded_offset(simulator, row):
    a, b, c = make_operands(256, 64, 64)
    compiled = kernels.sum_of_products[(1,)](a, b, c, np.array([row], "i4"), 3)
    taken = np.pad(a, [(256, 256), (0, 0)])[256 + row :][:192]
    assert (c[:64] == taken.reshape(3, 64, 64).astype("f4").sum(0) @ b).all()
    assert "cp.async.bulk.tensor" in compiled.asm["ptx"]


def test_one_wide_dot_keeps_the_registers_that_it_needs(install):
    install(strict=True)
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp16"}
    aligned = {(n,): [["tt.divisibility", 16]] for n in range(3)}
    source = triton.compiler.ASTSource(kernels.one_wide_dot, signature, attrs=aligned)
    compiled = triton.compile(source, GPUTarget("cuda", 90, 32))
    assert "m64n256k16" in compiled.asm["ptx"]
    assert compiled.metadata.tile_registers > 128


@pytest.mark.parametrize(("n", "k"), [(96, 144), (88, 72), (96, 141), (91, 144)])
def test_loaded_sizes_take_tma_if_rows_end_on_16_bytes(executor, n, k):
    a, b, c = make_operands()
    kernels.matmul_of_loaded_sizes[2, 2](a, b, c, np.array([80, n, k], np.int32))
    assert (c[:, :n] == a[:, :k].astype(np.float32) @ b[:k, :n]).all()
    assert not c[:, n:].any()
    signature = {"a": "*fp16", "b": "*fp16", "c": "*fp32", "sizes": "*i32"}
    source = triton.compiler.ASTSource(kernels.matmul_of_loaded_sizes, signature)
    ptx = triton.compile(source, GPUTarget("cuda", 90, 32)).asm["ptx"]
    assert "cp.async.bulk.tensor.4d.shared" in ptx

"""`compile`, its result, and runs on NumPy arrays."""

import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tile_mlir
from ml_dtypes import bfloat16
from tile_mlir import DiagnosticError, ir

STORE = """
tile.entry @put(%out: !tile.ptr<TYPE>, %value: TYPE) {
  %token = tile.store_ptr_tko weak %out, %value : !tile.ptr<TYPE>
  tile.return
}
"""
on_both = pytest.mark.parametrize("run", [tile_mlir.interpret, tile_mlir.simulate])


def test_the_result(examples):
    compiled = pickle.loads(
        pickle.dumps(tile_mlir.compile(examples / "matmul.mlir", line_info=True))
    )
    assert compiled.cubin.startswith(b"\x7fELF")
    assert ".target sm_90a" in compiled.ptx and ".loc" in compiled.ptx
    assert compiled.kernels == {"matmul": ["!tile.ptr<bf16>", *["i32"] * 4] * 3}
    used = compiled.resources["matmul"]
    assert 64 < used.registers < 256 and used.static_shared_bytes > 65536
    lines = (examples / "matmul.mlir").read_text().splitlines()
    about_tma = [each for each in compiled.remarks if "TMA" in each.message]
    assert any("load_view_tko" in lines[each.location.line - 1] for each in about_tma)


def test_every_stage_goes_on_to_the_same_ptx():
    compiled = tile_mlir.compile(STORE.replace("TYPE", "f32"), "sm_80", assemble=False)
    names = [stage.name for stage in compiled.stages]
    assert (names[0], names[-1]) == ("input", "llvm-ir") and "tile-inline" in names
    assert "define ptx_kernel" in compiled.stages[-1].text
    for stage in compiled.stages[:-2]:
        assert (
            tile_mlir.compile(stage.text, "sm_80", assemble=False).ptx == compiled.ptx
        )


def test_every_kind_of_source(examples):
    path = examples / "vector_add.mlir"
    module = ir.Module(path)
    # As a module of MLIR's own bindings prints itself.
    foreign = SimpleNamespace(
        operation=SimpleNamespace(
            get_asm=lambda enable_debug_info: module.to_text(
                generic=True, locations=enable_debug_info
            )
        )
    )
    sources = [path, path.read_text(), module, bytearray(module.to_bytecode()), foreign]
    assert (
        len({tile_mlir.compile(source, assemble=False).ptx for source in sources}) == 1
    )


@on_both
def test_linalg_functions_are_kernels(run, examples):
    path = examples / "linalg_matmul.mlir"
    assert list(tile_mlir.compile(path, assemble=False).kernels) == ["layer"]
    a, b, c = (np.ones((8, 8), bfloat16) for _ in range(3))
    run(path, 1, *tile_mlir.unpack(a, b, np.arange(-11, -3, dtype="f4"), c))
    assert c.tolist() == [[0, 0, 0, 0, 1, 2, 3, 4]] * 8


def test_ptx_needs_no_ptxas(monkeypatch, tmp_path):
    monkeypatch.setenv("TILE_CUDA_HOME", str(tmp_path))
    text = STORE.replace("TYPE", "i8")
    compiled = tile_mlir.compile(text, assemble=False)
    assert "st.global" in compiled.ptx
    with pytest.raises(ValueError, match="assemble=False"):
        _ = compiled.cubin
    with pytest.raises(DiagnosticError, match="cannot find bin/ptxas"):
        tile_mlir.compile(text)


@pytest.mark.parametrize(
    ("source", "options", "kind", "message"),
    [
        ("kernel.mlir", {}, TypeError, "pass Path"),
        (Path("missing.mlir"), {}, FileNotFoundError, "missing.mlir"),
        (3, {}, TypeError, "not int"),
        ("", {"arch": "sm_11"}, DiagnosticError, "sm_11"),
        ("", {"arch": 90}, TypeError, "arch must be a str"),
        ("", {"abi": "fast"}, DiagnosticError, "fast"),
        ("", {"opt_level": -1}, ValueError, "0 to 3"),
        ("", {"pipeline_options": "speed=11"}, DiagnosticError, "speed"),
    ],
)
def test_bad_requests(source, options, kind, message):
    with pytest.raises(kind, match=message):
        tile_mlir.compile(source, **options)


def test_extra_passes_run_between_stages(examples):
    def ptx(options):
        source = examples / "softmax.mlir"
        return tile_mlir.compile(source, line_info=True, pipeline_options=options).ptx

    assert "softmax.mlir" in ptx("")
    assert "softmax.mlir" not in ptx("after-optimize=strip-debuginfo")


def test_tcgen05_is_an_option(examples):
    def compile_for(arch):
        source = examples / "matmul.mlir"
        return tile_mlir.compile(source, arch=arch, pipeline_options="tcgen05=true")

    assert "tcgen05.mma" in compile_for("sm_103").ptx
    with pytest.raises(DiagnosticError, match=r"matmul.mlir:\d+.*tcgen05=true needs"):
        compile_for("sm_120")


def test_other_threads_run_during_a_compilation(examples, tmp_path, monkeypatch):
    """Each ptxas waits for the other, which one thread with the GIL would never let start."""
    real = re.search(r"ptxas: (.*?), ", tile_mlir._compiler.describe_compiler())[1]
    ptxas = tmp_path / "bin/ptxas"
    ptxas.parent.mkdir()
    ptxas.write_text(
        f"""#!/bin/sh
        mktemp -p {tmp_path} started.XXXXXX
        until [ $(ls {tmp_path} | grep -c started) = 2 ]; do sleep 0.01; done
        exec {real} "$@"
        """
    )
    ptxas.chmod(0o755)
    monkeypatch.setenv("TILE_CUDA_HOME", str(tmp_path))
    monkeypatch.setenv("TILE_PTXAS_TIMEOUT", "100")
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(
            lambda path: tile_mlir.compile(path, cache=False).cubin,
            [examples / "matmul.mlir"] * 2,
        )
    assert first == second


def test_launch_on_strided_numpy_arrays(examples):
    x = np.random.default_rng(0).normal(size=(6, 40)).astype("f4")[::2, 3:]
    y = np.zeros((3, 37), "f4")
    x.flags.writeable = False
    compiled = tile_mlir.compile(examples / "softmax.mlir", assemble=False)
    compiled.launch(3, *tile_mlir.unpack(x, y))
    np.testing.assert_allclose(
        y, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5
    )
    with pytest.raises(ValueError, match="writes to argument 5, which is read-only"):
        compiled.launch(3, *tile_mlir.unpack(y, x))


@on_both
def test_a_fault_has_its_line(run, examples):
    a = np.zeros(64, "f4")
    with pytest.raises(DiagnosticError, match="out of bounds") as raised:
        run(examples / "vector_add.mlir", 1, *[a, 100, 1] * 3)
    assert raised.value.location.file == str(examples / "vector_add.mlir")
    assert "tile.load_view_tko weak %a_tiles" in str(raised.value)


@pytest.mark.parametrize(
    ("type", "dtype", "value", "want"),
    [
        ("i1", "?", True, True),
        ("i8", "u1", -1, 255),
        ("i64", "u8", 2**64 - 1, 2**64 - 1),
        ("f16", "f2", np.float32(0.1), np.float16(0.1)),
        ("f32", "f4", 2**60 + 2**36 + 1, 2**60 + 2**37),
        ("f64", "f8", 2**70, 2**70),
        ("bf16", "u2", -2, 0xC000),
    ],
)
@on_both
def test_numbers(run, type, dtype, value, want):
    out = np.zeros(1, dtype)
    run(STORE.replace("TYPE", type), 1, out, value)
    assert out[0].item() == want


@pytest.mark.parametrize(
    ("type", "arguments", "kind", "message"),
    [
        ("i8", (np.zeros(1, "i1"), 256), DiagnosticError, "256 does not fit 'i8'"),
        ("i8", (np.zeros(1, "i1"), 2**63), ValueError, "does not fit i8"),
        ("i8", (np.zeros(1, "i1"), 1.0), DiagnosticError, "not a float"),
        ("f16", (np.zeros(1, "f2"), 1e6), DiagnosticError, "too large"),
        (
            "f16",
            (np.zeros(1, "f4"), 1),
            TypeError,
            "argument 0 of `put`: expected an array of f16",
        ),
        ("f16", (0x7000, 1), TypeError, "takes a NumPy array"),
        ("f16", (np.zeros(1, "f2"),), ValueError, "takes 2 arguments"),
        ("f16", (np.zeros(0, "f2"), 1), DiagnosticError, "out of bounds"),
    ],
)
def test_bad_arguments(type, arguments, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        tile_mlir.interpret(STORE.replace("TYPE", type), 1, *arguments)


def test_one_kernel_of_several_is_named():
    text = STORE.replace("TYPE", "i32") + "tile.entry @idle() { tile.return }"
    with pytest.raises(ValueError, match="choose a kernel; there are: put, idle"):
        tile_mlir.simulate(text, 1)
    tile_mlir.simulate(text, 1, out := np.zeros(1, "i4"), 9, kernel="put", seed=1)
    assert out[0] == 9


def test_importing_to_launch_loads_no_compiler(run_python):
    code = """
import sys, tile_mlir
from tile_mlir import Device, launch
assert not {"numpy", "torch", "json", "tile_mlir._compiler"} & set(sys.modules)
assert "libTile.so" not in open("/proc/self/maps").read()
from tile_mlir import *
print(compile.__module__, tile_mlir.ir.__name__)
"""
    assert run_python("-c", code) == "tile_mlir._compile tile_mlir.ir\n"


@pytest.mark.parametrize("run", [tile_mlir.interpret, tile_mlir.simulate])
def test_strides_of_a_linalg_matmul_are_checked_unless_it_is_empty(run):
    source = """
    !m = tensor<?x?xf16>
    func.func @product(%a: !m, %b: !m, %c: !m) -> !m {
      %d = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
      return %d : !m
    }"""
    c, d = np.ones((4, 4), "f2"), np.zeros((4, 4), "f2")
    with pytest.raises(tile_mlir.DiagnosticError, match="stride 1 of argument 1"):
        run(source, 1, *tile_mlir.unpack(c, c.T, c, d))
    a, b = np.zeros((4, 0), "f2"), np.zeros((0, 4), "f2")
    run(source, 1, a, 4, 0, 0, 0, b, 0, 4, 0, 0, *tile_mlir.unpack(c, d))
    np.testing.assert_array_equal(d, c)

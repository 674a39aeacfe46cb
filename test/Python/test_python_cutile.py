"""cuTile on our compiler, and on the CPU."""

import inspect
from pathlib import Path

import cuda.tile as ct
import cutile_kernels as kernels
import numpy as np
import pytest
import tile_mlir
from ml_dtypes import bfloat16
from tile_mlir.cutile import launch

SCRIPT = Path(kernels.__file__).with_name("which_compiler.py")
on_both = pytest.mark.parametrize("cpu", ["interpreter", "simulator"])


@pytest.fixture
def rival(tmp_path):
    """A folder of packages laid out as NVIDIA's are, whose compiler writes a dummy cubin."""
    site = tmp_path / "site"
    program = site / "nvidia/cu13/bin/tileiras"
    program.parent.mkdir(parents=True)
    (site / "nvidia/cu13/__init__.py").touch()
    program.write_text(
        '#!/bin/sh\nif [ "$1" = --version ]; then echo rival; else echo dummy > "$3"; fi\n'
    )
    program.chmod(0o755)
    for name in ("nvidia_cuda_tileiras", "nvidia_cuda_nvcc", "nvidia_nvvm"):
        (site / f"{name}-13.4.0.dist-info").mkdir()
        (site / f"{name}-13.4.0.dist-info/METADATA").write_text(
            f"Name: {name}\nVersion: 13.4.0\n"
        )
    return site


def test_a_script_and_its_workers_get_neither_the_rival_nor_its_cached_cubins(
    run_python, rival, tmp_path
):
    assert run_python(SCRIPT, path=[rival]) == "other other []\n"
    assert (tmp_path / "cutile-cache/cache.db").exists()
    ours = run_python("-m", "tile_mlir.cutile", SCRIPT, "-h", "a b", path=[rival])
    assert ours == "tile tile ['-h', 'a b']\n"


def test_install_takes_over_from_a_compiler_already_in_use(run_python, rival):
    code = """
import tile_mlir.cutile, which_compiler as w, os
before = w.identify()
tile_mlir.cutile.install()
paths = os.environ["PATH"], os.environ["PYTHONPATH"]
tile_mlir.cutile.install()
assert paths == (os.environ["PATH"], os.environ["PYTHONPATH"])
print(before, w.identify(), w.identify_in_worker())
"""
    assert run_python("-c", code, path=[rival]) == "other tile tile\n"


def test_pytest_workers_and_another_sitecustomize(run_python, rival, tmp_path):
    (rival / "sitecustomize.py").write_text("RAN = True")
    (tmp_path / "test_it.py").write_text(
        "import sitecustomize, which_compiler\n"
        "def test_it():\n"
        "    assert sitecustomize.RAN and which_compiler.identify() == 'tile'\n"
    )
    output = run_python("-m", "tile_mlir.cutile", "-m", "pytest", "-n1", path=[rival])
    assert "1 passed" in output


def test_a_script_has_its_own_folder_and_status(run_python, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/neighbour.py").write_text("STATUS = 7")
    (tmp_path / "app/main.py").write_text(
        "import neighbour, sys; sys.exit(neighbour.STATUS)"
    )
    run_python("-m", "tile_mlir.cutile", "app/main.py", status=7)
    assert "no file 'gone.py'" in run_python(
        "-m", "tile_mlir.cutile", "gone.py", status=1
    )
    assert "usage:" in run_python("-m", "tile_mlir.cutile", status=1)


@pytest.mark.parametrize(
    "words", [["app/__main__.py"], ["app"], ["-m", "app"]], ids=" ".join
)
def test_a_program_sees_what_python_would_show_it(run_python, tmp_path, words):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/__main__.py").write_text(
        "import atexit, pickle, sys\n"
        "class Job: pass\n"
        "print(sys.argv, sys.path[0], __file__, __package__, type(__builtins__))\n"
        "atexit.register(lambda: print(pickle.dumps(Job())))\n"
    )
    ours = run_python("-m", "tile_mlir.cutile", *words, "x")
    assert ours == run_python(*words, "x")


def test_doctor(run_python, rival, tmp_path):
    output = run_python("-m", "tile_mlir", "doctor", path=[rival])
    report = dict(line.split(maxsplit=1) for line in output.splitlines())
    assert report["compiler"].startswith("Tile ")
    assert "/bin/ptxas (Cuda compilation tools, release 1" in report["ptxas"]
    assert f"compiles with {rival}/nvidia/cu13/bin/tileiras" in report["cuTile"]
    assert report["driver"] and report["GPU"]
    broken = run_python(
        "-m", "tile_mlir", "doctor", status=1, TILE_CUDA_HOME=str(tmp_path)
    )
    assert "ptxas      PROBLEM: not found" in broken
    assert "pip install nvidia-" in broken


@on_both
def test_numbers_and_one_array_passed_twice(cpu):
    a, b, c = np.arange(100, dtype="f4"), np.ones(100, "f4"), np.zeros(100, "f4")
    launch(None, (4,), kernels.scale_add, (a, b, c, 0.5, 32), cpu=cpu)
    np.testing.assert_array_equal(c, a / 2 + 1)
    launch(0, (2,), kernels.scale_add, (a, b, a, np.int32(3), 64), cpu=cpu)
    np.testing.assert_array_equal(a, np.arange(100) * 3 + 1)
    out = np.zeros(4, "i8")
    for wanted, value in ((True, -(1 << 40)), (False, 3)):
        launch(None, (1,), kernels.fill_if, (out, wanted, value), cpu=cpu)
    assert out.tolist() == [-(1 << 40)] * 4


@on_both
def test_arrays_that_overlap_are_read_before_they_are_written(cpu):
    """The two that are read overlap only the one that is written."""
    whole = np.arange(1, 9, dtype="i4")
    launch(None, (1,), kernels.add_four, (whole[:4], whole[4:], whole[2:6]), cpu=cpu)
    assert whole.tolist() == [1, 2, 6, 8, 10, 12, 7, 8]


@on_both
def test_no_layout_gets_the_code_of_another(cpu):
    whole = np.arange(1024, dtype="i2").reshape(32, 32)
    repeated = np.broadcast_to(whole[0], (5, 32))
    for source in (whole, whole.T, whole[1:, 1:], whole[:1], whole[::2, ::3], repeated):
        target = np.zeros(source.shape, "i2")
        grid = tuple(ct.cdiv(side, 16) for side in source.shape)
        launch(None, grid, kernels.copy_matrix, (source, target), cpu=cpu)
        np.testing.assert_array_equal(target, source)


def test_a_matmul_in_the_native_convention():
    random = np.random.default_rng(1)
    a, b = (
        random.integers(-2, 3, shape).astype(bfloat16)
        for shape in ((130, 72), (72, 64))
    )
    c = np.zeros((130, 64), "f4")
    launch(None, (2, 1), kernels.matmul, (a, b, c), cpu="simulator")
    np.testing.assert_array_equal(c, a.astype("f4") @ b.astype("f4"))


def test_constants_and_static_shapes_each_get_their_own_code():
    out = np.zeros(4, "f4")
    for value in (1, 2, 0.0, -0.0):
        launch(None, (1,), kernels.fill, (out, value))
        assert out.tobytes() == np.full(4, value, "f4").tobytes()
    for size in (4, 8):
        launch(None, (1,), kernels.number_all, (out := np.zeros(size, "i4"),))
        assert out.tolist() == list(range(size))


def test_tuples():
    out = np.zeros(4, "i4")
    launch(None, (1,), kernels.add_pair, ((np.arange(4, dtype="i4"), 10), out, (4,)))
    assert out.tolist() == [10, 11, 12, 13]


@pytest.mark.skipif(
    not hasattr(ct.compilation, "DataclassConstraint"), reason="cuda-tile is too old"
)
def test_dataclasses_and_dtypes():
    out, scaled = np.zeros(4, "f4"), kernels.Scaled(np.arange(4, dtype="f4"), 1.5)
    for dtype, want in ((ct.float32, [0, 1.5, 3, 4.5]), (ct.int32, [0, 1, 3, 4])):
        launch(None, (1,), kernels.apply_scale, (scaled, out, dtype))
        assert out.tolist() == want


@on_both
def test_a_fault_is_at_its_python_line(cpu):
    with pytest.raises(tile_mlir.DiagnosticError, match="out of bounds") as raised:
        launch(None, (1,), kernels.overrun, (np.zeros(10, "i4"),), cpu=cpu)
    line = inspect.getsourcelines(kernels.store_at)[1] + 1
    assert raised.value.location[:2] == (kernels.__file__, line)
    assert "ct.scatter(out, indices" in str(raised.value)


@pytest.mark.parametrize(
    ("arguments", "kind", "message"),
    [
        ((np.zeros(4),), TypeError, "takes 2 arguments, and 1 were"),
        (([np.zeros(4)], 1), TypeError, "a list of arrays needs a GPU"),
        (([1], 1), TypeError, "argument `out` of `fill`: a list holds only arrays"),
        (("text", 1), TypeError, "neither a number nor an array"),
        ((np.zeros(4)[::-1], 1), ValueError, "negative"),
        ((np.zeros(4, "c8"), 1), TypeError, "no arrays of complex64"),
        ((np.zeros(4, object), 1), TypeError, "cannot pass an array of this type"),
        ((np.zeros(4, ">f4"), 1), TypeError, "not of >f4"),
    ],
)
def test_bad_arguments(arguments, kind, message):
    with pytest.raises(kind, match=message):
        launch(None, (1,), kernels.fill, arguments)


def test_an_integer_must_fit_its_annotation():
    a = np.zeros(4, "i4")
    with pytest.raises(OverflowError, match="argument 3 of `scale_add`.*ScalarInt64"):
        launch(None, (1,), kernels.scale_add, (a, a, a, 1 << 31, 4))
    with pytest.raises(TypeError, match="@ct.kernel"):
        launch(None, (1,), kernels.store_at, (a, a))


def test_constants_past_63_bits():
    @ct.kernel
    def fill(out, value: ct.Constant[int], other):
        ct.store(out, (0,), ct.full((4,), value, ct.uint64))

    out = np.zeros(4, np.uint64)
    for value in 2**63 - 1, 2**63, 2**64 - 1:
        launch(None, (1,), fill, (out, value, 0))
        assert out.tolist() == [value] * 4
    with pytest.raises(OverflowError, match="argument 2 of `fill`"):
        launch(None, (1,), fill, (out, 1, 2**63))

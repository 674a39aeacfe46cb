"""The installed op classes and dialect handle, within MLIR's own Python bindings.

No package of MLIR 22 has those bindings, so they come from IREE's wheel of that time.
"""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from .commands import CACHE, LLVM, ROOT, run

INPUTS = Path(__file__).parent / "Inputs"
SQUARE = ROOT / "examples/mlir-python/square.py"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", ROOT / "build", "--prefix", folder)
    return folder


@pytest.fixture(scope="module")
def iree(prefix, tmp_path_factory):
    """The folder of `iree.compiler`, with Tile's files added."""
    folder = tmp_path_factory.mktemp("site")
    run(
        *(sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile"),
        *(f"--target={folder}", "iree-base-compiler==3.10.0"),
    )
    package = folder / "iree/compiler"
    shutil.copytree(prefix / "share/tile/python", package, dirs_exist_ok=True)
    yield package
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def own(prefix, iree, tmp_path_factory):
    """Those bindings as a project on Tile's MLIR builds them.

    The core extension reaches MLIR only through the C API, so it need not be compiled again:
    it gets a library of that API which is linked here.
    """
    package = tmp_path_factory.mktemp("site") / "iree/compiler"
    shutil.copytree(iree, package, ignore=shutil.ignore_patterns("*.so"))
    (package / "__init__.py").write_text("")
    libraries = package / "_mlir_libs"
    parts = ("IR", "Debug", "Interfaces", "Transforms")
    link = [CACHE["CMAKE_C_COMPILER"], "-shared", "-fPIC", "-fuse-ld=lld"]
    for folder in (prefix, LLVM):
        link += [f"-I{folder}/include", f"-L{folder}/lib", f"-Wl,-rpath,{folder}/lib"]
    run(
        *(*link, "-lMLIR", "-lLLVM", "-Wl,--whole-archive"),
        *(f"-l:libMLIRCAPI{part}.a" for part in parts),
        *("-Wl,--no-whole-archive", "-o", libraries / "libOwnCAPI.so"),
    )
    run(
        *(*link, f"-I{sysconfig.get_path('include')}", INPUTS / "Register.c"),
        *("-lTile", "-o", libraries / "_site_initialize_0.so"),
    )
    core = shutil.copy(next(iree.glob("_mlir_libs/_mlir.*.so")), libraries)
    symbols = run(LLVM / "bin/llvm-nm", "--dynamic", "--undefined-only", "-j", core)
    patchelf = Path(sys.executable).with_name("patchelf")
    options = ["--replace-needed", "libIREECompiler.so", "libOwnCAPI.so"]
    for name, _, version in (symbol.partition("@") for symbol in symbols.split()):
        if version.startswith("IREE"):
            options += ["--clear-symbol-version", name]
    run(patchelf, *options, core)
    return package


def square(prefix, package):
    """The example's text, once its kernel has given the right squares."""
    site = package.parents[1]
    text = run(sys.executable, SQUARE, "iree.compiler", cwd=site, PYTHONPATH=site)
    (site / "square.mlir").write_text(text)
    result = run(
        *(prefix / "bin/tile-run", site / "square.mlir", "--device=sim", "--grid=1"),
        *("--print=0", "--", "iota:5xf32", "4"),
    )
    assert "[0, 1, 4, 9, 4]" in result
    return text


def test_op_classes_in_a_package_that_lacks_the_dialect(prefix, iree):
    assert '"tile.entry"()' in square(prefix, iree)


def test_op_classes_with_the_dialect(prefix, own):
    assert "tile.entry @square(" in square(prefix, own)


def test_inference_verification_and_passes(own):
    run(
        *(sys.executable, INPUTS / "with_the_dialect.py"),
        cwd=own.parents[1],
        PYTHONPATH=own.parents[1],
        CUDA_HOME=ROOT / "build/libexec/tile/cuda",
    )

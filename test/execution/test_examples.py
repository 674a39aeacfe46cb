"""The programs under examples/, as a user runs them."""

import os
import shutil
import subprocess
import sys

import pytest

from .device import ROOT, TOOLS

CUTILE_PROGRAMS = ["vector_add", "softmax", "matmul"]


def run(*command, **environment):
    process = subprocess.run(
        command,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=500,
        check=False,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=getattr(pytest.mark, name)) for name in ("sim", "gpu")],
)
def test_demo(name, tmp_path, request):
    if name == "gpu":
        request.getfixturevalue("gpu")
    report = run(
        sys.executable,
        ROOT / "examples/demo.py",
        f"--device={name}",
        f"--output={tmp_path}",
    )
    assert "3 of 3 kernels gave the right result" in report
    assert "wgmma.mma_async" in (tmp_path / "matmul/matmul.ptx").read_text()
    assert (tmp_path / "matmul/matmul.cubin").read_bytes().startswith(b"\x7fELF")


@pytest.mark.gpu
@pytest.mark.parametrize(
    "checker", [None, "compute-sanitizer"], ids=["plain", "sanitizer"]
)
@pytest.mark.parametrize("program", CUTILE_PROGRAMS)
def test_cutile_program_with_the_drop_in(gpu, program, checker, tmp_path):
    pytest.importorskip("cuda.tile")
    pytest.importorskip("torch")
    prefix = []
    if checker:
        prefix = [
            shutil.which(checker) or pytest.skip(f"no {checker}"),
            "--error-exitcode=1",
        ]
    report = run(
        *prefix,
        sys.executable,
        ROOT / f"examples/cutile/{program}.py",
        PATH=os.pathsep.join([str(TOOLS.parent / "libexec/tile"), os.environ["PATH"]]),
        CUDA_TILE_CACHE_DIR="off",
        TILE_DUMP_DIR=str(tmp_path),
        # Without PyTorch's cache, each tensor has bounds of its own for the sanitizer.
        PYTORCH_NO_CUDA_MEMORY_CACHING="1",
    )
    assert report.count(": ok") == 6
    assert any(tmp_path.iterdir()), "cuTile used another tileiras"

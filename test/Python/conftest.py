"""Tests the installed tile_mlir if there is one, or else that of the build."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
if not importlib.util.find_spec("tile_mlir"):
    sys.path.append(f"{os.environ.get('TILE_BUILD_DIR', ROOT / 'build')}/python")
sys.path += [str(ROOT / "examples/python"), str(ROOT / "test/Python/Inputs")]

import tile_mlir


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Empty disk caches, ours and cuTile's."""
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("CUDA_TILE_CACHE_DIR", str(tmp_path / "cutile-cache"))
    return tmp_path / "cache"


@pytest.fixture
def examples():
    return ROOT / "examples"


@pytest.fixture
def start_python(tmp_path):
    """Starts this interpreter outside the checkout, with `path` first on its PYTHONPATH."""

    def start(*words, path=(), **variables):
        folders = [
            *path,
            Path(tile_mlir.__file__).parents[1],
            ROOT / "test/Python/Inputs",
        ]
        folders += filter(None, [os.environ.get("PYTHONPATH")])
        variables["PYTHONPATH"] = os.pathsep.join(map(str, folders))
        return subprocess.Popen(
            [sys.executable, *words],
            cwd=tmp_path,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.fixture
def run_python(start_python):
    """What the process prints, once it has ended with `status`."""

    def run(*words, status=0, **options):
        with start_python(*words, **options) as process:
            try:
                output, _ = process.communicate(timeout=400)
            finally:
                process.kill()
        assert process.returncode == status, output
        return output

    return run

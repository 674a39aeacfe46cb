"""TILE_BIN names the folder of tile-translate, and PYTHONPATH that of tile_mlir; both default
to the build. Tests are skipped where there is no GPU."""

import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[3]
INPUTS = ROOT / "test/Runtime/Inputs"
sys.path.append(str(ROOT / "build/python"))

import tile_mlir


@pytest.fixture(scope="session")
def device():
    try:
        return tile_mlir.Device(0)
    except tile_mlir.NoDeviceError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def hopper(device):
    if device.compute_capability != (9, 0):
        pytest.skip("needs sm_90")


@pytest.fixture(scope="session")
def arch(device):
    return "sm_{}{}".format(*device.compute_capability)


@pytest.fixture
def stream(device):
    return device.create_stream()


def run(*command):
    result = subprocess.run(command, capture_output=True, timeout=120, check=False)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


@pytest.fixture(scope="session")
def nvcc(device, tmp_path_factory):
    """Compiles a CUDA C++ file to a cubin."""
    program = shutil.which("nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
    if not program:
        pytest.skip("needs nvcc")

    def compile_source(source, arch):
        cubin = tmp_path_factory.mktemp("nvcc") / "out.cubin"
        run(program, "-cubin", f"-arch={arch}", source, "-o", cubin)
        return cubin.read_bytes()

    return compile_source


@pytest.fixture(scope="session")
def fixtures_cubin(nvcc, arch):
    return nvcc(INPUTS / "fixtures.cu", arch)


@pytest.fixture(scope="session")
def fixtures(fixtures_cubin):
    return tile_mlir.Module(fixtures_cubin)


@pytest.fixture(scope="session")
def translate(arch):
    """Compiles a file of Inputs, or one given by its absolute path."""
    program = Path(os.environ.get("TILE_BIN", ROOT / "build/bin")) / "tile-translate"

    @functools.cache
    def compile_file(name, abi, output="cubin"):
        return run(
            program,
            f"--tile-to-{output}",
            f"--arch={arch}",
            f"--abi={abi}",
            INPUTS / name,
        )

    return compile_file


@pytest.fixture
def upload(device, stream):
    def copy(array):
        buffer = device.allocate(array.nbytes, stream)
        buffer.copy_from(np.ascontiguousarray(array), stream)
        return buffer

    return copy


@pytest.fixture
def download(stream):
    def copy(buffer, dtype):
        array = np.empty(buffer.size, np.uint8)
        buffer.copy_to(array, stream)
        return array.view(dtype)

    return copy


@pytest.fixture
def find_resident_limit(stream):
    """The limit that the refusal of a huge cooperative grid states."""

    def find(kernel, *arguments, **config):
        huge = tile_mlir.LaunchConfig(1_000_000, **config)
        with pytest.raises(ValueError, match="must be resident") as refusal:
            tile_mlir.launch(stream, huge, kernel, *arguments)
        return int(str(refusal.value).split("at most ")[1].split()[0])

    return find

"""Says what this installation uses, and tries it."""

import ctypes
import importlib.metadata
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import _cache, _compiler
from ._compile import compile
from ._diagnostics import DiagnosticError
from ._layout import TILEIRAS
from ._runtime import CudaError, Device, NoDeviceError

# The sine needs libdevice.
_PROBE = """
tile.entry @probe(%out: !tile.ptr<f32>, %angle: f32) {
  %sine = math.sin %angle : f32
  %token = tile.store_ptr_tko weak %out, %sine : !tile.ptr<f32>
  tile.return
}
"""


class Problem(Exception):
    pass


def _find_version(program: str | Path, line: str) -> str:
    printed = subprocess.run(
        [program, "--version"], capture_output=True, text=True, timeout=60, check=True
    )
    return next(
        (each for each in printed.stdout.splitlines() if line in each), "no version"
    )


def _get_identity(name: str) -> str:
    lines = (
        line.partition(": ") for line in _compiler.describe_compiler().splitlines()
    )
    return next(value for key, _, value in lines if key == name)


def _find_in_toolkit(name: str) -> str:
    value = _get_identity(name)
    if value == "not found":
        raise Problem(value)
    # The size and the time follow the path.
    return value.rsplit(", ", 2)[0]


def describe_build() -> str:
    version = _find_version(TILEIRAS, "Tile").removeprefix("tileiras from ")
    return f"{version}, build {_get_identity('build')[:12]}"


def get_ptxas_release() -> str:
    return _find_version(_find_in_toolkit("ptxas"), "release")


def _list_devices() -> list[Device]:
    try:
        return [Device(ordinal) for ordinal in range(Device.count())]
    except NoDeviceError:
        return []


def describe_driver() -> str:
    try:
        Device.count()
    except NoDeviceError as error:
        return f"none usable: {error}"
    version = ctypes.c_int()
    ctypes.CDLL("libcuda.so.1").cuDriverGetVersion(ctypes.byref(version))
    return f"for CUDA {version.value // 1000}.{version.value % 1000 // 10}"


def get_arch(device: Device) -> str:
    return "sm_{}{}".format(*device.compute_capability)


def _describe_gpus() -> str:
    names = [
        f"{each.device_id}: {each.name} ({get_arch(each)})" for each in _list_devices()
    ]
    return "; ".join(names) or "none; kernels run on NumPy arrays on the CPU"


def _describe_cutile() -> str:
    try:
        version = importlib.metadata.version("cuda-tile")
    except importlib.metadata.PackageNotFoundError:
        return "not installed"
    from cuda.tile import _compile as cutile_compiler

    try:
        found = cutile_compiler._find_compiler_bin().path
    except FileNotFoundError:
        found = None
    if found and os.path.realpath(found) == os.path.realpath(TILEIRAS):
        return f"{version}, compiles with Tile"
    return (
        f"{version}, {f'compiles with {found}' if found else 'finds no compiler'}; "
        f"under `python -m tile_mlir.cutile` it uses {TILEIRAS}"
    )


def _try_it() -> str:
    devices = _list_devices()
    compiled = compile(_PROBE, get_arch(devices[0]) if devices else None, cache=False)
    if not devices:
        return "compiled a kernel"
    compiled.load(device=devices[0])
    return "compiled a kernel and loaded it on GPU 0"


def report() -> bool:
    """Prints a line for each part. False if one that is needed is missing or broken."""
    checks: dict[str, Callable[[], object]] = {
        "compiler": lambda: f"{describe_build()}, in {Path(__file__).parent}",
        "python": lambda: f"{sys.executable} ({sys.version.split()[0]})",
        "ptxas": lambda: f"{_find_in_toolkit('ptxas')} ({get_ptxas_release()})",
        "libdevice": lambda: _find_in_toolkit("libdevice"),
        "driver": describe_driver,
        "GPU": _describe_gpus,
        "cache": lambda: _cache.get_folder() or "off",
        "cuTile": _describe_cutile,
        "trial": _try_it,
    }
    problems = (
        Problem,
        CudaError,
        DiagnosticError,
        ImportError,
        OSError,
        subprocess.SubprocessError,
    )
    is_healthy = True
    for name, check in checks.items():
        try:
            print(f"{name:10} {check()}")
        except problems as error:
            print(f"{name:10} PROBLEM: {error}")
            is_healthy = False
    return is_healthy

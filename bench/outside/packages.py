"""Fetches the packages that hold the kernels, and imports as little of them as will run."""

import importlib
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import MagicMock

PINS = (
    "flashinfer-python==0.7.8.post1",
    "liger-kernel==0.8.7",
    "megatron-core==0.21.0",
    "nvidia-cudnn-frontend==1.35.1",
    "packaging==26.4",
    "tilegym==1.5.1",
)
# The `__init__.py` of these would import all of the package, so it is not run.
LIBRARIES = ("cudnn", "flashinfer", "liger_kernel", "megatron", "tilegym")
NEEDS_ITS_INIT = ("liger_kernel.backends", "tilegym.backend")
# Imported beside the kernels, but not used on the way to them.
UNUSED = (
    "cudnn._pybind_module",
    "flashinfer.jit",
    "flashinfer.jit.env",
    "flashinfer.jit.spdlog",
    "megatron.core.transformer.hyper_connection",
    "pynvml",
    "tilegym.backend.selector",
)


def fetch(folder: Path) -> None:
    """Only Python sources are unpacked, so the wheels' platform need not be this one."""
    with tempfile.TemporaryDirectory() as wheels:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        command += ["--only-binary=:all:", "--python-version=3.12", "--dest", wheels]
        command += ["--platform=manylinux_2_28_x86_64", *PINS]
        subprocess.run(command, check=True)
        shutil.rmtree(folder, ignore_errors=True)
        for wheel in Path(wheels).iterdir():
            with zipfile.ZipFile(wheel) as archive:
                sources = [x for x in archive.namelist() if x.endswith(".py")]
                archive.extractall(folder, sources)


class _HollowPackages:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find_spec(
        self, name: str, path: Sequence[str] | None, _: object = None
    ) -> ModuleSpec | None:
        parts = name.split(".")
        if parts[0] not in LIBRARIES:
            return None
        place = self.folder.joinpath(*parts)
        if name in NEEDS_ITS_INIT or not place.is_dir():
            return PathFinder.find_spec(name, path or [str(self.folder)])
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(place)]
        return spec


def activate(folder: Path) -> None:
    sys.dont_write_bytecode = True
    sys.meta_path.insert(0, _HollowPackages(folder))
    sys.path.append(str(folder))
    for name in UNUSED:
        # Unsafe, or it would refuse to give names that start with "assert".
        sys.modules[name] = MagicMock(__spec__=ModuleSpec(name, None), unsafe=True)


def load(name: str) -> Any:
    return importlib.import_module(name)


def imported_files(folder: Path) -> list[str]:
    """What a machine needs to run the same drivers, relative to `folder`."""
    modules = [x for x in list(sys.modules.values()) if type(x) is ModuleType]
    files = [Path(vars(module).get("__file__") or "/") for module in modules]
    used = [file for file in files if file.is_relative_to(folder)]
    # PyTorch may have found its own `packaging` first.
    used += folder.glob("packaging/*.py")
    return sorted({str(file.relative_to(folder)) for file in used})

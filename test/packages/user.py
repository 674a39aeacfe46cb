"""A new user's environment, far from the checkout."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from .commands import ROOT, run

# What the examples need, at the versions that the other tests use.
EXAMPLE_PACKAGES = ["-c", ROOT / "scripts/requirements.txt", "numpy", "ml_dtypes"]

MARK_PTXAS = """
import pathlib, subprocess, sysconfig
ptxas = pathlib.Path(sysconfig.get_path("platlib"), "nvidia/cu13/bin/ptxas")
ptxas.rename(ptxas.with_name("ptxas-real"))
ptxas.write_text(f"#!/bin/sh\\necho >> ptxas-ran\\nexec '{ptxas}-real' \\"$@\\"\\n")
ptxas.chmod(0o755)
"""


def find_python(minor):
    if sys.version_info[1] == minor:
        return sys.executable
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    installed = sorted(pyenv.glob(f"versions/*/bin/python3.{minor}"))
    program = installed[0] if installed else shutil.which(f"python3.{minor}")
    return program or pytest.skip(f"no Python 3.{minor}")


class User:
    def __init__(self, folder, python):
        self.folder, self.bin = folder, folder / "new environment/bin"
        run(python, "-m", "venv", self.bin.parent)
        shutil.copytree(ROOT / "examples", folder / "examples")

    def install(self, requirement, **variables):
        pip = [self.bin / "python", "-m", "pip", "install", "--no-compile"]
        run(*pip, requirement, *EXAMPLE_PACKAGES, cwd=self.folder, **variables)

    def run(self, *command, **variables):
        """With only the environment on PATH, and no variable that names a toolkit."""
        environment = {"PATH": str(self.bin), "HOME": str(self.folder)}
        return run(*command, cwd=self.folder, env=environment, **variables)

    def check_main_job(self):
        # This machine may have a toolkit too, so the wheel's ptxas leaves a mark.
        self.run("python", "-c", MARK_PTXAS)
        report = self.run("python", "examples/demo.py", TILE_BIN=self.bin)
        assert "3 of 3 kernels gave the right result" in report
        (self.folder / "ptxas-ran").unlink()
        assert ": ok" in self.run("python", "examples/python/builder_matmul.py")
        (self.folder / "ptxas-ran").unlink()

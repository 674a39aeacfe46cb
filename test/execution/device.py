"""Runs kernels through `tile-run`."""

import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from .kernel import Buffer, listed

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("TILE_BIN", ROOT / "build/bin")).resolve()
TIMEOUT_SECONDS = 120


@dataclass
class Device:
    flags: list
    folder: Path

    def spell(self, number, argument):
        if not isinstance(argument, Buffer):
            return str(argument)
        data = argument.data
        path = self.folder / f"in{number}.npy"
        np.save(
            path, data if data.dtype.isbuiltin == 1 else data.view(f"u{data.itemsize}")
        )
        return str(path)

    def launch(self, program, grid, arguments):
        """The finished process. `program` is text or bytecode; an argument a number or Buffer."""
        is_text = isinstance(program, str)
        path = self.folder / ("kernel.mlir" if is_text else "kernel.tileirbc")
        path.write_bytes(program.encode() if is_text else program)
        command = [str(TOOLS / "tile-run"), str(path), *self.flags]
        command += [
            f"--grid={listed(grid).replace(' ', '')}",
            f"--save={self.folder}",
            "--",
        ]
        command += [self.spell(*argument) for argument in enumerate(arguments)]
        (self.folder / "run.sh").write_text(shlex.join(command) + "\n")
        return subprocess.run(
            command,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
            check=False,
        )

    def result(self, number, buffer):
        return np.load(self.folder / f"arg{number}.npy").view(buffer.data.dtype)

    def check_program(self, program, grid, arguments):
        """Compares each buffer with what it should hold, and gives the standard output."""
        __tracebackhide__ = True
        process = self.launch(program, grid, arguments)
        problems = [f"exit status {process.returncode}", process.stderr[:3000]]
        if process.returncode == 0:
            buffers = [(n, x) for n, x in enumerate(arguments) if isinstance(x, Buffer)]
            problems = list(
                filter(None, (x.mismatch(self.result(n, x)) for n, x in buffers))
            )
        if problems:
            pytest.fail(
                "\n".join([*problems, f"to repeat: sh {self.folder}/run.sh"]), False
            )
        return process.stdout

    def check(self, kernel):
        return self.check_program(kernel.text(), kernel.grid, kernel.arguments)

    def read(self, pointer, kernel):
        """What the last run left in a buffer, for results that have no single right value."""
        return self.result(kernel.parameters.index(pointer), pointer.buffer)

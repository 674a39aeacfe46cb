"""Runs kernels through `tile-run`."""

import os
import shlex
import signal
import subprocess
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from .kernel import Buffer, listed

ROOT = Path(__file__).parents[2]
TOOLS = Path(os.environ.get("TILE_BIN", ROOT / "build/bin")).resolve()


class Runner:
    """One tile-run process for many launches, since a host starts few CUDA contexts a second.

    A launch that fails ends the process, as the GPU's errors are sticky; the next starts another.
    """

    END_OF_OUTPUT = "\0\n"

    def __init__(self, log, timeout_seconds=120):
        self.log = log
        self.timeout_seconds = timeout_seconds
        self.process = None

    def run(self, command):
        self.log.write_text("")
        if not self.process:
            with self.log.open("a") as errors:
                self.process = subprocess.Popen(
                    [command[0], "--internal-batch"],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    text=True,
                )
        watchdog = threading.Timer(self.timeout_seconds, self.process.kill)
        watchdog.start()
        try:
            print(shlex.join(command[1:]), file=self.process.stdin, flush=True)
            output = ""
            while not output.endswith(self.END_OF_OUTPUT) and (
                line := self.process.stdout.readline()
            ):
                output += line
            status = 0 if output.endswith(self.END_OF_OUTPUT) else self.close()
        finally:
            watchdog.cancel()
        errors = self.log.read_text()
        if status == -signal.SIGKILL:
            errors += f"killed; the time limit is {self.timeout_seconds} s"
        return subprocess.CompletedProcess(
            command, status, output.removesuffix(self.END_OF_OUTPUT), errors
        )

    def close(self):
        """Gives the exit status."""
        process, self.process = self.process, None
        if not process:
            return 0
        process.communicate()
        return process.returncode


@dataclass
class Device:
    flags: list
    folder: Path
    runner: Runner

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
        return self.runner.run(command)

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

"""Runs the self-test's kernels in a process of its own.

A kernel that hangs or faults takes its CUDA context with it, and only the end of the process
frees that. So the self-test ends this one, and goes on with another.
"""

import contextlib
import functools
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple

import numpy as np

from .._compile import Compiled
from .._diagnostics import DiagnosticError
from .._runtime import CudaError, Device, LaunchConfig, Stream, launch
from .._timing import Launch, time_kernels
from .kernels import Array, Kernel, Problem

OK = "ok"
COMMAND = [sys.executable, "-c", f"import {__name__} as worker; worker.serve()"]
# What a process that was killed gets to let go of the GPU.
_EXIT_SECONDS = 10


class Job(NamedTuple):
    kernel: Kernel
    compiled: Compiled
    # None for the simulator.
    gpu: int | None
    # For how long to repeat the large problem.
    seconds: float
    # How much longer all of it may take.
    limit: float


class Outcome(NamedTuple):
    verdict: str
    microseconds: float | None = None
    # `Problem.work` for each second.
    rate: float | None = None
    details: str = ""


@functools.lru_cache(maxsize=2)
def _pose(kernel: Kernel, is_large: bool) -> Problem:
    return kernel.pose(is_large)


def _blame(problem: Problem, what: str) -> Outcome:
    return Outcome("WRONG", details=f"{what} for the sizes {problem.sizes}")


def _simulate(job: Job) -> Outcome:
    problem = _pose(job.kernel, is_large=False)
    result = problem.blank.copy()
    job.compiled.launch(problem.grid, *problem.inputs, result, *problem.sizes)
    return (
        Outcome(OK) if problem.is_right(result) else _blame(problem, "a wrong result")
    )


def _run_on_gpu(job: Job, stream: Stream, is_large: bool) -> Outcome:
    problem, code = _pose(job.kernel, is_large), job.compiled.load(device=stream.device)
    with contextlib.ExitStack() as stack:
        buffers = []
        for array in (*problem.inputs, problem.blank):
            buffers.append(stream.device.allocate(array.nbytes, stream))
            stack.callback(buffers[-1].close)
            buffers[-1].copy_from(array.view(np.uint8).data, stream)
        config, arguments = LaunchConfig(problem.grid), [*buffers, *problem.sizes]

        def run() -> Array:
            buffers[-1].fill(0xFF, stream)
            launch(stream, config, code, *arguments)
            result = np.empty_like(problem.blank).view(np.uint8)
            buffers[-1].copy_to(result.data, stream)
            stream.sync()
            return result

        first = run()
        if not problem.is_right(first.view(problem.blank.dtype)):
            return _blame(problem, "a wrong result")
        if not is_large:
            return Outcome(OK)
        timed = Launch(
            stream,
            True,
            dict(enumerate(arguments)),
            lambda kernel: launch(stream, config, kernel, *arguments),
        )
        microseconds = float(time_kernels(timed, [code])[0])
        end = time.monotonic() + job.seconds
        while np.array_equal(run(), first):
            if time.monotonic() >= end:
                return Outcome(OK, microseconds, problem.work / microseconds * 1e6)
        return _blame(problem, "results that change from launch to launch")


def _run(job: Job) -> Outcome:
    if job.gpu is None:
        return _simulate(job)
    device = Device(job.gpu)
    device.set_current()
    stream = device.create_stream()
    small = _run_on_gpu(job, stream, is_large=False)
    return _run_on_gpu(job, stream, is_large=True) if small.verdict == OK else small


def serve() -> None:
    """Answers the jobs on the connection whose descriptor is the first argument."""
    # Python's handlers would wait for a hung kernel.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with Connection(int(sys.argv[1])) as connection, contextlib.suppress(EOFError):
        while True:
            job = connection.recv()
            # In case the self-test itself is killed meanwhile.
            signal.alarm(int(job.seconds + job.limit) + _EXIT_SECONDS)
            try:
                connection.send(_run(job))
            except (CudaError, DiagnosticError, ValueError) as error:
                connection.send(Outcome("FAULT", details=str(error)))
            signal.alarm(0)


class Worker:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [*COMMAND, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
            )

    def run(self, job: Job) -> Outcome:
        """After any outcome but OK, it is fit only to be closed."""
        try:
            self._connection.send(job)
            if not self._connection.poll(job.seconds + job.limit):
                return Outcome("HUNG", details=f"no end within {job.limit:g} s")
            outcome: Outcome = self._connection.recv()
        except (EOFError, OSError):
            return Outcome("CRASHED", details="the process that ran it ended")
        return outcome

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_SECONDS)

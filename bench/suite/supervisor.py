"""Runs the measurements in a process of their own, so that a fault or a hang costs one trial."""

import multiprocessing
import multiprocessing.forkserver
import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import TypeAlias

from .trials import Trial
from .workload import Workload

# For steps that may load a library from a cold disk.
SETUP_SECONDS = 90
# After this many faults a contender loses all other workloads of that kernel.
FAULTS_PER_KERNEL = 2


@dataclass(frozen=True)
class Working:
    """From now on a fault is due to `trials`, and silence for `seconds` is a hang."""

    trials: list[int]
    seconds: float = SETUP_SECONDS


@dataclass(frozen=True)
class Outcome:
    trial: int
    failure: str = ""
    error: float | None = None
    microseconds: tuple[float, ...] = ()


@dataclass(frozen=True)
class Fault:
    reason: str


Measurer: TypeAlias = Callable[[dict[int, Trial], "Connection"], None]


class CannotMeasure(Exception):
    pass


def preload_pytorch() -> None:
    """Imports it in the background, once for all measuring processes."""
    multiprocessing.set_forkserver_preload(["torch"])
    multiprocessing.forkserver.ensure_running()


def measure_on_gpu(trials: dict[int, Trial], pipe: Connection) -> None:
    from .measure import measure_all

    measure_all(trials, pipe)


def listen(
    trials: list[Trial], pipe: Connection, deadline: float, save: Callable[[], None]
) -> tuple[list[int], str]:
    """Records outcomes until the process ends. Returns the suspects of a fault, and its reason."""
    working, saved = Working([]), time.monotonic()
    while time.monotonic() < deadline and any(trial.is_pending for trial in trials):
        if not pipe.poll(working.seconds):
            return working.trials, f"hangs: no answer in {working.seconds} s"
        try:
            message = pipe.recv()
        except EOFError:
            return working.trials, "faults: the process died"
        if isinstance(message, Fault):
            return working.trials, f"faults: {message.reason}"
        if isinstance(message, Working):
            working = message
            continue
        trial = trials[message.trial]
        trial.failure, trial.error = message.failure, message.error
        trial.microseconds = list(message.microseconds)
        if time.monotonic() > saved + 2:
            save()
            saved = time.monotonic()
    return [], ""


def supervise(
    trials: list[Trial],
    workloads: Mapping[str, Workload],
    deadline: float,
    save: Callable[[], None],
    measure: Measurer = measure_on_gpu,
) -> None:
    """Gives every pending trial its times or a failure. `deadline` is in monotonic seconds."""
    context = multiprocessing.get_context("forkserver")
    faults: Counter[tuple[str, str]] = Counter()

    def kernel_of(trial: Trial) -> tuple[str, str]:
        workload = workloads[trial.workload]
        return trial.contender, workload.twin or workload.group

    while pending := {number: x for number, x in enumerate(trials) if x.is_pending}:
        if time.monotonic() >= deadline:
            for trial in pending.values():
                trial.failure = "skipped: out of time"
            break
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=measure, args=(pending, theirs))
        process.start()
        theirs.close()
        try:
            suspects, reason = listen(trials, ours, deadline, save)
        finally:
            process.kill()
            process.join(SETUP_SECONDS)
        if reason and not suspects:
            raise CannotMeasure(reason)
        for culprit in (trials[number] for number in suspects):
            culprit.failure, culprit.microseconds = reason, []
            print(
                f"{culprit.workload} {culprit.contender} {culprit.setting}: {reason}",
                flush=True,
            )
        if len(suspects) == 1:
            faults[kernel_of(culprit)] += 1
            gives_up = faults[kernel_of(culprit)] >= FAULTS_PER_KERNEL
            for trial in trials:
                is_alike = trial.is_pending and kernel_of(trial) == kernel_of(culprit)
                if is_alike and (gives_up or trial.workload == culprit.workload):
                    trial.failure = f"skipped: after a fault in {culprit.workload}"
        save()

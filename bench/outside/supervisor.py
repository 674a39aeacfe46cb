"""Runs the drivers in a process of their own, so that a fault or a hang costs one case."""

import multiprocessing
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection

from suite.supervisor import SETUP_SECONDS, CannotMeasure, Fault

from .cases import Case

OURS, THEIRS = "tile", "tileiras"


@dataclass(frozen=True)
class Working:
    """From now on a fault is due to this, and silence for `seconds` is a hang."""

    driver: str
    case: Case | None = None
    compiler: str = ""
    seconds: float = SETUP_SECONDS


@dataclass
class Result:
    case: Case
    failure: str = ""
    error: float | None = None
    # By compiler, one for each round.
    microseconds: dict[str, list[float]] = field(default_factory=dict)
    # In base 64, if the capture did not have it.
    bytecode: str = ""
    # The compiler whose cubin must not run again.
    culprit: str = ""


@dataclass(frozen=True)
class Finished:
    driver: str
    failure: str = ""
    # Against PyTorch, if the driver has a reference.
    error: float | None = None


@dataclass
class Progress:
    drivers: list[str]
    # By the digest of the bytecode.
    results: dict[str, Result] = field(default_factory=dict)
    finished: dict[str, Finished] = field(default_factory=dict)

    @property
    def pending(self) -> list[str]:
        return [name for name in self.drivers if name not in self.finished]


def listen(
    progress: Progress, pipe: Connection, deadline: float, save: Callable[[], None]
) -> tuple[Working | None, str]:
    """Records results until the process ends. Returns the suspect of a fault, and its reason."""
    working = None
    while progress.pending and (left := deadline - time.monotonic()) > 0:
        patience = working.seconds if working else SETUP_SECONDS
        if not pipe.poll(min(patience, left)):
            if left <= patience:
                break
            return working, f"hangs: no answer in {patience} s"
        try:
            message = pipe.recv()
        except EOFError:
            return working, "faults: the process died"
        if isinstance(message, Fault):
            return working, f"faults: {message.reason}"
        if isinstance(message, Working):
            working = message
        elif isinstance(message, Result):
            progress.results[message.case.digest] = message
        else:
            progress.finished[message.driver] = message
            save()
    return None, ""


def blame(progress: Progress, suspect: Working, reason: str) -> None:
    """The driver starts again without that case, or ends if no new case is to blame."""
    case = suspect.case
    if case and case.digest not in progress.results:
        failure = f"{suspect.compiler} {reason}".strip()
        progress.results[case.digest] = Result(case, failure, culprit=suspect.compiler)
    else:
        progress.finished[suspect.driver] = Finished(suspect.driver, reason)


def supervise(
    progress: Progress,
    measure: Callable[[Progress, Connection], None],
    deadline: float,
    save: Callable[[], None],
) -> None:
    """`deadline` is in monotonic seconds."""
    context = multiprocessing.get_context("forkserver")
    while progress.pending and time.monotonic() < deadline:
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=measure, args=(progress, theirs))
        process.start()
        theirs.close()
        try:
            suspect, reason = listen(progress, ours, deadline, save)
        finally:
            process.kill()
            process.join(SETUP_SECONDS)
        if suspect:
            blame(progress, suspect, reason)
        elif reason:
            raise CannotMeasure(reason)
    for name in progress.pending:
        progress.finished[name] = Finished(name, "skipped: out of time")
    save()

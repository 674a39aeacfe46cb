"""Lists what is to be measured, and compiles all of it ahead, in parallel."""

import multiprocessing
import os
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field

from . import twins
from .catalogue import all_workloads
from .compilers import NO_RUNNER_UP, Build, Nvidia, Ours, Specialisation
from .workload import Workload

PEERS = ("tileiras", "triton", "library", "copy")
# The driver's copy sometimes runs at two thirds of its rate, so a kernel competes with it.
COPIES = ("driver", "kernel")


@dataclass
class Trial:
    """One contender on one workload, at one point of its sweep."""

    workload: str
    contender: str
    # The place of `setting` in the sweep.
    index: int = 0
    setting: str = ""
    # One for each call, if the contender compiles bytecode.
    builds: list[Build] = field(default_factory=list)
    failure: str = ""
    error: float | None = None
    microseconds: list[float] = field(default_factory=list)

    @property
    def is_pending(self) -> bool:
        return not self.failure and not self.microseconds


def describe(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0] if lines else ''}"


def compile_twin(trial: Trial, capability: int, will_launch: bool) -> str:
    """Fills Triton's cache. Returns why it could not, if so."""
    # A twin cannot be sent to another process: its arrays hold functions.
    twin = list(twins.sweep(all_workloads()[trial.workload]))[trial.index]
    try:
        from . import triton_launch

        for launch in twin.launches:
            compiled = triton_launch.compile_launch(launch, capability)
            if will_launch:
                triton_launch.build_launcher(compiled)
    except Exception as error:  # noqa: BLE001 - reported below
        return f"does not compile: {describe(error)}"
    return ""


def prepare_trials(
    workloads: list[Workload],
    compilers: Mapping[str, Ours | Nvidia],
    peers: list[str],
    capability: int,
    will_launch: bool,
) -> list[Trial]:
    points = [
        (
            workload.name,
            index,
            str(tile),
            [Specialisation.of(x) for x in workload.calls(tile)],
        )
        for workload in workloads
        for index, tile in enumerate(workload.sweep)
    ]
    kernels = list(dict.fromkeys(kernel for *_, used in points for kernel in used))
    rivals = [
        Trial(workload.name, "triton", index, twin.label)
        for workload in workloads
        for index, twin in enumerate(twins.sweep(workload))
        if "triton" in peers
    ]
    jobs = len(os.sched_getaffinity(0))
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        bytecodes = list(pool.map(Specialisation.export, kernels))
        # The slowest come last in the suite, and are started first.
        builds = {
            (contender, kernel): pool.submit(compiler.compile, bytecode)
            for kernel, bytecode in zip(
                reversed(kernels), reversed(bytecodes), strict=True
            )
            for contender, compiler in compilers.items()
        }
        # These follow, as a compiler started by a worker with Triton loaded would
        # inherit that worker's peak memory.
        warmed = [
            (trial, pool.submit(compile_twin, trial, capability, will_launch))
            for trial in reversed(rivals)
        ]
    for trial, failure in warmed:
        trial.failure = failure.result()

    trials = []
    for name, index, setting, used in points:
        for contender in compilers:
            made = [builds[contender, kernel].result() for kernel in used]
            reason = next((f"does not compile: {x.error}" for x in made if x.error), "")
            if NO_RUNNER_UP not in reason:
                trials.append(Trial(name, contender, index, setting, made, reason))
    for workload in workloads:
        if "library" in peers and workload.library:
            trials.append(Trial(workload.name, "library"))
        if "copy" in peers and not workload.operations:
            trials += [Trial(workload.name, "copy", *x) for x in enumerate(COPIES)]
    return trials + rivals

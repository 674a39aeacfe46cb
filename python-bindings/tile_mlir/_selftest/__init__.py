"""Checks and times kernels on each path that a GPU has, and prints a Markdown table."""

import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from .. import _doctor
from .._compile import Compiled, compile
from .._diagnostics import DiagnosticError
from .._runtime import CudaError, Device
from .kernels import KERNELS, Kernel
from .worker import OK, Job, Outcome, Worker


class Path(NamedTuple):
    abi: str
    options: str = ""
    # The major compute capabilities that have it.
    majors: range = range(100)

    def __str__(self) -> str:
        return f"{self.abi} {self.options}".strip()


# What no card has run comes last, in case a hang leaves the GPU unfit for more.
_PATHS = [
    Path("portable"),
    Path("native"),
    Path("native", "tma=false", range(9, 100)),
    Path("native", "wgmma=false", range(9, 10)),
]
_UNPROVEN_PATHS = [
    Path("portable", "tcgen05=true", range(10, 12)),
    Path("native", "tcgen05=true", range(10, 12)),
]

_INSTRUCTIONS = {
    "tcgen05": r"tcgen05\.mma",
    "wgmma": r"wgmma\.mma_async",
    "mma.sync": r"mma\.sync",
    "scales": r"\.block_scale",
    "pairs": r"cta_group::2",
    "TMA": r"cp\.async\.bulk\.tensor",
    "cp.async": r"cp\.async\.c[ag]",
}
_ROW = "| {:18} | {:21} | {:27} | {:7} | {:>8} | {:>11} |"


class Settings(NamedTuple):
    gpu: int
    # An architecture to simulate in place of the GPU.
    simulate: str | None
    only: re.Pattern[str]
    seconds: float
    limit: float


class _Case(NamedTuple):
    kernel: Kernel
    path: Path

    def __str__(self) -> str:
        return f"{self.kernel.name} {self.path}"


def _list_cases(arch: str, only: re.Pattern[str]) -> list[_Case]:
    major = int(re.sub(r"\D", "", arch) or 0) // 10
    cases = [
        _Case(kernel, path)
        for paths in (_PATHS, _UNPROVEN_PATHS)
        for kernel in KERNELS
        for path in paths
        if major in path.majors and (kernel.has_mma or not path.options)
    ]
    return [case for case in cases if only.search(str(case))]


def _compile_all(cases: list[_Case], arch: str) -> list[Compiled | Outcome]:
    """All of them before the first launch, so that no compiler runs beside a timing."""

    def compile_one(case: _Case, source: str) -> Compiled | Outcome:
        abi, options, _ = case.path
        try:
            return compile(source, arch, abi=abi, pipeline_options=options, cache=False)
        except DiagnosticError as error:
            return Outcome("REFUSED", details=str(error))

    sources = [str(case.kernel.build()) for case in cases]
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        return list(pool.map(compile_one, cases, sources))
    finally:
        pool.shutdown(cancel_futures=True)


def _run_all(
    cases: list[_Case], arch: str, settings: Settings
) -> Iterator[tuple[_Case, str, Outcome]]:
    """Gives each case with its PTX, unless an earlier path had that very code."""
    gpu = None if settings.simulate else settings.gpu
    seen = set()
    worker = Worker()
    try:
        for case, code in zip(cases, _compile_all(cases, arch), strict=True):
            if isinstance(code, Outcome):
                yield case, "", code
            elif code.ptx not in seen:
                seen.add(code.ptx)
                job = Job(case.kernel, code, gpu, settings.seconds, settings.limit)
                outcome = worker.run(job)
                yield case, code.ptx, outcome
                if outcome.verdict != OK:
                    worker.close()
                    worker = Worker()
    finally:
        worker.close()


def _format_row(case: _Case, ptx: str, outcome: Outcome) -> str:
    used = [name for name, pattern in _INSTRUCTIONS.items() if re.search(pattern, ptx)]
    time = rate = ""
    if outcome.microseconds and outcome.rate:
        time = f"{outcome.microseconds:.1f}"
        scale, unit = (1e12, "Top/s") if case.kernel.has_mma else (1e9, "GB/s")
        rate = f"{outcome.rate / scale:.0f} {unit}"
    cells = case.kernel.name, str(case.path), ", ".join(used), outcome.verdict
    return _ROW.format(*cells, time, rate)


def report(settings: Settings) -> int | str:
    """Gives what `sys.exit` takes."""
    try:
        if settings.simulate:
            arch, place = settings.simulate, "the simulator"
        else:
            device = Device(settings.gpu)
            arch = _doctor.get_arch(device)
            place = f"{device.name}, driver {_doctor.describe_driver()}"
    except (CudaError, ValueError) as error:
        return f"selftest: error: {error}; --simulate=ARCH needs no GPU"
    cases = _list_cases(arch, settings.only)
    if not cases:
        return f"selftest: error: no kernel and path match {settings.only.pattern!r} on {arch}"
    try:
        compile("", arch, assemble=False, cache=False)
        ptxas = _doctor.get_ptxas_release().rpartition(" ")[2]
    except DiagnosticError as error:
        return f"selftest: {error}"
    except _doctor.Problem:
        return "selftest: error: found no ptxas; see `python -m tile_mlir doctor`"

    print(f"{_doctor.describe_build()}; ptxas {ptxas}; {arch} on {place}\n")
    print(_ROW.format("Kernel", "Path", "Instructions", "Result", "Time, us", "Rate"))
    print(_ROW.format(*["---"] * 4, "--:", "--:"), flush=True)
    count, failures = 0, []
    for case, ptx, outcome in _run_all(cases, arch, settings):
        print(_format_row(case, ptx, outcome), flush=True)
        count += 1
        if outcome.verdict != OK:
            failures.append(f"- {case}: {outcome.details}")
    print(f"\n{count - len(failures)} of {count} are right.", *failures, sep="\n")
    return 1 if failures else 0

"""Checks and times each launch on the GPU, at the moment when its library makes it.

Both cubins run from the same memory, and what a kernel overwrote is restored before each replay.
The driver goes on from Tile's result. A case that fails is listed, and counts in no mean.
"""

import base64
import random
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeAlias

import torch
from suite.compilers import COMPILE_SECONDS_LIMIT, Build
from suite.supervisor import Fault
from suite.trials import describe

from . import packages
from .builds import Compilers
from .cases import Case, digest_of
from .compare import Memory, difference
from .drivers import Driver, all_drivers
from .intercept import Interceptor, Launch
from .supervisor import OURS, THEIRS, Finished, Progress, Result, Working

ROUNDS = 21
# A graph repeats its launch for about this long, which hides the cost of starting it.
GRAPH_MILLISECONDS, MAX_LAUNCHES_PER_GRAPH = 1.0, 100
SLOW_MILLISECONDS, SLOW_ROUNDS = 15, 3
KERNEL_SECONDS = 10
TOLERANCE, REFERENCE_TOLERANCE = 2e-2, 3e-2

Start: TypeAlias = Callable[[], None]


def starter(launch: Launch, build: Build) -> Start:
    on_stream = launch.served_by(lambda _: build.cubin)
    return lambda: on_stream(torch.cuda.current_stream())


def between_events(work: Start) -> tuple[Any, Any]:
    begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    begin.record()
    work()
    end.record()
    return begin, end


def record(start: Start) -> tuple[Any, int, float]:
    """A graph, its number of launches, and the milliseconds of one."""
    begin, end = between_events(start)
    end.synchronize()
    milliseconds = begin.elapsed_time(end)
    launches = min(int(GRAPH_MILLISECONDS / milliseconds) + 1, MAX_LAUNCHES_PER_GRAPH)
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(capture_error_mode="relaxed")
    try:
        for _ in range(launches):
            start()
    finally:
        graph.capture_end()
    return graph, launches, milliseconds


def time_in_turns(starts: dict[str, Start], reset: Start) -> dict[str, list[float]]:
    graphs = {name: record(start) for name, start in starts.items()}
    is_slow = any(graph[2] > SLOW_MILLISECONDS for graph in graphs.values())
    turns = []
    for _ in range(1 + (SLOW_ROUNDS if is_slow else ROUNDS)):
        for name in random.sample(list(graphs), len(graphs)):
            reset()
            turns.append((name, *between_events(graphs[name][0].replay)))
    torch.cuda.synchronize()
    times: dict[str, list[float]] = {name: [] for name in graphs}
    for name, begin, end in turns[len(graphs) :]:
        times[name].append(1000 * begin.elapsed_time(end) / graphs[name][1])
    return times


class Runner:
    def __init__(
        self, compilers: Compilers, progress: Progress, pipe: Connection
    ) -> None:
        self.compilers, self.results, self.pipe = compilers, progress.results, pipe
        self.cases = {case.digest: case for case in compilers.store.read()[0]}
        self.interceptor = Interceptor(self.on_launch)
        self.driver, self.launches = "", 0
        self.running = ""

    def working(self, case: Case, compiler: str, seconds: float) -> None:
        self.running = compiler
        self.pipe.send(Working(self.driver, case, compiler, seconds))

    def once(self, case: Case, compiler: str, start: Start) -> None:
        self.working(case, compiler, KERNEL_SECONDS)
        start()
        torch.cuda.synchronize()

    def contest(self, case: Case, starts: dict[str, Start], memory: Memory) -> Result:
        """If it succeeds, the memory is left as one launch of ours leaves it."""
        changes = {}
        for compiler in sorted(starts, key=lambda name: name != THEIRS):
            self.once(case, compiler, starts[compiler])
            changes[compiler] = memory.take_changes()
        ours = (changes[x] for x in starts if x != THEIRS)
        error = max(memory.difference(each, changes[THEIRS]) for each in ours)
        if error > TOLERANCE:
            self.once(case, THEIRS, starts[THEIRS])
            noise = memory.difference(memory.take_changes(), changes[THEIRS])
            verdict = "tileiras differs from itself" if noise > TOLERANCE else "wrong"
            return Result(case, f"{verdict}: relative error {error:.2g}", error)
        self.working(case, "", 2 * KERNEL_SECONDS)
        times = time_in_turns(starts, lambda: memory.undo(changes[OURS]))
        memory.take_changes()
        memory.apply(changes[OURS])
        return Result(case, "", error, times)

    def judge(self, case: Case, launch: Launch, bytecode: bytes) -> Result:
        names = self.compilers.programs()
        builds = {x: self.compilers.build(x, bytecode) for x in names}
        for name in (OURS, THEIRS):
            if not builds[name].cubin:
                return Result(case, f"{name} has no cubin: {builds[name].error}")
        starts = {x: starter(launch, each) for x, each in builds.items() if each.cubin}
        memory = Memory(launch.arguments)
        try:
            return self.contest(case, starts, memory)
        except Exception as error:  # noqa: BLE001 - reported in the result
            # This raises again if the error has spoilt the CUDA context.
            memory.take_changes()
            failure = f"{self.running} fails: {describe(error)}".strip()
            return Result(case, failure, culprit=self.running)

    def only_launch(self, case: Case, launch: Launch, bytecode: bytes) -> None:
        """The launches that follow need its results."""
        result = self.results.get(case.digest, Result(case))
        for compiler in (THEIRS, OURS) if result.failure else (OURS, THEIRS):
            if compiler == result.culprit:
                continue
            self.working(case, compiler, COMPILE_SECONDS_LIMIT)
            if (build := self.compilers.build(compiler, bytecode)).cubin:
                return self.once(case, compiler, starter(launch, build))
        raise RuntimeError(f"no compiler has a cubin that runs for {case.name}")

    def on_launch(self, launch: Launch) -> None:
        torch.cuda.synchronize()
        bytecode = launch.export(launch.signature(torch.cuda.current_stream()))
        digest = digest_of(bytecode)
        here = Case(self.driver, self.launches, launch.name, digest)
        case = self.cases.get(digest, here)
        self.launches += 1
        has_run = False
        if digest not in self.results:
            self.working(case, "", COMPILE_SECONDS_LIMIT)
            result = self.results[digest] = self.judge(case, launch, bytecode)
            if digest not in self.cases:
                result.bytecode = base64.b64encode(bytecode).decode()
                if result.failure:
                    result.failure = f"differs from the capture; {result.failure}"
            self.pipe.send(result)
            has_run = not result.failure
        if not has_run:
            self.only_launch(case, launch, bytecode)
        self.pipe.send(Working(self.driver))

    def run(self, driver: Driver) -> Finished:
        self.driver, self.launches = driver.name, 0
        self.interceptor.wanted = driver.wanted
        self.pipe.send(Working(driver.name))
        try:
            checks = driver.run() or []
            with torch.no_grad():
                errors = [difference(x, reference()) for x, reference in checks]
            torch.cuda.synchronize()
        except Exception as error:  # noqa: BLE001 - reported in the result
            torch.cuda.synchronize()
            print(f"{driver.name}:\n{traceback.format_exc(-3)}", flush=True)
            return Finished(driver.name, f"fails: {describe(error)}")
        worst = max(errors, default=None)
        if worst and worst > REFERENCE_TOLERANCE:
            return Finished(driver.name, f"differs from PyTorch by {worst:.2g}", worst)
        return Finished(driver.name, "", worst)


def measure_all(compilers: Compilers, progress: Progress, pipe: Connection) -> None:
    try:
        torch.seed()
        torch.cuda.set_stream(torch.cuda.Stream())
        # Backward passes then launch from this thread too.
        torch.autograd.set_multithreading_enabled(False)
        packages.activate(compilers.store.packages)
        runner = Runner(compilers, progress, pipe)
        for name in progress.pending:
            pipe.send(runner.run(all_drivers()[name]))
    except Exception as error:  # noqa: BLE001 - reported by the supervisor
        pipe.send(Fault(describe(error)))

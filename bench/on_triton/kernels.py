"""Compiles, tunes, checks and times each launch, at the moment when its library makes it.

Both compilers' kernels run from the same memory. The driver goes on from Tile's result.
"""

import functools
import random
import statistics
import traceback
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch
import triton
from outside.compare import Memory, difference
from triton.runtime import KernelInterface, driver

from .compilers import Contender
from .drivers import Driver
from .records import OURS, THEIRS, Records, Row

ROUNDS, TUNING_ROUNDS = 11, 3
# A graph repeats its launch for about this long, which hides the cost of starting it.
GRAPH_MILLISECONDS, MAX_LAUNCHES_PER_GRAPH = 0.5, 30
REFERENCE_TOLERANCE = 3e-2

Start: TypeAlias = Callable[[], Any]


def describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"[:300]


def time_once(work: Start) -> float:
    """In milliseconds. The GPU is kept busy until all of the work is queued."""
    begin, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    torch.cuda._sleep(400_000)
    begin.record()
    work()
    end.record()
    end.synchronize()
    return float(begin.elapsed_time(end))


def time_for_tuning(call: Start) -> float:
    """Triton's own benchmark takes 125 ms for each configuration."""
    return min(time_once(call) for _ in range(1 + TUNING_ROUNDS))


def record(start: Start) -> tuple[Any, int]:
    count = min(int(GRAPH_MILLISECONDS / time_once(start)) + 1, MAX_LAUNCHES_PER_GRAPH)
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin(capture_error_mode="relaxed")
    try:
        for _ in range(count):
            start()
    finally:
        graph.capture_end()
    return graph, count


def time_in_turns(starts: dict[str, Start], reset: Start) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in starts}
    for _ in range(ROUNDS):
        for name in random.sample(list(starts), len(starts)):
            # Now and then a graph is slower by microseconds for as long as it lives.
            graph, count = record(starts[name])
            reset()
            times[name].append(1000 * time_once(graph.replay) / count)
    return {name: statistics.median(each) for name, each in times.items()}


def summarise(value: Any) -> Any:
    """What sets one launch of a kernel apart from another."""
    value = getattr(value, "base", value)
    return (value.dtype, value.shape) if torch.is_tensor(value) else repr(value)


@dataclass(frozen=True)
class Settings:
    records: Records
    # A kind of kernel and options of --tile-to-nvvm, each for one more contender.
    variants: list[tuple[str, str]]
    max_configs: int
    compile_only: bool


class Referee:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.records = settings, settings.records
        self.contenders: dict[tuple[int, str], Contender] = {}
        self.driver: Driver | None = None
        self.names: Counter[str] = Counter()
        self.seen: set[Any] = set()
        KernelInterface.__getitem__ = lambda kernel, grid: functools.partial(
            self.on_launch, kernel, grid
        )
        triton.set_allocator(
            lambda size, *_: torch.empty(size, dtype=torch.int8, device="cuda")
        )

    def find_contenders(self, kernel: Any) -> dict[str, Contender]:
        assert self.driver
        limit = min(self.driver.max_configs, self.settings.max_configs)
        for name in (THEIRS, OURS):
            if (id(kernel), name) not in self.contenders:
                self.contenders[id(kernel), name] = Contender(kernel, name, limit)
        return {name: self.contenders[id(kernel), name] for name in (THEIRS, OURS)}

    def make_row(self, contender: Contender) -> Row:
        assert self.driver
        name = f"{self.driver.name}.{contender.function.__name__.strip('_')}"
        self.names[name] += 1
        return Row(name + (f".{self.names[name]}" if self.names[name] > 1 else ""))

    def note(self, row: Row, contender: Contender, compiled: Any) -> None:
        config = contender.tuner.best_config.kwargs if contender.tuner else ""
        row.notes[contender.compiler] = (
            f"{config} {compiled.metadata.num_warps} warps, {compiled.n_regs} registers, "
            f"{compiled.n_spills} spills"
        )
        if contender.compiler == OURS:
            row.kind = "dot" if "tt.dot" in compiled.asm["ttir"] else "other"
            self.records.keep(f"{row.name}.ttir", compiled.asm["ttir"])

    def contest(
        self, row: Row, sides: dict[str, Contender], run: Any, memory: Memory
    ) -> None:
        """It leaves the memory as one launch of Tile's does."""
        assert self.driver

        def start(name: str, **options: Any) -> Any:
            sides[name].activate()
            return run(**{"warmup": False} | options)

        # Triton builds a C module to launch each signature, which is not counted.
        for compiled in sides[THEIRS].list_compiled():
            driver.active.launcher_cls(compiled.src, compiled.metadata)
        changes, kernels = {}, {}
        for name, contender in sides.items():
            if contender.tuner:
                contender.tune_by(time_for_tuning)
                with self.records.turn():
                    start(name)
                memory.take_changes()
            with self.records.turn():
                kernels[name] = start(name)
                torch.cuda.synchronize()
            self.note(row, contender, kernels[name])
            changes[name] = memory.take_changes()
        row.error = memory.difference(changes[OURS], changes[THEIRS])
        if row.error > self.driver.tolerance and sides[OURS].tuner:
            # Where partial results go may depend on the tile size.
            winners, sides[THEIRS].winners = sides[THEIRS].winners, sides[OURS].winners
            start(THEIRS)
            sides[THEIRS].winners = winners
            row.error = memory.difference(changes[OURS], memory.take_changes())
        if row.error > self.driver.tolerance:
            row.failure = f"differs from Triton by {row.error:.2g}"

        starts: dict[str, Start] = {x: functools.partial(start, x) for x in sides}
        for kind, variant in self.settings.variants:
            if kind != row.kind:
                continue
            options = variant.format(**kernels[THEIRS].metadata._asdict())
            try:
                compiled = start(OURS, tile_options=options, warmup=True)
            except Exception as error:  # noqa: BLE001 - not every option suits every kernel
                row.notes[variant] = describe(error)
                continue
            if compiled.kernel != kernels[OURS].kernel:
                compiled._init_handles()
                starts[variant] = functools.partial(start, OURS, tile_options=options)
        with self.records.turn():
            row.microseconds = time_in_turns(starts, lambda: memory.undo(changes[OURS]))
        memory.take_changes()
        memory.apply(changes[OURS])

    def on_launch(self, kernel: Any, grid: Any, *args: Any, **kwargs: Any) -> Any:
        sides = self.find_contenders(kernel)
        run = functools.partial(kernel.run, *args, grid=grid, **kwargs)
        values = [getattr(x, "base", x) for x in (*args, *kwargs.values())]
        key = id(kernel), *map(summarise, values)
        if key in self.seen:
            sides[OURS].activate()
            return run(warmup=self.settings.compile_only)
        self.seen.add(key)
        row = self.make_row(sides[OURS])
        for name, contender in sides.items():
            before = len(contender.list_compiled())
            seconds = contender.compile(run)
            if len(contender.list_compiled()) > before:
                row.compile_seconds[name] = seconds
        try:
            if self.settings.compile_only:
                compiled = run(warmup=True)
                self.records.keep(f"{row.name}.ttir", compiled.asm["ttir"])
            else:
                self.contest(row, sides, run, Memory(tuple(values)))
        except Exception as error:
            row.failure = describe(error)
            raise
        finally:
            self.records.add(row)
        return None

    def compare_calls(self, kernel: Any, call: Start) -> None:
        """For host code that sizes its grid by the compiled kernel."""
        assert self.driver
        sides = self.find_contenders(kernel)
        row = self.make_row(sides[OURS])
        if self.settings.compile_only:
            return

        def start(name: str) -> Any:
            sides[name].activate()
            return call()

        row.error = difference(start(OURS), start(THEIRS))
        if row.error > self.driver.tolerance:
            row.failure = f"differs from Triton by {row.error:.2g}"
        for contender in sides.values():
            self.note(row, contender, contender.list_compiled()[-1])
        with self.records.turn():
            starts: dict[str, Start] = {x: functools.partial(start, x) for x in sides}
            row.microseconds = time_in_turns(starts, lambda: None)
        self.records.add(row)

    def run(self, each: Driver) -> None:
        try:
            self.driver = each
            checks = each.run(each.load(), self) or []
            if self.settings.compile_only:
                return
            with torch.no_grad():
                errors = [difference(x, reference()) for x, reference in checks]
            if (worst := max(errors, default=0)) > REFERENCE_TOLERANCE:
                failure = f"differs from PyTorch by {worst:.2g}"
                self.records.add(Row(each.name, failure=failure))
        except Exception as error:  # noqa: BLE001 - reported in the result
            print(f"{each.name}:\n{traceback.format_exc(-4)}", flush=True)
            self.records.add(Row(each.name, failure=describe(error)))

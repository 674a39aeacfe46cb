"""Both compilers in one process, each with its own specialisations and tuning of a kernel."""

import contextlib
import dataclasses
import random
import resource
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import triton
from tile_mlir.triton._backend import Backend
from triton.backends import backends
from triton.backends.nvidia.compiler import CUDABackend
from triton.runtime import Autotuner, JITFunction

from .records import OURS, THEIRS

BACKENDS = {OURS: Backend, THEIRS: CUDABackend}
# Threads would miss Tile's cache for configurations that differ only in warps and stages.
COMPILE_THREADS = {OURS: 1, THEIRS: 4}


def find_processor_seconds() -> float:
    """With ptxas."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usages)


def sample_configs(configs: list[Any], limit: int) -> list[Any]:
    """Drops whole tile sizes, so that Triton can still tune the warps and stages of the rest."""
    groups = defaultdict(list)
    for config in configs:
        groups[str(config.kwargs)].append(config)
    kept: list[Any] = []
    for group in random.Random(0).sample(list(groups.values()), len(groups)):
        if not kept or len(kept) + len(group) <= limit:
            kept += group
    return kept


class Contender:
    """A kernel, with any `autotune` and `heuristics` around it, as one compiler sees it."""

    def __init__(self, kernel: Any, compiler: str, max_configs: int) -> None:
        self.kernel, self.compiler = kernel, compiler
        self.tuner: Any = None
        while not isinstance(kernel, JITFunction):
            self.tuner = kernel if isinstance(kernel, Autotuner) else self.tuner
            kernel = kernel.fn
        self.function = kernel
        self.specialisations: Any = defaultdict(kernel.create_binder)
        self.winners: dict[Any, Any] = {}
        self.configs = self.tuner.configs if self.tuner else []
        if len(self.configs) > max_configs:
            self.configs = sample_configs(self.configs, max_configs)

    def activate(self) -> None:
        nvidia = backends["nvidia"]
        backends["nvidia"] = dataclasses.replace(
            nvidia, compiler=BACKENDS[self.compiler]
        )
        self.function.device_caches = self.specialisations
        if self.tuner:
            self.tuner.cache, self.tuner.configs = self.winners, self.configs
            self.tuner.cache_results = False

    def tune_by(self, time: Callable[[Callable[[], object]], object]) -> None:
        self.activate()
        if self.tuner:
            self.tuner.do_bench = lambda call, quantiles: [time(call)] * len(quantiles)

    def list_compiled(self) -> list[Any]:
        return [x for each in self.specialisations.values() for x in each[0].values()]

    def compile(self, run: Callable[..., Any]) -> float:
        """Compiles each configuration, and gives the processor's seconds. Nothing is launched."""
        winners, started = dict(self.winners), find_processor_seconds()
        self.tune_by(lambda call: call() or 1.0)
        with (
            ThreadPoolExecutor(COMPILE_THREADS[self.compiler]) as threads,
            contextlib.redirect_stdout(None),
            # `autotune` passes over configurations that fail, and we meet any other error again.
            triton.AsyncCompileMode(threads, ignore_errors=True),
        ):
            run(warmup=True)
        self.winners = winners
        return find_processor_seconds() - started

"""Whole steps, each in two processes: one on Tile and one on stock Triton, which take turns."""

import os
import random
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import torch
from torch._inductor.runtime.triton_heuristics import CachingAutotuner

from . import models
from .records import OURS, THEIRS, Records, Row

ROUNDS, STEPS_PER_ROUND, PROFILED_STEPS = 7, 3, 3
TOLERANCE, MAX_TOLERANCE = 0.03, 0.3
# Of each gradient, this many numbers are compared.
SAMPLE = 4096


def sample(tensors: list[Any]) -> Any:
    picks = [x.flatten()[:: x.numel() // SAMPLE + 1].float() for x in tensors]
    return torch.cat(picks).detach().cpu().numpy()


def time_kernels(step: Callable[[], object]) -> dict[str, float]:
    """The microseconds that each Triton kernel takes in a step."""
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile:
        for _ in range(PROFILED_STEPS):
            step()
        torch.cuda.synchronize()
    times: dict[str, float] = defaultdict(float)
    for event in profile.events():
        if event.name.startswith("triton_"):
            times[event.name] += event.device_time / PROFILED_STEPS
    return dict(times)


def prepare_inductor(name: str, compiler: str, records: Records) -> None:
    """Has it tune while nothing else is timed."""
    tune = CachingAutotuner.autotune_to_one_config

    def tune_in_turn(*args: Any, **kwargs: Any) -> None:
        with records.turn():
            tune(*args, **kwargs)

    CachingAutotuner.autotune_to_one_config = tune_in_turn
    # Inductor would time matrix products to decide this, and the two sides might differ.
    torch._inductor.config.shape_padding = False
    torch._inductor.config.compile_threads = 3
    folder = records.folder / "cache" / f"{name}-{compiler}"
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = str(folder)
    os.environ["TRITON_CACHE_DIR"] = str(folder / "triton")


def serve(name: str, compiler: str, records: Records, pipe: Connection) -> None:
    if compiler == OURS:
        import tile_mlir.triton

        tile_mlir.triton.install(strict=True)
    prepare_inductor(name, compiler, records)
    torch.autograd.set_multithreading_enabled(False)
    torch.manual_seed(0)
    step = models.STEPS[name]()
    started = time.monotonic()
    results = sample(step.compiled())
    seconds = time.monotonic() - started
    eager = sample(step.eager()) if step.eager and compiler == THEIRS else None
    pipe.send((seconds, results, eager))
    while pipe.recv():
        step.compiled()
        torch.cuda.synchronize()
        started = time.perf_counter()
        for _ in range(STEPS_PER_ROUND):
            step.compiled()
        torch.cuda.synchronize()
        pipe.send((time.perf_counter() - started) / STEPS_PER_ROUND / step.repeats)
    pipe.send(time_kernels(step.compiled) if step.repeats == 1 else {})


def ask(pipe: Connection, for_a_round: bool) -> Any:
    pipe.send(for_a_round)
    return pipe.recv()


def measure(a: Any, b: Any) -> float:
    return float(
        torch.dist(*map(torch.from_numpy, (a, b))) / torch.from_numpy(b).norm()
    )


def contest(name: str, pipes: dict[str, Connection], records: Records) -> None:
    row = Row(name, "step")
    seconds, results, eager = zip(
        *(pipes[x].recv() for x in (OURS, THEIRS)), strict=True
    )
    row.compile_seconds = dict(zip((OURS, THEIRS), seconds, strict=True))
    row.error = measure(*results)
    # Rounding grows through a deep network. Inductor's distance from eager shows how much.
    noise = 0.0 if eager[1] is None else measure(results[1], eager[1])
    row.notes[THEIRS] = f"differs from eager by {noise:.2g}" if noise else ""
    if not row.error <= min(max(TOLERANCE, noise), MAX_TOLERANCE):
        row.failure = f"differs from Triton by {row.error:.2g}"
    orders = (random.sample(list(pipes), len(pipes)) for _ in range(ROUNDS))
    rounds = [{x: ask(pipes[x], True) for x in order} for order in orders]
    row.microseconds = {x: 1e6 * statistics.median(r[x] for r in rounds) for x in pipes}
    records.add(row)
    kernels = {x: ask(pipe, False) for x, pipe in pipes.items()}
    for kernel in kernels[OURS].keys() & kernels[THEIRS].keys():
        times = {x: kernels[x][kernel] for x in pipes}
        records.add(Row(f"{name}.{kernel}", "inductor", microseconds=times))

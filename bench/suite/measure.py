"""Checks and times trials on the GPU, one workload at a time."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from typing import Any, TypeAlias

import numpy as np
import tile_mlir
import torch

from . import twins
from .catalogue import all_workloads
from .supervisor import Fault, Outcome, Working
from .trials import Trial, describe
from .workload import Array, Tensor, Workload, worst_error

ROUNDS = 31
# A graph repeats its launches for about this long, which hides the cost of starting it.
GRAPH_MILLISECONDS = 1.0
MAX_LAUNCHES_PER_GRAPH = 100
# A trial as slow as this gets few rounds.
SLOW_MILLISECONDS, SLOW_ROUNDS = 15, 3
KERNEL_SECONDS = 4
INTEGER_POISON = 0x5A5A5A5A

# Queues the work and returns its outputs.
Launch: TypeAlias = Callable[[], list[Tensor]]


class Wrong(Exception):
    pass


@dataclass
class Recording:
    number: int
    graph: Any
    launches: int
    rounds: int
    outputs: list[Tensor]
    # Keeps the modules and buffers alive that the graph refers to.
    launch: Launch
    microseconds: list[float] = field(default_factory=list)


def make_input(array: Array) -> Tensor:
    dtype = getattr(torch, array.dtype)
    if array.draw:
        return torch.from_numpy(array.draw(np.random.default_rng())).to(dtype).cuda()
    if array.dtype == "int8":
        return torch.randint(-128, 128, array.shape, dtype=dtype, device="cuda")
    return (torch.randn(array.shape, device="cuda") * array.deviation).to(dtype)


def poison(tensors: list[Tensor]) -> None:
    for tensor in tensors:
        tensor.fill_(float("nan") if tensor.is_floating_point() else INTEGER_POISON)


def between_events(work: Callable[[], object]) -> tuple[Any, Any]:
    start, end = (
        torch.cuda.Event(enable_timing=True),
        torch.cuda.Event(enable_timing=True),
    )
    start.record()
    work()
    end.record()
    return start, end


class Contest:
    """The arrays of one workload, and its trials."""

    def __init__(self, workload: Workload, stream: Any, pipe: Connection) -> None:
        self.workload, self.stream, self.pipe = workload, stream, pipe
        self.tensors = {array: make_input(array) for array in workload.inputs}
        self.inputs = list(self.tensors.values())
        self.outputs = [self.tensor(array) for array in workload.outputs]
        precise = [x if x.dtype == torch.int32 else x.double() for x in self.inputs]
        with torch.device("cuda"):
            self.expected = [
                x.float().contiguous() for x in workload.reference(torch, *precise)
            ]
        torch.cuda.synchronize()

    def tensor(self, array: Array) -> Tensor:
        if array not in self.tensors:
            dtype = getattr(torch, array.dtype)
            self.tensors[array] = torch.empty(array.shape, dtype=dtype, device="cuda")
        return self.tensors[array]

    def launch_cubins(self, trial: Trial) -> Launch:
        launches = []
        calls = self.workload.calls(self.workload.sweep[trial.index])
        for call, build in zip(calls, trial.builds, strict=True):
            module = tile_mlir.Module(build.cubin)
            arguments: list[int] = []
            for array in call.arrays:
                arguments += [
                    self.tensor(array).data_ptr(),
                    *array.shape,
                    *array.strides,
                ]
            config = tile_mlir.LaunchConfig(call.grid, block=(1, 1, 1))
            launches.append((module, config, module.get_kernel(call.name), arguments))

        def launch() -> list[Tensor]:
            for _, config, kernel, arguments in launches:
                tile_mlir.launch(self.stream, config, kernel, *arguments)
            return self.outputs

        return launch

    def launch_twin(self, trial: Trial) -> Launch:
        from . import triton_launch

        twin = twins.sweep(self.workload)[trial.index]
        steps = [
            triton_launch.bind(x, self.tensor, self.stream.device)
            for x in twin.launches
        ]

        def launch() -> list[Tensor]:
            for step in steps:
                step()
            return self.outputs

        return launch

    def launch_library(self, _: Trial) -> Launch:
        prepare, library = self.workload.prepare, self.workload.library
        assert library
        with torch.device("cuda"):
            operands = prepare(torch, *self.inputs) if prepare else self.inputs
        return lambda: library(torch, *operands)

    def launch_copy(self, trial: Trial) -> Launch:
        """Reads and writes as many bytes as the workload must."""
        source = torch.randn(self.workload.size_bytes // 8, device="cuda")
        destination = torch.empty_like(source)

        def launch() -> list[Tensor]:
            if trial.setting == "kernel":
                torch.neg(source, out=destination)
            else:
                destination.copy_(source)
            return []

        return launch

    def wait(self, number: int, event: Any = None) -> None:
        self.pipe.send(Working([number], KERNEL_SECONDS))
        (event or torch.cuda).synchronize()

    def check(self, number: int, outputs: list[Tensor]) -> float:
        self.wait(number)
        self.pipe.send(Working([number]))
        errors = [
            worst_error(x.float(), self.expected[i]) for i, x in enumerate(outputs)
        ]
        for error in errors:
            if not error <= self.workload.tolerance:
                raise Wrong(f"wrong: relative error {error:.2g}")
        return max(errors, default=0)

    def record(self, number: int, trial: Trial) -> Recording:
        """Checks one launch, then captures a graph of several."""
        self.pipe.send(Working([number]))
        makers = {
            "triton": self.launch_twin,
            "library": self.launch_library,
            "copy": self.launch_copy,
        }
        launch = makers.get(trial.contender, self.launch_cubins)(trial)
        poison(
            [
                x
                for array, x in self.tensors.items()
                if array not in self.workload.inputs
            ]
        )
        self.check(number, launch())
        start, end = between_events(launch)
        self.wait(number, end)
        milliseconds = start.elapsed_time(end)
        launches = min(
            int(GRAPH_MILLISECONDS / milliseconds) + 1, MAX_LAUNCHES_PER_GRAPH
        )

        self.pipe.send(Working([number]))
        graph = torch.cuda.CUDAGraph()
        graph.capture_begin(capture_error_mode="relaxed")
        try:
            for _ in range(launches - 1):
                launch()
            outputs = launch()
        finally:
            graph.capture_end()
        rounds = SLOW_ROUNDS if milliseconds > SLOW_MILLISECONDS else ROUNDS
        return Recording(number, graph, launches, rounds, outputs, launch)

    def time(self, recordings: list[Recording]) -> None:
        """Every round has a new order, so that no trial always follows a hot one."""
        for round_number in range(-1, ROUNDS):
            turns = [each for each in recordings if round_number < each.rounds]
            random.shuffle(turns)
            events = [between_events(each.graph.replay) for each in turns]
            for each, (start, end) in zip(turns, events, strict=True):
                self.wait(each.number, end)
                if round_number >= 0:
                    each.microseconds.append(
                        1000 * start.elapsed_time(end) / each.launches
                    )

    def record_all(self, trials: dict[int, Trial]) -> list[Recording]:
        recordings = []
        for number, trial in trials.items():
            try:
                recordings.append(self.record(number, trial))
            except Exception as error:  # noqa: BLE001 - reported below
                # This raises again if the error has spoilt the CUDA context.
                self.wait(number)
                failure = (
                    str(error)
                    if isinstance(error, Wrong)
                    else f"fails: {describe(error)}"
                )
                self.pipe.send(Outcome(number, failure))
        return recordings

    def report(self, recordings: list[Recording]) -> None:
        """Launches that follow each other closely can go wrong where a single one does not."""
        for each in recordings:
            poison(each.outputs)
            each.graph.replay()
            try:
                worst = self.check(each.number, each.outputs)
                self.pipe.send(
                    Outcome(each.number, "", worst, tuple(each.microseconds))
                )
            except Wrong as wrong:
                self.pipe.send(Outcome(each.number, f"{wrong}, when replayed"))


def measure_together(
    workloads: list[Workload], trials: dict[int, Trial], stream: Any, pipe: Connection
) -> None:
    """A card's clock drifts by several percent, so only trials that share rounds compare."""
    recorded = {}
    for workload in workloads:
        if entered := {n: x for n, x in trials.items() if x.workload == workload.name}:
            pipe.send(Working(list(entered)))
            torch.cuda.empty_cache()
            contest = Contest(workload, stream, pipe)
            recorded[contest] = contest.record_all(entered)
    if recorded:
        contest.time([each for some in recorded.values() for each in some])
    for contest, recordings in recorded.items():
        contest.report(recordings)


def measure_all(trials: dict[int, Trial], pipe: Connection) -> None:
    try:
        torch.seed()
        torch.backends.cuda.matmul.allow_tf32 = True
        their_stream = torch.cuda.Stream()
        torch.cuda.set_stream(their_stream)
        stream = tile_mlir.Device(0).create_stream(their_stream.cuda_stream)
        groups: dict[str, list[Workload]] = {}
        for name, workload in all_workloads().items():
            groups.setdefault(workload.timed_with or name, []).append(workload)
        for workloads in groups.values():
            measure_together(workloads, trials, stream, pipe)
    except Exception as error:  # noqa: BLE001 - reported below
        pipe.send(Fault(describe(error)))

"""Each model gets a process, so that all compile at once. They take turns to be timed."""

import copy
import multiprocessing
import statistics
import subprocess
import tempfile
import time
import traceback
from collections.abc import Callable
from multiprocessing.synchronize import Barrier, Lock
from pathlib import Path
from typing import Any, NamedTuple

import tile_mlir
import torch
from torch.utils._pytree import tree_leaves

from .networks import NETWORKS
from .weights import write_whole

ROUNDS, REPLAYS = 7, 5


class Settings(NamedTuple):
    folder: Path
    uses_torch_compile: bool
    profiles: bool


def compile_file(source: Path) -> tuple[bytes, str]:
    """The cubin, and the time and the peak of memory that it took."""
    cubin = source.with_suffix(".cubin")
    arch = "--arch=sm_{}{}".format(*torch.cuda.get_device_capability())
    start, peak = time.monotonic(), 0
    command = ["tile-translate", "--tile-to-cubin", arch, str(source), f"-o={cubin}"]
    with subprocess.Popen(command) as process:
        # A child's rusage starts from its parent's peak.
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None:
            for kibibytes in status.read_text().split("VmHWM:")[1:]:
                peak = int(kibibytes.split()[0])
            time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"tile-translate ended with status {process.returncode}")
    seconds = time.monotonic() - start
    return cubin.read_bytes(), f"{seconds:.1f} s and {peak / 2**20:.2f} GiB"


def capture(function: Callable[..., Any], inputs: list[Any]) -> tuple[Any, list[Any]]:
    """A graph, and the results that its replays write."""
    for _ in range(2):
        function(*inputs)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        results = function(*inputs)
    graph.replay()
    return graph, tree_leaves(results)


def measure_error(results: list[Any], exact: list[Any]) -> float:
    """The largest relative error of a result, in the 2-norm."""
    errors = [
        (got.float() - wanted).norm() / wanted.norm()
        for got, wanted in zip(results, exact, strict=True)
    ]
    return float(torch.stack(errors).max())


def time_graphs(graphs: dict[str, Any]) -> dict[str, float]:
    """Median milliseconds. The graphs alternate, so that all see the same clocks."""
    times: dict[str, list[float]] = {name: [] for name in graphs}
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            graph.replay()
            start.record()
            for _ in range(REPLAYS):
                graph.replay()
            end.record()
            end.synchronize()
            times[name].append(start.elapsed_time(end) / REPLAYS)
    return {name: statistics.median(each) for name, each in times.items()}


def describe_kernels(graph: Any) -> str:
    activities = [torch.profiler.ProfilerActivity.CUDA]
    with torch.profiler.profile(activities=activities) as profile:
        graph.replay()
        torch.cuda.synchronize()
    events = sorted(profile.key_averages(), key=lambda each: -each.device_time_total)
    return "\n".join(
        f"  {each.device_time_total:8.0f} us {each.count:4} x {each.key[:80]}"
        for each in events
        if each.device_time_total
    )


def prepare(name: str, settings: Settings) -> Callable[[], bool]:
    """Compiles and checks. What it returns does the timing, and says if Tile was right."""
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    module, inputs = NETWORKS[name].build()
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, f"{name}.mlir")
        write_whole(module, settings.folder / source.name, source)
        cubin, cost = compile_file(source)
    module, inputs = module.cuda(), [x.cuda() for x in inputs]
    functions = {"Tile": tile_mlir.Module(cubin).get_function("main"), "eager": module}
    if settings.uses_torch_compile:
        functions["torch.compile"] = torch.compile(module)
        functions["torch.compile"](*inputs)
    wide = [x.float() if x.is_floating_point() else x for x in inputs]
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=False):
        exact = tree_leaves(copy.deepcopy(module).float()(*wide))

    def finish() -> bool:
        graphs, errors = {}, {}
        for kind, function in functions.items():
            graphs[kind], results = capture(function, inputs)
            errors[kind] = measure_error(results, exact)
        times = time_graphs(graphs)
        is_right = errors["Tile"] <= 2 * errors["eager"]
        print(f"{name}: {'right' if is_right else 'WRONG'}, compiled in {cost}")
        for kind, milliseconds in times.items():
            print(
                f"  {kind:14}{milliseconds:8.3f} ms, error {errors[kind]:.1e} against f32; "
                f"Tile runs at {milliseconds / times['Tile']:.2f} of it",
                flush=True,
            )
        if settings.profiles:
            print(describe_kernels(graphs["Tile"]), flush=True)
        return is_right

    return finish


def measure(name: str, settings: Settings, ready: Barrier, turn: Lock) -> None:
    try:
        finish = prepare(name, settings)
        torch.cuda.synchronize()
    except Exception:  # noqa: BLE001
        print(f"{name}: FAILED\n{traceback.format_exc()}", flush=True)
        raise SystemExit(1) from None
    finally:
        ready.wait()
    with turn:
        raise SystemExit(0 if finish() else 1)


def measure_all(names: list[str], settings: Settings) -> bool:
    # The processes start before CUDA does, so they can share what is imported.
    context = multiprocessing.get_context("fork")
    shared = settings, context.Barrier(len(names)), context.Lock()
    processes = [context.Process(target=measure, args=(n, *shared)) for n in names]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    print(torch.cuda.get_device_name())
    return all(process.exitcode == 0 for process in processes)

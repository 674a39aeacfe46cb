"""Times cuTile kernels on the GPU with --tile-hoist and --tile-split-loops on and off.

cuTile's own two passes are off throughout. Each variant is first checked against PyTorch, on a
poisoned result. A time is the median over interleaved replays of a CUDA graph.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cuda.tile as ct
import cupy
import loop_kernels
import numpy as np
import torch

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test/support"))
from cutile_export import array, export  # type: ignore[import-not-found]

VARIANTS = {
    "neither": "hoist=false split-loops=false",
    "hoist": "split-loops=false",
    "split": "hoist=false",
    "both": "",
}
LAUNCHES_PER_GRAPH = 5
REPLAYS = 15
DTYPES = {torch.float16: ct.float16, torch.float32: ct.float32}


@dataclass
class Workload:
    name: str
    kernel: ct.kernel
    grid: tuple[int, ...]
    arrays: list[torch.Tensor]  # the last is the result
    constants: list[int]
    expected: torch.Tensor


def random(*shape: int) -> torch.Tensor:
    return torch.randn(shape, device="cuda", dtype=torch.float16)


def attention(heads: int = 64, length: int = 4096, width: int = 128) -> Workload:
    block = 128
    q, k, v = (random(heads, length, width) for _ in range(3))
    attend = torch.nn.functional.scaled_dot_product_attention
    return Workload(
        f"causal attention {heads}x{length}x{width}",
        loop_kernels.causal_attention,
        (length // block, heads),
        [q, k, v, torch.empty_like(q)],
        [block, width, False],
        attend(q[None], k[None], v[None], is_causal=True)[0],
    )


def row_sums(rows: int = 8192, columns: int = 16383) -> Workload:
    x = random(rows, columns + -columns % 8)[:, :columns]
    expected = x.sum(1, dtype=torch.float32)
    arrays = [x, torch.empty_like(expected)]
    name = f"row sums {rows}x{columns}"
    return Workload(name, loop_kernels.row_sums, (rows,), arrays, [2048], expected)


def scaled_rows(rows: int = 32768, width: int = 4096) -> Workload:
    x, logits = random(rows, width) * 1000, random(width).float()
    return Workload(
        f"softmax-scaled rows {rows}x{width}",
        loop_kernels.softmax_scaled_rows,
        (rows // 16,),
        [x, logits, torch.empty_like(x)],
        [width],
        (x * logits.softmax(0)).half(),
    )


def compile_cubin(tools: Path, bytecode: bytes, options: str, cubin: Path) -> Path:
    capability = "".join(map(str, torch.cuda.get_device_capability()))
    arch = "sm_90a" if capability == "90" else f"sm_{capability}"
    flags = [
        "--tile-to-cubin",
        f"--arch={arch}",
        f"--pipeline-options={options}",
        "-o",
        str(cubin),
    ]
    subprocess.run([str(tools / "tile-translate"), *flags], input=bytecode, check=True)
    return cubin


def make_launcher(workload: Workload, cubin: Path) -> Callable[[], None]:
    function = cupy.RawModule(path=str(cubin)).get_function(
        workload.kernel._pyfunc.__name__
    )
    arguments: list[np.generic] = []
    for tensor in workload.arrays:
        arguments += [
            np.uint64(tensor.data_ptr()),
            *map(np.int32, tensor.shape + tensor.stride()),
        ]

    def launch() -> None:
        with cupy.cuda.ExternalStream(torch.cuda.current_stream().cuda_stream):
            function(workload.grid, (1, 1, 1), tuple(arguments))

    return launch


def check_and_capture(
    workload: Workload, launch: Callable[[], None]
) -> torch.cuda.CUDAGraph:
    result = workload.arrays[-1].fill_(float("nan"))
    launch()
    torch.testing.assert_close(result, workload.expected, rtol=1e-2, atol=1e-2)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(LAUNCHES_PER_GRAPH):
            launch()
    return graph


def replay_microseconds(graph: torch.cuda.CUDAGraph) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / LAUNCHES_PER_GRAPH


def measure(workload: Workload, tools: Path) -> list[float]:
    parameters = [
        array(DTYPES[tensor.dtype], tensor.ndim) for tensor in workload.arrays
    ]
    with loop_kernels.without_cutile_loop_passes():
        bytecode = export(workload.kernel, *parameters, *workload.constants)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        paths = [Path(folder, f"{name}.cubin") for name in VARIANTS]
        cubins = pool.map(
            partial(compile_cubin, tools, bytecode), VARIANTS.values(), paths
        )
        # A launcher keeps its module loaded, which its graph needs.
        launchers = [make_launcher(workload, cubin) for cubin in cubins]
    graphs = [check_and_capture(workload, launch) for launch in launchers]
    rounds = [[replay_microseconds(graph) for graph in graphs] for _ in range(REPLAYS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--tools",
        type=Path,
        default=ROOT / "build/bin",
        help="the folder of tile-translate",
    )
    tools = parser.parse_args().tools
    torch.manual_seed(0)
    print(
        f"{torch.cuda.get_device_name()}: microseconds, and the gain over neither pass\n"
    )
    print(f"| Kernel | {' | '.join(VARIANTS)} |\n|---{'|---' * len(VARIANTS)}|")
    for make_workload in (row_sums, scaled_rows, attention):
        workload = make_workload()
        times = measure(workload, tools)
        cells = [f"{time:.0f} ({times[0] / time:.2f}x)" for time in times]
        print(f"| {workload.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

"""Times cuTile kernels on the GPU with --tile-hoist and --tile-split-loops on and off.

cuTile's own two passes are off throughout. Each variant is first checked against PyTorch, on a
poisoned result. A time is the median over interleaved replays of a CUDA graph.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import loop_kernels
import tile_mlir
import torch
from suite.compilers import ArrayType, Build, Ours, Specialisation
from suite.measure import between_events

VARIANTS = {
    "neither": "hoist=false split-loops=false",
    "hoist": "split-loops=false",
    "split": "hoist=false",
    "both": "",
}
LAUNCHES_PER_GRAPH = 5
REPLAYS = 15


@dataclass
class Workload:
    name: str
    kernel: str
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
        "causal_attention",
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
    return Workload(name, "row_sums", (rows,), arrays, [2048], expected)


def scaled_rows(rows: int = 32768, width: int = 4096) -> Workload:
    x, logits = random(rows, width) * 1000, random(width).float()
    return Workload(
        f"softmax-scaled rows {rows}x{width}",
        "softmax_scaled_rows",
        (rows // 16,),
        [x, logits, torch.empty_like(x)],
        [width],
        (x * logits.softmax(0)).half(),
    )


def array_type(tensor: torch.Tensor) -> ArrayType:
    vector = 16 // tensor.element_size()
    return ArrayType(
        str(tensor.dtype).removeprefix("torch."),
        tuple(1 if size % 16 else 16 for size in tensor.shape),
        tuple(1 if stride % vector else vector for stride in tensor.stride()),
    )


def compile_variants(workload: Workload, tools: Path, arch: str) -> list[Build]:
    parameters: tuple[ArrayType | int, ...] = (
        *map(array_type, workload.arrays),
        *workload.constants,
    )
    with loop_kernels.without_cutile_loop_passes():
        bytecode = Specialisation(
            "loop_kernels", workload.kernel, parameters, None
        ).export()
    compilers = [
        Ours(tools, arch, "portable", options) for options in VARIANTS.values()
    ]
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda compiler: compiler.compile(bytecode), compilers))


def make_launcher(workload: Workload, build: Build) -> Callable[[], None]:
    if build.error:
        sys.exit(f"{workload.name}: {build.error}")
    module = tile_mlir.Module(build.cubin)
    stream = tile_mlir.Device(0).create_stream(torch.cuda.current_stream().cuda_stream)
    config = tile_mlir.LaunchConfig(workload.grid, block=(1, 1, 1))
    arguments: list[int] = []
    for tensor in workload.arrays:
        arguments += [tensor.data_ptr(), *tensor.shape, *tensor.stride()]
    return lambda: tile_mlir.launch(
        stream, config, module.get_kernel(workload.kernel), *arguments
    )


def check_and_capture(
    workload: Workload, launch: Callable[[], None]
) -> torch.cuda.CUDAGraph:
    result = workload.arrays[-1].fill_(float("nan"))
    launch()
    torch.testing.assert_close(result, workload.expected, rtol=1e-2, atol=1e-2)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(
        graph, stream=torch.cuda.current_stream(), capture_error_mode="relaxed"
    ):
        for _ in range(LAUNCHES_PER_GRAPH):
            launch()
    return graph


def replay_microseconds(graph: torch.cuda.CUDAGraph) -> float:
    start, end = between_events(graph.replay)
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / LAUNCHES_PER_GRAPH


def measure(workload: Workload, tools: Path, arch: str) -> list[float]:
    # A launcher keeps its module loaded, which its graph needs.
    builds = compile_variants(workload, tools, arch)
    launchers = [make_launcher(workload, build) for build in builds]
    graphs = [check_and_capture(workload, launch) for launch in launchers]
    rounds = [[replay_microseconds(graph) for graph in graphs] for _ in range(REPLAYS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tools = Path(__file__).parents[1] / "build/bin"
    parser.add_argument(
        "--bin", type=Path, default=tools, help="the folder of the tools"
    )
    parser.add_argument("--arch", default="sm_90a")
    options = parser.parse_args()
    torch.cuda.set_stream(torch.cuda.Stream())
    torch.manual_seed(0)
    print(
        f"{torch.cuda.get_device_name()}: microseconds, and the gain over neither pass\n"
    )
    print(f"| Kernel | {' | '.join(VARIANTS)} |\n|---{'|---' * len(VARIANTS)}|")
    for make_workload in (row_sums, scaled_rows, attention):
        workload = make_workload()
        times = measure(workload, options.bin.resolve(), options.arch)
        cells = [f"{time:.0f} ({times[0] / time:.2f}x)" for time in times]
        print(f"| {workload.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

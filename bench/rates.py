"""Measures the rates and latencies of the compiler's cycle model, and prints each beside the
compiler's figure. Needs a GPU and NumPy, and takes a few seconds.

Each kernel repeats one thing in a loop, between two readings of the SM's clock. It runs with
two counts of trips, and the difference leaves out all that is not the loop.
"""

import argparse
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

sys.path.append(str(Path(__file__).resolve().parents[1] / "build/python"))
import tile_mlir

# The compiler's figures for sm_90, from lib/Support/Target.{h,cpp} and
# lib/Schedule/EstimateCycles.cpp. test/performance/test_rates.py fails if they differ.
FIGURES = {
    "wgmmaRate": 4096,
    "mmaSyncRate": 2560,
    "kSharedBytesPerCycle": 128,
    "kL2BytesPerCycle": 56,
    "kSpecialInterval": 8,
    "kLoadLatency": 600,
    "kBarrierLatency": 60,
    "kShuffleLatency": 25,
}
# The rest hold for every GPU.
FIGURES_OF_SM_90 = ("wgmmaRate", "mmaSyncRate")

# Far more than L1 holds, and a fraction of the L2 of an A100 or H100.
INPUT_BYTES = 8 << 20
# What a block stores, so that its loop is not removed.
RESULT_WORDS = 128 * 256
# A chain of loads takes steps of this many words, so that none finds its line in L1.
CHAIN_STEP = 128
# How many instructions a trip holds, where the loop's own would otherwise count.
REPEATS = 32
RUNS = 5


@dataclass(frozen=True)
class Probe:
    constant: str
    meaning: str
    warps: int
    # What the PTX of the loop must hold.
    instruction: str
    # The loop carries `%x` of this type, from `%first` in `before` to `%next` in `body`.
    carried: str
    before: str
    body: str
    # The figure, from the cycles of a trip.
    convert: Callable[[float], float]
    options: str = ""
    trips: int = 1024
    on_every_sm: bool = False
    empties_l2: bool = False


def load_tile(name: str, rows: int, columns: int, element: str, index: str) -> str:
    """Loads `%name` from the input, taken as a column of such tiles."""
    height = INPUT_BYTES // (int(element[1:]) // 8) // columns
    array = f"!tile.tensor_view<{height}x{columns}x{element}, strides=[{columns}, 1]>"
    tiles = f"!tile.partition_view<{rows}x{columns}, {array}>"
    return f"""
  %{name}_base = tile.ptr_to_ptr %input : !tile.ptr<i32> -> !tile.ptr<{element}>
  %{name}_aligned = tile.assume div_by<16>, %{name}_base : !tile.ptr<{element}>
  %{name}_array = tile.make_tensor_view %{name}_aligned : {array}
  %{name}_tiles = tile.make_partition_view %{name}_array : {tiles}
  %{name}, %{name}_token = tile.load_view_tko weak %{name}_tiles[{index}, %zero]
      : {tiles}[i32, i32] -> tensor<{rows}x{columns}x{element}>"""


def store_tile(name: str, tile: str, base: str, index: str) -> str:
    """Stores `%name`, of the type `tile`, as one of a column of such tiles at `base`."""
    rows, columns, element = tile.removeprefix("tensor<").removesuffix(">").split("x")
    array = f"!tile.tensor_view<?x{columns}x{element}, strides=[{columns}, 1]>"
    tiles = f"!tile.partition_view<{rows}x{columns}, {array}>"
    return f"""
  %{name}_array = tile.make_tensor_view {base} shape(%many : i32) : {array}
  %{name}_tiles = tile.make_partition_view %{name}_array : {tiles}
  tile.store_view_tko weak %{name}, %{name}_tiles[{index}, %zero] : {tile}, {tiles}[i32, i32]"""


def write_kernel(probe: Probe, has_clock: bool = True) -> str:
    """The simulator has no clock, and gets zeros instead."""
    # One reading for each thread, since warps do not end together.
    times = f"tensor<1x{32 * probe.warps}xi64>"
    clock = f'tile.inline_ptx "mov.u64 $0, %clock64;"() : () -> {times}'
    if not has_clock:
        clock = f"arith.constant dense<0> : {times}"
    element = probe.carried.removesuffix(">").rpartition("x")[2]
    return f"""
tile.entry @probe(%input: !tile.ptr<i32>, %results: !tile.ptr<i32>, %starts: !tile.ptr<i64>,
                  %ends: !tile.ptr<i64>, %trips: i32) {{
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %many = arith.constant {1 << 20} : i32
  %block, %unused:2 = tile.get_tile_block_id
  %out = tile.ptr_to_ptr %results : !tile.ptr<i32> -> !tile.ptr<{element}>
  %start = {clock}
  {store_tile("start", times, "%starts", "%block")}
  {probe.before}
  %last = scf.for %trip = %zero to %trips step %one iter_args(%x = %first) -> {probe.carried} : i32 {{
    {probe.body}
    scf.yield %next : {probe.carried}
  }}
  {store_tile("last", probe.carried, "%out", "%block")}
  %end = {clock}
  {store_tile("end", times, "%ends", "%block")}
  tile.return
}}
"""


def probe_mma(
    constant: str, instruction: str, shape: tuple[int, int, int], options: str
) -> Probe:
    m, n, k = shape
    total = f"tensor<{m}x{n}xf32>"
    return Probe(
        constant,
        "results times bytes of depth a cycle, f16",
        8,
        instruction,
        total,
        load_tile("a", m, k, "f16", "%zero")
        + load_tile("b", k, n, "f16", "%one")
        + f"\n  %first = arith.constant dense<0.0> : {total}",
        f"%next = tile.mmaf %a, %b, %x : tensor<{m}x{k}xf16>, tensor<{k}x{n}xf16>, {total}",
        lambda cycles: m * n * 2 * k / cycles,
        options,
    )


def probe_ptx(
    constant: str,
    meaning: str,
    warps: int,
    lines: list[str],
    convert: Callable[[float], float],
) -> Probe:
    """Every thread runs the `lines`, of which the last starts with what is timed. `$0` is carried."""
    each = f"tensor<1x{32 * warps}xi32>"
    ptx = " ".join(["{", "mov.b32 $0, $1;", *lines, "}"])
    return Probe(
        constant,
        meaning,
        warps,
        lines[-1].split()[0],
        each,
        f"""%numbers = tile.iota : tensor<{32 * warps}xi32>
  %first = tile.reshape %numbers : tensor<{32 * warps}xi32> -> {each}""",
        f'%next = tile.inline_ptx "{ptx}"(%x) : ({each}) -> {each}',
        convert,
    )


def probe_shared_memory() -> Probe:
    warps = 16
    lines = [
        f".shared .align 16 .b8 words[{512 * REPEATS}];",
        ".reg .b32 place, lane, v<4>;",
        "mov.u32 place, words; mov.u32 lane, %laneid; mad.lo.u32 place, lane, 16, place;",
        # ptxas drops a load whose words are not used, even a volatile one.
        *(
            f"ld.volatile.shared.v4.b32 {{v0, v1, v2, v3}}, [place+{512 * number}]; "
            "lop3.b32 $0, $0, v0, v1, 0x96; lop3.b32 $0, $0, v2, v3, 0x96;"
            for number in range(REPEATS)
        ),
    ]
    return probe_ptx(
        "kSharedBytesPerCycle",
        "bytes a cycle, in loads of 16",
        warps,
        lines,
        lambda cycles: warps * 512 * REPEATS / cycles,
    )


def probe_l2(on_every_sm: bool) -> Probe:
    # With less in flight, this would time the latency.
    rows, columns = 64, 256
    tile, tile_bytes = f"tensor<{rows}x{columns}xf32>", 4 * rows * columns
    return Probe(
        "kL2BytesPerCycle",
        "bytes a cycle for an SM, " + ("when all load" if on_every_sm else "alone"),
        16,
        "add.rn.f32",
        tile,
        f"""%first = arith.constant dense<0.0> : {tile}
  %mask = arith.constant {INPUT_BYTES // tile_bytes - 1} : i32""",
        f"""%shifted = arith.addi %trip, %block : i32
    %place = arith.andi %shifted, %mask : i32
    {load_tile("part", rows, columns, "f32", "%place")}
    %next = arith.addf %x, %part : {tile}""",
        lambda cycles: tile_bytes / cycles,
        on_every_sm=on_every_sm,
    )


def probe_special_functions() -> Probe:
    warps, tile = 16, f"tensor<{REPEATS}x512xf32>"
    return Probe(
        "kSpecialInterval",
        "cycles between two warps' exp2, in a quarter of an SM",
        warps,
        "ex2.approx",
        tile,
        load_tile("first", REPEATS, 512, "f32", "%zero"),
        f"%next = tile.exp2 %x flush_to_zero : {tile}",
        lambda cycles: cycles / (REPEATS * warps / 4),
    )


def probe_load_latency(empties_l2: bool) -> Probe:
    """Each word of the input holds the number of the word to load next."""
    words, pointers = "tensor<1x32xi32>", "tensor<1x32x!tile.ptr<i32>>"
    return Probe(
        "kLoadLatency",
        "cycles of a load from " + ("DRAM" if empties_l2 else "L2"),
        1,
        "ld.global",
        words,
        f"""%first = arith.constant dense<0> : {words}
  %base = tile.reshape %input : !tile.ptr<i32> -> tensor<1x1x!tile.ptr<i32>>
  %bases = tile.broadcast %base : tensor<1x1x!tile.ptr<i32>> -> {pointers}""",
        f"""%places = tile.offset %bases, %x : {pointers}, {words}
    %next, %token = tile.load_ptr_tko weak %places : {pointers}""",
        lambda cycles: cycles,
        empties_l2=empties_l2,
    )


def list_probes(arch: str) -> list[Probe]:
    wgmma = probe_mma("wgmmaRate", "wgmma.mma_async", (128, 256, 128), "")
    return [
        *([wgmma] if arch == "sm_90" else []),
        probe_mma("mmaSyncRate", "mma.sync", (128, 128, 32), "wgmma=false"),
        probe_shared_memory(),
        probe_l2(on_every_sm=False),
        probe_l2(on_every_sm=True),
        probe_special_functions(),
        probe_load_latency(empties_l2=False),
        probe_load_latency(empties_l2=True),
        probe_ptx(
            "kBarrierLatency",
            "cycles of a barrier of 8 warps",
            8,
            ["bar.sync 0;"] * REPEATS,
            lambda cycles: cycles / REPEATS,
        ),
        probe_ptx(
            "kShuffleLatency",
            "cycles of a shuffle",
            1,
            # Its lane depends on the last result, so that ptxas cannot merge two.
            ["shfl.sync.idx.b32 $0, $0, $0, 31, -1;"] * REPEATS,
            lambda cycles: cycles / REPEATS,
        ),
    ]


def compile_probe(
    probe: Probe, arch: str, has_clock: bool = True
) -> tile_mlir.Compiled:
    return tile_mlir.compile(
        write_kernel(probe, has_clock),
        arch,
        abi="native",
        pipeline_options=f"warps={probe.warps} occupancy=1 map-grid=false {probe.options}",
        cache=False,
    )


def make_input() -> NDArray[np.int32]:
    count = INPUT_BYTES // 4
    return (np.arange(count, dtype=np.int32) + CHAIN_STEP) % count


def measure(
    probe: Probe, compiled: tile_mlir.Compiled, device: tile_mlir.Device
) -> float:
    """The cycles of one trip."""
    stream = device.default_stream
    blocks = device.multiprocessor_count if probe.on_every_sm else 1
    times = np.zeros((2, blocks, 32 * probe.warps), np.int64)
    words, results, starts, ends, flush = (
        device.allocate(size)
        for size in (
            INPUT_BYTES,
            4 * RESULT_WORDS * blocks,
            times[0].nbytes,
            times[1].nbytes,
            4 * device.l2_cache_size if probe.empties_l2 else 0,
        )
    )
    words.copy_from(make_input().data, stream)

    def run(trips: int) -> float:
        flush.fill(0, stream)
        compiled.launch(blocks, words, results, starts, ends, trips, stream=stream)
        starts.copy_to(times[0].data, stream)
        ends.copy_to(times[1].data, stream)
        return float(np.median(times[1].max(1) - times[0].min(1)))

    run(2 * probe.trips)
    differences = [run(2 * probe.trips) - run(probe.trips) for _ in range(RUNS)]
    return statistics.median(differences) / probe.trips


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    try:
        device = tile_mlir.Device()
    except tile_mlir.NoDeviceError as error:
        sys.exit(f"rates.py needs a GPU: {error}")
    arch = "sm_{}{}".format(*device.compute_capability)
    probes = list_probes(arch)
    with ThreadPoolExecutor() as pool:
        kernels = list(pool.map(lambda probe: compile_probe(probe, arch), probes))
    print(f"{device.name}, {arch}\n")
    if device.l2_cache_size < 2 * INPUT_BYTES:
        print("L2 is too small for the input, so its rates are partly DRAM's.\n")
    print("| Constant | What | Compiler | Measured |\n|---|---|---|---|")
    for probe, compiled in zip(probes, kernels, strict=True):
        is_known = arch == "sm_90" or probe.constant not in FIGURES_OF_SM_90
        figure = FIGURES[probe.constant] if is_known else "see Target.cpp"
        measured = probe.convert(measure(probe, compiled, device))
        print(
            f"| `{probe.constant}` | {probe.meaning} | {figure} | {measured:.1f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()

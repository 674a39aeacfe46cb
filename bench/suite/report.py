"""Tables of the results. A ratio is a rival's time over ours, so above 1 we are faster."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from . import long_rows, quantised
from .catalogue import all_workloads
from .compilers import Build
from .trials import PEERS, Trial
from .workload import Workload

RIVALS = ("library", "tileiras", "triton")
TUNED = ("streaming", "gemm", "product", "attention", "short attention")
RUNNER_UP = "runner-up-"
COMPILE_TIME_TARGET, COMPILE_MEGABYTES_TARGET = 0.6, 500


@dataclass(frozen=True)
class Row:
    workload: Workload
    # For each contender: its fastest right trial, or else its first.
    best: Mapping[str, Trial]

    def time(self, contender: str) -> float | None:
        trial = self.best.get(contender)
        return median(trial.microseconds) if trial and trial.microseconds else None

    def ratio(self, contender: str, rivals: Sequence[str]) -> float | None:
        """Against the fastest of `rivals`."""
        ours, theirs = self.time(contender), [x for x in map(self.time, rivals) if x]
        return min(theirs) / ours if ours and theirs else None

    def rate(self, contender: str) -> str:
        """In TFLOP/s, or in TB/s for a workload that memory limits."""
        time, work = self.time(contender), self.workload
        if time:
            tera = (work.operations or work.size_bytes) / time / 1e6
            return f"{tera:.0f}" if tera >= 10 else f"{tera:.2f}"
        trial = self.best.get(contender)
        return (
            trial.failure.split(":")[0].replace("does not compile", "no cubin")
            if trial
            else "-"
        )


def make_rows(workloads: Iterable[Workload], trials: list[Trial]) -> list[Row]:
    def time(trial: Trial) -> float:
        return median(trial.microseconds) if trial.microseconds else float("inf")

    rows = []
    for workload in workloads:
        best: dict[str, Trial] = {}
        for trial in sorted(
            (x for x in trials if x.workload == workload.name), key=time
        ):
            best.setdefault(trial.contender, trial)
        rows.append(Row(workload, best))
    return rows


@dataclass(frozen=True)
class Target:
    title: str
    rivals: tuple[str, ...]
    # Groups or names of workloads.
    covers: tuple[str, ...]
    portable: float
    native: float
    is_for_each: bool = False
    # A workload whose time under the same contender stands in for the rivals'.
    baseline: str = ""


TARGETS: tuple[Target, ...] = (
    Target(
        "add and softmax / copy, each", ("copy",), ("add", "softmax-4k"), 0.9, 0.9, True
    ),
    Target("GEMM 4096 and 8192 / cuBLAS, each", ("library",), ("gemm",), 0.92, 1, True),
    Target("other GEMMs / cuBLAS, mean", ("library",), ("product",), 0.85, 0.95),
    Target(
        "attention 8k / cuDNN, each", ("library",), ("attention",), 0.88, 0.92, True
    ),
    Target(
        "streaming and rows / best peer, each", RIVALS, ("streaming",), 0.97, 0.97, True
    ),
    Target("suite / tileiras, mean", ("tileiras",), TUNED, 1.1, 1.15),
    Target("suite / tileiras, each", ("tileiras",), TUNED, 0.9, 0.9, True),
    Target("suite / Triton, mean", ("triton",), TUNED, 1.03, 1.08),
    Target(
        "causal mask / split in the source",
        (),
        ("attn-8k-d128-causal",),
        0.98,
        0.98,
        baseline="attn-8k-d128-split",
    ),
)


MMA_SYNC_TARGETS = (
    Target("GEMM 4096 and 8192 / Triton, mean", ("triton",), ("gemm",), 1, 1),
    Target("attention 8k / Triton, mean", ("triton",), ("attention",), 1, 1),
    Target("attention 1k / Triton, mean", ("triton",), ("short attention",), 1, 1),
)


def model_target(title: str, rival: str, covers: str, goal: float) -> Target:
    return Target(title, (rival,), (covers,), goal, goal, is_for_each=True)


def against_bf16(title: str, name: str) -> Target:
    return Target(title, (), (name,), 1.35, 1.35, baseline=quantised.BF16_ATTENTION)


MODEL_TARGETS = (
    model_target("attention backward / cuDNN, each", "library", "backward", 0.95),
    against_bf16("fp8 attention / our bf16", "attn-fp8"),
    against_bf16("fp8 attention, V transposed / our bf16", "attn-fp8-vt"),
    model_target("paged decode / copy, each", "copy", "decode", 0.85),
    model_target("fp8 with block scales / cuBLAS", "library", "block scales", 0.95),
    model_target("grouped GEMM / PyTorch, each", "library", "experts", 1.05),
    model_target("4-bit weights / bf16 cuBLAS, each", "library", "four bits", 3),
    model_target("rows and gradients / copy, each", "copy", long_rows.GROUP, 0.9),
    model_target("softmax, a row a block / Triton", "triton", long_rows.ONE_ROW, 1),
)


def judge(target: Target, rows: list[Row], contender: str, abi: str) -> str:
    """A target is met only if every workload that it covers was measured."""
    covered = [
        x.name
        for x in all_workloads().values()
        if {x.group, x.name} & set(target.covers)
    ]
    times = {x.workload.name: x.time(contender) for x in rows}

    def ratio_of(row: Row) -> float | None:
        ours, baseline = row.time(contender), times.get(target.baseline)
        if ours and baseline:
            return baseline / ours
        return row.ratio(contender, target.rivals)

    found = (ratio_of(x) for x in rows if x.workload.name in covered)
    ratios = [ratio for ratio in found if ratio]
    if not ratios:
        return "-"
    mean, goal = geometric_mean(ratios), getattr(target, abi)
    figure = min(ratios) if target.is_for_each else mean
    text = f"{figure:.2f} (mean {mean:.2f})" if target.is_for_each else f"{figure:.2f}"
    if len(ratios) < len(covered):
        return f"{text}, {len(ratios)} of {len(covered)} rows"
    return f"{text} {'met' if figure >= goal else 'MISSED'}"


def target_table(
    rows: list[Row], ours: Mapping[str, str], targets: Sequence[Target] = TARGETS
) -> list[list[str]]:
    """`ours` gives the calling convention of each of our columns."""
    table = [["target", "portable, native", *ours]]
    for target in targets:
        verdicts = [judge(target, rows, name, abi) for name, abi in ours.items()]
        table.append(
            [target.title, f"{target.portable:.2f}, {target.native:.2f}", *verdicts]
        )
    return table


def result_table(rows: list[Row], ours: Sequence[str]) -> list[list[str]]:
    """Every contender's rate, with ratios and tile sizes for our first two columns."""
    peers = [peer for peer in PEERS if any(peer in row.best for row in rows)]
    rivals = [rival for rival in (*RIVALS, "copy") if rival in peers]
    leaders = ours[:2]
    table = [["workload", "us", *ours, *peers, *(f"/{x}" for x in rivals), "tile"]]
    for row in rows:
        timed = [name for name in leaders if row.time(name)]
        cells = [row.workload.name, f"{row.time(timed[-1]):.1f}" if timed else "-"]
        cells += [row.rate(name) for name in (*ours, *peers)]
        for rival in rivals:
            ratios = (row.ratio(name, [rival]) for name in leaders)
            cells.append(" ".join(f"{x:.2f}" if x else "-" for x in ratios))
        table.append(
            [*cells, " ".join(dict.fromkeys(row.best[x].setting for x in timed))]
        )
    return table


def as_text(table: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join(" ".join(map(str.ljust, row, widths)).rstrip() for row in table)


def as_markdown(table: list[list[str]]) -> str:
    rows = [table[0], ["---"] * len(table[0]), *table[1:]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def failures(trials: list[Trial]) -> list[str]:
    """A line for each reason."""
    by_reason: dict[str, list[str]] = {}
    for trial in trials:
        if trial.failure:
            name = f"{trial.workload} {trial.contender} {trial.setting}".strip()
            by_reason.setdefault(trial.failure, []).append(name)
    return [
        f"{names[0]}{f' and {len(names) - 1} more' if names[1:] else ''}: {reason}"
        for reason, names in by_reason.items()
    ]


def resources(build: Build) -> dict[str, int]:
    """What our compiler's remarks say that a kernel uses."""
    patterns = {
        "registers": r"(\d+) registers a thread",
        "shared_bytes": r"uses (\d+) bytes of shared memory",
        "spill_bytes": r"(\d+) bytes of spill stores",
    }
    found = {name: re.search(pattern, build.log) for name, pattern in patterns.items()}
    return {name: int(x[1]) if x else 0 for name, x in found.items()}


def judge_search(trials: list[Trial], contender: str) -> str:
    """Each schedule's estimated and measured time, over those of the one chosen."""

    def estimate(trial: Trial) -> int:
        logs = "".join(build.log for build in trial.builds)
        return sum(map(int, re.findall(r"takes about (\d+) cycles", logs))) or 1

    timed: dict[tuple[str, str], list[Trial]] = {}
    for trial in trials:
        if trial.microseconds and trial.contender.startswith((contender, RUNNER_UP)):
            timed.setdefault((trial.workload, trial.setting), []).append(trial)
    table, losses = [["workload", "tile", "us", "estimated/measured"]], []
    for (name, setting), (chosen, *others) in timed.items():
        if chosen.contender == contender and others:
            time = median(chosen.microseconds)
            ratios = [
                (estimate(x) / estimate(chosen), median(x.microseconds) / time)
                for x in others
            ]
            table.append(
                [
                    name,
                    setting,
                    f"{time:.1f}",
                    " ".join(f"{a:.2f}/{b:.2f}" for a, b in ratios),
                ]
            )
            losses.append(1 / min(1, *(measured for _, measured in ratios)))
    close = sum(loss <= 1.05 for loss in losses)
    return (
        f"{as_text(table)}\nThe chosen schedule is within 5% of the best on {close} of"
        f" {len(losses)} kernels; the worst takes {max(losses, default=1):.2f} times as long."
    )


def compile_times(trials: list[Trial], contender: str) -> str:
    """Processor time from bytecode to cubin, over the distinct kernels that compile."""

    def builds_of(name: str) -> dict[tuple[str, int, int], Build]:
        return {
            (trial.workload, trial.index, call): build
            for trial in trials
            for call, build in enumerate(trial.builds)
            if trial.contender == name and build.cubin
        }

    ours = {
        build.cubin: (key, build) for key, build in builds_of(contender).items()
    }.values()
    if not ours:
        return ""
    seconds = [build.cpu_seconds for _, build in ours]
    text = (
        f"Compiling {len(ours)} kernels ({contender}): geometric mean {geometric_mean(seconds):.2f} s,"
        f" longest {max(seconds):.2f} s, peak {max(x.peak_megabytes for _, x in ours):.0f} MB"
        f" (target {COMPILE_MEGABYTES_TARGET})."
    )
    theirs = builds_of("tileiras")
    pairs = [(x, theirs[key]) for key, x in ours if key in theirs]
    if pairs and all(x.processor == y.processor for x, y in pairs):
        mean = geometric_mean(y.cpu_seconds for _, y in pairs)
        ratio = geometric_mean(x.cpu_seconds / y.cpu_seconds for x, y in pairs)
        text += f" tileiras {mean:.2f} s: ours takes {ratio:.2f} of it (target {COMPILE_TIME_TARGET})."
    elif pairs:
        text += " tileiras ran on another processor."
    return text


def write_json(path: Path, setup: Mapping[str, object], trials: list[Trial]) -> None:
    records = [
        {
            "workload": trial.workload,
            "contender": trial.contender,
            "setting": trial.setting,
            "median_us": round(median(trial.microseconds), 2)
            if trial.microseconds
            else None,
            "failure": trial.failure,
            "error": trial.error,
            "rounds_us": [round(each, 2) for each in trial.microseconds],
            "builds": [resources(build) | build.record() for build in trial.builds],
        }
        for trial in trials
    ]
    partial = path.with_suffix(".part")
    partial.write_text(json.dumps({**setup, "trials": records}))
    partial.replace(path)

"""Times tile kernels against NVIDIA's tileiras, Triton and the libraries; see docs/benchmarks.md.

Exits with 1 if one of our kernels does not compile, is wrong or faults. A missed target is only
reported.
"""

import argparse
import importlib.metadata
import importlib.util
import os
import re
import sys
import time
from dataclasses import replace
from pathlib import Path

from suite import chart, report, supervisor
from suite.catalogue import workloads_of
from suite.compilers import Nvidia, Ours
from suite.trials import PEERS, Trial, prepare_trials

BUILD = Path(__file__).resolve().parent.parent / "build"
CONVENTIONS = ("portable", "native")
CONTENDERS = (*CONVENTIONS, *PEERS)
HOPPER = 90
# For the code of other GPUs on Hopper: our target and options, and Triton's environment.
MMA_SYNC_CODE = {
    "sm_80": ("sm_80", "", {"TRITON_OVERRIDE_ARCH": "sm80"}),
    "tma": ("sm_90a", "wgmma=false", {"DISABLE_MMA_V3": "1"}),
}
MMA_SYNC_WORKLOADS = r"gemm|int8|tf32|attn-\dk-d\d+(-causal)?$"
MAX_FAILURES_SHOWN = 15
LEGEND = (
    "Rates are TB/s where memory is the limit, else TFLOP/s. A ratio is the peer's time over "
    "ours, for each of our first two columns; us is the second one's time."
)


def parse_variant(text: str) -> tuple[str, str, str]:
    parts = re.fullmatch(r"([\w.-]+)=(portable|native)(?::(.*))?", text)
    if not parts or parts[1] in CONTENDERS:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not like 'NEW_NAME=native:warps=8 stages=3'"
        )
    return parts[1], parts[2], parts[3] or ""


def parse_contenders(text: str) -> list[str]:
    names = text.split(",")
    if unknown := [name for name in names if name not in CONTENDERS]:
        raise argparse.ArgumentTypeError(
            f"'{unknown[0]}' is none of {', '.join(CONTENDERS)}"
        )
    return names


def parse_pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"'{text}': {error}") from error


def absolute(text: str) -> Path:
    return Path(text).absolute()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--bin", type=absolute, default=BUILD / "bin", help="tile-translate's folder")
    add(
        "--out",
        type=absolute,
        default=BUILD / "bench/results",
        help="where the results go",
    )
    add(
        "--only",
        type=parse_pattern,
        default="",
        metavar="REGEX",
        help="picks workloads by name",
    )
    parser.set_defaults(set="suite")
    sets = parser.add_mutually_exclusive_group()
    for name, what in (
        ("wordings", "the kernels as others write them"),
        ("models", "the harder kernels of language models"),
    ):
        sets.add_argument(
            f"--{name}",
            action="store_const",
            const=name,
            dest="set",
            help=f"runs {what}, not the suite",
        )
    sets.add_argument(
        "--mma-sync",
        choices=MMA_SYNC_CODE,
        help="times GEMM and attention against Triton with no wgmma: in the code of "
        "sm_80, or with TMA as on Blackwell",
    )
    add(
        "--contenders",
        type=parse_contenders,
        default=",".join(CONTENDERS),
        help="%(default)s",
    )
    add(
        "--variant",
        type=parse_variant,
        action="append",
        default=[],
        metavar="NAME=ABI:PIPELINE_OPTIONS",
        help="adds a column for our compiler with these options; may be repeated",
    )
    add(
        "--runners-up",
        type=int,
        default=0,
        metavar="N",
        help="also times so many of the schedules that lost, and judges the search",
    )
    add(
        "--tileiras",
        type=absolute,
        metavar="PROGRAM",
        help="NVIDIA's compiler, 13.3 or later; keep it in an environment of its own, "
        "as cuTile prefers an installed one to PATH",
    )
    add(
        "--tileiras-cubins",
        type=absolute,
        default=BUILD / "bench/tileiras",
        metavar="DIR",
        help="keeps its cubins, so that a machine without it can time them",
    )
    add("--compile-only", action="store_true", help="compiles for Hopper; needs no GPU")
    add(
        "--seconds",
        type=float,
        default=float("inf"),
        help="skips what is left after this time",
    )
    return parser.parse_args()


def find_device() -> tuple[str, int]:
    """The GPU's name and compute capability. Exits if there is no way to measure."""
    sys.path.append(str(BUILD / "python"))
    advice = "With no GPU, --compile-only measures compile times."
    try:
        import tile_mlir
    except ImportError as error:
        sys.exit(
            f"run.py: {error}: run make, or put the package on PYTHONPATH. {advice}"
        )
    try:
        device = tile_mlir.Device(0)
    except tile_mlir.NoDeviceError as error:
        sys.exit(f"run.py: there is no GPU to measure on: {error}\n{advice}")
    if not importlib.util.find_spec("torch"):
        sys.exit(
            f"run.py: measuring needs PyTorch: {sys.executable} -m pip install torch"
        )
    major, minor = device.compute_capability
    return device.name, 10 * major + minor


def available_peers(options: argparse.Namespace) -> list[str]:
    missing = {}
    if not importlib.util.find_spec("triton"):
        missing["triton"] = "it is not installed"
    if not options.tileiras and not options.tileiras_cubins.is_dir():
        missing["tileiras"] = "give --tileiras or --tileiras-cubins"
    peers = [peer for peer in PEERS if peer in options.contenders]
    for peer in set(peers) & set(missing):
        print(f"Leaving out {peer}: {missing[peer]}.")
    return [peer for peer in peers if peer not in missing]


def print_failures(trials: list[Trial]) -> None:
    lines = report.failures(trials)
    for line in lines[:MAX_FAILURES_SHOWN]:
        print(line[:240])
    if lines[MAX_FAILURES_SHOWN:]:
        print(
            f"results.json has {len(lines) - MAX_FAILURES_SHOWN} more kinds of failure."
        )


def publish(
    rows: list[report.Row],
    ours: dict[str, str],
    targets: tuple[report.Target, ...],
    device: str,
    compile_times: str,
    out: Path,
) -> None:
    tables = (
        report.result_table(rows, list(ours)),
        report.target_table(rows, ours, targets),
    )
    heading = f"{device}. {LEGEND}"
    page = [heading, *map(report.as_markdown, tables), compile_times]
    (out / "results.md").write_text("\n\n".join(page) + "\n")
    (out / "results.svg").write_text(chart.draw(rows, device))
    print(heading, *map(report.as_text, tables), sep="\n")


def main() -> int:
    started = time.monotonic()
    options = parse_arguments()
    offered = workloads_of(options.set)
    if options.mma_sync:
        offered = {k: x for k, x in offered.items() if re.match(MMA_SYNC_WORKLOADS, k)}
        options.contenders = set(options.contenders) - {"tileiras", "library"}
        os.environ.update(MMA_SYNC_CODE[options.mma_sync][2])
    workloads = {name: x for name, x in offered.items() if options.only.search(name)}
    if not workloads:
        sys.exit(f"run.py: --only matches none of: {' '.join(offered)}")
    for program in (options.bin / "tile-translate", options.tileiras):
        if program and not os.access(program, os.X_OK):
            sys.exit(f"run.py: there is no program {program}")
    device, capability = ("no GPU", HOPPER) if options.compile_only else find_device()
    arch = f"sm_{capability}{'a' if capability == HOPPER else ''}"
    if not options.compile_only:
        supervisor.preload_pytorch()

    columns = [
        (abi, abi, "") for abi in CONVENTIONS if abi in options.contenders
    ] + options.variant
    ours = {name: Ours(options.bin, arch, abi, flags) for name, abi, flags in columns}
    targets: tuple[report.Target, ...]
    targets = report.MODEL_TARGETS if options.set == "models" else report.TARGETS
    if options.mma_sync:
        code, switch, _ = MMA_SYNC_CODE[options.mma_sync]
        targets = report.MMA_SYNC_TARGETS
        for name, x in ours.items():
            flags = f"{switch} {x.options}".strip()
            ours[name] = replace(x, arch=code, card=arch, options=flags)
    peers = available_peers(options)
    compilers: dict[str, Ours | Nvidia] = dict(ours)
    if ours:
        first = next(iter(ours.values()))
        for place in range(1, options.runners_up + 1):
            compilers[f"{report.RUNNER_UP}{place}"] = replace(first, runner_up=place)
    if "tileiras" in peers:
        compilers["tileiras"] = Nvidia(options.tileiras, options.tileiras_cubins, arch)
    options.out.mkdir(parents=True, exist_ok=True)
    trials = prepare_trials(
        list(workloads.values()), compilers, peers, capability, not options.compile_only
    )
    print(
        f"Prepared {len(trials)} trials in {time.monotonic() - started:.0f} s.",
        flush=True,
    )

    packages = [x for x in ("torch", "triton") if importlib.util.find_spec(x)]
    setup = {
        "device": device,
        "versions": {name: importlib.metadata.version(name) for name in packages},
        "flags": {name: compiler.flags() for name, compiler in ours.items()},
    }

    def save() -> None:
        report.write_json(options.out / "results.json", setup, trials)

    if not options.compile_only:
        try:
            supervisor.supervise(trials, workloads, started + options.seconds, save)
        except supervisor.CannotMeasure as error:
            print(f"run.py: cannot use the GPU: {error}", file=sys.stderr)
            for trial in trials:
                if trial.is_pending:
                    trial.failure = "fails: cannot use the GPU"
    save()
    print_failures(trials)
    compile_times = report.compile_times(trials, next(iter(ours), ""))
    if not options.compile_only:
        rows = report.make_rows(workloads.values(), trials)
        publish(
            rows,
            {name: x.abi for name, x in ours.items()},
            targets,
            device,
            compile_times,
            options.out,
        )
    if ours and options.runners_up and not options.compile_only:
        verdict = report.judge_search(trials, next(iter(ours)))
        (options.out / "search.txt").write_text(verdict + "\n")
        print(verdict.splitlines()[-1])
    print(compile_times)
    print(f"Took {time.monotonic() - started:.0f} s. The results are in {options.out}.")
    failures = [x.failure for x in trials if x.contender in ours and x.failure]
    return 1 if any(not failure.startswith("skipped") for failure in failures) else 0


if __name__ == "__main__":
    sys.exit(main())

"""Runs many seeds, and writes a summary and the failing programs into one archive.

Beside summary.txt, the archive holds for each failure SEED.mlir, with its flags and its error, and
SEED.json, with its decisions. SEED-small.* are the same, shrunk, and SEED-small/DEVICE/ has their
arguments, results and a run.sh. An interrupted run writes its archive too.

What a steered seed means depends on timing unless --jobs is 1, so repeat a failure with --replay.
With --steer 0, a program depends on its seed alone. TILE_BIN names another folder of tools.
"""

import argparse
import contextlib
import multiprocessing
import os
import shutil
import signal
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from execution.conftest import gpu_architecture
from execution.device import Runner

from .assembly import Assemblies
from .case import Case, shrink
from .runners import CHECKS, SANITIZER, SanitizedRunner
from .steering import Journal, Steering

# How long the programs that are under way at the time limit may go on.
GRACE_SECONDS = 10
UNFINISHED = "still running when stopped"


def keep(case, failure, stem):
    stem.with_suffix(".mlir").write_text(case.describe(failure))
    stem.with_suffix(".json").write_text(case.recipe())


def keep_small(case, failure, folder, runner):
    keep(case, failure, folder)
    folder.mkdir()
    case.run(folder, runner)
    for script in folder.glob("*/run.sh"):
        script.write_text(script.read_text().replace(str(script.parent), "."))


def take_seeds(taken, options, deadline):
    """Each process takes the next seed when it is free, so that a slow one holds up no others."""
    while time.monotonic() < deadline:
        with taken.get_lock():
            number, taken.value = taken.value, taken.value + 1
        if number >= options.count:
            return
        yield options.first + number


def run_share(options, folder, job, taken, deadline):
    """Writes two lines to its log for each seed: the seed, and then the kind of failure or "ok"."""
    os.setpgrp()
    work, kinds = folder / f"job{job}", set()
    work.mkdir()
    runner = Runner(work / "stderr", options.step_seconds)
    if options.sanitizer:
        runner = SanitizedRunner(runner.log, options.step_seconds, options.sanitizer)
    forced = {name: getattr(options, name) for name in ("arch", "tcgen05", "assembles")}
    steering, journal = Steering(options.steer), Journal(folder / "journal")
    with (work / "log").open("w", buffering=1) as log:
        for seed in take_seeds(taken, options, deadline):
            print(seed, file=log)
            journal.teach(steering)
            if options.replay:
                case, aim = options.replay, None
            else:
                case, aim = steering.make_case(
                    seed, options.device, in_order=options.in_order, forced=forced
                )
            # Written first, since a steered program that never ends could not be made again.
            recipe = folder / f"fuzz/{seed}.json"
            recipe.write_text(case.recipe())
            failure = case.run(work, runner)
            print(failure.kind if failure else "ok", file=log)
            verdict = {"seed": seed, "assembly": case.assembly}
            journal.write(steering.record(case, aim) | verdict)
            if not failure:
                recipe.unlink()
                continue
            print(f"seed {seed}: {failure.kind}", flush=True)
            keep(case, failure, folder / f"fuzz/{seed}")
            if (
                options.shrink_seconds
                and failure.kind not in kinds
                and "time limit" not in failure.kind
            ):
                kinds.add(failure.kind)
                until = min(deadline, time.monotonic() + options.shrink_seconds)
                small = shrink(case, failure, lambda x: x.run(work, runner), until)
                keep_small(*small, folder / f"fuzz/{seed}-small", runner)
    runner.close()


def run_all(options, folder):
    """The outcome of each seed that started. One that hangs cannot hold up the rest."""
    deadline = time.monotonic() + options.seconds
    taken = multiprocessing.Value("q", 0)
    workers = [
        multiprocessing.Process(
            target=run_share, args=(options, folder, job, taken, deadline)
        )
        for job in range(options.jobs)
    ]
    for worker in workers:
        worker.start()
    outcomes = {}
    with contextlib.suppress(KeyboardInterrupt):
        for worker in workers:
            worker.join(max(0, deadline + GRACE_SECONDS - time.monotonic()))
    for job, worker in enumerate(workers):
        last = "the fuzzer crashed" if worker.exitcode else UNFINISHED
        if worker.is_alive():
            os.killpg(worker.pid, signal.SIGKILL)
        lines = [*(folder / f"job{job}/log").read_text().splitlines(), last]
        outcomes |= zip(map(int, lines[:-1:2]), lines[1::2], strict=True)
    return outcomes


def summarise(outcomes, journal, options):
    kinds = defaultdict(list)
    for seed, kind in sorted(outcomes.items()):
        kinds[kind].append(seed)
    passed = len(kinds.pop("ok", []))
    lines = [
        f"{options.device}: {passed} passed, {len(outcomes) - passed} failed, {options.count - len(outcomes)} not run"
    ]
    lines += [
        f"{len(seeds)} x {kind}: seeds {seeds[:12]}" for kind, seeds in kinds.items()
    ]
    for tally in Assemblies(), Steering():
        Journal(journal).teach(tally)
        lines += tally.report()
    return "\n".join(lines) + "\n"


def read_case(name):
    try:
        return Case.from_recipe(Path(name).read_text())
    except OSError as error:
        raise argparse.ArgumentTypeError(error) from error


def main():
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("--device", choices=["sim", "gpu"], default="sim")
    parser.add_argument("--arch", help="compile every program for this target")
    parser.add_argument(
        "--tcgen05",
        action="store_true",
        help="compile every program with tcgen05=true; needs --arch",
    )
    parser.add_argument(
        "--assemble",
        dest="assembles",
        action="store_true",
        help="give every simulated program to ptxas, and not one in ten",
    )
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="the number of seeds")
    parser.add_argument("--jobs", type=int, default=1, help="the number of processes")
    parser.add_argument(
        "--steer",
        type=float,
        default=0.5,
        metavar="SHARE",
        help="the share of programs that aim at a rare pair of paths",
    )
    parser.add_argument(
        "--in-order",
        action="store_true",
        help="let the simulator's warps run in order, not interleaved at random",
    )
    parser.add_argument(
        "--replay",
        type=read_case,
        metavar="SEED.json",
        help="run and shrink only this program of an archive",
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=3600,
        help="start no program after this time",
    )
    parser.add_argument(
        "--shrink-seconds",
        type=float,
        default=60,
        help="for each kind of failure in each process",
    )
    parser.add_argument(
        "--step-seconds",
        type=float,
        default=60,
        help="the time limit of each run of a tool",
    )
    parser.add_argument(
        "--sanitizer",
        choices=CHECKS,
        help=f"run the GPU under this tool of {SANITIZER}",
    )
    parser.add_argument("--archive", type=Path, default=Path("fuzz.tar.gz"))
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if options.jobs < 1 or options.count < 1 or options.first < 0:
        parser.error("--jobs and --count must be positive, and --first not negative")
    if options.tcgen05 and not options.arch:
        parser.error("--tcgen05 needs --arch")
    if not 0 <= options.steer <= 1:
        parser.error("--steer must be from 0 to 1")
    if case := options.replay:
        options.first, options.count = case.choices.seed, 1
        options.device = case.device
    if options.sanitizer and not (options.device == "gpu" and shutil.which(SANITIZER)):
        parser.error(f"--sanitizer needs --device gpu, and {SANITIZER} on PATH")
    with (
        tempfile.TemporaryDirectory() as name,
        tarfile.open(options.archive, "w:gz") as archive,
    ):
        folder = Path(name)
        (folder / "fuzz").mkdir()
        (folder / "journal").touch()
        if options.device == "gpu" and not gpu_architecture():
            parser.error("there is no GPU")
        outcomes = run_all(options, folder)
        summary = summarise(outcomes, folder / "journal", options)
        (folder / "fuzz/summary.txt").write_text(summary)
        archive.add(folder / "fuzz", "fuzz")
    print(summary, end="")
    return set(outcomes.values()) != {"ok"}


if __name__ == "__main__":
    sys.exit(main())

"""Runs many seeds, and writes a summary and the failing programs into one archive."""

import argparse
import contextlib
import shutil
import sys
import tarfile
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from execution.conftest import gpu_architecture
from execution.device import Runner

from .case import TIMEOUT_SECONDS, Case, shrink


def run_share(options, folder, job):
    """Gives the kind of failure, or None, for each seed that this job had time for."""
    deadline = time.monotonic() + options.seconds
    work, outcomes = folder / f"job{job}", {}
    work.mkdir()
    with contextlib.closing(Runner(work / "stderr", TIMEOUT_SECONDS)) as runner:
        for seed in range(
            options.first + job, options.first + options.count, options.jobs
        ):
            if time.monotonic() > deadline:
                break
            case = Case(seed, options.device)
            failure = case.run(work, runner)
            is_new = failure and failure.kind not in outcomes.values()
            outcomes[seed] = failure and failure.kind
            if not failure:
                continue
            print(f"seed {seed}: {failure.kind}", flush=True)
            (folder / f"fuzz/{seed}.mlir").write_text(case.describe(failure))
            if is_new and options.shrink_seconds:
                until = min(deadline, time.monotonic() + options.shrink_seconds)
                case, failure = shrink(
                    case, failure, lambda x: x.run(work, runner), until
                )
                kept = folder / f"fuzz/{seed}-small"
                kept.with_suffix(".mlir").write_text(case.describe(failure))
                kept.mkdir()
                case.run(kept, runner)
                for script in kept.glob("*/run.sh"):
                    script.write_text(
                        script.read_text().replace(str(script.parent), ".")
                    )
    shutil.rmtree(work)
    return outcomes


def summarise(outcomes, options):
    kinds = defaultdict(list)
    for seed, kind in sorted(outcomes.items()):
        kinds[kind].append(seed)
    passed = len(kinds.pop(None, []))
    lines = [
        f"{options.device}: {passed} passed, {len(outcomes) - passed} failed, {options.count - len(outcomes)} not run"
    ]
    lines += [
        f"{len(seeds)} x {kind}: seeds {seeds[:12]}" for kind, seeds in kinds.items()
    ]
    return "\n".join(lines) + "\n"


def main():
    parser = argparse.ArgumentParser("python -m fuzz", description=__doc__)
    parser.add_argument("--device", choices=["sim", "gpu"], default="sim")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="the number of seeds")
    parser.add_argument("--jobs", type=int, default=1, help="the number of processes")
    parser.add_argument(
        "--seconds",
        type=float,
        default=float("inf"),
        help="start no program after this time",
    )
    parser.add_argument(
        "--shrink-seconds",
        type=float,
        default=60,
        help="for each kind of failure in each process",
    )
    parser.add_argument("--archive", type=Path, default=Path("fuzz.tar.gz"))
    options = parser.parse_args()
    if options.jobs < 1 or options.count < 1 or options.first < 0:
        parser.error("--jobs and --count must be positive, and --first not negative")
    with (
        tempfile.TemporaryDirectory() as name,
        tarfile.open(options.archive, "w:gz") as archive,
    ):
        folder = Path(name)
        (folder / "fuzz").mkdir()
        if options.device == "gpu" and not gpu_architecture():
            parser.error("there is no GPU")
        with ProcessPoolExecutor(options.jobs) as pool:
            shares = list(
                pool.map(partial(run_share, options, folder), range(options.jobs))
            )
        outcomes = {seed: kind for share in shares for seed, kind in share.items()}
        summary = summarise(outcomes, options)
        (folder / "fuzz/summary.txt").write_text(summary)
        archive.add(folder / "fuzz", "fuzz")
    print(summary, end="")
    return any(outcomes.values())


if __name__ == "__main__":
    sys.exit(main())

"""Times other people's cuTile kernels under Tile and under tileiras, through `ct.launch`.

The steps, in order. Only `time` needs a GPU; it and `capture` need PyTorch and Triton.
  fetch    unpacks the Python sources of the versions pinned in packages.py
  capture  runs the drivers on CPU tensors, and keeps the bytecode of each launch
  compile  keeps the cubins of tileiras, by the hash of their bytecode
  pack     copies what `time` needs to --out, as a store for another machine
  time     compiles, checks and times; writes to --out, and exits with 1 if a case fails
  adopt    takes over bytecode that a run in --out found to differ; then `compile` again

All that comes from the packages lies in the store, and none of it in this repository.
"""

import argparse
import base64
import functools
import json
import os
import re
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
if __name__ == "__main__":
    sys.path[0] = str(ROOT / "bench")

from suite.compilers import Ours
from suite.supervisor import CannotMeasure, preload_pytorch

from outside import packages, report
from outside.builds import Compilers
from outside.cases import ARCH, Case, Store
from outside.supervisor import THEIRS, Progress, supervise

PRINTED_ROWS = 50


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("step", choices=STEPS)
    add("--store", type=Path, default=ROOT / "build/bench/outside")
    add("--out", type=Path, default=ROOT / "build/bench/outside-results")
    add("--only", default="", metavar="REGEX", help="picks drivers by name")
    add("--corpus", type=Path, help="capture: also write the open cases here, by name")
    add("--tileiras", type=Path, metavar="PROGRAM", help="NVIDIA's compiler")
    add("--bin", type=Path, default=ROOT / "build/bin", help="of tile-translate")
    add("--options", default="", help="of Tile's --tile-to-nvvm")
    add(
        "--runners-up",
        type=int,
        default=0,
        metavar="N",
        help="time: also tune among these",
    )
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--seconds", type=float, default=3600, help="time: skip what is left by then")
    return parser.parse_args()


def chosen_cases(store: Store, only: str) -> list[Case]:
    return [case for case in store.read()[0] if re.search(only, case.driver)]


def make_compilers(store: Store, options: argparse.Namespace) -> Compilers:
    ours = Ours(options.bin.resolve(), ARCH, "portable", options.options)
    program = options.tileiras and options.tileiras.absolute()
    return Compilers(store, ours, store.nvidia(program))


def fetch(store: Store, _: argparse.Namespace) -> bool:
    packages.fetch(store.packages)
    return True


def capture(store: Store, options: argparse.Namespace) -> bool:
    from outside.capture import capture

    return capture(store, options.only, options.corpus)


def compile_theirs(store: Store, options: argparse.Namespace) -> bool:
    compilers = make_compilers(store, options)
    cases = chosen_cases(store, options.only)
    compilers.build_all(THEIRS, cases, options.jobs)
    for case in cases:
        if error := compilers.builds[THEIRS, case.digest].error:
            print(f"{case.name}: {error}")
    return all(build.cubin for build in compilers.builds.values())


def pack(store: Store, options: argparse.Namespace) -> bool:
    store.pack(options.out)
    return True


def adopt(store: Store, options: argparse.Namespace) -> bool:
    """Takes over the bytecode that a run found to differ from the capture."""
    cases, sources = store.read()
    places = {(case.driver, case.launch): case for case in cases}
    for name in report.FILES.values():
        for record in json.loads((options.out / name).read_text())["cases"]:
            if record["bytecode"]:
                store.add(base64.b64decode(record["bytecode"]))
                case = Case(**record["case"])
                places[case.driver, case.launch] = case
    store.write(list(places.values()), sources)
    return True


def measure(compilers: Compilers, progress: Progress, pipe: Connection) -> None:
    from outside.measure import measure_all

    measure_all(compilers, progress, pipe)


def time_all(store: Store, options: argparse.Namespace) -> bool:
    started = time.monotonic()
    preload_pytorch()
    compilers = make_compilers(store, options)
    compilers.runners_up = options.runners_up
    cases = chosen_cases(store, options.only)
    for compiler in compilers.programs():
        compilers.build_all(compiler, cases, options.jobs)
    print(f"{len(cases)} cases compiled in {time.monotonic() - started:.0f} s")
    progress = Progress(list(dict.fromkeys(case.driver for case in cases)))

    def save() -> None:
        report.write(options.out, report.all_results(cases, progress), progress)

    deadline = started + options.seconds
    supervise(progress, functools.partial(measure, compilers), deadline, save)
    results = report.all_results(cases, progress)
    print(report.table(results, progress, PRINTED_ROWS))
    failures = [x.failure for x in results]
    failures += [x.failure for x in progress.finished.values()]
    return all(not x or x.startswith("skipped") for x in failures)


STEPS = {
    "fetch": fetch,
    "capture": capture,
    "compile": compile_theirs,
    "pack": pack,
    "time": time_all,
    "adopt": adopt,
}


def main() -> int:
    options = parse()
    try:
        return 0 if STEPS[options.step](Store(options.store.resolve()), options) else 1
    except (CannotMeasure, FileNotFoundError) as error:
        sys.exit(f"{options.step}: {error}")


if __name__ == "__main__":
    sys.exit(main())

"""Makes the corpus, or runs it and compares the results.

python -m corpus make DIR [PATTERN...]    needs the packages of requirements.txt
python -m corpus run DIR [PATTERN...]     needs NumPy, and tile-run on PATH
"""

import argparse
import fnmatch
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .program import run_program


def select(names, patterns):
    return sorted({name for each in patterns for name in fnmatch.filter(names, each)})


def make(options):
    from . import jax_programs, torch_programs, tosa_programs  # noqa: F401
    from .front_ends import MAKERS

    def make_one(name):
        MAKERS[name]().write(options.folder / name)

    return [report(name, make_one) for name in select(MAKERS, options.patterns)]


def run(options):
    def run_one(name):
        run_program(options.folder / name, options.device, options.timeout)

    names = select([each.name for each in options.folder.iterdir()], options.patterns)
    with ThreadPoolExecutor(options.jobs) as pool:
        return list(pool.map(lambda name: report(name, run_one), names))


def report(name, action):
    start = time.monotonic()
    try:
        action(name)
    except Exception as error:  # noqa: BLE001
        print(f"FAIL {name}: {' '.join(str(error).split())[:400]}", flush=True)
        return False
    print(f"ok   {name} ({time.monotonic() - start:.1f} s)", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["make", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("patterns", nargs="*", default=["*"], help="as in 'jax_*'")
    parser.add_argument("--device", choices=["sim", "interp", "gpu"], default="sim")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=300, help="for each program")
    options = parser.parse_intermixed_args()
    passed = (make if options.action == "make" else run)(options)
    print(f"{sum(passed)} of {len(passed)}")
    return 0 if passed and all(passed) else 1


sys.exit(main())

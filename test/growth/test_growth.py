"""Eight times the input may take at most twice eight times the instructions, and give as much code.

A part that is quadratic takes 64 times. Unlike times, the counts do not depend on the machine's load.
"""

import re
import shutil
import subprocess

import pytest
from execution.device import TOOLS

from .kernels import FAMILIES
from .measure import measure

FACTOR = 8
# Large enough for a quadratic part to take most of the work.
SCALES = {"arithmetic": 10, "reductions": 10, "carried": 25, "loops": 8, "branches": 1}
# Only their large sizes spill or stall, which would make the search try a few more schedules.
OPTIONS = {"carried": "warps=4 prefetch=false stream=false", "mmas": "warps=4 stages=1"}


def count_work(text, options=""):
    """The instructions that lowering takes, and the lines that it leaves to LLVM."""
    valgrind = shutil.which("valgrind") or pytest.skip("needs valgrind")
    counter = ["--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    flags = [
        f"--tile-to-nvvm={options}",
        "--mlir-disable-threading",
        "--verify-each=false",
    ]
    process = subprocess.run(
        [valgrind, *counter, TOOLS / "tile-opt", *flags],
        input=text,
        capture_output=True,
        text=True,
        check=True,
    )
    count = re.search(r"I\s+refs:\s+([\d,]+)", process.stderr)[1]
    return int(count.replace(",", "")), process.stdout.count("\n")


@pytest.fixture(scope="module")
def start_up():
    return count_work("tile.entry @empty() { tile.return }")[0]


def two_sizes(family):
    return [family(SCALES.get(family.__name__, 3) * n) for n in (1, FACTOR)]


each_family = pytest.mark.parametrize("family", FAMILIES, ids=lambda x: x.__name__)


@each_family
def test_work_grows_in_step(family, start_up):
    options = OPTIONS.get(family.__name__, "")
    (small, few), (large, many) = (count_work(x, options) for x in two_sizes(family))
    assert large - start_up < 2 * FACTOR * (small - start_up)
    assert many < 2 * FACTOR * few


@each_family
def test_memory_grows_in_step(family):
    small, large = map(measure, two_sizes(family))
    assert large.megabytes < FACTOR * small.megabytes / 2

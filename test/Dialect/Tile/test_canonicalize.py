"""`--canonicalize` keeps the trips of every loop, at the limits of its type too."""

import itertools
import subprocess

import pytest

EDGES = [-128, -100, -1, 0, 1, 27, 100, 127]
STEPS = [1, 50, 100, 127]
LOOP = """
  scf.execute_region {{
    %given = arith.constant {lower} : i8
    %other = arith.constant {other} : i8
    %step = arith.constant {step} : i8
    {bounds}
    %n = scf.for {sign} %i = %lower to %upper step %step iter_args(%m = %zero) -> i32 : i8 {{
      %next = arith.addi %m, %one : i32
      scf.yield %next : i32
    }}
    %has_trips = scf.for {sign} %i = %lower to %upper step %step iter_args(%m = %zero) -> i32 : i8 {{
      scf.yield %one : i32
    }}
    tile.print_tko "{lower} {other} {step}: %d %d\\n"(%n, %has_trips : i32, i32)
    scf.yield
  }}
"""
CONSTANTS = """%lower = arith.ori %given, %given : i8
    %upper = arith.ori %other, %other : i8"""
# The lower bound is not known, but the distance is.
SUM = """%lower = arith.xori %given, %unknown : i8
    %upper = arith.addi %lower, %other overflow<{flag}> : i8"""


def run(*command, text):
    return subprocess.check_output(command, input=text, text=True)


@pytest.mark.parametrize("bounds", [CONSTANTS, SUM], ids=["constants", "sum"])
@pytest.mark.parametrize("sign", ["", "unsigned"])
def test_trips(sign, bounds):
    def keeps_its_promise(lower, other):
        if sign:
            return lower % 256 + other % 256 < 256
        return -128 <= lower + other < 128

    steps = STEPS + [-128, -1] * bool(sign)
    loops = [
        LOOP.format(
            lower=lower,
            other=other,
            step=step,
            sign=sign,
            bounds=bounds.format(flag="nuw" if sign else "nsw"),
        )
        for lower, other, step in itertools.product(EDGES, EDGES, steps)
        if bounds == CONSTANTS or keeps_its_promise(lower, other)
    ]
    text = f"""tile.entry @k(%unknown: i8) {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      {"".join(loops)}
      tile.return
    }}"""
    interpret = ["tile-run", "-", "--device=interp", "--grid=1", "--", "0"]
    want = run(*interpret, text=text).splitlines()
    assert len(want) == len(loops)
    rewritten = run("tile-opt", "--canonicalize", text=text)
    assert run(*interpret, text=rewritten).splitlines() == want

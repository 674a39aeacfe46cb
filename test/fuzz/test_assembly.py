"""The count of what ptxas says."""

import pytest

from .assembly import Assemblies, judge
from .case import Case

USES = "remark: k: 255 registers a thread, 0 bytes of static shared memory [ptxas, passed]\n"
SPILLS = "remark: k: registers ran out: {} bytes of spill stores, 900 bytes of spill loads [ptxas, missed]\n"


@pytest.mark.parametrize(
    ("remarks", "verdict"),
    [
        (USES + "remark: k: no TMA [tile-gpu-schedule, missed]\n", "clean"),
        (USES + SPILLS.format(64), "spills up to 64 bytes"),
        (USES + SPILLS.format(68), "spills over 64 bytes"),
        ("remark: k: (C7508) ignored [ptxas, missed]\n" + SPILLS.format(4), "warns"),
    ],
)
def test_verdict(remarks, verdict):
    assert judge(remarks) == verdict


def test_the_report_names_the_seeds_that_are_not_clean():
    tally = Assemblies()
    for seed, assembly in enumerate([None, ["own", "clean"], *[["own", "warns"]] * 2]):
        tally.learn({"seed": seed, "assembly": assembly})
    assert tally.report() == [
        "ptxas, own schedule: 1 x clean",
        "ptxas, own schedule: 2 x warns: seeds [2, 3]",
    ]


@pytest.mark.parametrize(("drawn", "schedule"), [(0, "own"), (1, "forced")])
def test_an_assembled_case_gets_a_verdict(drawn, schedule, tmp_path, runner):
    fixed = {"/compile/random schedule": drawn, "/compile/warps": 0}
    case = Case(1, "sim", fixed, forced={"assembles": True})
    assert case.run(tmp_path, runner) is None
    assert case.assembly == (schedule, "clean")

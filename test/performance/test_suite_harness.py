"""The benchmark's own logic: what counts as wrong, as a met target, and as whose fault."""

import json
import math
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from suite import chart, report
from suite.catalogue import SETS, all_workloads, workloads_of
from suite.supervisor import CannotMeasure, Fault, Outcome, Working, supervise
from suite.trials import Trial
from suite.workload import worst_error

WORKLOADS = all_workloads()


def test_one_wrong_row_or_unwritten_element_shows():
    expected = np.ones((4096, 64))
    result = expected.copy()
    result[7] = 1.5
    assert worst_error(result, expected) == 0.5
    result[9, 3] = np.nan
    assert math.isnan(worst_error(result, expected))


def pretend_to_measure(trials, pipe):
    """A trial does what its setting says."""
    for number, trial in trials.items():
        pipe.send(Working([number], 0.2 if trial.setting == "hang" else 60))
        if trial.setting == "hang":
            time.sleep(60)
        if trial.setting == "die":
            os._exit(1)
        if trial.setting == "fault":
            pipe.send(Fault("bad address"))
            return
        pipe.send(Outcome(number, microseconds=(1.0,)))


def fail_to_start(trials, pipe):
    pipe.send(Fault("no driver"))


def test_a_fault_costs_only_trials_like_it():
    script = [
        ("gemm-2048", "native", "fault", "faults: bad address"),
        ("gemm-2048", "native", "fine", "skipped: after a fault in gemm-2048"),
        ("gemm-2048", "portable", "fine", ""),
        ("gemm-8192", "native", "fine", ""),
        ("fp8", "native", "die", "faults: the process died"),
        ("int8", "native", "fine", "skipped: after a fault in fp8"),
        ("add", "native", "hang", "hangs: no answer in 0.2 s"),
        ("gather", "native", "fine", ""),
    ]
    trials = [Trial(workload, who, setting=act) for workload, who, act, _ in script]
    supervise(trials, WORKLOADS, math.inf, lambda: None, pretend_to_measure)
    assert [trial.failure for trial in trials] == [failure for *_, failure in script]
    assert all(bool(trial.microseconds) != bool(trial.failure) for trial in trials)


def test_supervision_ends_with_no_gpu_or_no_time():
    trials = [Trial("add", "native")]
    with pytest.raises(CannotMeasure, match="no driver"):
        supervise(trials, WORKLOADS, math.inf, lambda: None, fail_to_start)
    supervise(trials, WORKLOADS, time.monotonic(), lambda: None, pretend_to_measure)
    assert trials[0].failure == "skipped: out of time"


def test_tables_take_the_best_right_tile_and_count_what_is_missing():
    trials = [
        Trial("gemm-8192", "portable", 0, "slow", microseconds=[4000]),
        Trial("gemm-8192", "portable", 1, "fast", microseconds=[1, 2000, 9000]),
        Trial("gemm-8192", "native", failure="wrong: relative error 1"),
        Trial("gemm-8192", "library", microseconds=[1900]),
        Trial("gemm-4096-nn", "portable", microseconds=[100]),
        Trial("gemm-4096-nn", "native", microseconds=[100]),
        Trial("gemm-4096-nn", "library", microseconds=[80]),
    ]
    rows = report.make_rows([WORKLOADS["gemm-8192"], WORKLOADS["gemm-4096-nn"]], trials)
    ours = {"portable": "portable", "native": "native"}
    line = report.result_table(rows, list(ours))[1]
    assert line == ["gemm-8192", "2000.0", "550", "wrong", "579", "0.95 -", "fast"]
    assert report.target_table(rows, ours)[2][2:] == [
        "0.80 (mean 0.87), 2 of 5 rows",
        "0.80 (mean 0.80), 1 of 5 rows",
    ]
    picture = ElementTree.fromstring(chart.draw(rows, "<GPU>"))
    # Two in the legend, and three results.
    assert len(picture.findall("{*}circle")) == 5


def test_a_target_for_each_workload_is_judged_by_the_worst():
    times = {"portable": (111, 100), "native": (112, 50), "copy": (100, 100)}
    trials = [
        Trial(workload, contender, microseconds=[time])
        for contender, pair in times.items()
        for workload, time in zip(("add", "softmax-4k"), pair, strict=True)
    ]
    rows = report.make_rows(WORKLOADS.values(), trials)
    table = report.target_table(rows, {"portable": "portable", "native": "native"})
    assert table[1][2:] == ["0.90 (mean 0.95) met", "0.89 (mean 1.34) MISSED"]


def test_a_target_may_be_judged_against_another_workload() -> None:
    times = {"attn-bf16": 140, "attn-fp8": 110, "attn-fp8-vt": 100}
    trials = [Trial(name, "native", microseconds=[x]) for name, x in times.items()]
    rows = report.make_rows(WORKLOADS.values(), trials)
    table = report.target_table(rows, {"native": "native"}, report.MODEL_TARGETS)
    assert [line[2] for line in table[1:4]] == ["-", "1.27 MISSED", "1.40 met"]


def test_names_are_distinct_and_every_target_covers_something() -> None:
    assert sum(len(workloads_of(name)) for name in SETS) == len(WORKLOADS)
    for name, targets in (("suite", report.TARGETS), ("models", report.MODEL_TARGETS)):
        known = {y for x in workloads_of(name).values() for y in (x.name, x.group)}
        for target in targets:
            assert {*target.covers, target.baseline} - {""} <= known, target.title


def run(*arguments):
    script = Path(__file__).parents[2] / "bench/run.py"
    tools = Path(shutil.which("tile-translate")).parent
    command = [sys.executable, script, "--bin", tools, "--only=^add$", *arguments]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=False
    )


def test_no_gpu_is_an_error_with_advice():
    result = run()
    assert result.returncode == 1
    assert "--compile-only" in result.stderr and "Traceback" not in result.stderr


def test_a_variant_that_does_not_compile_is_reported_beside_the_rest(tmp_path):
    variant = "--variant=odd=native:no-such-option=1"
    result = run(
        "--compile-only", "--contenders=portable", variant, f"--out={tmp_path}"
    )
    assert result.returncode == 1
    assert "add odd 1024 and 2 more: does not compile" in result.stdout
    assert "Compiling 3 kernels (portable)" in result.stdout
    trials = json.loads((tmp_path / "results.json").read_text())["trials"]
    failed = {(trial["contender"], bool(trial["failure"])) for trial in trials}
    assert failed == {("portable", False), ("odd", True)}

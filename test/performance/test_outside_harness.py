"""The outside benchmark's own logic. It needs neither PyTorch nor the packages."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from outside import report, run
from outside.cases import Case, Store, is_set_aside
from outside.intercept import choose
from outside.supervisor import (
    OURS,
    THEIRS,
    Finished,
    Progress,
    Result,
    Working,
    supervise,
)
from suite.supervisor import CannotMeasure, Fault

KERNELS = [f"library.kernel_{number}" for number in range(900)]
OPEN = next(name for name in KERNELS if not is_set_aside(name))
ASIDE = next(name for name in KERNELS if is_set_aside(name))
TROUBLES = ["none", "fault", "hang", "death", "none"]


def timed(case, ratio=1.0):
    return Result(case, "", 0.0, {OURS: [1.0, 1.0, 9.0], THEIRS: [ratio] * 3})


def test_a_third_is_set_aside_whatever_the_driver():
    assert 260 < sum(map(is_set_aside, KERNELS)) < 340
    assert all(Case(f"d{n}", n, ASIDE, str(n)).is_set_aside for n in range(20))


def test_the_configuration_is_one_of_the_library():
    space = [SimpleNamespace(m=m, n=n) for m in (64, 128) for n in (32, 64)]
    assert choose(space, {}) is space[0]
    assert choose(space, {"m": 128, "n": 7, "other": 1}) is space[2]


def troubled(progress, pipe):
    for driver in progress.pending:
        pipe.send(Working(driver))
        if driver == "broken":
            os._exit(1)
        for number, trouble in enumerate(TROUBLES):
            case = Case(driver, number, OPEN, f"{driver}{number}")
            if case.digest in progress.results:
                continue
            pipe.send(Working(driver, case, OURS, 0.5 if trouble == "hang" else 60))
            if trouble == "fault":
                return pipe.send(Fault("illegal address"))
            if trouble == "hang":
                time.sleep(60)
            if trouble == "death":
                os._exit(1)
            pipe.send(timed(case))
        pipe.send(Finished(driver))


def without_gpu(_, pipe):
    pipe.send(Fault("no GPU"))


def test_a_fault_costs_one_case():
    progress = Progress(["broken", "sound"])
    supervise(progress, troubled, time.monotonic() + 300, lambda: None)
    assert [result.failure for result in progress.results.values()] == [
        "",
        "tile faults: illegal address",
        "tile hangs: no answer in 0.5 s",
        "tile faults: the process died",
        "",
    ]
    assert progress.results["sound1"].culprit == OURS
    failures = [each.failure for each in progress.finished.values()]
    assert failures == ["faults: the process died", ""]


def test_no_gpu_and_no_time():
    with pytest.raises(CannotMeasure, match="no GPU"):
        supervise(Progress(["a"]), without_gpu, time.monotonic() + 300, lambda: None)
    progress = Progress(["a"])
    supervise(progress, troubled, time.monotonic(), lambda: None)
    (result,) = report.all_results([Case("a", 0, OPEN, "0")], progress)
    assert result.failure == "skipped"


def test_a_faster_runner_up_counts_only_as_tuned():
    result = timed(Case("a", 0, OPEN, ""), 2)
    result.microseconds["tile 1"] = [x / 2 for x in result.microseconds["tile"]]
    text = report.table([result], Progress([]))
    assert "| all | 1 of 1 | 2.000 |" in text
    assert "| all, tuned | 1 of 1 | 4.000 |" in text


def test_the_table_sums_up_the_cases_set_aside_and_names_none():
    results = [timed(Case("a", n, OPEN, ""), x) for n, x in enumerate([0.5, 2, 8])]
    results += [timed(Case("b", 0, ASIDE, ""), 3), Result(Case("c", 0, OPEN, ""), "no")]
    text = report.table(results, Progress([]))
    assert "| open | 3 of 4 | 2.000 | 2.000 | 0.500 | 1 |" in text
    assert "| set aside | 1 of 1 | 3.000 | 3.000 | 3.000 | 0 |" in text
    assert results[3].case.name not in text
    assert f"- {results[4].case.name}: no" in text


def test_bytecode_that_differs_is_adopted_and_packed(tmp_path):
    store, out = Store(tmp_path / "store"), tmp_path / "out"
    old = Case("a", 0, ASIDE, store.add(b"old"))
    store.write([old], [])
    new = Case("a", 0, ASIDE, Store(tmp_path).add(b"new"))
    result = Result(new, "differs", bytecode="bmV3")
    progress = Progress(["a"], {new.digest: result})
    report.write(out, report.all_results([old], progress), progress)
    assert json.loads((out / "results.json").read_text())["cases"] == []
    run.adopt(store, SimpleNamespace(out=out))
    packed = Store(tmp_path / "packed")
    store.pack(packed.folder)
    assert packed.read()[0] == [new]
    assert [x.read_bytes() for x in packed.folder.rglob("*.bc")] == [b"new"]


def test_a_module_is_imported_without_the_rest_of_its_package(tmp_path):
    folder = tmp_path / "flashinfer/gemm"
    folder.mkdir(parents=True)
    for each in (folder, folder.parent):
        (each / "__init__.py").write_text("import all_of_the_package")
    (folder / "kernel.py").write_text("from ..jit.env import anything")
    program = f"""
from pathlib import Path
from outside import packages
packages.activate(Path({str(tmp_path)!r}))
packages.load("flashinfer.gemm.kernel")
print(*packages.imported_files(Path({str(tmp_path)!r})))
"""
    bench = Path(run.__file__).parents[1]
    listed = subprocess.check_output([sys.executable, "-c", program], cwd=bench)
    assert listed.split() == [b"flashinfer/gemm/kernel.py"]

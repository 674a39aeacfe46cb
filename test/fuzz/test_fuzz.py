"""Fixed seeds, and checks that the fuzzer finds and shrinks a wrong result."""

import math
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from . import hints
from .case import Case, Failure, check, shrink
from .runners import SANITIZER, SanitizedRunner

SEEDS = 100


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("where", ["sim", "gpu"])
def test_compiled_code_agrees_with_the_interpreter(
    where, seed, tmp_path, runner, request
):
    if where == "gpu":
        request.getfixturevalue("gpu")
    case = Case(seed, where)
    if failure := case.run(tmp_path, runner):
        pytest.fail(case.describe(failure), False)


def test_every_hint_is_put_on_every_op_that_takes_it():
    accesses = ["load_view", "store_view", "atomic_red_view", "load_ptr", "store_ptr"]
    accesses += ["atomic_rmw", "atomic_cas"]
    missing = {(f"{op}_tko", hint) for op in accesses for hint in hints.ACCESS}
    missing |= {("entry", hint) for hint in hints.KERNEL}
    for seed in range(2000):
        text = Case(seed, "sim").program.text()
        missing = {
            x for x in missing if not re.search(r"tile\.{} .*{}".format(*x), text)
        }
        if not missing:
            break
    assert not missing


def test_warps_interleave_at_random_unless_told_otherwise():
    assert all(Case(n, "sim").run_flags == [f"--seed={n}"] for n in range(10))
    assert Case(0, "sim", in_order=True).run_flags == []


@pytest.mark.parametrize(
    ("script", "kind"),
    [
        ("echo '========= ERROR SUMMARY: 0 errors'", None),
        (
            "printf '========= %s\\n' COMPUTE-SANITIZER 'Invalid read of size 4'; exit 1",
            "gpu: Invalid read of size N",
        ),
        ("sleep 600", "gpu: time limit"),
    ],
    ids=["silent", "reports", "hangs"],
)
def test_verdict_of_the_sanitizer(script, kind, tmp_path, monkeypatch):
    mock = tmp_path / SANITIZER
    mock.write_text(f"#!/bin/sh\n{script}\n")
    mock.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    runner = SanitizedRunner(
        tmp_path / "log", 1 if "sleep" in script else 60, "memcheck"
    )
    found = None
    try:
        check("gpu", runner.run(["tile-run", "--device=gpu"]))
    except Failure as failure:
        found = failure.kind
    assert found == kind


class Miscompiler:
    """Stands for a compiler that runs every scan backwards."""

    def __init__(self, runner):
        self.runner, self.timeout_seconds = runner, runner.timeout_seconds

    def run(self, command):
        if "--device=sim" in command:
            kernel = Path(command[1])
            kernel.write_text(
                re.sub(
                    r"(tile.scan .* dim = \d) +identities",
                    r"\1 reverse identities",
                    kernel.read_text(),
                )
            )
        return self.runner.run(command)


def test_a_wrong_result_is_found_and_shrunk(tmp_path, runner):
    def run(case):
        return case.run(tmp_path, Miscompiler(runner))

    cases = (Case(seed, "sim") for seed in range(1000))
    case, failure = next(
        (case, failure)
        for case in cases
        if "tile.scan" in case.program.text()
        and "tile.mma" not in case.program.text()
        and (failure := run(case))
    )
    assert failure.kind == "compare: wrong result"
    small, failure = shrink(case, failure, run, math.inf)
    assert failure.kind == "compare: wrong result"
    assert len(small.program.lines) < min(50, len(case.program.lines))


def test_a_recipe_is_replayed_and_archived(tmp_path):
    """The tool is a mock that always fails."""
    mock, recipe, archive = (tmp_path / x for x in ("tile-run", "7.json", "7.tar.gz"))
    mock.write_text("#!/bin/sh\nread line\necho 'error: broken' >&2\nexit 1\n")
    mock.chmod(0o755)
    case = Case(7, "sim", {"/program/grid": 7, "/program/extent": 0}, in_order=True)
    recipe.write_text(case.recipe())
    flags = [f"--replay={recipe}", f"--archive={archive}", "--shrink-seconds=0"]
    process = subprocess.run(
        [sys.executable, "-m", "fuzz", *flags],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"TILE_BIN": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 1
    assert "1 x interp: broken: seeds [7]" in process.stdout
    with tarfile.open(archive) as files:
        kept, text = (files.extractfile(f"fuzz/7.{x}").read() for x in ("json", "mlir"))
    assert kept.decode() == case.recipe()
    assert text.decode().endswith(case.program.text())

"""Fixed seeds, and checks that the fuzzer finds and shrinks a wrong result."""

import math
import re
from pathlib import Path

import pytest

from .case import Case, failure_of, shrink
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


@pytest.mark.parametrize(
    ("path", "clue"),
    [
        ("clusters of two, even grid", "num_cta_in_cga.*tile.mma"),
        ("clusters of two, odd grid", "num_cta_in_cga.*tile.mma"),
        ("take turns", "tile.mmaf.*tile.maxf [^\n]*tensor<128xf32>.*tile.mmaf"),
        ("into L2", "x2048xi32"),
        ("shares a barrier", "x2048xi32"),
    ],
)
def test_programs_reach(path, clue, tmp_path, runner):
    """Only programs that hold the clue are compiled."""

    def takes_path(case):
        text = case.program.text()
        if not re.search(clue, text, re.DOTALL):
            return False
        assert not case.verify(text, runner)
        return path in case.paths

    case = next(filter(takes_path, (Case(seed, "sim") for seed in range(1000))))
    if failure := case.run(tmp_path, runner):
        pytest.fail(case.describe(failure), False)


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
    failure = failure_of("gpu", runner.run(["tile-run", "--device=gpu"]))
    assert (failure and failure.kind) == kind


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

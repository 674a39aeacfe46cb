"""The generated pages say what the definitions say."""

import re
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def test_references_are_current():
    if not (ROOT / "build/CMakeCache.txt").exists():
        pytest.skip("no build, and so no TableGen")
    pages = runpy.run_path(ROOT / "scripts/reference.py")["generate"]()
    assert {path.name for path in pages} == {"ops.md", "passes.md"}
    for path, text in pages.items():
        assert path.read_text() == text, "run .venv/bin/python scripts/reference.py"


def test_every_pass_has_a_section():
    if not (ROOT / "build/bin/tile-opt").exists():
        pytest.skip("no build")
    listed = subprocess.check_output(
        [ROOT / "build/bin/tile-opt", "--list-passes"], text=True
    )
    passes = set(re.findall(r"(?m)^  (--[\w-]*\btile\b[\w-]*)", listed))
    page = (ROOT / "docs/passes.md").read_text()
    assert len(passes) > 30
    assert passes == set(re.findall(r"(?m)^### `(--.*)`", page))

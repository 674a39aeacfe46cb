"""The generated pages say what the definitions say."""

import runpy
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

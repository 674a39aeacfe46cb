"""A sample of the corpus in the simulator. The front ends take gigabytes, so it is stored.

`python -m corpus make corpus/Inputs NAME` adds to it.
"""

from pathlib import Path

import pytest

from .program import run_program

SAMPLE = sorted((Path(__file__).parent / "Inputs").iterdir())


@pytest.mark.parametrize("folder", SAMPLE, ids=lambda folder: folder.name)
def test_program(folder):
    run_program(folder, "sim")

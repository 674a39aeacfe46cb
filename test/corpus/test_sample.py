"""A sample of the corpus in the simulator. The front ends take gigabytes, so it is stored.

`python -m corpus make corpus/Inputs NAME` adds to it.
"""

from pathlib import Path

import pytest

from .program import Program, run_program

SAMPLE = sorted((Path(__file__).parent / "Inputs").iterdir())


@pytest.mark.parametrize("folder", SAMPLE, ids=lambda folder: folder.name)
def test_program(folder):
    run_program(folder, "sim")


def test_a_small_error_shows():
    program = Program.read(SAMPLE[0].with_name("torch_training_step"))
    program.check(program.results)
    with pytest.raises(AssertionError, match="result 2"):
        program.check([*program.results[:2], program.results[2] * 1.001])

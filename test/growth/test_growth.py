"""Eight times the input may take at most twice eight times the CPU time.

Unlike elapsed time, that hardly depends on the machine's load. A part that is quadratic takes 64 times.
"""

import pytest

from .kernels import FAMILIES
from .measure import measure

FACTOR = 8
# Large enough for the parts that were once quadratic to take most of the time.
SCALES = {"arithmetic": 10, "reductions": 10, "carried": 25, "loops": 8, "branches": 1}


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_time_and_memory_grow_in_step(family):
    scale = SCALES.get(family.__name__, 3)
    small, large = (measure(family(scale * n)) for n in (1, FACTOR))
    assert large.seconds < 2 * FACTOR * small.seconds, large.passes.most_common(5)
    assert large.megabytes < FACTOR * small.megabytes / 2

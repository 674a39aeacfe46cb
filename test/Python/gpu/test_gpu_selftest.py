"""The self-test passes on this GPU."""

import pytest

pytestmark = pytest.mark.gpu


def test_selftest(run_python):
    only = "--only=softmax|gemm-f16 |attention-64"
    table = run_python("-m", "tile_mlir", "selftest", only, "--seconds=0.1")
    assert "| ok " in table and "Top/s" in table

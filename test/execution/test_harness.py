"""The checks of the corpus can fail."""

import contextlib

import numpy as np
import pytest

from .device import Device, Runner
from .kernel import Kernel
from .matmuls import make_matmul, operands


@pytest.mark.interp_only
@pytest.mark.parametrize(
    ("got", "want", "tolerance"),
    [
        (np.int64(2**60), 2**60 + 1, {}),
        (np.float32(0), -0.0, {}),
        (np.float32(np.nan), 1, {"bound": 10}),
        (np.float32(np.inf), 3e38, {"ulps": 4}),
        (np.float32(1 + 2**-21), 1, {"ulps": 3}),
    ],
)
def test_wrong_result_fails(device, got, want, tolerance):
    k = Kernel()
    k.expect(k.input(np.array(got)), want, **tolerance)
    with pytest.raises(pytest.fail.Exception, match="1 of 1 wrong"):
        device.check(k)


@pytest.mark.interp_only
def test_store_between_the_rows_of_an_array_fails(device):
    k = Kernel()
    array = k.array(np.zeros((2, 3), np.float32))
    k.scatter(0, k.offset(array.base, 3))
    with pytest.raises(pytest.fail.Exception, match=r"\[3\] is 0.0, not nan"):
        device.check(k)


@pytest.mark.gpu
def test_every_launch_of_a_process_gets_the_same_code(gpu, tmp_path, monkeypatch):
    """Each one parses a command line, which resets LLVM's options."""
    monkeypatch.setenv("TILE_DUMP_DIR", str(tmp_path / "dump"))
    kernel = make_matmul(*operands((64, 64, 64), "f16"), (64, 64, 32), "f16")
    with contextlib.closing(Runner(tmp_path / "stderr")) as runner:
        for _ in range(2):
            Device(["--device=gpu"], tmp_path, runner).check(kernel)
    first, second = (x.read_text() for x in tmp_path.glob("dump/*/module.ptx"))
    assert first == second

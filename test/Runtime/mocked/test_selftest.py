"""The self-test on a GPU whose kernels the test plays: well, wrongly or for ever."""

import ctypes
import os
import re
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from mock_driver import MockDriver
from tile_mlir import _selftest
from tile_mlir._selftest import kernels, worker

PLAYER = ctypes.CFUNCTYPE(
    ctypes.c_float, ctypes.c_uint32, ctypes.POINTER(ctypes.c_void_p)
)


def play_softmax(arguments, manner, launches):
    def read(index, type):
        return ctypes.cast(arguments[index], ctypes.POINTER(type))[0]

    shape = read(2, ctypes.c_int32), read(3, ctypes.c_int32)
    floats = ctypes.POINTER(ctypes.c_float)
    x, y = (np.ctypeslib.as_array(read(n, floats), shape) for n in (0, 1))
    if manner == "hangs":
        threading.Event().wait()
    if manner == "crashes":
        os._exit(1)
    y[:] = kernels._softmax(x)
    if manner == "errs" or (manner == "races" and launches > 2):
        y[-1, -1] *= 2
    return 50.0


def serve(marker, manner):
    """Only the first worker misbehaves."""
    manner = manner if not Path(marker).exists() else "works"
    Path(marker).touch()
    launches = iter(range(1, 1 << 30))
    player = PLAYER(lambda _, words: play_softmax(words, manner, next(launches)))
    driver = MockDriver()
    driver.library.mockSetKernels(b"test 8 8 4 4 4")
    driver.library.mockSetPlayer(player)
    if manner == "faults":
        driver.library.mockFailOnce(b"cuStreamSynchronize", 700)
    worker.serve()


@pytest.mark.parametrize(
    "manner, verdict, details",
    [
        ("works", "ok", "2 of 2 are right"),
        ("errs", "WRONG", "a wrong result for the sizes (3, 16, 1)"),
        ("races", "WRONG", "change from launch to launch"),
        ("faults", "FAULT", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("crashes", "CRASHED", "the process that ran it ended"),
        ("hangs", "HUNG", "no end within 10 s"),
    ],
)
def test_a_bad_kernel_costs_one_row(
    monkeypatch, tmp_path, capsys, manner, verdict, details
):
    start = (
        f"import test_selftest as t; t.serve({str(tmp_path / 'marker')!r}, {manner!r})"
    )
    monkeypatch.setattr(worker, "COMMAND", [sys.executable, "-c", start])
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    both = [kernels.Softmax("first", 64), kernels.Softmax("second", 128)]
    monkeypatch.setattr(_selftest, "KERNELS", both)
    limit = 10 if manner == "hangs" else 300
    status = _selftest.report(
        _selftest.Settings(0, None, re.compile("portable"), 0.1, limit)
    )
    table = capsys.readouterr().out
    assert status == (verdict != "ok") and details in table
    assert re.search(rf"\| first .*\| {verdict} ", table)
    assert re.search(r"\| second .*\| ok +\| +50000.0 \| +0 GB/s \|", table)

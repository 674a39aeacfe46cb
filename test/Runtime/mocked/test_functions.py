"""Whole functions, down to what the driver is given. The cubin is one that was stored."""

import contextlib
import gc
import os
import struct
import subprocess
import sys
import weakref
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from mock_driver import BUILD
from tile_mlir import CubinError, CudaError, Device
from tile_mlir._runtime import _GpuFunction
from waiting import eventually

STORED = Path(__file__).parents[2] / "Stored/Inputs/v1-sequences.cubin"
CUBIN = STORED.read_bytes()
START = CUBIN.index(b"TILESEQ\0")
KERNELS = {"step": [8, 8, 4, 4, 4]}
WORK = "cuLaunchKernelEx", "cuMemcpyAsync", "cuMemAllocAsync"


def load(driver):
    return driver.load(CUBIN, KERNELS)


def array(address, *shape, type="<f4"):
    fields = {"shape": shape, "typestr": type, "data": (address, False)}
    return SimpleNamespace(__cuda_array_interface__=fields)


class Memory:
    """Hands out made-up addresses, and notes the requests."""

    def __init__(self):
        self.requests = []

    def __call__(self, result, shape):
        self.requests.append((result, shape))
        return result, len(self.requests) << 32


def take_launches(driver):
    """Each one's grid along x, output and input."""
    return [
        (grid[0], *struct.unpack("2Q", bytes.fromhex("".join(values[:2]))))
        for _, _, _, grid, *_, values in driver.take_log("cuLaunchKernelEx")
    ]


def test_temporaries_share_memory_and_the_result_is_not_copied(driver, stream):
    module = load(driver)
    memory = Memory()
    assert _GpuFunction(module, "chain").call(stream, [array(0x7000, 300)], memory) == [
        0
    ]
    assert memory.requests == [(0, (300,)), (-1, (2 * 1280,))]
    result, a, b = 1 << 32, 2 << 32, (2 << 32) + 1280
    assert take_launches(driver) == [
        (3, a, 0x7000),
        (3, b, a),
        (3, a, b),
        (3, result, a),
    ]


def test_a_loop_takes_two_temporaries_however_long(driver, stream):
    module = load(driver)
    memory = Memory()
    _GpuFunction(module, "repeat").call(stream, [array(0x7000, 64), 100, 0], memory)
    assert memory.requests == [(0, (64,)), (-1, (512,))]
    assert len(take_launches(driver)) == 100


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("chain", [array(0x7000, 2, 2)], ValueError, "argument 0 .* the shape"),
        ("chain", [array(0x7000, 2, type="<i4")], TypeError, "argument 0 .* of f32"),
        ("chain", [array(0x7002, 2)], ValueError, "argument 0 .* not aligned to 4"),
        ("chain", [array(0, 2)], ValueError, "argument 0 .* null"),
        ("chain", [array(0x7000, 2**31)], ValueError, "size 0 of argument 0 is 2147"),
        (
            "chain",
            [array(0x7000, *[1] * 20)],
            ValueError,
            "argument 0 .* rank 1, not 20",
        ),
        (
            "in_place",
            [array(0x7004, 2), array(0x8000, 3)],
            ValueError,
            "lengths differ",
        ),
    ],
)
def test_a_wrong_call_queues_nothing(driver, stream, name, arguments, error, message):
    module = load(driver)
    function, memory = _GpuFunction(module, name), Memory()
    with pytest.raises(error, match=message):
        function.call(stream, arguments, memory)
    assert not driver.take_log(*WORK)
    assert not memory.requests


def test_the_allocators_error_is_the_calls(driver, stream):
    module = load(driver)

    def allocate(result, shape):
        raise KeyError("full")

    with pytest.raises(KeyError, match="full"):
        _GpuFunction(module, "chain").call(stream, [array(0x7000, 2)], allocate)
    assert not driver.take_log(*WORK)


def test_numpy_arrays_travel_there_and_back(driver):
    """The mock copies, but runs no kernel."""
    module = load(driver)
    x = np.arange(1, 7, dtype=np.float32)
    assert module.get_function("aliases")(x[::2])[0].tolist() == [1, 3, 5]
    assert module.get_function("aliases")(x[1:])[0].tolist() == [2, 3, 4, 5, 6]
    assert module.get_function("element")(np.float32([[0] * 4, [1, 2, 3, 4]]), 1) == 4
    assert module.get_function("chain")(x[:0]).shape == (0,)


def test_a_failed_launch_leaks_nothing(driver):
    module = load(driver)
    function = module.get_function("chain")
    driver.fail_once("cuLaunchKernelEx", 719)
    with pytest.raises(CudaError):
        function(np.zeros(4, np.float32))


def test_the_initializer_runs_once_and_its_input_is_freed(driver):
    module = load(driver)
    functions = [module.get_function("constants") for _ in range(2)]
    calls = [name for name, *_ in driver.take_log(*WORK, "cuMemFreeAsync")]
    assert calls.count("cuLaunchKernelEx") == calls.count("cuMemFreeAsync") == 1
    assert functions[1]()[2].tolist() == [7, 7]
    assert not driver.take_log("cuLaunchKernelEx")


def test_a_graph_keeps_the_weights(driver, stream):
    buffers = [Device(0).allocate(16, stream) for _ in range(3)]
    alive = driver.count_alive()
    function = _GpuFunction(load(driver), "constants")
    with driver.capture(stream) as destroy_graph:
        function.call(stream, [], lambda result, _: (None, buffers[result].handle))
    driver.take_log()
    del function
    gc.collect()
    assert not driver.take_log("cuMemFreeAsync")
    destroy_graph()
    assert eventually(lambda: driver.count_alive() <= alive)


def test_a_graph_keeps_what_cupy_would_reuse(driver, stream, monkeypatch):
    alive = weakref.WeakSet()

    class Array:
        flags = SimpleNamespace(c_contiguous=True)

        def __init__(self, shape, dtype):
            alive.add(self)
            self.device = mock.MagicMock(id=0)
            self.data = SimpleNamespace(ptr=len(alive) << 32)
            vars(self).update(vars(array(self.data.ptr, *shape)))

    current = SimpleNamespace(
        ptr=stream.handle, is_capturing=lambda: stream.is_capturing
    )
    cuda = SimpleNamespace(get_current_stream=lambda: current)
    cupy = SimpleNamespace(ndarray=Array, empty=Array, cuda=cuda)
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    chain, x = load(driver).get_function("chain"), Array([9], "float32")
    chain(x)
    assert len(alive) == 1
    with driver.capture(stream) as destroy_graph:
        chain(x)
    assert len(alive) == 3
    destroy_graph()
    assert eventually(lambda: len(alive) == 1)


def test_a_graph_refuses_to_read_back(driver, stream):
    module = load(driver)
    function = _GpuFunction(module, "until")
    with (
        driver.capture(stream) as destroy_graph,
        pytest.raises(ValueError, match="cannot capture `until`"),
    ):
        function.call(stream, [array(0x7000, 2), 0], Memory())
    destroy_graph()
    assert not driver.take_log(*WORK)


def test_names(driver):
    module = load(driver)
    assert module.function_names[:3] == ["chain", "repeat", "until"]
    with pytest.raises(ValueError, match="no function `x`; it has chain, repeat"):
        module.get_function("x")
    with pytest.raises(ValueError, match="That is a function"):
        module.get_kernel("chain")


def test_cut_or_changed_sequences_are_refused(driver):
    for at in [*range(START + 1, START + 40), *range(START + 40, len(CUBIN), 101)]:
        with pytest.raises(CubinError, match="launch sequence is damaged"):
            driver.load(CUBIN[:at], KERNELS)
        if at >= START + 16:
            changed = CUBIN[:at] + bytes([CUBIN[at] ^ 1]) + CUBIN[at + 1 :]
            with pytest.raises(CubinError, match="launch sequence is damaged"):
                driver.load(changed, KERNELS)
    with pytest.raises(CubinError, match="sequence has version 2, and this runtime"):
        driver.load(CUBIN[: START + 8] + b"\2" + CUBIN[START + 9 :], KERNELS)


def seal(body):
    """With the checksum that `body` should have."""
    total, mask = len(body), 2**64 - 1
    for [word] in struct.iter_unpack("<Q", body + bytes(8 - len(body) % 8)):
        total = (total ^ word) * 0x9E3779B97F4A7C15 & mask
        total = (total << 29 | total >> 35) & mask
    return CUBIN[: START + 16] + struct.pack("<Q", total) + body


def test_wrong_numbers_under_a_right_checksum(driver, stream):
    """Each number of the first function in turn: it is refused, or does no harm."""
    body = CUBIN[START + 24 :]
    assert seal(body) == CUBIN
    first, refused = body.index(b"chain") + 5, 0
    for at in range(first, body.index(b"repeat"), 8):
        changed = body[:at] + struct.pack("<q", -2) + body[at + 8 :]
        try:
            function = _GpuFunction(driver.load(seal(changed), KERNELS), "chain")
        except CubinError:
            refused += 1
            continue
        with contextlib.suppress(ValueError, TypeError, MemoryError):
            function.call(stream, [array(0x7000, 300)], Memory())
    assert refused > 100


@pytest.mark.parametrize(
    ("program", "printed"),
    [
        ("runtime-c-caller", "expected an array of f32, not of f16\n3 elements"),
        ("runtime-cpp-caller", "7\n7\n"),
    ],
)
def test_callers_without_llvm(program, printed):
    environment = os.environ | {"MOCK_KERNELS": "step 8 8 4 4 4"}
    command = [BUILD / "test/Runtime" / program, STORED]
    assert printed in subprocess.check_output(command, env=environment, text=True)

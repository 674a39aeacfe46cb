"""`Compiled.launch` and `tile_mlir.cutile.launch`, down to what the driver is given."""

import struct
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cuda.tile as ct
import pytest
import tile_mlir
from tile_mlir import Device
from tile_mlir.cutile import _signature


@pytest.fixture(autouse=True)
def no_disk_cache(monkeypatch):
    monkeypatch.setenv("TILE_CACHE_DIR", "off")


def array(address, *shape, strides=None, type="<f4"):
    fields = {
        "shape": shape,
        "strides": strides,
        "typestr": type,
        "data": (address, False),
    }
    return SimpleNamespace(__cuda_array_interface__=fields)


def test_a_compiled_kernel_is_loaded_once(driver):
    compiled = tile_mlir.compile(Path(__file__).parents[3] / "examples/vector_add.mlir")
    driver.library.mockSetKernels(b"vector_add" + b" 8 4 4" * 3)
    arguments = [array(0x7000, 9), 9, 1] * 3
    compiled.launch((3, 2), *arguments)
    first = driver.take_launch()
    assert (first.grid, first.stream) == ((3, 2, 1), 0)
    streams = [
        SimpleNamespace(cuda_stream=0x5000),
        SimpleNamespace(ptr=0x5000, wait_event=None),
    ]
    for stream in streams:
        compiled.launch(1, *arguments, stream=stream)
        assert [call[:3] for call in driver.take_log()] == [
            ["cuLaunchKernelEx", "vector_add", 0x5000]
        ]
    with pytest.raises(
        ValueError, match="no kernel is named 'sub'; there are: vector_add"
    ):
        compiled.launch(1, *arguments, kernel="sub")


@pytest.fixture
def kernel(driver):
    @ct.kernel
    def put(out, value, wanted, count: ct.ScalarInt64, size: ct.Constant[int]):
        if wanted:
            ct.store(out, (0, 0), ct.full((1, size), value, out.dtype) + count)

    # One tile block's worth of stores needs no tensor map and no persistent grid.
    driver.library.mockSetKernels(b"put 8 4 4 4 4 4 1 8")
    yield put
    vars(put).clear()


@pytest.fixture
def exports(monkeypatch):
    """The facts of the array, for each specialisation that is made."""
    seen, export = [], _signature.export

    def spy(kernel, layout, leaves, facts, arch):
        seen.append(facts[0])
        return export(kernel, layout, leaves, facts, arch)

    monkeypatch.setattr(_signature, "export", spy)
    return seen


def test_cutile_arguments(driver, stream, kernel):
    for _ in range(2):
        arguments = (array(0x7000, 3, 5), 1.5, True, -2, 4)
        tile_mlir.cutile.launch(
            stream, (2, 3), kernel, arguments, programmatic_dependent_launch=True
        )
        seen = driver.take_launch()
        assert b"".join(seen.arguments) == struct.pack(
            "<Q4if?q", 0x7000, 3, 5, 5, 1, 1.5, True, -2
        )
        assert (seen.grid, seen.stream, list(seen.attributes)) == (
            (2, 3, 1),
            0x5000,
            [6],
        )


def test_a_specialisation_is_reused_exactly_when_its_facts_hold(
    stream, kernel, exports
):
    def facts_if_new(out, value=1.0, size=4):
        exports.clear()
        tile_mlir.cutile.launch(stream, 1, kernel, (out, value, False, 0, size))
        return exports[0][1:] if exports else None

    assert facts_if_new(array(0x7000, 32, 16)) == (
        16,
        False,
        [],
        [-1, 16, -1, 4, -1, 16, 1, 1],
    )
    assert facts_if_new(array(0x8010, 16, 48, strides=(208, 4)), 2.0) is None
    assert facts_if_new(array(0x7004, 32, 16))[0] == 1
    assert facts_if_new(array(0x7000, 32, 16, strides=(68, 4)))[3][2:4] == [-1, 1]
    assert facts_if_new(array(0x7000, 32, 16, strides=(16, 4)))[1] is True
    assert facts_if_new(array(0x7000, 1, 16))[3][:2] == [1, 1]
    assert facts_if_new(array(0x7000, 32, 16), size=2)
    assert facts_if_new(array(0x7000, 32, 16), value=1)
    assert facts_if_new(array(0x7000, 32, 16)) is None


def test_cutile_refusals(driver, stream, kernel):
    for out, kind, message in [
        (array(0x7000, 1 << 31, 1), OverflowError, "IndexedWithInt64"),
        (array(0x7000, 2, 2, strides=(-8, 4)), ValueError, "negative"),
        (array(0x7000, 2, 2, strides=(6, 4)), TypeError, "layout"),
        (Device(1).allocate(4), ValueError, "on device 1"),
    ]:
        with pytest.raises(kind, match=f"argument 0 of `put`.*{message}"):
            tile_mlir.cutile.launch(stream, 1, kernel, (out, 1.0, True, 0, 4))
    assert driver.take_log("cuLaunchKernelEx") == []


def test_doctor_names_the_driver_and_the_gpus(monkeypatch):
    monkeypatch.setenv("MOCK_KERNELS", "probe 8 4")
    output = subprocess.check_output(
        [sys.executable, "-m", "tile_mlir", "doctor"], text=True
    )
    assert "for CUDA 13.1" in output
    assert "0: Mock 0 (sm_90); 1: Mock 1 (sm_80)" in output

"""`Compiled.launch` and `tile_mlir.cutile.launch`, down to what the driver is given."""

import ctypes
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


def array(address, *shape, strides=None, type="<f4", read_only=False):
    fields = {
        "shape": shape,
        "strides": strides,
        "typestr": type,
        "data": (address, read_only),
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
        log = driver.take_log("cuLaunchKernelEx", "cuModuleLoadData")
        assert [call[:3] for call in log] == [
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
        (array(0x7000, 2, 2, read_only=True), ValueError, "read-only"),
        (Device(1).allocate(4), ValueError, "on device 1"),
    ]:
        with pytest.raises(kind, match=f"argument 0 of `put`.*{message}"):
            tile_mlir.cutile.launch(stream, 1, kernel, (out, 1.0, True, 0, 4))
    assert driver.take_log("cuLaunchKernelEx") == []


@pytest.fixture
def copy_last(driver):
    @ct.kernel
    def last(arrays, out):
        ct.store(out, (0,), ct.load(arrays[len(arrays) - 1], (0,), (4,)))

    driver.library.mockSetKernels(b"last 8 4 8 4 4")
    yield last
    vars(last).clear()


def test_a_list_is_a_table_that_lives_for_the_launch(driver, stream, copy_last):
    tables = []

    @ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_uint32, ctypes.POINTER(ctypes.c_void_p))
    def read_table(_, parameters):
        rows = ctypes.c_int32.from_address(parameters[1]).value
        address = ctypes.c_uint64.from_address(parameters[0]).value
        tables.append(list((ctypes.c_uint64 * (3 * rows)).from_address(address)))
        return 1.0

    arrays = [array(0x7000, 16), array(0x8000, 5, strides=(8,))]
    driver.library.mockSetPlayer(read_table)
    try:
        for given in (arrays, arrays[::-1] * 2):
            tile_mlir.cutile.launch(stream, 1, copy_last, (given, array(0x9000, 4)))
    finally:
        driver.library.mockSetPlayer(None)
    assert tables == [[0x7000, 16, 1, 0x8000, 5, 2], [0x8000, 5, 2, 0x7000, 16, 1] * 2]
    calls = ["cuMemAllocAsync", "cuMemcpyAsync", "cuLaunchKernelEx", "cuMemFreeAsync"]
    assert [call[0] for call in driver.take_log(*calls)] == calls * 2


def test_a_list_has_the_facts_that_all_its_arrays_share(stream, copy_last, monkeypatch):
    seen, export = [], _signature.export
    monkeypatch.setattr(
        _signature, "export", lambda *x: seen.append(x[3]) or export(*x)
    )
    out, whole = array(0x9000, 4), array(0x7000, 16)
    for other in (whole, array(0x8000, 32), array(0x8004, 5, strides=(8,)), out):
        tile_mlir.cutile.launch(stream, 1, copy_last, ([whole, other], out))
    # The second list needs no new specialisation, and the last overlaps `out`.
    assert [(of_list[1], of_list[4], of_out[3]) for of_list, of_out in seen] == [
        (16, [-1, 16, 1, 1], []),
        (1, [-1, 1, -1, 1], []),
        (16, [-1, 1, 1, 1], [0]),
    ]


def test_bad_lists(driver, stream, copy_last):
    good = array(0x7000, 4)
    for given, kind, message in [
        ([], ValueError, "empty list"),
        ([good, array(0x7000, 4, 4)], TypeError, "differ in type or rank"),
        ([good, array(0x7000, 4, type="<i4")], TypeError, "differ in type or rank"),
        ([good, array(0x7000, 4, read_only=True)], ValueError, "read-only"),
        ([good, 1], TypeError, "holds only arrays"),
    ]:
        with pytest.raises(kind, match=f"of `last`.*{message}"):
            tile_mlir.cutile.launch(stream, 1, copy_last, (given, good))
    assert driver.take_log("cuLaunchKernelEx") == []


def test_only_a_stream_that_is_not_named_waits_for_the_arrays(driver, stream, kernel):
    out = array(0x7000, 3, 5)
    out.__cuda_array_interface__["stream"] = 0x6000
    for given, waiting in (stream, []), (stream, []), (None, [0]):
        tile_mlir.cutile.launch(given, 1, kernel, (out, 1.0, True, 0, 4))
        assert [call[1] for call in driver.take_log("cuStreamWaitEvent")] == waiting


WRITES = {
    "load": ("%x, %t = tile.load_ptr_tko acquire device %p : !ptr", []),
    "store": ("tile.store_ptr_tko weak %q, %n : !ptr", [1]),
    "atomic": ("%x, %t = tile.atomic_rmw_tko relaxed device add %p, %n : !ptr", [0]),
    "either": (
        """%c = arith.trunci %n : i32 to i1
        %r = arith.select %c, %p, %q : !ptr
        tile.store_ptr_tko weak %r, %n : !ptr""",
        [0, 1],
    ),
    "address as a value": (
        """%a = tile.ptr_to_int %p : !ptr -> i64
        %low = arith.trunci %a : i64 to i32
        tile.store_ptr_tko weak %q, %low : !ptr""",
        [1],
    ),
    "through an integer": (
        """%a = tile.ptr_to_int %p : !ptr -> i64
        %wide = arith.extsi %n : i32 to i64
        %b = arith.addi %a, %wide : i64
        %r = tile.int_to_ptr %b : i64 -> !ptr
        tile.store_ptr_tko weak %r, %n : !ptr""",
        [0],
    ),
    "ptx": ('tile.inline_ptx "st.global.u32 [$0], 7;"(%q) : (!ptr) -> ()', [1]),
}


def find_refused(compiled, arguments, pointers):
    """Those of `pointers` that may not be given a read-only array."""
    refused = []
    for number in pointers:
        given = list(arguments)
        given[number] = array(0x7000, 4, type="<V0", read_only=True)
        try:
            compiled.launch(1, *given)
        except ValueError as error:
            assert "read-only" in str(error)
            refused.append(number)
    return refused


@pytest.mark.parametrize("name", WRITES)
def test_the_compiler_knows_what_is_written(driver, name):
    body, written = WRITES[name]
    head = "!ptr = !tile.ptr<i32>\ntile.entry @k(%p: !ptr, %q: !ptr, %n: i32)"
    compiled = tile_mlir.compile(f"{head} {{\n{body}\ntile.return\n}}")
    driver.library.mockSetKernels(b"k 8 8 4")
    assert find_refused(compiled, [0x7000, 0x8000, 1], [0, 1]) == written


def test_a_store_by_tma_writes(driver):
    text = (Path(__file__).parents[3] / "examples/matmul.mlir").read_text()
    text = text.replace("shape(%rows, %cols", "shape(%rows, %aligned_stride")
    compiled = tile_mlir.compile(text)
    assert "cp.async.bulk.tensor.2d.global.shared" in compiled.ptx
    driver.library.mockSetKernels(b"matmul" + b" 8 4 4 4 4" * 3)
    assert find_refused(compiled, [0x7000, 8, 8, 8, 1] * 3, [0, 5, 10]) == [10]


def test_doctor_names_the_driver_and_the_gpus(monkeypatch):
    monkeypatch.setenv("MOCK_KERNELS", "probe 8 4")
    output = subprocess.check_output(
        [sys.executable, "-m", "tile_mlir", "doctor"], text=True
    )
    assert "for CUDA 13.1" in output
    assert "0: Mock 0 (sm_90); 1: Mock 1 (sm_80)" in output

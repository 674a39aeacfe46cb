"""The bytes that each kind of Python value gives a kernel."""

import ctypes
import math
import struct
import weakref
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
from tile_mlir import Device, LaunchConfig, PinnedMemoryResource, launch
from tile_mlir._runtime import _launch_after_arrays
from waiting import eventually

ONE = LaunchConfig(1, 1)
NARROW = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}


@pytest.fixture
def pack(driver, stream):
    """The bytes of one argument. A size stands for a parameter of another compiler."""

    def run(parameter, value):
        load = (
            driver.foreign_kernel if isinstance(parameter, int) else driver.tile_kernel
        )
        launch(stream, ONE, load(parameter), value)
        return driver.take_launch().arguments[0]

    return run


class Pair(ctypes.Structure):
    _fields_ = (("low", ctypes.c_int32), ("high", ctypes.c_int64))


@pytest.mark.parametrize(
    "value",
    [
        np.bool_(True),
        np.float16(-1.5),
        ml_dtypes.bfloat16(3.25),
        np.float32(0.1),
        np.float64(0.1),
    ]
    + [np.complex64(1 - 2j), np.complex128(1 - 2j), ml_dtypes.float8_e5m2(3)]
    + [np.dtype(f"i{n}").type(-(2 ** (8 * n - 1))) for n in (1, 2, 4, 8)]
    + [np.dtype(f"u{n}").type(2 ** (8 * n) - 2) for n in (1, 2, 4, 8)],
    ids=repr,
)
def test_numpy_scalars(pack, value):
    assert pack(value.itemsize, value) == np.array(value).tobytes()


@pytest.mark.parametrize(
    "value",
    [
        ctypes.c_bool(True),
        ctypes.c_int8(-3),
        ctypes.c_uint16(65535),
        ctypes.c_int32(-5),
        ctypes.c_uint64(2**64 - 1),
        ctypes.c_float(0.1),
        ctypes.c_double(0.1),
        ctypes.c_void_p(0x1234),
        ctypes.cast(0x1234, ctypes.POINTER(ctypes.c_float)),
        Pair(1, 2),
    ],
    ids=lambda value: type(value).__name__,
)
def test_ctypes_values(pack, value):
    assert pack(ctypes.sizeof(value), value) == bytes(value)


@pytest.mark.parametrize(
    ("parameter", "value", "expected"),
    [
        (1, True, b"\1"),
        (4, -2, struct.pack("i", -2)),
        (8, 2**64 - 1, b"\xff" * 8),
        (8, 0.1, struct.pack("d", 0.1)),
        (16, 1 - 2j, struct.pack("dd", 1, -2)),
        ("i1", True, b"\1"),
        ("i1", 0, b"\0"),
        ("i8", -128, b"\x80"),
        ("i8", 255, b"\xff"),
        ("i16", -1, b"\xff\xff"),
        ("i32", 2**32 - 1, b"\xff" * 4),
        ("i64", -(2**63), struct.pack("q", -(2**63))),
        ("ptr:f32", 2**63 + 16, struct.pack("Q", 2**63 + 16)),
        ("ptr:f32", ctypes.c_void_p(16), struct.pack("Q", 16)),
        ("f32", 0.1, struct.pack("f", 0.1)),
        ("f32", np.float64(0.1), struct.pack("f", 0.1)),
        ("f32", -3, struct.pack("f", -3)),
        ("f32", -math.inf, struct.pack("f", -math.inf)),
        ("f32", 3.4028235e38, b"\xff\xff\x7f\x7f"),
        # By way of a double this would be a tie, and round down.
        ("f32", 2**60 + 2**36 + 1, struct.pack("f", 2**60 + 2**37)),
        ("f64", 0.1, struct.pack("d", 0.1)),
        ("f64", -(2**80), struct.pack("d", -(2**80))),
        ("f64", -(2**63), struct.pack("d", -(2**63))),
        ("f16", 0, b"\0\0"),
        # And this, by way of a float.
        ("bf16", 1 + 2**-8 + 2**-40, b"\x81\x3f"),
        ("bf16", np.uint16(0x3F80), b"\x80\x3f"),
        ("bf16", ml_dtypes.bfloat16(1), b"\x80\x3f"),
        ("tf32", -(1 + 2**-10 + 2**-12), struct.pack("f", -(1 + 2**-10))),
    ],
)
def test_python_numbers(pack, parameter, value, expected):
    assert pack(parameter, value) == expected


@pytest.mark.parametrize("name", NARROW)
def test_narrow_floats_round_as_numpy_does(driver, stream, name):
    dtype = np.dtype(NARROW[name])
    codes = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}")
    with np.errstate(invalid="ignore"):
        exact = np.unique(codes.view(dtype).astype(np.float64))
    exact = exact[np.isfinite(exact)]
    low, high = exact[:-1], exact[1:]
    if dtype.itemsize == 2:
        chosen = np.r_[
            0 : len(low) : 257, len(low) // 2 - 2 : len(low) // 2 + 2, len(low) - 1
        ]
        low, high = low[chosen], high[chosen]
    values = np.concatenate(
        [low + (high - low) * part for part in (0, 0.25, 0.5, 0.75, 1)]
    )
    values = np.append(values, [-0.0, 1e-300, math.nan])
    launch(stream, ONE, driver.tile_kernel(*[name] * len(values)), *values.tolist())
    assert b"".join(driver.take_launch().arguments) == values.astype(dtype).tobytes()


@pytest.mark.parametrize(
    ("parameter", "value", "error", "message"),
    [
        (4, 0.5, ValueError, "4 bytes, and a Python float is passed as a double"),
        (8, 1j, ValueError, "8 bytes, and its argument has 16"),
        (8, np.int32(1), ValueError, "8 bytes, and its argument has 4"),
        (16, 1, ValueError, "16 bytes"),
        (4, 2**32, ValueError, "does not fit 32 bits"),
        (8, None, TypeError, "cannot pass a NoneType"),
        (8, "text", TypeError, "cannot pass a str"),
        (8, np.zeros(4), ValueError, "GPU cannot access"),
        ("i1", 2, ValueError, "2 does not fit i1"),
        ("i1", -1, ValueError, "does not fit i1"),
        ("i8", 256, ValueError, "does not fit i8"),
        ("i8", -129, ValueError, "does not fit i8"),
        ("i64", 2**64, ValueError, "does not fit i64"),
        ("i64", -(2**63) - 1, ValueError, "does not fit i64"),
        ("ptr", -1, ValueError, "does not fit a pointer"),
        ("ptr", 1.0, TypeError, "expected a pointer"),
        ("i32", 1.0, TypeError, "argument 0 of `k`: expected i32, not the float 1.0"),
        ("i32", np.float32(1), TypeError, "expected i32, not float32"),
        ("f32", ctypes.c_uint32(1), TypeError, "expected f32, not uint32"),
        ("bf16", np.float16(1), TypeError, "expected bf16, not float16"),
        ("f64", 1j, TypeError, "not a complex number"),
        ("f16", 65520, ValueError, "too large for f16"),
        ("f32", 1e39, ValueError, "too large for f32"),
        ("f64", 10**400, OverflowError, "too large"),
        ("e4m3", 480.0, ValueError, "too large"),
        ("e4m3", math.inf, ValueError, "no infinity"),
    ],
    ids=lambda item: repr(item)[:24],
)
def test_values_that_do_not_fit(driver, pack, parameter, value, error, message):
    with pytest.raises(error, match=message):
        pack(parameter, value)
    assert driver.take_log("cuLaunchKernelEx") == []


@pytest.mark.parametrize("values", [(), (1, 2, 3)])
def test_the_count_is_checked(driver, stream, values):
    with pytest.raises(
        ValueError, match=f"takes 2 arguments, and {len(values)} were given"
    ):
        launch(stream, ONE, driver.foreign_kernel(4, 4), *values)


def test_buffers(pack):
    for buffer in [Device(0).allocate(8), PinnedMemoryResource(Device(1)).allocate(8)]:
        assert pack("ptr:f64", buffer) == struct.pack("Q", buffer.handle)
    with pytest.raises(TypeError, match="expected i64, not an array"):
        pack("i64", buffer)
    with pytest.raises(ValueError, match="on device 1, and the kernel on device 0"):
        pack(8, Device(1).allocate(8))
    buffer.close()
    with pytest.raises(ValueError, match="closed"):
        pack(8, buffer)


def test_a_numpy_view_of_pinned_memory(pack):
    buffer = PinnedMemoryResource().allocate(64)
    view = np.from_dlpack(buffer).view(np.float32)[4:]
    assert pack("ptr:f32", view) == struct.pack("Q", buffer.handle + 16)
    with pytest.raises(TypeError, match="expected an array of f16, not of float32"):
        pack("ptr:f16", view)


class OldProducer:
    """An array of a library that does not know DLPack's `max_version`."""

    def __init__(self, buffer):
        self.buffer, self.streams = buffer, []

    def __dlpack_device__(self):
        return self.buffer.__dlpack_device__()

    def __dlpack__(self, stream):
        self.streams.append(stream)
        return self.buffer.__dlpack__(stream=-1)


def test_dlpack_producers_order_only_a_stream_that_is_not_named(driver, stream, pack):
    array = OldProducer(Device(0).allocate(8))
    assert pack("ptr:i8", array) == struct.pack("Q", array.buffer.handle)
    for chosen in stream, Device(0).default_stream:
        _launch_after_arrays(chosen, ONE, driver.foreign_kernel(8), array)
    assert array.streams == [-1, 0x5000, 1]
    with pytest.raises(ValueError, match="on device 1"):
        pack(8, OldProducer(Device(1).allocate(8)))


def with_interface(**fields):
    interface = {"version": 3, "shape": (4,), "typestr": "<f4", "data": (0x7000, False)}
    return SimpleNamespace(__cuda_array_interface__=interface | fields)


def waits(driver):
    """For each wait, the stream that was waited for and the one that waits."""
    log = driver.take_log("cuEventRecord", "cuStreamWaitEvent")
    sources = {event: on for call, on, event in log if call == "cuEventRecord"}
    return [(sources[event], on) for call, on, event in log if call != "cuEventRecord"]


def test_the_cuda_array_interface(driver, stream, pack):
    assert pack("ptr:f32", with_interface()) == struct.pack("Q", 0x7000)
    kernel = driver.foreign_kernel(8)
    launch(stream, ONE, kernel, with_interface(stream=0x6000))
    _launch_after_arrays(stream, ONE, kernel, with_interface(stream=0x5000))
    _launch_after_arrays(0, ONE, kernel, with_interface(stream=1))
    assert waits(driver) == []
    _launch_after_arrays(stream, ONE, kernel, with_interface(stream=0x6000))
    assert waits(driver) == [(0x6000, 0x5000)]


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"typestr": "<i4"}, TypeError),
        ({"typestr": ""}, TypeError),
        ({"data": None}, TypeError),
        ({"stream": "x"}, TypeError),
        ({"typestr": ">f4"}, ValueError),
        ({"mask": object()}, ValueError),
    ],
)
def test_unusable_array_interfaces(pack, fields, error):
    with pytest.raises(error, match="argument 0"):
        pack("ptr:f32", with_interface(**fields))


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
def describe(array, tensor):
    """A DLTensor of f32 on CUDA device 0, with a byte offset of 16."""
    fields = struct.pack("PiiiBBHPPQ", array.address, 2, 0, 0, 2, 32, 1, 0, 0, 16)
    ctypes.memmove(tensor, fields, len(fields))
    return 0


@ctypes.PYFUNCTYPE(
    ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_void_p)
)
def get_current_stream(device_type, device, stream):
    stream[0] = 0x6000
    return 0


@ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(ctypes.c_void_p))
def share(array, tensor):
    """The head of a DLManagedTensorVersioned, with no deleter."""
    array.head = ctypes.create_string_buffer(
        struct.pack("IIPPQ", 1, 1, 0, 0, array.flags)
    )
    tensor[0] = ctypes.addressof(array.head)
    return 0


SHARE, *FUNCTIONS = [
    ctypes.cast(each, ctypes.c_void_p).value
    for each in (share, describe, get_current_stream)
]
TABLE = struct.pack("IIPPPPPP", 1, 3, 0, 0, SHARE, 0, *FUNCTIONS)
CAPSULE_NAME = b"dlpack_exchange_api"
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_char_p] * 3)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class ExchangingArray:
    __dlpack_c_exchange_api__ = new_capsule(TABLE, CAPSULE_NAME, None)
    address = 0x7000
    flags = 0


def test_the_dlpack_exchange_table(driver, stream):
    kernel = driver.tile_kernel("ptr:f32", "ptr:f32")
    launch(0x6000, ONE, kernel, ExchangingArray(), ExchangingArray())
    assert driver.take_launch().arguments == [struct.pack("Q", 0x7010)] * 2
    launch(stream, ONE, kernel, ExchangingArray(), ExchangingArray())
    assert waits(driver) == []
    _launch_after_arrays(stream, ONE, kernel, ExchangingArray(), ExchangingArray())
    assert waits(driver) == [(0x6000, 0x5000)]


def test_an_array_is_kept_unless_its_library_orders_the_launch(driver, stream):
    kernel = driver.tile_kernel("ptr:f32")
    arrays = [ExchangingArray(), ExchangingArray()]
    on_its_stream, on_another = map(weakref.ref, arrays)
    launch(0x6000, ONE, kernel, arrays.pop(0))
    assert (on_its_stream(), driver.take_log("cuEventRecord")) == (None, [])
    with driver.busy():
        launch(stream, ONE, kernel, arrays.pop())
        assert eventually(lambda: driver.take_log("cuEventQuery"))
        assert on_another() is not None
    assert eventually(lambda: on_another() is None)


def read_only_arrays():
    frozen = np.from_dlpack(PinnedMemoryResource().allocate(4)).view(np.float32)
    frozen.flags.writeable = False
    exchanging = ExchangingArray()
    exchanging.flags = 1
    return [frozen, exchanging, with_interface(data=(0x7000, True))]


def test_a_read_only_array_is_never_written(driver, stream):
    copy = driver.tile_kernel("ptr:f32", "ptr:f32", written=[1])
    for array in read_only_arrays():
        launch(stream, ONE, copy, array, 0x8000)
        with pytest.raises(ValueError, match=r"argument 1 of `k`.* read-only"):
            launch(stream, ONE, copy, 0x8000, array)
        with pytest.raises(ValueError, match=r"read-only.* pass the array's address"):
            launch(stream, ONE, driver.foreign_kernel(8), array)
        assert len(driver.take_log("cuLaunchKernelEx")) == 1

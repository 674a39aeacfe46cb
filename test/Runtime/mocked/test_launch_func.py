"""What reaches the driver from a `gpu.launch_func`, through upstream's host lowering."""

import ctypes
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from mock_driver import BUILD, MockDriver

EXAMPLE = Path(__file__).parents[3] / "examples/gpu-launch"
PLAYER = ctypes.CFUNCTYPE(
    ctypes.c_float, ctypes.c_uint32, ctypes.POINTER(ctypes.c_void_p)
)

WINDOW = """
!window = memref<?xf16, strided<[?], offset: ?>>
module attributes {gpu.container_module} {
  gpu.module @kernels {
    tile.entry @k(%to: !tile.ptr<f16>, %size: i32, %stride: i64, %flag: i1) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @launch(%window: !window, %flag: i1) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%window : !window, %flag : i1)
    return
  }
}
"""


def load(source, library, kernels):
    """The host code as a library, which loads its kernels as it is opened."""
    flags = f"-O1 -shared -fPIC -L{BUILD}/test/Runtime/mock-driver"
    subprocess.run(
        [EXAMPLE / "build.sh", source, library],
        env=os.environ | {"CFLAGS": flags},
        check=True,
    )
    MockDriver().library.mockSetKernels(kernels.encode())
    return ctypes.CDLL(library)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    library = tmp_path_factory.mktemp("example") / "launch.so"
    kernels = "matmul" + " 8 4 4 4 4" * 3 + "\nscale 8 4 4"
    return load(EXAMPLE / "launch.mlir", library, kernels)


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    source = tmp_path_factory.mktemp("window") / "window.mlir"
    source.write_text(WINDOW)
    return load(source, source.with_suffix(".so"), "k 8 4 8 1")


def read(address, dtype, count=1):
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer((ctypes.c_char * size).from_address(int(address)), dtype)


def read_matrix(arguments, dtype):
    rows, columns, *strides = (read(each, np.int32)[0] for each in arguments[1:])
    assert strides == [columns, 1]
    address = read(arguments[0], np.uint64)[0]
    return read(address, dtype, rows * columns).reshape(rows, columns)


def play_matmul(arguments):
    a, b = (read_matrix(arguments[at : at + 5], np.float16) for at in (0, 5))
    read_matrix(arguments[10:15], np.float32)[:] = a.astype(np.float32) @ b


def play_scale(arguments):
    address, count = read(arguments[0], np.uint64)[0], read(arguments[1], np.int32)[0]
    read(address, np.float32, count)[:] *= read(arguments[2], np.float32)


@pytest.mark.parametrize("second, status", [(play_scale, 0), (id, 1)])
def test_example_with_numpy_for_its_kernels(example, driver, second, status):
    kernels = iter([play_matmul, second])

    @PLAYER
    def play(threads, arguments):
        next(kernels)(arguments)
        return 0

    driver.library.mockSetPlayer(play)
    try:
        assert example.main() == status
    finally:
        driver.library.mockSetPlayer(None)
    launches = driver.take_log("cuLaunchKernelEx")
    assert [(name, *rest[:4]) for _, name, _, *rest in launches] == [
        ("matmul", [4, 2, 1], [1, 1, 1], 0, []),
        ("scale", [24, 1, 1], [1, 1, 1], 0, []),
    ]


def test_memref_with_offset_and_stride(window, driver):
    allocated, aligned, offset, size, stride = 0x7000, 0x8000, 5, 2**32 - 1, -3
    descriptor = map(ctypes.c_int64, (allocated, aligned, offset, size, stride))
    window.launch(*descriptor, 1)
    expected = struct.pack("<QIq?", aligned + 2 * offset, size, stride, True)
    assert b"".join(driver.take_launch().arguments) == expected


@pytest.mark.parametrize("size, status", [(2**32 - 1, 0), (2**32, -signal.SIGABRT)])
def test_size_that_does_not_fit_stops_the_program(window, size, status):
    program = f"""
from ctypes import CDLL, c_int64
CDLL({str(window._name)!r}).launch(*map(c_int64, (0, 0, 0, {size}, 1)), 0)
"""
    environment = os.environ | {"MOCK_KERNELS": "k 8 4 8 1"}
    assert subprocess.call([sys.executable, "-c", program], env=environment) == status

"""What the driver is asked when a Triton kernel is launched."""

import ctypes
import os
import re
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import tile_mlir.triton
import triton
from triton.backends.compiler import GPUTarget
from triton.tools.tensor_descriptor import TensorDescriptor

sys.path.append(str(Path(__file__).parents[2] / "Python/Inputs"))
import triton_kernels as kernels

STREAM = 0x5000
COOPERATIVE, DEPENDENT = 2, 6


class TritonDriver:
    """Triton's own needs PyTorch."""

    def get_current_target(self):
        return GPUTarget("cuda", 90, 32)

    def get_current_device(self):
        return 0

    def get_current_stream(self, device):
        return STREAM


class Tensor:
    """The mock's device memory is host memory."""

    is_cuda = True

    def __init__(self, shape, dtype):
        self.array = np.zeros(shape, dtype)
        self.dtype = self.array.dtype
        self.__cuda_array_interface__ = self.array.__array_interface__

    def data_ptr(self):
        return self.array.ctypes.data


@pytest.fixture(autouse=True)
def door(driver, monkeypatch, tmp_path):
    saved = dict(os.environ)
    os.environ.update(TRITON_CACHE_DIR=str(tmp_path), TILE_CACHE_DIR=str(tmp_path))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(triton.runtime.driver, "_active", TritonDriver())
    tile_mlir.triton.install(strict=True)

    def declare(module, function, name, files, hash):
        """The mock does not read a cubin's parameters."""
        ptx = Path(files[f"{name}.ptx"]).read_text()
        listed = re.findall(rf"\.param .*?\.[a-z](\d+) .*{name}_param_\d+(\[128)?", ptx)
        sizes = [128 if is_map else int(bits) // 8 for bits, is_map in listed]
        driver.library.mockSetKernels(" ".join([name, *map(str, sizes)]).encode())

    triton.knobs.runtime.kernel_load_start_hook.add(declare)
    yield
    triton.knobs.runtime.kernel_load_start_hook.remove(declare)
    for kernel in vars(kernels).values():
        getattr(kernel, "device_caches", {}).clear()
    os.environ.clear()
    os.environ.update(saved)


def test_arguments_and_grid(driver):
    x, y = Tensor(64, "float32"), Tensor(64, "float32")
    compiled = kernels.scale[3, 2](x, y, 50, 0.5, BLOCK=256)
    launch = driver.take_launch()
    assert (launch.stream, launch.grid) == (STREAM, (3, 2, 1))
    assert launch.block == (32 * compiled.metadata.num_warps, 1, 1)
    expected = struct.pack("<QQif", x.data_ptr(), y.data_ptr(), 50, 0.5)
    assert b"".join(launch.arguments) == expected

    kernels.scale[3, 0](x, y, 50, 0.5, BLOCK=256)
    assert not driver.take_log("cuLaunchKernelEx")
    kernels.scale[(1,)](x, y, 50, 1e39, BLOCK=256)
    [launch] = driver.take_log("cuLaunchKernelEx", "cuModuleLoadData")
    assert launch[-1][-1] == struct.pack("<f", np.inf).hex()


@pytest.mark.parametrize(
    ("option", "attribute"),
    [("launch_cooperative_grid", COOPERATIVE), ("launch_pdl", DEPENDENT)],
)
def test_launch_options(driver, option, attribute):
    kernels.last_wins[(1,)](Tensor(1, "int32"), **{option: True})
    assert attribute in driver.take_launch().attributes


def test_a_host_descriptor_is_passed_in_parts(driver):
    x, y = Tensor(12, "float32"), Tensor(16, "float32")
    kernels.read_padded[(1,)](TensorDescriptor(x, [12], [1], [16]), y)
    parts = x.data_ptr(), 12, 1, False, 12, 1, y.data_ptr()
    assert b"".join(driver.take_launch().arguments) == struct.pack("<Qqq?iqQ", *parts)


def test_a_matmul_is_launched_in_the_native_convention(driver):
    a, c = Tensor((64, 64), "float16"), Tensor((64, 64), "float32")
    compiled = kernels.matmul_making_descriptors[64, 32](a, a, c, 4096, 2048, 256)
    launch = driver.take_launch()
    # It is persistent, and so is told the grid.
    assert launch.grid[0] < 64 * 32
    assert b"".join(launch.arguments[-3:]) == struct.pack("<3i", 64, 32, 1)
    assert launch.shared == compiled.metadata.shared > 48 << 10


def test_a_grid_that_leaves_each_block_an_sm_gets_deeper_rings(driver):
    a, c = Tensor((64, 64), "float16"), Tensor((64, 64), "float32")

    def launch(blocks):
        kernels.matmul[(blocks,)](a, a, c, 64, 64, 4096, 64, 128, 64)
        *loads, (*_, block, shared, _, _) = driver.take_log(
            "cuModuleLoadData", "cuLaunchKernelEx"
        )
        return len(loads), block[0], shared

    (_, threads, shared), small = launch(133), launch(132)
    assert small[0] == 1 and small[2] > 1.5 * shared
    assert [launch(133), launch(1)] == [(0, threads, shared), (0, *small[1:])]


def test_hooks_surround_the_launch(driver, monkeypatch):
    seen = []

    def note(about):
        seen.append((about.get()["name"], len(driver.take_log("cuLaunchKernelEx"))))

    monkeypatch.setattr(triton.knobs.runtime, "launch_enter_hook", note)
    monkeypatch.setattr(triton.knobs.runtime, "launch_exit_hook", note)
    kernels.last_wins[(1,)](Tensor(1, "int32"))
    assert seen == [("last_wins", 0), ("last_wins", 1)]


def test_a_graph_captures_a_first_launch(driver, stream):
    with driver.capture(stream) as destroy:
        kernels.last_wins[(1,)](Tensor(1, "int32"))
    calls = driver.take_log("cuLaunchKernelEx", "spoilt capture")
    destroy()
    assert [call[0] for call in calls] == ["cuLaunchKernelEx"]


def test_a_cpu_tensor_must_be_pinned(driver):
    x = Tensor(1, "int32")
    x.is_cuda, x.is_cpu, x.is_pinned = False, True, lambda: False
    with pytest.raises(ValueError, match="not pinned"):
        kernels.last_wins[(1,)](x)
    x.is_pinned = lambda: True
    kernels.last_wins[(1,)](x)
    assert driver.take_launch().arguments == [struct.pack("<Q", x.data_ptr())]


def test_tuning_leaves_one_launch_and_a_winner(driver, capfd):
    a, c = Tensor((64, 64), "float16"), Tensor((64, 64), "float32")
    threads = []

    @ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_uint32, ctypes.c_void_p)
    def play(count, _):
        threads.append(count)
        c.array += 1
        return 2.0 if count == threads[0] else 1.0

    driver.library.mockSetPlayer(play)
    try:
        for tunes in "10":
            os.environ["TILE_TUNE"] = tunes
            kernels.matmul.device_caches.clear()
            kernels.matmul[(1,)](a, a, c, 64, 64, 64, 64, 64, 64)
            assert threads[-1] != threads[0]
    finally:
        driver.library.mockSetPlayer(None)
    assert (c.array == 2).all()
    assert capfd.readouterr().err.count("timing them") == 1

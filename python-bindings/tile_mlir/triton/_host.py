"""What Triton needs to run with no GPU: a driver, and NumPy arrays that pass for tensors."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.backends.nvidia.driver import ty_to_cpp
from triton.runtime import TensorWrapper, driver

from .. import _arrays, _cpu

# The GPU that programs are told of, an H100.
_TARGET = GPUTarget("cuda", 90, 32)
_PROPERTIES = {
    "max_shared_mem": 227 << 10,
    "max_num_regs": 64 << 10,
    "multiprocessor_count": 132,
    "warpSize": 32,
}


def run_once(
    call: Callable[[], object], *, quantiles: Sequence[float], **_: object
) -> list[float]:
    """So `autotune` checks each configuration, and takes the first."""
    call()
    return [1.0] * len(quantiles)


class Driver(DriverBase):
    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> Any:
        return _TARGET

    def get_current_device(self) -> str:
        """Triton keeps a kernel's specialisations by device."""
        return "cpu"

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return run_once

    def get_device_interface(self) -> Any:
        raise RuntimeError("kernels are running on the CPU, where they cannot be timed")

    def map_python_to_cpp_type(self, ty: str) -> str:
        return str(ty_to_cpp(ty))

    @property
    def utils(self) -> "Driver":
        return self

    def get_device_properties(self, device: object) -> dict[str, int]:
        return dict(_PROPERTIES)


def is_active() -> bool:
    return type(driver._active or driver.active) is Driver


class _TensorMethods:
    """Those that Triton calls, and `autotune` for `reset_to_zero` and `restore_value`."""

    def data_ptr(self: Any) -> int:
        return int(self.ctypes.data)

    def stride(self) -> tuple[int, ...]:
        return _arrays.get_strides(self)

    def zero_(self: Any) -> None:
        self.fill(0)

    def clone(self: Any) -> Any:
        return self.copy()

    def copy_(self: Any, other: Any) -> None:
        self[...] = other


@functools.cache
def _make_tensor_class() -> type:
    return type("NumPyTensor", (_TensorMethods, sys.modules["numpy"].ndarray), {})


def adapt(value: Any) -> Any:
    """Makes NumPy arrays pass for tensors, in tuples too."""
    if _arrays.is_numpy_array(value):
        if not value.dtype.isnative:
            raise TypeError(f"the bytes of an array of {value.dtype} are swapped")
        return value.view(_make_tensor_class())
    if type(value) is tuple:
        return tuple(map(adapt, value))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(adapt, value))
    return value


def find_span(pointer: Any) -> _cpu.Span:
    if isinstance(pointer, TensorWrapper):
        pointer = pointer.base
    if pointer is None:
        return _cpu.Span(0, 0, False)
    if not _arrays.is_numpy_array(pointer) and not getattr(pointer, "is_cpu", False):
        raise TypeError(
            "on the CPU a pointer takes a NumPy array or a CPU tensor, not "
            f"{type(pointer).__name__} on {getattr(pointer, 'device', 'no device')}"
        )
    return _cpu.measure(pointer)

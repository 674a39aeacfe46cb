"""Makes the CPU pass for an H100, as far as the host code of the libraries can tell."""

import contextlib
import ctypes
import sys
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import MagicMock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

# Smaller tensors keep their values, since host code reads labels and lengths.
LARGE = 1 << 18
DLPACK_CUDA, DLPACK_DEVICE_OFFSET = 2, 8
# What the driver writes through the first argument. Its other functions only succeed.
ANSWERS = {
    "cuDriverGetVersion": 13000,
    "cuDeviceGetCount": 1,
    "cuDeviceGet": 0,
    "cuCtxGetDevice": 0,
    "cuDeviceGetAttribute": 9,
}
_callbacks: list[Any] = []


def _find_driver_function(name: bytes, result: Any) -> int:
    def function(first: int) -> int:
        if name.decode() in ANSWERS:
            ctypes.c_int.from_address(first).value = ANSWERS[name.decode()]
        return 0

    _callbacks.append(ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(function))
    result[0] = ctypes.cast(_callbacks[-1], ctypes.c_void_p).value
    return 0


def _replace_driver() -> None:
    pointer = ctypes.POINTER(ctypes.c_void_p)
    prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, pointer)
    _callbacks.append(prototype(_find_driver_function))
    loader = ModuleType("cuda.tile._load_libcuda")
    vars(loader)["cuGetProcAddress_v2_ptrptr"] = ctypes.addressof(_callbacks[-1])
    sys.modules[loader.__name__] = loader


class OnDevice:
    """Shows cuTile a tensor as if it were on the GPU, so that cuTile itself specialises."""

    def __init__(self, tensor: Any) -> None:
        self.tensor = tensor

    def __dlpack_device__(self) -> tuple[int, int]:
        return DLPACK_CUDA, 0

    def __dlpack__(self, **_: Any) -> Any:
        capsule = torch._C._to_dlpack(self.tensor)
        prototype = ctypes.PYFUNCTYPE(
            ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p
        )
        get_pointer = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
        device = get_pointer(capsule, b"dltensor") + DLPACK_DEVICE_OFFSET
        ctypes.c_int.from_address(device).value = DLPACK_CUDA
        return capsule


def on_device(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(OnDevice(x) if torch.is_tensor(x) else x for x in arguments)


def _like(tensor: Any, device: str) -> Any:
    return torch.empty_strided(
        tensor.shape, tensor.stride(), dtype=tensor.dtype, device=device
    )


class _SkipLargeWork(TorchDispatchMode):  # type: ignore[misc]
    """Large results get memory that is never touched."""

    def __torch_dispatch__(
        self, op: Any, _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        tensors = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x)]
        if op.is_view or all(x.numel() < LARGE for x in tensors):
            return op(*args, **kwargs)
        if op._schema.is_mutable:
            return kwargs.get("out", args[0])
        args, kwargs = tree_map_only(
            torch.Tensor, lambda x: _like(x, "meta"), (args, kwargs)
        )
        if "device" in kwargs:
            kwargs["device"] = "meta"
        return tree_map_only(
            torch.Tensor, lambda x: _like(x, "cpu"), op(*args, **kwargs)
        )


class _CudaMeansCpu(TorchFunctionMode):  # type: ignore[misc]
    def __torch_function__(
        self, function: Any, _: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if str(kwargs.get("device")).startswith("cuda"):
            kwargs["device"] = "cpu"
        if function is torch.zeros:
            result = torch.empty(*args, **kwargs)
            return result.zero_() if result.numel() < LARGE else result
        return function(*args, **kwargs)


def be_hopper() -> None:
    """Lasts for the rest of the process."""
    _replace_driver()
    # Imported by the first use of a mode, and must not see the pretence.
    __import__("torch._dynamo")
    properties = SimpleNamespace(
        name="NVIDIA H100", major=9, minor=0, multi_processor_count=132
    )
    answers = {
        "is_available": True,
        "current_device": 0,
        "current_stream": MagicMock(cuda_stream=0),
        "Stream": MagicMock(cuda_stream=0),
        "stream": contextlib.nullcontext(),
        "synchronize": None,
        "device": contextlib.nullcontext(),
        "get_device_capability": (9, 0),
        "get_device_name": properties.name,
        "get_device_properties": properties,
        "is_current_stream_capturing": False,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch.Tensor.is_cuda = True
    _CudaMeansCpu().__enter__()
    _SkipLargeWork().__enter__()

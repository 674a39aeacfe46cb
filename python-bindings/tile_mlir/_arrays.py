"""What launches need to know of other libraries' arrays, without importing those."""

import sys
from collections.abc import Iterable
from typing import Any


def _is_instance(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_numpy_array(value: object) -> bool:
    return _is_instance(value, "numpy", "ndarray")


def is_numpy_scalar(value: object) -> bool:
    return _is_instance(value, "numpy", "generic")


def is_tensor(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def is_cupy_array(value: object) -> bool:
    return _is_instance(value, "cupy", "ndarray")


def get_strides(array: Any) -> tuple[int, ...]:
    """In elements."""
    if is_tensor(array):
        return tuple(array.stride())
    size = array.dtype.itemsize
    if any(stride < 0 or stride % size for stride in array.strides):
        raise ValueError(
            f"strides of {array.strides} bytes are negative or not whole elements: "
            "pass a copy of the array"
        )
    return tuple(stride // size for stride in array.strides)


def unpack(*arrays: Any) -> tuple[Any, ...]:
    """Each PyTorch, CuPy or NumPy array, its sizes, and its strides in elements.

    That is how cuTile passes an array, and what `@` means to tile-run.
    """
    return tuple(item for x in arrays for item in (x, *x.shape, *get_strides(x)))


def find_library_stream(array: Any) -> int | None:
    """The stream that a device array's library is working on, if that is known."""
    if is_tensor(array) and array.is_cuda:
        return int(sys.modules["torch"].cuda.current_stream().cuda_stream)
    if is_cupy_array(array):
        return int(sys.modules["cupy"].cuda.get_current_stream().ptr)
    return None


def find_current_stream(arguments: Iterable[Any]) -> int:
    """That of the first array that has one, or else the default stream."""
    for value in arguments:
        if (stream := find_library_stream(value)) is not None:
            return stream
    return 0

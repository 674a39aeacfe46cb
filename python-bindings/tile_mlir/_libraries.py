"""The array libraries that a whole function takes its arguments from and gives results in."""

import math
import struct
import sys
from typing import Any, NamedTuple

from . import _arrays
from ._runtime import Stream


class Element(NamedTuple):
    name: str
    dtype: str
    # For `struct`, where it has the type.
    code: str

    @property
    def bytes(self) -> int:
        return struct.calcsize(self.code)

    @property
    def is_exotic(self) -> bool:
        """Whether NumPy lacks it, so that unsigned integers may carry its bits."""
        return self.name in ("bf16", "f8E4M3FN", "f8E5M2")


# By TileRtType.
ELEMENTS = {
    2: Element("i1", "bool", "?"),
    3: Element("i8", "int8", "b"),
    4: Element("i16", "int16", "h"),
    5: Element("i32", "int32", "i"),
    6: Element("i64", "int64", "q"),
    7: Element("f16", "float16", "e"),
    8: Element("bf16", "bfloat16", "H"),
    9: Element("f32", "float32", "f"),
    10: Element("f64", "float64", "d"),
    11: Element("tf32", "float32", "f"),
    12: Element("f8E4M3FN", "float8_e4m3fn", "B"),
    13: Element("f8E5M2", "float8_e5m2", "B"),
}


class ValueType(NamedTuple):
    """The fields of TileRtValueType."""

    type: int
    is_unsigned: bool
    is_array: bool
    is_written: bool
    is_strided: bool
    shape: tuple[int, ...]

    @property
    def element(self) -> Element:
        return ELEMENTS[self.type]

    @property
    def dtype(self) -> str:
        return "u" * self.is_unsigned + self.element.dtype


# What temporaries are made of.
BYTES = ValueType(3, False, True, False, False, (-1,))


def get_carrier(type: ValueType) -> ValueType:
    """The signed integer of the same size."""
    return BYTES._replace(type=BYTES.type + type.element.bytes.bit_length() - 1)


def choose_numpy_dtype(type: ValueType, arguments: tuple[Any, ...]) -> Any:
    """A float that NumPy lacks goes back as it came, and otherwise by ml_dtypes if possible."""
    if not type.element.is_exotic:
        return type.dtype
    bits = f"uint{8 * type.element.bytes}"
    given = {str(getattr(each, "dtype", "")) for each in arguments}
    if bits in given and type.dtype not in given:
        return bits
    try:
        import ml_dtypes
    except ImportError:
        return bits
    return getattr(ml_dtypes, type.dtype)


class Torch:
    """PyTorch's allocator serves, so a captured call draws on its graph's pool."""

    def __init__(self, first: Any) -> None:
        self._torch = sys.modules["torch"]
        self.needs_keeping = False
        self._device = first.device
        self.ordinal: int = self._device.index
        # As Triton asks for it: the public way takes longer than a launch.
        self.stream: int = self._torch._C._cuda_getCurrentRawStream(self.ordinal)

    def allocate(self, type: ValueType, shape: tuple[int, ...]) -> tuple[Any, int]:
        dtype = getattr(self._torch, type.dtype)
        array = self._torch.empty(shape, dtype=dtype, device=self._device)
        return array, array.data_ptr()

    def make_scalar(self, type: ValueType, bits: int) -> Any:
        integer = get_carrier(type)
        array = self.allocate(integer, ())[0].fill_(decode_scalar(integer, bits))
        return array.view(getattr(self._torch, type.dtype))


class CuPy:
    def __init__(self, first: Any, arguments: tuple[Any, ...]) -> None:
        self._cupy, self._arguments = sys.modules["cupy"], arguments
        self._device = first.device
        self.ordinal: int = self._device.id
        with self._device:
            current = self._cupy.cuda.get_current_stream()
        self.stream: int = current.ptr
        # CuPy's pool knows nothing of graphs, and would hand their temporaries out again.
        self.needs_keeping: bool = bool(self.stream) and current.is_capturing()

    def allocate(self, type: ValueType, shape: tuple[int, ...]) -> tuple[Any, int]:
        with self._device:
            array = self._cupy.empty(shape, self._get_dtype(type))
        return array, array.data.ptr

    def make_scalar(self, type: ValueType, bits: int) -> Any:
        integer = get_carrier(type)
        array = self.allocate(integer, ())[0]
        array.fill(decode_scalar(integer, bits))
        return array.view(self._get_dtype(type))

    def _get_dtype(self, type: ValueType) -> Any:
        """A float that NumPy lacks goes back as bits, unless it came as itself."""
        if not type.element.is_exotic:
            return type.dtype
        dtypes = (getattr(each, "dtype", None) for each in self._arguments)
        return next((t for t in dtypes if str(t) == type.dtype), type.element.code)


def find_gpu_library(arguments: tuple[Any, ...]) -> Torch | CuPy | None:
    for value in arguments:
        if _arrays.is_tensor(value) and value.is_cuda:
            return Torch(value)
        if _arrays.is_cupy_array(value):
            return CuPy(value, arguments)
    return None


def make_contiguous(value: Any) -> Any:
    """Copies only if it must. An array of another library is left for the call to check."""
    if _arrays.is_tensor(value):
        return value.contiguous()
    if _arrays.is_numpy_array(value) or _arrays.is_cupy_array(value):
        return value if value.flags.c_contiguous else value.copy()
    return value


def tensor_to_numpy(tensor: Any) -> Any:
    """A view of a tensor on the host, by its bits if NumPy lacks the type."""
    torch, dtype = sys.modules["torch"], str(tensor.dtype).removeprefix("torch.")
    if dtype == "bfloat16" or dtype.startswith("float8"):
        tensor = tensor.view(getattr(torch, f"uint{8 * tensor.itemsize}"))
    return tensor.detach().numpy()


def numpy_to_tensor(array: Any, type: ValueType) -> Any:
    torch = sys.modules["torch"]
    bits = array.view(f"int{8 * array.itemsize}")
    return torch.from_numpy(bits).view(getattr(torch, type.dtype))


class DeviceCopy:
    """A NumPy array's twin on the GPU."""

    def __init__(self, array: Any, stream: Stream) -> None:
        import numpy as np

        self.array, self._stream = array, stream
        strides = _arrays.get_strides(array)
        reach = 1 + sum((n - 1) * s for n, s in zip(array.shape, strides, strict=True))
        # From its first element to its last.
        self._span = np.lib.stride_tricks.as_strided(
            array.view(f"u{array.itemsize}"),
            [reach if array.size else 0],
            [array.itemsize],
        ).view(np.uint8)
        self._buffer = stream.device.allocate(self._span.size, stream)
        self.address = self._buffer.handle
        self.__cuda_array_interface__ = {
            "version": 3,
            "data": (self.address, not array.flags.writeable),
            "typestr": f"<u{array.itemsize}"
            if array.dtype.kind not in "bif" or array.itemsize == 1
            else array.dtype.str,
            "shape": array.shape,
            "strides": array.strides,
        }

    def upload(self) -> "DeviceCopy":
        self._buffer.copy_from(self._span.data, self._stream)
        return self

    def download(self) -> Any:
        self._buffer.copy_to(self._span.data, self._stream)
        return self.array


def decode_scalar(type: ValueType, bits: int) -> Any:
    element = type.element
    if element.name == "bf16":
        return struct.unpack("f", struct.pack("I", bits << 16))[0]
    if element.is_exotic:
        return _decode_fp8(bits, 3 if element.name == "f8E4M3FN" else 2)
    code = element.code.upper() if type.is_unsigned else element.code
    return struct.unpack_from(code, struct.pack("Q", bits))[0]


def _decode_fp8(bits: int, fraction_bits: int) -> float:
    if fraction_bits == 2:
        return float(struct.unpack("e", bytes([0, bits]))[0])
    exponent, fraction = bits >> 3 & 15, bits & 7
    size = math.ldexp(fraction + 8 * (exponent > 0), max(exponent, 1) - 10)
    return math.nan if bits & 127 == 127 else -size if bits >> 7 else size

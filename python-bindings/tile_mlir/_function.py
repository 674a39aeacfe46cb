"""Calls whole linalg functions."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from . import _arrays, _libraries
from ._libraries import BYTES, DeviceCopy, ValueType
from ._runtime import Device, Module, _GpuFunction, _to_bits

Place: TypeAlias = Literal["gpu", "sim", "interp"] | None


class _Loaded(NamedTuple):
    # A `_GpuFunction` or a `_cpu.CpuFunction`.
    function: Any
    arguments: list[ValueType]
    results: list[ValueType]


def _to_number(value: Any) -> Any:
    """Reading a scalar from the GPU would wait for it, so only the host's are taken."""
    is_on_host = (
        _arrays.is_numpy_scalar(value)
        or _arrays.is_numpy_array(value)
        or (_arrays.is_tensor(value) and not value.is_cuda)
    )
    return value.item() if is_on_host and value.ndim == 0 else value


class Function:
    """A whole linalg function. It gives its one result, a tuple of several, or None.

    Results are new arrays of the arguments' library, and a scalar is a Python number. On
    PyTorch or CuPy arrays, a call queues its work on that library's current stream. A tensor of
    rank 0 may be given as a number. Gradients do not flow through a call.
    """

    def __init__(
        self,
        name: str,
        load_on_gpu: Callable[[Device], _GpuFunction],
        load_on_cpu: Callable[[], Any] | None,
        home: Device | None = None,
    ) -> None:
        self.name = name
        self._load_on_gpu, self._load_on_cpu = load_on_gpu, load_on_cpu
        self._home = home
        # By the GPU's ordinal, or None for the CPU.
        self._loaded: dict[int | None, _Loaded] = {}
        self._loading = threading.Lock()

    def __repr__(self) -> str:
        return f"<Function {self.name}>"

    def __call__(self, *arguments: Any) -> Any:
        library = _libraries.find_gpu_library(arguments)
        ordinal = library.ordinal if library else self._choose_for_host_arrays()
        loaded = self._loaded.get(ordinal) or self._load(ordinal)
        if len(arguments) != len(loaded.arguments):
            raise ValueError(
                f"`{self.name}` takes {len(loaded.arguments)} arguments, "
                f"and {len(arguments)} were given"
            )
        if library:
            values = self._call_on_device_arrays(loaded, arguments, library)
        else:
            values = self._call_on_host_arrays(loaded, arguments)
        results = tuple(
            value if type.is_array else _libraries.decode_scalar(type, value)
            for value, type in zip(values, loaded.results, strict=True)
        )
        return results[0] if len(results) == 1 else results or None

    def _choose_for_host_arrays(self) -> int | None:
        return None if self._load_on_cpu else (self._home or Device()).device_id

    def _load(self, ordinal: int | None) -> _Loaded:
        with self._loading:
            if ordinal not in self._loaded:
                if ordinal is not None:
                    function: Any = self._load_on_gpu(Device(ordinal))
                elif self._load_on_cpu:
                    function = self._load_on_cpu()
                types = ([*map(ValueType._make, rows)] for rows in function.signature)
                self._loaded[ordinal] = _Loaded(function, *types)
            return self._loaded[ordinal]

    def _call_on_device_arrays(
        self,
        loaded: _Loaded,
        arguments: Sequence[Any],
        library: _libraries.Torch | _libraries.CuPy,
    ) -> list[Any]:
        values = list(arguments)
        for index, (value, type) in enumerate(
            zip(values, loaded.arguments, strict=True)
        ):
            if not type.shape:
                value = _to_number(value)
            if not type.is_array:
                values[index] = _to_bits(value, type.type, self.name, index)
            elif not type.shape and isinstance(value, int | float):
                self._check_unwritten(index, type, value)
                bits = _to_bits(value, type.type, self.name, index)
                values[index] = library.make_scalar(type, bits)
            elif not type.is_written and not type.is_strided:
                values[index] = _libraries.make_contiguous(value)

        kept = [values]

        def allocate(result: int, shape: tuple[int, ...]) -> tuple[Any, int]:
            type = loaded.results[result] if result >= 0 else BYTES
            array, address = library.allocate(type, shape)
            if library.needs_keeping:
                kept.append(array)
            return array, address

        results: list[Any] = loaded.function.call(library.stream, values, allocate)
        if library.needs_keeping:
            loaded.function.keep(library.stream, kept)
        return results

    def _check_unwritten(self, index: int, type: ValueType, value: Any) -> None:
        if type.is_written and not getattr(getattr(value, "flags", 0), "writeable", 0):
            raise ValueError(
                f"argument {index} of `{self.name}`: it is read-only, and the function "
                "writes to it"
            )

    def _to_numpy(self, index: int, value: Any, type: ValueType) -> Any:
        """An array of the right type, or the bits of a scalar."""
        import numpy as np

        element, what = type.element, f"argument {index} of `{self.name}`"
        if not type.is_array:
            return _to_bits(_to_number(value), type.type, self.name, index)
        if _arrays.is_tensor(value):
            given = str(value.dtype).removeprefix("torch.")
            value = _libraries.tensor_to_numpy(value)
        elif _arrays.is_numpy_array(value):
            given = str(value.dtype)
        elif not type.shape:
            self._check_unwritten(index, type, value)
            bits = _to_bits(_to_number(value), type.type, self.name, index)
            carrier = element.code if element.is_exotic else element.dtype
            return np.array([bits], np.uint64).view(carrier)[:1].reshape(())
        else:
            raise TypeError(
                f"{what}: expected a NumPy, PyTorch or CuPy array, "
                f"not a {value.__class__.__name__}"
            )
        allowed = [element.dtype]
        if element.is_exotic or element.name.startswith("i"):
            allowed.append(f"uint{8 * element.bytes}")
        if given not in allowed:
            raise TypeError(
                f"{what}: expected an array of {element.name}, not of {given}"
            )
        self._check_unwritten(index, type, value)
        if not type.is_written and not type.is_strided:
            return _libraries.make_contiguous(value)
        try:
            _arrays.get_strides(value)
        except ValueError as error:
            raise ValueError(f"{what}: {error}") from None
        return value

    def _call_on_host_arrays(
        self, loaded: _Loaded, arguments: tuple[Any, ...]
    ) -> list[Any]:
        import numpy as np

        pairs = enumerate(zip(arguments, loaded.arguments, strict=True))
        values = [self._to_numpy(index, *pair) for index, pair in pairs]

        def allocate(result: int, shape: tuple[int, ...]) -> tuple[Any, int]:
            type = loaded.results[result] if result >= 0 else BYTES
            array = np.empty(shape, _libraries.choose_numpy_dtype(type, arguments))
            return array, array.ctypes.data

        if isinstance(loaded.function, _GpuFunction):
            results = _call_on_copies(loaded, values, allocate)
        else:
            results = loaded.function.call(values, allocate)
        if not any(map(_arrays.is_tensor, arguments)):
            return results
        return [
            _libraries.numpy_to_tensor(value, type) if type.is_array else value
            for value, type in zip(results, loaded.results, strict=True)
        ]


def _call_on_copies(
    loaded: _Loaded, values: list[Any], allocate_on_host: Callable[..., Any]
) -> list[Any]:
    """Takes NumPy arrays to the GPU, and the results back."""
    stream = loaded.function.device.create_stream()
    copies = [
        DeviceCopy(value, stream).upload() if type.is_array else value
        for value, type in zip(values, loaded.arguments, strict=True)
    ]

    def allocate(result: int, shape: tuple[int, ...]) -> tuple[Any, int]:
        if result < 0:
            buffer = stream.device.allocate(shape[0], stream)
            return buffer, buffer.handle
        copy = DeviceCopy(allocate_on_host(result, shape)[0], stream)
        return copy, copy.address

    results = loaded.function.call(stream, copies, allocate)
    for copy, type in zip(copies, loaded.arguments, strict=True):
        if type.is_written:
            copy.download()
    stream.sync()
    return [
        each.download() if isinstance(each, DeviceCopy) else each for each in results
    ]


def load_function(module: Module, name: str) -> Function:
    """`Module.get_function`. With no source there is no simulator, so all runs on the GPU."""
    loaded = _GpuFunction(module, name)
    return Function(name, lambda _: loaded, None, loaded.device)

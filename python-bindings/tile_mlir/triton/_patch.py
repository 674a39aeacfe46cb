"""Every change that is made to Triton, all of them in memory."""

import dataclasses
import functools
import importlib
from collections.abc import Callable
from typing import Any

import triton

from .. import _arrays
from . import _settings

_settings.check_version(triton.__version__)

from triton import knobs
from triton.backends import backends
from triton.compiler import CompiledKernel
from triton.runtime import Autotuner, JITFunction, KernelInterface, driver
from triton.tools.tensor_descriptor import TensorDescriptor

from . import _backend, _host, _launcher

# The package's attribute of this name is the object above.
_drivers: Any = importlib.import_module("triton.runtime.driver")

_stock_create_driver = _drivers._create_driver
_stock_pack_args = JITFunction._pack_args
_stock_init_handles = CompiledKernel._init_handles
_stock_describe_launch = CompiledKernel.launch_metadata
_stock_choose_benchmarker = Autotuner.do_bench.func
_stock_check_descriptor = TensorDescriptor.__post_init__
_stock_from_tensor = TensorDescriptor.from_tensor


def _create_driver() -> Any:
    if _settings.get_executor() or not any(
        each.driver.is_active() for each in backends.values()
    ):
        return _host.Driver()
    return _stock_create_driver()


def _pack_args(
    self: Any, backend: Any, kwargs: dict[str, Any], given: dict[str, Any], *rest: Any
) -> Any:
    """What `kernel[grid]` compiles is sure to meet our launcher, and so can be native."""
    options, signature, *others = _stock_pack_args(self, backend, kwargs, given, *rest)
    if isinstance(options, _backend.Options) and "tile_abi" not in kwargs:
        interprets = _host.is_active() and _settings.get_executor() == "interpreter"
        abi = _backend.NO_CODE if interprets else "native"
        file = self.fn.__code__.co_filename if _host.is_active() else ""
        # The launcher checks each launch. This only saves compiling twice.
        is_usual = not any(
            isinstance(given[name], int) and given[name] < 0
            for name, type in signature.items()
            if type != "constexpr"
        )
        options = dataclasses.replace(
            options, tile_abi=abi, tile_file=file, tile_usual_arguments=is_usual
        )
    return options, signature, *others


def _init_handles(self: Any) -> None:
    if self.module is not None:
        return
    if hasattr(self.metadata, "tile_registers"):
        _launcher.load(self)
    else:
        _stock_init_handles(self)


def _describe_launch(self: Any, *args: Any) -> Any:
    """Triton does this work for its hooks at every launch, even when there are none."""
    on_enter, on_exit = knobs.runtime.launch_enter_hook, knobs.runtime.launch_exit_hook
    if getattr(on_enter, "calls", on_enter) or getattr(on_exit, "calls", on_exit):
        return _stock_describe_launch(self, *args)
    # Callers read `function` next.
    if self.module is None:
        self._init_handles()
    return None


def _bind_grid(self: Any, grid: Any) -> Callable[..., Any]:
    if not _host.is_active():
        return lambda *args, **kwargs: self.run(
            *args, grid=grid, warmup=False, **kwargs
        )
    return lambda *args, **kwargs: self.run(
        *map(_host.adapt, args),
        grid=grid,
        warmup=False,
        **{name: _host.adapt(value) for name, value in kwargs.items()},
    )


def _choose_benchmarker(self: Any) -> Any:
    """One that the program chose needs a GPU too."""
    return _host.run_once if _host.is_active() else _stock_choose_benchmarker(self)


def _check_descriptor(self: Any) -> None:
    padding = self.padding
    if _arrays.is_numpy_array(self.base):
        self.base = _host.adapt(self.base)
        # For NaN, Triton would ask the dtype a question that only PyTorch's can answer.
        if padding == "nan":
            if self.base.dtype.kind in "biu":
                raise TypeError(f"an array of {self.base.dtype} cannot pad with NaN")
            self.padding = "zero"
    _stock_check_descriptor(self)
    self.padding = padding


def _from_tensor(tensor: Any, *args: Any, **kwargs: Any) -> Any:
    return _stock_from_tensor(_host.adapt(tensor), *args, **kwargs)


def apply() -> None:
    # Unlike `add_stages_inspection_hook`, a backend has a say in the keys of Triton's caches.
    backends["nvidia"] = dataclasses.replace(
        backends["nvidia"], compiler=_backend.Backend
    )
    _drivers._create_driver = _create_driver
    if _settings.get_executor() and not isinstance(driver._active, _host.Driver):
        driver.set_active(_host.Driver())
    JITFunction._pack_args = _pack_args
    CompiledKernel._init_handles = _init_handles
    CompiledKernel.launch_metadata = _describe_launch
    KernelInterface.__getitem__ = _bind_grid
    Autotuner.do_bench = functools.cached_property(_choose_benchmarker)
    Autotuner.do_bench.__set_name__(Autotuner, "do_bench")
    TensorDescriptor.__post_init__ = _check_descriptor
    TensorDescriptor.from_tensor = staticmethod(_from_tensor)

"""Launches the kernels that Tile has compiled, through Tile's runtime or on the CPU."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import triton
from triton import knobs
from triton.runtime import TensorWrapper, driver

from .. import _compiler, _cpu, _winners
from .._compile import compile_as_given, compile_tuned
from .._diagnostics import DiagnosticError
from .._runtime import Device, Kernel, LaunchConfig, Module, launch
from . import _arguments, _backend, _host, _settings

_Grid: TypeAlias = tuple[int, int, int]
# It takes the grid, the stream and Triton's arguments.
_Start: TypeAlias = Callable[[_Grid, int, tuple[Any, ...]], None]


def _get_address(pointer: Any) -> int:
    if getattr(pointer, "is_cuda", False):
        return pointer.data_ptr()  # type: ignore[no-any-return]
    if pointer is None or isinstance(pointer, int):
        return pointer or 0
    if isinstance(pointer, TensorWrapper):
        return _get_address(pointer.base)
    address = int(pointer.data_ptr())
    if address and getattr(pointer, "is_cpu", False) and not pointer.is_pinned():
        raise ValueError(
            "the GPU cannot reach a CPU tensor that is not pinned: move it, "
            'or run on the CPU with install(cpu="simulator")'
        )
    return address


def _unwrap(pointer: Any) -> Any:
    if isinstance(pointer, TensorWrapper):
        return pointer.base
    return 0 if pointer is None else pointer


def _prepare_cpu(kernel: Any) -> _Start:
    source = _backend.make_source(kernel.asm["ttir"])
    options = _backend.make_options(kernel.metadata)
    options = options._replace(flags=_compiler.LINE_INFO)
    flatten = _arguments.make_flatten(kernel, _host.find_span)

    def start(grid: _Grid, stream: int, given: tuple[Any, ...]) -> None:
        interprets = _settings.get_executor() == "interpreter"
        _cpu.run(source, options, grid, flatten(given), None, interprets=interprets)

    return start


class _OnGpu:
    def __init__(self, kernel: Any) -> None:
        metadata = kernel.metadata
        self._device = Device(driver.active.get_current_device())
        self._flatten = _arguments.make_flatten(kernel, _get_address)
        self._flags = metadata.launch_cooperative_grid, metadata.launch_pdl
        self._code = Module(kernel.kernel, self._device).get_kernel(kernel.name)
        self._tune: _Start | None = None
        # Grids of up to so many tile blocks take `_code_alone`.
        self._small_grid = 0
        # With TRITON_STORE_BINARY_ONLY there is nothing to compile again.
        if "ttir" not in kernel.asm:
            return
        self._source = _backend.make_source(kernel.asm["ttir"])
        self._options = _backend.make_options(metadata)
        compiler = _compiler.describe_compiler()
        if _winners.Winners(compiler, self._source, self._options).find(self._device):
            tuned = compile_tuned(self._source, self._options, self._device)
            self._code = tuned.load(device=self._device)
        elif _winners.tunes_first_launches():
            self._list_arrays = _arguments.make_flatten(kernel, _unwrap)
            self._tune = self._tune_first_launch
        elif metadata.tile_alone:
            self._options = self._options._replace(schedules=metadata.tile_alone)
            self._small_grid = self._device.multiprocessor_count

    @functools.cached_property
    def _code_alone(self) -> Kernel:
        """A small grid brings no further block to an SM, so the rings may as well fill it."""
        try:
            return compile_as_given(self._source, self._options).load(
                device=self._device
            )
        except DiagnosticError:
            return self._code

    def _tune_first_launch(
        self, grid: _Grid, stream: int, given: tuple[Any, ...]
    ) -> None:
        from .._timing import Launch
        from .._tune import tune_first_launch

        config = LaunchConfig(grid, None, None, 0, *self._flags)
        trial = Launch(
            self._device.create_stream(stream),
            True,
            dict(enumerate(self._list_arrays(given))),
            lambda code: launch(stream, config, code, *self._flatten(given)),
        )
        tuned = tune_first_launch(self._source, self._options, None, trial)
        self._code, self._tune = tuned.load(device=self._device), None

    def start(self, grid: _Grid, stream: int, given: tuple[Any, ...]) -> None:
        if self._tune:
            self._tune(grid, stream, given)
        config = LaunchConfig(grid, None, None, 0, *self._flags)
        is_small = grid[0] * grid[1] * grid[2] <= self._small_grid
        code = self._code_alone if is_small else self._code
        launch(stream, config, code, *self._flatten(given))


def _check_arguments(kernel: Any, start: _Start) -> _Start:
    """Triton specialises on neither signs nor the padding of host descriptors, so this does."""
    if not kernel.metadata.tile_usual_arguments:
        return start
    are_usual = _arguments.make_are_usual(kernel)

    @functools.cache
    def compile_for_any() -> Any:
        # The metadata repeats the options, but has been through JSON and has Tile's warps.
        options = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in kernel.metadata._asdict().items()
        }
        options.update(num_warps=None, tile_usual_arguments=False)
        return triton.compile(kernel.src, kernel.metadata.target, options)

    def choose(grid: _Grid, stream: int, given: tuple[Any, ...]) -> None:
        if are_usual(given):
            start(grid, stream, given)
        else:
            compile_for_any()[grid](*given, stream=stream)

    return choose


def load(kernel: Any) -> None:
    """Does for a kernel of Tile's what `CompiledKernel._init_handles` does for Triton's."""
    about = kernel.name, kernel.metadata_group, kernel.hash
    if hook := knobs.runtime.kernel_load_start_hook:
        hook(None, None, *about)
    start = _prepare_cpu(kernel) if _host.is_active() else _OnGpu(kernel).start
    start = _check_arguments(kernel, start)

    def run(
        x: int,
        y: int,
        z: int,
        stream: int,
        function: object,
        packed_metadata: object,
        launch_metadata: object,
        on_enter: Any,
        on_exit: Any,
        *given: Any,
    ) -> None:
        # A hook is None, a function or a chain, which is mostly empty.
        if getattr(on_enter, "calls", on_enter):
            on_enter(launch_metadata)
        if x > 0 and y > 0 and z > 0:
            start((x, y, z), stream, given)
        if getattr(on_exit, "calls", on_exit):
            on_exit(launch_metadata)

    kernel._run = run
    kernel.n_regs = kernel.metadata.tile_registers
    kernel.n_spills = kernel.metadata.tile_spills
    kernel.n_max_threads = 32 * kernel.metadata.num_warps
    # The runtime keeps the driver's handles to itself. Triton only passes these on.
    kernel.function = kernel.module = start
    if hook := knobs.runtime.kernel_load_end_hook:
        hook(kernel.module, kernel.function, *about)

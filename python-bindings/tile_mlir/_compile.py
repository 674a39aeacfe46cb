"""`compile`, and what it returns."""

import base64
import contextlib
import functools
import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from . import _arrays, _cache, _compiler, _cpu
from ._diagnostics import DiagnosticError, Location, to_location
from ._function import Function, Place
from ._runtime import (
    Device,
    Kernel,
    LaunchConfig,
    Module,
    Stream,
    _GpuFunction,
    _launch_after_arrays,
    launch,
)
from ._source import (
    MAX_TEXT_BYTES,
    Options,
    Source,
    SourceLike,
    choose_kernel,
    make_options,
    read_source,
)
from ._winners import Winners

# Raise it when the contents of a cache entry change.
_ENTRY_FORMAT = b"3"


class Remark(NamedTuple):
    """One decision of the compiler, with its reason."""

    # "passed", "missed", "failure" or "analysis".
    kind: str
    pass_name: str
    name: str
    kernel: str
    message: str
    location: Location | None

    def __str__(self) -> str:
        position = f"{self.location}: " if self.location else ""
        return f"{position}{self.message} [{self.pass_name}, {self.kind}]"


class Resources(NamedTuple):
    """What ptxas reports for a kernel: the last for a block, the rest for a thread."""

    registers: int
    stack_bytes: int
    spill_store_bytes: int
    spill_load_bytes: int
    static_shared_bytes: int


class Stage(NamedTuple):
    """The whole module: the "input", after the pass of this name, or as "llvm-ir"."""

    name: str
    text: str


class _Offer(NamedTuple):
    """The fields of TileCandidate, less the kernel."""

    schedule: str
    estimate: str
    request: str


class _Output(NamedTuple):
    cubin: bytes
    ptx: str
    # Rows as the extension gives them.
    kernels: Sequence[Sequence[Any]]
    functions: Sequence[str]
    remarks: Sequence[Sequence[Any]]
    resources: Sequence[Sequence[Any]]
    candidates: Sequence[Sequence[str]]
    from_cache: bool


def _compile_or_load(source: Source, options: Options, cache: bool) -> _Output:
    entry = None
    # What comes from the cache would not be dumped.
    if cache and not os.environ.get("TILE_DUMP_DIR"):
        settings = json.dumps([_compiler.describe_compiler(), source.name, options])
        key = _cache.make_key(_ENTRY_FORMAT, settings.encode(), source.encode())
        entry = _cache.find_entry(key)
    if entry and (payload := _cache.load(entry)):
        encoded, *rest = json.loads(payload)
        return _Output._make([base64.b64decode(encoded), *rest, True])
    # The candidates cost little, and let a tuning start from the cache.
    flags = options.flags | _compiler.KEEP_CANDIDATES
    with source.quoted():
        cubin, *rest, _ = _compiler.compile(*source, options._replace(flags=flags))
    if entry:
        fields = [base64.b64encode(cubin).decode(), *rest]
        _cache.store(entry, json.dumps(fields).encode())
    return _Output._make([cubin, *rest, False])


def _get_cubin(output: _Output) -> bytes:
    if not output.cubin:
        raise ValueError("there is no cubin: this was compiled with assemble=False")
    return output.cubin


class Compiled:
    """The result of `compile`. It can be pickled."""

    def __init__(self, source: Source, options: Options, output: _Output) -> None:
        self._source = source
        self._options = options
        self._output = output
        self._loaded: dict[tuple[Device, str | None], Kernel] = {}
        self._functions: dict[tuple[str, Place], Function] = {}

    @property
    def cubin(self) -> bytes:
        return _get_cubin(self._output)

    @property
    def ptx(self) -> str:
        return self._output.ptx

    @property
    def kernels(self) -> dict[str, list[str]]:
        """The types of each kernel's parameters."""
        return {name: list(types) for name, types in self._output.kernels}

    @property
    def functions(self) -> list[str]:
        """The names of the whole linalg functions."""
        return list(self._output.functions)

    @property
    def remarks(self) -> list[Remark]:
        return [
            Remark._make([*row[:-1], to_location(row[-1])])
            for row in self._output.remarks
        ]

    @property
    def resources(self) -> dict[str, Resources]:
        """For each kernel; empty with `assemble=False`."""
        return {name: Resources(*row) for name, *row in self._output.resources}

    @property
    def from_cache(self) -> bool:
        return self._output.from_cache

    @functools.cached_property
    def stages(self) -> list[Stage]:
        """Printing them all is slow, so the first use compiles again."""
        flags = self._options.flags | _compiler.KEEP_STAGES | _compiler.NO_CUBIN
        *_, stages = _compiler.compile(
            *self._source, self._options._replace(flags=flags)
        )
        return [Stage(*stage) for stage in stages]

    def _list_candidates(self, kernel: str) -> list[_Offer]:
        """The schedule in use comes first."""
        return [
            _Offer(*row) for name, *row in self._output.candidates if name == kernel
        ]

    def function(self, name: str | None = None, *, device: Place = None) -> Function:
        """A whole linalg function, by default the only one.

        It runs where its arrays are: on their GPU, or in the simulator for those on the host.
        A `device` of "sim", "interp" or "gpu" chooses for arrays on the host.
        """
        if device not in (None, "gpu", "sim", "interp"):
            raise ValueError(f'device is "gpu", "sim" or "interp", not {device!r}')
        name = choose_kernel(self.functions, name, "function")
        if (name, device) not in self._functions:
            # These hold no reference to `self`, so the weights go as soon as both are dropped.
            source, options, output = self._source, self._options, self._output

            def load_on_gpu(gpu: Device) -> _GpuFunction:
                return _GpuFunction(Module(_get_cubin(output), gpu), name)

            load_on_cpu = functools.partial(
                _cpu.CpuFunction, source, options, name, device == "interp"
            )
            self._functions[name, device] = Function(
                name, load_on_gpu, None if device == "gpu" else load_on_cpu
            )
        return self._functions[name, device]

    def load(self, kernel: str | None = None, device: Device | None = None) -> Kernel:
        """A kernel for `tile_mlir.launch`, by default the only one on the current device."""
        key = (device or Device(), kernel)
        if key not in self._loaded:
            name = choose_kernel(self.kernels, kernel)
            self._loaded[key] = Module(self.cubin, key[0]).get_kernel(name)
        return self._loaded[key]

    def launch(
        self,
        grid: _cpu.Grid | LaunchConfig,
        *arguments: object,
        kernel: str | None = None,
        stream: Any = None,
    ) -> None:
        """Queues a kernel on the GPU, by default on the current stream of the arrays' library.

        Given NumPy arrays, it runs in the simulator instead, and returns when it has ended.
        `kernel` names one of several. With no `stream`, the launch also waits for the current
        streams of the other arrays' libraries.
        """
        config = grid if isinstance(grid, LaunchConfig) else LaunchConfig(grid)
        if any(map(_arrays.is_numpy_array, arguments)):
            _cpu.run(self._source, self._options, config.grid, arguments, kernel)
            return
        loaded = self.load(
            kernel, stream.device if isinstance(stream, Stream) else None
        )
        if stream is None:
            current = _arrays.find_current_stream(arguments)
            _launch_after_arrays(current, config, loaded, *arguments)
        else:
            launch(stream, config, loaded, *arguments)

    def __reduce__(self) -> tuple[type["Compiled"], tuple[object, ...]]:
        return Compiled, (self._source, self._options, self._output)

    def __repr__(self) -> str:
        return (
            f"<Compiled {', '.join(dict.fromkeys([*self.kernels, *self.functions]))}>"
        )


def compile_as_given(source: Source, options: Options, cache: bool = True) -> Compiled:
    return Compiled(source, options, _compile_or_load(source, options, cache))


def compile_tuned(source: Source, options: Options, device: Device | None) -> Compiled:
    """With the winners of earlier tunings on `device`, by default the current one."""
    winners = Winners(_compiler.describe_compiler(), source, options).find(device)
    if schedules := "".join(winners.values()):
        # The compiler refuses a schedule that is stale or does not suit.
        with contextlib.suppress(DiagnosticError):
            return compile_as_given(source, options._replace(schedules=schedules))
    return compile_as_given(source, options)


def compile(
    source: SourceLike,
    arch: str | None = None,
    *,
    abi: str | None = None,
    opt_level: int = 3,
    line_info: bool = False,
    pipeline_options: str = "",
    assemble: bool = True,
    cache: bool = True,
) -> Compiled:
    """Compiles MLIR text, MLIR or Tile IR bytecode, a `Path` of one of those, or a module.

    `arch` and `abi` default to what partly lowered input records, or else to "sm_90a" and
    "portable". With `assemble=False` it stops at PTX, and needs no ptxas. A kernel that
    `tune` has timed on the current GPU gets its winner, unless `cache=False`.
    `opt_level`, `line_info` and `pipeline_options` are `-O`, `--lineinfo` and
    `--pipeline-options` of tile-translate.

    The source may be of any stage, or in linalg, and is left unchanged. From another package
    built on MLIR, prefer its module or text: MLIR 22 may refuse the bytecode of a newer MLIR,
    and does refuse that of `tile` ops which the writer did not know and parsed with `<{...}>`.
    """
    flags = (_compiler.LINE_INFO if line_info else 0) | (
        0 if assemble else _compiler.NO_CUBIN
    )
    options = make_options(arch, abi, pipeline_options, opt_level, flags)
    given = read_source(source)
    # Its cubin would be too large for the cache to keep.
    if not cache or len(given.data) > MAX_TEXT_BYTES:
        return compile_as_given(given, options, cache=False)
    return compile_tuned(given, options, None)

"""`tune` and TILE_TUNE: the best schedules by estimate compete on the GPU."""

import sys
import warnings
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from . import _arrays, _compiler, _cpu, ir
from ._compile import Compiled, compile_as_given, compile_tuned
from ._diagnostics import DiagnosticError
from ._runtime import (
    CubinError,
    Device,
    Kernel,
    LaunchConfig,
    NoDeviceError,
    Stream,
    _launch_after_arrays,
    launch,
)
from ._source import (
    Options,
    Source,
    SourceLike,
    choose_kernel,
    make_options,
    read_source,
)
from ._timing import Launch, NotTunableError, time_kernels
from ._winners import Winners

# A smaller gain over the compiler's choice is within the noise of a timing.
_LEAST_GAIN = 0.02

# The ops whose effects cannot be undone.
_OBSTACLES = {
    "tile.int_to_ptr": "makes pointers from integers, so what it writes cannot be saved",
    "tile.inline_ptx": "has inline PTX that is not pure, so what it writes cannot be saved",
    "tile.print_tko": "would print at every trial",
}


class Candidate(NamedTuple):
    """One schedule of a tuning. It has either a time or the reason why not."""

    schedule: str
    estimate: str
    microseconds: float | None
    error: str | None


class Tuning(NamedTuple):
    """The result of `tune`. The first candidate is the compiler's own choice."""

    candidates: list[Candidate]
    winner: Candidate
    # With the winner.
    compiled: Compiled

    def __str__(self) -> str:
        lines = []
        for each in self.candidates:
            mark = "*" if each is self.winner else " "
            time = "skipped" if each.error else f"{each.microseconds:.1f} us"
            lines += [
                f"{mark} {time:>12}  {each.schedule}",
                f"{'':16}{each.error or each.estimate}",
            ]
        return "\n".join(lines)


def _check_repeatable(source: Source, options: Options, kernel: str) -> None:
    for top in ir.Module(source.data, arch=options.arch).body.operations:
        if top.name == "tile.entry" and top.attributes["sym_name"].value != kernel:
            continue
        for op in top.walk():
            if op.name in _OBSTACLES and "pure" not in op.attributes:
                raise NotTunableError(f"`{kernel}` {_OBSTACLES[op.name]}")


def _is_capturing(stream: Stream, arguments: Iterable[object]) -> bool:
    """A capture in the arrays' own stream would be spoilt by the waits too."""
    own = stream.device.create_stream(_arrays.find_current_stream(arguments))
    return stream.is_capturing or own.is_capturing


def _show_progress(kernel: str, text: str) -> None:
    print(f"tile_mlir: tuning `{kernel}`: {text}", file=sys.stderr, flush=True)


def tune_launch(
    source: Source, options: Options, kernel: str | None, trial: Launch
) -> Tuning:
    """Times the candidates of one kernel, and keeps the winner."""
    device = trial.stream.device
    if _is_capturing(trial.stream, trial.arguments.values()):
        raise NotTunableError("a CUDA graph is being captured: tune before the capture")
    chosen = compile_as_given(source, options)
    name = choose_kernel(chosen.kernels, kernel)
    offers = chosen._list_candidates(name)
    if not offers:
        raise NotTunableError(f"`{name}` has its schedule already")
    _check_repeatable(source, options, name)

    def load(request: str) -> Kernel | str:
        try:
            given = options._replace(schedules=request)
            return compile_as_given(source, given).load(name, device)
        except (DiagnosticError, CubinError) as error:
            return str(error).partition("\n")[0]

    requests = ["", *(offer.request for offer in offers[1:])]
    _show_progress(name, f"compiling {len(offers)} schedules")
    with ThreadPoolExecutor() as pool:
        loaded = [chosen.load(name, device), *pool.map(load, requests[1:])]
    _show_progress(name, "timing them")
    times = iter(time_kernels(trial, [k for k in loaded if isinstance(k, Kernel)]))

    candidates, scores = [], {}
    for index, (offer, code) in enumerate(zip(offers, loaded, strict=True)):
        outcome = code if isinstance(code, str) else next(times)
        if isinstance(outcome, str):
            candidates.append(Candidate(offer.schedule, offer.estimate, None, outcome))
        else:
            candidates.append(Candidate(offer.schedule, offer.estimate, outcome, None))
            scores[index] = outcome * (1 if index else 1 - _LEAST_GAIN)
    best = min(scores, key=scores.__getitem__)
    first, fastest = (candidates[index].microseconds for index in (0, best))
    _show_progress(
        name, f"{fastest:.1f} us, where the compiler's choice takes {first:.1f}"
    )
    winners = Winners(_compiler.describe_compiler(), source, options)
    winners.add(device, name, requests[best])
    # A module of its own, whose globals no trial has changed.
    return Tuning(candidates, candidates[best], compile_tuned(source, options, device))


def tune_first_launch(
    source: Source, options: Options, kernel: str | None, trial: Launch
) -> Compiled:
    """What a launcher compiles with under TILE_TUNE=1, before a kernel's first launch.

    It tunes only if there is a choice and no winner yet, and warns if it cannot.
    """
    device = trial.stream.device
    compiled = compile_tuned(source, options, device)
    name = choose_kernel(compiled.kernels, kernel)
    winners = Winners(_compiler.describe_compiler(), source, options)
    if name in winners.find(device) or len(compiled._list_candidates(name)) < 2:
        return compiled
    try:
        return tune_launch(source, options, name, trial).compiled
    except (NotTunableError, MemoryError) as error:
        warnings.warn(f"`{name}` is not tuned: {error}", RuntimeWarning, stacklevel=1)
        return compiled


def _choose_stream(given: Any, arguments: Iterable[object]) -> Stream:
    if isinstance(given, Stream):
        return given
    try:
        device = Device()
    except NoDeviceError as error:
        raise NoDeviceError(f"tuning needs a GPU: {error}") from None
    return device.create_stream(
        _arrays.find_current_stream(arguments) if given is None else given
    )


def tune(
    source: SourceLike | Any,
    grid: _cpu.Grid | LaunchConfig,
    *arguments: object,
    kernel: str | None = None,
    stream: Any = None,
    arch: str | None = None,
    abi: str | None = None,
    opt_level: int = 3,
    pipeline_options: str = "",
) -> Tuning:
    """Times the best schedules of a kernel on the GPU. Later compilations use the winner.

    It takes the source and options of `compile`, with `arch` by default the GPU's, and the
    arguments of `Compiled.launch`. Or it takes a cuTile kernel, its arguments and no options.

    Each time is the median of 3 to 31 runs with L2 emptied, and the compiler's choice gives way
    only to a gain of 2%. The call waits for the stream. To tune again replaces the winner; with
    the cache off, it lasts for the process. Progress goes to stderr.

    The arrays end as they began. That takes a copy of each that may be written, and twice the
    size of L2. Raises `ValueError` during a graph capture, for a bare address that may be written
    through, and for a kernel that prints, makes pointers from integers or has impure inline PTX.
    """
    options = make_options(arch, abi, pipeline_options, opt_level, 0)
    is_named = stream is not None
    on = _choose_stream(stream, arguments)
    if any(map(_arrays.is_numpy_array, arguments)):
        raise TypeError("tuning runs on the GPU: pass device arrays, not NumPy's")
    if hasattr(source, "_annotated_function"):
        if options != Options() or kernel or isinstance(grid, LaunchConfig):
            raise TypeError("a cuTile kernel takes a plain grid, and only `stream=`")
        from .cutile import _tuning

        return _tuning.tune(source, grid, arguments, stream)

    config = grid if isinstance(grid, LaunchConfig) else LaunchConfig(grid)
    start = launch if is_named else _launch_after_arrays
    trial = Launch(
        on,
        is_named,
        dict(enumerate(arguments)),
        lambda code: start(on, config, code, *arguments),
    )
    options = options._replace(
        arch=arch or "sm_{}{}".format(*on.device.compute_capability)
    )
    return tune_launch(read_source(source), options, kernel, trial)

"""Hands the launch of a cuTile kernel to the tuner."""

from collections.abc import Sequence
from typing import Any

from .. import _arrays, _cpu, _tune
from .._compile import Compiled
from .._runtime import Kernel
from .._timing import Launch
from ._launcher import Request, Variant, find_variant, list_arrays


def _make_trial(variant: Variant, request: Request) -> Launch:
    leaves, facts, stream, grid, is_named = request
    arrays, parameter = {}, 0
    for leaf, mode, array in zip(leaves, variant.modes, facts, strict=True):
        if isinstance(leaf, list):
            # Its table and its length. A kernel that reads the table is not tuned.
            parameter += 2
        elif array:
            arrays[parameter] = leaf
            # The pointer, and each size and stride, which has two facts.
            parameter += 1 + len(array[-1]) // 2
        elif not mode.is_constant:
            parameter += 1

    def start(code: Kernel) -> None:
        variant.make_dispatcher().launch(
            stream, grid, leaves, False, lambda *_: code, is_named
        )

    return Launch(stream, is_named, arrays, start)


def tune_first_launch(variant: Variant, request: Request) -> Compiled:
    trial = _make_trial(variant, request)
    return _tune.tune_first_launch(*variant.export(request), None, trial)


def tune(
    kernel: Any, grid: _cpu.Grid, arguments: Sequence[Any], stream: Any
) -> _tune.Tuning:
    variant, leaves = find_variant(kernel, arguments)
    results = []

    def tune_instead(*fields: Any) -> None:
        request = Request(*fields)
        trial = _make_trial(variant, request)
        results.append(_tune.tune_launch(*variant.export(request), None, trial))

    is_named = stream is not None
    on = stream if is_named else _arrays.find_current_stream(list_arrays(leaves))
    if not variant.make_dispatcher().launch(
        on, grid, tuple(leaves), False, tune_instead, is_named
    ):
        raise TypeError("tuning runs on the GPU: pass numbers and device arrays")
    # The old one may hold the schedule that has just lost.
    variant.dispatcher = variant.make_dispatcher()
    return results[0]

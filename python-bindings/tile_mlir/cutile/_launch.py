"""The short way through a launch. The rest, and cuTile, are imported at the first."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex


def launch(
    stream: Any,
    grid: SupportsIndex | tuple[SupportsIndex, ...],
    kernel: Any,
    kernel_args: Sequence[Any],
    /,
    *,
    programmatic_dependent_launch: bool = False,
    cpu: Literal["interpreter", "simulator"] = "interpreter",
) -> None:
    """`ct.launch`, with Tile's compiler and its native calling convention.

    A `stream` of None is the current one of the arrays' library. Given NumPy arrays, the
    kernel runs on the `cpu` instead, and a fault raises `DiagnosticError` with its Python line.
    The "simulator" runs the code for sm_90a.

    Arguments may be arrays, numbers, constants, tuples, dataclasses and, on a GPU, lists of arrays.
    A kernel is specialised as under `ct.launch`: on constants, dtypes, ranks,
    alignment, and sizes and strides that are 1, divisible or static. It is also specialised on
    which arrays overlap, so overlapping slices are safe within a tile block.

    With TILE_TUNE=1, each specialisation is tuned at its first launch, or else a warning says why.
    """
    variant = getattr(kernel, "_tile_flat_variant", None)
    if variant and variant.dispatcher.launch(
        stream,
        grid,
        tuple(kernel_args),
        programmatic_dependent_launch,
        variant.specialize,
    ):
        return
    from . import _launcher

    _launcher.launch(
        stream, grid, kernel, kernel_args, programmatic_dependent_launch, cpu
    )

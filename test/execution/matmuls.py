"""The loop that loads tiles into an MMA, for the tests of MMAs and pipelines."""

import math

import numpy as np

from .elements import cast, small
from .kernel import Kernel

ACCUMULATORS = {"i8": "i32", "f64": "f64"}


def exact(array):
    return array.astype(np.float64)


def operands(sizes, element, batch=()):
    """Whole numbers up to 2 in size. Every accumulator type holds the sums of 256 exactly."""
    m, n, depth = sizes
    return small((*batch, m, depth), element, 1, 2), small(
        (*batch, depth, n), element, 2, 2
    )


def accumulate(k, a, b, row, column, acc, *, batch=(), hints="", flags=""):
    """`acc` plus the product of one row of tiles of view `a` and one column of view `b`."""

    def step(i, total):
        lhs, _ = k.load(a, [*batch, row, i], hints=hints)
        rhs, _ = k.load(b, [*batch, i, column], hints=hints)
        return k.mma(lhs, rhs, total, flags or "signed signed" * (lhs.element == "i8"))

    return k.loop(k.tile_counts(a)[-1], [acc], step)


def make_matmul(
    a,
    b,
    tile,
    element,
    *,
    acc=None,
    layouts=({}, {}, {}),
    want=None,
    bound=None,
    **options,
):
    """A kernel for 1 + a @ b, with one tile block for each tile of the result.

    `tile` is M, N and K, after a batch size if the arrays have rank 3.
    """
    acc = acc or ACCUMULATORS.get(element, "f32")
    *batch, m, n, depth = tile
    want = cast(1 + (exact(a) @ exact(b) if want is None else want), acc)
    grid = [
        math.ceil(size / side) for size, side in zip(want.shape, tile, strict=False)
    ]
    k = Kernel(grid, options.pop("attributes", ""))
    *batch_id, row, column = k.block_id()[: a.ndim]
    lhs = k.tiles(k.array(a, element, **layouts[0]), (*batch, m, depth))
    rhs = k.tiles(k.array(b, element, **layouts[1]), (*batch, depth, n))
    output = k.tiles(k.output(want, bound=bound, **layouts[2]), (*batch, m, n), "")
    ones = k.constant(1, acc, (*batch, m, n))
    total = accumulate(k, lhs, rhs, row, column, ones, batch=batch_id, **options)
    k.store(total, output, [*batch_id, row, column])
    return k

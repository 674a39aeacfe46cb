"""Grouped GEMMs: the rows are sorted by expert, and only the GPU knows where each one's end."""

from typing import TypeAlias

import cuda.tile as ct
import numpy as np

from . import gemms
from .wordings import SMS
from .workload import Array, Call, Module, Tensor, Tile, Workload, cdiv, tiles

Int: TypeAlias = ct.Constant[int]
GROUP = "experts"
LOOPING = "looping"


def multiply_tile(
    arrays: tuple[ct.Array, ct.Array, ct.Array],
    expert: int,
    span: tuple[int, int],
    number: int,
    sizes: tuple[int, int, int],
) -> None:
    """Tiles are numbered down the expert's rows, so that neighbours share weights in L2."""
    (tokens, weights, out), (m, n, k), (start, end) = arrays, sizes, span
    own, height = tokens.slice(0, start, end), ct.cdiv(end - start, m)
    row, column = number % height, number // height
    total = ct.zeros((m, n), ct.float32)
    for step in range(ct.cdiv(tokens.shape[1], k)):
        left = gemms.load(own, (row, step), (m, k), False)
        right = ct.load(
            weights, (expert, column, step), (1, n, k), padding_mode=gemms.ZERO
        )
        total = ct.mma(left, ct.transpose(right.reshape((n, k))), total)
    ct.store(out.slice(0, start, end), (row, column), total.astype(out.dtype))


@ct.kernel
def grouped_matmul(
    tokens: ct.Array,
    weights: ct.Array,
    ends: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    K: Int,
    EXPERTS: Int,
) -> None:
    """The grid has a block for each tile that there could be, and each looks for its expert."""
    each = ct.arange(EXPERTS, dtype=ct.int32)
    sizes = ct.gather(ends, each) - ct.gather(ends, each - 1)
    counts = ct.cdiv(sizes, M) * ct.cdiv(out.shape[1], N)
    is_before = ct.cumsum(counts, 0) <= ct.bid(0)
    expert = ct.sum(is_before.astype(ct.int32))
    if expert < EXPERTS:
        span = ct.gather(ends, expert - 1), ct.gather(ends, expert)
        number = ct.bid(0) - ct.sum(ct.where(is_before, counts, 0))
        multiply_tile((tokens, weights, out), expert, span, number, (M, N, K))


@ct.kernel
def looping_grouped_matmul(
    tokens: ct.Array,
    weights: ct.Array,
    ends: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    K: Int,
    EXPERTS: Int,
) -> None:
    """Each block walks through the experts, and takes every so many of all their tiles."""
    start, first, blocks = 0, ct.bid(0), ct.num_blocks(0)
    for expert in range(EXPERTS):
        end = ct.load(ends, (expert,), ())
        count = ct.cdiv(end - start, M) * ct.cdiv(out.shape[1], N)
        for number in range(first, count, blocks):
            arrays = (tokens, weights, out)
            multiply_tile(arrays, expert, (start, end), number, (M, N, K))
        start, first = end, (first - count) % blocks


def uneven_ends(experts: int, rows: int) -> list[int]:
    """The same in every run, so that runs compare. Sizes differ about tenfold."""
    shares = np.random.default_rng(0).permutation(np.geomspace(1, 10, experts))
    return [round(end) for end in rows * shares.cumsum() / shares.sum()]


def grouped_workload(experts: int, m: int, n: int, k: int, blocks: int) -> Workload:
    ends = uneven_ends(experts, m)
    inputs = (
        Array("tokens", (m, k)),
        Array("weights", (experts, n, k)),
        Array("ends", (experts,), "int32", lambda _: np.array(ends)),
    )
    out = Array("out", (m, n))

    def calls(tile: Tile) -> list[Call]:
        arguments, (tile_m, tile_n, _) = (*inputs, out, *tile, experts), tile
        if tile.form == LOOPING:
            return [Call(looping_grouped_matmul, (blocks,), arguments)]
        most = (m // tile_m + experts) * cdiv(n, tile_n)
        return [Call(grouped_matmul, (most,), arguments)]

    def reference(
        xp: Module, tokens: Tensor, weights: Tensor, _: Tensor
    ) -> list[Tensor]:
        spans = zip([0, *ends[:-1]], ends, weights, strict=True)
        return [xp.vstack([tokens[start:end] @ own.T for start, end, own in spans])]

    return Workload(
        f"grouped-{experts}",
        GROUP,
        inputs,
        (out,),
        [*tiles((128, 256, 64), (128, 128, 64)), Tile((128, 256, 64), form=LOOPING)],
        calls,
        reference,
        library=lambda torch, tokens, weights, ends: [
            torch._grouped_mm(tokens, weights.transpose(1, 2), offs=ends)
        ],
        twin="",
        operations=2 * m * n * k,
        tolerance=1e-2,
    )


def workloads(small: bool) -> list[Workload]:
    if small:
        return [grouped_workload(2, 200, 272, 144, blocks=4)]
    return [
        grouped_workload(8, 16384, 4096, 4096, SMS),
        grouped_workload(64, 32768, 2048, 2048, SMS),
    ]

"""Attention for one new token of each sequence, over a cache in shuffled pages.

The grid is (split of the context, group of heads, sequence). A tile is (positions, splits).
"""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import cuda.tile as ct
import numpy as np

from . import attention
from .attention import LOG2_E, State
from .wordings import multiply, soften
from .workload import Array, Call, Module, Tensor, Tile, Workload, tiles

Int: TypeAlias = ct.Constant[int]
Float: TypeAlias = ct.Constant[float]
GROUP = "decode"
HEADS_PER_CACHE, FEATURES = 8, 128
LATENT_HEADS, LATENT, ROTARY = 16, 512, 64
MERGED_HEADS = 4


def load_heads(x: ct.Array, index: int, heads: int, features: int) -> ct.Tile:
    at = (ct.bid(2), ct.bid(1), index)
    return ct.load(x, at, (1, heads, features)).reshape((heads, features))


def own_steps(length: int, count: int) -> tuple[int, int]:
    steps = ct.cdiv(length, count)
    share = ct.cdiv(steps, ct.num_blocks(0))
    return ct.bid(0) * share, min((ct.bid(0) + 1) * share, steps)


def find_page(table: ct.Array, step: int, steps_per_page: int) -> tuple[int, int]:
    page = ct.load(table, (ct.bid(2), step // steps_per_page), ())
    return page, step % steps_per_page


def absorb(
    state: State, scores: ct.Tile, scale: float, values: ct.Tile, left: int
) -> State:
    """Only the first `left` of these positions are in the sequence."""
    top, total, mixed = state
    is_seen = ct.arange(scores.shape[1], dtype=ct.int32)[None, :] < left
    scores = ct.where(is_seen, scores, -math.inf)
    top, total, weights, decay = soften(top, total, scores, scale, 1)
    return top, total, ct.mma(weights.astype(values.dtype), values, mixed * decay)


def finish(state: State, parts: ct.Array, logs: ct.Array) -> None:
    top, total, mixed = state
    at = (ct.bid(2), ct.bid(0) * ct.num_blocks(1) + ct.bid(1))
    # A split past the end of a short sequence has seen nothing.
    result = mixed * (1.0 / ct.maximum(total, 1e-30))
    ct.store(parts, (*at, 0), result.astype(parts.dtype)[None, :, :])
    ct.store(logs, at, ct.transpose(top + ct.log2(total)))


@ct.kernel
def grouped_query_decode(
    q: ct.Array,
    table: ct.Array,
    lengths: ct.Array,
    k: ct.Array,
    v: ct.Array,
    parts: ct.Array,
    logs: ct.Array,
    N: Int,
    PAGE: Int,
    SCALE: Float,
) -> None:
    queries = load_heads(q, 0, HEADS_PER_CACHE, FEATURES)
    state, length = attention.start(queries), ct.load(lengths, (ct.bid(2),), ())
    first, end = own_steps(length, N)
    for step in range(first, end):
        at = (*find_page(table, step, PAGE // N), ct.bid(1), 0)
        keys = ct.load(k, at, (1, N, 1, FEATURES)).reshape((N, FEATURES))
        values = ct.load(v, at, (1, N, 1, FEATURES)).reshape((N, FEATURES))
        scores = multiply(queries, ct.transpose(keys))
        state = absorb(state, scores, SCALE * LOG2_E, values, length - step * N)
    finish(state, parts, logs)


@ct.kernel
def paged_latent_decode(
    q: ct.Array,
    table: ct.Array,
    lengths: ct.Array,
    cache: ct.Array,
    parts: ct.Array,
    logs: ct.Array,
    N: Int,
    PAGE: Int,
    SCALE: Float,
) -> None:
    """A row of the cache is a key, and its first LATENT features are also the value."""
    queries = load_heads(q, 0, LATENT_HEADS, LATENT)
    turned = load_heads(q, LATENT // ROTARY, LATENT_HEADS, ROTARY)
    state, length = attention.start(queries), ct.load(lengths, (ct.bid(2),), ())
    first, end = own_steps(length, N)
    for step in range(first, end):
        at = find_page(table, step, PAGE // N)
        rows = ct.load(cache, (*at, 0), (1, N, LATENT)).reshape((N, LATENT))
        tails = ct.load(cache, (*at, LATENT // ROTARY), (1, N, ROTARY))
        scores = multiply(queries, ct.transpose(rows))
        scores = ct.mma(turned, ct.transpose(tails.reshape((N, ROTARY))), scores)
        state = absorb(state, scores, SCALE * LOG2_E, rows, length - step * N)
    finish(state, parts, logs)


@ct.kernel
def merge_splits(
    parts: ct.Array, logs: ct.Array, out: ct.Array, SPLITS: Int, D: Int
) -> None:
    top = ct.full((1, MERGED_HEADS, 1), attention.LOWEST, ct.float32)
    total = ct.zeros(top.shape, ct.float32)
    mixed = ct.zeros((1, MERGED_HEADS, D), ct.float32)
    for split in range(SPLITS):
        at = (ct.bid(1), split * ct.num_blocks(0) + ct.bid(0))
        log = ct.load(logs, at, (1, MERGED_HEADS))[:, :, None]
        top, total, weight, decay = soften(top, total, log, 1.0, 2)
        mixed = mixed * decay + weight * ct.load(parts, (*at, 0), mixed.shape)
    ct.store(out, (ct.bid(1), ct.bid(0), 0), (mixed * (1.0 / total)).astype(out.dtype))


def decode_workload(
    name: str,
    kernel: Any,
    q: Array,
    caches: tuple[Array, ...],
    out: Array,
    lengths: list[int],
    sweep: list[Tile],
    attend: Callable[..., Tensor],
) -> Workload:
    """`attend` is given `xp`, one sequence's queries, and its rows of each cache."""
    (batch, heads, features), (pages, page, *row) = out.shape, caches[0].shape
    groups = math.prod(row[:-1])
    table = Array(
        "table",
        (batch, pages // batch),
        "int32",
        lambda random: random.permutation(pages).reshape(batch, -1),
    )
    counts = Array("lengths", (batch,), "int32", lambda _: np.array(lengths))
    inputs = (q, table, counts, *caches)

    def calls(tile: Tile) -> list[Call]:
        count, splits = tile
        logs = Array("logs", (batch, splits * heads), "float32")
        parts = Array("parts", (*logs.shape, features), "float32")
        target, scale = parts if splits > 1 else out, q.shape[2] ** -0.5
        decode = Call(
            kernel,
            (splits, groups, batch),
            (*inputs, target, logs, count, page, scale),
            tile.occupancy,
        )
        grid = (heads // MERGED_HEADS, batch)
        merge = Call(merge_splits, grid, (parts, logs, out, splits, features))
        return [decode, merge] if splits > 1 else [decode]

    def reference(
        xp: Module, q: Tensor, table: Tensor, _: Tensor, *caches: Tensor
    ) -> list[Tensor]:
        results = [
            attend(xp, queries, *(x[owned].reshape(-1, *row)[:length] for x in caches))
            for queries, owned, length in zip(q, table, lengths, strict=True)
        ]
        return [xp.stack(results).reshape(out.shape)]

    return Workload(name, GROUP, inputs, (out,), sweep, calls, reference, None, "")


def grouped_query_workload(lengths: list[int], groups: int, page: int) -> Workload:
    batch, pages = len(lengths), len(lengths) * max(lengths) // page
    shape = (batch, groups * HEADS_PER_CACHE, FEATURES)

    def attend(xp: Module, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        queries = q.reshape(groups, HEADS_PER_CACHE, FEATURES)
        return attention.attend(xp, queries, k.swapaxes(0, 1), v.swapaxes(0, 1))[0]

    return decode_workload(
        "paged-gqa",
        grouped_query_decode,
        Array("q", shape),
        tuple(Array(name, (pages, page, groups, FEATURES)) for name in "kv"),
        Array("out", shape),
        lengths,
        tiles((128, 2), (128, 1), (64, 4)),
        attend,
    )


def latent_workload(lengths: list[int], page: int) -> Workload:
    batch, pages = len(lengths), len(lengths) * max(lengths) // page

    def attend(xp: Module, q: Tensor, rows: Tensor) -> Tensor:
        return attention.attend(xp, q[None], rows[None], rows[None, :, :LATENT])[0]

    return decode_workload(
        "paged-latent",
        paged_latent_decode,
        Array("q", (batch, LATENT_HEADS, LATENT + ROTARY)),
        (Array("cache", (pages, page, LATENT + ROTARY)),),
        Array("out", (batch, LATENT_HEADS, LATENT)),
        lengths,
        tiles((64, 2), (64, 4), (32, 4)),
        attend,
    )


def workloads(small: bool) -> list[Workload]:
    lengths = [384, 50] if small else [8192] * 64
    return [
        grouped_query_workload(lengths, groups=2 if small else 8, page=128),
        latent_workload(lengths, page=64),
    ]

"""Attention's whole backward pass, from the saved output and logarithms to the three gradients."""

import math
from dataclasses import replace
from typing import TypeAlias

import cuda.tile as ct

from . import attention, wordings
from .attention import LOG2_E, load_positions
from .wordings import load_column, multiply, store_positions
from .workload import Array, Call, Module, Tensor, Tile, Workload, tiles

Int: TypeAlias = ct.Constant[int]
Bool: TypeAlias = ct.Constant[bool]
GROUP = "backward"
ATOMIC = "atomic"
# For the kernels that only stream.
ROWS = 64


def store_deltas(out: ct.Array, do: ct.Array, delta: ct.Array, features: int) -> None:
    results = load_positions(out, ct.bid(0), ROWS, features).astype(ct.float32)
    grads = load_positions(do, ct.bid(0), ROWS, features).astype(ct.float32)
    ct.store(delta, (ct.bid(1), ct.bid(0)), ct.sum(results * grads, 1)[None, :])


@ct.kernel
def find_deltas(out: ct.Array, do: ct.Array, delta: ct.Array, D: Int) -> None:
    store_deltas(out, do, delta, D)


@ct.kernel
def find_deltas_and_clear(
    out: ct.Array, do: ct.Array, delta: ct.Array, sums: ct.Array, D: Int
) -> None:
    store_deltas(out, do, delta, D)
    store_positions(sums, ct.zeros((ROWS, D), ct.float32))


@ct.kernel
def backward_fused(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    do: ct.Array,
    lse: ct.Array,
    delta: ct.Array,
    sums: ct.Array,
    dk: ct.Array,
    dv: ct.Array,
    OWN: Int,
    STEP: Int,
    D: Int,
    SCALE: ct.Constant[float],
    CAUSAL: Bool,
) -> None:
    """Five MMAs, as in cuDNN: each block of keys adds its share of dQ to `sums`."""
    block = ct.bid(0)
    keys, values = load_positions(k, block, OWN, D), load_positions(v, block, OWN, D)
    for_keys = for_values = ct.zeros((OWN, D), ct.float32)
    shares = sums.tiled_view((1, STEP, D))
    for step in range(block * OWN // STEP if CAUSAL else 0, ct.cdiv(q.shape[1], STEP)):
        queries = load_positions(q, step, STEP, D)
        grads = load_positions(do, step, STEP, D)
        logs, deltas = load_column(lse, step, STEP), load_column(delta, step, STEP)
        scores = multiply(keys, ct.transpose(queries)) * (SCALE * LOG2_E)
        if CAUSAL:
            key, query = attention.positions(block, step, (OWN, STEP))
            scores = ct.where(query >= key, scores, -math.inf)
        weights = ct.exp2(scores - ct.transpose(logs), flush_to_zero=True)
        for_values = ct.mma(weights.astype(q.dtype), grads, for_values)
        pulls = multiply(values, ct.transpose(grads)) - ct.transpose(deltas)
        slopes = (weights * pulls).astype(q.dtype)
        for_keys = ct.mma(slopes, queries, for_keys)
        share = multiply(ct.transpose(slopes), keys)
        shares.atomic_store_add((ct.bid(1), step, 0), share[None, :, :])
    store_positions(dk, for_keys * SCALE)
    store_positions(dv, for_values)


@ct.kernel
def scale_sums(sums: ct.Array, dq: ct.Array, D: Int, SCALE: ct.Constant[float]) -> None:
    store_positions(dq, load_positions(sums, ct.bid(0), ROWS, D) * SCALE)


def backward_workload(heads: int, length: int, features: int, causal: bool) -> Workload:
    """A tile is the positions that a block owns, the step for dK and dV, and the step for dQ."""
    base = wordings.backward_workload(heads, length, features, True, causal)
    q, k, v, do, lse, delta = given = base.inputs
    dq, dk, dv = base.outputs
    out = Array("out", q.shape, deviation=0.5)
    sums, scale = Array("sums", q.shape, "float32"), features**-0.5

    def calls(tile: Tile) -> list[Call]:
        own, *steps = tile
        rows, grid = (length // ROWS, heads), (length // own, heads)
        if tile.form == ATOMIC:
            constants = (*tile, features, scale, causal)
            return [
                Call(find_deltas_and_clear, rows, (out, do, delta, sums, features)),
                Call(backward_fused, grid, (*given, sums, dk, dv, *constants)),
                Call(scale_sums, rows, (sums, dq, features, scale)),
            ]
        return [
            Call(find_deltas, rows, (out, do, delta, features)),
            base.calls(Tile((own, steps[0])))[0],
            base.calls(Tile((own, steps[1])))[1],
        ]

    def reference(xp: Module, *inputs: Tensor) -> list[Tensor]:
        q, k, v, do, lse, out = inputs
        return base.reference(xp, q, k, v, do, lse, (out * do).sum(2))

    widest = 128 if features == 64 else 64
    return replace(
        base,
        name=f"attn-back-d{features}{'-causal' if causal else ''}",
        group=GROUP,
        inputs=(q, k, v, do, lse, out),
        sweep=[
            *tiles((128, 64, 64), (128, widest, 128)),
            Tile((128, 64), form=ATOMIC),
        ],
        calls=calls,
        reference=reference,
    )


def workloads(small: bool) -> list[Workload]:
    heads, length = (1, 256) if small else (32, 4096)
    return [
        backward_workload(heads, length, features, causal)
        for features in (64, 128)
        for causal in (False, True)
    ]

"""Plain cuTile kernels whose loops gain from hoisting or splitting."""

# mypy: allow-untyped-decorators

import math
from collections.abc import Iterator
from contextlib import contextmanager
from unittest import mock

import cuda.tile as ct

LOG2_E = math.log2(math.e)
ZERO = ct.PaddingMode.ZERO


@ct.kernel
def causal_attention(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    block: ct.Constant[int],
    width: ct.Constant[int],
    adds_mask: ct.Constant[bool],
) -> None:
    """Arrays are [head, position, width]. The mask is applied on every step."""
    row, head = ct.bid(0), ct.bid(1)
    queries = ct.load(q, (head, row, 0), (1, block, width)).reshape((block, width))
    rows = row * block + ct.arange(block, dtype=ct.int32)[:, None]
    peak = ct.full((block, 1), -math.inf, ct.float32)
    total = ct.zeros((block, 1), ct.float32)
    acc = ct.zeros((block, width), ct.float32)
    for j in range(row + 1):
        keys = ct.load(
            k, (head, 0, j), (1, width, block), order=(0, 2, 1), padding_mode=ZERO
        )
        scores = ct.mma(
            queries, keys.reshape((width, block)), ct.zeros((block, block), ct.float32)
        )
        scores = scores * (LOG2_E / width**0.5)
        visible = rows >= j * block + ct.arange(block, dtype=ct.int32)[None, :]
        if adds_mask:
            scores = scores + ct.where(visible, 0.0, -math.inf)
        else:
            scores = ct.where(visible, scores, -math.inf)
        new_peak = ct.maximum(peak, ct.max(scores, 1, keepdims=True))
        weights = ct.exp2(scores - new_peak, flush_to_zero=True)
        decay = ct.exp2(peak - new_peak, flush_to_zero=True)
        total = total * decay + ct.sum(weights, 1, keepdims=True)
        values = ct.load(v, (head, j, 0), (1, block, width), padding_mode=ZERO)
        acc = ct.mma(
            weights.astype(v.dtype), values.reshape((block, width)), acc * decay
        )
        peak = new_peak
    ct.store(
        out, (head, row, 0), (acc / total).astype(out.dtype).reshape((1, block, width))
    )


@ct.kernel
def row_sums(x: ct.Array, out: ct.Array, block: ct.Constant[int]) -> None:
    """Every gather is masked by the row's length."""
    row = ct.bid(0)
    acc = ct.zeros((block,), ct.float32)
    for j in range(ct.cdiv(x.shape[1], block)):
        acc += ct.gather(x, (row, j * block + ct.arange(block, dtype=ct.int32))).astype(
            ct.float32
        )
    ct.store(out, (row,), ct.sum(acc, 0, keepdims=True))


@ct.kernel
def softmax_scaled_rows(
    x: ct.Array, logits: ct.Array, out: ct.Array, width: ct.Constant[int]
) -> None:
    """Scales each row by softmax(logits), which is loaded and computed anew for each."""
    for row in range(ct.bid(0), x.shape[0], ct.num_blocks(0)):
        scores = ct.load(logits, (0,), (width,))
        weights = ct.exp(scores - ct.max(scores))
        scale = weights / ct.sum(weights)
        scaled = ct.load(x, (row, 0), (1, width)).astype(ct.float32) * scale
        ct.store(out, (row, 0), scaled.astype(out.dtype))


@contextmanager
def without_cutile_loop_passes() -> Iterator[None]:
    """Kernels exported meanwhile are neither hoisted nor split by cuTile itself."""
    with (
        mock.patch("cuda.tile._compile.hoist_loop_invariants"),
        mock.patch("cuda.tile._compile.split_loops"),
    ):
        yield

"""Triton's GEMM and attention on pointers, as they are written for GPUs with no TMA."""

import triton
import triton.language as tl

from .triton_gemms import LOG2_E, LOWEST, finish, place_tile
from .triton_rows import Int, Pointer


@triton.jit
def pointer_matmul(
    a: Pointer,
    b: Pointer,
    out: Pointer,
    bias: Pointer | None,
    m: Int,
    n: Int,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    A_T: tl.constexpr,
    B_T: tl.constexpr,
    K_DIVIDES: tl.constexpr,
) -> None:
    """Rows and columns wrap round, so that only a ragged depth needs a mask."""
    row, column = place_tile(tl.program_id(0), m, n, M, N)
    rows = ((row + tl.arange(0, M)) % m)[:, None]
    columns = ((column + tl.arange(0, N)) % n)[None, :]
    across, down = tl.arange(0, K)[None, :], tl.arange(0, K)[:, None]
    lefts = a + (across * m + rows if A_T else rows * k + across)
    rights = b + (columns * k + down if B_T else down * n + columns)
    total = tl.zeros((M, N), tl.int32 if a.dtype.element_ty == tl.int8 else tl.float32)
    for step in range(tl.cdiv(k, K)):
        if K_DIVIDES:
            left, right = tl.load(lefts), tl.load(rights)
        else:
            left = tl.load(lefts, across < k - step * K, 0.0)
            right = tl.load(rights, down < k - step * K, 0.0)
        total = tl.dot(left, right, total, out_dtype=total.dtype)
        lefts += K * m if A_T else K
        rights += K if B_T else K * n
    finish(out, bias, row, column, m, n, total)


@triton.jit
def absorb(
    top: tl.tensor,
    total: tl.tensor,
    mixed: tl.tensor,
    scores: tl.tensor,
    scale: tl.constexpr,
    values: tl.tensor,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    new_top = tl.maximum(top, tl.max(scores, 1) * scale)
    weights = tl.exp2(scores * scale - new_top[:, None])
    decay = tl.exp2(top - new_top)
    mixed = tl.dot(
        weights.to(values.dtype.element_ty), tl.load(values), mixed * decay[:, None]
    )
    return new_top, total * decay + tl.sum(weights, 1), mixed


@triton.jit
def pointer_attention(
    q: Pointer,
    k: Pointer,
    v: Pointer,
    out: Pointer,
    length: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    D: tl.constexpr,
    SCALE: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    """Only the diagonal steps are masked. N divides M."""
    head = tl.program_id(1) * length
    first = (
        tl.num_programs(0) - 1 - tl.program_id(0) if CAUSAL else tl.program_id(0)
    ) * M
    own = (head + first + tl.arange(0, M))[:, None] * D + tl.arange(0, D)
    others = (head + tl.arange(0, N))[:, None] * D + tl.arange(0, D)
    queries = tl.load(q + own)
    top, total = tl.full((M,), LOWEST, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for start in range(0, first if CAUSAL else length, N):
        scores = tl.dot(queries, tl.load(k + start * D + others).T)
        top, total, mixed = absorb(
            top, total, mixed, scores, SCALE * LOG2_E, v + start * D + others
        )
    if CAUSAL:
        for start in range(first, first + M, N):
            seen = first + tl.arange(0, M)[:, None] >= start + tl.arange(0, N)
            scores = tl.dot(queries, tl.load(k + start * D + others).T)
            scores = tl.where(seen, scores, -float("inf"))
            top, total, mixed = absorb(
                top, total, mixed, scores, SCALE * LOG2_E, v + start * D + others
            )
    tl.store(out + own, mixed / total[:, None])

"""Triton's versions of the GEMMs and of attention, on TMA descriptors built by the host."""

from typing import TypeAlias

import triton
import triton.language as tl

from . import attention as tile_attention
from . import gemms
from .triton_rows import Int, Pointer

Descriptor: TypeAlias = tl.tensor_descriptor
BAND_TILES, SCALE_GROUP = (
    tl.constexpr(gemms.BAND_TILES),
    tl.constexpr(gemms.SCALE_GROUP),
)
GELU_SCALE, GELU_CUBIC = (
    tl.constexpr(gemms.GELU_SCALE),
    tl.constexpr(gemms.GELU_CUBIC),
)
LOG2_E, LOWEST = (
    tl.constexpr(tile_attention.LOG2_E),
    tl.constexpr(tile_attention.LOWEST),
)


@triton.jit
def place_tile(
    number: Int, m: Int, n: Int, M: tl.constexpr, N: tl.constexpr
) -> tuple[Int, Int]:
    """The first row and column of a tile, in the order of the cuTile kernels."""
    band_size = BAND_TILES * tl.cdiv(n, N)
    top, within = number // band_size * BAND_TILES, number % band_size
    height = tl.minimum(tl.cdiv(m, M) - top, BAND_TILES)
    return (top + within % height) * M, within // height * N


@triton.jit
def fast_tanh(x: tl.tensor) -> tl.tensor:
    return tl.inline_asm_elementwise(
        "tanh.approx.f32 $0, $1;", "=f,f", [x], tl.float32, True, 1
    )


@triton.jit
def multiply(
    a: Descriptor,
    b: Descriptor,
    row: Int,
    column: Int,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    A_T: tl.constexpr,
    B_T: tl.constexpr,
) -> tl.tensor:
    total = tl.zeros((M, N), tl.int32 if a.dtype == tl.int8 else tl.float32)
    for step in range(tl.cdiv(k, K)):
        left = a.load([step * K, row]).T if A_T else a.load([row, step * K])
        right = b.load([column, step * K]).T if B_T else b.load([step * K, column])
        total = tl.dot(left, right, total, out_dtype=total.dtype)
    return total


@triton.jit
def store(out: Descriptor, row: Int, column: Int, total: tl.tensor) -> None:
    out.store([row, column], total.to(out.dtype))


@triton.jit
def finish(
    out: Descriptor | Pointer,
    bias: Pointer | None,
    row: Int,
    column: Int,
    m: Int,
    n: Int,
    total: tl.tensor,
) -> None:
    rows = row + tl.arange(0, total.shape[0])[:, None]
    columns = column + tl.arange(0, total.shape[1])
    if bias is not None:
        x = total + tl.load(bias + columns).to(tl.float32)
        total = 0.5 * x * (1.0 + fast_tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x)))
    if isinstance(out, tl.tensor_descriptor):
        store(out, row, column, total)
    else:
        tl.store(out + rows * n + columns, total, (rows < m) & (columns < n))


@triton.jit
def matmul(
    a: Descriptor,
    b: Descriptor,
    out: Descriptor | Pointer,
    bias: Pointer | None,
    m: Int,
    n: Int,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    A_T: tl.constexpr,
    B_T: tl.constexpr,
    PERSISTENT: tl.constexpr,
) -> None:
    if PERSISTENT:
        # With a counter of its own, the store does not hold back the next tile's loads.
        stored, blocks = tl.program_id(0), tl.num_programs(0)
        for number in tl.range(
            tl.program_id(0), tl.cdiv(m, M) * tl.cdiv(n, N), blocks, flatten=True
        ):
            row, column = place_tile(number, m, n, M, N)
            total = multiply(a, b, row, column, k, M, N, K, A_T, B_T)
            row, column = place_tile(stored, m, n, M, N)
            finish(out, bias, row, column, m, n, total)
            stored += blocks
    else:
        row, column = place_tile(tl.program_id(0), m, n, M, N)
        total = multiply(a, b, row, column, k, M, N, K, A_T, B_T)
        finish(out, bias, row, column, m, n, total)


@triton.jit
def batched(
    a: Descriptor,
    b: Descriptor,
    out: Descriptor,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    column, row, batch = tl.program_id(0) * N, tl.program_id(1) * M, tl.program_id(2)
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, k, K):
        left = a.load([batch, row, start]).reshape(M, K)
        total = tl.dot(left, b.load([batch, start, column]).reshape(K, N), total)
    out.store([batch, row, column], total.to(out.dtype).reshape(1, M, N))


@triton.jit
def expert(
    tokens: Pointer,
    weights: Descriptor,
    picks: Pointer,
    experts: Pointer,
    out: Descriptor,
    m: Int,
    n: Int,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    row, column = place_tile(tl.program_id(0), m, n, M, N)
    picked = (
        tokens + tl.load(picks + row + tl.arange(0, M))[:, None] * k + tl.arange(0, K)
    )
    chosen = tl.load(experts + row)
    total = tl.zeros((M, N), tl.float32)
    for step in range(tl.cdiv(k, K)):
        right = weights.load([chosen, step * K, column]).reshape(K, N)
        total = tl.dot(tl.load(picked + step * K), right, total)
    store(out, row, column, total)


@triton.jit
def gated(
    x: Descriptor,
    gate: Descriptor,
    up: Descriptor,
    out: Descriptor,
    m: Int,
    n: Int,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    row, column = place_tile(tl.program_id(0), m, n, M, N)
    gates, values = tl.zeros((M, N), tl.float32), tl.zeros((M, N), tl.float32)
    for start in range(0, k, K):
        left = x.load([row, start])
        gates = tl.dot(left, gate.load([start, column]), gates)
        values = tl.dot(left, up.load([start, column]), values)
    store(out, row, column, 0.5 * gates * (1.0 + fast_tanh(0.5 * gates)) * values)


@triton.jit
def dequantising(
    a: Descriptor,
    codes: Descriptor,
    scales: Pointer,
    out: Descriptor,
    m: Int,
    n: Int,
    k: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
) -> None:
    row, column = place_tile(tl.program_id(0), m, n, M, N)
    total = tl.zeros((M, N), tl.float32)
    for start in range(0, k, K):
        scale = tl.load(scales + start // SCALE_GROUP * n + column + tl.arange(0, N))
        right = codes.load([start, column]).to(a.dtype) * scale
        total = tl.dot(a.load([row, start]), right, total)
    store(out, row, column, total)


@triton.jit
def absorb(
    top: tl.tensor,
    total: tl.tensor,
    mixed: tl.tensor,
    scores: tl.tensor,
    scale: tl.constexpr,
    v: Descriptor,
    row: Int,
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:
    new_top = tl.maximum(top, tl.max(scores, 1) * scale)
    weights = tl.exp2(scores * scale - new_top[:, None])
    decay = tl.exp2(top - new_top)
    mixed = tl.dot(weights.to(v.dtype), v.load([row, 0]), mixed * decay[:, None])
    return new_top, total * decay + tl.sum(weights, 1), mixed


@triton.jit
def attention(
    q: Descriptor,
    k: Descriptor,
    v: Descriptor,
    out: Descriptor,
    length: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    D: tl.constexpr,
    SCALE: tl.constexpr,
    CAUSAL: tl.constexpr,
) -> None:
    """The heads are stacked into one matrix. Only the diagonal steps are masked. N divides M."""
    head = tl.program_id(1) * length
    first = (
        tl.num_programs(0) - 1 - tl.program_id(0) if CAUSAL else tl.program_id(0)
    ) * M
    queries = q.load([head + first, 0])
    top, total = tl.full((M,), LOWEST, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for start in range(0, first if CAUSAL else length, N):
        scores = tl.dot(queries, k.load([head + start, 0]).T)
        top, total, mixed = absorb(
            top, total, mixed, scores, SCALE * LOG2_E, v, head + start
        )
    if CAUSAL:
        for start in range(first, first + M, N):
            seen = first + tl.arange(0, M)[:, None] >= start + tl.arange(0, N)
            scores = tl.where(
                seen, tl.dot(queries, k.load([head + start, 0]).T), -float("inf")
            )
            top, total, mixed = absorb(
                top, total, mixed, scores, SCALE * LOG2_E, v, head + start
            )
    store(out, head + first, 0, mixed / total[:, None])


@triton.jit
def window_attention(
    q: Descriptor,
    k: Descriptor,
    v: Descriptor,
    out: Descriptor,
    length: Int,
    M: tl.constexpr,
    N: tl.constexpr,
    D: tl.constexpr,
    SCALE: tl.constexpr,
    bias: Descriptor,
    WINDOW: tl.constexpr,
) -> None:
    head, first = tl.program_id(1) * length, tl.program_id(0) * M
    queries = q.load([head + first, 0])
    top, total = tl.full((M,), LOWEST, tl.float32), tl.zeros((M,), tl.float32)
    mixed = tl.zeros((M, D), tl.float32)
    for start in range(tl.maximum(first - WINDOW + 1, 0) // N * N, first + M, N):
        scores = tl.dot(queries, k.load([head + start, 0]).T) * SCALE + bias.load(
            [first, start]
        )
        behind = first + tl.arange(0, M)[:, None] - (start + tl.arange(0, N))
        scores = tl.where((behind >= 0) & (behind < WINDOW), scores, -float("inf"))
        top, total, mixed = absorb(top, total, mixed, scores, LOG2_E, v, head + start)
    store(out, head + first, 0, mixed / total[:, None])

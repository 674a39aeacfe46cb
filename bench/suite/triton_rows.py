"""Triton's versions of the streaming and row kernels. Tiles must divide the arrays."""

from typing import TypeAlias

import triton
import triton.language as tl

from . import rows

Pointer: TypeAlias = tl.tensor
Int: TypeAlias = tl.tensor
EPSILON = tl.constexpr(rows.EPSILON)


@triton.jit
def add(a: Pointer, b: Pointer, out: Pointer, SIZE: tl.constexpr) -> None:
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(out + at, tl.load(a + at) + tl.load(b + at))


@triton.jit
def transpose(
    x: Pointer,
    out: Pointer,
    height: Int,
    width: Int,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row = (tl.program_id(1) * ROWS + tl.arange(0, ROWS))[:, None]
    column = (tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS))[None, :]
    tl.store(out + column * height + row, tl.load(x + row * width + column))


@triton.jit
def gather(
    table: Pointer, picks: Pointer, out: Pointer, width: Int, COLUMNS: tl.constexpr
) -> None:
    row, columns = tl.program_id(1), tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    picked = tl.load(table + tl.load(picks + row) * width + columns)
    tl.store(out + row * width + columns, picked)


@triton.jit
def cumsum(x: Pointer, out: Pointer, WIDTH: tl.constexpr, CHUNK: tl.constexpr) -> None:
    at = tl.program_id(0) * WIDTH + tl.arange(0, CHUNK)
    before = 0.0
    for start in range(0, WIDTH, CHUNK):
        part = tl.load(x + at + start)
        tl.store(out + at + start, tl.cumsum(part, 0) + before)
        before += tl.sum(part)


@triton.jit
def load(address: Pointer) -> tl.tensor:
    return tl.load(address).to(tl.float32)


@triton.jit
def softmax(x: Pointer, out: Pointer, WIDTH: tl.constexpr, CHUNK: tl.constexpr) -> None:
    at = tl.program_id(0) * WIDTH + tl.arange(0, CHUNK)
    if CHUNK == WIDTH:
        row = load(x + at)
        weights = tl.exp(row - tl.max(row))
        tl.store(out + at, weights * (1.0 / tl.sum(weights)))
    else:
        top, total = -float("inf"), 0.0
        for start in range(0, WIDTH, CHUNK):
            part = load(x + at + start)
            new_top = tl.maximum(top, tl.max(part))
            total = total * tl.exp(top - new_top) + tl.sum(tl.exp(part - new_top))
            top = new_top
        scale = 1.0 / total
        for start in range(0, WIDTH, CHUNK):
            tl.store(out + at + start, tl.exp(load(x + at + start) - top) * scale)


@triton.jit
def rms_norm(
    x: Pointer, gain: Pointer, out: Pointer, WIDTH: tl.constexpr, CHUNK: tl.constexpr
) -> None:
    columns = tl.arange(0, CHUNK)
    at = tl.program_id(0) * WIDTH + columns
    if CHUNK == WIDTH:
        row = load(x + at)
        scale = tl.rsqrt(tl.sum(row * row) / WIDTH + EPSILON)
        tl.store(out + at, row * scale * load(gain + columns))
    else:
        squares = tl.zeros((CHUNK,), tl.float32)
        for start in range(0, WIDTH, CHUNK):
            part = load(x + at + start)
            squares += part * part
        scale = tl.rsqrt(tl.sum(squares) / WIDTH + EPSILON)
        for start in range(0, WIDTH, CHUNK):
            tl.store(
                out + at + start,
                load(x + at + start) * scale * load(gain + columns + start),
            )


@triton.jit
def layer_norm(
    x: Pointer,
    gain: Pointer,
    bias: Pointer,
    out: Pointer,
    means: Pointer,
    scales: Pointer,
    WIDTH: tl.constexpr,
    CHUNK: tl.constexpr,
) -> None:
    columns = tl.arange(0, CHUNK)
    at = tl.program_id(0) * WIDTH + columns
    if CHUNK == WIDTH:
        row = load(x + at)
        sums, squares = row, row * row
    else:
        sums, squares = tl.zeros((CHUNK,), tl.float32), tl.zeros((CHUNK,), tl.float32)
        for start in range(0, WIDTH, CHUNK):
            part = load(x + at + start)
            sums += part
            squares += part * part
    mean = tl.sum(sums) / WIDTH
    scale = tl.rsqrt(tl.sum(squares) / WIDTH - mean * mean + EPSILON)
    tl.store(means + tl.program_id(0), mean)
    tl.store(scales + tl.program_id(0), scale)
    for start in range(0, WIDTH, CHUNK):
        normal = ((row if CHUNK == WIDTH else load(x + at + start)) - mean) * scale
        shifted = normal * load(gain + columns + start) + load(bias + columns + start)
        tl.store(out + at + start, shifted)


@triton.jit
def layer_norm_backward(
    grad: Pointer,
    x: Pointer,
    means: Pointer,
    scales: Pointer,
    gain: Pointer,
    x_grad: Pointer,
    gain_parts: Pointer,
    bias_parts: Pointer,
    height: Int,
    WIDTH: tl.constexpr,
) -> None:
    columns = tl.arange(0, WIDTH)
    gains = load(gain + columns)
    gain_part, bias_part = (
        tl.zeros((WIDTH,), tl.float32),
        tl.zeros((WIDTH,), tl.float32),
    )
    for row in tl.range(tl.program_id(0), height, tl.num_programs(0), num_stages=3):
        at = row * WIDTH + columns
        given, scale = load(grad + at), tl.load(scales + row)
        normal = (load(x + at) - tl.load(means + row)) * scale
        gain_part += given * normal
        bias_part += given
        scaled = given * gains
        along, mean = tl.sum(scaled * normal) / WIDTH, tl.sum(scaled) / WIDTH
        tl.store(x_grad + at, (scaled - normal * along - mean) * scale)
    tl.store(gain_parts + tl.program_id(0) * WIDTH + columns, gain_part)
    tl.store(bias_parts + tl.program_id(0) * WIDTH + columns, bias_part)


@triton.jit
def sum_parts(
    gain_parts: Pointer,
    bias_parts: Pointer,
    gain_grad: Pointer,
    bias_grad: Pointer,
    height: Int,
    width: Int,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    gains, biases = (
        tl.zeros((ROWS, COLUMNS), tl.float32),
        tl.zeros((ROWS, COLUMNS), tl.float32),
    )
    for top in range(0, height, ROWS):
        at = (top + tl.arange(0, ROWS))[:, None] * width + columns
        gains += tl.load(gain_parts + at)
        biases += tl.load(bias_parts + at)
    tl.store(gain_grad + columns, tl.sum(gains, 0))
    tl.store(bias_grad + columns, tl.sum(biases, 0))


@triton.jit
def layer_norm_input_grad(
    grad: Pointer,
    x: Pointer,
    means: Pointer,
    scales: Pointer,
    gain: Pointer,
    x_grad: Pointer,
    WIDTH: tl.constexpr,
    CHUNK: tl.constexpr,
) -> None:
    row, columns = tl.program_id(0), tl.arange(0, CHUNK)
    at, centre, scale = (
        row * WIDTH + columns,
        tl.load(means + row),
        tl.load(scales + row),
    )
    products, sums = tl.zeros((CHUNK,), tl.float32), tl.zeros((CHUNK,), tl.float32)
    for start in range(0, WIDTH, CHUNK):
        scaled = load(grad + at + start) * load(gain + columns + start)
        products += scaled * (load(x + at + start) - centre) * scale
        sums += scaled
    along, mean = tl.sum(products) / WIDTH, tl.sum(sums) / WIDTH
    for start in range(0, WIDTH, CHUNK):
        scaled = load(grad + at + start) * load(gain + columns + start)
        normal = (load(x + at + start) - centre) * scale
        tl.store(x_grad + at + start, (scaled - normal * along - mean) * scale)


@triton.jit
def layer_norm_parameter_grads(
    grad: Pointer,
    x: Pointer,
    means: Pointer,
    scales: Pointer,
    gain_grad: Pointer,
    bias_grad: Pointer,
    height: Int,
    width: Int,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    gains, biases = (
        tl.zeros((ROWS, COLUMNS), tl.float32),
        tl.zeros((ROWS, COLUMNS), tl.float32),
    )
    for top in range(0, height, ROWS):
        row = (top + tl.arange(0, ROWS))[:, None]
        at = row * width + columns
        given = load(grad + at)
        gains += given * (load(x + at) - tl.load(means + row)) * tl.load(scales + row)
        biases += given
    tl.store(gain_grad + columns, tl.sum(gains, 0))
    tl.store(bias_grad + columns, tl.sum(biases, 0))

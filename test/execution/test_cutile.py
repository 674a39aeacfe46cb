"""Kernels that cuTile Python wrote, through its bytecode. Results are exact unless bounded."""

import math

import numpy as np
import pytest

from .cutile import check, ct, given, result
from .elements import cast, normal, random_bits, small
from .matmuls import exact, operands

ZERO = ct.PaddingMode.ZERO


@ct.kernel
def scale_and_add(x, y, out, factor):
    at = (ct.bid(0),)
    ct.store(out, at, ct.load(x, at, (256,)) * factor + ct.load(y, at, (256,)))


def test_scale_and_add(device):
    x, y = small(1000, "f32"), small(1000, "f32", 1)
    check(
        device, scale_and_add, [4], given(x), given(y), result(x * 2.5 + y, "f32"), 2.5
    )


@ct.kernel
def softmax(x, out):
    at = (ct.bid(0), 0)
    rows = ct.load(x, at, (2, 512), padding_mode=ct.PaddingMode.NEG_INF)
    weights = ct.exp(rows - ct.max(rows, axis=1, keepdims=True))
    ct.store(out, at, weights / ct.sum(weights, axis=1, keepdims=True))


@pytest.mark.parametrize("columns", [500, 333])
def test_softmax(device, columns):
    x = normal((5, columns), "f32")
    want = np.exp(exact(x)) / np.exp(exact(x)).sum(1, keepdims=True)
    check(device, softmax, [3], given(x), result(want, "f32", bound=want * 1e-5))


@ct.kernel
def layer_norm(x, weight, out):
    row, columns = ct.bid(0), x.shape[1]
    sums, squares = ct.zeros((1, 128), ct.float32), ct.zeros((1, 128), ct.float32)
    for i in range(ct.cdiv(columns, 128)):
        part = ct.load(x, (row, i), (1, 128), padding_mode=ZERO).astype(ct.float32)
        sums, squares = sums + part, squares + part * part
    mean = ct.sum(sums) / columns
    scale = ct.rsqrt(ct.sum(squares) / columns - mean * mean)
    for i in range(ct.cdiv(columns, 128)):
        part = ct.load(x, (row, i), (1, 128)).astype(ct.float32)
        ct.store(out, (row, i), (part - mean) * scale * ct.load(weight, (i,), (128,)))


def test_layer_norm(device):
    x, weight = normal((3, 600), "bf16"), normal(600, "f32", 1)
    want = (
        (exact(x) - exact(x).mean(1, keepdims=True))
        / exact(x).std(1, keepdims=True)
        * weight
    )
    check(
        device,
        layer_norm,
        [3],
        given(x),
        given(weight),
        result(want, "f32", bound=1e-4),
    )


@ct.kernel
def matmul(a, b, c):
    row, column = ct.bid(0), ct.bid(1)
    total = ct.ones((128, 64), ct.float32)
    for i in range(ct.num_tiles(a, 1, (128, 64))):
        lhs = ct.load(a, (row, i), (128, 64), padding_mode=ZERO)
        total = ct.mma(lhs, ct.load(b, (i, column), (64, 64), padding_mode=ZERO), total)
    ct.store(c, (row, column), total.astype(c.dtype))


@pytest.mark.every_target
@pytest.mark.parametrize(
    "sizes", [(130, 72, 328), (67, 35, 131)], ids=["aligned", "unaligned"]
)
def test_matmul(device, sizes):
    a, b = operands(sizes, "f16")
    grid = [math.ceil(sizes[0] / 128), math.ceil(sizes[1] / 64)]
    check(
        device, matmul, grid, given(a), given(b), result(1 + exact(a) @ exact(b), "f16")
    )


@ct.kernel
def matmul_storing_every_step(a, b, c):
    row, column = ct.bid(0), ct.bid(1)
    total = ct.zeros((32, 16), ct.float32)
    for i in range(ct.num_tiles(a, 1, (32, 64))):
        lhs = ct.load(a, (row, i), (32, 64), latency=5, allow_tma=False)
        total = ct.mma(lhs, ct.load(b, (i, column), (64, 16), latency=5), total)
        ct.store(c, (row, column), total, latency=5, allow_tma=False)


def test_f32_matmul_with_hints(device):
    a, b = normal((64, 192), "f32"), normal((192, 32), "f32", 1)
    want = result(exact(a) @ exact(b), "f32", bound=1e-4)
    check(device, matmul_storing_every_step, [2, 2], given(a), given(b), want)


@ct.kernel
def causal_attention(queries, keys, values, out):
    block = ct.bid(0)
    query = ct.load(queries, (block, 0), (64, 64))
    rows = block * 64 + ct.arange(64, dtype=ct.int32)[:, None]
    top, total = ct.full((64, 1), -math.inf, ct.float32), ct.zeros((64, 1), ct.float32)
    acc = ct.zeros((64, 64), ct.float32)
    for i in range(block + 1):
        key = ct.load(keys, (0, i), (64, 64), order=(1, 0))
        scores = ct.mma(query, key, ct.zeros((64, 64), ct.float32)) * 0.125
        columns = i * 64 + ct.arange(64, dtype=ct.int32)[None, :]
        scores = ct.where(columns <= rows, scores, -math.inf)
        new_top = ct.maximum(top, ct.max(scores, axis=1, keepdims=True))
        weights = ct.exp2(scores - new_top, flush_to_zero=True)
        decay = ct.exp2(top - new_top, flush_to_zero=True)
        total = total * decay + ct.sum(weights, axis=1, keepdims=True)
        acc = ct.mma(
            weights.astype(ct.float16), ct.load(values, (i, 0), (64, 64)), acc * decay
        )
        top = new_top
    ct.store(out, (block, 0), acc / total)


@pytest.mark.every_target
def test_causal_attention(device):
    queries, keys, values = (normal((192, 64), "f16", seed) for seed in range(3))
    weights = np.tril(np.exp2(exact(queries) @ exact(keys).T / 8))
    weights /= weights.sum(1, keepdims=True)
    want = result(
        weights @ exact(values), "f32", bound=weights @ abs(exact(values)) / 2**10
    )
    check(
        device, causal_attention, [3], given(queries), given(keys), given(values), want
    )


@ct.kernel
def gather_and_count(table, picks, rows, counts):
    picked = ct.load(picks, (ct.bid(0),), (16,))
    columns = ct.arange(64, dtype=ct.int32)[None, :]
    ct.store(
        rows,
        (ct.bid(0), 0),
        ct.gather(table, (picked[:, None], columns), padding_value=-1),
    )
    ct.atomic_add(counts, picked, 1)


def test_gather_and_count(device):
    table = random_bits((20, 50), "i16")
    picks = np.random.default_rng(0).integers(0, 24, 32).astype(np.int32)
    rows = result(np.pad(table, [(0, 4), (0, 14)], constant_values=-1)[picks], "i16")
    counts = result(
        np.bincount(picks, minlength=24)[:20], "i32", np.zeros(20, np.int32)
    )
    check(device, gather_and_count, [2], given(table), given(picks), rows, counts)


@ct.kernel
def row_statistics(x, sums, best):
    rows = ct.load(x, (0, 0), (8, 128))
    ct.store(sums, (0, 0), ct.cumsum(rows // 3 + rows % 3, axis=1))
    ct.store(best, (0,), ct.argmax(rows, axis=1))


def test_row_statistics(device):
    x = small((8, 128), "i32", limit=20)
    sums, best = result(np.cumsum(x // 3 + x % 3, 1), "i32"), result(x.argmax(1), "i32")
    check(device, row_statistics, [1], given(x), sums, best)


@ct.kernel
def sum_until_negative(x, out):
    row = ct.bid(0)
    if row == 2:
        return
    total, i = 0, 0
    while i < x.shape[1]:
        value = ct.load(x, (row, i), ())
        i += 1
        if value < 0:
            break
        if value % 2 == 0:
            continue
        total += value
    ct.store(out, (row,), total)


def test_break_continue_and_return(device):
    x = cast([[1, 2, 3, 5], [7, -1, 9, 9], [1, 1, 1, 1], [-5, 1, 1, 1]], "i32")
    out = result(np.array([9, 7, -1, 0]), "i32", np.full(4, -1, np.int32))
    check(device, sum_until_negative, [4], given(x), out)


@ct.kernel
def transpose_in_place(x):
    ct.store(x, (0, 0), ct.load(x, (0, 0), (32, 32)).transpose())
    ct.store(x, (0, 0), ct.load(x, (1, 0), (16, 32)) + 1)


def test_front_end_tokens(device):
    x = random_bits((32, 32), "i32")
    check(
        device,
        transpose_in_place,
        [1],
        result(np.vstack([x.T[16:] + 1, x.T[16:]]), "i32", x),
    )

"""Softmax, RMS norm, cross-entropy and their gradients, on rows up to a vocabulary's length."""

import math
from dataclasses import replace
from typing import Any, TypeAlias

import cuda.tile as ct

from . import rows
from .rows import NEG_INF, ZERO, exp, load_rows, load_vector, row_sum
from .wordings import SMS
from .workload import Array, Call, Module, Tensor, Tile, Workload, cdiv, tiles

Int: TypeAlias = ct.Constant[int]
GROUP = "long rows"
ONE_ROW = "softmax-one-row"
ELEMENTS = 2**27
STRIP, PARTS = (32, 128), (128, 32)


@ct.kernel
def softmax_backward(
    y: ct.Array, dy: ct.Array, dx: ct.Array, ROWS: Int, WIDTH: Int
) -> None:
    weights, grads = load_rows(y, 0, (ROWS, WIDTH)), load_rows(dy, 0, (ROWS, WIDTH))
    rows.store_rows(dx, 0, weights * (grads - row_sum(weights * grads)))


@ct.kernel
def softmax_backward_chunked(
    y: ct.Array, dy: ct.Array, dx: ct.Array, ROWS: Int, WIDTH: Int
) -> None:
    shape = (ROWS, WIDTH)
    chunks, products = ct.num_tiles(y, 1, shape), ct.zeros(shape, ct.float32)
    for chunk in range(chunks):
        products += load_rows(y, chunk, shape) * load_rows(dy, chunk, shape)
    mean = row_sum(products)
    for chunk in range(chunks):
        slopes = load_rows(y, chunk, shape) * (load_rows(dy, chunk, shape) - mean)
        rows.store_rows(dx, chunk, slopes)


def store_loss(
    x: ct.Array, labels: ct.Array, losses: ct.Array, logs: ct.Array, log: ct.Tile
) -> None:
    row = ct.bid(0) * log.shape[0] + ct.arange(log.shape[0], dtype=ct.int32)
    picked = ct.gather(x, (row, ct.gather(labels, row))).astype(ct.float32)
    ct.store(losses, (ct.bid(0),), log - picked)
    ct.store(logs, (ct.bid(0),), log)


@ct.kernel
def cross_entropy(
    x: ct.Array,
    labels: ct.Array,
    losses: ct.Array,
    logs: ct.Array,
    ROWS: Int,
    WIDTH: Int,
) -> None:
    logits = load_rows(x, 0, (ROWS, WIDTH), NEG_INF)
    top = ct.max(logits, 1)
    total = ct.sum(exp(logits - top[:, None]), 1)
    store_loss(x, labels, losses, logs, top + ct.log(total))


@ct.kernel
def cross_entropy_chunked(
    x: ct.Array,
    labels: ct.Array,
    losses: ct.Array,
    logs: ct.Array,
    ROWS: Int,
    WIDTH: Int,
) -> None:
    top, total = ct.full((ROWS,), -math.inf, ct.float32), ct.zeros((ROWS,), ct.float32)
    for chunk in range(ct.num_tiles(x, 1, (ROWS, WIDTH))):
        logits = load_rows(x, chunk, (ROWS, WIDTH), NEG_INF)
        new_top = ct.maximum(top, ct.max(logits, 1))
        total = total * exp(top - new_top) + ct.sum(exp(logits - new_top[:, None]), 1)
        top = new_top
    store_loss(x, labels, losses, logs, top + ct.log(total))


@ct.kernel
def cross_entropy_backward(
    x: ct.Array,
    labels: ct.Array,
    logs: ct.Array,
    grads: ct.Array,
    dx: ct.Array,
    WIDTH: Int,
) -> None:
    """With the logarithms saved, nothing is reduced."""
    chunk, row = ct.bid(0), ct.bid(1)
    logits = ct.load(x, (row, chunk), (1, WIDTH)).astype(ct.float32)
    chances = exp(logits - ct.load(logs, (row,), ()))
    column = chunk * WIDTH + ct.arange(WIDTH, dtype=ct.int32)[None, :]
    misses = ct.where(column == ct.load(labels, (row,), ()), chances - 1.0, chances)
    ct.store(dx, (row, chunk), (misses * ct.load(grads, (row,), ())).astype(dx.dtype))


def load_at(x: ct.Array, at: tuple[int, int], shape: tuple[int, int]) -> ct.Tile:
    return ct.load(x, at, shape, padding_mode=ZERO).astype(ct.float32)


@ct.kernel
def rms_backward_fused(
    x: ct.Array,
    dy: ct.Array,
    gain: ct.Array,
    scales: ct.Array,
    dx: ct.Array,
    parts: ct.Array,
    WIDTH: Int,
) -> None:
    """Each block takes every n-th row, and leaves its share of the gain's gradient."""
    gains, part = load_vector(gain, 0, WIDTH), ct.zeros((1, WIDTH), ct.float32)
    for row in range(ct.bid(0), x.shape[0], ct.num_blocks(0)):
        scale = ct.load(scales, (row,), ())
        normal = load_at(x, (row, 0), (1, WIDTH)) * scale
        grads = load_at(dy, (row, 0), (1, WIDTH))
        part += grads * normal
        along = row_sum(grads * gains * normal) / x.shape[1]
        slopes = (grads * gains - normal * along) * scale
        ct.store(dx, (row, 0), slopes.astype(dx.dtype))
    rows.store_rows(parts, 0, part)


@ct.kernel
def sum_columns(parts: ct.Array, out: ct.Array) -> None:
    total = ct.zeros(PARTS, ct.float32)
    for step in range(ct.num_tiles(parts, 0, PARTS)):
        total += load_at(parts, (step, ct.bid(0)), PARTS)
    rows.store_column_sums(out, total)


@ct.kernel
def rms_backward_means(
    x: ct.Array, dy: ct.Array, gain: ct.Array, means: ct.Array, WIDTH: Int
) -> None:
    shape = (1, WIDTH)
    products = ct.zeros(shape, ct.float32)
    for chunk in range(ct.num_tiles(x, 1, shape)):
        scaled = load_rows(dy, chunk, shape) * load_vector(gain, chunk, WIDTH)
        products += scaled * load_rows(x, chunk, shape)
    ct.store(means, (ct.bid(0),), ct.sum(products, 1) / x.shape[1])


@ct.kernel
def rms_backward_strips(
    x: ct.Array,
    dy: ct.Array,
    gain: ct.Array,
    scales: ct.Array,
    means: ct.Array,
    dx: ct.Array,
    d_gain: ct.Array,
) -> None:
    """Each block goes down a strip of columns, so one pass makes both gradients."""
    gains, total = load_vector(gain, ct.bid(0), STRIP[1]), ct.zeros(STRIP, ct.float32)
    for step in range(ct.num_tiles(x, 0, STRIP)):
        at, scale = (step, ct.bid(0)), load_vector(scales, step, STRIP[0])[:, None]
        along = load_vector(means, step, STRIP[0])[:, None] * scale
        normal, grads = load_at(x, at, STRIP) * scale, load_at(dy, at, STRIP)
        total += grads * normal
        ct.store(dx, at, ((grads * gains - normal * along) * scale).astype(dx.dtype))
    rows.store_column_sums(d_gain, total)


def call_on_rows(
    whole: Any, chunked: Any, arrays: tuple[Array, ...], tile: Tile
) -> list[Call]:
    (count, width), (tile_rows, tile_width) = arrays[0].shape, tile
    kernel = whole if width <= tile_width else chunked
    return [Call(kernel, (cdiv(count, tile_rows),), (*arrays, *tile))]


def softmax_gradient(label: str, count: int, width: int, sweep: list[Tile]) -> Workload:
    # This deviation keeps a row's sum near 1, where a wrong one would show.
    y = Array("y", (count, width), deviation=width**-0.5)
    dy, dx = Array("dy", y.shape), Array("dx", y.shape)
    return Workload(
        f"softmax-back-{label}",
        GROUP,
        (y, dy),
        (dx,),
        sweep,
        lambda tile: call_on_rows(
            softmax_backward, softmax_backward_chunked, (y, dy, dx), tile
        ),
        reference=lambda xp, y, dy: [y * (dy - (y * dy).sum(1)[:, None])],
        library=None,
        twin="",
    )


def rms_gradient(label: str, count: int, width: int, sweep: list[Tile]) -> Workload:
    """The tile of the fused pass is (blocks, width); else it is (1, chunk)."""
    x, dy, dx = (Array(name, (count, width)) for name in ("x", "dy", "dx"))
    gain, d_gain = Array("gain", (width,)), Array("d_gain", (width,))
    scales = Array("scales", (count,), "float32", lambda r: r.uniform(0.5, 2, count))
    inputs, means = (x, dy, gain, scales), Array("means", (count,), "float32")

    def calls(tile: Tile) -> list[Call]:
        blocks, tile_width = tile
        if tile_width < width:
            strips = (cdiv(width, STRIP[1]),)
            return [
                Call(rms_backward_means, (count,), (x, dy, gain, means, tile_width)),
                Call(rms_backward_strips, strips, (*inputs, means, dx, d_gain)),
            ]
        parts = Array("parts", (min(blocks, cdiv(count, 2)), width), "float32")
        return [
            Call(rms_backward_fused, parts.shape[:1], (*inputs, dx, parts, tile_width)),
            Call(sum_columns, (cdiv(width, PARTS[1]),), (parts, d_gain)),
        ]

    def reference(
        xp: Module, x: Tensor, dy: Tensor, gain: Tensor, scales: Tensor
    ) -> list[Tensor]:
        normal, scaled = x * scales[:, None], dy * gain
        slopes = scaled - normal * rows.mean_of(scaled * normal)
        return [slopes * scales[:, None], (dy * normal).sum(0)]

    name = f"rms-norm-back-{label}"
    return Workload(
        name, GROUP, inputs, (dx, d_gain), sweep, calls, reference, None, ""
    )


def entropy_workloads(
    label: str, count: int, width: int, sweep: list[Tile]
) -> list[Workload]:
    x, dx = Array("x", (count, width)), Array("dx", (count, width))
    labels = Array("labels", (count,), "int32", lambda r: r.integers(0, width, count))
    losses, grads = (Array(name, (count,), "float32") for name in ("losses", "grads"))
    # Smaller than the true ones, or the label's term would hide every other in the check.
    typical = math.log(width) / 2 + 1
    logs = Array("logs", (count,), "float32", lambda r: r.normal(typical, 0.3, count))

    def forward(xp: Module, x: Tensor, labels: Tensor) -> list[Tensor]:
        logs = xp.log(xp.exp(x).sum(1))
        return [logs - x[xp.arange(count), labels], logs]

    def backward(
        xp: Module, x: Tensor, labels: Tensor, logs: Tensor, grads: Tensor
    ) -> list[Tensor]:
        chances = xp.exp(x - logs[:, None])
        is_label = xp.arange(width)[None, :] == labels[:, None]
        return [xp.where(is_label, chances - 1, chances) * grads[:, None]]

    def call_backward(tile: Tile) -> list[Call]:
        grid = (cdiv(width, tile.sizes[0]), count)
        return [Call(cross_entropy_backward, grid, (x, labels, logs, grads, dx, *tile))]

    return [
        Workload(
            f"cross-entropy-{label}",
            GROUP,
            (x, labels),
            (losses, logs),
            sweep,
            lambda tile: call_on_rows(
                cross_entropy, cross_entropy_chunked, (x, labels, losses, logs), tile
            ),
            forward,
            library=None,
            twin="",
            tolerance=1e-4,
        ),
        Workload(
            f"cross-entropy-back-{label}",
            GROUP,
            (x, labels, logs, grads),
            (dx,),
            tiles((4096,), (2048,)),
            call_backward,
            backward,
            library=None,
            twin="",
        ),
    ]


def workloads(small: bool) -> list[Workload]:
    # For each width: the tiles of most kernels, and those of RMS norm's gradient.
    sweeps = {
        4096: (
            tiles((1, 4096), (2, 4096), (4, 4096)),
            tiles((2 * SMS, 4096), (4 * SMS, 4096)),
        ),
        32768: (
            tiles((1, 8192), (1, 32768)),
            tiles((1, 8192), (SMS, 32768), (SMS // 3, 32768), (SMS // 2, 32768)),
        ),
        262144: (
            tiles((1, 8192), (1, 32768), (1, 262144)),
            tiles((1, 8192), (1, 4096)),
        ),
    }
    found = []
    for width, (sweep, rms_sweep) in sweeps.items():
        shape = (3, min(width - 96, 8400)) if small else (ELEMENTS // width, width)
        sized = (str(width), *shape)
        softmax, rms_norm, _ = rows.forward_workloads(*sized, sweep)
        if width == 4096:
            found.append(
                replace(softmax, name=ONE_ROW, group="one row", sweep=sweep[:1])
            )
        found += [
            *(replace(each, group=GROUP, twin="") for each in (softmax, rms_norm)),
            softmax_gradient(*sized, sweep),
            rms_gradient(*sized, rms_sweep),
            *entropy_workloads(*sized, sweep),
        ]
    return found

"""Kernels that reduce along rows. A row longer than the tile is read twice, in chunks."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import cuda.tile as ct

from .workload import Array, Call, Module, Tensor, Tile, Workload, cdiv, tiles

Int: TypeAlias = ct.Constant[int]
ZERO, NEG_INF = ct.PaddingMode.ZERO, ct.PaddingMode.NEG_INF
EPSILON = 1e-5
LOG2_E = math.log2(math.e)


def load_rows(
    x: ct.Array, chunk: int, shape: tuple[int, int], padding: Any = ZERO
) -> ct.Tile:
    return ct.load(x, (ct.bid(0), chunk), shape, padding_mode=padding).astype(
        ct.float32
    )


def store_rows(out: ct.Array, chunk: int, rows: ct.Tile) -> None:
    ct.store(out, (ct.bid(0), chunk), rows.astype(out.dtype))


def load_vector(x: ct.Array, index: int, size: int) -> ct.Tile:
    return ct.load(x, (index,), (size,), padding_mode=ZERO).astype(ct.float32)


def row_sum(x: ct.Tile) -> ct.Tile:
    return ct.sum(x, 1, keepdims=True)


def exp(x: ct.Tile) -> ct.Tile:
    return ct.exp2(x * LOG2_E, flush_to_zero=True)


@ct.kernel
def softmax(x: ct.Array, out: ct.Array, ROWS: Int, WIDTH: Int) -> None:
    rows = load_rows(x, 0, (ROWS, WIDTH), NEG_INF)
    weights = exp(rows - ct.max(rows, 1, keepdims=True))
    store_rows(out, 0, weights * (1.0 / row_sum(weights)))


@ct.kernel
def softmax_chunked(x: ct.Array, out: ct.Array, ROWS: Int, WIDTH: Int) -> None:
    chunks = ct.num_tiles(x, 1, (ROWS, WIDTH))
    top = ct.full((ROWS, 1), -math.inf, ct.float32)
    total = ct.zeros((ROWS, 1), ct.float32)
    for chunk in range(chunks):
        rows = load_rows(x, chunk, (ROWS, WIDTH), NEG_INF)
        new_top = ct.maximum(top, ct.max(rows, 1, keepdims=True))
        total = total * exp(top - new_top) + row_sum(exp(rows - new_top))
        top = new_top
    scale = 1.0 / total
    for chunk in range(chunks):
        store_rows(out, chunk, exp(load_rows(x, chunk, (ROWS, WIDTH)) - top) * scale)


@ct.kernel
def rms_norm(x: ct.Array, gain: ct.Array, out: ct.Array, ROWS: Int, WIDTH: Int) -> None:
    rows = load_rows(x, 0, (ROWS, WIDTH))
    scale = ct.rsqrt(row_sum(rows * rows) / x.shape[1] + EPSILON)
    store_rows(out, 0, rows * scale * load_vector(gain, 0, WIDTH))


@ct.kernel
def rms_norm_chunked(
    x: ct.Array, gain: ct.Array, out: ct.Array, ROWS: Int, WIDTH: Int
) -> None:
    chunks = ct.num_tiles(x, 1, (ROWS, WIDTH))
    squares = ct.zeros((ROWS, WIDTH), ct.float32)
    for chunk in range(chunks):
        rows = load_rows(x, chunk, (ROWS, WIDTH))
        squares += rows * rows
    scale = ct.rsqrt(row_sum(squares) / x.shape[1] + EPSILON)
    for chunk in range(chunks):
        rows = load_rows(x, chunk, (ROWS, WIDTH))
        store_rows(out, chunk, rows * scale * load_vector(gain, chunk, WIDTH))


def save_moments(
    sums: ct.Tile, squares: ct.Tile, count: int, means: ct.Array, scales: ct.Array
) -> tuple[ct.Tile, ct.Tile]:
    """Each row's mean and inverse deviation, which are also stored for the backward pass."""
    mean = ct.sum(sums, 1) / count
    scale = ct.rsqrt(ct.sum(squares, 1) / count - mean * mean + EPSILON)
    ct.store(means, (ct.bid(0),), mean)
    ct.store(scales, (ct.bid(0),), scale)
    return mean[:, None], scale[:, None]


@ct.kernel
def layer_norm(
    x: ct.Array,
    gain: ct.Array,
    bias: ct.Array,
    out: ct.Array,
    means: ct.Array,
    scales: ct.Array,
    ROWS: Int,
    WIDTH: Int,
) -> None:
    rows = load_rows(x, 0, (ROWS, WIDTH))
    mean, scale = save_moments(rows, rows * rows, x.shape[1], means, scales)
    normal = (rows - mean) * scale
    store_rows(
        out, 0, normal * load_vector(gain, 0, WIDTH) + load_vector(bias, 0, WIDTH)
    )


@ct.kernel
def layer_norm_chunked(
    x: ct.Array,
    gain: ct.Array,
    bias: ct.Array,
    out: ct.Array,
    means: ct.Array,
    scales: ct.Array,
    ROWS: Int,
    WIDTH: Int,
) -> None:
    chunks = ct.num_tiles(x, 1, (ROWS, WIDTH))
    sums = squares = ct.zeros((ROWS, WIDTH), ct.float32)
    for chunk in range(chunks):
        rows = load_rows(x, chunk, (ROWS, WIDTH))
        sums += rows
        squares += rows * rows
    mean, scale = save_moments(sums, squares, x.shape[1], means, scales)
    for chunk in range(chunks):
        normal = (load_rows(x, chunk, (ROWS, WIDTH)) - mean) * scale
        shifted = normal * load_vector(gain, chunk, WIDTH) + load_vector(
            bias, chunk, WIDTH
        )
        store_rows(out, chunk, shifted)


def load_backward(
    saved: tuple[ct.Array, ...], at: tuple[int, int], shape: tuple[int, int]
) -> tuple[ct.Tile, ct.Tile, ct.Tile]:
    """A tile of the output's gradient and of the normalised input, and its rows' scales."""
    grad, x, means, scales = saved
    scale = load_vector(scales, at[0], shape[0])[:, None]
    rows = ct.load(x, at, shape, padding_mode=ZERO).astype(ct.float32)
    normal = (rows - load_vector(means, at[0], shape[0])[:, None]) * scale
    return ct.load(grad, at, shape, padding_mode=ZERO).astype(ct.float32), normal, scale


@ct.kernel
def layer_norm_backward(
    grad: ct.Array,
    x: ct.Array,
    means: ct.Array,
    scales: ct.Array,
    gain: ct.Array,
    x_grad: ct.Array,
    gain_parts: ct.Array,
    bias_parts: ct.Array,
    WIDTH: Int,
) -> None:
    """Each block takes every n-th row, and leaves its share of the parameters' gradients."""
    gains = load_vector(gain, 0, WIDTH)
    gain_part = bias_part = ct.zeros((1, WIDTH), ct.float32)
    for row in range(ct.bid(0), x.shape[0], ct.num_blocks(0)):
        given, normal, scale = load_backward(
            (grad, x, means, scales), (row, 0), (1, WIDTH)
        )
        gain_part += given * normal
        bias_part += given
        scaled = given * gains
        along, mean = (
            row_sum(scaled * normal) / x.shape[1],
            row_sum(scaled) / x.shape[1],
        )
        ct.store(
            x_grad, (row, 0), ((scaled - normal * along - mean) * scale).astype(x.dtype)
        )
    store_rows(gain_parts, 0, gain_part)
    store_rows(bias_parts, 0, bias_part)


@ct.kernel
def sum_parts(
    gain_parts: ct.Array,
    bias_parts: ct.Array,
    gain_grad: ct.Array,
    bias_grad: ct.Array,
    ROWS: Int,
    WIDTH: Int,
) -> None:
    gains = biases = ct.zeros((ROWS, WIDTH), ct.float32)
    for step in range(ct.num_tiles(gain_parts, 0, (ROWS, WIDTH))):
        gains += ct.load(
            gain_parts, (step, ct.bid(0)), (ROWS, WIDTH), padding_mode=ZERO
        )
        biases += ct.load(
            bias_parts, (step, ct.bid(0)), (ROWS, WIDTH), padding_mode=ZERO
        )
    store_column_sums(gain_grad, gains)
    store_column_sums(bias_grad, biases)


def store_column_sums(out: ct.Array, rows: ct.Tile) -> None:
    ct.store(out, (ct.bid(0),), ct.sum(rows, 0).astype(out.dtype))


@ct.kernel
def layer_norm_input_grad(
    grad: ct.Array,
    x: ct.Array,
    means: ct.Array,
    scales: ct.Array,
    gain: ct.Array,
    x_grad: ct.Array,
    WIDTH: Int,
) -> None:
    saved, chunks = (grad, x, means, scales), ct.num_tiles(x, 1, (1, WIDTH))
    products = sums = ct.zeros((1, WIDTH), ct.float32)
    for chunk in range(chunks):
        given, normal, _ = load_backward(saved, (ct.bid(0), chunk), (1, WIDTH))
        scaled = given * load_vector(gain, chunk, WIDTH)
        products += scaled * normal
        sums += scaled
    along, mean = row_sum(products) / x.shape[1], row_sum(sums) / x.shape[1]
    for chunk in range(chunks):
        given, normal, scale = load_backward(saved, (ct.bid(0), chunk), (1, WIDTH))
        scaled = given * load_vector(gain, chunk, WIDTH)
        store_rows(x_grad, chunk, (scaled - normal * along - mean) * scale)


@ct.kernel
def layer_norm_parameter_grads(
    grad: ct.Array,
    x: ct.Array,
    means: ct.Array,
    scales: ct.Array,
    gain_grad: ct.Array,
    bias_grad: ct.Array,
    ROWS: Int,
    WIDTH: Int,
) -> None:
    gains = biases = ct.zeros((ROWS, WIDTH), ct.float32)
    for step in range(ct.num_tiles(x, 0, (ROWS, WIDTH))):
        given, normal, _ = load_backward(
            (grad, x, means, scales), (step, ct.bid(0)), (ROWS, WIDTH)
        )
        gains += given * normal
        biases += given
    store_column_sums(gain_grad, gains)
    store_column_sums(bias_grad, biases)


def mean_of(x: Tensor) -> Tensor:
    return x.mean(1)[:, None]


def softmax_reference(xp: Module, x: Tensor) -> list[Tensor]:
    weights = xp.exp(x)
    return [weights / weights.sum(1)[:, None]]


def layer_norm_reference(
    xp: Module, x: Tensor, gain: Tensor, bias: Tensor
) -> list[Tensor]:
    mean = mean_of(x)
    scale = (mean_of((x - mean) ** 2) + EPSILON) ** -0.5
    return [(x - mean) * scale * gain + bias, mean[:, 0], scale[:, 0]]


def backward_reference(
    xp: Module, grad: Tensor, x: Tensor, means: Tensor, scales: Tensor, gain: Tensor
) -> list[Tensor]:
    normal, scaled = (x - means[:, None]) * scales[:, None], grad * gain
    x_grad = (scaled - normal * mean_of(scaled * normal) - mean_of(scaled)) * scales[
        :, None
    ]
    return [x_grad, (grad * normal).sum(0), grad.sum(0)]


def backward_library(
    torch: Module, grad: Tensor, x: Tensor, means: Tensor, scales: Tensor, gain: Tensor
) -> list[Tensor]:
    # The bias is passed only for its shape and type.
    arguments = (
        grad,
        x,
        gain.shape,
        means[:, None],
        scales[:, None],
        gain,
        gain,
        [True] * 3,
    )
    return list(torch.ops.aten.native_layer_norm_backward(*arguments))


def forward_workloads(
    label: str, rows: int, width: int, sweep: list[Tile]
) -> list[Workload]:
    x, out = Array("x", (rows, width)), Array("out", (rows, width))
    gain, bias = Array("gain", (width,)), Array("bias", (width,))
    means, scales = (
        Array("means", (rows,), "float32"),
        Array("scales", (rows,), "float32"),
    )

    def workload(
        name: str,
        kernels: tuple[Any, Any],
        inputs: tuple[Array, ...],
        outputs: tuple[Array, ...],
        reference: Callable[..., list[Tensor]],
        library: Callable[..., list[Tensor]],
    ) -> Workload:
        def calls(tile: Tile) -> list[Call]:
            tile_rows, tile_width = tile
            kernel = kernels[0] if width <= tile_width else kernels[1]
            return [Call(kernel, (cdiv(rows, tile_rows),), (*inputs, *outputs, *tile))]

        title = f"{name.replace('_', '-')}-{label}"
        return Workload(
            title, "streaming", inputs, outputs, sweep, calls, reference, library, name
        )

    return [
        workload(
            "softmax",
            (softmax, softmax_chunked),
            (x,),
            (out,),
            softmax_reference,
            lambda torch, x: [x.softmax(1)],
        ),
        workload(
            "rms_norm",
            (rms_norm, rms_norm_chunked),
            (x, gain),
            (out,),
            lambda xp, x, gain: [x * (mean_of(x * x) + EPSILON) ** -0.5 * gain],
            lambda torch, x, gain: [
                torch.nn.functional.rms_norm(x, (width,), gain, EPSILON)
            ],
        ),
        workload(
            "layer_norm",
            (layer_norm, layer_norm_chunked),
            (x, gain, bias),
            (out, means, scales),
            layer_norm_reference,
            lambda torch, x, *affine: list(
                torch.native_layer_norm(x, (width,), *affine, EPSILON)
            ),
        ),
    ]


def backward_workload(label: str, rows: int, width: int, sweep: list[Tile]) -> Workload:
    """The tile of a fused pass is (rows for each block, width); else it is (1, chunk)."""
    grad, x, x_grad = (Array(name, (rows, width)) for name in ("grad", "x", "x_grad"))
    gain, gain_grad, bias_grad = (
        Array(name, (width,)) for name in ("gain", "d_gain", "d_bias")
    )
    means = Array(
        "means", (rows,), "float32", lambda random: random.normal(0, 0.1, rows)
    )
    scales = Array(
        "scales", (rows,), "float32", lambda random: random.uniform(0.5, 2, rows)
    )
    saved, sums = (grad, x, means, scales), (gain_grad, bias_grad)

    def calls(tile: Tile) -> list[Call]:
        tile_rows, tile_width = tile
        if tile_width < width:
            return [
                Call(
                    layer_norm_input_grad, (rows,), (*saved, gain, x_grad, tile_width)
                ),
                Call(
                    layer_norm_parameter_grads,
                    (cdiv(width, 64),),
                    (*saved, *sums, 64, 64),
                ),
            ]
        blocks = cdiv(rows, tile_rows)
        parts = [
            Array(name, (blocks, width), "float32")
            for name in ("gain_parts", "bias_parts")
        ]
        return [
            Call(
                layer_norm_backward,
                (blocks,),
                (*saved, gain, x_grad, *parts, tile_width),
            ),
            Call(sum_parts, (cdiv(width, 32),), (*parts, *sums, 128, 32)),
        ]

    return Workload(
        f"layer-norm-back-{label}",
        "streaming",
        (*saved, gain),
        (x_grad, *sums),
        sweep,
        calls,
        backward_reference,
        backward_library,
        twin="layer_norm_backward",
    )


def workloads(small: bool) -> list[Workload]:
    short = (3, 4000) if small else (32768, 4096)
    long = (2, 8400) if small else (4096, 32768)
    return [
        *forward_workloads("4k", *short, tiles((1, 4096), (2, 4096), (4, 4096))),
        backward_workload("4k", *short, tiles((64, 4096), (32, 4096), (128, 4096))),
        *forward_workloads("32k", *long, tiles((1, 8192), (1, 4096), (1, 32768))),
        backward_workload("32k", *long, tiles((1, 4096), (1, 8192))),
    ]

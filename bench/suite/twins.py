"""The Triton twin of each workload, with its sweep of tiles, warps and stages."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

from .workload import Array, Workload, cdiv


@dataclass(frozen=True)
class Descriptor:
    """For TMA. Leading axes are merged if the box has fewer than the array."""

    array: Array
    box: tuple[int, ...]


Argument: TypeAlias = Array | Descriptor | int | float | None


@dataclass(frozen=True)
class Launch:
    # The name of a kernel in triton_rows, triton_gemms or triton_pointers.
    kernel: str
    grid: tuple[int, ...]
    arguments: tuple[Argument, ...]
    warps: int
    stages: int = 3
    # If so, no more blocks are started than there are SMs.
    is_persistent: bool = False


@dataclass(frozen=True)
class Twin:
    label: str
    launches: tuple[Launch, ...]


def twin(tile: tuple[int, ...], *launches: Launch) -> Twin:
    first = launches[0]
    label = f"{'x'.join(map(str, tile))} w{first.warps} s{first.stages}"
    label += " persistent" * first.is_persistent
    return Twin(label + " pointers" * first.kernel.startswith("pointer"), launches)


def add(a: Array, b: Array, out: Array) -> Iterator[Twin]:
    for size, warps in (1024, 4), (4096, 8):
        yield twin(
            (size,), Launch("add", (a.shape[0] // size,), (a, b, out, size), warps)
        )


def transpose(x: Array, out: Array) -> Iterator[Twin]:
    height, width = x.shape
    for rows, columns, warps in (64, 64, 4), (128, 64, 8), (128, 128, 8):
        grid = (width // columns, height // rows)
        arguments = (x, out, height, width, rows, columns)
        yield twin((rows, columns), Launch("transpose", grid, arguments, warps))


def gather(table: Array, picks: Array, out: Array) -> Iterator[Twin]:
    height, width = out.shape
    for columns, warps in (2048, 4), (4096, 8):
        arguments = (table, picks, out, width, columns)
        yield twin(
            (1, columns), Launch("gather", (width // columns, height), arguments, warps)
        )


def row_kernel(kernel: str, *arrays: Array) -> Iterator[Twin]:
    height, width = arrays[0].shape
    short, long = (
        [(width, 4), (width, 8), (1024, 4)],
        [(width, 16), (width, 32), (8192, 16)],
    )
    for chunk, warps in short if width <= 4096 else long:
        yield twin(
            (1, chunk), Launch(kernel, (height,), (*arrays, width, chunk), warps)
        )


def layer_norm_backward(*arrays: Array) -> Iterator[Twin]:
    *saved, gain, x_grad, gain_grad, bias_grad = arrays
    (height, width), sums = x_grad.shape, (gain_grad, bias_grad)
    if width > 4096:
        arguments: tuple[Argument, ...] = (*saved, *sums, height, width, 64, 64)
        second = Launch("layer_norm_parameter_grads", (width // 64,), arguments, 8)
        for chunk, warps in (4096, 8), (8192, 16), (16384, 32):
            arguments = (*saved, gain, x_grad, width, chunk)
            first = Launch("layer_norm_input_grad", (height,), arguments, warps)
            yield twin((1, chunk), first, second)
        return
    for rows, warps in (128, 8), (128, 16), (64, 8), (32, 8):
        blocks = height // rows
        parts = [
            Array(name, (blocks, width), "float32")
            for name in ("gain_parts", "bias_parts")
        ]
        arguments = (*saved, gain, x_grad, *parts, height, width)
        yield twin(
            (rows, width),
            Launch("layer_norm_backward", (blocks,), arguments, warps),
            Launch(
                "sum_parts", (width // 32,), (*parts, *sums, blocks, width, 128, 32), 8
            ),
        )


def tile_grid(out: Array, m: int, n: int) -> tuple[int]:
    return (cdiv(out.shape[0], m) * cdiv(out.shape[1], n),)


def matmul(
    a: Array,
    b: Array,
    out: Array,
    *,
    bias: Array | None = None,
    a_t: bool = False,
    b_t: bool = False,
    depth: int = 64,
) -> Iterator[Twin]:
    # Beside the stages there is no room for a wide tile of four-byte results.
    is_narrow = out.dtype == "bfloat16"
    settings = [
        (128, 256, depth, 8, 3, False),
        (128, 256, depth, 8, 4, False),
        (128, 128, depth, 4, 3, False),
        (128, 256 if is_narrow else 128, depth, 8, 3, True),
    ]
    if out.shape[0] < 64:
        settings = [
            (16, 64, 256, 4, 5, False),
            (16, 32, 256, 2, 5, False),
            (64, 64, 128, 4, 6, False),
        ]
    for m, n, k, warps, stages, is_persistent in settings:
        arguments = (
            Descriptor(a, (k, m) if a_t else (m, k)),
            Descriptor(b, (n, k) if b_t else (k, n)),
            Descriptor(out, (m, n)) if is_narrow else out,
            *(
                bias,
                *out.shape,
                a.shape[0 if a_t else 1],
                m,
                n,
                k,
                a_t,
                b_t,
                is_persistent,
            ),
        )
        grid = tile_grid(out, m, n)
        yield twin(
            (m, n, k), Launch("matmul", grid, arguments, warps, stages, is_persistent)
        )


def bias_gelu(a: Array, b: Array, bias: Array, out: Array) -> Iterator[Twin]:
    return matmul(a, b, out, bias=bias)


# Each is M, N, K, warps and stages.
GEMM_SWEEP = (128, 256, 64, 8, 3), (128, 256, 64, 8, 4), (128, 128, 64, 4, 3)


def batched(a: Array, b: Array, out: Array) -> Iterator[Twin]:
    batch, height, width = out.shape
    for m, n, k, warps, stages in GEMM_SWEEP:
        boxes = (
            Descriptor(a, (1, m, k)),
            Descriptor(b, (1, k, n)),
            Descriptor(out, (1, m, n)),
        )
        grid, arguments = (
            (cdiv(width, n), cdiv(height, m), batch),
            (*boxes, a.shape[2], m, n, k),
        )
        yield twin((m, n, k), Launch("batched", grid, arguments, warps, stages))


def gemm_call(
    kernel: str,
    operands: tuple[Argument, ...],
    out: Array,
    depth: int,
    setting: tuple[int, ...],
) -> Twin:
    m, n, k, warps, stages = setting
    arguments = (*operands, Descriptor(out, (m, n)), *out.shape, depth, m, n, k)
    return twin(
        (m, n, k), Launch(kernel, tile_grid(out, m, n), arguments, warps, stages)
    )


def expert(
    tokens: Array, weights: Array, picks: Array, experts: Array, out: Array
) -> Iterator[Twin]:
    for setting in GEMM_SWEEP:
        _, n, k, *_ = setting
        operands = (tokens, Descriptor(weights, (1, k, n)), picks, experts)
        yield gemm_call("expert", operands, out, tokens.shape[1], setting)


def gated(x: Array, gate: Array, up: Array, out: Array) -> Iterator[Twin]:
    for setting in (128, 128, 64, 8, 3), (128, 128, 64, 8, 4), (128, 64, 64, 4, 3):
        m, n, k, *_ = setting
        operands = (
            Descriptor(x, (m, k)),
            Descriptor(gate, (k, n)),
            Descriptor(up, (k, n)),
        )
        yield gemm_call("gated", operands, out, x.shape[1], setting)


def dequantising(a: Array, codes: Array, scales: Array, out: Array) -> Iterator[Twin]:
    for setting in (256, 128, 64, 8, 4), (128, 256, 64, 8, 4), (128, 128, 64, 4, 3):
        m, n, k, *_ = setting
        operands = (Descriptor(a, (m, k)), Descriptor(codes, (k, n)), scales)
        yield gemm_call("dequantising", operands, out, a.shape[1], setting)


def attend(
    kernel: str, arrays: tuple[Array, ...], setting: tuple[int, ...], *more: Argument
) -> Twin:
    (heads, length, features), (m, n, warps, stages) = arrays[0].shape, setting
    boxes = [
        Descriptor(x, (rows, features))
        for x, rows in zip(arrays, (m, n, n, m), strict=True)
    ]
    arguments = (*boxes, length, m, n, features, features**-0.5, *more)
    return twin((m, n), Launch(kernel, (length // m, heads), arguments, warps, stages))


def attention(*arrays: Array, causal: bool) -> Iterator[Twin]:
    # Each is M, N, warps and stages.
    for setting in (128, 128, 8, 3), (128, 64, 8, 3), (128, 64, 4, 2), (64, 64, 4, 3):
        yield attend("attention", arrays, setting, causal)


def window_attention(
    q: Array, k: Array, v: Array, bias: Array, out: Array, window: int
) -> Iterator[Twin]:
    for setting in (128, 128, 8, 2), (128, 64, 8, 3), (64, 64, 4, 2):
        biases = Descriptor(bias, setting[:2])
        yield attend("window_attention", (q, k, v, out), setting, biases, window)


def pointer_matmul(
    a: Array, b: Array, out: Array, *, a_t: bool, b_t: bool, depth: int
) -> Iterator[Twin]:
    settings = [
        (128, 256, depth, 8, 3),
        (256, 128, depth, 8, 3),
        (128, 128, depth, 4, 3),
        (128, 128, depth // 2, 4, 4),
    ]
    if out.shape[0] < 64:
        settings = [(16, 64, 256, 4, 4), (16, 32, 256, 2, 5), (16, 64, 128, 4, 6)]
    size = a.shape[0 if a_t else 1]
    for m, n, k, warps, stages in settings:
        arguments = (a, b, out, None, *out.shape, size, m, n, k, a_t, b_t, not size % k)
        grid = tile_grid(out, m, n)
        yield twin((m, n, k), Launch("pointer_matmul", grid, arguments, warps, stages))


def pointer_attention(*arrays: Array, causal: bool) -> Iterator[Twin]:
    heads, length, features = arrays[0].shape
    settings = (128, 64, 4, 2), (128, 64, 4, 3), (128, 32, 4, 3), (128, 64, 8, 3)
    for m, n, warps, stages in (*settings, (128, 128, 8, 2), (64, 64, 4, 3)):
        arguments: tuple[Argument, ...] = (
            *arrays,
            length,
            m,
            n,
            features,
            features**-0.5,
            causal,
        )
        grid = (length // m, heads)
        yield twin((m, n), Launch("pointer_attention", grid, arguments, warps, stages))


def sweep(workload: Workload) -> list[Twin]:
    arrays = workload.inputs + workload.outputs
    if not workload.twin:
        return []
    if workload.twin in ("cumsum", "softmax", "rms_norm", "layer_norm"):
        return list(row_kernel(workload.twin, *arrays))
    kernels = [workload.twin]
    # These are Triton's own switches. With mma.sync, pointers can beat descriptors.
    if workload.twin in ("matmul", "attention"):
        if "TRITON_OVERRIDE_ARCH" in os.environ:
            kernels = [f"pointer_{workload.twin}"]
        elif "DISABLE_MMA_V3" in os.environ:
            kernels.append(f"pointer_{workload.twin}")
    return [x for name in kernels for x in globals()[name](*arrays, **workload.traits)]

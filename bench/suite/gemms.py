"""GEMMs."""

import math
from typing import Any, TypeAlias

import cuda.tile as ct
import numpy as np

from .workload import Array, Call, Module, Tensor, Tile, Workload, cdiv, tiles

Int: TypeAlias = ct.Constant[int]
Bool: TypeAlias = ct.Constant[bool]
ZERO, APPROX = ct.PaddingMode.ZERO, ct.RoundingMode.APPROX
BAND_TILES = 8
GELU_SCALE, GELU_CUBIC = math.sqrt(2 / math.pi), 0.044715
EXPERTS = 8
# This many weights along K share a scale.
SCALE_GROUP = 128


def place_tile(out: ct.Array, shape: tuple[int, int]) -> tuple[int, int]:
    """This block's tile. Blocks go down bands of rows, so that neighbours share operands in L2."""
    rows, columns = ct.num_tiles(out, 0, shape), ct.num_tiles(out, 1, shape)
    band_size = BAND_TILES * columns
    top, within = ct.bid(0) // band_size * BAND_TILES, ct.bid(0) % band_size
    height = min(rows - top, BAND_TILES)
    return top + within % height, within // height


def load(
    x: ct.Array, at: tuple[int, int], shape: tuple[int, int], transposed: bool
) -> ct.Tile:
    if transposed:
        return ct.transpose(
            ct.load(x, (at[1], at[0]), (shape[1], shape[0]), padding_mode=ZERO)
        )
    return ct.load(x, at, shape, padding_mode=ZERO)


@ct.kernel
def matmul(
    a: ct.Array,
    b: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    K: Int,
    A_T: Bool,
    B_T: Bool,
) -> None:
    row, column = place_tile(out, (M, N))
    total = ct.zeros((M, N), ct.int32 if a.dtype == ct.int8 else ct.float32)
    for step in range(ct.cdiv(a.shape[0 if A_T else 1], K)):
        left, right = (
            load(a, (row, step), (M, K), A_T),
            load(b, (step, column), (K, N), B_T),
        )
        if a.dtype == ct.float32:
            left, right = left.astype(ct.tfloat32), right.astype(ct.tfloat32)
        total = ct.mma(left, right, total, use_fast_acc=a.dtype == ct.float8_e4m3fn)
    ct.store(out, (row, column), total.astype(out.dtype))


@ct.kernel
def batched_matmul(
    a: ct.Array, b: ct.Array, out: ct.Array, M: Int, N: Int, K: Int
) -> None:
    column, row, batch = ct.bid(0), ct.bid(1), ct.bid(2)
    total = ct.zeros((M, N), ct.float32)
    for step in range(ct.cdiv(a.shape[2], K)):
        left = ct.load(a, (batch, row, step), (1, M, K), padding_mode=ZERO)
        right = ct.load(b, (batch, step, column), (1, K, N), padding_mode=ZERO)
        total = ct.mma(left.reshape((M, K)), right.reshape((K, N)), total)
    ct.store(out, (batch, row, column), total.astype(out.dtype).reshape((1, M, N)))


@ct.kernel
def matmul_bias_gelu(
    a: ct.Array, b: ct.Array, bias: ct.Array, out: ct.Array, M: Int, N: Int, K: Int
) -> None:
    row, column = place_tile(out, (M, N))
    total = ct.zeros((M, N), ct.float32)
    for step in range(ct.cdiv(a.shape[1], K)):
        left, right = (
            load(a, (row, step), (M, K), False),
            load(b, (step, column), (K, N), False),
        )
        total = ct.mma(left, right, total)
    x = total + ct.load(bias, (column,), (N,)).astype(ct.float32)
    curve = ct.tanh(GELU_SCALE * (x + GELU_CUBIC * x * x * x), rounding_mode=APPROX)
    ct.store(out, (row, column), (0.5 * x * (1.0 + curve)).astype(out.dtype))


@ct.kernel
def expert_matmul(
    tokens: ct.Array,
    weights: ct.Array,
    picks: ct.Array,
    experts: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    K: Int,
) -> None:
    """Row i is tokens[picks[i]] @ weights[experts[i]]. The rows of a tile share their expert."""
    row, column = place_tile(out, (M, N))
    picked = ct.load(picks, (row,), (M,), padding_mode=ZERO)[:, None]
    expert = ct.load(experts, (row * M,), ())
    total = ct.zeros((M, N), ct.float32)
    for step in range(ct.cdiv(tokens.shape[1], K)):
        left = ct.gather(
            tokens, (picked, (step * K + ct.arange(K, dtype=ct.int32))[None, :])
        )
        right = ct.load(weights, (expert, step, column), (1, K, N), padding_mode=ZERO)
        total = ct.mma(left, right.reshape((K, N)), total)
    ct.store(out, (row, column), total.astype(out.dtype))


@ct.kernel
def gated_mlp(
    x: ct.Array, gate: ct.Array, up: ct.Array, out: ct.Array, M: Int, N: Int, K: Int
) -> None:
    row, column = place_tile(out, (M, N))
    gates = values = ct.zeros((M, N), ct.float32)
    for step in range(ct.cdiv(x.shape[1], K)):
        left = load(x, (row, step), (M, K), False)
        gates = ct.mma(left, load(gate, (step, column), (K, N), False), gates)
        values = ct.mma(left, load(up, (step, column), (K, N), False), values)
    silu = 0.5 * gates * (1.0 + ct.tanh(0.5 * gates, rounding_mode=APPROX))
    ct.store(out, (row, column), (silu * values).astype(out.dtype))


@ct.kernel
def dequantising_matmul(
    a: ct.Array,
    codes: ct.Array,
    scales: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    K: Int,
) -> None:
    row, column = place_tile(out, (M, N))
    total = ct.zeros((M, N), ct.float32)
    for step in range(ct.cdiv(a.shape[1], K)):
        scale = load(scales, (step * K // SCALE_GROUP, column), (1, N), False)
        right = load(codes, (step, column), (K, N), False).astype(a.dtype) * scale
        total = ct.mma(load(a, (row, step), (M, K), False), right, total)
    ct.store(out, (row, column), total.astype(out.dtype))


def square_sweep(depth: int) -> list[Tile]:
    wide = tiles((128, 256, depth), (256, 128, depth), (128, 128, depth))
    return [*wide, Tile((128, 128, depth), occupancy=2)]


def call_on_tiles(
    kernel: Any, arrays: tuple[Array, ...], tile: Tile, *flags: bool
) -> list[Call]:
    """A block for each tile of the last array."""
    (m, n), (tile_m, tile_n, _) = arrays[-1].shape, tile
    grid = (cdiv(m, tile_m) * cdiv(n, tile_n),)
    return [Call(kernel, grid, (*arrays, *tile, *flags), tile.occupancy)]


def library_matmul(torch: Module, a: Tensor, b: Tensor, *scales: Tensor) -> Tensor:
    if a.dtype == torch.int8:
        return torch._int_mm(a, b)
    if scales:
        return torch._scaled_mm(
            a, b, *scales, out_dtype=torch.bfloat16, use_fast_accum=True
        )
    return a @ b


def matmul_workload(
    name: str,
    group: str,
    sizes: tuple[int, int, int],
    layout: str = "nn",
    dtype: str = "bfloat16",
    sweep: list[Tile] | None = None,
) -> Workload:
    """`layout` has a letter for A and for B: "t" if it is stored transposed."""
    m, n, k = sizes
    a_t, b_t = (letter == "t" for letter in layout)
    a, b = (
        Array("a", (k, m) if a_t else (m, k), dtype),
        Array("b", (n, k) if b_t else (k, n), dtype),
    )
    result, depth, tolerance = {
        "bfloat16": ("bfloat16", 64, 1e-2),
        "float8_e4m3fn": ("bfloat16", 128, 2e-2),
        "int8": ("int32", 128, 0.0),
        "float32": ("float32", 32, 2e-3),
    }[dtype]
    out = Array("out", (m, n), result)

    def orient(a: Tensor, b: Tensor) -> list[Tensor]:
        return [a.T if a_t else a, b.T if b_t else b]

    def prepare(torch: Module, a: Tensor, b: Tensor) -> list[Tensor]:
        return orient(a, b) + [torch.ones((), device=a.device)] * (
            2 if "float8" in dtype else 0
        )

    return Workload(
        name,
        group,
        (a, b),
        (out,),
        sweep or square_sweep(depth),
        lambda tile: call_on_tiles(matmul, (a, b, out), tile, a_t, b_t),
        reference=lambda xp, a, b: [xp.matmul(*orient(a, b))],
        library=lambda torch, *operands: [library_matmul(torch, *operands)],
        prepare=prepare,
        twin="matmul",
        traits={"a_t": a_t, "b_t": b_t, "depth": depth},
        operations=2 * m * n * k,
        tolerance=tolerance,
    )


def batched_workload(batch: int, m: int, n: int, k: int) -> Workload:
    a, b, out = (
        Array("a", (batch, m, k)),
        Array("b", (batch, k, n)),
        Array("out", (batch, m, n)),
    )

    def calls(tile: Tile) -> list[Call]:
        tile_m, tile_n, _ = tile
        grid = (cdiv(n, tile_n), cdiv(m, tile_m), batch)
        return [Call(batched_matmul, grid, (a, b, out, *tile), tile.occupancy)]

    return Workload(
        "batched",
        "product",
        (a, b),
        (out,),
        square_sweep(64),
        calls,
        reference=lambda xp, a, b: [a @ b],
        library=lambda torch, a, b: [a @ b],
        twin="batched",
        operations=2 * batch * m * n * k,
    )


def weight_matrix(name: str, k: int, n: int) -> Array:
    """Keeps products near 1, where a wrong bias or activation would show."""
    return Array(name, (k, n), deviation=k**-0.5)


def gelu_workload(m: int, n: int, k: int) -> Workload:
    inputs = (Array("a", (m, k)), weight_matrix("b", k, n), Array("bias", (n,)))
    out = Array("out", (m, n))

    def reference(xp: Module, a: Tensor, b: Tensor, bias: Tensor) -> list[Tensor]:
        x = a @ b + bias
        return [0.5 * x * (1 + xp.tanh(GELU_SCALE * (x + GELU_CUBIC * x**3)))]

    return Workload(
        "bias-gelu",
        "product",
        inputs,
        (out,),
        square_sweep(64),
        lambda tile: call_on_tiles(matmul_bias_gelu, (*inputs, out), tile),
        reference,
        library=lambda torch, a, b, bias: [
            torch._addmm_activation(bias, a, b, use_gelu=True)
        ],
        twin="bias_gelu",
        operations=2 * m * n * k,
    )


def expert_workload(experts: int, rows_each: int, n: int, k: int) -> Workload:
    """Each token goes to two experts, and the experts get equal shares."""
    m = experts * rows_each
    inputs = (
        Array("tokens", (m // 2, k)),
        Array("weights", (experts, k, n)),
        Array("picks", (m,), "int32", lambda random: random.permutation(m) // 2),
        Array("experts", (m,), "int32", lambda random: np.arange(m) // rows_each),
    )
    out = Array("out", (m, n))

    def multiply(rows: Tensor, weights: Tensor) -> list[Tensor]:
        return [(rows.reshape(experts, rows_each, k) @ weights).reshape(m, n)]

    return Workload(
        "expert",
        "product",
        inputs,
        (out,),
        tiles((128, 256, 64), (128, 128, 64)),
        lambda tile: call_on_tiles(expert_matmul, (*inputs, out), tile),
        reference=lambda xp, x, weights, picks, _: multiply(x[picks], weights),
        library=lambda torch, x, weights, picks, _: multiply(
            x.index_select(0, picks), weights
        ),
        twin="expert",
        operations=2 * m * n * k,
    )


def gated_workload(m: int, n: int, k: int) -> Workload:
    inputs = (
        Array("x", (m, k)),
        weight_matrix("gate", k, n),
        weight_matrix("up", k, n),
    )
    out = Array("out", (m, n))

    def reference(xp: Module, x: Tensor, gate: Tensor, up: Tensor) -> list[Tensor]:
        gates = x @ gate
        return [gates / (1 + xp.exp(-gates)) * (x @ up)]

    return Workload(
        "gated-mlp",
        "untuned",
        inputs,
        (out,),
        tiles((128, 128, 64), (128, 64, 64)),
        lambda tile: call_on_tiles(gated_mlp, (*inputs, out), tile),
        reference,
        library=lambda torch, x, gate, up: [
            torch.nn.functional.silu(x @ gate) * (x @ up)
        ],
        twin="gated",
        operations=4 * m * n * k,
    )


def dequantising_workload(m: int, n: int, k: int) -> Workload:
    """The library multiplies by weights that were dequantised beforehand."""
    scales = Array("scales", (cdiv(k, SCALE_GROUP), n))
    inputs, out = (
        (Array("a", (m, k)), Array("codes", (k, n), "int8"), scales),
        Array("out", (m, n)),
    )

    def dequantise(
        xp: Module, a: Tensor, codes: Tensor, scales: Tensor
    ) -> list[Tensor]:
        return [a, codes * scales[xp.arange(k) // SCALE_GROUP]]

    return Workload(
        "dequantising",
        "untuned",
        inputs,
        (out,),
        tiles((256, 128, 64), (128, 128, 64), (128, 256, 64)),
        lambda tile: call_on_tiles(dequantising_matmul, (*inputs, out), tile),
        reference=lambda xp, *given: [xp.matmul(*dequantise(xp, *given))],
        library=lambda torch, a, weights: [a @ weights],
        prepare=dequantise,
        twin="dequantising",
        operations=2 * m * n * k,
    )


def workloads(small: bool) -> list[Workload]:
    def size(m: int, n: int, k: int) -> tuple[int, int, int]:
        return (min(m, 144), 112, 336) if small else (m, n, k)

    cube = size(4096, 4096, 4096)
    skinny = tiles((16, 64, 256), (64, 64, 128), (16, 32, 256))
    return [
        matmul_workload("gemm-2048", "product", size(2048, 2048, 2048)),
        *(
            matmul_workload(f"gemm-4096-{t}", "gemm", cube, t)
            for t in ("nn", "nt", "tn", "tt")
        ),
        matmul_workload("gemm-8192", "gemm", size(8192, 8192, 8192)),
        matmul_workload("gemm-k512", "product", size(4096, 4096, 512)),
        matmul_workload("gemm-4000", "product", size(4000, 4000, 4000)),
        matmul_workload("gemm-m16", "product", size(16, 8192, 8192), sweep=skinny),
        matmul_workload("fp8", "product", cube, "nt", "float8_e4m3fn"),
        matmul_workload("int8", "product", cube, "nt", "int8"),
        matmul_workload("tf32", "product", cube, "nt", "float32"),
        batched_workload(*((2, 48, 112, 144) if small else (64, 1024, 1024, 1024))),
        gelu_workload(*cube),
        expert_workload(
            *((2, 128, 112, 208) if small else (EXPERTS, 2048, 2048, 4096))
        ),
        gated_workload(*cube),
        dequantising_workload(*cube),
    ]

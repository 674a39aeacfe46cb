"""Attention and GEMMs on numbers of 8 and 4 bits."""

from dataclasses import replace
from typing import TypeAlias

import cuda.tile as ct

from . import attention, gemms
from .attention import LOG2_E, load_positions
from .gemms import SCALE_GROUP, ZERO
from .workload import Array, Call, Module, Tensor, Tile, Workload, cdiv, tiles

Int: TypeAlias = ct.Constant[int]
FP8 = "float8_e4m3fn"
BF16_ATTENTION = "attn-bf16"
# Weights are scaled by 2 to this power, or most would be subnormal in fp8.
WEIGHT_EXPONENT = 8.0
FEW_ROWS, SUMMED_COLUMNS = 16, 128


@ct.kernel
def fp8_attention(
    q: ct.Array,
    k: ct.Array,
    v: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    D: Int,
    SCALE: ct.Constant[float],
    V_T: ct.Constant[bool],
) -> None:
    queries = load_positions(q, ct.bid(0), M, D)
    top, total, mixed = attention.start(queries)
    for step in range(ct.cdiv(k.shape[1], N)):
        keys = ct.transpose(load_positions(k, step, N, D))
        scores = ct.mma(queries, keys, ct.zeros((M, N), ct.float32), use_fast_acc=True)
        new_top = ct.maximum(top, ct.max(scores, 1, keepdims=True) * (SCALE * LOG2_E))
        exponents = scores * (SCALE * LOG2_E) - (new_top - WEIGHT_EXPONENT)
        weights = ct.exp2(exponents, flush_to_zero=True)
        decay = ct.exp2(top - new_top, flush_to_zero=True)
        top, total = new_top, total * decay + ct.sum(weights, 1, keepdims=True)
        if V_T:
            stored = ct.load(v, (ct.bid(1), 0, step), (1, D, N))
            values = ct.transpose(stored.reshape((D, N)))
        else:
            values = load_positions(v, step, N, D)
        mixed = ct.mma(
            weights.astype(v.dtype), values, mixed * decay, use_fast_acc=True
        )
    attention.finish((top, total, mixed), out, ct.bid(0))


@ct.kernel
def block_scaled_matmul(
    a: ct.Array,
    b: ct.Array,
    a_scales: ct.Array,
    b_scales: ct.Array,
    out: ct.Array,
    M: Int,
    N: Int,
    K: Int,
) -> None:
    """A has a scale for each 1xK, and B for each NxK."""
    row, column = gemms.place_tile(out, (M, N))
    total = ct.zeros((M, N), ct.float32)
    for step in range(ct.cdiv(a.shape[1], K)):
        left = gemms.load(a, (row, step), (M, K), False)
        right = gemms.load(b, (step, column), (K, N), True)
        scales = gemms.load(a_scales, (row, step), (M, 1), True)
        scales *= ct.load(b_scales, (column, step), ())
        part = ct.mma(left, right, ct.zeros((M, N), ct.float32), use_fast_acc=True)
        total += part * scales
    ct.store(out, (row, column), total.astype(out.dtype))


def add_group(
    total: ct.Tile, a: ct.Array, codes: ct.Tile, scales: ct.Array, group: int
) -> ct.Tile:
    scale = ct.load(scales, (group, ct.bid(0)), (1, codes.shape[1]))
    left = ct.load(a, (0, group), (FEW_ROWS, SCALE_GROUP), padding_mode=ZERO)
    return ct.mma(left, (codes - 8).astype(a.dtype) * scale, total)


@ct.kernel
def four_bit_matmul(
    a: ct.Array, packed: ct.Array, scales: ct.Array, parts: ct.Array, N: Int
) -> None:
    """The low halves of 128 rows of bytes are one group along K, and the high halves the next."""
    steps = packed.shape[0] // SCALE_GROUP // ct.num_blocks(1)
    total = ct.zeros((FEW_ROWS, N), ct.float32)
    for step in range(ct.bid(1) * steps, (ct.bid(1) + 1) * steps):
        pairs = ct.load(packed, (step, ct.bid(0)), (SCALE_GROUP, N))
        total = add_group(total, a, pairs & 15, scales, 2 * step)
        total = add_group(total, a, (pairs >> 4) & 15, scales, 2 * step + 1)
    ct.store(parts, (ct.bid(1), 0, ct.bid(0)), total.astype(parts.dtype)[None, :, :])


@ct.kernel
def sum_splits(parts: ct.Array, out: ct.Array, SPLITS: Int) -> None:
    at = (0, 0, ct.bid(0))
    shares = ct.load(parts, at, (SPLITS, FEW_ROWS, SUMMED_COLUMNS))
    ct.store(out, at, ct.sum(shares, 0, keepdims=True).astype(out.dtype))


def attention_workloads(shape: tuple[int, int, int]) -> list[Workload]:
    """Hopper's fp8 MMA wants V transposed, so one row is given it that way."""
    base = attention.attention_workload(BF16_ATTENTION, "baseline", shape, causal=False)
    base = replace(base, sweep=tiles((128, 128)), twin="")
    heads, length, features = shape

    def in_fp8(name: str, v_t: bool) -> Workload:
        v = Array("v", (heads, features, length) if v_t else shape, FP8)
        inputs = (Array("q", shape, FP8), Array("k", shape, FP8), v)
        return replace(
            base,
            name=name,
            group="fp8 attention",
            inputs=inputs,
            sweep=tiles((128, 128), (128, 256), (256, 128)),
            calls=lambda tile: attention.call_on_queries(
                fp8_attention, inputs + base.outputs, tile, v_t
            ),
            reference=lambda xp, q, k, v: attention.attend(
                xp, q, k, v.swapaxes(1, 2) if v_t else v
            ),
            library=None,
            # A weight in fp8 is off by up to 1/16.
            tolerance=8e-2,
            timed_with=base.name,
        )

    return [base, in_fp8("attn-fp8", False), in_fp8("attn-fp8-vt", True)]


def scale_array(name: str, shape: tuple[int, int]) -> Array:
    return Array(name, shape, "float32", lambda random: random.uniform(0.5, 2, shape))


def block_scaled_workload(m: int, n: int, k: int) -> Workload:
    """The scales are laid out as cuBLAS wants them. It takes no 128x128 blocks on both sides."""
    groups = k // SCALE_GROUP
    inputs = (
        Array("a", (m, k), FP8),
        Array("b", (n, k), FP8),
        scale_array("a_scales", (groups, m)),
        scale_array("b_scales", (n // SCALE_GROUP, groups)),
    )
    out = Array("out", (m, n))

    def reference(
        xp: Module, a: Tensor, b: Tensor, a_scales: Tensor, b_scales: Tensor
    ) -> list[Tensor]:
        along, across = xp.arange(k) // SCALE_GROUP, xp.arange(n) // SCALE_GROUP
        return [(a * a_scales[along].T) @ (b * b_scales[across][:, along]).T]

    return Workload(
        "fp8-block-scaled",
        "block scales",
        inputs,
        (out,),
        [*tiles((128, 128, 128), (256, 128, 128)), Tile((64, 128, 128), occupancy=2)],
        lambda tile: gemms.call_on_tiles(block_scaled_matmul, (*inputs, out), tile),
        reference,
        library=lambda torch, a, b, a_scales, b_scales: [
            torch._scaled_mm(a, b.T, a_scales.T, b_scales.T, out_dtype=torch.bfloat16)
        ],
        twin="",
        operations=2 * m * n * k,
    )


def four_bit_workload(name: str, m: int, n: int, k: int, layers: int) -> Workload:
    """One matrix would stay in L2, so several take turns. A tile is (columns, splits of K)."""
    a = Array("a", (m, k))
    packed = [Array(f"packed{i}", (k // 2, n), "int8") for i in range(layers)]
    scales = [Array(f"scales{i}", (k // SCALE_GROUP, n)) for i in range(layers)]
    outputs = tuple(Array(f"out{i}", (1, m, n)) for i in range(layers))

    def calls(tile: Tile) -> list[Call]:
        width, splits = tile
        parts, grid = Array("parts", (splits, m, n), "float32"), (n // width, splits)
        launches = []
        for codes, scale, out in zip(packed, scales, outputs, strict=True):
            target = parts if splits > 1 else out
            arguments = (a, codes, scale, target, width)
            launches.append(Call(four_bit_matmul, grid, arguments, tile.occupancy))
            if splits > 1:
                blocks = cdiv(n, SUMMED_COLUMNS)
                launches.append(Call(sum_splits, (blocks,), (parts, out, splits)))
        return launches

    def dequantise(xp: Module, a: Tensor, *stored: Tensor) -> list[Tensor]:
        matrices = []
        for codes, scale in zip(stored[:layers], stored[layers:], strict=True):
            pairs = codes.reshape(-1, SCALE_GROUP, n)
            halves = xp.stack([pairs % 16, pairs // 16 % 16], 1).reshape(k, n)
            matrices.append((halves - 8) * scale[xp.arange(k) // SCALE_GROUP])
        return [a, *matrices]

    def multiply(_: Module, a: Tensor, *matrices: Tensor) -> list[Tensor]:
        return [a @ weights for weights in matrices]

    return Workload(
        name,
        "four bits",
        (a, *packed, *scales),
        outputs,
        [
            *tiles((128, 2), (64, 1), (128, 4), (256, 4), (64, 2), (64, 4)),
            Tile((128, 4), occupancy=2),
            Tile((64, 2), occupancy=2),
            Tile((64, 4), occupancy=4),
        ],
        calls,
        reference=lambda xp, *given: multiply(xp, *dequantise(xp, *given)),
        library=multiply,
        prepare=dequantise,
        twin="",
    )


def workloads(small: bool) -> list[Workload]:
    weights = (128, 1024, 1) if small else (8192, 8192, 4)
    return [
        *attention_workloads((1, 256, 128) if small else (32, 8192, 128)),
        block_scaled_workload(*((144, 256, 384) if small else (4096, 4096, 4096))),
        *(four_bit_workload(f"int4-m{m}", m, *weights) for m in (1, FEW_ROWS)),
    ]

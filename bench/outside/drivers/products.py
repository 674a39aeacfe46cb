"""FlashInfer's matrix products and quantisers, at the sizes of Llama 3 and DeepSeek V3."""

from typing import Any

import torch

from ..packages import load
from . import Checks, Tensor, driver
from .inputs import F32, FP8, empty, integers, listed, normal, offsets, uniform, zeros

UNEVEN = [1024, 256, 1792, 640, 1280, 384, 2048, 768]


def gemm(name: str) -> Any:
    return load(f"flashinfer.gemm.kernels.cutile.{name}_cutile")


def quantiser(name: str) -> Any:
    return load(f"flashinfer.quantization.kernels.cutile.{name}_cutile")


def product(a: Tensor, b: Tensor) -> Tensor:
    return a.float() @ b.float().mT


def plain(m: int, n: int, k: int) -> Checks:
    a, b, out = normal(m, k), normal(n, k), empty(m, n)
    gemm("mm_bf16").mm_bf16_cutile(a, b.T, out)
    return [(out, lambda: product(a, b))]


def batched() -> Checks:
    a, b, out = normal(16, 1024, 2048), normal(16, 1024, 2048), empty(16, 1024, 1024)
    gemm("bmm_bf16").bmm_bf16_cutile(a, b.mT, out)
    return [(out, lambda: product(a, b))]


def alpha_beta(dtype: object) -> Checks:
    a, b = (normal(4096, 4096, dtype=dtype) for _ in range(2))
    c = normal(4096, 4096)
    out = c.clone()
    gemm("gemm_alpha_beta").gemm_alpha_beta(a, b, out, alpha=0.05, beta=2.0)
    return [(out, lambda: 0.05 * product(a, b) + 2 * c)]


def masked() -> Checks:
    a, b = normal(8, 2048, 4096), normal(8, 2048, 4096)
    out = gemm("masked_bmm").masked_bmm(a, b, listed(UNEVEN), transpose_b=True)
    return [(out[0, : UNEVEN[0]], lambda: product(a[0, : UNEVEN[0]], b[0]))]


def ragged(sizes: list[int]) -> Checks:
    a, b = normal(sum(sizes), 4096), normal(len(sizes), 2048, 4096)
    out = gemm("ragged_bmm").ragged_bmm(a, b, offsets(sizes), max(sizes))
    return [(out[: sizes[0]], lambda: product(a[: sizes[0]], b[0]))]


def scaled_product(a: Tensor, b: Tensor, a_scale: Tensor, b_scale: Tensor) -> Tensor:
    b_scale = b_scale.repeat_interleave(128, 0)
    pairs = (a, a_scale), (b, b_scale)
    return product(*(x.float() * by.repeat_interleave(128, 1) for x, by in pairs))


def block_scaled(m: int) -> Checks:
    n, k = 4096, 7168
    a, b, out = normal(m, k, dtype=FP8), normal(n, k, dtype=FP8), empty(m, n)
    scales = [uniform(0.5, 1, rows, k // 128) for rows in (m, n // 128)]
    gemm("gemm_fp8_nt_groupwise").gemm_fp8_nt_groupwise_cutile(a, b, *scales, out)
    return [(out, lambda: scaled_product(a, b, *scales))]


def grouped_block_scaled(alignment: int) -> Checks:
    m, n, k, first = sum(UNEVEN), 2048, 7168, slice(UNEVEN[0])
    a, b, out = normal(m, k, dtype=FP8), normal(8, n, k, dtype=FP8), empty(m, n)
    a_scale = uniform(0.5, 1, m, k // 128)
    b_scale = uniform(0.5, 1, 8, n // 128, k // 128)
    gemm("gemm_fp8_nt_groupwise").group_gemm_fp8_nt_groupwise_cutile(
        a, b, a_scale, b_scale, offsets(UNEVEN), out, segment_alignment=alignment
    )
    operands = a[first], b[0], a_scale[first], b_scale[0]
    return [(out[first], lambda: scaled_product(*operands))]


def quantise_groups(by_columns: bool) -> Checks:
    x = normal(4096, 7168)
    function = quantiser("per_token_group_quant_8bit").per_token_group_quant_8bit_cutile
    _, scales = function(x, 128, dst_dtype=FP8, column_major_scales=by_columns)
    return [(scales, lambda: x.float().view(4096, -1, 128).abs().amax(-1) / 448)]


def quantise_rotated() -> None:
    tokens, heads = 2048, 128
    parts = [normal(tokens, *x, size) for size in (64, 512) for x in ([heads], [])]
    angles = uniform(-1, 1, 8192, 64, dtype=F32)
    positions = integers(0, 8192, tokens, dtype=torch.int32)
    function = quantiser("rope_quantize_fp8").rope_quantize_fp8_cutile
    function(*parts, angles, positions, is_neox=False)


def quantise_experts() -> None:
    m, k = sum(UNEVEN), 4096
    problems = listed([x for size in UNEVEN for x in (size, 0, k)]).view(-1, 3)
    starts = offsets(UNEVEN)[:-1]
    outputs = empty(m, k, dtype=FP8), zeros(m, k // 32, dtype=torch.uint8)
    function = quantiser("mxfp8_grouped_quantize").mxfp8_grouped_quantize_cutile
    function(normal(m, k), problems, starts, starts.clone(), *outputs)


WIDE = {"BLOCK_M": 128, "BLOCK_N": 256, "occupancy": 1, "num_ctas": 1}
SQUARE = WIDE | {"BLOCK_N": 128}
DRIVERS = [
    driver("mm", plain, 4096, 14336, 4096, **WIDE),
    driver("mm-m64", plain, 64, 14336, 4096, BLOCK_M=64, BLOCK_N=128),
    driver("bmm", batched, **WIDE),
    driver("alpha-beta", alpha_beta, torch.bfloat16, **SQUARE),
    driver("alpha-beta-fp8", alpha_beta, FP8, **WIDE),
    driver("masked-bmm", masked, **WIDE),
    driver("ragged-bmm", ragged, UNEVEN, **WIDE),
    driver("ragged-bmm-few", ragged, [64, 32] * 16, BLOCK_M=64, BLOCK_N=128),
    driver("fp8-blocks", block_scaled, 4096, BLOCK_SIZE_M=128, swap_ab=False),
    driver("fp8-blocks-m16", block_scaled, 16, BLOCK_SIZE_M=16, swap_ab=True),
    driver("fp8-grouped", grouped_block_scaled, 1),
    driver("fp8-grouped-aligned", grouped_block_scaled, 128),
    driver("quantise-groups", quantise_groups, False),
    driver("quantise-columns", quantise_groups, True),
    driver("quantise-rope", quantise_rotated, TOKENS_PER_BLOCK=32, occupancy=4),
    driver("quantise-experts", quantise_experts),
]

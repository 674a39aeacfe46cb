"""TileGym's matrix products and quantisers, at the sizes of Llama 3 and DeepSeek V3."""

from . import Checks, Tensor, driver
from .gym import op, unsloth
from .inputs import BF16, FP8, normal, uniform
from .products import product, scaled_product

TOKENS, HIDDEN, INNER = 4096, 4096, 14336


def plain(n: int) -> Checks:
    a, b = normal(TOKENS, HIDDEN), normal(HIDDEN, n)
    return [(op("matmul").matmul(a, b), lambda: product(a, b.T))]


def persistent(n: int) -> Checks:
    a, b = normal(TOKENS, HIDDEN), normal(n, HIDDEN)
    out = op("matmul").matmul(a, b, trans_b=True, static_persistent=True)
    return [(out, lambda: product(a, b))]


def batched(is_persistent: bool) -> None:
    a, b = normal(16, 1024, 2048), normal(16, 2048, 1024)
    op("bmm").bmm(a, b, static_persistent=is_persistent)


def gated() -> None:
    shapes = (INNER, HIDDEN), (INNER, HIDDEN), (HIDDEN, INNER)
    weights = [normal(*shape, deviation=0.02) for shape in shapes]
    op("linear_gluact_linear").linear_gluact_linear(normal(2048, HIDDEN), *weights)


def scaled_operands() -> list[Tensor]:
    n, k = 4096, 7168
    scales = [uniform(0.5, 1, rows, k // 128) for rows in (TOKENS, n // 128)]
    return [normal(TOKENS, k, dtype=FP8), normal(n, k, dtype=FP8), *scales]


def block_scaled(by_tiles: bool) -> Checks:
    operands = scaled_operands()
    function = op("fp8_quantization_matmul").w8a8_block_fp8_matmul
    out = function(*operands, output_dtype=BF16, use_tma=by_tiles)
    return [(out, lambda: scaled_product(*operands))]


def quantised() -> None:
    module = unsloth("fp8")
    _, weight, _, weight_scale = scaled_operands()
    x, x_scale = module.act_quant(normal(TOKENS, weight.shape[1]))
    module.w8a8_block_fp8_matmul_cutile(x, weight, x_scale, weight_scale, None, BF16)
    module.weight_dequant_block(weight, weight_scale)


def transpose() -> None:
    op("transpose").transpose(normal(INNER, HIDDEN))


LARGE = {"TILE_SIZE_M": 256, "TILE_SIZE_N": 256, "TILE_SIZE_K": 64, "num_ctas": 2}
SMALL = {"TILE_SIZE_M": 128, "TILE_SIZE_N": 128}
SCALED = {"BLOCK_SIZE_M": 128, "occupancy": 1, "swap_ab": False}
DRIVERS = [
    driver("gym-mm", plain, INNER, **LARGE),
    driver("gym-mm-128", plain, HIDDEN, **SMALL),
    driver("gym-mm-persistent", persistent, INNER, **LARGE),
    driver("gym-mm-persistent-128", persistent, HIDDEN, **SMALL),
    driver("gym-bmm", batched, False),
    driver("gym-bmm-persistent", batched, True, TILE_M=256, TILE_N=256, occupancy=1),
    driver("gym-mlp", gated, BLOCK_M=128, BLOCK_K=64, **SMALL),
    driver("gym-fp8", block_scaled, True, **SCALED),
    driver("gym-fp8-gather", block_scaled, False, **SCALED),
    driver("gym-unsloth-fp8", quantised),
    driver("gym-transpose", transpose),
]

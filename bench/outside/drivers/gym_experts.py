"""TileGym's mixtures of experts, at the sizes of OLMoE."""

import torch

from . import Tensor, driver
from .gym import op, unsloth
from .inputs import BF16, F32, backward, empty, normal, offsets, trained, uniform, zeros

# Few enough tokens that the routing keeps its values in a capture.
TOKENS, EXPERTS, CHOSEN, HIDDEN, INNER = 2048, 64, 8, 2048, 1024
ROWS = TOKENS * CHOSEN


def route() -> Tensor:
    return uniform(0, 1, TOKENS, EXPERTS).topk(CHOSEN).indices.int()


def by_expert() -> tuple[Tensor, Tensor]:
    """How many rows each expert has, and the rows in the order of their experts."""
    chosen = route().flatten()
    return torch.bincount(chosen, minlength=EXPERTS).int(), chosen.argsort().int()


def fused() -> None:
    chosen, shares = route(), uniform(0, 1, TOKENS, CHOSEN)
    tables = op("moe_align_block").moe_align_block_size(chosen, 128, EXPERTS)[:3]
    # TileGym tunes nothing here, and these are the tiles of its own layer.
    tiles = {"TILE_SIZE_M": 128, "TILE_SIZE_N": 128, "TILE_SIZE_K": 64}
    settings = tiles | {"GROUP_SIZE_M": 32}, BF16, False

    def project(x: Tensor, width: int, is_last: bool) -> Tensor:
        weight = normal(EXPERTS, width, x.shape[1], deviation=0.02)
        out = empty(TOKENS, CHOSEN, width)
        routing = shares, chosen, *tables, is_last, ROWS // len(x)
        function = op("moe").invoke_fused_moe_kernel
        function(x, weight, out, None, None, *routing, *settings)
        return out.view(ROWS, width)

    inner = project(normal(TOKENS, HIDDEN), 2 * INNER, False)
    project(op("silu_and_mul").silu_and_mul(inner), HIDDEN, True)


def activation_gradient(activation: str) -> None:
    counts, order = by_expert()
    inner = normal(ROWS, INNER * (1 + activation.endswith("glu")))
    inputs = (
        normal(TOKENS, HIDDEN),
        inner,
        normal(EXPERTS, INNER, HIDDEN, deviation=0.02),
    )
    gradients = torch.empty_like(inner), zeros(ROWS, dtype=F32)
    routing = uniform(0, 1, ROWS), offsets(counts.tolist()), order // CHOSEN, order
    function = op("moe_actgrad_bwd").moe_actgrad_bwd
    function(*inputs, *gradients, None, None, empty(ROWS, INNER), *routing, activation)


def grouped(is_first: bool) -> None:
    """The first product gathers its rows, and the second scatters them back."""
    counts, order = by_expert()
    x = trained(TOKENS, HIDDEN) if is_first else trained(ROWS, INNER)
    width = 2 * INNER if is_first else HIDDEN
    weight = trained(EXPERTS, width, x.shape[1], deviation=0.02)
    function = unsloth("grouped_gemm").grouped_gemm_cutile
    backward(function(x, weight, counts, CHOSEN, order, is_first, not is_first))


DRIVERS = [
    driver("gym-moe", fused, occupancy=8),
    driver("gym-moe-swiglu-gradient", activation_gradient, "swiglu", BLOCK_K=64),
    driver("gym-moe-gelu-gradient", activation_gradient, "gelu", BLOCK_K=128),
    driver("gym-unsloth-moe-up", grouped, True, occupancy=1),
    driver("gym-unsloth-moe-down", grouped, False, occupancy=1),
]

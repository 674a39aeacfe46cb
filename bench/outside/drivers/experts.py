"""FlashInfer's mixtures of experts, at the sizes of Qwen3-30B-A3B."""

from typing import Any

import torch

from ..packages import load
from . import Checks, Tensor, driver
from .inputs import F32, FP8, empty, integers, normal, uniform

EXPERTS, CHOSEN, HIDDEN, INNER = 128, 8, 2048, 768


class Layer:
    """What every precision has in common."""

    def __init__(self, precision: str, tokens: int, gated: bool = True) -> None:
        self.module = load(f"flashinfer.fused_moe.cutile.{precision}")
        api = load("flashinfer.fused_moe.api")
        self.tokens, self.gated = tokens, gated
        self.block = 64 if tokens > 64 else 16
        self.shapes = [(INNER * (1 + gated), HIDDEN), (HIDDEN, INNER)]
        self.activation = api.SwiGLU() if gated else api.ReLU2()
        order = torch.rand(tokens, EXPERTS, device="cuda").argsort()
        chosen = order[:, :CHOSEN].int().contiguous()
        self.inputs = normal(tokens, HIDDEN), chosen, uniform(0, 1, tokens, CHOSEN)

    def run(
        self, weights: list[Tensor], depth: int, kind: dict[str, Any], **options: Any
    ) -> None:
        workspace = self.module.allocate_workspace(
            num_tokens=self.tokens,
            hidden_size=HIDDEN,
            intermediate_size=INNER,
            num_experts=EXPERTS,
            top_k=CHOSEN,
            is_gated=self.gated,
            block_sizes=(self.block,),
            device=self.inputs[0].device,
            **kind,
        )
        # Rows that only pad are read too, and must not hold NaN by chance.
        for buffer in filter(torch.is_tensor, vars(workspace).values()):
            buffer.view(torch.uint8).zero_()
        config = load("flashinfer.fused_moe.cutile.moe").GemmConfig(128, depth, 2)
        self.module.run_moe(
            *self.inputs,
            *weights,
            empty(self.tokens, HIDDEN),
            workspace,
            activation=self.activation,
            block_size=self.block,
            gemm1_config=config,
            gemm2_config=config,
            **kind,
            **options,
        )


def powers_of_two(*shape: int) -> Tensor:
    return integers(120, 123, *shape, dtype=torch.uint8).view(torch.float8_e8m0fnu)


def bf16(tokens: int, gated: bool) -> Checks:
    layer = Layer("moe", tokens, gated)
    weights = [normal(EXPERTS, k, n, deviation=0.02) for n, k in layer.shapes]
    layer.run(weights, 64, {})
    return None


def fp8(tokens: int, *features: str) -> Checks:
    layer, by_blocks = Layer("fp8", tokens), "blocks" in features
    weights = []
    for n, k in layer.shapes:
        weights.append(normal(EXPERTS, n, k, dtype=FP8))
        weights.append(
            powers_of_two(EXPERTS, n, k // 32)
            if by_blocks
            else uniform(0.01, 0.03, EXPERTS)
        )
    layer.run(
        weights,
        128 if "a8" in features else 64,
        {"activation_fp8": "a8" in features, "block_scaled": by_blocks},
        weight_fp4=False,
        sorted_input="sorted" in features,
        fuse_quantization="fused" in features,
        num_sms=132,
        persistent_factors=(2, 2) if "persistent" in features else (0, 0),
    )
    return None


def fp4(tokens: int, group: int) -> Checks:
    layer = Layer("fp4", tokens)
    weights = []
    for n, k in layer.shapes:
        shape = EXPERTS, n, k // group
        weights += [
            integers(0, 256, EXPERTS, n, k // 2, dtype=torch.uint8),
            powers_of_two(*shape)
            if group == 32
            else uniform(0.02, 0.04, *shape, dtype=FP8),
            uniform(0.5, 1, EXPERTS, dtype=F32),
        ]
    kind = {"activation_fp4": False, "scale_block_size": group}
    layer.run(weights, 128, kind, num_sms=132)
    return None


DRIVERS = [
    driver("moe-bf16", bf16, 4096, True),
    driver("moe-bf16-t16", bf16, 16, True),
    driver("moe-bf16-relu", bf16, 512, False),
    driver("moe-w8a8", fp8, 4096, "a8", "sorted"),
    driver("moe-w8a8-fused", fp8, 4096, "a8", "sorted", "fused", "persistent"),
    driver("moe-w8a8-t16", fp8, 16, "a8"),
    driver("moe-w8a16", fp8, 4096),
    driver("moe-mxfp8-a16", fp8, 4096, "blocks", "sorted"),
    driver("moe-nvfp4-t16", fp4, 16, 16),
    driver("moe-mxfp4", fp4, 4096, 32),
]

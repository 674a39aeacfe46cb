"""Liger's Triton kernels, forward and backward, at the sizes of Llama 3 8B.

Not reached are those for several GPUs.
"""

import functools
import importlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from outside.drivers import Tensor
from outside.drivers.inputs import F32, backward, integers, normal, trained, uniform

from . import Driver

TOKENS, HIDDEN, INNER, WORDS, EPSILON = 4096, 4096, 14336, 128256, 1e-6
# The losses hold a row of the vocabulary for each.
FEW = 512


def driver(
    module: str,
    function: str,
    make_arguments: Callable[[], tuple[Any, ...]],
    suffix: str = "",
) -> Driver:
    def run(ops: Any, _: Any) -> None:
        # Some overwrite their arguments, which a leaf does not allow.
        arguments = [x.clone() if torch.is_tensor(x) else x for x in make_arguments()]
        results = getattr(ops, function)
        results = getattr(results, "apply", results)(*arguments)
        results = results if isinstance(results, tuple) else (results,)
        if learning := [x for x in results if getattr(x, "requires_grad", False)]:
            backward(*learning)

    load = functools.partial(importlib.import_module, f"liger_kernel.ops.{module}")
    return Driver(module.split(".")[-1] + suffix, load, run, max_configs=16)


def rows(width: int = HIDDEN, count: int = TOKENS) -> Tensor:
    return trained(count, width)


def weights(width: int = HIDDEN) -> Tensor:
    return trained(width)


def log_probabilities() -> Tensor:
    return normal(FEW, WORDS).log_softmax(-1)


def labels() -> Tensor:
    return integers(0, WORDS, FEW)


def head() -> tuple[Tensor, Tensor]:
    return trained(FEW, 1024), trained(WORDS, 1024, deviation=0.02)


def heads() -> tuple[Tensor, ...]:
    return tuple(trained(2, 2048, n, 128).transpose(1, 2) for n in (32, 8))


def experts() -> tuple[Tensor, ...]:
    shares, chosen = uniform(0, 1, TOKENS, 16).topk(4)
    up, down = (trained(16, *s, deviation=0.02) for s in [(2048, 2048), (2048, 1024)])
    return rows(2048), up, down, chosen.int(), shares.bfloat16().requires_grad_()


def mlp() -> tuple[Tensor, ...]:
    shapes = (8192, 2048), (8192, 2048), (2048, 8192)
    return trained(2, 2048, 2048), *(trained(*s, deviation=0.02) for s in shapes)


def streams() -> Tensor:
    return trained(2, 2048, 4, 2048)


def coefficients() -> tuple[Any, ...]:
    numbers = trained(24, dtype=F32), *(trained(1, dtype=F32)[0] for _ in range(3))
    phi = trained(8192, 24, deviation=0.02)
    return streams(), phi, *numbers, False, 20, EPSILON, 0.0, EPSILON, 2.0


def policy() -> tuple[Any, ...]:
    old, reference = (uniform(-12.5, -12, 4, 128) for _ in range(2))
    inputs = trained(4, 129, WORDS), old, reference, integers(0, WORDS, 4, 128)
    return (
        *inputs,
        normal(4, dtype=F32),
        integers(1, 2, 4, 128),
        0.9,
        0.04,
        0.2,
        0.4,
        False,
    )


def packed() -> tuple[Tensor, Tensor]:
    a = integers(-8, 8, 4096, 4096, dtype=torch.int8)
    return a, integers(0, 256, 1024, 4096, dtype=torch.uint8)


# fmt: off
JOBS = [
    [driver("fused_moe", "LigerFusedMoEFunction", experts)],
    [driver("mlp", "LigerMLPFunction", mlp)],
    [driver("experimental.mm_int8int2", "matmul", packed)],
    [
        driver("mhc", "LigerMHCCoeffsFunction", coefficients),
        driver("mhc", "LigerMHCPreFunction", lambda: (streams(), trained(2, 2048, 4, dtype=F32)), "-pre"),
        driver("mhc", "LigerMHCPostResFunction", lambda: (streams(), trained(2, 2048, 2048), trained(2, 2048, 4, dtype=F32), trained(2, 2048, 4, 4, dtype=F32)), "-post"),
        # Its softmax sums 1,024 terms in bf16, so their order shows.
        replace(driver("fused_neighborhood_attention", "LigerFusedNeighborhoodAttentionFunction", lambda: tuple(trained(2, 8, 1024, 64) for _ in range(3))), tolerance=4e-2),
    ],
    [
        driver("rms_norm", "LigerRMSNormFunction", lambda: (rows(), weights(), EPSILON)),
        driver("rms_norm", "LigerRMSNormFunction", lambda: (rows(128, 1 << 17), weights(128), EPSILON), "-128"),
        driver("fused_add_rms_norm", "LigerFusedAddRMSNormFunction", lambda: (rows(), rows(), weights(), EPSILON)),
        driver("modulated_rms_norm", "LigerModulatedRMSNormFunction", lambda: (trained(4, 1024, 3072), weights(3072), rows(3072, 4), rows(3072, 4), EPSILON)),
        driver("layer_norm", "LigerLayerNormFunction", lambda: (rows(), weights(), weights(), EPSILON)),
        driver("layer_norm", "LigerLayerNormFunction", lambda: (rows(768, 16384), weights(768), weights(768), EPSILON), "-768"),
        driver("group_norm", "LigerGroupNormFunction", lambda: (trained(16, 512, 4096), weights(512), weights(512), 512, 32, EPSILON)),
        driver("poly_norm", "LigerPolyNormFunction", lambda: (rows(), weights(3), weights(1)[0])),
    ],
    [
        driver("dyt", "LigerDyTFunction", lambda: (rows(), weights(1), weights(), weights())),
        driver("attn_res", "LigerAttnResFunction", lambda: (trained(8, 2, 1024, HIDDEN), trained(HIDDEN, deviation=0.02), weights(), EPSILON)),
        driver("softmax", "LigerSoftmaxFunction", lambda: (rows(),)),
        driver("sparsemax", "LigerSparsemaxFunction", lambda: (trained(TOKENS, HIDDEN, dtype=F32), -1)),
        driver("multi_token_attention", "LigerMultiTokenAttentionFunction", lambda: (trained(4, 4, 1024, 1024), trained(4, 4, 3, 3), None, 1, 1)),
    ],
    [
        driver("swiglu", "LigerSiLUMulFunction", lambda: (rows(INNER), rows(INNER))),
        driver("swiglu", "LigerFusedGateUpSiLUMulFunction", lambda: (rows(2 * INNER),), "-joined"),
        driver("geglu", "LigerGELUMulFunction", lambda: (rows(INNER), rows(INNER))),
        driver("relu_squared", "LigerReLUSquaredFunction", lambda: (rows(INNER),)),
        driver("rope", "LigerRopeFunction", lambda: (*heads(), normal(1, 2048, 128), normal(1, 2048, 128))),
        driver("qwen2vl_mrope", "LigerQwen2VLMRopeFunction", lambda: (*heads(), normal(3, 2, 2048, 128), normal(3, 2, 2048, 128), [16, 24, 24])),
        driver("llama4_rope", "LigerLlama4RopeFunction", lambda: (*(x.transpose(1, 2) for x in heads()), torch.view_as_complex(normal(2048, 64, 2, dtype=F32)))),
        driver("experimental.embedding", "LigerEmbeddingFunction", lambda: (trained(32000, HIDDEN, dtype=F32), integers(0, 32000, TOKENS))),
    ],
    [
        driver("cross_entropy", "LigerCrossEntropyFunction", lambda: (rows(WORDS, FEW), labels(), None)),
        driver("kl_div", "LigerKLDivLossFunction", lambda: (log_probabilities().requires_grad_(), log_probabilities().exp())),
        driver("jsd", "LigerJSDFunction", lambda: (log_probabilities().float().requires_grad_(), log_probabilities().float())),
        driver("tvd", "LigerTVDLossFunction", lambda: (log_probabilities().exp().requires_grad_(), log_probabilities().exp())),
        driver("fused_ce_tvd", "LigerFusedCETVDFunction", lambda: (rows(WORDS, FEW), normal(FEW, WORDS), labels())),
    ],
    [
        driver("grpo_loss", "GrpoLossFunction", policy),
        driver("fused_linear_jsd", "LigerFusedLinearJSDFunction", lambda: (*head(), *(x.detach() for x in head()))),
        driver("fused_linear_kl_div", "LigerFusedLinearKLDivFunction", lambda: (*head(), log_probabilities().exp())),
    ],
]
# fmt: on

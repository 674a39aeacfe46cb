"""Liger's gates, rotations and masks, and Megatron's four residual streams."""

from typing import Any

import torch
from torch.nn import functional

from ..packages import load
from . import Checks, driver
from .inputs import BF16, F32, backward, trained, uniform
from .liger import op

TOKENS, STREAMS, HIDDEN = 4096, 4, 4096


def swiglu(width: int) -> Checks:
    a, b = trained(TOKENS, width), trained(TOKENS, width)
    y = op("swiglu").LigerSiLUMulFunction.apply(a.clone(), b.clone())
    backward(y)
    return [(y, lambda: functional.silu(a.float()) * b)]


def geglu() -> Checks:
    a, b = trained(TOKENS, 14336), trained(TOKENS, 14336)
    y = op("geglu").LigerGELUMulFunction.apply(a.clone(), b.clone())
    backward(y)
    return [(y, lambda: functional.gelu(a.float(), approximate="tanh") * b)]


def queries_and_keys(*heads: int) -> list[Any]:
    return [trained(2, TOKENS, count, 128).clone() for count in heads]


def rope(*heads: int) -> None:
    q, k = (x.transpose(1, 2) for x in queries_and_keys(*heads))
    angles = [uniform(-1, 1, 1, TOKENS, 128, dtype=BF16) for _ in range(2)]
    backward(*op("rope").LigerRopeFunction.apply(q, k, *angles))


def multimodal_rope() -> None:
    q, k = (x.transpose(1, 2) for x in queries_and_keys(28, 4))
    angles = [uniform(-1, 1, 3, 2, TOKENS, 128, dtype=BF16) for _ in range(2)]
    function = op("qwen2vl_mrope").LigerQwen2VLMRopeFunction
    backward(*function.apply(q, k, *angles, [16, 24, 24]))


def complex_rope() -> None:
    turns = torch.view_as_complex(uniform(-1, 1, TOKENS, 64, 2))
    function = op("llama4_rope").LigerLlama4RopeFunction
    backward(*function.apply(*queries_and_keys(40, 8), turns))


def multi_token() -> None:
    function = op("multi_token_attention").LigerMultiTokenAttentionFunction
    scores, weight = trained(2, 8, 1024, 1024), trained(8, 1, 5, 5)
    backward(function.apply(scores, weight, None, 1, 2, 1, 8))


def streams() -> Any:
    module = load("megatron.core.fusions.fused_mhc_kernels")
    # Its probe runs the compiler on PATH, and here the cubins are served.
    module._CUTILE_DEVICE_SUPPORT_CACHE = True
    return module


def sinkhorn() -> None:
    logits = trained(TOKENS, 2, STREAMS, STREAMS)
    backward(streams().fused_sinkhorn(logits, 20, backend="cutile"))


def aggregate() -> Checks:
    x, weights = trained(TOKENS, 1, STREAMS, HIDDEN), trained(TOKENS, 1, STREAMS)
    y = streams().fused_h_aggregate(x, weights, backend="cutile")
    backward(y)
    return [(y, lambda: (x.float() * weights[..., None]).sum(2))]


def mix(biased: bool) -> None:
    shapes = (STREAMS, STREAMS), (STREAMS, HIDDEN), (STREAMS,), (HIDDEN,)
    inputs = [trained(TOKENS, 1, *shape) for shape in shapes]
    bias = trained(HIDDEN) if biased else None
    backward(streams().fused_h_post_bda(*inputs, bias, backend="cutile"))


def project(hidden: int) -> None:
    outputs, width = STREAMS * (STREAMS + 2), STREAMS * hidden
    x, weight = trained(TOKENS, width), trained(outputs, width, deviation=0.01)
    small = [trained(size, dtype=F32) for size in (1, 1, 1, outputs)]
    function = streams().fused_proj_rms_compute_h
    backward(*function(x, weight, *small, STREAMS, backend="cutile"))


DRIVERS = [
    driver("swiglu", swiglu, 14336),
    driver("swiglu-11008", swiglu, 11008),
    driver("swiglu-10944", swiglu, 10944),
    driver("geglu", geglu),
    driver("rope", rope, 32, 8),
    driver("rope-28-heads", rope, 28, 4),
    driver("rope-multimodal", multimodal_rope),
    driver("rope-complex", complex_rope),
    driver("multi-token", multi_token),
    driver("mhc-sinkhorn", sinkhorn),
    driver("mhc-aggregate", aggregate),
    driver("mhc-mix", mix, False),
    driver("mhc-mix-bias", mix, True),
    driver("mhc-project", project, HIDDEN),
    driver("mhc-project-1024", project, 1024),
]

"""The linear attention of flash-linear-attention, and SageAttention's 8-bit attention."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

from outside.drivers import Tensor
from outside.drivers.inputs import F32, backward, normal, trained, uniform
from torch.nn import functional

from . import Driver

TOKENS = 2, 4096, 16


def driver(name: str, module: str, function: Callable[[Any], None]) -> Driver:
    load = functools.partial(importlib.import_module, module)
    return Driver(name, load, lambda ops, _: function(ops), max_configs=9)


def make_qkv() -> list[Tensor]:
    return [trained(*TOKENS, 128, deviation=128**-0.5) for _ in range(3)]


def decays(*shape: int) -> Tensor:
    return functional.logsigmoid(normal(*shape, dtype=F32) + 3).requires_grad_()


def delta_rule(ops: Any) -> None:
    beta = uniform(0, 1, *TOKENS).bfloat16().requires_grad_()
    backward(ops.chunk_delta_rule(*make_qkv(), beta)[0])


def gla(ops: Any) -> None:
    backward(ops.chunk_gla(*make_qkv(), decays(*TOKENS, 128))[0])


def softmax_attention(ops: Any) -> None:
    backward(ops.parallel_attn(*make_qkv()))


def sage(package: Any) -> None:
    qkv = [normal(2, 16, 4096, 128).half() for _ in range(3)]
    for is_causal in False, True:
        package.sageattn(*qkv, is_causal=is_causal)


JOBS = [
    [driver("fla-delta", "fla.ops", delta_rule)],
    [driver("fla-gla", "fla.ops", gla)],
    [
        driver("fla-attn", "fla.ops", softmax_attention),
        driver("sage", "sageattention", sage),
    ],
]

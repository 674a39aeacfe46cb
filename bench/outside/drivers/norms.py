"""Liger's norms and softmaxes, forward and backward, for 8,192 tokens."""

import torch
from torch.nn import functional

from . import Checks, Tensor, driver
from .inputs import backward, normal, trained
from .liger import backend, op

TOKENS, EPSILON = 8192, 1e-6


def rms_reference(x: Tensor, weight: Tensor | None, offset: float) -> Tensor:
    scale = None if weight is None else weight.float() + offset
    return functional.rms_norm(x.float(), x.shape[-1:], scale, EPSILON)


def rms(width: int, casting: str, weighted: bool, mode: str | None = None) -> Checks:
    """A `mode` selects the second set of kernels."""
    x, weight = trained(TOKENS, width), trained(width) if weighted else None
    offset = float(casting == "gemma" and weighted)
    arguments = x, weight, EPSILON, offset, casting, False
    if mode:
        y = backend("rms_norm").rms_norm_cutile(*arguments, mode=mode)
    else:
        y = op("rms_norm").LigerRMSNormFunction.apply(*arguments)
    backward(y)
    return [(y, lambda: rms_reference(x, weight, offset))]


def add_rms(width: int) -> Checks:
    x, rest, weight = trained(TOKENS, width), trained(TOKENS, width), trained(width)
    function = op("fused_add_rms_norm").LigerFusedAddRMSNormFunction
    y, total = function.apply(x, rest, weight, EPSILON)
    backward(y, total)
    return [(y, lambda: rms_reference(x + rest, weight, 0))]


def layer(width: int, mode: str | None = None, learns: bool = True) -> Checks:
    x = trained(TOKENS, width)
    affine = [normal(width).requires_grad_(learns) for _ in range(2)]
    if mode:
        y = backend("layer_norm").layer_norm_cutile(x, *affine, EPSILON, mode=mode)
    else:
        y = op("layer_norm").LigerLayerNormFunction.apply(x, *affine, EPSILON)
    backward(y)
    return [(y, lambda: functional.layer_norm(x, (width,), *affine, EPSILON))]


def group() -> Checks:
    x, weight, bias = trained(16, 512, 4096), trained(512), trained(512)
    y = op("group_norm").LigerGroupNormFunction.apply(x, weight, bias, 512, 32, EPSILON)
    backward(y)
    return [(y, lambda: functional.group_norm(x, 32, weight, bias, EPSILON))]


def polynomial(width: int) -> None:
    function = op("poly_norm").LigerPolyNormFunction
    backward(function.apply(trained(TOKENS, width), trained(3), trained(1), EPSILON))


def dynamic_tanh() -> Checks:
    x, alpha = trained(TOKENS, 4096), trained(1)
    gamma, beta = trained(4096), trained(4096)
    y = op("dyt").LigerDyTFunction.apply(x, alpha, gamma, beta)
    backward(y)
    return [(y, lambda: gamma * torch.tanh(alpha * x.float()) + beta)]


def softmax(rows: int, width: int, mode: str | None = None) -> Checks:
    x = trained(rows, width)
    if mode:
        y = backend("softmax").softmax_cutile(x, mode=mode)
    else:
        y = op("softmax").LigerSoftmaxFunction.apply(x)
    backward(y)
    return [(y, lambda: x.float().softmax(-1))]


def sparsemax() -> None:
    backward(op("sparsemax").LigerSparsemaxFunction.apply(trained(TOKENS, 4096), -1))


HINTS = {"occ": 2, "nww": 8, "occupancy": 2, "num_worker_warps": 8}
MODES = {
    "standard": "standard",
    "persistent": "static_persistent",
    "cached": "multi_wave_cached",
}
# The widths of Llama 3 8B, Gemma 2 9B and Qwen3 32B.
WIDTHS = {"llama": 4096, "gemma": 3584, "none": 5120}
DRIVERS = [
    driver("rms", rms, 4096, "llama", True),
    driver("rms-5120", rms, 5120, "llama", True),
    driver("rms-bare", rms, 8192, "llama", False),
    *(
        driver(f"rms-{casting}-{name}", rms, width, casting, True, mode)
        for casting, width in WIDTHS.items()
        for name, mode in MODES.items()
    ),
    *(
        driver(f"rms-{casting}-bare", rms, width, casting, False, "standard")
        for casting, width in WIDTHS.items()
    ),
    driver("add-rms", add_rms, 4096, **HINTS),
    driver("add-rms-8192", add_rms, 8192, **HINTS),
    driver("layer", layer, 4096),
    driver("layer-frozen", layer, 1280, None, False),
    *(driver(f"layer-{name}", layer, 4096, mode) for name, mode in MODES.items()),
    driver("group-norm", group),
    driver("poly-norm", polynomial, 4096),
    driver("poly-norm-16k", polynomial, 16384),
    driver("dyt", dynamic_tanh),
    driver("softmax-4096", softmax, TOKENS, 4096, occ=4, nww=4),
    driver("softmax-5000", softmax, TOKENS, 5000, occ=4, nww=4),
    driver("softmax-128k", softmax, 1024, 128256, occ=4, nww=8),
    driver("softmax-standard", softmax, TOKENS, 4096, "standard"),
    driver("softmax-persistent", softmax, TOKENS, 2048, "static_persistent"),
    driver("softmax-chunked", softmax, 1024, 128256, "chunked"),
    driver("sparsemax", sparsemax),
]

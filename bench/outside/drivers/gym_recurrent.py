"""TileGym's layers with a state, at the sizes of Qwen3.5, LFM2 and Nemotron-H."""

import os
from unittest.mock import patch

from . import Tensor, driver
from .gym import model, op
from .inputs import F32, normal, uniform

HEADS, SIZE, LENGTH = 32, 128, 2048


def delta_inputs(batch: int, length: int, key_heads: int) -> list[Tensor]:
    """Keys are about one long, so the state stays bounded if they are not normalised."""
    shape = batch, length, key_heads, SIZE
    q, k = (normal(*shape, deviation=SIZE**-0.5) for _ in range(2))
    gates = [uniform(*ends, batch, length, HEADS) for ends in ((-0.1, 0), (0, 1))]
    return [q, k, normal(batch, length, HEADS, SIZE), *gates]


def chunked_delta(normalises: bool) -> None:
    function = op("chunk_gated_delta_rule").chunk_gated_delta_rule
    function(*delta_inputs(4, LENGTH, HEADS), 64, None, True, normalises)


def stepped_delta(batch: int, length: int, persistent: bool) -> None:
    inputs = delta_inputs(batch, length, HEADS // 2)
    state = normal(batch, HEADS, SIZE, SIZE, dtype=F32)
    function = op("recurrent_gated_delta_rule").recurrent_gated_delta_rule
    function(*inputs, state, True, True, persistent=persistent)


def one_delta_step() -> None:
    """Tuning picks this kernel only if it is the fastest, and here all times are equal."""
    with patch.dict(os.environ, TILEGYM_DISABLE_AUTOTUNE="1"):
        stepped_delta(64, 1, False)


def delta_gates() -> None:
    inputs = [normal(4 * LENGTH, HEADS) for _ in range(2)]
    rates = uniform(-4, -3, HEADS), uniform(-1, 0, HEADS)
    model("qwen3_5", "gdr_preprocess")(*inputs, *rates)


def qwen_convolution() -> None:
    channels, taps = 8192, 4
    padded, weight = normal(1, channels, LENGTH + taps - 1), normal(channels, taps)
    model("qwen3_5", "causal_conv1d_prefill_silu")(padded, weight, LENGTH)
    x, state = normal(1, channels, 1), normal(1, channels, taps)
    model("qwen3_5", "causal_conv1d_update_silu")(x, state, weight)


def lfm_convolution() -> None:
    channels, taps = 2048, 3
    prompt, weight = normal(1, channels, 4 * LENGTH), normal(channels, taps)
    model("lfm2_moe", "causal_conv1d_prefill")(prompt, weight)
    x, state = normal(1, channels), normal(1, channels, taps)
    model("lfm2_moe", "causal_conv1d_update")(x, state, weight)


def mamba_inputs() -> list[Tensor]:
    batch, heads, size, groups, states = 2, 128, 64, 8, 128
    x = normal(batch, LENGTH, heads, size)
    b, c = (normal(batch, LENGTH, groups, states) for _ in range(2))
    decay, skip = uniform(-2, -0.5, heads), uniform(0, 1, heads)
    steps = uniform(0.01, 0.1, batch, LENGTH, heads)
    return [x, decay, b, c, skip, steps, normal(batch, heads, size, states, dtype=F32)]


def mamba(chunk: int) -> None:
    op("mamba2").mamba2_chunk_forward(*mamba_inputs(), chunk)


def mamba_backward() -> None:
    inputs = mamba_inputs()
    gradients = [normal(*x.shape, dtype=x.dtype) for x in (inputs[0], inputs[-1])]
    op("mamba2").mamba2_chunk_backward(*inputs, *gradients)


MAMBA = {"BLOCK_H": 16, "BLOCK_STATE": 64, "occupancy": 2}
DRIVERS = [
    driver("gym-delta", chunked_delta, True),
    driver("gym-delta-bare", chunked_delta, False),
    driver("gym-delta-steps", stepped_delta, 4, 256, False, BLOCK_V=64),
    driver("gym-delta-persistent", stepped_delta, 16, 64, True, BLOCK_V=128),
    driver("gym-delta-decode", one_delta_step),
    driver("gym-delta-gates", delta_gates),
    driver("gym-qwen-conv", qwen_convolution),
    driver("gym-lfm-conv", lfm_convolution),
    driver("gym-mamba", mamba, 64, **MAMBA),
    driver("gym-mamba-128", mamba, 128, **MAMBA | {"occupancy": 1}),
    driver("gym-mamba-backward", mamba_backward, **MAMBA | {"BLOCK_STATE": 32}),
]

"""TileGym's attention over whole prompts. Heads are given as queries, keys and their size."""

from typing import TypeAlias

import torch

from . import Checks, Tensor, driver
from .attention import attend
from .gym import op
from .inputs import BF16, backward, listed, normal, uniform

Heads: TypeAlias = tuple[int, int, int]
LLAMA, GPT_OSS, GEMMA = (32, 8, 128), (64, 8, 64), (16, 8, 256)


def operands(
    batch: int, length: int, heads: Heads, dtype: object = BF16
) -> list[Tensor]:
    counts = heads[0], heads[1], heads[1]
    return [normal(batch, count, length, heads[2], dtype=dtype) for count in counts]


def first_sequence(out: Tensor, inputs: list[Tensor], causal: bool) -> Checks:
    q, k, v = (x[0].transpose(0, 1) for x in inputs)
    scale = q.shape[-1] ** -0.5
    return [(out[0].transpose(0, 1), lambda: attend(q, k, v, scale, causal))]


def prefill(causal: bool) -> Checks:
    inputs = operands(4, 2048, LLAMA)
    out = op("attention").tile_fmha(*inputs, is_causal=causal)
    return first_sequence(out, inputs, causal)


def train(heads: Heads) -> None:
    inputs = [x.requires_grad_() for x in operands(2, 2048, heads)]
    backward(op("attention").tile_fmha_with_backward(*inputs))


def uneven() -> None:
    queries, keys = listed([2048, 700, 1500, 1111]), listed([2048, 1724, 1500, 2000])
    function = op("attention_varlen").tile_fmha_varlen
    function(*operands(4, 2048, LLAMA), q_lens=queries, kv_lens=keys)


def biased(kind: str) -> None:
    bias = uniform(0, 0.5, 32) if kind == "alibi" else normal(2, 32, 2048, 2048)
    function = op("attention_variant").fmha_variant_cutile
    function(*operands(2, 2048, LLAMA), bias_type=kind, bias=bias)


def heads_first() -> None:
    """The kernel swaps two indices of its keys, and leaves the array after one tile of 128."""
    inputs = [x.permute(1, 2, 0, 3) for x in operands(64, 128, LLAMA)]
    op("attention_variant").fmha_variant_cutile(*inputs, layout="nsbd")


def sinks(window: int | None) -> None:
    q = normal(2, 4096, 8, 8, 64)
    k, v = (normal(2, 4096, 8, 64) for _ in range(2))
    op("attention_sink").attention_sink(q, k, v, normal(64), sliding_window=window)


def gemma(heads: Heads, window: int, cap: float | None) -> None:
    function = op("gemma_attention").gemma_attention_cutile
    inputs = operands(2, 4096, heads)
    function(*inputs, window_size=window, soft_cap=cap, use_autotune=True)


def sliding() -> None:
    """With Mistral's 4,096, some rows begin with a tile that is all masked by -1e30.

    Whether those give NaN would depend on how a compiler fuses a product and a difference.
    """
    inputs = operands(1, 8192, LLAMA, torch.float16)
    op("experimental.swa_attention").tile_swa_attention(*inputs, 4097)


def latent() -> None:
    rotated = [normal(2, count, 4096, 64) for count in (16, 1)]
    op("mla").tile_mla(*operands(2, 4096, (16, 16, 128)), *rotated, True, None)


def sparse_latent() -> None:
    """A token with too few before it fills up with later ones, which the kernel masks."""
    length = 2048
    q, cache, _ = operands(1, length, (16, 1, 512))
    rotated = [normal(1, count, length, 64) for count in (16, 1)]
    chosen = uniform(1, 2, length, length).tril().topk(512).indices.int()
    function = op("experimental.sparse_mla").tile_sparse_mla
    function(q, cache, cache, chosen.view(1, length, 1, -1), *rotated)


SQUARE = {"TILE_M": 128, "TILE_N": 128}
DRIVERS = [
    driver("gym-prefill", prefill, True, **SQUARE),
    driver("gym-prefill-m256", prefill, False, TILE_M=256),
    driver("gym-train", train, LLAMA, TILE_M=64, TILE_N=64),
    driver("gym-train-d64", train, GPT_OSS, TILE_M=128, TILE_N=64),
    driver("gym-varlen", uneven, **SQUARE, occupancy=1),
    driver("gym-alibi", biased, "alibi", TILE_M=128, TILE_N=64),
    driver("gym-bias", biased, "matrix", TILE_M=128, TILE_N=64),
    driver("gym-heads-first", heads_first, **SQUARE),
    driver("gym-sinks", sinks, None, **SQUARE, occupancy=1),
    driver("gym-sinks-window", sinks, 128, TILE_M=64, TILE_N=64, occupancy=2),
    driver("gym-gemma-cap", gemma, (32, 16, 128), 0, 50.0, BLOCK_M=128),
    driver("gym-gemma-window", gemma, GEMMA, 1024, None, BLOCK_M=64, BLOCK_N=64),
    driver("gym-sliding", sliding),
    driver("gym-latent", latent, **SQUARE, occupancy=1),
    driver("gym-latent-sparse", sparse_latent, TILE_H=16, TILE_N=64),
]

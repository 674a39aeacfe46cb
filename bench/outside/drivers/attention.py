"""FlashInfer's attention, with the heads of Llama 3, gpt-oss and DeepSeek V3."""

import torch

from ..packages import load
from . import Checks, Tensor, driver
from .inputs import BF16, FP8, listed, normal, offsets

PREFILL = "flashinfer.attention.kernels.cutile.fmha_prefill_bsr_cutile"
DECODE = "flashinfer.attention.kernels.cutile.fmha_decode_bsr_cutile"


def page_table(batch: int, length: int, page: int) -> Tensor:
    order = torch.randperm(batch * length // page, device="cuda")
    return order.int().view(batch, -1)


def attend(q: Tensor, k: Tensor, v: Tensor, scale: float, causal: bool) -> Tensor:
    """For one sequence, with tokens first and heads second."""
    group = q.shape[1] // k.shape[1]
    k, v = (x.float().repeat_interleave(group, 1) for x in (k, v))
    scores = torch.einsum("qhd,khd->hqk", q.float(), k) * scale
    if causal:
        scores += torch.full_like(scores[0], -torch.inf).triu(1)
    return torch.einsum("hqk,khd->qhd", scores.softmax(-1), v)


def gathered(cache: Tensor, pages: Tensor) -> Tensor:
    return cache[pages.long()].flatten(0, 1)


def prefill(
    heads: tuple[int, int],
    sizes: tuple[int, int],
    page: int,
    causal: bool,
    longest_first: bool,
    dtype: object = BF16,
) -> Checks:
    """A `page` of 0 means keys that lie in order."""
    batch, length, scale = 4, 2048, sizes[0] ** -0.5
    tokens = (batch * length // page, page) if page else (batch * length,)
    q = normal(batch * length, heads[0], sizes[0], dtype=dtype)
    k, v = (normal(*tokens, heads[1], size, dtype=dtype) for size in sizes)
    table, lengths = page_table(batch, length, page or 128), listed([length] * batch)
    module = load(PREFILL)
    function = (
        module.prefill_attention_kv_paged_cutile
        if page
        else module.prefill_attention_kv_ragged_cutile
    )
    out = normal(batch * length, heads[0], sizes[1])
    where = lengths, lengths, offsets([length] * batch), table
    function(
        q, k, v, *where, scale, 1.0, batch, length, causal, out, None, longest_first
    )
    if dtype == FP8:
        return None
    k, v = (gathered(x, table[0]) if page else x[:length] for x in (k, v))
    return [(out[:length], lambda: attend(q[:length], k, v, scale, causal))]


def decode(batch: int, length: int, heads: int, size: int, page: int) -> Checks:
    q, scale = normal(batch, heads, size), size**-0.5
    k, v = (normal(batch * length // page, page, 8, size) for _ in range(2))
    table, lengths = page_table(batch, length, page), listed([length] * batch)
    out = load(DECODE).fmha_decode_bsr_cutile(q, k, v, lengths, table, scale, 1.0)
    k, v = gathered(k, table[0]), gathered(v, table[0])
    return [(out[:1], lambda: attend(q[:1], k, v, scale, False))]


def latent_decode(batch: int, length: int, heads: int) -> Checks:
    page, scale = 64, 576**-0.5
    queries = [normal(batch, heads, size) for size in (512, 64)]
    caches = [normal(batch * length // page, page, size) for size in (512, 64)]
    table, lengths = page_table(batch, length, page), listed([length] * batch)
    function = load(DECODE).decode_mla_kv_paged_cutile
    out = function(*queries, *caches, lengths, table, scale, 1.0)
    q = torch.cat(queries, -1)[:1]
    k = torch.cat([gathered(x, table[0]) for x in caches], -1)[:, None]
    return [(out[:1], lambda: attend(q, k, k[..., :512], scale, False))]


LLAMA, DEEPSEEK = ((32, 8), (128, 128)), ((16, 16), (192, 128))
DRIVERS = [
    driver("prefill-ragged", prefill, *LLAMA, 0, False, False, BLOCK_N=128),
    driver("prefill-ragged-causal", prefill, *LLAMA, 0, True, True, BLOCK_N=128),
    driver("prefill-paged", prefill, *LLAMA, 64, True, False, BLOCK_N=64),
    driver("prefill-paged-16", prefill, *LLAMA, 16, True, True, BLOCK_N=64),
    driver("prefill-d64", prefill, (64, 8), (64, 64), 128, True, True, BLOCK_N=128),
    driver("prefill-latent", prefill, *DEEPSEEK, 0, True, False, BLOCK_N=64),
    driver("prefill-latent-fp8", prefill, *DEEPSEEK, 0, True, True, FP8, BLOCK_N=128),
    driver("decode-b64", decode, 64, 8192, 64, 128, 64, BLOCK_H=8, occupancy=2),
    driver("decode-b4", decode, 4, 8192, 32, 128, 16, BLOCK_H=4, BLOCK_N=128),
    driver("latent-h16", latent_decode, 64, 8192, 16, BLOCK_H=16, BLOCK_N=64),
    driver("latent-h128", latent_decode, 64, 4096, 128, BLOCK_H=32, BLOCK_N=64),
]

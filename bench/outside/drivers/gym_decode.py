"""TileGym's attention for one new token, with the heads of Llama 3, Gemma 2 and others."""

from . import Checks, Tensor, driver
from .gym import op
from .gym_attention import first_sequence
from .inputs import listed, normal


def operands(batch: int, length: int, heads: int, size: int) -> list[Tensor]:
    caches = [normal(batch, 8, length, size) for _ in range(2)]
    return [normal(batch, heads, 1, size), *caches]


def grouped(batch: int, length: int, heads: int) -> Checks:
    inputs = operands(batch, length, heads, 128)
    return first_sequence(op("flash_decode").fmha_decode(*inputs, None), inputs, False)


def gemma() -> None:
    function = op("gemma_attention_decode").gemma_fmha_decode
    function(*operands(8, 8192, 16, 256), soft_cap=50.0)


def sinks() -> None:
    batch, length = 8, 16384
    q = normal(batch, 1, 8, 8, 64)
    k, v = (normal(batch, length, 8, 64) for _ in range(2))
    function = op("attention_sink_decode").attention_sink_decode
    function(q, k, v, normal(64), start_q=listed([length - 1]))


def latent(name: str, batch: int, length: int, heads: int) -> None:
    queries = [normal(batch, heads, size) for size in (512, 64)]
    caches = [normal(batch, length, size) for size in (512, 64)]
    getattr(op(name), name)(*queries, *caches, None)


DRIVERS = [
    driver("gym-decode-b16", grouped, 16, 8192, 64),
    driver("gym-decode-b1", grouped, 1, 32768, 32),
    driver("gym-decode-gemma", gemma),
    driver("gym-decode-sinks", sinks),
    driver("gym-decode-latent", latent, "mla_decoding", 32, 4096, 128),
    driver("gym-decode-latent-split", latent, "mla_decoding_split_kv", 16, 8192, 16),
]

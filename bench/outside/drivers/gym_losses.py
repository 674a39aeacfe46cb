"""TileGym's cross entropies, over the vocabularies of Llama 3, Mistral and Gemma 2."""

from . import driver
from .gym import op, unsloth
from .inputs import backward, integers, normal, trained
from .losses import HIDDEN, TOKENS, WORDS


def linear_cross_entropy() -> None:
    x, weight = normal(TOKENS, HIDDEN), normal(WORDS, HIDDEN, deviation=0.02)
    function = op("experimental.fused_linear_cross_entropy").fused_linear_cross_entropy
    function(x, weight, integers(0, WORDS, TOKENS), chunk_size=TOKENS)


def cross_entropy(words: int, cap: float) -> None:
    logits, labels = trained(1, TOKENS, words), integers(0, words, 1, TOKENS)
    backward(unsloth("cross_entropy_loss").cross_entropy_loss(logits, labels, cap))


DRIVERS = [
    driver("gym-linear-cross-entropy", linear_cross_entropy),
    driver("gym-unsloth-cross-entropy", cross_entropy, 32000, 0.0),
    driver("gym-unsloth-cross-entropy-cap", cross_entropy, 256000, 30.0),
]

"""Liger's losses and their gradients, over the vocabulary of Llama 3."""

from torch.nn import functional

from . import Checks, Tensor, driver
from .inputs import F32, backward, integers, normal, trained, uniform
from .liger import backend, op

TOKENS, HIDDEN, WORDS = 1024, 4096, 128256


def log_probabilities() -> Tensor:
    return normal(TOKENS, WORDS).log_softmax(-1)


def cross_entropy() -> Checks:
    x, labels = trained(TOKENS, WORDS), integers(0, WORDS, TOKENS)
    function = op("cross_entropy").LigerCrossEntropyFunction
    loss = function.apply(x.clone(), labels, None)[0]
    backward(loss)
    return [(loss, lambda: functional.cross_entropy(x.float(), labels))]


def head() -> tuple[Tensor, Tensor, Tensor]:
    weight = trained(WORDS, HIDDEN, deviation=0.02)
    return trained(TOKENS, HIDDEN), weight, integers(0, WORDS, TOKENS)


def linear_cross_entropy() -> Checks:
    x, weight, labels = head()
    function = op("fused_linear_cross_entropy").LigerFusedLinearCrossEntropyFunction
    loss = function.apply(x, weight, labels)[0]
    backward(loss)
    return [(loss, lambda: functional.cross_entropy((x @ weight.T).float(), labels))]


def scaled_cross_entropy() -> None:
    module = op("fused_linear_scaled_cross_entropy")
    function = module._LigerFusedLinearScaledCrossEntropyCuTileFunction
    backward(*function.apply(*head(), 0.7, -100, True)[:2])


def kl_divergence(reduction: str) -> None:
    x, target = log_probabilities().requires_grad_(), log_probabilities().exp()
    function = op("kl_div").LigerKLDivLossFunction
    backward(function.apply(x, target, reduction, False, 1e-10))


def jensen_shannon(second_set: bool) -> None:
    arguments = log_probabilities().requires_grad_(), log_probabilities(), None
    function = (
        backend("jsd").jsd_cutile if second_set else op("jsd").LigerJSDFunction.apply
    )
    backward(function(*arguments, 0.5, -100))


def policy(level: str) -> None:
    batch, length = 4, 256
    old, reference = (uniform(-12.5, -12, batch, length) for _ in range(2))
    words, mask = integers(0, WORDS, batch, length), integers(1, 2, batch, length)
    inputs = trained(batch, length + 1, WORDS), old, reference, words
    settings = 0.9, 0.04, 0.2, 0.4, False, "grpo", None, True, level
    function = op("grpo_loss").GrpoLossFunction
    backward(function.apply(*inputs, normal(batch, dtype=F32), mask, *settings)[0])


DRIVERS = [
    driver("cross-entropy", cross_entropy),
    driver("linear-cross-entropy", linear_cross_entropy),
    driver("scaled-cross-entropy", scaled_cross_entropy),
    driver("kl", kl_divergence, "batchmean"),
    driver("kl-each", kl_divergence, "none"),
    driver("jsd", jensen_shannon, False),
    driver("jsd-backend", jensen_shannon, True),
    driver("grpo", policy, "token", occupancy=4),
    driver("grpo-sequence", policy, "sequence", occupancy=4),
]

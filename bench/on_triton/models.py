"""A forward and backward step of models with random weights, under `torch.compile` in bf16."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import torch

Work: TypeAlias = Callable[[], list[Any]]
LAYERS, LAUNCHES = 4, 500


@dataclass(frozen=True)
class Step:
    # Each gives the tensors to compare.
    compiled: Work
    # None if dropout would draw other numbers.
    eager: Work | None = None
    repeats: int = 1


def train(model: Any, has_dropout: bool, **inputs: Any) -> Step:
    model = model.cuda().train()

    def run(forward: Any) -> list[Any]:
        model.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = forward(**inputs).loss
        loss.backward()
        return [x.grad for x in model.parameters() if x.grad is not None]

    compiled = torch.compile(model)
    return Step(lambda: run(compiled), None if has_dropout else lambda: run(model))


def train_on_text(name: str, task: str, length: int, **settings: Any) -> Step:
    import transformers

    config = getattr(transformers, f"{name}Config")(
        num_hidden_layers=LAYERS, use_cache=False, **settings
    )
    with torch.device("cuda"):
        model = getattr(transformers, name + task)(config)
        words = torch.randint(config.vocab_size, (16384 // length, length))
    return train(model, name != "Llama", input_ids=words, labels=words)


def resnet() -> Step:
    import transformers

    with torch.device("cuda"):
        config = transformers.ResNetConfig(num_labels=1000)
        model = transformers.ResNetForImageClassification(config)
        images, labels = torch.randn(128, 3, 224, 224), torch.randint(1000, (128,))
    # With full residual branches the gradients are chaotic, and no two runs would agree.
    for name, module in model.named_modules():
        if name.endswith("layer.2.normalization"):
            torch.nn.init.constant_(module.weight, 0.01)
    return train(model, False, pixel_values=images, labels=labels)


def flex_attention() -> Step:
    from torch.nn.attention import flex_attention as flex

    mask = flex.create_block_mask(lambda b, h, q, k: q >= k, None, None, 4096, 4096)
    *qkv, gradient = torch.randn(4, 4, 16, 4096, 128, device="cuda").bfloat16()
    qkv = [x.clone().requires_grad_() for x in qkv]
    attend = torch.compile(flex.flex_attention)

    def run() -> list[Any]:
        y = attend(*qkv, block_mask=mask)
        return [y, *torch.autograd.grad(y, qkv, gradient)]

    return Step(run)


def launch() -> Step:
    """A kernel so small that the host's time is all there is."""
    from .tiny_kernel import add

    x, y, z = torch.randn(3, 1024, device="cuda")

    def run() -> list[Any]:
        for _ in range(LAUNCHES):
            add[(1,)](x, y, z, 1024, BLOCK=1024)
        return [z]

    return Step(run, repeats=LAUNCHES)


STEPS: dict[str, Callable[[], Step]] = {
    "launch": launch,
    "flex-attention": flex_attention,
    "llama": lambda: train_on_text(
        "Llama",
        "ForCausalLM",
        2048,
        hidden_size=1024,
        intermediate_size=2816,
        num_attention_heads=16,
        num_key_value_heads=4,
    ),
    "gpt2": lambda: train_on_text("GPT2", "LMHeadModel", 1024, vocab_size=50304),
    "bert": lambda: train_on_text("Bert", "ForMaskedLM", 512, vocab_size=30528),
    "resnet50": resnet,
}

"""The models, with random weights, and their inputs."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def split_heads(x: Tensor, heads: int) -> Tensor:
    return x.view(*x.shape[:2], heads, -1).transpose(1, 2)


def join_heads(x: Tensor) -> Tensor:
    return x.transpose(1, 2).flatten(2)


class GptBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(768), nn.LayerNorm(768)
        self.qkv, self.out = nn.Linear(768, 2304), nn.Linear(768, 768)
        self.up, self.down = nn.Linear(768, 3072), nn.Linear(3072, 768)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (split_heads(t, 12) for t in self.qkv(self.norm1(x)).split(768, 2))
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(join_heads(mixed))
        return x + self.down(F.gelu(self.up(self.norm2(x)), approximate="tanh"))


class Gpt2(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(50257, 768), nn.Embedding(1024, 768)
        self.blocks = nn.Sequential(*(GptBlock() for _ in range(12)))
        self.norm = nn.LayerNorm(768)

    def forward(self, tokens: Tensor) -> Tensor:
        places = torch.arange(tokens.shape[1], device=tokens.device)
        x = self.blocks(self.words(tokens) + self.places(places))
        return F.linear(self.norm(x), self.words.weight)


class BertLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.q, self.k, self.v, self.out = (nn.Linear(768, 768) for _ in range(4))
        self.norm1, self.norm2 = nn.LayerNorm(768, 1e-12), nn.LayerNorm(768, 1e-12)
        self.up, self.down = nn.Linear(768, 3072), nn.Linear(3072, 768)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (split_heads(layer(x), 12) for layer in (self.q, self.k, self.v))
        mixed = F.scaled_dot_product_attention(q, k, v)
        x = self.norm1(x + self.out(join_heads(mixed)))
        return self.norm2(x + self.down(F.gelu(self.up(x))))


class Bert(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(30522, 768), nn.Embedding(512, 768)
        self.segments, self.norm = nn.Embedding(2, 768), nn.LayerNorm(768, 1e-12)
        self.layers = nn.Sequential(*(BertLayer() for _ in range(12)))
        self.pool = nn.Linear(768, 768)

    def forward(self, tokens: Tensor, segments: Tensor) -> tuple[Tensor, Tensor]:
        places = torch.arange(tokens.shape[1], device=tokens.device)
        x = self.words(tokens) + self.segments(segments) + self.places(places)
        x = self.layers(self.norm(x))
        return x, self.pool(x[:, 0]).tanh()


def conv_norm(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Module:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.narrow = conv_norm(inputs, width, 1)
        self.middle = conv_norm(width, width, 3, stride)
        self.widen = conv_norm(width, 4 * width, 1)
        fits = inputs == 4 * width
        self.skip = nn.Identity() if fits else conv_norm(inputs, 4 * width, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        inner = self.middle(self.narrow(x).relu()).relu()
        return (self.widen(inner) + self.skip(x)).relu()


def resnet50() -> nn.Module:
    layers = [conv_norm(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    inputs = 64
    for width, count in (64, 3), (128, 4), (256, 6), (512, 3):
        for number in range(count):
            stride = 2 if number == 0 and width > 64 else 1
            layers.append(Bottleneck(inputs, width, stride))
            inputs = 4 * width
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, 1000)
    return nn.Sequential(*layers, *head)


class RmsNorm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(4096))

    def forward(self, x: Tensor) -> Tensor:
        wide = x.float()
        scale = torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)
        return self.weight * (wide * scale).to(x.dtype)


class LlamaBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = RmsNorm(), RmsNorm()
        self.q, self.k, self.v, self.out = (
            nn.Linear(4096, 4096, False) for _ in range(4)
        )
        self.gate, self.up = (nn.Linear(4096, 11008, False) for _ in range(2))
        self.down = nn.Linear(11008, 4096, False)
        rates = 1e4 ** (-torch.arange(0, 128, 2) / 128)
        angles = torch.outer(torch.arange(2048.0), rates).repeat(1, 2)
        self.cos, self.sin = nn.Buffer(angles.cos()), nn.Buffer(angles.sin())

    def rotate(self, x: Tensor) -> Tensor:
        low, high = x.chunk(2, -1)
        return x * self.cos + torch.cat([-high, low], -1) * self.sin

    def forward(self, x: Tensor) -> Tensor:
        h = self.norm1(x)
        q, k, v = (split_heads(layer(h), 32) for layer in (self.q, self.k, self.v))
        mixed = F.scaled_dot_product_attention(
            self.rotate(q), self.rotate(k), v, is_causal=True
        )
        x = x + self.out(join_heads(mixed))
        h = self.norm2(x)
        return x + self.down(F.silu(self.gate(h)) * self.up(h))


class Network(NamedTuple):
    make_module: Callable[[], nn.Module]
    make_inputs: Callable[[], list[Tensor]]
    dtype: torch.dtype

    def build(self) -> tuple[nn.Module, list[Tensor]]:
        """Weights that keep the activations near 1, with no norm that is the identity."""
        torch.manual_seed(0)
        module = self.make_module().eval().requires_grad_(False)
        for name, tensor in module.state_dict().items():
            if name.endswith(("words.weight", "places.weight", "segments.weight")):
                tensor.mul_(0.05)
            elif tensor.ndim == 4:
                tensor.mul_(2)
            elif tensor.ndim == 1 and name.endswith(("weight", "running_var")):
                tensor.uniform_(0.7, 1.3)
            elif tensor.ndim == 1:
                tensor.uniform_(-0.1, 0.1)
        inputs = self.make_inputs()
        inputs = [x.to(self.dtype) if x.is_floating_point() else x for x in inputs]
        return module.to(self.dtype), inputs


NETWORKS = {
    "gpt2": Network(Gpt2, lambda: [torch.randint(50257, (8, 1024))], torch.float16),
    "bert": Network(
        Bert, lambda: [torch.randint(n, (16, 512)) for n in (30522, 2)], torch.float16
    ),
    "resnet50": Network(
        resnet50, lambda: [torch.randn(64, 3, 224, 224)], torch.float16
    ),
    "llama": Network(LlamaBlock, lambda: [torch.randn(4, 2048, 4096)], torch.bfloat16),
}

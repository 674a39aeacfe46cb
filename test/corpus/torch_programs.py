"""PyTorch programs, which torch-mlir lowers to linalg directly or to TOSA."""

import torch
import torch.nn.functional as F
from torch import nn, randint, randn
from torch.export import Dim

from .front_ends import from_torch, through_tosa


class Layers(nn.Module):
    """`body` takes this module, whose attributes are the `layers`, and then the arguments."""

    def __init__(self, body, **layers):
        super().__init__()
        self.body = body
        for name, layer in layers.items():
            setattr(self, name, layer)

    def forward(self, *arguments):
        return self.body(self, *arguments)


def batch_norm(channels):
    """A new one would be the identity."""
    layer = nn.BatchNorm2d(channels)
    for values in layer.weight, layer.running_var:
        nn.init.uniform_(values, 0.5, 1.5)
    for values in layer.bias, layer.running_mean:
        nn.init.normal_(values, std=0.3)
    return layer


def conv_norm(inputs, outputs, size, **options):
    conv = nn.Conv2d(inputs, outputs, size, padding=size // 2, bias=False, **options)
    return nn.Sequential(conv, batch_norm(outputs))


def split_heads(x, heads):
    return x.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(x):
    return x.transpose(1, 2).flatten(2)


def gpt_block(width, heads):
    def body(m, x):
        q, k, v = (split_heads(t, heads) for t in m.qkv(m.norm1(x)).split(width, 2))
        scores = q @ k.transpose(-1, -2) * (width // heads) ** -0.5
        seen = torch.ones(x.shape[1], x.shape[1], dtype=torch.bool).tril()
        x = x + m.out(join_heads(scores.masked_fill(~seen, -torch.inf).softmax(-1) @ v))
        return x + m.down(F.gelu(m.up(m.norm2(x)), approximate="tanh"))

    return Layers(
        body,
        norm1=nn.LayerNorm(width),
        qkv=nn.Linear(width, 3 * width),
        out=nn.Linear(width, width),
        norm2=nn.LayerNorm(width),
        up=nn.Linear(width, 2 * width),
        down=nn.Linear(2 * width, width),
    )


def rms_norm(x, weight):
    wide = x.float()
    return (wide * (wide.pow(2).mean(-1, True) + 1e-6).rsqrt()).to(x.dtype) * weight


def rotate(x):
    length, size = x.shape[-2:]
    rates = 1e4 ** (-torch.arange(0, size, 2).float() / size)
    angles = torch.outer(torch.arange(length).float(), rates).repeat(1, 2)
    low, high = x.chunk(2, -1)
    turned = torch.cat([-high, low], -1)
    return x * angles.cos().to(x.dtype) + turned * angles.sin().to(x.dtype)


def llama(width):
    def body(m, x):
        h = rms_norm(x, m.scale1)
        q, k = rotate(split_heads(m.q(h), 4)), rotate(split_heads(m.k(h), 2))
        k, v = (t.repeat_interleave(2, 1) for t in (k, split_heads(m.v(h), 2)))
        x = x + m.o(join_heads(F.scaled_dot_product_attention(q, k, v, is_causal=True)))
        h = rms_norm(x, m.scale2)
        return x + m.down(F.silu(m.gate(h)) * m.up(h))

    outputs = {"q": width, "k": width // 2, "v": width // 2, "o": width}
    outputs |= {"gate": 96, "up": 96}
    return Layers(
        body,
        **{name: nn.Linear(width, size, False) for name, size in outputs.items()},
        down=nn.Linear(96, width, False),
        scale1=nn.Parameter(torch.rand(width) + 0.5),
        scale2=nn.Parameter(torch.rand(width) + 0.5),
    )


# Dense layers


@from_torch
@through_tosa
def mlp():
    layers = nn.Linear(20, 48), nn.ReLU(), nn.Linear(48, 33), nn.Tanh()
    return nn.Sequential(*layers, nn.Linear(33, 10)), [randn(7, 20)]


@from_torch
def mlp_f16():
    model = nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.Linear(128, 64))
    return model.half(), [randn(2, 40, 64).half()]


@from_torch
def mlp_dynamic_batch():
    model = nn.Sequential(
        nn.Linear(24, 40), nn.SiLU(), nn.Linear(40, 9), nn.Softmax(-1)
    )
    return model, [randn(13, 24)], [{0: Dim("batch")}]


@from_torch
def matmul_dynamic():
    m, k, n = Dim("m"), Dim("k"), Dim("n")
    arguments = [randn(19, 27).half(), randn(27, 21).half(), randn(21).half()]
    return (
        lambda a, b, c: (a @ b + c).relu(),
        arguments,
        [{0: m, 1: k}, {0: k, 1: n}, {0: n}],
    )


@from_torch
@through_tosa
def swiglu():
    def body(m, x):
        gate, up = m.both(x).chunk(2, -1)
        return m.down(F.silu(gate) * up)

    return Layers(body, both=nn.Linear(32, 96), down=nn.Linear(48, 32)), [randn(9, 32)]


@from_torch
def mixture_of_experts():
    def body(x, router, experts):
        weights = (x @ router).softmax(-1)
        chosen = weights.argmax(-1)
        return torch.einsum("ti,tio->to", x, experts[chosen]) * weights.amax(-1, True)

    return body, [randn(10, 16), randn(16, 4), randn(4, 16, 12)]


# Transformers


@from_torch
@through_tosa
def attention():
    def body(q, k, v):
        return (q @ k.transpose(-1, -2) / 4).softmax(-1) @ v

    return body, [randn(2, 2, 20, 16), randn(2, 2, 28, 16), randn(2, 2, 28, 16)]


@from_torch
def causal_attention_f16():
    def body(q, k, v):
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)

    return body, [randn(1, 2, 160, 64).half() for _ in range(3)]


@from_torch
def attention_dynamic_length():
    def body(q, k, v):
        return (q @ k.transpose(-1, -2) / 4).softmax(-1) @ v

    keys = Dim("keys")
    arguments = [randn(2, 11, 16), randn(2, 23, 16), randn(2, 23, 16)]
    return body, arguments, [{1: Dim("queries")}, {1: keys}, {1: keys}]


@from_torch
@through_tosa
def gpt_layer():
    return gpt_block(32, 2), [randn(2, 12, 32)]


@from_torch
def gpt_f16():
    def body(m, tokens):
        x = m.words(tokens) + m.places(torch.arange(tokens.shape[1]))
        return m.norm(m.blocks(x)) @ m.words.weight.T

    model = Layers(
        body,
        words=nn.Embedding(101, 64),
        places=nn.Embedding(32, 64),
        blocks=nn.Sequential(gpt_block(64, 2), gpt_block(64, 2)),
        norm=nn.LayerNorm(64),
    )
    return model.half(), [randint(101, (2, 24))]


@from_torch
def encoder_layer():
    layer = nn.TransformerEncoderLayer(32, 4, 48, activation="gelu", batch_first=True)
    return layer, [randn(2, 10, 32)]


@from_torch
def bert_masked():
    def body(m, tokens, mask):
        x = m.norm(m.words(tokens))
        q, k, v = (split_heads(layer(x), 2) for layer in (m.q, m.k, m.v))
        bias = (1.0 - mask[:, None, None, :].float()) * -1e9
        x = m.norm(x + join_heads(F.scaled_dot_product_attention(q, k, v, bias)))
        return x, m.pool(x[:, 0]).tanh()

    linears = {name: nn.Linear(32, 32) for name in ("q", "k", "v", "pool")}
    model = Layers(body, words=nn.Embedding(50, 32), norm=nn.LayerNorm(32), **linears)
    mask = torch.arange(14) < torch.tensor([[14], [9]])
    return model, [randint(50, (2, 14)), mask.long()]


@from_torch
def llama_block():
    return llama(32), [randn(2, 10, 32)]


@from_torch
def llama_block_bf16():
    return llama(64).bfloat16(), [randn(1, 32, 64).bfloat16()]


@from_torch
def cached_decode_step():
    def body(q, k, v, keys, values):
        keys, values = torch.cat([keys, k], 2), torch.cat([values, v], 2)
        return F.scaled_dot_product_attention(q, keys, values), keys, values

    return body, [randn(2, 2, length, 16) for length in (1, 1, 1, 18, 18)]


@from_torch
def vision_transformer():
    def body(m, image):
        x = m.patches(image).flatten(2).transpose(1, 2)
        x = torch.cat([m.first.expand(x.shape[0], -1, -1), x], 1)
        return m.head(m.block(x)[:, 0])

    model = Layers(
        body,
        patches=nn.Conv2d(3, 32, 4, stride=4),
        first=nn.Parameter(randn(1, 1, 32)),
        block=gpt_block(32, 2),
        head=nn.Linear(32, 5),
    )
    return model, [randn(2, 3, 12, 12)]


# Embeddings, losses and training


@from_torch
def embedding_mean():
    def body(m, tokens):
        present = (tokens != 0).unsqueeze(-1)
        return (m.table(tokens) * present).sum(1) / present.sum(1).clamp(min=1)

    return Layers(body, table=nn.Embedding(9, 20)), [randint(9, (5, 11))]


@from_torch
def cross_entropy():
    labels = randint(37, (12,))
    labels[3] = -100
    return F.cross_entropy, [randn(12, 37), labels]


@from_torch
def regression_losses():
    def body(x, y):
        binary = F.binary_cross_entropy_with_logits(x, y.sigmoid())
        return F.mse_loss(x, y), F.l1_loss(x, y), binary

    return body, [randn(30, 17), randn(30, 17)]


@from_torch
def contrastive_loss():
    def body(a, b):
        scores = F.normalize(a) @ F.normalize(b).T * 10
        both = scores.log_softmax(0) + scores.log_softmax(1)
        return -both.diagonal().mean(), scores.argmax(1)

    return body, [randn(12, 24), randn(12, 24)]


@from_torch
def training_step():
    def body(x, y, w1, w2):
        hidden = (x @ w1).relu()
        error = hidden @ w2 - y
        back = error @ w2.T * (hidden > 0)
        return (
            (error * error).mean(),
            w1 - 0.01 * x.T @ back,
            w2 - 0.01 * hidden.T @ error,
        )

    return body, [randn(24, 10), randn(24, 3), randn(10, 20), randn(20, 3)]


# Convolutions


@from_torch
@through_tosa
def residual_block():
    def body(m, x):
        return (m.second(m.first(x).relu()) + m.skip(x)).relu()

    model = Layers(
        body,
        first=conv_norm(4, 8, 3, stride=2),
        second=conv_norm(8, 8, 3),
        skip=conv_norm(4, 8, 1, stride=2),
    )
    return model, [randn(2, 4, 11, 11)]


@from_torch
def resnet_f16():
    def body(m, x):
        x = F.max_pool2d(m.stem(x).relu(), 3, 2, 1)
        x = (m.widen(m.middle(m.narrow(x).relu()).relu()) + x).relu()
        return m.head(F.adaptive_avg_pool2d(x, 1).flatten(1))

    model = Layers(
        body,
        stem=conv_norm(3, 32, 7, stride=2),
        narrow=conv_norm(32, 16, 1),
        middle=conv_norm(16, 16, 3),
        widen=conv_norm(16, 32, 1),
        head=nn.Linear(32, 10),
    )
    return model.half(), [randn(2, 3, 24, 24).half()]


@from_torch
@through_tosa
def lenet():
    features = nn.Conv2d(1, 4, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(4, 6, 3)
    head = nn.AvgPool2d(2), nn.Flatten(), nn.Linear(24, 10), nn.LogSoftmax(1)
    return nn.Sequential(*features, *head), [randn(2, 1, 16, 16)]


@from_torch
@through_tosa
def inverted_residual():
    def body(m, x):
        h = F.relu6(m.depthwise(F.hardswish(m.widen(x))))
        return x + m.narrow(h * m.excite(h.mean((2, 3), True)).sigmoid())

    model = Layers(
        body,
        widen=conv_norm(4, 12, 1),
        depthwise=conv_norm(12, 12, 3, groups=12),
        excite=nn.Conv2d(12, 12, 1),
        narrow=conv_norm(12, 4, 1),
    )
    return model, [randn(2, 4, 7, 7)]


@from_torch
def grouped_dilated_conv():
    conv = nn.Conv2d(8, 12, 3, stride=(2, 1), padding=(1, 2), dilation=2, groups=2)
    return nn.Sequential(conv, nn.GroupNorm(3, 12), nn.ELU()), [randn(2, 8, 11, 9)]


@from_torch
def causal_conv1d():
    def body(m, x):
        value, gate = m.conv(F.pad(x, (4, 0))).chunk(2, 1)
        return x + value.tanh() * gate.sigmoid()

    return Layers(body, conv=nn.Conv1d(6, 12, 3, dilation=2)), [randn(2, 6, 25)]


@from_torch
def unet():
    def body(m, x):
        fine = m.down(x).relu()
        coarse = m.up(F.max_pool2d(fine, 2))
        return m.out(torch.cat([fine, coarse], 1))

    model = Layers(
        body,
        down=nn.Conv2d(2, 4, 3, padding=1),
        up=nn.ConvTranspose2d(4, 3, 2, stride=2),
        out=nn.Conv2d(7, 2, 1),
    )
    return model, [randn(1, 2, 10, 10)]


@from_torch
def upsampling():
    def body(x):
        smooth = F.interpolate(x, scale_factor=2, mode="bilinear")
        return smooth, F.interpolate(x, scale_factor=2), F.pixel_shuffle(x, 2)

    return body, [randn(1, 4, 5, 6)]


@from_torch
def conv_dynamic_batch():
    layers = conv_norm(3, 6, 3), nn.ReLU(), nn.AvgPool2d(3, 2, 1), nn.Flatten()
    return nn.Sequential(*layers), [randn(3, 3, 8, 8)], [{0: Dim("batch")}]


# Recurrences, indexing and reductions


@from_torch
def lstm_cells():
    def body(m, x):
        state = None
        for step in x:
            state = m.cell(step, state)
        return state

    return Layers(body, cell=nn.LSTMCell(10, 12)), [randn(3, 4, 10)]


@from_torch
@through_tosa
def slices_and_pads():
    def body(x, y):
        joined = torch.cat([x[:, 1::2], F.pad(y, (1, 2), value=0.5)], 1)
        return joined.permute(2, 0, 1).reshape(9, -1), x[1, :, 2:5] * 2

    return body, [randn(3, 8, 9), randn(3, 2, 6)]


@from_torch
def slice_assignment():
    def body(x, y):
        x = x.clone()
        x[2:5, ::3] = y
        x[:, 1] += 1
        return x.flip(0).roll(2, 1)

    return body, [randn(8, 12), randn(3, 4)]


@from_torch
def gathers():
    def body(x, rows, columns):
        return x.gather(1, columns), x.index_select(0, rows), x[rows, rows]

    return body, [randn(9, 14), randint(9, (6,)), randint(14, (9, 4))]


@from_torch
def statistics():
    def body(x):
        values, places = x.max(1)
        return values, places, x.var(0), x.argmin(), (x > 2).any(1), x.logsumexp(1)

    return body, [randn(21, 70)]


@from_torch
def long_sum():
    return lambda x, y: ((x * y).sum(), x.abs().amax()), [randn(70001), randn(70001)]


@from_torch
def integers():
    def body(a, b):
        mixed = torch.where(a > b, a // b, a % b) ^ (a & 12)
        return mixed, mixed.sum(0), (a.float() / b).to(torch.int8), a == b

    return body, [randint(-99, 99, (6, 35)).int(), randint(1, 9, (6, 35)).int()]


@from_torch
@through_tosa
def norms():
    def body(m, x):
        return m.layer(x), rms_norm(x, m.scale), x.softmax(1)

    model = Layers(body, layer=nn.LayerNorm(50), scale=nn.Parameter(randn(50)))
    return model, [randn(3, 6, 50)]


# Other architectures


@from_torch
def gru():
    return nn.GRU(7, 12, batch_first=True, bidirectional=True), [randn(2, 3, 7)]


@from_torch
def decoder_layer():
    layer = nn.TransformerDecoderLayer(16, 2, 24, batch_first=True, norm_first=True)
    return layer, [randn(2, 7, 16), randn(2, 11, 16)]


@from_torch
def window_attention():
    def body(m, x):
        shifted = x.roll((-2, -2), (1, 2)).view(1, 2, 4, 2, 4, 16)
        windows = shifted.permute(0, 1, 3, 2, 4, 5).reshape(4, 16, 16)
        q, k, v = m.qkv(windows).view(4, 16, 3, 2, 8).permute(2, 0, 3, 1, 4)
        places = torch.arange(16)
        bias = m.table[places[:, None] - places + 15].permute(2, 0, 1)
        return join_heads((q @ k.mT + bias).softmax(-1) @ v)

    model = Layers(body, qkv=nn.Linear(16, 48), table=nn.Parameter(randn(31, 2)))
    return model, [randn(1, 8, 8, 16)]


@from_torch
@through_tosa
def mixer():
    def body(m, x):
        x = x + m.tokens(m.norm(x).transpose(1, 2)).transpose(1, 2)
        return (x + m.channels(m.norm(x))).mean(1)

    def block(size):
        return nn.Sequential(nn.Linear(size, 20), nn.GELU(), nn.Linear(20, size))

    model = Layers(body, norm=nn.LayerNorm(14), tokens=block(9), channels=block(14))
    return model, [randn(3, 9, 14)]


@from_torch
def convnext_block():
    def body(m, x):
        h = m.norm(m.depthwise(x).permute(0, 2, 3, 1))
        return x + m.down(F.gelu(m.up(h))).permute(0, 3, 1, 2)

    model = Layers(
        body,
        depthwise=nn.Conv2d(16, 16, 7, padding=3, groups=16),
        norm=nn.LayerNorm(16),
        up=nn.Linear(16, 32),
        down=nn.Linear(32, 16),
    )
    return model.bfloat16(), [randn(2, 16, 6, 6).bfloat16()]


@from_torch
def video_network():
    layers = nn.Conv3d(2, 5, 3, padding=1), nn.LeakyReLU(0.1), nn.MaxPool3d(2)
    return nn.Sequential(*layers), [randn(1, 2, 4, 6, 6)]


@from_torch
def style_transfer():
    up = nn.ConvTranspose2d(4, 3, 3, stride=2, padding=1, output_padding=1)
    layers = nn.ReflectionPad2d(1), nn.Conv2d(3, 4, 3, 2), nn.InstanceNorm2d(4)
    return nn.Sequential(*layers, nn.PReLU(4), up), [randn(2, 3, 8, 10)]


@from_torch
def graph_convolution():
    def body(m, x, sources, targets):
        summed = torch.zeros_like(x).index_add(0, targets, m.message(x)[sources])
        return (summed + x).relu()

    edges = [randint(11, (30,)) for _ in range(2)]
    return Layers(body, message=nn.Linear(6, 6)), [randn(11, 6), *edges]


@from_torch
def nucleus_sampling():
    def body(logits):
        values, places = logits.softmax(-1).topk(6)
        return values * (values.cumsum(-1) < 0.5), places

    return body, [randn(4, 45)]


@from_torch
def box_overlaps():
    def body(a, b):
        low = torch.maximum(a[:, None, :2], b[:, :2])
        high = torch.minimum(a[:, None, :2] + a[:, None, 2:], b[:, :2] + b[:, 2:])
        shared = (high - low).clamp(min=0).prod(-1)
        return shared / (a[:, 2:].prod(-1)[:, None] + b[:, 2:].prod(-1) - shared)

    return body, [torch.rand(13, 4), torch.rand(9, 4)]


@from_torch
def quantised_linear():
    def body(x, packed, scales):
        weights = torch.stack([packed & 15, packed >> 4], -1).view(24, 2, 32).half() - 8
        return F.linear(x, (weights * scales).view(24, 64))

    packed = randint(128, (24, 32), dtype=torch.int8)
    return body, [randn(5, 64).half(), packed, torch.rand(24, 2, 1).half()]


@from_torch
def gpt_dynamic():
    sizes = ({0: Dim("batch", max=64)},)
    return gpt_block(16, 2), [randn(3, 9, 16)], [sizes]


@from_torch
def feature_pyramid():
    def body(m, fine, coarse):
        top = F.interpolate(m.lateral(coarse), scale_factor=2)
        return m.smooth(fine + top).sigmoid(), F.adaptive_avg_pool2d(coarse, 1)

    smooth = nn.Conv2d(4, 3, 3, padding=1)
    model = Layers(body, lateral=nn.Conv2d(6, 4, 1), smooth=smooth)
    return model, [randn(1, 4, 8, 8), randn(1, 6, 4, 4)]


@through_tosa
def embedding_classifier():
    def body(m, tokens):
        scores = m.head(m.table(tokens).amax(1))
        return scores, scores.argmax(1)

    model = Layers(body, table=nn.Embedding(20, 8), head=nn.Linear(8, 5))
    return model, [randint(20, (6, 7))]


# Less usual ops and sizes


@from_torch
def ceiling_pools():
    def body(x):
        average = F.avg_pool2d(x, 3, 2, 1, ceil_mode=True, count_include_pad=False)
        largest, places = F.max_pool2d(x, 2, return_indices=True)
        return average, largest, places, F.adaptive_avg_pool2d(x, (3, 4))

    return body, [randn(2, 3, 8, 10)]


@from_torch
def spatial_transformer():
    def body(x, grid):
        return F.grid_sample(x, grid.tanh(), align_corners=False)

    return body, [randn(2, 3, 6, 7), randn(2, 5, 4, 2)]


@from_torch
def scatter_updates():
    def body(x, places, values):
        rows = x.index_put((places[:, 0],), values.sum(1, True), accumulate=True)
        return rows, x[:5].scatter_add(1, places, values), F.one_hot(places, 8)

    return body, [randn(8, 9), randint(8, (5, 4)), randn(5, 4)]


@from_torch
def sorted_rows():
    def body(x):
        values, places = x.sort(1, descending=True)
        return values, places, x.cumsum(0), x.sigmoid().cumprod(1)

    return body, [randn(6, 19)]


@from_torch
def linear_attention():
    def body(q, k, v):
        q, k = F.elu(q) + 1, F.elu(k) + 1
        scale = torch.einsum("bhtd,bhd->bht", q, k.sum(2))
        return torch.einsum("bhtd,bhsd,bhse->bhte", q, k, v) / scale[..., None]

    return body, [randn(2, 2, 13, 8) for _ in range(3)]


@from_torch
def capped_sliding_attention():
    def body(q, k, v):
        gap = torch.arange(70)[:, None] - torch.arange(70)
        scores = (q @ k.mT / 40).tanh() * 8 - 0.125 * gap.to(q.dtype)
        weights = (
            scores.masked_fill((gap < 0) | (gap > 9), -torch.inf).float().softmax(-1)
        )
        return weights.to(v.dtype) @ v, weights[:, 0]

    return body, [randn(2, 3, 70, 24).half() for _ in range(3)]


@from_torch
def masked_attention_dynamic():
    def body(q, k, v, seen):
        return F.scaled_dot_product_attention(q, k, v, seen)

    batch, keys = Dim("batch"), Dim("keys")
    seen = torch.rand(3, 1, 5, 37) < 0.7
    tensors = [randn(3, 2, length, 32).half() for length in (5, 37, 37)]
    sizes = [{0: batch}, {0: batch, 2: keys}, {0: batch, 2: keys}, {0: batch, 3: keys}]
    return body, [*tensors, seen], sizes


@from_torch
def dynamic_concatenation():
    def body(a, b):
        joined = torch.cat([a, b * 2])
        return F.pad(joined[1:], (0, 0, 2, 1)).flatten(), joined.mean(0), a[-1]

    return body, [randn(5, 6), randn(8, 6)], [{0: Dim.AUTO}, {0: Dim.AUTO}]


@from_torch
def dynamic_image():
    layers = nn.Conv2d(2, 4, 3, 2, 1), nn.ReLU(), nn.Conv2d(4, 3, 1)
    return nn.Sequential(*layers), [randn(2, 2, 9, 14)], [{2: Dim.AUTO, 3: Dim.AUTO}]


@from_torch
def double_precision():
    def body(a, x):
        return (a @ x).erf().softmax(0), a.pow(3).sum(), torch.atan2(a, a.T.flip(0))

    return body, [randn(17, 17).double(), randn(17).double()]


@from_torch
def deep_thin_matmul():
    def body(a, b, c):
        return a @ b, (a.T @ c).relu(), torch.addmm(c[:, :2], a, b, beta=0.5, alpha=2)

    return body, [
        randn(3, 2500).bfloat16(),
        randn(2500, 2).bfloat16(),
        randn(3, 5).bfloat16(),
    ]


@from_torch
def batch_statistics():
    def body(x, weight):
        normal = F.batch_norm(x, None, None, weight, training=True)
        return F.mish(normal), x.std((0, 2)), F.softplus(x).norm(p=1, dim=(1, 3))

    return body, [randn(4, 5, 3, 6), randn(5)]


@from_torch
def shuffled_channels():
    def body(m, x):
        x = m.grouped(x).view(2, 3, 4, 5, 5).transpose(1, 2).reshape(2, 12, 5, 5)
        return m.up(F.pad(x, (1, 1, 1, 1), "replicate")), x.unfold(3, 3, 2)

    up = nn.ConvTranspose2d(12, 6, 2, 2, groups=3)
    return Layers(body, grouped=nn.Conv2d(6, 12, 1, groups=3), up=up), [
        randn(2, 6, 5, 5)
    ]


@from_torch
def half_conv_network():
    layers = conv_norm(8, 16, 3, dilation=2), nn.Hardtanh(), nn.AvgPool2d(3, 2, 1)
    return nn.Sequential(*layers, nn.ConvTranspose2d(16, 8, 2)).half(), [
        randn(1, 8, 9, 9).half()
    ]


@through_tosa
def masks_and_clamps():
    def body(x, y):
        chosen = torch.where((x > 0) & (y < 1), x.floor(), y.abs().log())
        return chosen.clamp(-2, 2).amin(1), (x > y).sum(0), x.flip(1).repeat(2, 1)

    return body, [randn(7, 12), randn(12)]

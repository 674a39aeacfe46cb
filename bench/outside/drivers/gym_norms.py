"""TileGym's norms and softmaxes, for 8,192 tokens. Few of them have a backward pass."""

from . import Checks, Tensor, driver
from .gym import model, op, unsloth
from .inputs import backward, normal, trained
from .norms import EPSILON, TOKENS, rms_reference


def rows(count: int, width: int) -> list[Tensor]:
    return [normal(TOKENS, width) for _ in range(count)]


def affine(width: int) -> tuple[Tensor, Tensor, float]:
    return normal(width), normal(width), EPSILON


def rms(width: int, mode: str) -> Checks:
    x, weight = trained(TOKENS, width), trained(width)
    y = op("rms_norm").rms_norm(x, None, weight, EPSILON, mode=mode)
    backward(y)
    return [(y, lambda: rms_reference(x, weight, 0))]


def layer(*shape: int) -> None:
    """Over the second axis, which for an image is its channels."""
    op("layer_norm").layer_norm(normal(*shape), 1, 2, *affine(shape[1]))


def older_layer(name: str) -> None:
    getattr(op("layer_norm_legacy"), name)(normal(TOKENS, 4096), None, *affine(4096))


def unsloth_rms(width: int, gemma: bool) -> None:
    function = unsloth("rms_layernorm").rms_layernorm
    backward(function(trained(TOKENS, width), normal(width), EPSILON, gemma))


def unsloth_layer() -> None:
    backward(unsloth("layernorm").layernorm(trained(TOKENS, 4096), *affine(4096)))


def with_residual(family: str, name: str, width: int) -> None:
    model(family, name)(*rows(2, width), normal(width), EPSILON)


def queries_and_keys(family: str, width: int) -> None:
    weights = normal(width), normal(width)
    model(family, "dual_rms_norm")(*rows(2, width), *weights, EPSILON)


def gated() -> None:
    x, gate = (normal(TOKENS, 32, 128) for _ in range(2))
    model("qwen3_5", "rms_norm_gated")(x, gate, normal(128), EPSILON)


def softmax(count: int, width: int, *switches: str) -> Checks:
    x = normal(count, width)
    y = op("softmax").softmax(x, **dict.fromkeys(switches, True))
    return [(y, lambda: x.float().softmax(-1))]


DRIVERS = [
    driver("gym-rms-persistent", rms, 4096, "static_persistent"),
    driver("gym-rms-cached", rms, 5120, "multi_wave_cached"),
    driver("gym-rms-reload", rms, 4096, "multi_wave_reload"),
    driver("gym-layer", layer, TOKENS, 4096),
    driver("gym-layer-image", layer, 32, 256, 64, 64),
    driver("gym-layer-legacy", older_layer, "layer_norm_legacy"),
    driver(
        "gym-layer-persistent",
        older_layer,
        "persistent_layer_norm",
        BLOCK_N=4,
        num_worker_warps=8,
    ),
    driver("gym-unsloth-rms", unsloth_rms, 4096, False, occupancy=4),
    driver("gym-unsloth-rms-gemma", unsloth_rms, 3584, True, occupancy=4),
    driver("gym-unsloth-layer", unsloth_layer, occupancy=4),
    driver("gym-olmo-rms-add", with_residual, "olmo3", "rms_norm_residual_add", 4096),
    driver("gym-olmoe-add-rms", with_residual, "olmoe", "residual_add_rms_norm", 2048),
    driver("gym-qwen-add-rms", with_residual, "qwen3_5", "residual_add_rms_norm", 5120),
    driver("gym-olmo-qk-rms", queries_and_keys, "olmo3", 4096),
    driver("gym-olmoe-qk-rms", queries_and_keys, "olmoe", 2048),
    driver("gym-qwen-gated-rms", gated),
    driver("gym-softmax", softmax, TOKENS, 4096),
    driver("gym-softmax-tiles", softmax, TOKENS, 4096, "use_tma", occupancy=4),
    driver("gym-softmax-cached", softmax, TOKENS, 5000, "use_multi_wave"),
    driver("gym-softmax-chunked", softmax, 1024, 128256, "use_chunked"),
]

"""TileGym's activations, gates and rotations, and its four residual streams."""

from torch.nn import functional

from . import Checks, Tensor, driver
from .gym import model, op, unsloth
from .inputs import BF16, backward, integers, normal, trained, uniform

TOKENS, STREAMS, HIDDEN, INNER = 4096, 4, 4096, 14336


def gelu() -> None:
    backward(op("activation.gelu").gelu(trained(TOKENS, INNER)))


def relu() -> None:
    op("activation.relu").relu(normal(TOKENS, INNER))


def dropout() -> None:
    op("dropout").dropout(normal(TOKENS, INNER), seed=1, p=0.1)


def geglu() -> None:
    backward(op("activation.geglu").geglu(trained(TOKENS, 2 * INNER), -1, "tanh"))


def swiglu() -> Checks:
    a, b = trained(TOKENS, INNER), trained(TOKENS, INNER)
    y = op("swiglu").swiglu(a, b)
    backward(y)
    return [(y, lambda: functional.silu(a.float()) * b)]


def joined_swiglu() -> None:
    backward(op("silu_and_mul").silu_and_mul(trained(TOKENS, 2 * INNER)))


def unsloth_gate(module: str, *names: str) -> None:
    """The names are of the forward function and of the backward one."""
    there, back = (getattr(unsloth(module), name) for name in names)
    gradient, a, b = (normal(1, TOKENS, INNER) for _ in range(3))
    there(a, b)
    back(gradient, a, b)


def qwen_gate(name: str, width: int) -> None:
    model("qwen3_5", name)(normal(TOKENS, width), normal(TOKENS, width))


def turns(*shape: int) -> list[Tensor]:
    angles = uniform(0, 6.28, *shape)
    return [angles.cos().to(BF16), angles.sin().to(BF16)]


def rope(heads: tuple[int, int], size: int, rotated: int) -> None:
    q, k = (trained(2, TOKENS, x, size).clone().transpose(1, 2) for x in heads)
    function, share = op("rope").apply_rope_base, rotated / size
    backward(*function(q, k, *turns(1, TOKENS, rotated), partial_rotary_factor=share))


def unsloth_rope() -> None:
    function = unsloth("rope_embedding").rope_embedding
    backward(function(trained(2, TOKENS, 32, 128), *turns(TOKENS, 128)))


def unsloth_rope_both() -> None:
    q, k = (trained(2, heads, TOKENS, 128) for heads in (32, 8))
    function = unsloth("rope_embedding").rope_embedding_qk
    backward(*function(q, k, *turns(TOKENS, 128), integers(0, TOKENS, 2, TOKENS)))


def streams() -> None:
    module, outputs = op("experimental.mhc"), STREAMS * (STREAMS + 2)
    x = normal(TOKENS, STREAMS * HIDDEN)
    weight, bias = normal(STREAMS * HIDDEN, outputs, deviation=0.01), normal(outputs)
    mixes, _ = module.mhc_gemm_rms_scale(x, weight, STREAMS, 0.5, 0.5, 0.5, bias)
    mixes = module.mhc_sinkhorn(mixes, STREAMS)
    module.mhc_apply_residual(x, normal(TOKENS, HIDDEN), mixes, STREAMS)


UNSLOTH_GATES = {
    "swiglu": ("swiglu", "swiglu_fg", "swiglu_bwd"),
    "geglu": ("geglu", "geglu_exact_forward", "geglu_exact_backward"),
    "geglu-tanh": ("geglu", "geglu_approx_forward", "geglu_approx_backward"),
}
DRIVERS = [
    driver("gym-gelu", gelu),
    driver("gym-relu", relu),
    driver("gym-dropout", dropout),
    driver("gym-geglu", geglu),
    driver("gym-swiglu", swiglu),
    driver("gym-swiglu-joined", joined_swiglu, occupancy=2),
    *(
        driver(f"gym-unsloth-{name}", unsloth_gate, *names, occupancy=8)
        for name, names in UNSLOTH_GATES.items()
    ),
    driver("gym-qwen-swiglu", qwen_gate, "silu_and_mul_separate", 12288),
    driver("gym-qwen-sigmoid", qwen_gate, "sigmoid_mul", 4096),
    driver("gym-rope", rope, (32, 8), 128, 128, occupancy=9),
    driver("gym-rope-partial", rope, (16, 4), 256, 64, occupancy=9),
    driver("gym-unsloth-rope", unsloth_rope, occupancy=8),
    driver("gym-unsloth-rope-qk", unsloth_rope_both, occupancy=8),
    driver("gym-mhc", streams, TILE_SIZE_M=128, TILE_SIZE_K=128, SPLIT_K=4),
]

"""cuDNN's linear attention, with the heads of Qwen3-Next and Kimi Linear.

Its plans need cuDNN's own library, so these make the buffers that a plan would.
"""

from typing import Any

import torch

from ..packages import load
from . import Tensor, driver
from .inputs import BF16, F32, normal, offsets, uniform, zeros

SEQUENCES, LENGTH, HEADS, SIZE, CHUNK = 4, 2048, 32, 128, 64
TOKENS = SEQUENCES * LENGTH
CHUNKS = TOKENS // CHUNK + SEQUENCES
WIDE, NARROW = (TOKENS, HEADS, SIZE), (TOKENS, HEADS)


def kernels(name: str) -> Any:
    common = load("cudnn.linear_attention.cutile.kernels.common")
    # These go to the CUDA runtime, or wrap a pointer with cuDNN's library.
    common.zero_fill = lambda buffer, stream: buffer.zero_()
    common.dummy = lambda dtype, _: zeros(16, dtype=torch.uint8).view(
        getattr(torch, dtype)
    )
    module = load(f"cudnn.linear_attention.cutile.kernels.{name}")
    common.current_device_id = module.current_device_id = lambda: 0
    module.device_attrs = lambda: (132, 9)
    return module


def buffers(*groups: tuple[str, tuple[int, ...], object]) -> dict[str, Tensor]:
    return {
        name: zeros(*shape, dtype=dtype)
        for names, shape, dtype in groups
        for name in names.split()
    }


def settings(key_heads: int, own: dict[str, Tensor]) -> dict[str, Any]:
    """The keyword arguments that both rules take, in both directions."""
    shared = buffers(
        ("table", (CHUNKS, 2), torch.int32),
        ("count", (1,), torch.int32),
        ("chunk_offsets", (SEQUENCES + 1,), torch.int32),
        ("q_norm k_norm", (TOKENS * key_heads, SIZE), BF16),
        ("q_rstd k_rstd", (TOKENS * key_heads,), F32),
        ("dq_l2 dk_l2", (TOKENS, key_heads, SIZE), BF16),
        ("state_checkpoints dstate", (CHUNKS, HEADS, SIZE, SIZE), BF16),
        ("w u v_new o dv2", WIDE, BF16),
        ("db beta_sig", NARROW, F32),
    )
    starts = offsets([LENGTH] * SEQUENCES)
    tables = shared["table"], shared["count"], shared["chunk_offsets"]
    kernels("common").build_chunk_table(
        *tables, starts, SEQUENCES, CHUNK, CHUNKS, stream=0
    )
    return {
        "use_qk_l2norm_in_kernel": True,
        "state_v_first": True,
        "cu_seqlens": starts,
        "chunk_indices": shared["table"],
        "bufs": shared | own,
    }


def gate(*bias_shape: int) -> dict[str, Any]:
    return {
        "use_gate_in_kernel": True,
        "A_log": uniform(-4, -3, HEADS),
        "dt_bias": uniform(-1, 0, *bias_shape),
    }


def gated_delta() -> None:
    module, key_heads = kernels("gdn"), HEADS // 2
    own = buffers(
        ("g_cum dg wy_dg dg_cum", NARROW, F32),
        ("dg_nk", (SIZE // 64, *NARROW), F32),
        ("A", (*NARROW, CHUNK), BF16),
        ("dv dw dq dk wy_dk wy_dv", WIDE, BF16),
        ("wy_dk_hred dq_hred dk_hred", (TOKENS, key_heads, SIZE), BF16),
    )
    q, k = (normal(TOKENS, key_heads, SIZE) for _ in range(2))
    inputs = q, k, normal(*WIDE), uniform(-0.1, 0, *NARROW), uniform(0, 1, *NARROW)
    common = settings(key_heads, own)
    module.chunk_gated_delta_rule(*inputs, **common, **gate(HEADS))
    module.chunk_gated_delta_rule_grad(*inputs, normal(*WIDE), **common)


def kimi_delta() -> None:
    module = kernels("kda")
    own = buffers(
        ("g_cum dq dk dg dq2 dk2 dg2 dg_cum", WIDE, F32),
        ("qg kg dv_dAv dv_dstate_u dq_cast dk_cast", WIDE, BF16),
        ("Aqk Akk", (*NARROW, CHUNK), BF16),
        ("dAqk dAkk", (*NARROW, CHUNK), F32),
        ("Akkd", (*NARROW, 32), F32),
        ("db2", (SIZE // 64, *NARROW), F32),
    )
    vectors = [normal(*WIDE) for _ in range(3)]
    inputs = *vectors, uniform(-0.1, 0, *WIDE), uniform(0, 1, *NARROW)
    common = settings(HEADS, own)
    safe = {"safe_gate": True, "lower_bound": -1.0, **gate(HEADS * SIZE)}
    module.chunk_kda(*inputs, **common, **safe, use_beta_sigmoid_in_kernel=True)
    module.chunk_kda_grad(*inputs, normal(*WIDE), **common)


DRIVERS = [
    driver("gdn", gated_delta, occupancy=2, num_worker_warps=4),
    driver("kda", kimi_delta, occupancy=2, num_worker_warps=4),
]

"""Every workload, in three sets that run apart.

Rates count each input and output once, or two operations for each multiply-add that is not masked.
Some library calls do other work than the kernel: for `expert` and `gated-mlp` PyTorch runs several
kernels, for `dequantising` it multiplies by bf16 weights made beforehand, and for
`attn-window-bias` it gets a dense mask, and so skips no steps.
"""

from . import (
    attention,
    backward,
    decode,
    experts,
    gemms,
    long_rows,
    quantised,
    rows,
    streaming,
    wordings,
)
from .workload import Workload

SETS = {
    "suite": (streaming, rows, gemms, attention),
    "wordings": (wordings,),
    "models": (backward, quantised, decode, experts, long_rows),
}


def workloads_of(name: str, small: bool = False) -> dict[str, Workload]:
    """By name. With `small`, the sizes are ones that a simulator can run."""
    return {x.name: x for family in SETS[name] for x in family.workloads(small)}


def all_workloads(small: bool = False) -> dict[str, Workload]:
    return {x.name: x for name in SETS for x in workloads_of(name, small).values()}

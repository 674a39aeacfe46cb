"""The kernel whose launches are timed on the host."""

import triton
import triton.language as tl


@triton.jit
def add(
    x: tl.tensor, y: tl.tensor, z: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr
) -> None:
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(
        z + at, tl.load(x + at, at < count) + tl.load(y + at, at < count), at < count
    )

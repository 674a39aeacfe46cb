"""Adds two vectors with cuTile Python, and checks the result against PyTorch."""

import cuda.tile as ct
import torch

TILE = 1024


@ct.kernel
def add_kernel(a: ct.Array, b: ct.Array, c: ct.Array, size: ct.Constant[int]) -> None:
    block = (ct.bid(0),)
    ct.store(c, block, ct.load(a, block, (size,)) + ct.load(b, block, (size,)))


def add(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    c = torch.full_like(a, torch.nan)
    grid = (ct.cdiv(len(a), TILE),)
    ct.launch(torch.cuda.current_stream(), grid, add_kernel, (a, b, c, TILE))
    return c


def main() -> None:
    for dtype in (torch.float32, torch.bfloat16):
        for length in (1 << 20, 100_003, 1):
            a, b = (torch.randn(length, dtype=dtype, device="cuda") for _ in range(2))
            torch.testing.assert_close(add(a, b), a + b, rtol=0, atol=0)
            print(f"vector add, {length} of {dtype}: ok")


if __name__ == "__main__":
    main()

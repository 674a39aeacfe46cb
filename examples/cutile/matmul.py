"""Multiplies matrices with cuTile Python, and checks the result against PyTorch."""

import cuda.tile as ct
import torch

TILE_M, TILE_N, TILE_K = 128, 128, 64


@ct.kernel
def matmul_kernel(a: ct.Array, b: ct.Array, c: ct.Array) -> None:
    row, column = ct.bid(0), ct.bid(1)
    total = ct.zeros((TILE_M, TILE_N), ct.float32)
    for step in range(ct.cdiv(a.shape[1], TILE_K)):
        lhs = ct.load(
            a, (row, step), (TILE_M, TILE_K), padding_mode=ct.PaddingMode.ZERO
        )
        rhs = ct.load(
            b, (step, column), (TILE_K, TILE_N), padding_mode=ct.PaddingMode.ZERO
        )
        total = ct.mma(lhs, rhs, total)
    ct.store(c, (row, column), total.astype(c.dtype))


def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    rows, columns = a.shape[0], b.shape[1]
    c = a.new_full((rows, columns), torch.nan)
    grid = (ct.cdiv(rows, TILE_M), ct.cdiv(columns, TILE_N))
    ct.launch(torch.cuda.current_stream(), grid, matmul_kernel, (a, b, c))
    return c


def main() -> None:
    for dtype in (torch.bfloat16, torch.float16):
        for m, n, k in ((1024, 1024, 1024), (1000, 520, 328), (131, 77, 203)):
            a = torch.randn(m, k, dtype=dtype, device="cuda")
            b = torch.randn(k, n, dtype=dtype, device="cuda")
            want = a.double() @ b.double()
            torch.testing.assert_close(
                matmul(a, b).double(), want, rtol=2**-7, atol=1e-2
            )
            print(f"matmul, {m} x {n} x {k} of {dtype}: ok")


if __name__ == "__main__":
    main()

"""Takes the softmax of each row with cuTile Python, and checks the result against PyTorch."""

import cuda.tile as ct
import torch


@ct.kernel
def softmax_kernel(x: ct.Array, y: ct.Array, width: ct.Constant[int]) -> None:
    index = (ct.bid(0), 0)
    row = ct.load(x, index, (1, width), padding_mode=ct.PaddingMode.NEG_INF)
    row = row.astype(ct.float32)
    weights = ct.exp(row - ct.max(row, axis=1, keepdims=True))
    result = weights / ct.sum(weights, axis=1, keepdims=True)
    ct.store(y, index, result.astype(y.dtype))


def softmax(x: torch.Tensor) -> torch.Tensor:
    y = torch.full_like(x, torch.nan)
    rows, columns = x.shape
    width = 1 << (columns - 1).bit_length()
    ct.launch(torch.cuda.current_stream(), (rows,), softmax_kernel, (x, y, width))
    return y


def main() -> None:
    for dtype, tolerance in ((torch.float32, 1e-5), (torch.bfloat16, 2**-7)):
        for shape in ((512, 4096), (77, 1001), (3, 5)):
            x = torch.randn(shape, dtype=dtype, device="cuda")
            want = torch.softmax(x.double(), dim=1)
            torch.testing.assert_close(
                softmax(x).double(), want, rtol=tolerance, atol=0
            )
            print(f"softmax, {shape} of {dtype}: ok")


if __name__ == "__main__":
    main()

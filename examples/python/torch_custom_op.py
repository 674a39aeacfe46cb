"""Registers a Tile kernel as a PyTorch custom op, with gradients, and uses it in torch.compile."""

from typing import Any

import torch
from builder_matmul import compile_for, get_grid
from tile_mlir import unpack


def align_rows(matrix: torch.Tensor) -> torch.Tensor:
    """The kernel assumes that rows are contiguous and start on 16-byte boundaries."""
    if (
        matrix.stride(1) == 1
        and matrix.stride(0) % 8 == 0
        and matrix.data_ptr() % 16 == 0
    ):
        return matrix
    return make_matrix(matrix, *matrix.shape).copy_(matrix)


def make_matrix(like: torch.Tensor, rows: int, columns: int) -> torch.Tensor:
    return like.new_empty_strided((rows, columns), ((columns + 7) // 8 * 8, 1))


def check(a: torch.Tensor, b: torch.Tensor) -> None:
    torch._check(a.dtype == b.dtype == torch.bfloat16, lambda: "expected bfloat16")
    torch._check(a.dim() == b.dim() == 2, lambda: "expected two matrices")
    torch._check(a.shape[1] == b.shape[0], lambda: "the inner sizes differ")


@torch.library.custom_op("tile_example::matmul", mutates_args=())
def matmul(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    check(a, b)
    c = make_matrix(a, a.shape[0], b.shape[1])
    if a.numel() == 0 or b.numel() == 0:
        return c.zero_()
    matrices, grid = (align_rows(a), align_rows(b), c), get_grid(*c.shape)
    if a.is_cuda:
        with torch.cuda.device(a.device):
            compile_for(torch.cuda.get_device_capability()).launch(
                grid, *unpack(*matrices)
            )
    else:
        # NumPy arrays go to the simulator. uint16 carries the bits of bf16.
        arrays = (x.detach().view(torch.uint16).numpy() for x in matrices)
        compile_for((9, 0)).launch(grid, *unpack(*arrays))
    return c


# torch.compile traces with tensors that hold no data. This gives it the result's layout.
@matmul.register_fake
def infer_result(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    check(a, b)
    return make_matrix(a, a.shape[0], b.shape[1])


def save_inputs(
    ctx: Any, inputs: tuple[torch.Tensor, ...], output: torch.Tensor
) -> None:
    ctx.save_for_backward(*inputs)


def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    a, b = ctx.saved_tensors
    return matmul(gradient, b.T), matmul(a.T, gradient)


matmul.register_autograd(backward, setup_context=save_inputs)


def layer(x: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return matmul(x, weight).sin()


def main() -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    compiled_layer = torch.compile(layer, fullgraph=True)
    torch.manual_seed(0)
    # The second size makes torch.compile trace again, with dynamic shapes.
    for m, n, k in ((128, 128, 64), (100, 52, 37)):
        x, weight = (
            (torch.randn(shape, device=device) / 4).bfloat16().requires_grad_()
            for shape in ((m, k), (k, n))
        )
        got, want = compiled_layer(x, weight), (x.double() @ weight.double()).sin()
        torch.testing.assert_close(got.double(), want, rtol=2e-2, atol=2e-2)
        gradients = (torch.autograd.grad(y.sum(), (x, weight)) for y in (got, want))
        torch.testing.assert_close(*gradients, rtol=2e-2, atol=5e-2)
        print(f"custom op under torch.compile, {m} x {n} x {k} on {device}: ok")


if __name__ == "__main__":
    main()

"""Random tensors on the GPU."""

import itertools

import torch

from . import Tensor

BF16, F32, FP8 = torch.bfloat16, torch.float32, torch.float8_e4m3fn


def empty(*shape: int, dtype: object = BF16) -> Tensor:
    return torch.empty(shape, dtype=dtype, device="cuda")


def zeros(*shape: int, dtype: object = BF16) -> Tensor:
    return torch.zeros(shape, dtype=dtype, device="cuda")


def normal(*shape: int, dtype: object = BF16, deviation: float = 1.0) -> Tensor:
    drawn = empty(*shape, dtype=F32 if dtype == F32 else BF16)
    return drawn.normal_(0, deviation).to(dtype)


def uniform(low: float, high: float, *shape: int, dtype: object = F32) -> Tensor:
    return empty(*shape, dtype=F32).uniform_(low, high).to(dtype)


def integers(low: int, high: int, *shape: int, dtype: object = torch.int64) -> Tensor:
    return empty(*shape, dtype=dtype).random_(low, high)


def listed(values: list[int]) -> Tensor:
    return torch.tensor(values, dtype=torch.int32, device="cuda")


def offsets(sizes: list[int]) -> Tensor:
    return listed([0, *itertools.accumulate(sizes)])


def trained(*shape: int, dtype: object = BF16, deviation: float = 1.0) -> Tensor:
    return normal(*shape, dtype=dtype, deviation=deviation).requires_grad_()


def backward(*results: Tensor) -> None:
    gradients = [torch.empty_like(x).normal_() for x in results]
    torch.autograd.backward(results, gradients)

import dataclasses
from typing import Annotated

import cuda.tile as ct


@ct.kernel
def scale_add(a, b, c, factor, size: ct.Constant[int]):
    block = (ct.bid(0),)
    ct.store(c, block, ct.load(a, block, (size,)) * factor + ct.load(b, block, (size,)))


@ct.kernel
def copy_matrix(source, target):
    block = (ct.bid(0), ct.bid(1))
    ct.store(target, block, ct.load(source, block, (16, 16)))


@ct.kernel
def matmul(a, b, c):
    row, column = ct.bid(0), ct.bid(1)
    total = ct.zeros((128, 128), ct.float32)
    for step in range(ct.cdiv(a.shape[1], 64)):
        lhs = ct.load(a, (row, step), (128, 64), padding_mode=ct.PaddingMode.ZERO)
        rhs = ct.load(b, (step, column), (64, 128), padding_mode=ct.PaddingMode.ZERO)
        total = ct.mma(lhs, rhs, total)
    ct.store(c, (row, column), total.astype(c.dtype))


@ct.kernel
def fill(out, value: ct.Constant):
    ct.store(out, (0,), ct.full((4,), value, out.dtype))


@ct.kernel
def fill_if(out: ct.IndexedWithInt64, wanted, value: ct.ScalarInt64):
    if wanted:
        ct.store(out, (0,), ct.full((4,), value, out.dtype))


@ct.kernel
def add_pair(pair, out, shape: ct.Constant[tuple[int]]):
    ct.store(out, (0,), ct.load(pair[0], (0,), shape) + pair[1])


@dataclasses.dataclass(frozen=True)
class Scaled:
    array: object
    factor: float


@ct.kernel
def apply_scale(scaled, out, dtype: ct.Constant):
    values = ct.load(scaled.array, (0,), (4,)) * scaled.factor
    ct.store(out, (0,), values.astype(dtype).astype(out.dtype))


@ct.kernel
def number_all(out: Annotated[ct.Array, ct.ArrayAnnotation(static_shape_dims=(-1,))]):
    ct.store(out, (0,), ct.arange(out.shape[0], dtype=out.dtype))


def store_at(out, indices):
    ct.scatter(out, indices, 1, check_bounds=False)


@ct.kernel
def overrun(out):
    store_at(out, ct.arange(16, dtype=ct.int32))


@ct.kernel
def add_four(first, second, target):
    ct.store(target, (0,), ct.load(first, (0,), (4,)) + ct.load(second, (0,), (4,)))


@ct.kernel
def sum_list(arrays, out):
    total = ct.zeros((64,), out.dtype)
    for index in range(len(arrays)):
        total += ct.load(arrays[index], (0,), (64,), padding_mode=ct.PaddingMode.ZERO)
    ct.store(out, (0,), total)

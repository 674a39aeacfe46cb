"""Triton kernels for the tests on the CPU, on the mock driver and on a GPU."""

import triton
import triton.language as tl


@triton.jit
def scale(x, y, n, factor, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i, mask=i < n) * factor, mask=i < n)


@triton.heuristics({"BLOCK": lambda given: triton.next_power_of_2(given["n"])})
@triton.jit
def softmax(x, y, n, BLOCK: tl.constexpr):
    columns = tl.arange(0, BLOCK)
    i = tl.program_id(0) * n + columns
    row = tl.load(x + i, mask=columns < n, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + i, powers / tl.sum(powers), mask=columns < n)


@triton.autotune(
    [triton.Config({"BLOCK": 64}), triton.Config({"BLOCK": 256}, num_warps=8)],
    key=["n"],
    reset_to_zero=["total"],
    restore_value=["x"],
    do_bench=triton.testing.do_bench,
)
@triton.jit
def drain(x, total, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.atomic_add(total, tl.sum(tl.load(x + i, mask=i < n, other=0)))
    tl.store(x + i, 0, mask=i < n)


@triton.jit
def matmul(a, b, c, m, n, k, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    rows = tl.program_id(0) * BM + tl.arange(0, BM)[:, None]
    columns = tl.program_id(1) * BN + tl.arange(0, BN)[None, :]
    steps = tl.arange(0, BK)
    a += rows * k + steps[None, :]
    b += steps[:, None] * n + columns
    total = tl.zeros((BM, BN), tl.float32)
    for done in range(0, k, BK):
        left = tl.load(a, mask=(rows < m) & (steps[None, :] < k - done), other=0.0)
        right = tl.load(b, mask=(steps[:, None] < k - done) & (columns < n), other=0.0)
        total = tl.dot(left, right, total)
        a += BK
        b += BK * n
    tl.store(c + rows * n + columns, total, mask=(rows < m) & (columns < n))


@triton.jit
def matmul_of_descriptors(a, b, c):
    row = tl.program_id(0) * 64
    column = tl.program_id(1) * 64
    total = tl.zeros((64, 64), tl.float32)
    for done in range(0, a.shape[1], 64):
        total = tl.dot(a.load([row, done]), b.load([done, column]), total)
    c.store([row, column], total)


@triton.jit
def matmul_making_descriptors(a, b, c, m, n, k):
    matmul_of_descriptors(
        tl.make_tensor_descriptor(a, [m, k], [k, 1], [64, 64]),
        tl.make_tensor_descriptor(b, [k, n], [n, 1], [64, 64]),
        tl.make_tensor_descriptor(c, [m, n], [n, 1], [64, 64]),
    )


@triton.jit
def read_padded(source, y):
    tl.store(y + tl.arange(0, 16), source.load([0]))


@triton.jit
def combine(pair, absent, is_sum, y):
    i = tl.arange(0, 8)
    x = tl.load(pair[0] + i)
    if absent is None:
        tl.store(y + i, tl.where(is_sum, x + pair[1], x - pair[1]))


@triton.jit
def narrow(y, byte: tl.uint8, bit: tl.int1):
    tl.store(y, byte.to(tl.int32) + bit)


@triton.jit
def multiply_add(x):
    tl.store(x, tl.load(x) * tl.load(x + 1) + tl.load(x + 2))


@triton.jit(debug=True)
def report(x):
    value = tl.load(x)
    tl.device_print("value", value)
    tl.device_assert(value > 0, "not positive")


@triton.jit
def unmasked(x, BLOCK: tl.constexpr):
    tl.store(x + tl.arange(0, BLOCK), 1)  # past the end


@triton.jit
def last_wins(x):
    tl.store(x, tl.program_id(0))  # a race


@triton.jit
def halo(x, out, rows, shift):
    tiles = tl.make_tensor_descriptor(x, [rows, 16], [16, 1], [8, 16])
    places = tl.arange(0, 8)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(out + places, tiles.load([(tl.program_id(0) + shift) * 2, 0]))


@triton.jit
def store_then_load(x, alias, out):
    places = tl.arange(0, 8)[:, None] * 16 + tl.arange(0, 16)[None, :]
    tiles = tl.make_tensor_descriptor(alias, [8, 16], [16, 1], [8, 16])
    tl.store(x + places, tl.full([8, 16], 7.0, tl.float32))
    tl.debug_barrier()
    tl.store(out + places, tiles.load([0, 0]))


@triton.jit
def ragged_quotients(x, y, out, n):
    places = tl.arange(0, 16)
    inside = places < n
    clamped = tl.max_contiguous(tl.multiple_of(tl.where(inside, places, 0), 16), 16)
    tl.store(out + places, tl.load(x + clamped) // tl.load(y + places, inside), inside)


@triton.jit
def poll(flag, out):
    seen = tl.load(flag, cache_modifier=".cg")
    while seen == 0:
        seen = tl.load(flag, cache_modifier=".cg")
    tl.store(out, seen)


@triton.jit
def sum_of_products(a, b, c, first_row, steps):
    """Each step takes the next 64 rows of `a`, from a row that is loaded."""
    lefts = tl.make_tensor_descriptor(a, [256, 64], [64, 1], [64, 64])
    places = tl.arange(0, 64)[:, None] * 64 + tl.arange(0, 64)[None, :]
    right, row = tl.load(b + places), tl.load(first_row)
    total = tl.zeros([64, 64], tl.float32)
    for step in range(steps):
        total = tl.dot(lefts.load([row + step * 64, 0]), right, total)
    tl.store(c + places, total)


@triton.jit
def center(x, BLOCK: tl.constexpr):
    at = x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row = tl.load(at).to(tl.float32)
    tl.store(at, row - tl.sum(row) / BLOCK)


@triton.jit
def matmul_of_loaded_sizes(a, b, c, sizes):
    m, k = tl.load(sizes), tl.load(sizes + 2)
    left = tl.make_tensor_descriptor(a, [m, k], [144, 1], [64, 64])
    n = tl.load(sizes + 1)
    matmul_of_descriptors(
        left,
        tl.make_tensor_descriptor(b, [k, n], [96, 1], [64, 64]),
        tl.make_tensor_descriptor(c, [m, n], [96, 1], [64, 64]),
    )


@triton.jit
def one_wide_dot(a, b, c):
    rows, columns = tl.arange(0, 128)[:, None], tl.arange(0, 256)[None, :]
    steps = tl.arange(0, 32)
    left = tl.load(a + rows * 32 + steps[None, :])
    right = tl.load(b + steps[:, None] * 256 + columns)
    tl.store(c + rows * 256 + columns, tl.dot(left, right))

"""Kernels that address memory by pointers reach TMA and wgmma, and are right in both arms."""

import functools
import subprocess

import numpy as np
import pytest
import triton
import triton.language as tl
from triton._C.libtriton import ir
from triton.backends.compiler import GPUTarget

from .cutile import ct, cutile_export, given, result
from .device import TOOLS
from .elements import normal
from .matmuls import exact, operands

SIDE, DEPTH, HEAD = tl.constexpr(128), tl.constexpr(64), tl.constexpr(64)


@triton.jit
def advancing(a, b, c, m, n, k, a_stride, b_stride, c_stride):
    row, column = tl.program_id(0), tl.program_id(1)
    rows, columns = row * SIDE + tl.arange(0, SIDE), column * SIDE + tl.arange(0, SIDE)
    depths = tl.arange(0, DEPTH)
    lhs = a + ((rows % m)[:, None] * a_stride + depths[None, :])
    rhs = b + (depths[:, None] * b_stride + (columns % n)[None, :])
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for step in range(tl.cdiv(k, DEPTH)):
        x = tl.load(lhs, depths[None, :] < k - step * DEPTH, 0.0)
        y = tl.load(rhs, depths[:, None] < k - step * DEPTH, 0.0)
        total = tl.dot(x, y, total)
        lhs += DEPTH
        rhs += DEPTH * b_stride
    inside = (rows[:, None] < m) & (columns[None, :] < n)
    tl.store(
        c + rows[:, None] * c_stride + columns[None, :], total.to(tl.float16), inside
    )


@triton.jit
def blocks(a, b, c, m, n, k, a_stride, b_stride, c_stride):
    row, column = tl.program_id(0) * SIDE, tl.program_id(1) * SIDE
    lhs = tl.make_block_ptr(a, (m, k), (a_stride, 1), (row, 0), (SIDE, DEPTH), (1, 0))
    rhs = tl.make_block_ptr(
        b, (k, n), (b_stride, 1), (0, column), (DEPTH, SIDE), (1, 0)
    )
    total = tl.zeros((SIDE, SIDE), tl.float32)
    for _ in range(0, k, DEPTH):
        x = tl.load(lhs, boundary_check=(0, 1), padding_option="zero")
        y = tl.load(rhs, boundary_check=(0, 1), padding_option="zero")
        total = tl.dot(x, y, total)
        lhs, rhs = tl.advance(lhs, (0, DEPTH)), tl.advance(rhs, (DEPTH, 0))
    out = tl.make_block_ptr(
        c, (m, n), (c_stride, 1), (row, column), (SIDE, SIDE), (1, 0)
    )
    tl.store(out, total.to(tl.float16), boundary_check=(0, 1))


@triton.jit
def attention(q, k, v, out, length, head_stride, stride):
    rows = tl.program_id(0) * SIDE + tl.arange(0, SIDE)
    head = tl.program_id(1) * head_stride
    keys, features = tl.arange(0, DEPTH), tl.arange(0, HEAD)
    places = head + rows[:, None] * stride + features[None, :]
    queries = tl.load(q + places, rows[:, None] < length, 0.0)
    k += head + keys[None, :] * stride + features[:, None]
    v += head + keys[:, None] * stride + features[None, :]
    top, total = tl.full((SIDE,), -1e30, tl.float32), tl.zeros((SIDE,), tl.float32)
    mixed = tl.zeros((SIDE, HEAD), tl.float32)
    for first in range(0, length, DEPTH):
        inside = tl.multiple_of(first, DEPTH) + keys < length
        scores = tl.dot(queries, tl.load(k + first * stride, inside[None, :], 0.0))
        scores = tl.where(inside[None, :], scores * 0.125, -1e30)
        new_top = tl.maximum(top, tl.max(scores, 1))
        weights, decay = tl.exp2(scores - new_top[:, None]), tl.exp2(top - new_top)
        total = total * decay + tl.sum(weights, 1)
        values = tl.load(v + first * stride, inside[:, None], 0.0)
        mixed = tl.dot(weights.to(tl.float16), values, mixed * decay[:, None])
        top = new_top
    tl.store(
        out + places, (mixed / total[:, None]).to(tl.float16), rows[:, None] < length
    )


@functools.cache
def make_ttir(kernel, arrays):
    """Pointers and integers are multiples of 16, but for the first integer."""
    names = kernel.arg_names
    source = triton.compiler.ASTSource(
        kernel,
        {name: "*fp16" if name in names[:arrays] else "i32" for name in names},
        attrs={
            (i,): [["tt.divisibility", 16]] for i in range(len(names)) if i != arrays
        },
    )
    target = GPUTarget("cuda", 90, 32)
    backend = triton.compiler.make_backend(target)
    options, context = backend.parse_options({}), ir.context()
    ir.load_dialects(context)
    backend.load_dialects(context)
    codegen = backend.get_codegen_implementation(options)
    module = source.make_ir(target, options, codegen, backend.get_module_map(), context)
    command = [TOOLS / "tile-translate", "--import-triton"]
    ttir = str(backend.make_ttir(module, {}, options, 90))
    return subprocess.check_output(command, input=ttir, text=True)


def get_remarks(program, *flags):
    command = [
        TOOLS / "tile-translate",
        "--tile-to-cubin",
        "--remarks",
        "-o",
        "/dev/null",
        *flags,
    ]
    return subprocess.run(
        command, input=program, capture_output=True, check=True
    ).stderr.decode()


@pytest.mark.parametrize(
    ("kernel", "arrays", "loads"),
    [(advancing, 3, 2), (blocks, 3, 2), (attention, 4, 3)],
)
def test_reaches_tma(kernel, arrays, loads):
    remarks = get_remarks(make_ttir(kernel, arrays).encode(), "--abi=native")
    assert remarks.count("the load runs ahead by tma") == loads, remarks
    for wanted in "the store uses TMA", "the MMA uses wgmma", "loops over tile blocks":
        assert wanted in remarks
    assert "spill" not in remarks


@pytest.mark.parametrize("kernel", [advancing, blocks])
def test_matmul(device, kernel):
    a, b = operands((150, 144, 208), "f16")
    c = result(exact(a) @ exact(b), "f16")
    arguments = [given(a), given(b), c, 150, 144, 208, 208, 144, 144]
    device.check_program(make_ttir(kernel, 3), [2, 2], arguments)


def test_matmul_whose_test_fails(device):
    """A view has no negative stride, nor rows that overlap. With one row, neither does harm."""
    a, b = operands((1, 144, 80), "f16")
    arguments = [
        given(a),
        given(b),
        result(exact(a) @ exact(b), "f16"),
        1,
        144,
        80,
        -16,
        144,
        0,
    ]
    device.check_program(make_ttir(advancing, 3), [1, 2], arguments)


def test_attention(device):
    q, k, v = (normal((2, 150, 64), "f16", seed) for seed in range(3))
    weights = np.exp2(exact(q) @ exact(k).swapaxes(1, 2) / 8)
    out = result(weights / weights.sum(2, keepdims=True) @ exact(v), "f16", bound=0.01)
    arguments = [given(q), given(k), given(v), out, 150, 150 * 64, 64]
    device.check_program(make_ttir(attention, 4), [2, 2], arguments)


@ct.kernel
def gathering(a, b, c):
    rows = ct.bid(0) * 128 + ct.arange(128, dtype=ct.int32)
    columns = ct.bid(1) * 128 + ct.arange(128, dtype=ct.int32)
    total = ct.zeros((128, 128), ct.float32)
    for step in range(ct.cdiv(a.shape[1], 64)):
        depths = step * 64 + ct.arange(64, dtype=ct.int32)
        x = ct.gather(a, (rows[:, None], depths[None, :]))
        total = ct.mma(x, ct.gather(b, (depths[:, None], columns[None, :])), total)
    ct.scatter(c, (rows[:, None], columns[None, :]), total.astype(ct.float16))


def export_gathering():
    return cutile_export.export(gathering, *[cutile_export.array(ct.float16, 2)] * 3)


RAISE = "--pipeline-options=raise-pointers=true"


def test_gathers_are_raised_on_request():
    assert "through a view" not in get_remarks(export_gathering())
    assert get_remarks(export_gathering(), RAISE).count("runs ahead by tma") == 2


def test_gathers(device):
    a, b = operands((150, 144, 208), "f16")
    arguments = [given(a), 150, 208, 208, 1, given(b), 208, 144, 144, 1]
    arguments += [result(exact(a) @ exact(b), "f16"), 150, 144, 144, 1]
    device.flags += [RAISE] * ("--device=interp" not in device.flags)
    device.check_program(export_gathering(), [2, 2], arguments)

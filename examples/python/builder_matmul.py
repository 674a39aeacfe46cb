"""Builds a bf16 matmul op by op, compiles it, and checks it on the GPU or the simulator."""

import functools

import numpy as np
import tile_mlir
from ml_dtypes import bfloat16
from tile_mlir import ir
from tile_mlir.attributes import div_by
from tile_mlir.dialects import arith, scf, tile
from tile_mlir.types import bf16, f32, i32, ptr, tensor

TILE_M, TILE_N, TILE_K = 128, 128, 64
# As `tile_mlir.unpack` passes a matrix: address, rows, columns and both strides.
MATRIX = [ptr(bf16), i32, i32, i32, i32]


def cut_into_tiles(matrix: tuple[ir.Value, ...], shape: tuple[int, int]) -> ir.Value:
    base, rows, columns, row_stride, _ = matrix
    # Rows that start on 16-byte boundaries allow TMA and wide accesses.
    base = tile.assume(div_by(16), base)
    row_stride = tile.assume(div_by(8), row_stride)
    array = tile.make_tensor_view(base, [rows, columns], [row_stride, 1])
    return tile.make_partition_view(array, shape, padding="zero")


def build() -> ir.Module:
    """C = A * B for row-major matrices, one tile of C for each tile block."""
    with ir.Module() as module, tile.entry("matmul", MATRIX * 3) as kernel:
        a = cut_into_tiles(kernel.arguments[0:5], (TILE_M, TILE_K))
        b = cut_into_tiles(kernel.arguments[5:10], (TILE_K, TILE_N))
        c = cut_into_tiles(kernel.arguments[10:15], (TILE_M, TILE_N))
        row, column, _ = tile.get_tile_block_id()
        _, steps = tile.get_index_space_shape(a)
        zeros = arith.constant(0, tensor((TILE_M, TILE_N), f32))
        with scf.for_(0, steps, 1, [zeros]) as loop:
            step, total = loop.arguments
            lhs, _ = tile.load_view_tko(a, [row, step])
            rhs, _ = tile.load_view_tko(b, [step, column])
            scf.yield_(tile.mmaf(lhs, rhs, total))
        tile.store_view_tko(arith.truncf(loop.result, bf16), c, [row, column])
    return module


@functools.cache
def compile_for(capability: tuple[int, int]) -> tile_mlir.Compiled:
    return tile_mlir.compile(build(), "sm_{}{}".format(*capability), abi="native")


def get_grid(rows: int, columns: int) -> tuple[int, int]:
    return -(-rows // TILE_M), -(-columns // TILE_N)


def main() -> None:
    m, n, k = 200, 136, 72
    random = np.random.default_rng(0)
    a, b = (random.normal(size=shape).astype(bfloat16) for shape in ((m, k), (k, n)))
    c = np.full((m, n), np.nan, bfloat16)
    try:
        device = tile_mlir.Device()
    except tile_mlir.NoDeviceError:
        where, compiled = "the simulator", compile_for((9, 0))
        compiled.launch(get_grid(m, n), *tile_mlir.unpack(a, b, c))
    else:
        # PyTorch and CuPy arrays go in as they are. Without those, use buffers.
        where, compiled = device.name, compile_for(device.compute_capability)
        stream, arguments = device.create_stream(), list(tile_mlir.unpack(a, b, c))
        for index, matrix in zip((0, 5, 10), (a, b, c), strict=True):
            arguments[index] = device.allocate(matrix.nbytes, stream)
            arguments[index].copy_from(matrix.tobytes(), stream)
        compiled.launch(get_grid(m, n), *arguments, stream=stream)
        arguments[10].copy_to(c.view(np.uint16), stream)

    want = a.astype(np.float64) @ b.astype(np.float64)
    np.testing.assert_allclose(c.astype(np.float64), want, rtol=2**-7, atol=1e-3)
    instruction = "wgmma" if "wgmma.mma_async" in compiled.ptx else "mma.sync"
    print(f"matmul, {m} x {n} x {k} with {instruction} on {where}: ok")


if __name__ == "__main__":
    main()

"""The kernels of the self-test, with their inputs and the checks of their results.

Each takes its arrays, the result last, and then the three sizes of its problem.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .. import ir
from ..attributes import bounded, div_by
from ..dialects import arith, scf, tile
from ..types import Padding, Type, f16, f32, i32, ptr, tensor

Array: TypeAlias = NDArray[Any]
Sizes: TypeAlias = tuple[int, int, int]

# Products and sums of these are exact in every type, so a GEMM has one right answer.
_NUMBERS = np.array([-2, -1, 0, 1, 2], np.float32)
_CODES: dict[str, Array] = {
    "f16": _NUMBERS.astype(np.float16),
    "bf16": (_NUMBERS.view(np.uint32) >> 16).astype(np.uint16),
    "tf32": _NUMBERS,
    "i8": _NUMBERS.astype(np.int8),
    "f8E4M3FN": np.array([0xC0, 0xB8, 0, 0x38, 0x40], np.uint8),
    "f4E2M1FN": np.array([0xC, 0xA, 0, 0x2, 0x4], np.uint8),
}
_SCALES = np.array([0.5, 1, 2], np.float32)
_SCALE_CODES = {"f8E8M0FNU": [126, 127, 128], "f8E4M3FN": [0x30, 0x38, 0x40]}
_DTYPES = {"f16": np.float16, "f32": np.float32, "i32": np.int32}


class Problem(NamedTuple):
    grid: tuple[int, ...]
    inputs: list[Array]
    # Each byte of it is 0xff, which no right result is made of.
    blank: Array
    sizes: Sizes
    is_right: Callable[[Array], bool]
    # Operations for a kernel with MMAs, and bytes for the others.
    work: int


def _make_blank(shape: tuple[int, int], type: str) -> Array:
    blank = np.empty(shape, _DTYPES[type])
    blank.view(np.uint8).fill(0xFF)
    return blank


def _cut(
    base: ir.Value,
    sizes: Sequence[ir.Value | int],
    shape: Sequence[int],
    padding: Padding = "zero",
) -> ir.Value:
    """The tiles of a row-major matrix."""
    sizes = [
        size if isinstance(size, int) else tile.assume(bounded(0), size)
        for size in sizes
    ]
    matrix = tile.make_tensor_view(tile.assume(div_by(16), base), sizes, [sizes[1], 1])
    return tile.make_partition_view(matrix, shape, padding=padding)


def _load(
    tiles: ir.Value, *index: ir.Value | int, transposed: bool = False
) -> ir.Value:
    """`index` and the result are those of the transpose, if that is what `tiles` hold."""
    loaded, _ = tile.load_view_tko(tiles, index[::-1] if transposed else index)
    return tile.permute(loaded, [1, 0]) if transposed else loaded


def _reduce_rows(value: ir.Value, takes_maximum: bool) -> ir.Value:
    with tile.reduce(value, 1, -math.inf if takes_maximum else 0.0) as reduction:
        a, b = reduction.arguments
        tile.yield_(tile.maxf(a, b) if takes_maximum else a + b)
    return reduction.result


def _spread(column: ir.Value, rows: int, columns: int) -> ir.Value:
    return tile.broadcast(tile.reshape(column, [rows, 1]), [rows, columns])


def _softmax(rows: Array) -> Array:
    powers = np.exp(rows - rows.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Gemm:
    name: str
    element: str
    result: str
    shape: Sizes
    # Whether B is stored with K last.
    transposed: bool = True
    # The type of the scales, and how many elements share one.
    scales: tuple[str, int] | None = None
    is_aligned: bool = True
    blocks: int | None = None
    has_mma = True

    def build(self) -> ir.Module:
        rows, columns, depth = self.shape
        arrays = [self.element] * 2 + ([self.scales[0]] * 2 if self.scales else [])
        parameters = [ptr(Type(name)) for name in (*arrays, self.result)]
        hints = {"num_cta_in_cga": self.blocks} if self.blocks else None
        with (
            ir.Module() as module,
            tile.entry(
                "test", [*parameters, i32, i32, i32], optimization_hints=hints
            ) as kernel,
        ):
            a, b, *scales, c, m, n, k = kernel.arguments
            if self.is_aligned:
                n, k = tile.assume(div_by(16), n), tile.assume(div_by(32), k)
            a = _cut(a, [m, k], [rows, depth])
            if self.transposed:
                b = _cut(b, [n, k], [columns, depth])
            else:
                b = _cut(b, [k, n], [depth, columns])
            if self.scales:
                runs, count = arith.divsi(k, self.scales[1]), depth // self.scales[1]
                # ue8m0 has no zero to pad with, so K is a whole number of steps.
                scales = [
                    _cut(scales[0], [m, runs], [rows, count], "nan"),
                    _cut(scales[1], [n, runs], [columns, count], "nan"),
                ]
            row, column, _ = tile.get_tile_block_id()
            _, steps = tile.get_index_space_shape(a)
            sums = tensor([rows, columns], i32 if self.result == "i32" else f32)
            with scf.for_(0, steps, 1, [arith.constant(0, sums)]) as loop:
                step, total = loop.arguments
                lhs = _load(a, row, step)
                rhs = _load(b, step, column, transposed=self.transposed)
                if self.scales:
                    of_lhs = _load(scales[0], row, step)
                    of_rhs = _load(scales[1], step, column, transposed=True)
                    scf.yield_(tile.mmaf_scaled(lhs, rhs, total, of_lhs, of_rhs))
                elif self.result == "i32":
                    scf.yield_(tile.mmai(lhs, rhs, total, "signed", "signed"))
                else:
                    scf.yield_(tile.mmaf(lhs, rhs, total))
            total = (
                arith.truncf(loop.result, f16) if self.result == "f16" else loop.result
            )
            tile.store_view_tko(total, _cut(c, [m, n], [rows, columns]), [row, column])
        return module

    def _draw(
        self, random: np.random.Generator, rows: int, k: int
    ) -> tuple[Array, list[Array]]:
        """The numbers of an operand with K last, and the arrays that store them."""
        picks = random.integers(len(_NUMBERS), size=(rows, k), dtype=np.uint8)
        numbers, stored = _NUMBERS[picks], [_CODES[self.element][picks]]
        if self.element == "f4E2M1FN":
            stored = [stored[0][:, ::2] | stored[0][:, 1::2] << 4]
        if self.scales:
            type, length = self.scales
            picks = random.integers(
                len(_SCALES), size=(rows, k // length), dtype=np.uint8
            )
            numbers *= _SCALES[picks].repeat(length, axis=1)
            stored.append(np.array(_SCALE_CODES[type], np.uint8)[picks])
        return numbers, stored

    def pose(self, is_large: bool) -> Problem:
        rows, columns, depth = self.shape
        small = (rows + 8, columns - 16, 5 * depth - (0 if self.scales else 32))
        m, n, k = (
            side - (not self.is_aligned)
            for side in ((4096,) * 3 if is_large else small)
        )
        random = np.random.default_rng(0)
        (a, left), (b, right) = self._draw(random, m, k), self._draw(random, n, k)
        if not self.transposed:
            right = [np.ascontiguousarray(right[0].T)]
        # Freivalds' test: with no weight of 0, any one wrong element of a row shows.
        weights = random.integers(1, 1 << 16, n).astype(np.float64)
        expected = a @ (weights @ b)

        def is_right(c: Array) -> bool:
            return bool(np.array_equal(c @ weights, expected))

        grid = -(-m // rows), -(-n // columns)
        inputs = [array for pair in zip(left, right, strict=True) for array in pair]
        blank = _make_blank((m, n), self.result)
        return Problem(grid, inputs, blank, (m, n, k), is_right, 2 * m * n * k)


@dataclass(frozen=True)
class Attention:
    name: str
    width: int
    # The queries and the keys of a step.
    rows: int = 128
    keys: int = 64
    has_mma = True

    def build(self) -> ir.Module:
        rows, keys, width = self.rows, self.keys, self.width
        with (
            ir.Module() as module,
            tile.entry("test", [ptr(f16)] * 4 + [i32] * 3) as kernel,
        ):
            q, k, v, out, m, n, _ = kernel.arguments
            k, v = (_cut(each, [n, width], [keys, width]) for each in (k, v))
            block, _, _ = tile.get_tile_block_id()
            queries = _load(_cut(q, [m, width], [rows, width]), block, 0)
            steps, _ = tile.get_index_space_shape(k)
            start = [
                arith.constant(0, tensor([rows, width], f32)),
                arith.constant(0, tensor([rows], f32)),
                arith.constant(-math.inf, tensor([rows], f32)),
            ]
            with scf.for_(0, steps, 1, start) as loop:
                step, sums, weight, peak = loop.arguments
                zeros = arith.constant(0, tensor([rows, keys], f32))
                scores = tile.mmaf(queries, _load(k, 0, step, transposed=True), zeros)
                new_peak = tile.maxf(peak, _reduce_rows(scores, takes_maximum=True))
                powers = tile.exp2(
                    scores - _spread(new_peak, rows, keys), flush_to_zero=True
                )
                decay = tile.exp2(peak - new_peak, flush_to_zero=True)
                weight = weight * decay + _reduce_rows(powers, takes_maximum=False)
                sums *= _spread(decay, rows, width)
                sums = tile.mmaf(arith.truncf(powers, f16), _load(v, step, 0), sums)
                scf.yield_([sums, weight, new_peak])
            sums, weight, _ = loop.results
            result = arith.truncf(sums / _spread(weight, rows, width), f16)
            tile.store_view_tko(
                result, _cut(out, [m, width], [rows, width]), [block, 0]
            )
        return module

    def pose(self, is_large: bool) -> Problem:
        m, n = (65536, 4096) if is_large else (self.rows + 8, 5 * self.keys)
        random = np.random.default_rng(0)
        q, k, v = (
            (scale * random.standard_normal((rows, self.width), np.float32)).astype(
                np.float16
            )
            for rows, scale in ((m, 3 / math.sqrt(self.width)), (n, 1), (n, 1))
        )
        # A prime step comes to every row of a tile.
        sample = slice(None, None, 61 if is_large else 1)
        scores = q[sample].astype(np.float32) @ k.T.astype(np.float32)
        expected = _softmax(scores * math.log(2)) @ v.astype(np.float32)

        def is_right(out: Array) -> bool:
            is_close = np.allclose(out[sample], expected, rtol=4e-3, atol=4e-3)
            return bool(is_close and np.isfinite(out).all())

        blank, sizes = _make_blank((m, self.width), "f16"), (m, n, self.width)
        grid = (-(-m // self.rows),)
        return Problem(grid, [q, k, v], blank, sizes, is_right, 4 * math.prod(sizes))


@dataclass(frozen=True)
class Softmax:
    name: str
    columns: int
    has_mma = False

    def build(self) -> ir.Module:
        shape = 1, self.columns
        with (
            ir.Module() as module,
            tile.entry("test", [ptr(f32)] * 2 + [i32] * 3) as kernel,
        ):
            x, y, m, n, _ = kernel.arguments
            n = tile.assume(div_by(16), n)
            block, _, _ = tile.get_tile_block_id()
            row = _load(_cut(x, [m, n], shape, "neg_inf"), block, 0)
            powers = tile.exp(
                row - _spread(_reduce_rows(row, takes_maximum=True), *shape)
            )
            total = _spread(_reduce_rows(powers, takes_maximum=False), *shape)
            tile.store_view_tko(powers / total, _cut(y, [m, n], shape), [block, 0])
        return module

    def pose(self, is_large: bool) -> Problem:
        m, n = (4096, self.columns) if is_large else (3, self.columns - 48)
        x = np.random.default_rng(0).standard_normal((m, n), np.float32)
        expected = _softmax(x)

        def is_right(y: Array) -> bool:
            return bool(np.allclose(y, expected, rtol=1e-4, atol=0))

        blank = _make_blank((m, n), "f32")
        return Problem((m,), [x], blank, (m, n, 1), is_right, 2 * x.nbytes)


Kernel: TypeAlias = Gemm | Attention | Softmax

KERNELS: list[Kernel] = [
    Softmax("softmax", 4096),
    Gemm("gemm-f16", "f16", "f16", (128, 128, 64), transposed=False),
    Gemm("gemm-bf16-wide", "bf16", "f16", (128, 256, 64)),
    Gemm("gemm-bf16-small", "bf16", "f32", (64, 64, 64)),
    Gemm("gemm-bf16-pair", "bf16", "f16", (256, 256, 64), blocks=2),
    Gemm("gemm-f16-unaligned", "f16", "f32", (128, 128, 32), is_aligned=False),
    Gemm("gemm-tf32", "tf32", "f32", (128, 128, 32)),
    Gemm("gemm-i8", "i8", "i32", (128, 128, 128)),
    Gemm("gemm-fp8", "f8E4M3FN", "f16", (128, 128, 128)),
    Gemm("gemm-mxfp8", "f8E4M3FN", "f32", (128, 128, 128), scales=("f8E8M0FNU", 32)),
    Gemm("gemm-mxfp4", "f4E2M1FN", "f32", (128, 128, 128), scales=("f8E8M0FNU", 32)),
    Gemm("gemm-nvfp4", "f4E2M1FN", "f32", (128, 128, 128), scales=("f8E4M3FN", 16)),
    Attention("attention-64", 64),
    Attention("attention-128", 128),
]

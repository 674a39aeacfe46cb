"""What attention over a paged cache needs: concatenated loads, and MMAs with very few rows."""

import numpy as np
import pytest

from .cutile import check, ct, given, result
from .elements import small
from .matmuls import exact, operands

ZERO = ct.PaddingMode.ZERO


def load_pages(cache, table, step, page, axis):
    def load(number):
        place = ct.load(table, (4 * step + number,), ())
        return ct.load(cache, (place, 0, 0), (1, *page), padding_mode=ZERO).reshape(
            page
        )

    halves = ct.cat((load(0), load(1)), axis), ct.cat((load(2), load(3)), axis)
    return ct.cat(halves, axis)


@ct.kernel
def paged(
    a,
    cache,
    table,
    out,
    ROWS: ct.Constant[int],
    COLUMNS: ct.Constant[int],
    AXIS: ct.Constant[int],
):
    shape = (ROWS * 4, COLUMNS) if AXIS == 0 else (ROWS, COLUMNS * 4)
    total = ct.zeros((64, shape[1]), ct.float32)
    for step in range(table.shape[0] // 4):
        left = ct.load(a, (0, step), (64, shape[0]))
        total = ct.mma(
            left, load_pages(cache, table, step, (ROWS, COLUMNS), AXIS), total
        )
    ct.store(out, (0, 0), total)


@pytest.mark.every_target
@pytest.mark.parametrize(
    ("page", "axis"), [((16, 128), 0), ((8, 32), 0), ((32, 16), 1)]
)
def test_pages_share_a_buffer(device, page, axis):
    """Page 7 is past the end of the cache, and reads as zeros."""
    cache, table = (
        small((7, *page), "f16", limit=2),
        np.arange(20, dtype=np.int32) * 3 % 8,
    )
    pages = np.concatenate([cache, 0 * cache[:1]])[table]
    right = np.concatenate([np.concatenate(four, axis) for four in np.split(pages, 5)])
    left = small((64, len(right)), "f16", 1, 2)
    out = result(exact(left) @ exact(right) + 0.0, "f32")
    arguments = (
        given(left),
        given(cache),
        given(table),
        out,
        page[:1],
        page[1:],
        (axis,),
    )
    check(device, paged, [1], *arguments, remark="4 loads fill one buffer")


@ct.kernel
def thin(a, b, out, M: ct.Constant[int], N: ct.Constant[int]):
    total = ct.ones((M, N), out.dtype)
    for step in range(a.shape[1] // 32):
        left, right = ct.load(a, (0, step), (M, 32)), ct.load(b, (step, 0), (32, N))
        total = ct.mma(left, right, total)
    ct.store(out, (0, 0), total)


@pytest.mark.parametrize(
    ("rows", "columns", "element", "padded"),
    [
        (1, 128, "bf16", "8 rows"),
        (4, 64, "i8", "8 rows"),
        (8, 32, "f16", "16 rows"),
        (128, 4, "f16", "8 columns"),
        (16, 1, "bf16", "8 columns"),
    ],
)
def test_thin_mmas(device, rows, columns, element, padded):
    a, b = operands((rows, columns, 128), element)
    out = result(exact(a) @ exact(b) + 1, "i32" if element == "i8" else "f32")
    check(
        device,
        thin,
        [1],
        given(a),
        given(b),
        out,
        (rows,),
        (columns,),
        remark=f"padded to {padded}",
    )

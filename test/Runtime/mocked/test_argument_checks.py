"""A kernel from linalg that could only trap has its arguments checked before the launch."""

import ctypes

import pytest
import tile_mlir

PRODUCT = """
!m = tensor<?x?xf16>
func.func @product(%a: !m {tile.alignment = 16}, %b: !m, %c: !m) -> !m {
  %sum = linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m) -> !m
  return %sum : !m
}
"""
SQUARE = (0x10000, 64, 64, 64, 1)


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        (SQUARE, (0x10000, 32, 64, 64, 1), "size 0 of operand 1 must equal"),
        (SQUARE, (0x10000, 64, 64, 1, 64), "stride 1 of argument 1 must be 1"),
        ((0x10002, 64, 64, 64, 1), SQUARE, "argument 0 is not aligned"),
    ],
    ids=["size", "stride", "alignment"],
)
def test_wrong_arguments_are_refused(driver, a, b, message):
    ctypes.CDLL("libcuda.so.1").mockSetKernels(b"product" + b" 8 4 4 4 4" * 4)
    compiled = tile_mlir.compile(PRODUCT, cache=False)
    compiled.launch(1, *SQUARE * 4)
    # Nothing steps along the axes of an empty array.
    compiled.launch(1, 0x10000, 64, 0, 64, 9, 0x10000, 0, 64, 9, 9, *SQUARE * 2)
    with pytest.raises(ValueError, match=message):
        compiled.launch(1, *a, *b, *SQUARE * 2)

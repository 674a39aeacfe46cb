"""Cubins that earlier builds wrote still give the right result."""

from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16
from tile_mlir import LaunchConfig, Module, launch

STORED = Path(__file__).parents[2] / "Stored/Inputs"
SIDE = 328


@pytest.mark.parametrize("name", ["v2-matmul", "v2-portable-matmul", "v3-matmul"])
def test_stored_product(hopper, name, stream, upload, download):
    # Sums of so few small integers are exact in bf16.
    a, b = np.random.default_rng(0).integers(-1, 2, (2, SIDE, SIDE))
    buffers = [upload(matrix.astype(bfloat16)) for matrix in (a, b, 0 * a)]
    arguments = [item for buffer in buffers for item in (buffer, SIDE, SIDE, SIDE, 1)]
    kernel = Module((STORED / f"{name}.cubin").read_bytes()).get_kernel("matmul")
    launch(stream, LaunchConfig((3, 3)), kernel, *arguments)
    product = download(buffers[2], bfloat16).astype(np.float32)
    assert np.array_equal(product.reshape(SIDE, SIDE), a @ b)

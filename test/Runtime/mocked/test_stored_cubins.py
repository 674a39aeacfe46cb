"""Cubins that earlier builds wrote are still launched as their records say."""

import struct
from pathlib import Path

import pytest
from tile_mlir import CubinError, LaunchConfig, launch

STORED = Path(__file__).parents[2] / "Stored/Inputs"


def load(driver, file, name, sizes):
    return driver.load((STORED / file).read_bytes(), {name: sizes}).get_kernel(name)


MATMUL_SIZES = [8, 4, 4, 4, 4] * 3
MATRICES = (0x7000, 300, 80, 88, 1, 0x8000, 80, 300, 304, 1, 0x9000, 300, 300, 304, 1)
STARTS_EARLY = [6, 1, 0, 0]


@pytest.mark.parametrize("file", ["v2-matmul.cubin", "v3-matmul.cubin"])
def test_persistent_kernel_in_clusters(driver, stream, file):
    kernel = load(driver, file, "matmul", MATMUL_SIZES + [128] * 2 + [4] * 3)
    launch(stream, LaunchConfig((3, 3)), kernel, *MATRICES)
    log = driver.take_log("cuTensorMapEncodeTiled", "cuLaunchKernelEx")
    map_a, map_b, (*_, grid, block, shared, flat, arguments) = log
    assert map_a[1:] == [1, 0x7000, [80, 300], [176], [64, 128], [1, 1], 0, 3, 0]
    assert map_b[1:] == [1, 0x8000, [300, 80], [608], [64, 64], [1, 1], 0, 3, 0]
    assert (grid, block, shared) == ([10, 1, 1], [256, 1, 1], 114_800)
    assert flat == STARTS_EARLY
    assert bytes.fromhex("".join(arguments[-3:])) == struct.pack("3i", 3, 3, 1)


def test_version_2_leaves_every_tile_to_tma(driver, stream):
    kernel = load(
        driver, "v2-matmul.cubin", "matmul", MATMUL_SIZES + [128] * 2 + [4] * 3
    )
    with pytest.raises(ValueError, match=r"a size is under 2\^31"):
        launch(stream, LaunchConfig(1), kernel, 0x7000, 2**31, *MATRICES[2:])


def test_version_4_checks_arguments(driver, stream):
    kernel = load(driver, "v4-product.cubin", "product", [8, 4, 4, 4, 4] * 4)
    square, flat = (0x7000, 64, 64, 64, 1), (0x7000, 32, 64, 64, 1)
    launch(stream, LaunchConfig(1), kernel, *square * 4)
    with pytest.raises(ValueError, match="size 0 of operand 1 must equal"):
        launch(stream, LaunchConfig(1), kernel, *square, *flat, *square * 2)


def test_blocks_that_are_clusters(driver, stream):
    kernel = load(driver, "v2-portable-matmul.cubin", "matmul", MATMUL_SIZES)
    launch(stream, LaunchConfig((3, 3)), kernel, *MATRICES)
    seen = driver.take_launch()
    assert (seen.grid, seen.block, seen.shared) == ((3, 3, 1), (1, 1, 1), 0)


def test_parameter_types(driver, stream):
    ones = [b"\1", b"\1", b"\1\0", struct.pack("i", 1), struct.pack("q", 1)]
    ones += [b"\0\x3c", b"\x80\x3f", struct.pack("f", 1), struct.pack("d", 1)]
    sizes = [size for one in ones for size in (8, len(one))]
    kernel = load(driver, "v2-scalars.cubin", "scalars", sizes)
    launch(stream, LaunchConfig(1), kernel, *[0x7000, 1] * len(ones))
    seen = driver.take_launch()
    assert (seen.arguments[1::2], seen.shared) == (ones, 0)


def test_cooperative_kernel(driver, stream):
    kernel = load(driver, "v2-rotate.cubin", "rotate", [8, 4])
    launch(stream, LaunchConfig(2), kernel, 0x7000, 5)
    seen = driver.take_launch()
    assert (seen.block, seen.attributes) == ((32, 1, 1), {2: (1, 0, 0)})


def test_newer_record_is_refused(driver):
    start = struct.pack("3q", 2, 1, 6) + b"rotate"
    cubin = (STORED / "v2-rotate.cubin").read_bytes().replace(start, b"c" + start[1:])
    with pytest.raises(CubinError, match="launch record has version 99"):
        driver.load(cubin, {"rotate": [8, 4]})


def test_a_window_starts_at_the_anchor_whatever_the_arguments(driver, stream):
    sizes = [8, 8, 4, 4, 128, 4, 4, 4]
    kernel = load(driver, "v3-window.cubin", "slices", sizes)
    for stride, spans in (64, 128), (3, 16):
        launch(stream, LaunchConfig(1), kernel, 0, 0x8000, 5, stride)
        [(_, _, base, _, strides, *_)] = driver.take_log("cuTensorMapEncodeTiled")
        assert base > 0 and strides == [spans, 16, 2**34]

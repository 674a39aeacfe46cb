"""The record that the compiler writes, read back from a real cubin."""

import struct
import subprocess
from pathlib import Path

import pytest
from mock_driver import BUILD
from tile_mlir import CubinError, LaunchConfig, launch

KERNELS = {"tiled": [8, 4, 8, 128, 4, 4, 4], "crème": [1, 2, 2, 4]}


def compile_cubin(abi):
    source = (Path(__file__).parents[1] / "Inputs/native-kernels.mlir").read_bytes()
    command = [BUILD / "bin/tile-translate", "--tile-to-cubin"]
    return subprocess.check_output(command, input=source.replace(b"native", abi))


@pytest.fixture(scope="module")
def cubin():
    return compile_cubin(b"native")


def test_tensor_maps_and_a_persistent_grid(driver, stream, cubin):
    kernel = driver.load(cubin, KERNELS).get_kernel("tiled")
    launch(stream, LaunchConfig((20, 30)), kernel, 0x7000, 77, 104)
    encode, (*_, grid, block, shared, _, arguments) = driver.take_log()[-2:]
    assert encode[1:] == [9, 0x7000, [100, 77], [208], [64, 32], [1, 1], 0, 3, 0]
    assert (grid, block, shared) == ([132, 1, 1], [384, 1, 1], 200_000)
    assert bytes.fromhex("".join(arguments[-3:])) == struct.pack("3i", 20, 30, 1)


def test_types_and_a_cooperative_launch(driver, stream, cubin):
    launch(
        stream,
        LaunchConfig(2),
        driver.load(cubin, KERNELS).get_kernel("crème"),
        1,
        1,
        1,
        1,
    )
    seen = driver.take_launch()
    assert seen.arguments == [b"\1", b"\0\x3c", b"\x80\x3f", b"\0\0\x80\x3f"]
    assert (seen.block, seen.attributes) == ((64, 1, 1), {2: (1, 0, 0)})


def test_portable_shared_memory_is_not_dynamic(driver, stream):
    kernel = driver.load(compile_cubin(b"portable"), KERNELS).get_kernel("tiled")
    launch(stream, LaunchConfig(1), kernel, 0x7000, 77, 104)
    assert driver.take_launch().shared == 0


def test_every_truncation_is_refused(driver, cubin):
    for size in range(len(cubin)):
        with pytest.raises(CubinError):
            driver.load(cubin[:size], KERNELS)
    assert driver.take_log() == []

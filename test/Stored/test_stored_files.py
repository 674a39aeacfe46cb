"""Files that earlier builds wrote still mean the same. Add to Inputs; never edit a file there.

Runtime/mocked/test_stored_cubins.py and test_functions.py open the cubins.
"""

import re
from pathlib import Path

import numpy as np
import pytest
from front_doors import DOORS, MLIR_DOORS, assert_refused, output_of, run
from ml_dtypes import bfloat16

INPUTS = Path(__file__).parent / "Inputs"
DEFINITIONS = Path(__file__).parents[2] / "include/TileDialect/Dialect/Tile"
EVERY_OP = INPUTS / "v1-every-op"


@pytest.mark.parametrize("suffix", [".mlir", ".generic.mlir", ".mlirbc"])
def test_contents(suffix):
    """The generic form shows each operand group, attribute and enum number."""
    flags = ["--mlir-print-op-generic", "--mlir-print-local-scope"]
    printed = output_of(["tile-opt", *flags, EVERY_OP.with_suffix(suffix)])
    expected = EVERY_OP.with_suffix(".generic.mlir").read_text()
    assert printed.decode().strip() == expected.strip()


def test_bytecode_keeps_locations():
    flags = ["--mlir-print-debuginfo", "--mlir-print-local-scope"]
    printed = output_of(["tile-opt", *flags, EVERY_OP.with_suffix(".mlirbc")])
    assert b'{alignment = 16 : i64} loc("v1-every-op.mlir":3:1)' in printed


@pytest.mark.parametrize("suffix", [".mlir", ".mlirbc"])
@pytest.mark.parametrize("device", ["interp", "sim"])
def test_stored_kernel_runs(suffix, device, tmp_path):
    a, b = np.random.default_rng(0).integers(-1, 2, (2, 72, 72))
    np.save(tmp_path / "a.npy", a.astype(bfloat16))
    np.save(tmp_path / "b.npy", b.astype(bfloat16))
    flags = [f"--device={device}", "--grid=1", "--save=.", "--"]
    arrays = ["@a.npy", "@b.npy", "@zeros:72x72xbf16"]
    kernel = INPUTS / f"v1-matmul{suffix}"
    output_of(["tile-run", kernel, *flags, *arrays], cwd=tmp_path)
    product = np.load(tmp_path / "arg10.npy").view(bfloat16)
    assert np.array_equal(product.astype(int), a @ b)


def test_the_whole_dialect_is_stored():
    """What is added to the dialect needs a new file in Inputs."""
    stored = "".join(path.read_text() for path in INPUTS.glob("*.mlir"))
    source = "".join(path.read_text() for path in DEFINITIONS.glob("*.td"))
    ops = re.findall(r'def Tile_\w+Op\s*: \w+<"(\w+)"', source)
    parts = re.findall(r'def Tile_\w+\s*: Tile_\w*(?:Type|Attr)<"\w+", "(\w+)"', source)
    cases = re.findall(r'EnumAttrCase<"\w+", \d+, "(\w+)"', source)
    # A kernel has no results.
    flags = set(re.findall(r"Attr[^:\n]*:\$(\w+)", source)) - {"res_attrs"}
    assert min(len(ops) - 50, len(parts), len(cases), len(flags)) > 5
    words = set(re.findall(r"tile\.\w+", stored)) | set(re.findall(r"\w+", stored))
    assert {*(f"tile.{name}" for name in ops + parts), *cases, *flags} <= words


@pytest.mark.parametrize("door", MLIR_DOORS)
def test_newer_files_are_refused(door):
    data = EVERY_OP.with_suffix(".mlirbc").read_bytes()
    # The dialect's version is section 7, of length 1. A small number n is stored as 2n + 1.
    assert_refused(
        run([*DOORS[door], "-"], data.replace(b"\x07\x03\x03", b"\x07\x03\xc7", 1)),
        "version 99 of the 'tile' dialect, but this build reads up to version",
    )
    assert_refused(
        run([*DOORS[door], "-"], data[:4] + b"\xc7" + data[5:]),
        "bytecode version 99 is newer than the current version",
    )

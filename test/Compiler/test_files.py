"""Files as people save and name them give the result of a clean file."""

import os
from pathlib import Path

import numpy as np
import pytest
from front_doors import DOORS, MLIR_DOORS, assert_refused, output_of, run
from tileir_writer import write_module

EXAMPLE = Path(__file__).parents[2] / "examples/vector_add.mlir"
TEXT = EXAMPLE.read_bytes()
BOM = b"\xef\xbb\xbf"
SAVED = {
    "bom": BOM + TEXT,
    "crlf": TEXT.replace(b"\n", b"\r\n"),
    "cr": TEXT.replace(b"\n", b"\r"),
    "tabs": TEXT.replace(b" ", b"\t").rstrip(),
    "notepad": BOM + TEXT.replace(b"\n", b"\r\n"),
    "latin-1 comment": b"// caf\xe9\n" + TEXT,
}
NAMES = [
    "two words",
    "crème 核",
    "-dash",
    "a\"b'c\nd",
    "100%$(x)`y`;",
    "\udce9",
    "n" * 240,
]


@pytest.mark.parametrize("door", MLIR_DOORS)
def test_same_result_however_saved(door):
    clean = output_of([*DOORS[door], "-"], TEXT)
    assert b"vector_add" in clean
    for form, text in SAVED.items():
        assert output_of([*DOORS[door], "-"], text) == clean, form


@pytest.mark.parametrize("door", MLIR_DOORS)
def test_error_positions_however_saved(door):
    assert_refused(run([*DOORS[door], "-"], BOM + b"nonsense"), ":1:1: error")
    assert_refused(run([*DOORS[door], "-"], b"\r\n\r\n\tnonsense\r\n"), ":3:2: error")
    assert_refused(run([*DOORS[door], "-"], b"\r\r\tnonsense\r"), ":3:2: error")


@pytest.mark.parametrize("door", MLIR_DOORS)
def test_other_encodings_are_named(door):
    for bits in (16, 32):
        for order in ("le", "be"):
            for mark in ("", "\ufeff"):
                data = (mark + TEXT.decode()).encode(f"utf-{bits}-{order}")
                message = f"it is UTF-{bits}; save it as UTF-8"
                assert_refused(run([*DOORS[door], "-"], data), message)
    assert_refused(
        run([*DOORS[door], "-"], b"\x7fELF\2\1\1" + bytes(9)),
        "neither MLIR text, MLIR bytecode nor Tile IR bytecode: line 1 holds a zero byte",
    )


@pytest.mark.parametrize("door", DOORS)
def test_any_input_path(door, tmp_path):
    def fill(module):
        with module.kernel("kernel", "i32"):
            pass

    data = write_module(fill) if door == "tileiras" else TEXT
    clean = output_of([*DOORS[door], "-"], data)
    for name in NAMES:
        (tmp_path / name).mkdir()
        (tmp_path / name / name).write_bytes(data)
        assert output_of([*DOORS[door], f"./{name}/{name}"], cwd=tmp_path) == clean


@pytest.mark.parametrize("name", NAMES, ids=lambda name: ascii(name[:20]))
def test_any_output_and_array_path(name, tmp_path):
    output_of(["tile-translate", "--tile-to-ptx", "-o", name], TEXT, cwd=tmp_path)
    assert b".entry vector_add(" in (tmp_path / name).read_bytes()
    (tmp_path / name).rename(tmp_path / "ptx")

    (tmp_path / f"{name}.mlir").write_bytes(TEXT)
    np.save(tmp_path / f"{name}.npy", np.float32([1, 2]))
    flags = ["--grid=1", "--device=interp", f"--save={name}", f"./{name}.mlir", "--"]
    output_of(["tile-run", *flags, *[f"@{name}.npy"] * 3], cwd=tmp_path)
    assert np.load(tmp_path / name / "arg6.npy").tolist() == [2, 4]


@pytest.mark.parametrize("door", DOORS)
def test_unreadable_input(door, tmp_path):
    absent = tmp_path / "absent"
    assert_refused(run([*DOORS[door], absent]), "No such file or directory")
    assert_refused(run([*DOORS[door], tmp_path]), "Is a directory")


@pytest.mark.parametrize("door", ["tile-translate", "tile-run"])
def test_empty_input(door):
    assert_refused(run([*DOORS[door], "-"]), "cannot read '<stdin>': it is empty")


def test_output_keeps_its_link_and_permissions(tmp_path):
    target = tmp_path / "100%.out"
    target.write_text("earlier")
    target.chmod(0o640)
    (tmp_path / "link").symlink_to(target.name)
    output_of(["tile-opt", "-o", tmp_path / "link"], TEXT)
    assert (tmp_path / "link").is_symlink()
    assert "vector_add" in target.read_text()
    assert target.stat().st_mode & 0o777 == 0o640
    assert sorted(os.listdir(tmp_path)) == ["100%.out", "link"]

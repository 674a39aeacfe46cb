"""tile-run reads .npy files as people save them, and writes what NumPy reads."""

import io
import subprocess

import ml_dtypes
import numpy as np
import pytest
from numpy.lib import format as npy


def encode(array, version=None):
    file = io.BytesIO()
    npy.write_array(file, array, version)
    return file.getvalue()


def run(folder, element, contents, body="", save="out"):
    kernel = f"tile.entry @keep(%p: !tile.ptr<{element}>) {{\n{body}\ntile.return\n}}"
    (folder / "kernel.mlir").write_text(kernel)
    (folder / "in.npy").write_bytes(contents)
    flags = ["--device=interp", "--grid=1", "--print=0", f"--save={save}"]
    command = ["tile-run", "kernel.mlir", *flags, "--", "in.npy"]
    return subprocess.run(
        command, cwd=folder, capture_output=True, text=True, timeout=60, check=False
    )


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<i4", ">i4", ">u4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_versions_and_orders(tmp_path, version, dtype, order):
    array = (np.arange(24).reshape(2, 3, 4) * 1000 - 5).astype(dtype, order=order)
    process = run(tmp_path, "i32", encode(array, version))
    assert process.stdout == f"arg0 = {array.tolist()}\n", process.stderr
    saved = np.load(tmp_path / "out/arg0.npy")
    assert saved.dtype == array.dtype
    assert np.array_equal(saved, array)


@pytest.mark.parametrize(
    ("element", "array", "printed"),
    [
        ("bf16", np.array([1.5, -2], ml_dtypes.bfloat16), "[1.5, -2]"),
        ("bf16", np.uint16([0x3FC0]), "[1.5]"),
        ("f8E4M3FN", np.array([448], ml_dtypes.float8_e4m3fn), "[448]"),
        ("f8E5M2", np.array([-np.inf], ml_dtypes.float8_e5m2), "[-inf]"),
        ("f32", np.float32([0.1, -np.nan, 1e30, -0.0]), "[0.1, nan, 1e+30, -0]"),
        ("f64", np.array(1 / 3), "0.3333333333333333"),
        ("i1", np.array([True, False]), "[1, 0]"),
        ("i8", np.zeros((0, 3), np.int8), "[]"),
    ],
)
def test_types_and_shapes(tmp_path, element, array, printed):
    process = run(tmp_path, element, encode(array))
    assert process.stdout == f"arg0 = {printed}\n", process.stderr
    saved = np.load(tmp_path / "out/arg0.npy")
    assert (saved.shape, saved.tobytes()) == (array.shape, array.tobytes())


GOOD = encode(np.zeros(4, np.float32))
BAD_FILES = {
    "has the type '<f8', but f32 travels as '<f4'": encode(np.zeros(4)),
    "has the type '<i4'": encode(np.zeros(4, np.int32)),
    "not plain numbers": encode(np.zeros(4, [("x", "f4")])),
    "not a .npy file": b"1,2,3",
    "an archive, as np.savez writes": b"PK\x03\x04 as np.savez writes",
    "has version 9": GOOD[:6] + b"\x09" + GOOD[7:],
    "header is cut short": GOOD[:40],
    "header is damaged": GOOD.replace(b"(4,)", b"(-4)"),
    "promises 16 bytes of items, but the file holds 15": GOOD[:-1],
    "larger than the limit": GOOD.replace(
        b"(4,), }" + b" " * 14, b"(400000000000000,), }"
    ),
}


@pytest.mark.parametrize(
    "header",
    [
        '{"descr":"f4","fortran_order":False,"shape":(2,)}',
        "{'shape'\t:\t(\n2L,\r\n), 'fortran_order': False, 'descr': '=f4'}",
    ],
)
def test_headers_of_other_writers(tmp_path, header):
    start = b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header.encode()
    process = run(tmp_path, "f32", start + np.float32([1, 2]).tobytes())
    assert process.stdout == "arg0 = [1, 2]\n", process.stderr


def test_big_endian_bf16_is_saved_as_it_came(tmp_path):
    file = encode(np.array([0x3FC0], ">u2")).replace(b">u2", b">V2")
    assert run(tmp_path, "bf16", file).stdout == "arg0 = [1.5]\n"
    saved = (tmp_path / "out/arg0.npy").read_bytes()
    assert run(tmp_path, "bf16", saved).stdout == "arg0 = [1.5]\n"


@pytest.mark.parametrize("message", BAD_FILES)
def test_bad_file(tmp_path, message):
    process = run(tmp_path, "f32", BAD_FILES[message])
    assert process.returncode == 1
    assert "'in.npy' for parameter 0" in process.stderr
    assert message in process.stderr


def test_failed_run_saves_nothing(tmp_path):
    process = run(
        tmp_path, "f32", GOOD, '%no = arith.constant false\ntile.assert %no, "no" : i1'
    )
    assert process.returncode == 1
    assert not (tmp_path / "out").exists()


def test_save_to_a_file_that_is_no_folder(tmp_path):
    process = run(tmp_path, "f32", GOOD, save="in.npy/out")
    assert process.returncode == 1
    assert "cannot create 'in.npy/out'" in process.stderr

"""`make wheel`, and that wheel in new environments."""

import io
import os
import platform
import re
import sys
import tarfile
import zipfile

import pytest
from elftools.elf.elffile import ELFFile
from packaging.utils import parse_wheel_filename

from .commands import ROOT, run
from .user import User, find_python

# docs/installing.md states this, for a wheel built on Debian 12.
GLIBC_FLOOR = 34
SYSTEM_LIBRARY = r"(lib(c|m|dl|rt|pthread|gcc_s|z)|ld-linux-x86-64)\.so\.\d"

PROBE = """
import re, tile_mlir
try:
    tile_mlir.compile("tile.entry @k() {\\n  tile.oops\\n}")
except tile_mlir.DiagnosticError as error:
    print(error)
try:
    tile_mlir.Device(-1)
except (tile_mlir.CudaError, tile_mlir.NoDeviceError, ValueError):
    print("no such device")
print(*set(re.findall(r"/lib(?:Tile|LLVM|MLIR)[^/\\n]*", open("/proc/self/maps").read())))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, ROOT / "scripts/wheel", f"--output={folder}")
    (wheel,) = folder.iterdir()
    return wheel


@pytest.fixture(scope="module")
def binaries(wheel):
    with zipfile.ZipFile(wheel) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return {name: data for name, data in files.items() if data.startswith(b"\x7fELF")}


def test_size_and_one_copy_of_llvm(wheel, binaries):
    assert wheel.stat().st_size < 40e6
    with_llvm = [name for name, data in binaries.items() if b"LLVM ERROR" in data]
    assert with_llvm == ["tile_mlir/lib/libTile.so"]


def test_tag_is_true(wheel, binaries):
    floor = min(map(int, re.findall(r"manylinux_2_(\d+)", wheel.name)))
    if int(platform.libc_ver()[1].split(".")[1]) <= 36:
        assert floor <= GLIBC_FLOOR
    own = {os.path.basename(name) for name in binaries}
    for name, data in binaries.items():
        elf = ELFFile(io.BytesIO(data))
        for tag in elf.get_section_by_name(".dynamic").iter_tags("DT_NEEDED"):
            # A shared Boost.Context comes as it is, on any libstdc++.
            if "boost" not in name:
                assert tag.needed in own or re.fullmatch(SYSTEM_LIBRARY, tag.needed)
        for _, versions in elf.get_section_by_name(".gnu.version_r").iter_versions():
            for version in (v.name for v in versions if v.name.startswith("GLIBC_")):
                assert int(version.split(".")[1]) <= floor, name


def test_libraries_are_sought_only_inside(binaries):
    for name, data in binaries.items():
        dynamic = ELFFile(io.BytesIO(data)).get_section_by_name(".dynamic")
        (tag,) = dynamic.iter_tags("DT_RPATH")
        assert all(path.startswith("$ORIGIN") for path in tag.rpath.split(":")), name


def test_llvm_is_hidden(binaries):
    elf = ELFFile(io.BytesIO(binaries["tile_mlir/lib/libTile.so"]))
    symbols = elf.get_section_by_name(".dynsym").iter_symbols()
    exported = [symbol.name for symbol in symbols if symbol["st_shndx"] != "SHN_UNDEF"]
    assert exported and all(name.startswith("tile") for name in exported)


@pytest.mark.parametrize("minor", [11, 12, 13])
def test_new_environment(wheel, minor, tmp_path):
    if minor < sys.version_info[1]:
        pytest.skip("a wheel for 3.11 is built only under 3.11")
    user = User(tmp_path, find_python(minor))
    if minor >= 12:
        tags = parse_wheel_filename(wheel.name)[-1]
        assert ("cp312", "abi3") in {(tag.interpreter, tag.abi) for tag in tags}
    user.install(wheel)
    user.check_main_job()

    tools = {path.name for path in user.bin.glob("tile*")}
    assert tools == {"tile-lsp-server", "tile-opt", "tile-run", "tile-translate"}
    assert "missing.mlir" in user.run("tile-opt", "missing.mlir", status=1)
    # The tools share a library, but not their options.
    for tool in tools:
        listed = user.run(tool, "--help")
        assert "OVERVIEW" in listed and "--color" not in listed
        assert ("--expect=" in listed) == (tool == "tile-run")
        assert "--color" in user.run(tool, "--help-hidden")
    assert "tile.entry" in user.run(
        "tile-opt", ROOT / "test/Stored/Inputs/v1-matmul.mlirbc"
    )

    doctor = user.run("python", "-m", "tile_mlir", "doctor")
    assert "site-packages/nvidia/cu13/bin/ptxas" in doctor

    # Another libTile.so on the search path must not be taken.
    report = user.run("python", "-c", PROBE, LD_LIBRARY_PATH=ROOT / "build/lib")
    assert "tile.oops" in report and "no such device" in report
    assert set(report.splitlines()[-1].split()) == {"/libTile.so", "/libTileRuntime.so"}


def test_unusable_python_is_named(tmp_path):
    script = [sys.executable, ROOT / "scripts/wheel", f"--output={tmp_path}"]
    assert "'false' is not a Python 3.11" in run(*script, "--python=false", status=1)


def test_source_distribution(tmp_path):
    hook = f"import build_backend; build_backend.build_sdist({str(tmp_path)!r})"
    run(sys.executable, "-c", hook, cwd=ROOT, PYTHONPATH=ROOT / "scripts")
    (path,) = tmp_path.iterdir()
    with tarfile.open(path) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert {"PKG-INFO", "pyproject.toml", "scripts/setup"} <= names

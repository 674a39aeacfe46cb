"""The drop-in keeps its contract with cuTile Python, cuTile.jl and cutile-rs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import cuda.tile as ct
import pytest
from cuda.tile import _compile
from cutile_export import RELEASED, VERSIONS, array, export
from tileir_writer import write_module

TILEIRAS = Path(shutil.which("tile-translate")).parents[1] / "libexec/tile/tileiras"
VECTORS = [array(ct.float32, 1)] * 2


@ct.kernel
def copy_tiles(source, dest):
    for i in range(ct.num_tiles(source, 0, (128,))):
        ct.store(dest, (i,), ct.load(source, (i,), (128,)))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(TILEIRAS.parent), prepend=os.pathsep)
    monkeypatch.setattr(
        _compile.default_tile_context.config, "cache_dir", str(tmp_path / "cache")
    )
    Path("in.bc").write_bytes(export(copy_tiles, *VECTORS))


def tileiras(*arguments, program=TILEIRAS, **variables):
    return subprocess.run(
        [program, *arguments],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | variables,
        timeout=60,
        check=False,
    )


def cubin_of(*arguments, **variables):
    result = tileiras(*arguments, **variables)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    cubin = Path("out.cubin").read_bytes()
    assert cubin.startswith(b"\x7fELF")
    return cubin


@pytest.mark.parametrize("gpu", ["sm_120", "sm_100"])
@pytest.mark.parametrize("version", [*VERSIONS, "13.7"])
def test_probe_with_an_empty_module(version, gpu):
    written = version if version in VERSIONS else VERSIONS[-1]
    module = bytearray(write_module(lambda module: None, written, functions=0))
    module[8:10] = map(int, version.split("."))
    Path("in.bc").write_bytes(module)
    Path("out.cubin").touch()
    result = tileiras("in.bc", "-o", "out.cubin", "--gpu-name", gpu)
    assert (result.returncode == 0) == (version in VERSIONS), result.stderr


def test_help_lists_the_gpus_as_flashinfer_expects():
    listed = re.findall(r"=(sm_\d+)", tileiras("--help").stdout)
    refusal = tileiras("in.bc", "-o", "out.cubin", "--gpu-name", "sm_75").stderr
    assert "sm_90" in listed
    assert listed == re.findall(r"sm_\d+", refusal.partition("expected one of")[2])


def test_list_versions():
    assert tileiras("--list-versions").stdout.splitlines() == VERSIONS


@pytest.mark.parametrize(
    "command",
    [
        "in.bc -o out.cubin --gpu-name sm_90 -O3 --lineinfo",
        "in.bc -o out.cubin --gpu-name sm_90a -O1",
        "in.bc -o out.cubin --gpu-name sm_80 -O0 --device-debug",
        "--gpu-name sm_120 --opt-level 3 -o out.cubin in.bc",
        "in.bc --output-file=out.cubin --arch=sm_89 --opt-level=2 -g --assemble-for=sm_90",
        "in.bc -o out.cubin --host-arch=x86_64 --host-os=linux --sanitize=memcheck",
    ],
)
def test_command_lines_of_the_clients(command):
    cubin = cubin_of(*command.split())
    assert b".text.copy_tiles\0" in cubin
    wants_lines = {"--lineinfo", "--device-debug", "-g", "--sanitize=memcheck"} & {
        *command.split()
    }
    assert (Path(__file__).name.encode() in cubin) == bool(wants_lines)


def test_optimisation_level_changes_the_code():
    assert cubin_of("in.bc", "-o", "out.cubin", "-O0") != cubin_of(
        "in.bc", "-o", "out.cubin"
    )


def test_remarks():
    flags = [
        "--remark-format=yaml",
        "--remarks=all",
        "--remarks-output-file=remarks.yaml",
    ]
    cubin_of("in.bc", "-o", "out.cubin", *flags)
    assert re.match(
        r"--- !(Passed|Missed|Analysis)\n", Path("remarks.yaml").read_text()
    )
    assert ": remark: " in tileiras("in.bc", "-o", "out.cubin", "--remarks=all").stderr


def test_dump_folder():
    cubin_of("in.bc", "-o", "out.cubin", TILE_DUMP_DIR="dump")
    assert {".mlir", ".ptx"} <= {file.suffix for file in Path("dump").rglob("*")}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("missing.bc -o out.cubin", "error: cannot read 'missing.bc'"),
        ("in.bc", "error: expected a bytecode file and -o FILE"),
        ("in.bc -o out.cubin --gpu-name sm_75", "unknown architecture 'sm_75'"),
        ("in.bc -o out.cubin -O4", "level"),
        ("in.bc -o missing/out.cubin", "missing/out.cubin"),
        (
            "in.bc -o out.cubin --preview=simt -l library",
            "(--preview, -l) are not supported",
        ),
    ],
)
def test_bad_command_line(command, message):
    result = tileiras(*command.split())
    assert result.returncode == 1
    assert message in result.stderr
    assert not Path("out.cubin").exists()


def test_errors_are_valid_utf8():
    assert "cannot read '\ufffd'" in tileiras(b"\xff", "-o", "out.cubin").stderr


def test_version_names_the_bytecode_for_julia():
    assert (
        re.search(r"V(\d+\.\d+)\.\d+", tileiras("--version").stdout)[1] == VERSIONS[-1]
    )


def test_version_changes_with_the_settings():
    Path("cuda/bin").mkdir(parents=True)
    versions = [
        tileiras("--version").stdout,
        tileiras("--version", TILE_DUMP_DIR="dump").stdout,
    ]
    for ptxas in "one", "another":
        Path("cuda/bin/ptxas").write_text(ptxas)
        versions.append(tileiras("--version", TILE_CUDA_HOME="cuda").stdout)
    assert len(set(versions)) == len(versions)
    assert tileiras("--version").stdout == versions[0]


def test_version_changes_with_the_build_id():
    program = bytearray(TILEIRAS.read_bytes())
    build_id = program.index(b"\3\0\0\0GNU\0") + 8
    versions = set()
    for first_byte in 0, 1:
        program[build_id] = first_byte
        Path("rebuilt").write_bytes(program)
        Path("rebuilt").chmod(0o755)
        versions.add(tileiras("--version", program="./rebuilt").stdout)
    assert len(versions) == 2


def test_the_link_asks_for_a_build_id():
    """Not every compiler adds one unasked."""
    rules = TILEIRAS.parents[2] / "build.ninja"
    if not rules.exists():
        pytest.skip("not a build folder")
    link = re.search(
        r"^build libexec/tile/tileiras\b.*\n(  .*\n)*", rules.read_text(), re.MULTILINE
    )
    assert "--build-id" in link[0]


def test_cutile_probes_compiles_and_caches():
    assert _compile._get_max_supported_bytecode_version(".").as_string() == RELEASED
    assert b".text.copy_tiles\0" in export(
        copy_tiles, *VECTORS, version=None, output="cubin"
    )
    assert b"tileiras from Tile" in Path("cache/cache.db").read_bytes()


def narrow(tile):
    return ct.astype(tile, ct.float8_e5m3fnu)


@ct.kernel
def unsupported(source, dest):
    ct.store(dest, (0,), ct.astype(narrow(ct.load(source, (0,), (8,))), ct.float32))


def test_cutile_shows_the_line_of_an_error():
    with pytest.raises(ct.TileCompilerExecutionError) as error:
        export(unsupported, *VECTORS, arch="sm_107", output="cubin")
    position = re.escape(f"{__file__}:{narrow.__code__.co_firstlineno + 1}:")
    assert re.search(f"{position}.*f8E5M3FNU is not supported", str(error.value))

"""Adds an op as docs/extending.md says, to copies of the three files that it edits."""

import json
import re
import shlex
import shutil
import subprocess

import pytest

pytest.importorskip("markdown_it")

from .pages import ROOT, read_blocks

BUILD = ROOT / "build"
DIALECT = "include/TileDialect/Dialect/Tile"


def run(command, **options):
    process = subprocess.run(
        command, capture_output=True, text=True, check=False, **options
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def insert_after(name, line, code, folder):
    text = (ROOT / name).read_text()
    assert text.count(line) == 1
    copy = folder / name.rpartition("/")[2]
    ops = '#include "TileDialect/Dialect/Tile/TileOps.h"\n'
    copy.write_text(ops + text.replace(line, line + code))
    return copy


def compile_in_place_of(name, source, folder):
    """As the build compiles `name`, but with the new op's classes, and unoptimised."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    [command] = [each["command"] for each in commands if each["file"].endswith(name)]
    compiler, *flags = shlex.split(command)
    flags = flags[: flags.index("-o")]
    output = folder / f"{source.stem}.o"
    unoptimised = ["-O0", "-Xclang", "-fno-validate-pch"]
    run(
        [
            compiler,
            f"-I{folder}/include",
            *flags,
            *unoptimised,
            "-c",
            source,
            "-o",
            output,
        ],
        cwd=BUILD,
    )
    return output


def test_an_op_with_its_lowering(tmp_path):
    if not (BUILD / "compile_commands.json").exists():
        pytest.skip("no build")
    blocks = read_blocks(ROOT / "docs/extending.md")
    definition, pattern, meaning, test = (
        b.text for b in blocks if "test_extending" in b.argument
    )
    cache = (BUILD / "CMakeCache.txt").read_text()
    llvm = re.findall(r"(?m)^MLIR_DIR:\w+=(.*)/lib/cmake/mlir", cache)[0]

    dialect = shutil.copytree(ROOT / DIALECT, tmp_path / DIALECT)
    with (dialect / "NumericOps.td").open("a") as file:
        file.write(definition)
    for kind, output in (("decls", "TileOps.h.inc"), ("defs", "TileOps.cpp.inc")):
        includes = [f"-I{tmp_path}/include", f"-I{llvm}/include"]
        tblgen = [f"{llvm}/bin/mlir-tblgen", f"-gen-op-{kind}", *includes]
        run([*tblgen, dialect / "TileOps.td", "-o", dialect / output])

    generated = "lib/Dialect/Tile/GeneratedOps.cpp"
    objects = [compile_in_place_of(generated, ROOT / generated, tmp_path)]
    for name, line, code in (
        (
            "lib/Conversion/ScalarsToLLVM/ScalarsToLLVM.cpp",
            "ub::populateUBToLLVMConversionPatterns(converter, patterns);\n",
            pattern,
        ),
        (
            "lib/Interpreter/IntegerOps.cpp",
            "addIntegerOps(Semantics &semantics) {\n",
            meaning,
        ),
    ):
        objects.append(
            compile_in_place_of(
                name, insert_after(name, line, code, tmp_path), tmp_path
            )
        )

    # Objects that come first keep those of the archives out.
    link = run(["ninja", "-t", "commands", "-s", "bin/tile-run"], cwd=BUILD)
    assert "-o bin/tile-run " in link
    ours = shlex.join(map(str, ["-o", tmp_path / "tile-run", *objects]))
    run(link.replace("-o bin/tile-run", ours), shell=True, cwd=BUILD)

    kernel = tmp_path / "bit-reverse.mlir"
    kernel.write_text(test)
    [expected] = re.findall(r"CHECK: (.*)", test)
    commands = re.findall(r"RUN: tile-run %s (.*) \| FileCheck", test)
    assert len(commands) == 2
    for options in commands:
        assert expected in run([tmp_path / "tile-run", kernel, *options.split()])

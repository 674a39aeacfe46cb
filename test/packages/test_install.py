"""`cmake --install`, moved elsewhere and then used as other projects use it."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
from manual.pages import read_blocks

from .commands import CACHE, LLVM, ROOT, run

MATMUL = ROOT / "examples/matmul.mlir"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", ROOT / "build", "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


def build(source, folder, prefix, target, *options):
    compiler = f"-DCMAKE_CXX_COMPILER={CACHE['CMAKE_CXX_COMPILER']}"
    compiler_c = f"-DCMAKE_C_COMPILER={CACHE['CMAKE_C_COMPILER']}"
    run(
        *("cmake", "-S", source, "-B", folder, "-GNinja", compiler, compiler_c),
        *(f"-DCMAKE_PREFIX_PATH={prefix}", *options),
        PATH=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    )
    return run("cmake", "--build", folder, "--target", target)


def test_headers_are_the_public_ones_and_complete(prefix):
    def list_files(folder):
        return {str(p.relative_to(folder)) for p in folder.rglob("*.*")}

    installed = list_files(prefix / "include")
    written = {name for name in installed if not name.endswith(".h.inc")}
    assert written == {n for n in list_files(ROOT / "include") if ".txt" not in n}
    for name in installed:
        text = (prefix / "include" / name).read_text()
        for included in re.findall(r'^#?include "(.*)"', text, re.MULTILINE):
            assert included in installed or (LLVM / "include" / included).exists(), name


def test_td_files_generate_code(prefix):
    ops = prefix / "include/TileDialect/Dialect/Tile/TileOps.td"
    includes = ["-I", prefix / "include", "-I", LLVM / "include"]
    code = run(LLVM / "bin/mlir-tblgen", "-gen-op-decls", ops, *includes)
    assert "class LoadViewOp" in code


def test_nothing_points_back_at_the_checkout(prefix):
    for path in prefix.rglob("*"):
        if path.is_file() and path.parts[-2] in ("bin", "lib", "Tile"):
            is_binary = path.read_bytes().startswith(b"\x7fELF")
            text = (
                run(LLVM / "bin/llvm-readelf", "-d", path)
                if is_binary
                else path.read_text()
            )
            assert str(ROOT) not in text.replace(str(LLVM), ""), path


def test_tools_and_plugin(prefix):
    tools = {"tile-lsp-server", "tile-opt", "tile-run", "tile-translate"}
    assert set(os.listdir(prefix / "bin")) == tools
    assert "Tile" in run(prefix / "libexec/tile/tileiras", "--version")
    lowered = run(
        *(LLVM / "bin/mlir-opt", f"--load-dialect-plugin={prefix}/lib/TilePlugin.so"),
        *("--pass-pipeline=builtin.module(tile-to-nvvm)", MATMUL),
    )
    assert lowered == run(prefix / "bin/tile-opt", "--tile-to-nvvm", MATMUL)
    assert "wgmma" in run(prefix / "bin/tile-translate", "--tile-to-ptx", MATMUL)


def test_lit_tests_need_only_the_installed_tools(prefix, tmp_path):
    vector_add = ROOT / "examples/vector_add.mlir"
    run(
        *(prefix / "bin/tile-run", vector_add, "--grid=1", "--expect=15=iota:4xf32"),
        *("--", "@iota:4xf32", "@zeros:4xf32", "@zeros:4xf32"),
        *("--then", "--", "@arg6", "@arg3", "@zeros:4xf32"),
        cwd=tmp_path,
    )


def test_loop_passes_and_the_gpu_flow(prefix, tmp_path):
    opt = prefix / "bin/tile-opt"
    stencil = ROOT / "test/Transforms/split-affine.mlir"
    before = run(opt, "--split-input-file", stencil)
    after = run(opt, "--split-input-file", "--tile-split-loops", stencil)
    assert after.count("affine.for") > before.count("affine.for")
    [host] = [
        x for x in read_blocks(ROOT / "docs/upstream.md") if x.directive == "file"
    ]
    (tmp_path / "host.mlir").write_text(host.text)
    assert "gpu.binary" in run(opt, "--tile-module-to-binary", tmp_path / "host.mlir")


def test_front_end_builds_and_passes_its_suite(prefix, tmp_path):
    source = shutil.copytree(ROOT / "examples/frontend", tmp_path / "frontend")
    report = build(source, tmp_path / "build", prefix, "check")
    assert re.search(r"Passed: 5 \(100", report)


def test_manual_adds_a_pass_between_stages(prefix, tmp_path):
    blocks = read_blocks(ROOT / "docs/extending.md")
    for block in blocks:
        if block.directive == "file":
            (tmp_path / block.argument).write_text(block.text)
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    [commands] = [block.text for block in blocks if "$PREFIX" in block.text]
    path = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
    compilers = {"CC": CACHE["CMAKE_C_COMPILER"], "CXX": CACHE["CMAKE_CXX_COMPILER"]}
    output = run(
        *("bash", "-euo", "pipefail", "-c", commands),
        **{"cwd": tmp_path, "PATH": path, "PREFIX": prefix, **compilers},
    )
    assert "div.approx" in output
    usual = run(
        prefix / "bin/tile-translate", "--tile-to-ptx", ROOT / "examples/softmax.mlir"
    )
    assert "div.approx" not in usual


def test_runtime_alone_needs_no_mlir(prefix, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(Launcher C)
        find_package(Tile REQUIRED COMPONENTS Runtime)
        add_executable(launcher "{ROOT}/test/Runtime/Inputs/CUser.c")
        target_link_libraries(launcher Tile::Runtime)
    """)
    folder = tmp_path / "build"
    build(tmp_path, folder, prefix, "all", "-DCMAKE_DISABLE_FIND_PACKAGE_MLIR=ON")
    libraries = run("ldd", folder / "launcher")
    assert f"{prefix}/lib/libTileRuntime.so" in libraries and "LLVM" not in libraries


def test_c_headers_and_their_library(prefix, tmp_path):
    """Each function that they declare links from a C99 project."""
    headers = sorted((prefix / "include/tile-c").glob("*.h"))
    text = "".join(header.read_text() for header in headers)
    functions = sorted(set(re.findall(r"\b(tile[A-Z]\w+)\(", text)))
    assert len(functions) > 50
    lines = [f"#include <tile-c/{header.name}>" for header in headers]
    lines += [f"void (*use_{f})(void) = (void (*)(void)){f};" for f in functions]
    (tmp_path / "user.c").write_text(
        "\n".join([*lines, "int main(void) { return 0; }"])
    )
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.25)
        project(User C)
        set(CMAKE_C_STANDARD 99)
        find_package(Tile REQUIRED)
        add_executable(user user.c)
        target_link_libraries(user Tile::Compiler Tile::Runtime)
    """)
    build(tmp_path, tmp_path / "build", prefix, "all")
    run(tmp_path / "build/user")

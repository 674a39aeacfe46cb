"""NVIDIA's nvcc compiles CUDA Tile C++ with Tile's tileiras, and the kernels are right."""

import re
import shutil
import sys

import numpy as np
import pytest

from .commands import LLVM, ROOT, run

BUILD = ROOT / "build"
WHEELS = [
    "nvidia-cuda-nvcc==13.5.79.post1",
    "nvidia-cuda-crt==13.5.79",
    "nvidia-cuda-runtime==13.5.76",
    "nvidia-nvvm==13.5.79",
]
# It is the one compiler that set-up installs.
HOST = [f"-ccbin={LLVM}/bin/clang++", "--allow-unsupported-compiler"]


def wrapper(*arguments, **options):
    command = sys.executable, "-m", "tile_mlir.nvcc", *arguments
    return run(*command, PYTHONPATH=BUILD / "python", **options)


@pytest.fixture(scope="module")
def nvcc(tmp_path_factory):
    """Runs it in a folder. A toolkit's own tileiras is beside it, and this one fails."""
    site = tmp_path_factory.mktemp("site")
    run(
        sys.executable, "-m", "pip", "install", "--no-deps", f"--target={site}", *WHEELS
    )
    tools = site / "nvidia/cu13/bin"
    (tools / "tileiras").symlink_to(shutil.which("false"))
    flags = "-std=c++20", "--enable-tile", *HOST
    yield lambda *more, **options: wrapper(tools / "nvcc", *flags, *more, **options)
    shutil.rmtree(site)


@pytest.fixture(scope="module")
def folder(nvcc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("program")
    nvcc("-arch=sm_90", "--keep", ROOT / "examples/cpp/kernels.cu", cwd=folder)
    return folder


@pytest.fixture
def simulate(folder, tmp_path):
    """Gives the arrays after the launch."""

    def simulate(entry, grid, *arguments):
        words = list(map(str, arguments))
        arrays = [n for n, each in enumerate(arguments) if isinstance(each, np.ndarray)]
        for n in arrays:
            words[n] = tmp_path / f"in{n}.npy"
            np.save(words[n], arguments[n])
        flags = f"--entry={entry}", f"--grid={grid}", f"--save={tmp_path}"
        run("tile-run", folder / "kernels.tilebc", "--device=sim", *flags, "--", *words)
        return [np.load(tmp_path / f"arg{n}.npy") for n in arrays]

    return simulate


def draw(dtype, *shape):
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def test_the_program_holds_tiles_cubin(folder):
    cubin = (folder / "kernels.tile.cubin").read_bytes()
    assert b"__tile_launch_record" in cubin
    assert cubin in (folder / "a.out").read_bytes()


def test_matmul(folder, simulate):
    a, b = draw(np.float16, 130, 136), draw(np.float16, 136, 72)
    *_, c = simulate("matmul", "2,1", a, b, draw(np.float32, 130, 72), 130, 72, 136)
    np.testing.assert_array_equal(c, a.astype(np.float32) @ b)
    ptx = run("tile-translate", "--tile-to-ptx", folder / "kernels.tilebc")
    assert "wgmma.mma_async" in ptx and "cp.async.bulk.tensor" in ptx


def test_softmax(simulate):
    x = draw(np.float32, 3, 200)
    _, y = simulate("softmax", 3, x, 0 * x, 200)
    np.testing.assert_allclose(y, np.exp(x) / np.exp(x).sum(1, keepdims=True), 1e-5)


def test_running_sums(simulate):
    x = draw(np.int32, 100)
    sums, total = simulate("running_sums", 2, x, np.zeros(1, np.int32), 100)
    assert list(sums) == [*x[:64].cumsum(), *x[64:].cumsum()] and total == x.sum()


def test_collatz(simulate):
    (steps,) = simulate("collatz", 27, np.zeros(27, np.int32))
    assert list(steps[:7]) == [0, 1, 7, 2, 5, 8, 16] and steps[26] == -1


HABITS = r"""
#include <cuda_tile.h>
#include <cstdio>
__tile__ int table[2] = {10, 20};
extern "C" __tile_global__ void habits(int *__restrict__ a, int *__restrict__ b, int n) {
  int squares[8], sum = 0;
  for (int i = 0; i < n; ++i)
    squares[i] = i * i;
  for (int i = 0; i < n; ++i)
    sum += a[i];
  a[0] = 0;
  int i = 0;
  while (b[i])
    ++i;
  b[0] = 0;
  printf("%d %d %d %4s %d\n", squares[2], sum, i, n > 3 ? "big" : "small", table[n % 2]);
}
"""


@pytest.mark.parametrize("device", ["interp", "sim"])
def test_tokens_strings_and_globals_as_nvcc_writes_them(nvcc, tmp_path, device):
    """The interpreter would refuse an access that is unordered with an early iteration."""
    (tmp_path / "habits.cu").write_text(HABITS)
    nvcc("-arch=sm_90", "--tilebc", "habits.cu", "-o", "habits.tilebc", cwd=tmp_path)
    for name in "ab":
        np.save(tmp_path / name, np.array([3, 2, 1, 0, 7], np.int32))
    command = (
        f"tile-run habits.tilebc --grid=1 --device={device} --save=. -- a.npy b.npy 5"
    )
    assert run(*command.split(), cwd=tmp_path) == "4 13 3  big 20\n"


@pytest.mark.parametrize(
    "arch, specifier, message",
    [
        ("sm_120", "%f", r"error: \S*bad.cu:3:\d+: .*specifier"),
        ("sm_107", "%d", "error: .*unknown architecture 'sm_107'"),
    ],
)
def test_a_refusal_fails_the_build(nvcc, tmp_path, arch, specifier, message):
    (tmp_path / "bad.cu").write_text(
        "#include <cuda_tile.h>\n#include <cstdio>\n"
        f'__tile_global__ void bad(int n) {{ printf("{specifier}", n); }}'
    )
    said = nvcc(f"-arch={arch}", "--tilecubin", "bad.cu", cwd=tmp_path, status=1)
    assert re.search(message, said) and not list(tmp_path.glob("*.cubin"))


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "usage:"),
        (["no-such-nvcc"], "found no program"),
        (["false"], "nvcc.profile"),
    ],
)
def test_bad_command_lines(arguments, message):
    assert message in wrapper(*arguments, status=1)

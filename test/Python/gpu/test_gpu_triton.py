"""Triton and torch.compile through tile_mlir.triton, on a GPU."""

import os
import re
import sys

import pytest
import tile_mlir.triton

triton = pytest.importorskip("triton")

import triton_kernels as kernels
from triton.tools.tensor_descriptor import TensorDescriptor

pytestmark = pytest.mark.gpu
DOOR = "-m", "tile_mlir.triton", "--strict"


@pytest.fixture(autouse=True)
def door(device, torch, monkeypatch, tmp_path_factory):
    saved = dict(os.environ)
    monkeypatch.setattr(sys, "path", list(sys.path))
    # Shared, since Triton's driver compiles a C module into it.
    os.environ["TRITON_CACHE_DIR"] = str(tmp_path_factory.getbasetemp() / "triton")
    tile_mlir.triton.install(strict=True)
    yield
    os.environ.clear()
    os.environ.update(saved)


@pytest.fixture
def operands(torch):
    a, b = (torch.randint(-3, 4, s).half().cuda() for s in [(400, 336), (336, 272)])
    return a, b, torch.zeros(400, 272, device="cuda"), a.float() @ b.float()


def test_a_step_under_torch_compile(run_python, tmp_path):
    output = run_python(
        *DOOR,
        *("-m", "triton_training"),
        TRITON_CACHE_DIR=str(tmp_path / "triton"),
        TORCHINDUCTOR_CACHE_DIR=str(tmp_path / "inductor"),
        TORCHINDUCTOR_COMPILE_THREADS="4",
    )
    assert re.search(r"^[1-9]\d* of Tile, 0 of Triton$", output, re.MULTILINE), output


def test_plain_kernels(torch):
    x = torch.randn(7, 1000, device="cuda")
    y = torch.zeros_like(x)
    compiled = kernels.scale[(7,)](x, y, 6999, 0.5, BLOCK=1024)
    assert "__tile_launch_record" in compiled.asm["ptx"]
    assert y.flatten().tolist() == [*(x / 2).flatten().tolist()[:-1], 0]
    kernels.softmax[(7,)](x, y, 1000)
    torch.testing.assert_close(y, x.softmax(1))
    with pytest.raises(ValueError, match="not pinned"):
        kernels.softmax[(7,)](x.cpu(), y, 1000)


def test_matmul_with_autotune(operands):
    a, b, c, expected = operands
    sizes = [{"BM": side, "BN": side, "BK": 64} for side in (64, 128)]
    tuned = triton.autotune([triton.Config(each) for each in sizes], ["m"])(
        kernels.matmul
    )
    tuned[lambda meta: (triton.cdiv(400, meta["BM"]), triton.cdiv(272, meta["BN"]))](
        a, b, c, 400, 272, 336
    )
    assert c.equal(expected)
    assert all(0 < times[0] < 100 for times in tuned.configs_timings.values())


def test_tile_tune(operands, monkeypatch, cache):
    monkeypatch.setenv("TILE_TUNE", "1")
    a, b, c, expected = operands
    for _ in range(2):
        kernels.matmul[4, 3](a, b, c.zero_(), 400, 272, 336, 128, 128, 32)
        assert c.equal(expected)
    # The chosen schedule, a runner-up and the winner's entry.
    assert len(list(cache.glob("*/*"))) >= 3


def test_descriptors(torch, operands):
    a, b, c, expected = operands
    given = (TensorDescriptor.from_tensor(x, [64, 64]) for x in (a, b, c))
    kernels.matmul_of_descriptors[7, 5](*given)
    assert c.equal(expected)
    kernels.matmul_making_descriptors[7, 5](a, b, c.zero_(), 400, 272, 336)
    assert c.equal(expected)
    x, y = torch.ones(12, device="cuda"), torch.ones(16, device="cuda")
    kernels.read_padded[(1,)](TensorDescriptor.from_tensor(x, [16], "nan"), y)
    assert y.isnan().tolist() == [False] * 12 + [True] * 4


def test_a_graph(torch):
    x, graph = torch.ones(100, device="cuda"), torch.cuda.CUDAGraph()
    kernels.scale[(1,)](x, x, 100, 2.0, BLOCK=128)
    with torch.cuda.graph(graph):
        kernels.scale[(1,)](x, x, 100, 3.0, BLOCK=128)
    graph.replay()
    graph.replay()
    assert (x == 18).all()


def test_tritons_own_launcher_starts_a_portable_matmul(operands):
    a, b, c, expected = operands
    arguments = a, b, c, 400, 272, 336, 128, 128, 64
    compiled = kernels.matmul.warmup(*arguments, grid=(1,), tile_abi="portable")
    driver = triton.runtime.driver.active
    _, function, *_ = driver.utils.load_binary(
        compiled.name, compiled.kernel, compiled.metadata.shared, 0
    )
    start = driver.launcher_cls(compiled.src, compiled.metadata)
    stream = driver.get_current_stream(0)
    start(4, 3, 1, stream, function, compiled.packed_metadata, *[None] * 3, *arguments)
    assert c.equal(expected)


def test_print_and_assert(run_python):
    """In a process of its own, whose context the assertion spoils."""
    program = (
        "import torch, triton_kernels\n"
        "for value in 42, -1:\n"
        "    triton_kernels.report[(1,)](torch.tensor([value]).int().cuda())\n"
        "    torch.cuda.synchronize()\n"
    )
    output = run_python("-c", program, status=1)
    assert re.search(r"pid \(0, 0, 0\).* value: 42", output), output
    assert re.search(r"triton_kernels.py:\d+.*not positive", output), output


def test_fallback(torch, capfd):
    x = torch.ones(100, device="cuda")
    # With no file of this name the option does nothing, but only Triton could honour it.
    with pytest.raises(tile_mlir.DiagnosticError, match="ir_override"):
        kernels.scale[(1,)](x, x, 100, 2.0, BLOCK=128, ir_override="none.txt")
    tile_mlir.triton.install(strict=False)
    compiled = kernels.scale[(1,)](x, x, 100, 2.0, BLOCK=128, ir_override="none.txt")
    assert (x == 2).all() and "__tile_launch_record" not in compiled.asm["ptx"]
    assert "`scale` goes to Triton's compiler" in capfd.readouterr().err

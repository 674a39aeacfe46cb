"""Tuning on a GPU. With `-s`, the first test prints each candidate's time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import tile_mlir

pytestmark = pytest.mark.gpu


@pytest.fixture
def add_product() -> Any:
    """c += a @ b, which shows any run too many."""
    ct = pytest.importorskip("cuda.tile")

    def add_product(a: Any, b: Any, c: Any) -> None:
        row, column = ct.bid(0), ct.bid(1)
        total = ct.load(c, (row, column), (128, 128))
        for step in range(ct.cdiv(a.shape[1], 64)):
            lhs = ct.load(a, (row, step), (128, 64))
            total = ct.mma(lhs, ct.load(b, (step, column), (64, 128)), total)
        ct.store(c, (row, column), total)

    return ct.kernel(add_product)


def make_operands(torch: Any) -> tuple[Any, Any, Any]:
    """Small integers, so that every schedule gives the same bits."""
    a, b, c = torch.randint(-2, 3, (3, 1024, 1024), device="cuda")
    return a.bfloat16(), b.bfloat16(), c.float()


@pytest.mark.parametrize("abi", ["portable", "native"])
def test_the_winner_is_right_and_serves_another_process(
    device: tile_mlir.Device,
    torch: Any,
    examples: Path,
    run_python: Callable[..., str],
    abi: str,
) -> None:
    source = examples / "matmul.mlir"
    a, b, _ = make_operands(torch)
    c = torch.full_like(a, 7)
    tuning = tile_mlir.tune(source, (8, 8), *tile_mlir.unpack(a, b, c), abi=abi)
    print(f"\n{tuning}")
    times = [each.microseconds for each in tuning.candidates if each.microseconds]
    assert len(times) > 1 and min(times) > 1
    assert tuning.winner.microseconds <= 1.03 * min(times)
    assert (c == 7).all()
    tuning.compiled.launch((8, 8), *tile_mlir.unpack(a, b, c))
    assert torch.equal(c, (a.double() @ b.double()).bfloat16())

    arch = "sm_{}{}".format(*device.compute_capability)
    script = (
        "import pathlib, tile_mlir\n"
        f"print(tile_mlir.compile(pathlib.Path({str(source)!r}), {arch!r}, abi={abi!r}).ptx)"
    )
    assert tuning.compiled.ptx in run_python("-c", script)


def test_tile_tune_updates_in_place_once(
    torch: Any, add_product: Any, monkeypatch: pytest.MonkeyPatch, cache: Path
) -> None:
    monkeypatch.setenv("TILE_TUNE", "1")
    with torch.cuda.stream(torch.cuda.Stream()):
        a, b, c = make_operands(torch)
        expected = c + 1 + 2 * (a.double() @ b.double()).float()
        # The tuner must save `c` only after this, which the stream holds back.
        torch.cuda._sleep(2_000_000_000)
        c += 1
        for _ in range(2):
            tile_mlir.cutile.launch(None, (8, 8), add_product, (a, b, c))
        assert torch.equal(c, expected)
    # The chosen schedule, a runner-up and the winner's entry.
    assert len(list(cache.glob("*/*"))) >= 3


def test_a_view_and_its_gaps_end_as_they_began(torch: Any, add_product: Any) -> None:
    a, b, c = make_operands(torch)
    before = c.clone()
    tuning = tile_mlir.tune(add_product, (8, 4), a, b[:, 512:], c[:, 512:])
    assert tuning.winner.microseconds and torch.equal(c, before)


def test_a_capture_is_not_tuned_and_not_spoilt(torch: Any, add_product: Any) -> None:
    a, b, c = make_operands(torch)
    expected = c + 2 * (a.double() @ b.double()).float()
    tile_mlir.cutile.launch(None, (8, 8), add_product, (a, b, c))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(ValueError, match="being captured"):
            tile_mlir.tune(add_product, (8, 8), a, b, c)
        tile_mlir.cutile.launch(None, (8, 8), add_product, (a, b, c))
    graph.replay()
    assert torch.equal(c, expected)

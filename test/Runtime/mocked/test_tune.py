"""`tile_mlir.tune` and TILE_TUNE, with kernels that the test plays for the mock."""

import contextlib
import ctypes
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cuda.tile as ct
import numpy as np
import pytest
import tile_mlir
from mock_driver import MockDriver
from tile_mlir import Device, Stream, _compile, _compiler, _winners
from tile_mlir._source import Options, read_source

# c += a @ b. The candidates differ in their threads, by which the player knows them.
SOURCE = """
!a = !tile.tensor_view<64x64xf16, strides=[64, 1]>
!c = !tile.tensor_view<64x64xf32, strides=[64, 1]>
!a_tiles = !tile.partition_view<64x64, !a>
!c_tiles = !tile.partition_view<64x64, !c>
tile.entry @k(%a: !tile.ptr<f16>, %c: !tile.ptr<f32>) {
  %i = arith.constant 0 : i32
  %a_array = tile.make_tensor_view %a : !a
  %c_array = tile.make_tensor_view %c : !c
  %a_tiles = tile.make_partition_view %a_array : !a_tiles
  %c_tiles = tile.make_partition_view %c_array : !c_tiles
  %x, %t0 = tile.load_view_tko weak %a_tiles[%i, %i] : !a_tiles[i32, i32] -> tensor<64x64xf16>
  %y, %t1 = tile.load_view_tko weak %c_tiles[%i, %i] : !c_tiles[i32, i32] -> tensor<64x64xf32>
  %z = tile.mmaf %x, %x, %y : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf32>
  %t2 = tile.store_view_tko weak %z, %c_tiles[%i, %i] token = %t1 : tensor<64x64xf32>, !c_tiles[i32, i32]
  tile.return
}
"""
PLAYER = ctypes.CFUNCTYPE(
    ctypes.c_float, ctypes.c_uint32, ctypes.POINTER(ctypes.c_void_p)
)


def on_device(array: Any) -> SimpleNamespace:
    """The mock's device memory is host memory."""
    return SimpleNamespace(__cuda_array_interface__=array.__array_interface__, of=array)


class Gpu:
    """Its kernels add 1 to `c`. The first one launched is slow, and the others less so."""

    def __init__(self) -> None:
        self.a = np.ones((64, 64), np.float16)
        self.c = np.full((64, 64), 5, np.float32)
        self.arguments = on_device(self.a), on_device(self.c)
        self.threads: list[int] = []
        self.seen: set[float] = set()
        self.others_take = 1.0

    def play(self, threads: int, _: object) -> float:
        self.threads.append(threads)
        self.seen.add(float(self.c[-1, -1]))
        self.c += 1
        return 2.0 if threads == self.threads[0] else self.others_take


@pytest.fixture
def gpu(
    driver: MockDriver, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Gpu]:
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("TILE_TUNE", raising=False)
    monkeypatch.setattr(_winners, "_unsaved", {})
    played = Gpu()
    player = PLAYER(played.play)
    driver.library.mockSetKernels(b"k 8 8")
    driver.library.mockSetPlayer(player)
    yield played
    driver.library.mockSetPlayer(None)


def get_ptx(**options: Any) -> str:
    return tile_mlir.compile(SOURCE, **options).ptx


def run_python(script: str, **variables: str) -> str:
    return subprocess.check_output(
        [sys.executable, "-c", f"import sys, tile_mlir\n{script}", SOURCE],
        env=os.environ | variables,
        text=True,
    )


def test_the_fastest_wins_and_later_compilations_use_it(gpu: Gpu) -> None:
    usual = get_ptx()
    result = tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    assert result.candidates[0].microseconds == 2000
    assert result.winner.microseconds == 1000
    assert f"*    1000.0 us  {result.winner.schedule}" in str(result)
    tuned = result.compiled.ptx
    assert tuned != usual
    assert get_ptx() == get_ptx(arch="sm_90a", abi="portable") == tuned
    assert get_ptx(assemble=False) == tuned
    assert run_python("print(tile_mlir.compile(sys.argv[1]).ptx, end='')") == tuned
    assert get_ptx(cache=False) == usual
    assert get_ptx(opt_level=2) == get_ptx(opt_level=2, cache=False)

    # The simulator and the stages are those of the winner too.
    assert result.winner.schedule in "".join(s.text for s in result.compiled.stages)
    result.compiled.launch(1, gpu.a, gpu.c)
    assert (gpu.c == 69).all()


def test_progress_is_shown(gpu: Gpu, capsys: pytest.CaptureFixture[str]) -> None:
    count = len(tile_mlir.tune(SOURCE, 1, *gpu.arguments).candidates)
    assert capsys.readouterr().err.splitlines() == [
        f"tile_mlir: tuning `k`: compiling {count} schedules",
        "tile_mlir: tuning `k`: timing them",
        "tile_mlir: tuning `k`: 1000.0 us, where the compiler's choice takes 2000.0",
    ]


def test_a_winner_is_for_one_gpu_and_build(
    gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    usual = get_ptx()
    tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    script = "print(tile_mlir.compile(sys.argv[1]).ptx, end='')"
    assert run_python(f"tile_mlir.Device(1).set_current()\n{script}") == usual
    assert run_python(script, MOCK_DEVICE_COUNT="0") == usual
    monkeypatch.setattr(_compiler, "describe_compiler", lambda: "another build")
    assert get_ptx() == usual


def test_noise_does_not_unseat_the_compilers_choice(gpu: Gpu) -> None:
    tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    gpu.others_take = 1.99
    result = tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    assert result.winner is result.candidates[0]
    assert get_ptx() == get_ptx(cache=False)


def test_every_trial_sees_the_arrays_as_they_were_and_so_does_the_user(
    driver: MockDriver, stream: Stream, gpu: Gpu
) -> None:
    tile_mlir.tune(SOURCE, 1, *gpu.arguments, stream=stream)
    assert len(gpu.threads) > 3 and gpu.seen == {5} and (gpu.c == 5).all()
    log = driver.take_log()
    assert {call[2] for call in log if call[0] == "cuLaunchKernelEx"} == {0x5000}
    copies = {tuple(call[1:]) for call in log if call[0] == "cuMemcpyAsync"}
    assert copies == {(gpu.c.nbytes, 0x5000)}
    assert not [call for call in log if call[0] == "cuCtxSynchronize"]


@pytest.mark.parametrize("step", [2, -1])
def test_a_view_is_restored_to_its_last_element(gpu: Gpu, step: int) -> None:
    gpu.c = np.full((64 * abs(step), 64), 5, np.float32)[::step]
    tile_mlir.tune(SOURCE, 1, gpu.arguments[0], on_device(gpu.c))
    assert (gpu.c == 5).all()


def test_the_arrays_are_restored_after_a_failure(driver: MockDriver, gpu: Gpu) -> None:
    driver.fail_once("cuEventElapsedTime", 700)
    with pytest.raises(tile_mlir.CudaError):
        tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    assert gpu.threads and (gpu.c == 5).all()
    assert get_ptx() == get_ptx(cache=False)


def test_a_runner_up_that_does_not_compile_is_skipped(
    gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    original = _compile.Compiled._list_candidates

    def spoil(self: tile_mlir.Compiled, kernel: str) -> list[Any]:
        chosen, second, *rest = original(self, kernel)
        return [chosen, second._replace(request="module @other {}"), *rest]

    monkeypatch.setattr(_compile.Compiled, "_list_candidates", spoil)
    result = tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    assert result.candidates[1].microseconds is None
    assert "expected a module" in str(result.candidates[1].error)
    assert result.winner.microseconds and "skipped" in str(result)


def test_stale_and_damaged_winners_are_ignored(gpu: Gpu) -> None:
    usual = get_ptx()
    tile_mlir.tune(SOURCE, 1, *gpu.arguments)
    winners = _winners.Winners(
        _compiler.describe_compiler(), read_source(SOURCE), Options()
    )
    request = winners.find(None)["k"]
    assert winners._entry and get_ptx() != usual
    winners._entry.write_bytes(winners._entry.read_bytes()[:-9])
    assert get_ptx() == usual
    for wrong in request.replace('fingerprint = "', 'fingerprint = "0'), request[:-9]:
        winners.add(Device(), "k", wrong)
        assert get_ptx() == usual


def test_with_no_cache_the_process_keeps_the_winner(
    gpu: Gpu, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("TILE_CACHE_DIR", "off")
    tuned = tile_mlir.tune(SOURCE, 1, *gpu.arguments).compiled.ptx
    assert get_ptx() == tuned != get_ptx(cache=False)


def test_each_kernel_of_a_module_has_its_own_winner(
    driver: MockDriver, gpu: Gpu
) -> None:
    source = SOURCE + SOURCE[SOURCE.index("tile.entry") :].replace("@k", "@l")
    driver.library.mockSetKernels(b"k 8 8\nl 8 8")
    won = {
        name: tile_mlir.tune(source, 1, *gpu.arguments, kernel=name).winner.schedule
        for name in "kl"
    }
    compiled = tile_mlir.compile(source)
    assert {name: compiled._list_candidates(name)[0].schedule for name in "kl"} == won


def test_refusals(driver: MockDriver, stream: Stream, gpu: Gpu) -> None:
    a, c = gpu.arguments
    with pytest.raises(ValueError, match="argument 1, whose memory cannot be saved"):
        tile_mlir.tune(SOURCE, 1, a, gpu.c.ctypes.data)
    with pytest.raises(TypeError, match="not NumPy's"):
        tile_mlir.tune(SOURCE, 1, gpu.a, gpu.c)
    with pytest.raises(ValueError, match="takes 2 arguments, and 3"):
        tile_mlir.tune(SOURCE, 1, a, c, 1)
    indirect = SOURCE.replace(
        "  %c_array = tile.make_tensor_view %c",
        "%n = tile.ptr_to_int %c : !tile.ptr<f32> -> i64\n"
        "%p = tile.int_to_ptr %n : i64 -> !tile.ptr<f32>\n"
        "%c_array = tile.make_tensor_view %p",
    )
    with pytest.raises(ValueError, match="makes pointers from integers"):
        tile_mlir.tune(indirect, 1, a, c)
    with pytest.raises(ValueError, match="inline PTX"):
        impure = 'tile.inline_ptx "membar.gl;"() : () -> ()\n  tile.return'
        tile_mlir.tune(SOURCE.replace("tile.return", impure), 1, a, c)
    with driver.capture(stream) as destroy, pytest.raises(ValueError, match="captured"):
        tile_mlir.tune(SOURCE, 1, a, c, stream=stream)
    destroy()
    assert not gpu.threads


def test_no_gpu() -> None:
    script = "try: tile_mlir.tune(sys.argv[1], 1)\nexcept tile_mlir.NoDeviceError as e: print(e)"
    assert run_python(script, MOCK_DEVICE_COUNT="0").startswith("tuning needs a GPU: ")


@pytest.fixture
def kernels(driver: MockDriver, gpu: Gpu) -> Iterator[list[Any]]:
    """One kernel twice, as two processes would have it."""

    def add_square(a: Any, size: ct.Constant[int], scale: float, c: Any) -> None:
        x = ct.load(a, (0, 0), (size, size))
        total = ct.mma(x, x, ct.load(c, (0, 0), (size, size))) * scale
        ct.store(c, (0, 0), total, allow_tma=False)

    driver.library.mockSetKernels(b"add_square 8 4 4 4 4 4 8 4 4 4 4")
    made = [ct.kernel(add_square) for _ in range(2)]
    yield made
    for kernel in made:
        vars(kernel).clear()


def launch(gpu: Gpu, stream: Stream, kernel: Any) -> list[int]:
    """The threads of each kernel that one launch starts."""
    before = len(gpu.threads)
    a, c = gpu.arguments
    tile_mlir.cutile.launch(stream, 1, kernel, (a, 64, 1.0, c))
    return gpu.threads[before:]


def test_tile_tune_tunes_only_the_first_launch(
    gpu: Gpu, stream: Stream, kernels: list[Any], monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("TILE_TUNE", "1")
    usual, *trials, winner = launch(gpu, stream, kernels[0])
    assert trials and winner != usual
    assert gpu.seen == {5} and (gpu.c == 6).all()
    for kernel in kernels:
        assert launch(gpu, stream, kernel) == [winner]


def test_tune_takes_a_cutile_kernel(
    gpu: Gpu, stream: Stream, kernels: list[Any]
) -> None:
    [usual] = launch(gpu, stream, kernels[0])
    a, c = gpu.arguments
    assert tile_mlir.tune(kernels[0], 1, a, 64, 1.0, c).winner.microseconds == 1000
    assert (gpu.c == 6).all()
    assert launch(gpu, stream, kernels[0]) == launch(gpu, stream, kernels[1]) != [usual]


@pytest.mark.parametrize("reason", ["captured", "cuMemAllocAsync"])
def test_a_launch_that_cannot_be_tuned_still_runs(
    driver: MockDriver,
    gpu: Gpu,
    stream: Stream,
    kernels: list[Any],
    monkeypatch: pytest.MonkeyPatch,
    reason: str,
) -> None:
    monkeypatch.setenv("TILE_TUNE", "1")
    with contextlib.ExitStack() as stack:
        if reason == "captured":
            stack.callback(lambda: destroy())
            destroy = stack.enter_context(driver.capture(stream))
        else:
            driver.fail_once("cuMemAllocAsync", 2)
        with pytest.warns(RuntimeWarning, match=f"not tuned: .*{reason}"):
            assert len(launch(gpu, stream, kernels[0])) == 1
    assert ["spoilt capture"] not in driver.take_log()

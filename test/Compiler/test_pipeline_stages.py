"""The pipeline can be resumed after any pass, and its passes left out or misplaced."""

import itertools
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

INPUTS = Path(__file__).parent / "Inputs"
KERNELS = {
    "gemm": INPUTS / "gemm.mlir",
    "attention": INPUTS / "attention.mlir",
    "softmax": Path(__file__).parents[2] / "examples/softmax.mlir",
}
GPU_PASSES = [
    "--tile-set-target",
    *(
        f"--tile-gpu-{name}"
        for name in (
            *("map-grid", "plan", "lower-views", "specialize", "lower-products"),
            *("assign-layouts", "overlap", "allocate-shared", "insert-barriers"),
        )
    ),
    "--convert-tile-gpu-to-nvvm",
]
TILE_PASSES = ["--tile-inline", "--tile-decompose"]


def attempt(*command, text=None, **environment):
    return subprocess.run(
        command,
        input=text,
        env=os.environ | {key: str(value) for key, value in environment.items()},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def run(*command, **options):
    process = attempt(*command, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.mark.parametrize("abi", ["portable", "native"])
@pytest.mark.parametrize("name", KERNELS)
def test_every_stage_goes_back_in(name, abi, tmp_path):
    to_ptx = ["tile-translate", "--tile-to-ptx", f"--abi={abi}"]
    to_nvvm = ["tile-opt", f"--tile-to-nvvm=abi={abi}"]
    ptx = run(*to_ptx, KERNELS[name], TILE_DUMP_DIR=tmp_path)
    stages = sorted(tmp_path.glob("*/*.mlir"))
    assert len(stages) > len(GPU_PASSES)

    lowered = {}
    for stage in {path.read_text(): path for path in stages}.values():
        assert run(*to_ptx, stage) == ptx, stage
        lowered[run(*to_nvvm, stage)] = stage
    for text, stage in lowered.items():
        assert run(*to_ptx, text=text) == ptx, stage


def check_attention(module, folder):
    """The weights are rounded to f16, which costs 2^-11 of values below 1."""
    rng = np.random.default_rng(0)
    q, k, v = (rng.uniform(-1, 1, (96, 32)).astype(np.float16) for _ in range(3))
    files = [folder / f"{name}.npy" for name in "qkv"]
    for path, array in zip(files, (q, k, v), strict=True):
        np.save(path, array)
    (folder / "kernel.mlir").write_text(module)
    flags = ["--device=sim", "--grid=1", f"--save={folder}"]
    run(
        "tile-run",
        folder / "kernel.mlir",
        *flags,
        "--",
        *files,
        "zeros:96x32xf16",
        "96",
    )
    weights = np.exp2(q.astype(float) @ k.astype(float).T)
    want = weights @ v.astype(float) / weights.sum(1, keepdims=True)
    np.testing.assert_allclose(np.load(folder / "arg3.npy"), want, atol=2e-3)


@pytest.mark.parametrize(
    "options",
    [
        "opt-level=0",
        "stages=1",
        "warps=4",
        *(
            f"{name}=false"
            for name in (
                *("hoist", "split-loops", "map-grid", "persistent", "stream", "tma"),
                *("tma-store", "wgmma", "overlap", "interleave", "prefetch"),
                *("merge-folds", "warm-cache", "take-turns", "early-start"),
            )
        ),
    ],
)
def test_result_is_the_same_with(options, tmp_path):
    check_attention(
        run("tile-opt", f"--tile-to-nvvm={options}", KERNELS["attention"]), tmp_path
    )


def check_result_or_error(passes, folder):
    process = attempt("tile-opt", *passes, KERNELS["attention"])
    if process.returncode == 0:
        check_attention(process.stdout, folder)
    else:
        assert process.returncode == 1, process.stderr
        assert re.match(r"\S+\.mlir:\d+:\d+: error: ", process.stderr), process.stderr


@pytest.mark.parametrize("missing", TILE_PASSES[1:] + GPU_PASSES[:-1])
def test_missing_pass_gives_the_result_or_an_error(missing, tmp_path):
    check_result_or_error(
        [x for x in TILE_PASSES + GPU_PASSES if x != missing], tmp_path
    )


@pytest.mark.parametrize("pair", list(itertools.pairwise(GPU_PASSES)), ids="".join)
def test_swapped_passes_give_the_result_or_an_error(pair, tmp_path):
    swapped = dict([pair, pair[::-1]])
    check_result_or_error(
        TILE_PASSES + [swapped.get(x, x) for x in GPU_PASSES], tmp_path
    )


@pytest.mark.parametrize("first", GPU_PASSES[1:])
def test_pass_on_raw_input_does_not_crash(first):
    process = attempt("tile-opt", GPU_PASSES[0], first, KERNELS["attention"])
    assert process.returncode == ("error: " in process.stderr), process.stderr


@pytest.mark.parametrize("place", range(1, len(GPU_PASSES) + 1))
def test_upstream_passes_at_any_stage_give_the_result_or_an_error(place, tmp_path):
    upstream = ["--canonicalize", "--cse", "--loop-invariant-code-motion"]
    check_result_or_error(
        TILE_PASSES + GPU_PASSES[:place] + upstream + GPU_PASSES[place:], tmp_path
    )

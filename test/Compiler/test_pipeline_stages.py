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
            *("schedule", "map-grid", "plan", "lower-views", "specialize", "lower-mma"),
            *("assign-layouts", "pipeline", "allocate-shared", "insert-barriers"),
            "lower-protocol",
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
        *(f"schedule-seed={seed}" for seed in range(1, 9)),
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


def check(passes, error, folder):
    """With no `error`, the kernel must give its result."""
    process = attempt("tile-opt", *passes, KERNELS["attention"])
    assert process.returncode == bool(error), process.stderr
    if error:
        assert re.match(rf"\S+\.mlir:\d+:\d+: error: .*{error}", process.stderr)
    else:
        check_attention(process.stdout, folder)


ERROR_WITHOUT = {
    "--tile-decompose": "'tile.get_index_space_shape' cannot be lowered",
    "--tile-set-target": "run --tile-set-target first",
    "--tile-gpu-schedule": "run --tile-gpu-schedule first",
    "--tile-gpu-map-grid": None,
    "--tile-gpu-plan": "run --tile-gpu-plan first",
    "--tile-gpu-lower-views": "run --tile-gpu-lower-views first",
    "--tile-gpu-specialize": "'tile.load_view_tko' must be lowered",
    "--tile-gpu-lower-mma": "'tile.mmaf' must be lowered",
    "--tile-gpu-assign-layouts": "run --tile-gpu-assign-layouts",
    "--tile-gpu-pipeline": None,
    "--tile-gpu-allocate-shared": "needs --tile-gpu-allocate-shared first",
    "--tile-gpu-insert-barriers": "needs --tile-gpu-insert-barriers first",
    "--tile-gpu-lower-protocol": "needs --tile-gpu-lower-protocol first",
}
# Those that the next pass does not need.
MAY_COME_LATER = {
    "--tile-gpu-plan",
    "--tile-gpu-specialize",
    "--tile-gpu-assign-layouts",
}


@pytest.mark.parametrize("missing", TILE_PASSES[1:] + GPU_PASSES[:-1])
def test_missing_pass(missing, tmp_path):
    passes = [x for x in TILE_PASSES + GPU_PASSES if x != missing]
    check(passes, ERROR_WITHOUT[missing], tmp_path)


@pytest.mark.parametrize("pair", list(itertools.pairwise(GPU_PASSES)), ids="".join)
def test_swapped_passes(pair, tmp_path):
    swapped = dict([pair, pair[::-1]])
    error = None if pair[0] in MAY_COME_LATER else ERROR_WITHOUT[pair[0]]
    check(TILE_PASSES + [swapped.get(x, x) for x in GPU_PASSES], error, tmp_path)


@pytest.mark.parametrize("first", GPU_PASSES[1:])
def test_pass_on_raw_input(first, tmp_path):
    check([GPU_PASSES[0], first], "'func.call' op is not supported", tmp_path)


@pytest.mark.parametrize("place", range(1, len(GPU_PASSES) + 1))
def test_upstream_passes_at_any_stage(place, tmp_path):
    upstream = ["--canonicalize", "--cse", "--loop-invariant-code-motion"]
    check(
        TILE_PASSES + GPU_PASSES[:place] + upstream + GPU_PASSES[place:], None, tmp_path
    )

"""tile-run's sequences and `--time`, on a mock whose kernels count and take as many ms."""

import os
import subprocess

import numpy as np
from mock_driver import BUILD

SOURCE = """
tile.entry @a(%p: !tile.ptr<i32>) { tile.return }
tile.entry @b(%p: !tile.ptr<i32>) { tile.return }
"""


def tile_run(*words, **variables):
    variables |= {"MOCK_KERNELS": "a 8\nb 8", "MOCK_COUNTER": "1"}
    return subprocess.run(
        [BUILD / "bin/tile-run", "-", "--grid=1", "--entry=a", *words],
        input=SOURCE,
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=False,
    )


def test_timing_repeats_the_first_inputs_and_leaves_the_results(tmp_path):
    np.save(tmp_path / "start.npy", np.int32([2]))
    np.save(tmp_path / "end.npy", np.int32([4]))
    words = ["--device=gpu", "--print=0", f"--expect=1={tmp_path}/end.npy"]
    words += [
        f"--save={tmp_path}",
        tmp_path / "start.npy",
        "--then",
        "--entry=b",
        "arg0",
    ]
    plain, timed = tile_run(*words), tile_run("--time", *words)
    assert plain.stdout == timed.stdout == "counter 2\ncounter 3\narg0 = [4]\n"
    assert (plain.returncode, timed.returncode, plain.stderr) == (0, 0, "")
    assert np.load(tmp_path / "arg0.npy") == [4]
    assert timed.stderr.splitlines() == [
        "tile-run: a: 2000.0 us (median of 25 runs, 2000.0 to 2000.0)",
        "tile-run: b: 3000.0 us (median of 25 runs, 3000.0 to 3000.0)",
    ]


def test_a_slow_kernel_is_repeated_less(tmp_path):
    np.save(tmp_path / "start.npy", np.int32([5000]))
    assert "median of 3 runs" in tile_run("--time", tmp_path / "start.npy").stderr


def test_timing_does_not_fall_back_to_the_simulator():
    process = tile_run("--time", "zeros:i32", MOCK_DEVICE_COUNT="0")
    assert process.returncode == 1
    assert process.stderr == "tile-run: error: --time needs a GPU, and none was found\n"

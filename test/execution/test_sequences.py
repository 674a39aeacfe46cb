"""Several launches of one tile-run, and their times, on a GPU."""

import re
import subprocess

import numpy as np
import pytest

pytestmark = [pytest.mark.gpu, pytest.mark.usefixtures("gpu")]

# A repeat that saw the last one's buffer or global would fail the assertion.
SOURCE = r"""
tile.global @visits = dense<0> : tensor<1xi32>
tile.entry @step(%p: !tile.ptr<i32>, %wanted: i32) {
  %one = arith.constant 1 : i32
  %visits = tile.get_global @visits : !tile.ptr<i32>
  %earlier, %t0 = tile.atomic_rmw_tko relaxed device add %visits, %one : !tile.ptr<i32>
  %old, %t1 = tile.atomic_rmw_tko relaxed device add %p, %one : !tile.ptr<i32>
  %sum = arith.addi %old, %earlier : i32
  %is_fresh = arith.cmpi eq, %sum, %wanted : i32
  tile.assert %is_fresh, "stale" : i1
  %t2 = tile.print_tko "step %d\n"(%old : i32)
  tile.return
}
"""


def tile_run(*words, source=None):
    command = ["tile-run", "--device=gpu", *words]
    process = subprocess.run(
        command, input=source, capture_output=True, text=True, timeout=120, check=False
    )
    assert process.returncode == 0, process.stderr
    times = re.findall(r"tile-run: \w+: ([\d.]+) us \(median of", process.stderr)
    print(process.stderr)
    return process.stdout, [float(time) for time in times]


@pytest.mark.parametrize("abi", ["portable", "native"])
@pytest.mark.parametrize("flags", [[], ["--time"]])
def test_launches_share_buffers_and_timing_leaves_them(abi, flags):
    words = ["-", f"--abi={abi}", *flags, "--grid=1", "--print=0"]
    words += ["--", "zeros:i32", "0", "--then", "arg0", "1"]
    printed, times = tile_run(*words, source=SOURCE)
    assert printed == "step 0\nstep 1\narg0 = 2\n"
    assert len(times) == 2 * len(flags) and all(times)


def test_sum_in_place_is_right_when_timed(tmp_path, request):
    size = 1 << 24
    np.save(tmp_path / "triple.npy", np.arange(size, dtype=np.float32) * 3)
    words = [request.path.parents[2] / "examples/vector_add.mlir", "--time"]
    words += [f"--grid={size // 1024}", f"--expect=6={tmp_path}/triple.npy", "--"]
    words += [f"@iota:{size}xf32", f"@iota:{size}xf32", f"@zeros:{size}xf32"]
    _, times = tile_run(*words, "--then", "@arg0", "@arg6", "@arg6")
    # No GPU moves 192 MiB in a microsecond: a smaller time would be in the wrong unit.
    assert len(times) == 2 and min(times) > 1

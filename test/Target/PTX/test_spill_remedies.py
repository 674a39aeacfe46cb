"""What the compiler tries when ptxas, here a script, reports a small spill."""

import os
import subprocess
from pathlib import Path

import pytest
from front_doors import A_CUBIN, fake_toolkit

MATMUL = (Path(__file__).parents[3] / "examples/matmul.mlir").read_bytes()
STORE = b"""tile.entry @matmul(%out: !tile.ptr<f32>, %x: f32) {
  tile.store_ptr_tko weak %out, %x : !tile.ptr<f32>
  tile.return
}"""


def compile_with(tmp_path, source, arch, cure):
    """The remarks, and how often ptxas ran. It spills unless the command `cure` succeeds."""
    script = f"""cat {A_CUBIN} >$8
echo >>{tmp_path}/runs
spilled=8
{cure} && spilled=0
echo "ptxas info    : Compiling entry function 'matmul' for '{arch}'"
echo "ptxas info    : Function properties for matmul"
echo "    0 bytes stack frame, $spilled bytes spill stores, 0 bytes spill loads"
echo "ptxas info    : Used 40 registers"
"""
    done = subprocess.run(
        ["tile-translate", "--tile-to-cubin", "--remarks", f"--arch={arch}"],
        input=source,
        env=os.environ | {"TILE_CUDA_HOME": str(fake_toolkit(tmp_path, script))},
        capture_output=True,
        check=True,
    )
    return done.stderr.decode(), len((tmp_path / "runs").read_text())


@pytest.mark.parametrize(("arch", "spills"), [("sm_120", False), ("sm_90a", True)])
@pytest.mark.parametrize(
    ("source", "cure"),
    [
        pytest.param(STORE, 'grep -q "maxnreg 56" "$6"', id="a higher limit"),
        pytest.param(MATMUL, '[ "$9 ${10}" = "--register-usage-level 0" ]', id="0"),
        pytest.param(MATMUL, '[ "$9 ${10}" = "--register-usage-level 10" ]', id="10"),
    ],
)
def test_only_blackwell_works_on_a_small_spill(tmp_path, source, cure, arch, spills):
    remarks, _ = compile_with(tmp_path, source, arch, cure)
    assert ("8 bytes of spill stores" in remarks) == spills
    assert remarks.count("40 registers a thread") == 1


def test_a_spill_that_nothing_ends_is_kept_and_reported_once(tmp_path):
    remarks, runs = compile_with(tmp_path, MATMUL, "sm_120", "false")
    assert remarks.count("8 bytes of spill stores") == 1
    assert "copy_registers" not in remarks and 2 < runs <= 20


def test_no_spill_takes_one_run(tmp_path):
    assert compile_with(tmp_path, MATMUL, "sm_120", "true")[1] == 1

"""examples/gpu-launch, whose host code comes from upstream's lowering."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.gpu

EXAMPLE = Path(__file__).parents[3] / "examples/gpu-launch"


@pytest.mark.parametrize("options", ["arch={}", "arch=sm_87,{},sm_121 format=fatbin"])
def test_example(arch, options, tmp_path):
    mlir_opt = shutil.which("mlir-opt-22") or shutil.which("mlir-opt")
    if not mlir_opt:
        pytest.skip("needs mlir-opt")
    path = os.pathsep.join([str(Path(mlir_opt).resolve().parent), os.environ["PATH"]])
    program = tmp_path / "launch"
    subprocess.run(
        [EXAMPLE / "build.sh", EXAMPLE / "launch.mlir", program, options.format(arch)],
        env=os.environ | {"PATH": path},
        check=True,
    )
    assert subprocess.check_output(program, text=True, timeout=120) == "0 wrong\n"

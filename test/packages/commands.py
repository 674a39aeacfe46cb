"""What the tests of the packages share."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = dict(
    re.findall(r"(?m)^(\w+):\w+=(.*)$", (ROOT / "build/CMakeCache.txt").read_text())
)
LLVM = Path(CACHE["MLIR_DIR"]).parents[2]


def run(*command, cwd=None, env=os.environ, status=0, **variables):
    """Checks the exit status, and gives all that the command printed."""
    process = subprocess.run(
        command,
        cwd=cwd,
        env=env | {name: str(value) for name, value in variables.items()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=3000,
        check=False,
    )
    assert process.returncode == status, process.stdout
    return process.stdout

"""Every program of ours that reads a kernel, for tests that hold of them all."""

import os
import subprocess
import sys
from pathlib import Path

BIN = Path(os.environ["TILE_BIN"]).resolve()
TILEIRAS = BIN.parent / "libexec/tile/tileiras"
A_CUBIN = Path(__file__).parents[1] / "Stored/Inputs/v2-scalars.cubin"

PYTHON = f"""
import sys
sys.path.append({str(BIN.parent / "python")!r})
from pathlib import Path
import tile_mlir
try:
    source = Path("/dev/stdin" if sys.argv[1] == "-" else sys.argv[1])
    sys.stdout.write(tile_mlir.compile(source, assemble=False, cache=False).ptx)
except (tile_mlir.DiagnosticError, OSError) as error:
    sys.exit(str(error))
"""

# Each takes a file name next, or "-".
DOORS = {
    "tile-opt": ["tile-opt"],
    "tile-translate": ["tile-translate", "--tile-to-ptx"],
    "tile-run": ["tile-run", "--signature"],
    "tileiras": [TILEIRAS, "-o", "-"],
    "python": [sys.executable, "-c", PYTHON],
}
MLIR_DOORS = [name for name in DOORS if name != "tileiras"]


def run(command, input=b"", limits=(), variables=None, **options):
    """`limits` are flags of prlimit."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    if "stdin" not in options:
        streams["input"] = input
    return subprocess.run(
        ["prlimit", *limits, *command] if limits else command,
        env=os.environ | {key: str(value) for key, value in (variables or {}).items()},
        timeout=120,
        check=False,
        **streams | options,
    )


def output_of(command, input=b"", **options):
    result = run(command, input, **options)
    assert result.returncode == 0, result.stderr[:2000].decode(errors="replace")
    return result.stdout


def assert_refused(result, message):
    errors = result.stderr[:2000].decode(errors="replace")
    assert result.returncode == 1, errors
    assert message in errors, errors


def quote(text):
    """An MLIR string."""
    data = text.encode(errors="surrogateescape")
    return '"' + "".join(f"\\{byte:02X}" for byte in data) + '"'


def fake_toolkit(folder, script):
    """Makes `folder` a CUDA toolkit whose ptxas is a shell script."""
    ptxas = folder / "bin/ptxas"
    ptxas.parent.mkdir(parents=True)
    ptxas.write_text(f"#!/bin/sh\n{script}\n")
    ptxas.chmod(0o755)
    return folder

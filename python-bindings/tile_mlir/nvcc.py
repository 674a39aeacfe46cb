"""usage: python -m tile_mlir.nvcc NVCC [ARGUMENT...]

Runs NVCC with Tile's `tileiras` as the compiler of CUDA Tile C++ kernels.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ._layout import TILEIRAS

_PROFILE = "nvcc.profile"


def _run(nvcc: Path, arguments: list[str]) -> int:
    """nvcc has no option for its `tileiras`, and its profile puts its own folder first on
    PATH. So it runs from a folder of links, beside a profile that then puts Tile's first."""
    with tempfile.TemporaryDirectory(prefix="tile-nvcc-") as name:
        folder = Path(name)
        for entry in nvcc.parent.iterdir():
            if entry.name != _PROFILE:
                (folder / entry.name).symlink_to(entry)
        profile = nvcc.with_name(_PROFILE).read_text()
        profile = profile.replace("$(_HERE_)", str(nvcc.parent))
        (folder / _PROFILE).write_text(f"{profile}\nPATH += {TILEIRAS.parent}:\n")
        return subprocess.run([folder / nvcc.name, *arguments], check=False).returncode


def _main(arguments: list[str]) -> int | str:
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        return 0
    if not arguments:
        return __doc__.strip()
    found = shutil.which(arguments[0])
    if not found:
        return f"tile_mlir.nvcc: error: found no program {arguments[0]!r}"
    nvcc = Path(found).resolve()
    if not nvcc.with_name(_PROFILE).is_file():
        return f"tile_mlir.nvcc: error: {nvcc} has no {_PROFILE} beside it; name the nvcc in a toolkit's bin folder"
    if not TILEIRAS.is_file():
        return (
            f"tile_mlir.nvcc: error: {TILEIRAS} is missing: build or install Tile again"
        )
    return _run(nvcc, arguments[1:])


if __name__ == "__main__":
    sys.exit(_main(sys.argv[1:]))

"""Puts the built tools on PATH."""

import os
from pathlib import Path

BUILD = Path(
    os.environ.get("TILE_BUILD_DIR", Path(__file__).parents[1] / "build")
).resolve()

os.environ["PATH"] = os.pathsep.join([str(BUILD / "bin"), os.environ["PATH"]])

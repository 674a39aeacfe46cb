"""Puts the built tools on PATH."""

import os
from pathlib import Path

BUILD = Path(
    os.environ.get("TILE_BUILD_DIR", Path(__file__).parents[1] / "build")
).resolve()

TOOLS = os.environ.setdefault("TILE_BIN", str(BUILD / "bin"))
os.environ["PATH"] = os.pathsep.join([os.path.abspath(TOOLS), os.environ["PATH"]])

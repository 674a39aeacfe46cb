"""Puts the built tools on PATH, and the helpers of test/support on the module path."""

import os
import sys
from pathlib import Path

TESTS = Path(__file__).parent
BUILD = Path(os.environ.get("TILE_BUILD_DIR", TESTS.parent / "build")).resolve()

os.environ["PATH"] = os.pathsep.join([str(BUILD / "bin"), os.environ["PATH"]])
sys.path.insert(0, str(TESTS / "support"))

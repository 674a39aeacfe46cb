"""usage: python -m tile_mlir.cutile (SCRIPT | -m MODULE) [ARGUMENT...]

Runs an unmodified cuTile program, as `python` would, on Tile's compiler.
"""

import sys

from .. import _script
from . import install

if __name__ == "__main__":
    _script.run("tile_mlir.cutile", __doc__, sys.argv[1:], install)

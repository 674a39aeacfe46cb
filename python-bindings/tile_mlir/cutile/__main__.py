"""usage: python -m tile_mlir.cutile (SCRIPT | -m MODULE) [ARGUMENT...]

Runs an unmodified cuTile program, as `python` would, on Tile's compiler.
"""

import os
import runpy
import sys

from . import install


def main() -> None:
    words = sys.argv[1:]
    if words[:1] in (["-h"], ["--help"]):
        print(__doc__, end="")
        return
    is_module = words[:1] == ["-m"]
    words = words[is_module:]
    if not words or words[0].startswith("-"):
        sys.exit(__doc__.strip())
    if not is_module and not os.path.exists(words[0]):
        sys.exit(f"tile_mlir.cutile: there is no file {words[0]!r}")

    install()
    sys.argv = words
    if is_module:
        runpy.run_module(words[0], run_name="__main__", alter_sys=True)
        return
    # `-m` put the current folder where `python SCRIPT` puts the script's.
    if not sys.flags.safe_path:
        sys.path[0] = os.path.dirname(os.path.realpath(words[0]))
    runpy.run_path(os.path.abspath(words[0]), run_name="__main__")


if __name__ == "__main__":
    main()

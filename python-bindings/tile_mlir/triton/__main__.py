"""usage: python -m tile_mlir.triton [OPTION...] (SCRIPT | -m MODULE) [ARGUMENT...]

Runs an unmodified Triton or torch.compile program, as `python` would, on Tile's compiler.

  --strict           A kernel that Tile cannot take is an error.
  --cpu=simulator    Run kernels on the CPU even if there is a GPU; the default if there is none.
  --cpu=interpreter  The same, with no code generated and no check for races.
"""

import sys

from .. import _script
from . import install


def main() -> None:
    words, strict, cpu = sys.argv[1:], None, None
    while words and (words[0] == "--strict" or words[0].startswith("--cpu=")):
        if (word := words.pop(0)) == "--strict":
            strict = True
        else:
            cpu = word.removeprefix("--cpu=")

    def install_or_exit() -> None:
        try:
            install(strict=strict, cpu=cpu)
        except (ImportError, ValueError) as error:
            sys.exit(f"tile_mlir.triton: {error}")

    _script.run("tile_mlir.triton", __doc__, words, install_or_exit)


if __name__ == "__main__":
    main()

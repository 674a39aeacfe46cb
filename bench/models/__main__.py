"""Checks whole models, and times each in a CUDA graph beside eager PyTorch and torch.compile.

python -m models export DIR [MODEL...]    needs torch-mlir and no GPU; writes MODEL.mlir
python -m models fill DIR [MODEL...]      adds the weights, in MODEL.whole.mlir
python -m models run DIR [MODEL...]       needs a GPU, tile_mlir and tile-translate
"""

import argparse
import sys
from pathlib import Path

from . import weights
from .networks import NETWORKS


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["export", "fill", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("models", nargs="*", help=", ".join(NETWORKS))
    parser.add_argument(
        "--no-torch-compile", action="store_true", help="it takes most of the time"
    )
    parser.add_argument(
        "--profile", action="store_true", help="list the time of each of Tile's kernels"
    )
    options = parser.parse_intermixed_args()
    names = options.models or list(NETWORKS)
    if unknown := set(names) - set(NETWORKS):
        parser.error(f"there is no model {unknown.pop()}")
    if options.action == "run":
        from .measure import Settings, measure_all

        settings = Settings(
            options.folder, not options.no_torch_compile, options.profile
        )
        return 0 if measure_all(names, settings) else 1
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        module, inputs = NETWORKS[name].build()
        skeleton = options.folder / f"{name}.mlir"
        if options.action == "export":
            weights.write_skeleton(module, inputs, skeleton)
        else:
            weights.write_whole(module, skeleton, skeleton.with_suffix(".whole.mlir"))
    return 0


if __name__ == "__main__":
    sys.exit(main())

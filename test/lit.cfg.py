# ruff: noqa: F821  (lit provides `config`)
import os
import sys
from pathlib import Path

import lit.formats

build = Path(config.tile_build_dir)

config.name = "Tile"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(build / "test")
# Some distributions keep FileCheck and `not` in libexec.
llvm_utilities = Path(config.llvm_tools_dir).parent / "libexec/llvm"
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, str(llvm_utilities), os.environ["PATH"]]
)
config.environment["PYTHONPATH"] = str(Path(__file__).parent / "support")
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%tileiras", str(build / "libexec/tile/tileiras")))
config.substitutions.append(("%plugin", str(build / "lib/TilePlugin.so")))
config.substitutions.append(("%{build}", str(build)))

#!/usr/bin/env bash
# Makes a program of a module with tile kernels and a `main`. Only the first step is Tile's.
# usage: build.sh FILE.mlir PROGRAM [OPTIONS of --tile-module-to-binary]
# PATH must have tile-opt, and the bin folder of LLVM 22.
set -euo pipefail

tile-opt "$1" --tile-module-to-binary="${3:-}" |
  mlir-opt --gpu-async-region --lower-affine --convert-scf-to-cf --gpu-to-llvm \
    --reconcile-unrealized-casts |
  mlir-translate --mlir-to-llvmir |
  clang ${CFLAGS:--O1} -Wno-override-module -x ir - -x c "$(dirname "$0")/mgpu.c" -l:libcuda.so.1 -o "$2"

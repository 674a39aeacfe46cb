// RUN: tile-opt %s --tile-to-nvvm="arch=sm_90a" --dump-pass-pipeline 2>&1 | FileCheck %s
// RUN: tile-opt %s --tile-to-nvvm="arch=sm_90a hoist=false split-loops=false" --dump-pass-pipeline 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OFF --implicit-check-not=tile-hoist --implicit-check-not=tile-split-loops

// CHECK: tile-simplify
// CHECK: tile-hoist
// CHECK: tile-split-loops
// CHECK: tile-decompose
// OFF: tile-decompose

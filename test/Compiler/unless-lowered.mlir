// RUN: tile-opt %s --tile-unless-lowered=pipeline='builtin.module(tile-simplify)' | FileCheck %s --implicit-check-not=tile.iota
// RUN: tile-opt %s --tile-set-target --tile-unless-lowered=pipeline='builtin.module(tile-simplify)' | grep tile.iota

// CHECK: tile.entry @unused
// EXAMPLE: --tile-unless-lowered=pipeline='builtin.module(tile-simplify)'
tile.entry @unused() {
  %ramp = tile.iota : tensor<4xi32>
  tile.return
}

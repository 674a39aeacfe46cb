// RUN: tile-opt %s --convert-linalg-to-tile=tile-sizes=256 | FileCheck %s --implicit-check-not=linalg

// CHECK-LABEL: tile.entry @exp(
// CHECK: %[[X:.*]], %{{.*}} = tile.load_view_tko {{.*}} -> tensor<256xf32>
// CHECK: %[[POWER:.*]] = math.exp %[[X]]
// CHECK: tile.store_view_tko weak %[[POWER]]
// EXAMPLE: --convert-linalg-to-tile=tile-sizes=256
// EXAMPLE-SHOW: linalg|return|block_id|_view|exp
func.func @exp(%x: memref<?xf32>, %y: memref<?xf32>) {
  linalg.exp ins(%x : memref<?xf32>) outs(%y : memref<?xf32>)
  return
}

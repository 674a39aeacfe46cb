// RUN: tile-opt %s --convert-linalg-to-tile --tile-simplify | FileCheck %s
// RUN: tile-opt %s --convert-linalg-to-tile=tile-sizes=64,0,32 | FileCheck %s --check-prefix=SIZES
// RUN: not tile-opt %s --convert-linalg-to-tile=tile-sizes=48 2>&1 | FileCheck %s --check-prefix=ODD
// RUN: not tile-opt %s --convert-linalg-to-tile=tile-sizes=4096,4096,2 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: tile-translate --tile-to-ptx %S/../../../examples/linalg_matmul.mlir | FileCheck %s --check-prefix=PTX

// ODD: error: cannot convert to a kernel: a tile size must be 0 or a power of two, but is 48
// HUGE: error: cannot convert to a kernel: the tile sizes 4096, 4096, 2 multiply to more than 2^24
// PTX-DAG: cp.async.bulk.tensor.2d
// PTX-DAG: wgmma.mma_async

// The fill and the exponential are fused: two loads and one store.
// CHECK-LABEL: tile.entry @fused(
// CHECK-SAME: tile.grid
// CHECK: tile.assert {{.*}} {tile.silent}
// CHECK: scf.for {{.*}} iter_args
// CHECK: tile.load_view_tko {{.*}} -> tensor<128x64xf16>
// CHECK-NEXT: tile.load_view_tko {{.*}} -> tensor<64x128xf16>
// CHECK-NEXT: tile.mmaf
// CHECK-NOT: _tko
// CHECK: math.exp
// CHECK-NOT: tile.load
// CHECK: tile.store_view_tko
// CHECK-NOT: _tko
// SIZES: affine_map<()[s0, s1] -> (s0 ceildiv 64, s1 ceildiv 128, 1)>
// SIZES: tile.mmaf {{.*}} : tensor<64x32xf16>, tensor<32x128xf16>, tensor<64x128xf32>
func.func @fused(%a: memref<?x?xf16>, %b: memref<?x?xf16>, %c: memref<?x?xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<?x?xf32>)
  linalg.matmul ins(%a, %b : memref<?x?xf16>, memref<?x?xf16>) outs(%c : memref<?x?xf32>)
  linalg.exp ins(%c : memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

// Both reductions come before the loop over the tiles of a row.
// CHECK-LABEL: tile.entry @softmax(
// CHECK-COUNT-2: tile.reduce
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: tile.store_view_tko
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// An axis of size 1 does not hide the reduction from the choice of tiles.
// CHECK-LABEL: tile.entry @kept_axis(
// CHECK: tile.load_view_tko {{.*}} -> tensor<1x512xf32>
func.func @kept_axis(%x: tensor<64x?xf32>, %init: tensor<64xf32>) -> tensor<64x1xf32> {
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<64x?xf32>) outs(%init : tensor<64xf32>) dimensions = [1]
  %column = tensor.expand_shape %sum [[0, 1]] output_shape [64, 1] : tensor<64xf32> into tensor<64x1xf32>
  return %column : tensor<64x1xf32>
}

// CHECK-LABEL: func.func @without_linalg(
func.func @without_linalg(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

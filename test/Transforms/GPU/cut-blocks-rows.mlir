// RUN: tile-opt %s --tile-gpu-cut-blocks | FileCheck %s

!halves = !tile.tensor_view<64x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !halves>
!tile = tensor<64x64xf16>

// Each piece loads its own rows of the left operand, and all of the right one.
// CHECK-LABEL: @halves
// CHECK: scf.for %{{.*}} = %c0_i32 to %c2_i32
// CHECK: tile.mmaf {{.*}} : tensor<32x64xf16>, tensor<64x64xf16>, tensor<32x64xf16>
// CHECK: tile.store_view_tko {{.*}} : tensor<32x64xf16>
// EXAMPLE: --tile-gpu-cut-blocks
// EXAMPLE-SHOW: _tko|mmaf
tile.entry @halves(%in: !tile.ptr<f16>, %out: !tile.ptr<f16>, %i: i32, %j: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, row_pieces = 2>} {
  %zeros = arith.constant dense<0.0> : !tile
  %in_array = tile.make_tensor_view %in : !halves
  %in_tiles = tile.make_partition_view %in_array : !tiles
  %out_array = tile.make_tensor_view %out : !halves
  %out_tiles = tile.make_partition_view %out_array : !tiles
  %x, %t = tile.load_view_tko weak %in_tiles[%i, %i] : !tiles[i32, i32] -> !tile
  %y, %u = tile.load_view_tko weak %in_tiles[%j, %j] : !tiles[i32, i32] -> !tile
  %product = tile.mmaf %x, %y, %zeros : !tile, !tile, !tile
  tile.store_view_tko weak %product, %out_tiles[%i, %i] : !tile, !tiles[i32, i32]
  tile.return
}

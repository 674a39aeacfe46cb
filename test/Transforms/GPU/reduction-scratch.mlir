// The partial results of all the inputs count when warps leave the axis of a reduction.
// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-assign-layouts --tile-gpu-allocate-shared | FileCheck %s
// CHECK: tile.reduce
// CHECK-NOT: tile_gpu.allocation
// CHECK: tile.yield

!bytes = tensor<2x2048xi8>
!words = tensor<2x2048xi32>
!at = tensor<2048x!tile.ptr<i32>>

tile.entry @narrow_input_first(%out: !tile.ptr<i32>) {
  %numbers = tile.iota : tensor<4096xi32>
  %words = tile.reshape %numbers : tensor<4096xi32> -> !words
  %bytes = arith.trunci %words : !words to !bytes
  %sums:2 = tile.reduce %bytes, %words dim = 0 identities = [0 : i8, 0 : i32] : !bytes, !words -> tensor<2048xi8>, tensor<2048xi32> {
  ^bb0(%byte: i8, %bytes_so_far: i8, %word: i32, %words_so_far: i32):
    %narrow = arith.addi %byte, %bytes_so_far : i8
    %wide = arith.addi %word, %words_so_far : i32
    tile.yield %narrow, %wide : i8, i32
  }
  %base = tile.broadcast %out : !tile.ptr<i32> -> !at
  %at = tile.offset %base, %sums#0 : !at, tensor<2048xi8>
  %token = tile.store_ptr_tko weak %at, %sums#1 : !at
  tile.return
}

// RUN: tile-opt %s --tile-split-loops | FileCheck %s

// Axis 0 always crosses the edge, and the other three are marked one by one.
!array = !tile.tensor_view<1x4x8x1xi32, strides=[148, 36, 4, 1]>
!tiles = !tile.partition_view<256x4x4x1, !array>

// CHECK: tile.store_view_tko {{.*}} inbounds [false, true, true, true]
tile.entry @each_axis_on_its_own(%base: !tile.ptr<i32>, %stop: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1> : tensor<256x4x4x1xi32>
  scf.for %i = %zero to %stop step %one : i32 {
    %token = tile.store_view_tko weak %ones, %tiles[%zero, %zero, %i, %zero] : tensor<256x4x4x1xi32>, !tiles[i32, i32, i32, i32]
  }
  tile.return
}

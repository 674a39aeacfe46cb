// RUN: tile-opt %s --tile-stage-schedule=warps=1 --tile-gpu-plan --tile-gpu-lower-views -o %t
// RUN: FileCheck %s --check-prefix=POINTERS < %t
// RUN: tile-opt %t --tile-stage-lower --tile-stage-synchronize --convert-tile-gpu-to-nvvm | FileCheck %s --implicit-check-not=tensor

!array = !tile.tensor_view<?xf32, strides=[1]>
!tiles = !tile.partition_view<32, !array>

// POINTERS: %[[X:.*]], %{{.*}} = tile.load_ptr_tko weak %{{.*}} mask =
// POINTERS: tile.store_ptr_tko weak
// EXAMPLE: --tile-stage-schedule=warps=1 --tile-gpu-plan --tile-gpu-lower-views
// EXAMPLE-SHOW: _view|_tko|offset|cmpi|mulf

// Each of the 32 threads has one element.
// CHECK-LABEL: llvm.func @square
// CHECK: nvvm.read.ptx.sreg.tid.x
// CHECK-COUNT-1: arith.mulf %{{.*}} : f32
// CHECK-NOT: arith.mulf
// EXAMPLE: --tile-stage-schedule=warps=1 --tile-stage-lower --tile-stage-synchronize --convert-tile-gpu-to-nvvm
// EXAMPLE-SHOW: _tko|mulf|tid|load|store
tile.entry @square(%base: !tile.ptr<f32>, %n: i32, %i: i32) {
  %array = tile.make_tensor_view %base shape(%n : i32) : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %read = tile.load_view_tko weak %tiles[%i] : !tiles[i32] -> tensor<32xf32>
  %square = arith.mulf %x, %x : tensor<32xf32>
  tile.store_view_tko weak %square, %tiles[%i] : tensor<32xf32>, !tiles[i32]
  tile.return
}

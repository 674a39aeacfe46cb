// RUN: tile-opt %s --tile-gpu-lower-views -split-input-file -verify-diagnostics | FileCheck %s

!ptr = !tile.ptr<f16>
!tile = tensor<8x32xf16>
!array = !tile.tensor_view<?x?xf16, strides=[?, 1]>
!tiles = !tile.partition_view<8x32, !array, padding=neg_inf>
!columns = !tile.partition_view<8x32, !array, dim_map=[1, 0]>

// CHECK-LABEL: @widths
tile.entry @widths(%base: !ptr, %n: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %by8 = tile.assume div_by<8>, %n : i32
  %by2 = tile.assume div_by<2>, %n : i32

  // CHECK: %[[INFINITY:.*]] = arith.constant dense<0xFC00>
  // CHECK: tile.load_ptr_tko weak %{{.*}} mask = %{{.*}} padding = %[[INFINITY]] {{.*}}<axis = 1, width = 8, mask_run = 2>
  %ragged = tile.make_tensor_view %p shape(%n, %by2 : i32, i32) strides(%by8 : i32) : !array
  %tiles = tile.make_partition_view %ragged : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%n, %n] : !tiles[i32, i32] -> !tile

  // CHECK: tile.store_ptr_tko weak %{{[^ ]*}}, %{{[^ ]*}} token = %{{.*}}<axis = 1, width = 8, mask_run = 8>
  %t1 = tile.store_view_tko weak %x, %tiles[%n, %n] inbounds [true, true] token = %t0 : !tile, !tiles[i32, i32]

  // CHECK: tile.store_ptr_tko {{.*}}<axis = 0, width = 8, mask_run = 2>
  %columns = tile.make_partition_view %ragged : !columns
  %t2 = tile.store_view_tko weak %x, %columns[%n, %n] : !tile, !columns[i32, i32]

  // CHECK: tile.store_ptr_tko {{.*}}<axis = 1, width = 2, mask_run = 2>
  %odd_stride = tile.make_tensor_view %p shape(%n, %by8 : i32, i32) strides(%by2 : i32) : !array
  %narrow = tile.make_partition_view %odd_stride : !tiles
  %t3 = tile.store_view_tko weak %x, %narrow[%n, %n] : !tile, !tiles[i32, i32]

  // CHECK: tile.store_ptr_tko {{.*}}<axis = 1, width = 1, mask_run = 1>
  %odd_base = tile.make_tensor_view %base shape(%n, %by8 : i32, i32) strides(%by8 : i32) : !array
  %single = tile.make_partition_view %odd_base : !tiles
  %t4 = tile.store_view_tko weak %x, %single[%n, %n] : !tile, !tiles[i32, i32]

  // CHECK: tile.store_view_tko
  %t5 = tile.store_view_tko weak %x, %tiles[%n, %n] {tile_gpu.bulk_store = #tile_gpu.bulk_store<inner_axis = 1>} : !tile, !tiles[i32, i32]
  tile.return
}

// -----

!array = !tile.tensor_view<64xf32, strides=[1]>
!tiles = !tile.partition_view<8, !array>
tile.entry @carried_view(%base: !tile.ptr<f32>, %n: i32) {
  %array = tile.make_tensor_view %base : !array
  %first = tile.make_partition_view %array : !tiles
  scf.for %i = %n to %n step %n iter_args(%tiles = %first) -> !tiles : i32 {
    // expected-error @below {{the view comes through control flow; run --tile-decompose first}}
    %x, %t = tile.load_view_tko weak %tiles[%i] : !tiles[i32] -> tensor<8xf32>
    scf.yield %tiles : !tiles
  }
  tile.return
}

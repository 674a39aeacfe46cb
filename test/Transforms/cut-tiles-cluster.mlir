// RUN: tile-opt %s --tile-cut-tiles="max-elements=256 cluster=4" | FileCheck %s

!array = !tile.tensor_view<4096xf32, strides=[1]>
!fits = !tile.partition_view<512, !array>
!long = !tile.partition_view<1024, !array>

// CHECK-LABEL: @shared
// CHECK-NOT: scf.for
tile.entry @shared(%base: !tile.ptr<f32>, %i: i32) {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !fits
  %ones = arith.constant dense<1.0> : tensor<512xf32>
  tile.store_view_tko weak %ones, %row[%i] : tensor<512xf32>, !fits[i32]
  tile.return
}

// CHECK-LABEL: @too_long
// CHECK: scf.for
tile.entry @too_long(%base: !tile.ptr<f32>, %i: i32) {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !long
  %ones = arith.constant dense<1.0> : tensor<1024xf32>
  tile.store_view_tko weak %ones, %row[%i] : tensor<1024xf32>, !long[i32]
  tile.return
}

// CHECK-LABEL: @wants_no_cluster
// CHECK: scf.for
tile.entry @wants_no_cluster(%base: !tile.ptr<f32>, %i: i32) attributes {optimization_hints = {num_cta_in_cga = 1}} {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !fits
  %ones = arith.constant dense<1.0> : tensor<512xf32>
  tile.store_view_tko weak %ones, %row[%i] : tensor<512xf32>, !fits[i32]
  tile.return
}

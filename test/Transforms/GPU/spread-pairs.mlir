// RUN: tile-opt %s --tile-set-target=arch=sm_100 --tile-gpu-spread-blocks -split-input-file -verify-diagnostics | FileCheck %s

!array = !tile.tensor_view<256x256xf16, strides=[256, 1]>
!lhs = !tile.partition_view<256x64, !array>
!rhs = !tile.partition_view<64x128, !array>
!sums = !tile.partition_view<256x128, !array>

// CHECK-LABEL: @halves
// CHECK-SAME: tile_gpu.spread = 2
// CHECK: tile_gpu.cluster_place
// CHECK-DAG: %[[LHS:.*]], %{{.*}} = tile.load_view_tko {{.*}} -> tensor<128x64xf16>
// CHECK-DAG: %[[RHS:.*]], %{{.*}} = tile.load_view_tko {{.*}} -> tensor<64x64xf16>
// CHECK: tile_gpu.pair_mma %[[LHS]], %[[RHS]], {{.*}} -> tensor<128x128xf32>
tile.entry @halves(%in: !tile.ptr<f16>, %out: !tile.ptr<f16>) attributes {
    tile_gpu.schedule = #tile_gpu.schedule<warps = 4, spread = 2, tcgen05 = true>} {
  %source = tile.make_tensor_view %in : !array
  %target = tile.make_tensor_view %out : !array
  %lhs = tile.make_partition_view %source : !lhs
  %rhs = tile.make_partition_view %source : !rhs
  %sums = tile.make_partition_view %target : !sums
  %c0 = arith.constant 0 : i32
  %zeros = arith.constant dense<0.0> : tensor<256x128xf32>
  %a, %t0 = tile.load_view_tko weak %lhs[%c0, %c0] : !lhs[i32, i32] -> tensor<256x64xf16>
  %b, %t1 = tile.load_view_tko weak %rhs[%c0, %c0] : !rhs[i32, i32] -> tensor<64x128xf16>
  %0 = tile.mmaf %a, %b, %zeros : tensor<256x64xf16>, tensor<64x128xf16>, tensor<256x128xf32>
  %1 = arith.truncf %0 : tensor<256x128xf32> to tensor<256x128xf16>
  %t2 = tile.store_view_tko weak %1, %sums[%c0, %c0] : tensor<256x128xf16>, !sums[i32, i32]
  tile.return
}

// -----

// expected-error @below {{with 256 rows or more and 32 to 256 columns, to run in a pair}}
tile.entry @too_few_rows() attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, spread = 2, tcgen05 = true>} {
  %a = arith.constant dense<1.0> : tensor<128x128xf16>
  %zeros = arith.constant dense<0.0> : tensor<128x128xf32>
  %0 = tile.mmaf %a, %a, %zeros : tensor<128x128xf16>, tensor<128x128xf16>, tensor<128x128xf32>
  tile.return
}

// RUN: tile-opt %s --tile-gpu-slice-mmas | FileCheck %s

!array = !tile.tensor_view<64x64xf16, strides=[64, 1]>
!whole = !tile.partition_view<64x64, !array>
!tile = tensor<64x64xf16>
!sums = tensor<64x64xf32>
#sliced = #tile_gpu.schedule<warps = 4, slice_bytes = 2048>

// The first MMA loads both operands in slices. The second finds its left one in shared memory.
// CHECK-LABEL: @chain
// CHECK-NOT: tile.load_view_tko
// CHECK: scf.for {{.*}} to %c4_i32
// CHECK: tile.load_view_tko {{.*}} -> tensor<64x16xf16>
// CHECK: tile.load_view_tko {{.*}} -> tensor<16x64xf16>
// CHECK: %[[BUFFER:.*]] = tile_gpu.stage
// CHECK-NEXT: tile_gpu.barrier
// CHECK: scf.for
// CHECK: tile_gpu.load_shared %[[BUFFER]], %{{.*}} -> tensor<64x16xf16>
// CHECK: tile.load_view_tko {{.*}} -> tensor<16x64xf16>
// EXAMPLE: --tile-gpu-slice-mmas
// EXAMPLE-SHOW: _tko|mmaf|truncf|= tile_gpu|barrier
tile.entry @chain(%p: !tile.ptr<f16>, %i: i32) attributes {tile_gpu.schedule = #sliced} {
  %array = tile.make_tensor_view %p : !array
  %view = tile.make_partition_view %array : !whole
  %zeros = arith.constant dense<0.0> : !sums
  %x, %t = tile.load_view_tko weak %view[%i, %i] : !whole[i32, i32] -> !tile
  %square = tile.mmaf %x, %x, %zeros : !tile, !tile, !sums
  %rounded = arith.truncf %square : !sums to !tile
  %cube = tile.mmaf %rounded, %x, %zeros : !tile, !tile, !sums
  tile.print_tko "%f"(%cube : !sums)
  tile.return
}

// A second load would see the store.
// CHECK-LABEL: @overwritten
// CHECK: tile.load_view_tko {{.*}} -> tensor<64x64xf16>
// CHECK-NOT: tile.load_view_tko
// CHECK: tile.return
tile.entry @overwritten(%p: !tile.ptr<f16>, %i: i32, %value: f16) attributes {tile_gpu.schedule = #sliced} {
  %array = tile.make_tensor_view %p : !array
  %view = tile.make_partition_view %array : !whole
  %zeros = arith.constant dense<0.0> : !sums
  %x, %t = tile.load_view_tko weak %view[%i, %i] : !whole[i32, i32] -> !tile
  tile.store_ptr_tko weak %p, %value token = %t : !tile.ptr<f16>
  %square = tile.mmaf %x, %x, %zeros : !tile, !tile, !sums
  tile.print_tko "%f"(%square : !sums)
  tile.return
}

// CHECK-LABEL: @small_enough
// CHECK-NOT: scf.for
tile.entry @small_enough() attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, slice_bytes = 8192>} {
  %ones = arith.constant dense<1.0> : !tile
  %square = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  tile.print_tko "%f"(%square : !tile)
  tile.return
}

// A rare arm is sliced as thinly as can be, whatever the schedule says.
// CHECK-LABEL: @rare
// CHECK: tile.mmaf {{.*}} : tensor<64x64xf16>, tensor<64x64xf16>
// CHECK: } else {
// CHECK: tile.mmaf {{.*}} : tensor<64x16xf16>, tensor<16x64xf16>
tile.entry @rare(%p: !tile.ptr<f16>, %usual: i1) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %zeros = arith.constant dense<0.0> : !sums
  %ps = tile.broadcast %p : !tile.ptr<f16> -> tensor<64x64x!tile.ptr<f16>>
  scf.if %usual {
    %x, %t = tile.load_ptr_tko weak %ps : tensor<64x64x!tile.ptr<f16>>
    %square = tile.mmaf %x, %x, %zeros : !tile, !tile, !sums
    tile.print_tko "%f"(%square : !sums)
  } else {
    %x, %t = tile.load_ptr_tko weak %ps : tensor<64x64x!tile.ptr<f16>>
    %square = tile.mmaf %x, %x, %zeros : !tile, !tile, !sums
    tile.print_tko "%f"(%square : !sums)
  } {tile.rare_else}
  tile.return
}

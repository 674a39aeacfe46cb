// RUN: tile-opt %s --tile-gpu-lower-views | FileCheck %s
// RUN: tile-opt %s --tile-gpu-lower-views --tile-gpu-lower-views | FileCheck %s
// RUN: tile-opt %s --tile-set-target --tile-gpu-lower-views --tile-gpu-specialize | FileCheck %s --check-prefix=ROLES
// RUN: not tile-opt %s --tile-set-target --tile-gpu-specialize 2>&1 | FileCheck %s --check-prefix=EARLY
// EARLY: run --tile-gpu-lower-views first

!ptr = !tile.ptr<f32>
!tile = tensor<8x1x32xf32>
!array = !tile.tensor_view<?x4x64xf32, strides=[?, 64, 1]>
!tiles = !tile.partition_view<8x1x32, !array>
#plan = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 168, compute_registers = 232, copy_registers = 40, shared_budget = 65536>
#by_tma = #tile_gpu.stream<engine = tma, ring = 0, stages = 3, inner_axis = 2>

// The rows slide, the axis of side 1 collapses, and the columns are kept.
// CHECK-LABEL: @slice
// CHECK: tile.make_strided_view {{.*}}<1x1x8x32, <1073741824x1073741824x8x64xf32, strides=[4294967296, 4, ?, 1]>, steps=[1, 1, 1, 32]>
// CHECK: %[[TILE:.*]], %{{.*}} = tile.load_view_tko {{.*}}inner_axis = 3
// CHECK-NEXT: tile.reshape %[[TILE]] : tensor<1x1x8x32xf32> -> tensor<8x1x32xf32>
// ROLES-LABEL: @slice
// ROLES: }, {
// ROLES: tile_gpu.tensor_maps
// ROLES: scf.for
// ROLES-NOT: tile_gpu.restride
// ROLES: tile_gpu.tma_load
// ROLES-NOT: may_be_far
tile.entry @slice(%base: !ptr, %n: i32) attributes {tile_gpu.resources = #plan} {
  %p = tile.assume div_by<16>, %base : !ptr
  scf.for %i = %n to %n step %n : i32 {
    %moved = tile.offset %p, %i : !ptr, i32
    %array = tile.make_tensor_view %moved shape(%i : i32) strides(%n : i32) : !array
    %tiles = tile.make_partition_view %array : !tiles
    %x, %t = tile.load_view_tko weak %tiles[%n, %n, %n] {tile_gpu.stream = #by_tma} : !tiles[i32, i32, i32] -> !tile
    tile.print_tko "%f"(%x : !tile)
  }
  tile.return
}

// CHECK-LABEL: @only_a_stride_moves
// CHECK-NOT: tile.make_strided_view
// ROLES-LABEL: @only_a_stride_moves
// ROLES: }, {
// ROLES: %[[ZERO:.*]] = arith.constant 0 : i32
// ROLES: tile.make_tensor_view {{.*}} strides(%[[ZERO]] : i32)
// ROLES: %[[MAP:.*]] = tile_gpu.tensor_maps
// ROLES: scf.for %[[STRIDE:.*]] = %arg1
// ROLES-NEXT: tile_gpu.restride %[[MAP]], %[[STRIDE]] {axes = array<i64: 2>}
tile.entry @only_a_stride_moves(%base: !ptr, %n: i32) attributes {tile_gpu.resources = #plan} {
  %rows = tile.assume bounded<lower = 0>, %n : i32
  scf.for %i = %n to %n step %n : i32 {
    %array = tile.make_tensor_view %base shape(%rows : i32) strides(%i : i32) : !array
    %tiles = tile.make_partition_view %array : !tiles
    %x, %t = tile.load_view_tko weak %tiles[%n, %n, %n] {tile_gpu.stream = #by_tma} : !tiles[i32, i32, i32] -> !tile
    tile.print_tko "%f"(%x : !tile)
  }
  tile.return
}

// CHECK-LABEL: @made_late_of_parameters
// CHECK-NOT: tile.make_strided_view
// ROLES-LABEL: @made_late_of_parameters
// ROLES-NOT: tile_gpu.restride
tile.entry @made_late_of_parameters(%base: !ptr, %n: i32) attributes {tile_gpu.resources = #plan} {
  scf.for %i = %n to %n step %n : i32 {
    %array = tile.make_tensor_view %base shape(%n : i32) strides(%n : i32) : !array
    %tiles = tile.make_partition_view %array : !tiles
    %x, %t = tile.load_view_tko weak %tiles[%i, %n, %n] {tile_gpu.stream = #by_tma} : !tiles[i32, i32, i32] -> !tile
    tile.print_tko "%f"(%x : !tile)
  }
  tile.return
}

// RUN: tile-opt %s --tile-set-target --tile-gpu-specialize -split-input-file -verify-diagnostics | FileCheck %s

!ptr = !tile.ptr<f32>
!tile = tensor<8x32xf32>
!array = !tile.tensor_view<64x64xf32, strides=[64, 1]>
!tiles = !tile.partition_view<8x32, !array>
#plan = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 168, compute_registers = 232, copy_registers = 40, shared_budget = 65536>
#wide = #tile_gpu.access<axis = 1, width = 4, mask_run = 4>
#by_tma = #tile_gpu.stream<engine = tma, ring = 0, stages = 3, inner_axis = 1>
#by_threads = #tile_gpu.stream<engine = cp_async, ring = 0, stages = 2, inner_axis = 1>

// The copying role carries the row and not the sum, and the computing role the reverse.
// CHECK-LABEL: @carried_index
// CHECK: %[[RING:.*]] = tile_gpu.ring tma 3
// CHECK: tile_gpu.roles warps [4, 1] registers [232, 40] {
// CHECK: scf.for {{.*}} -> (tensor<8x32xf32>)
// CHECK-NEXT: %[[BUFFER:.*]] = tile_gpu.ring_wait %[[RING]]
// CHECK-NEXT: tile_gpu.load_shared %[[BUFFER]]
// CHECK-NEXT: arith.addf
// CHECK-NEXT: tile_gpu.ring_release %[[RING]] keep 0
// CHECK: }, {
// CHECK: %[[MAP:.*]] = tile_gpu.tensor_maps {{.*}}<axes[1, 0], box[32, 8], swizzle 128>
// CHECK: scf.for {{.*}} -> (i32)
// CHECK: %[[EMPTY:.*]], %[[FULL:.*]] = tile_gpu.ring_acquire %[[RING]]
// CHECK-NEXT: tile_gpu.tma_load %[[EMPTY]], %[[FULL]], %[[MAP]]
// CHECK-NEXT: tile_gpu.ring_commit %[[RING]]
// CHECK-NOT: tile.print_tko
// EXAMPLE: --tile-set-target --tile-gpu-specialize
tile.entry @carried_index(%base: !ptr, %n: i32) attributes {tile_gpu.resources = #plan} {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0.0> : !tile
  %last:2 = scf.for %i = %n to %n step %n iter_args(%row = %n, %acc = %zeros) -> (i32, !tile) : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%row, %n] {tile_gpu.access = #wide, tile_gpu.stream = #by_tma} : !tiles[i32, i32] -> !tile
    %sum = arith.addf %acc, %x : !tile
    %next = arith.addi %row, %i : i32
    scf.yield %next, %sum : i32, !tile
  }
  tile.print_tko "%f"(%last#1 : !tile)
  tile.return
}

// CHECK-LABEL: @branch_after_a_wait
// CHECK: tile_gpu.ring cp_async 2
// CHECK: }, {
// CHECK: tile.gdc_wait_tko
// CHECK: scf.if %arg1
// CHECK-NEXT: tile_gpu.ring_acquire
// CHECK-NEXT: tile_gpu.async_copy {{.*}}width = 4
tile.entry @branch_after_a_wait(%base: !ptr, %flag: i1) attributes {tile_gpu.resources = #plan} {
  %pointers = tile.broadcast %base : !ptr -> tensor<8x32x!ptr>
  %ready = tile.gdc_wait_tko
  scf.if %flag {
    %x, %t = tile.load_ptr_tko weak %pointers token = %ready {tile_gpu.access = #wide, tile_gpu.stream = #by_threads} : tensor<8x32x!ptr>
    tile.print_tko "%f"(%x : !tile)
  }
  tile.return
}

// CHECK-LABEL: @nothing_streamed
// CHECK-NEXT: tile.load_ptr_tko
tile.entry @nothing_streamed(%base: !ptr) {
  %x, %t = tile.load_ptr_tko weak %base : !ptr
  tile.return
}

// -----

#stream = #tile_gpu.stream<engine = cp_async, ring = 0, stages = 2, inner_axis = 0>
tile.entry @after_a_store(%base: !tile.ptr<i32>, %n: i32) {
  %pointers = tile.broadcast %base : !tile.ptr<i32> -> tensor<8x!tile.ptr<i32>>
  %stored = tile.store_ptr_tko weak %base, %n : !tile.ptr<i32>
  // expected-error @below {{the plan streams this load, but a token orders it after a write}}
  %x, %t = tile.load_ptr_tko weak %pointers token = %stored
    {tile_gpu.access = #tile_gpu.access<axis = 0, width = 1, mask_run = 1>, tile_gpu.stream = #stream} : tensor<8x!tile.ptr<i32>>
  tile.return
}

// -----

#stream = #tile_gpu.stream<engine = cp_async, ring = 0, stages = 2, inner_axis = 0>
tile.entry @widths_unknown(%base: !tile.ptr<i32>) {
  %pointers = tile.broadcast %base : !tile.ptr<i32> -> tensor<8x!tile.ptr<i32>>
  // expected-error @below {{run --tile-gpu-lower-views first}}
  %x, %t = tile.load_ptr_tko weak %pointers {tile_gpu.stream = #stream} : tensor<8x!tile.ptr<i32>>
  tile.return
}

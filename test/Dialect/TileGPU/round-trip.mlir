// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s --emit-bytecode | tile-opt | FileCheck %s

// CHECK-DAG: ![[BUFFER:.*]] = !tile_gpu.buffer<tensor<8x16xf16>, offsets [2, 4, 8, 16, 32, 64, 144]>
// CHECK-DAG: #[[LAYOUT:.*]] = #tile_gpu.layout<reg [1, 8], lane [2, 4, 16, 32, 64], warp [0, 0]>
!tile = tensor<8x16xf16, #tile_gpu.layout<reg [1, 8], lane [2, 4, 16, 32, 64], warp [0, 0]>>
!buffer = !tile_gpu.buffer<tensor<8x16xf16>, offsets [2, 4, 8, 16, 32, 64, 144]>
!turned = !tile_gpu.buffer<tensor<16x8xf16>, offsets [32, 64, 144, 2, 4, 8, 16]>
!ring = !tile_gpu.ring<!buffer>
!array = !tile.tensor_view<64x16xf16, strides=[16, 1]>
!map = !tile_gpu.tensor_map<axes [1, 0], box [16, 8], swizzle 32>

// CHECK-LABEL: @copies
// CHECK-SAME: #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 168, compute_registers = 232, copy_registers = 24, shared_budget = 1024>
func.func @copies(%array: !array, %i: i32, %pointers: tensor<8x16x!tile.ptr<f16>>, %mask: tensor<8x16xi1>) attributes {
    tile_gpu.resources = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 168, compute_registers = 232, copy_registers = 24, shared_budget = 1024>} {
  // CHECK: %[[RING:.*]] = tile_gpu.ring tma 3 {tile_gpu.allocation = #tile_gpu.allocation<offset = 0, bytes = 768>} : !tile_gpu.ring<![[BUFFER]]>
  %ring = tile_gpu.ring tma 3 {tile_gpu.allocation = #tile_gpu.allocation<offset = 0, bytes = 768>} : !ring
  // CHECK: %[[OTHER:.*]] = tile_gpu.ring cp_async 2
  %other = tile_gpu.ring cp_async 2 : !ring
  // CHECK: %[[MAP:.*]] = tile_gpu.tensor_maps %array {on_host} {{.*}} -> !tile_gpu.tensor_map<axes[1, 0], box[16, 8], swizzle 32>
  %map = tile_gpu.tensor_maps %array {on_host} : (!array) -> !map
  // CHECK: tile_gpu.roles warps [4, 1] registers [232, 24] {
  tile_gpu.roles warps [4, 1] registers [232, 24] {
    // CHECK: %[[HELD:.*]] = tile_gpu.ring_wait %[[RING]]
    %held = tile_gpu.ring_wait %ring : !ring
    // CHECK: %[[TILE:.*]] = tile_gpu.load_shared %[[HELD]] : (![[BUFFER]]) -> tensor<8x16xf16, #[[LAYOUT]]>
    %tile = tile_gpu.load_shared %held : (!buffer) -> !tile
    // CHECK: tile_gpu.load_shared %[[HELD]], %arg0 : (![[BUFFER]], i32) -> tensor<1x16xf16>
    %row = tile_gpu.load_shared %held, %i : (!buffer, i32) -> tensor<1x16xf16>
    // CHECK: tile_gpu.ring_release %[[RING]] keep 1
    tile_gpu.ring_release %ring keep 1 : !ring
    // CHECK: tile_gpu.convert_layout %[[TILE]]
    %moved = tile_gpu.convert_layout %tile : (!tile) -> tensor<8x16xf16>
    // CHECK: tile_gpu.barrier
    tile_gpu.barrier
    // CHECK: tile_gpu.tma_store %[[TILE]], %[[MAP]], %arg0, %arg0 {tile_axes = array<i64: 1, 0>}
    tile_gpu.tma_store %tile, %map, %i, %i {tile_axes = array<i64: 1, 0>} : (!tile, !map, i32, i32) -> ()
  // CHECK: }, {
  }, {
    // CHECK: %[[EMPTY:.*]], %[[FULL:.*]] = tile_gpu.ring_acquire %[[RING]]
    %empty, %full = tile_gpu.ring_acquire %ring : !ring
    // CHECK: tile_gpu.tma_load %[[EMPTY]], %[[FULL]], %[[MAP]], %arg0, %arg0 {tile_axes = array<i64: 1, 0>}
    tile_gpu.tma_load %empty, %full, %map, %i, %i {tile_axes = array<i64: 1, 0>} : (!buffer, !tile_gpu.mbarrier, !map, i32, i32) -> ()
    // CHECK: tile_gpu.async_copy %[[EMPTY]], %arg1, %arg2 {tile_gpu.access = #tile_gpu.access<axis = 1, width = 8, mask_run = 2>}
    tile_gpu.async_copy %empty, %pointers, %mask {tile_gpu.access = #tile_gpu.access<axis = 1, width = 8, mask_run = 2>}
      : (!buffer, tensor<8x16x!tile.ptr<f16>>, tensor<8x16xi1>) -> ()
    // CHECK: tile_gpu.ring_commit %[[OTHER]]
    tile_gpu.ring_commit %other : !ring
  }
  return
}

// CHECK-LABEL: @mmas
func.func @mmas(%lhs: tensor<64x16xf16>, %rhs: tensor<16x8xf16>, %wide: tensor<8x32xf16>, %acc: tensor<64x8xf32>) {
  // CHECK: %[[STAGED:.*]] = tile_gpu.stage %arg2 {origin = 16 : i32} : (tensor<8x32xf16>) -> ![[BUFFER]]
  %staged = tile_gpu.stage %wide {origin = 16 : i32} : (tensor<8x32xf16>) -> !buffer
  // CHECK: %[[TURNED:.*]] = tile_gpu.view %[[STAGED]]
  %turned = tile_gpu.view %staged : (!buffer) -> !turned
  // CHECK: %[[STARTED:.*]] = tile_gpu.wgmma %arg0, %[[TURNED]], %arg3
  %started = tile_gpu.wgmma %lhs, %turned, %acc : (tensor<64x16xf16>, !turned, tensor<64x8xf32>) -> tensor<64x8xf32>
  // CHECK: tile_gpu.wgmma_wait pending 1{{$}}
  tile_gpu.wgmma_wait pending 1
  // CHECK: %[[DONE:.*]] = tile_gpu.wgmma_wait pending 0(%[[STARTED]] : tensor<64x8xf32>)
  %done = tile_gpu.wgmma_wait pending 0(%started : tensor<64x8xf32>)
  // CHECK: tile_gpu.mma_sync %arg0, %arg1, %[[DONE]]
  %sum = tile_gpu.mma_sync %lhs, %rhs, %done : (tensor<64x16xf16>, tensor<16x8xf16>, tensor<64x8xf32>) -> tensor<64x8xf32>
  // CHECK: = tile_gpu.logical_grid
  %grid:5 = tile_gpu.logical_grid
  return
}

// CHECK-LABEL: @plan
// CHECK-SAME: #tile_gpu.bulk_store<inner_axis = 1>
// CHECK-SAME: #tile_gpu.mma<path = mma_sync, slices = 2>
// CHECK-SAME: #tile_gpu.stream<engine = tma, ring = 0, stages = 4, inner_axis = 1>
func.func private @plan() attributes {
  tile_gpu.bulk_store = #tile_gpu.bulk_store<inner_axis = 1>,
  tile_gpu.mma = #tile_gpu.mma<path = mma_sync, slices = 2>,
  tile_gpu.stream = #tile_gpu.stream<engine = tma, ring = 0, stages = 4, inner_axis = 1>}

// RUN: tile-opt %s -split-input-file -verify-diagnostics

// expected-error @below {{roles have 3 and 0 warps; expected powers of two, at most 32 together}}
#odd = #tile_gpu.resources<warps = 3, copy_warps = 0, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0>

// -----

// expected-error @below {{roles have 32 and 1 warps}}
#many = #tile_gpu.resources<warps = 32, copy_warps = 1, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0>

// -----

// expected-error @below {{'tensor<3xf32>' is not a tile}}
!odd = !tile_gpu.buffer<tensor<3xf32>, offsets [4, 8]>

// -----

// expected-error @below {{offsets do not give each element of 'tensor<4xf32>' a place of its own}}
!colliding = !tile_gpu.buffer<tensor<4xf32>, offsets [12, 12]>

// -----

// expected-error @below {{offsets do not give each element}}
!outside = !tile_gpu.buffer<tensor<4xf32>, offsets [4, 16]>

// -----

func.func @stage(%tile: tensor<2xf32>) {
  // expected-error @below {{'tensor<4xf32>' is not a slice of 'tensor<2xf32>'}}
  %0 = tile_gpu.stage %tile {origin = 0 : i32} : (tensor<2xf32>) -> !tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>
  return
}

// -----

!buffer = !tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>
func.func @load_shared(%buffer: !buffer) {
  // expected-error @below {{'tensor<4xi32>' is not a slice of 'tensor<4xf32>'}}
  %0 = tile_gpu.load_shared %buffer : (!buffer) -> tensor<4xi32>
  return
}

// -----

!array = !tile.tensor_view<8x8xf32, strides=[8, 1]>
func.func @tensor_maps(%array: !array) {
  // expected-error @below {{needs one map for each view, with the view's axes}}
  %0 = tile_gpu.tensor_maps %array : (!array) -> !tile_gpu.tensor_map<axes [1, 1], box [8, 8], swizzle 0>
  return
}

// -----

!buffer = !tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>
!map = !tile_gpu.tensor_map<axes [0], box [4], swizzle 0>
func.func @tma_load(%buffer: !buffer, %full: !tile_gpu.mbarrier, %map: !map, %i: i32) {
  // expected-error @below {{needs a map, an origin and tile axes of rank 1}}
  tile_gpu.tma_load %buffer, %full, %map {tile_axes = array<i64: 0>} : (!buffer, !tile_gpu.mbarrier, !map) -> ()
  return
}

// -----

!map = !tile_gpu.tensor_map<axes [0], box [4], swizzle 0>
func.func @tma_store(%tile: tensor<4xf32>, %map: !map, %i: i32) {
  // expected-error @below {{needs a map, an origin and tile axes of rank 1}}
  tile_gpu.tma_store %tile, %map, %i {tile_axes = array<i64: 1>} : (tensor<4xf32>, !map, i32) -> ()
  return
}

// -----

func.func @mma_sync(%lhs: tensor<16x16xf16>, %rhs: tensor<32x8xf16>, %acc: tensor<16x8xf32>) {
  // expected-error @below {{operand shapes do not make a matrix multiplication}}
  %0 = tile_gpu.mma_sync %lhs, %rhs, %acc : (tensor<16x16xf16>, tensor<32x8xf16>, tensor<16x8xf32>) -> tensor<16x8xf32>
  return
}

// -----

!buffer = !tile_gpu.buffer<tensor<16x8xf16>, offsets [2, 4, 8, 16, 32, 64, 128]>
func.func @wgmma(%lhs: tensor<32x16xf16>, %rhs: !buffer, %acc: tensor<32x8xf32>) {
  // expected-error @below {{is smaller than its instruction}}
  %0 = tile_gpu.wgmma %lhs, %rhs, %acc : (tensor<32x16xf16>, !buffer, tensor<32x8xf32>) -> tensor<32x8xf32>
  return
}

// -----

// expected-error @below {{needs 2 to 12 roles, and a count for each}}
tile_gpu.roles warps [4] { tile_gpu.barrier }, { tile_gpu.barrier }

// -----

// expected-error @below {{needs powers of two of warps}}
tile_gpu.roles warps [3, 4] { tile_gpu.barrier }, { tile_gpu.barrier }

// -----

// expected-error @below {{needs registers in multiples of 8}}
tile_gpu.roles warps [4, 1] registers [232, 20] { tile_gpu.barrier }, { tile_gpu.barrier }

// -----

!map = !tile_gpu.tensor_map<adds true, axes [1, 0], box [4, 8], swizzle 0>
func.func @restride(%map: !map, %stride: i32) {
  // expected-error @below {{needs one stride for each axis, which is not the innermost}}
  tile_gpu.restride %map, %stride {axes = array<i64: 0>} : (!map, i32) -> ()
  return
}

// -----

// expected-error @below {{tensor memory cannot hold 'tensor<4xf32>' at these offsets}}
!short = !tile_gpu.buffer<tensor<4xf32>, offsets [4, 8], tmem>

// -----

// expected-error @below {{needs a power of two of columns, from 32 to 512}}
%0 = tile_gpu.tmem_alloc 48

// -----

func.func @whole_rhs(%a: tensor<128x16xf16>, %b: tensor<16x32xf16>, %c: tensor<128x32xf32>) {
  // expected-error @below {{operand shapes do not make a matrix multiplication}}
  %0 = tile_gpu.pair_mma %a, %b, %c : (tensor<128x16xf16>, tensor<16x32xf16>, tensor<128x32xf32>) -> tensor<128x32xf32>
  return
}

// -----

!halves = !tile_gpu.buffer<tensor<64x16xf16>, offsets [2, 4, 8, 16, 2048, 4096, 8192, 16384, 65536, 131072], tmem>
!rhs = !tile_gpu.buffer<tensor<16x16xf16>, offsets [2, 4, 8, 16, 32, 64, 144, 256]>
func.func @narrow_sums(%a: !halves, %b: !rhs, %adds: i1) {
  // expected-error @below {{needs 32-bit sums}}
  tile_gpu.tcgen05_mma %a, %b, %a, %adds : (!halves, !rhs, !halves, i1) -> ()
  return
}

// -----

func.func @prefetch_past_the_rank(%pointers: tensor<64x!tile.ptr<f32>>) {
  // expected-error @below {{needs an axis of its tile}}
  tile_gpu.prefetch %pointers {axis = 1 : i32, width = 4 : i32} : (tensor<64x!tile.ptr<f32>>) -> ()
  return
}

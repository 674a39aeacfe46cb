// RUN: tile-opt %s -split-input-file -verify-diagnostics

func.func @offset_shape(%p: tensor<4x!tile.ptr<f32>>, %i: i32) {
  // expected-error @below {{the offset must have shape [4], but has []}}
  %0 = tile.offset %p, %i : tensor<4x!tile.ptr<f32>>, i32
  return
}

// -----

func.func @alloca_count() {
  // expected-error @below {{the count must be at least 0, but is -1}}
  %0 = tile.alloca -1 alignment = 4 : !tile.ptr<f32>
  return
}

// -----

func.func @alloca_alignment() {
  // expected-error @below {{alignment must be a power of two of at least 4, but is 12}}
  %0 = tile.alloca 4 alignment = 12 : !tile.ptr<f32>
  return
}

// -----

func.func @no_size(%p: !tile.ptr<f32>) {
  // expected-error @below {{the number of sizes must be 1 (one for each ?), but is 0}}
  %0 = tile.make_tensor_view %p : !tile.tensor_view<?xf32, strides=[?]>
  return
}

// -----

func.func @no_stride(%p: !tile.ptr<f32>, %n: i32) {
  // expected-error @below {{the number of strides must be 1 (one for each ?), but is 0}}
  %0 = tile.make_tensor_view %p shape(%n : i32) : !tile.tensor_view<?xf32, strides=[?]>
  return
}

// -----

func.func @tensor_shape(%v: !tile.tensor_view<?xf32, strides=[?]>) {
  // expected-error @below {{the number of results must be 1 (one for each axis), but is 2}}
  %0:2 = tile.get_tensor_shape %v : !tile.tensor_view<?xf32, strides=[?]> -> i32, i32
  return
}

// -----

func.func @index_space_shape(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{the number of results must be 1 (one for each axis), but is 0}}
  tile.get_index_space_shape %v : !tile.partition_view<4, <?xf32, strides=[1]>>
  return
}

// -----

func.func @tile_shape(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{the tile must have shape [4], but has [8]}}
  %0:2 = tile.load_view_tko weak %v[%i] : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<8xf32>
  return
}

// -----

func.func @tile_element(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{the tile must have element type 'f32', but has 'i32'}}
  %0:2 = tile.load_view_tko weak %v[%i] : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<4xi32>
  return
}

// -----

func.func @index_count(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{the number of indices must be 1 (one for each axis), but is 2}}
  %0:2 = tile.load_view_tko weak %v[%i, %i] : !tile.partition_view<4, <?xf32, strides=[1]>>[i32, i32] -> tensor<4xf32>
  return
}

// -----

func.func @inbounds_count(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{the number of inbounds flags must be 1 (one for each axis), but is 2}}
  %0:2 = tile.load_view_tko weak %v[%i] inbounds [true, true] : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<4xf32>
  return
}

// -----

func.func @sparse_index(%v: !tile.gather_scatter_view<4, <?xf32, strides=[1]>, sparse_dim=0>, %i: i32) {
  // expected-error @below {{index 0 must have shape [4], but has []}}
  %0:2 = tile.load_view_tko weak %v[%i] : !tile.gather_scatter_view<4, <?xf32, strides=[1]>, sparse_dim=0>[i32] -> tensor<4xf32>
  return
}

// -----

func.func @load_order(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{the order must be weak, relaxed or acquire, but is release}}
  %0:2 = tile.load_view_tko release device %v[%i] : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<4xf32>
  return
}

// -----

func.func @store_order(%p: !tile.ptr<f32>, %x: f32) {
  // expected-error @below {{the order must be weak, relaxed or release, but is acquire}}
  %0 = tile.store_ptr_tko acquire sys %p, %x : !tile.ptr<f32>
  return
}

// -----

func.func @atomic_order(%p: !tile.ptr<i32>, %x: i32) {
  // expected-error @below {{the order must be relaxed, acquire, release or acq_rel, but is weak}}
  %0:2 = tile.atomic_rmw_tko weak add %p, %x : !tile.ptr<i32>
  return
}

// -----

func.func @weak_scope(%p: !tile.ptr<f32>) {
  // expected-error @below {{order weak takes no scope}}
  %0:2 = "tile.load_ptr_tko"(%p) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, order = 0 : i32, scope = 1 : i32}> : (!tile.ptr<f32>) -> (f32, !tile.token)
  return
}

// -----

func.func @no_scope(%p: !tile.ptr<f32>) {
  // expected-error @below {{order relaxed needs a scope}}
  %0:2 = "tile.load_ptr_tko"(%p) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, order = 1 : i32}> : (!tile.ptr<f32>) -> (f32, !tile.token)
  return
}

// -----

func.func @hint_name(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{a hint must be allow_tma or latency, but is 'latancy'}}
  %0:2 = tile.load_view_tko weak %v[%i] optimization_hints = {latancy = 3} : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<4xf32>
  return
}

// -----

func.func @hint_not_bool(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{hint 'allow_tma' must be true or false, but is 1}}
  %0:2 = tile.load_view_tko weak %v[%i] optimization_hints = {allow_tma = 1} : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<4xf32>
  return
}

// -----

func.func @hint_not_integer(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32) {
  // expected-error @below {{hint 'latency' must be a signless integer of at most 64 bits, but is "high"}}
  %0:2 = tile.load_view_tko weak %v[%i] optimization_hints = {latency = "high"} : !tile.partition_view<4, <?xf32, strides=[1]>>[i32] -> tensor<4xf32>
  return
}

// -----

func.func @integer_update(%p: !tile.ptr<f32>, %x: f32) {
  // expected-error @below {{this update takes i32 or i64, but the element type is 'f32'}}
  %0:2 = tile.atomic_rmw_tko relaxed device max %p, %x : !tile.ptr<f32>
  return
}

// -----

func.func @float_update(%p: !tile.ptr<i32>, %x: i32) {
  // expected-error @below {{this update takes f16, bf16, f32 or f64, but the element type is 'i32'}}
  %0:2 = tile.atomic_rmw_tko relaxed device addf %p, %x : !tile.ptr<i32>
  return
}

// -----

func.func @narrow_cas(%p: !tile.ptr<f16>, %x: f16) {
  // expected-error @below {{this update takes i32, i64, f32 or f64, but the element type is 'f16'}}
  %0:2 = tile.atomic_cas_tko relaxed device %p, %x, %x : !tile.ptr<f16>
  return
}

// -----

func.func @red_exchange(%v: !tile.partition_view<4, <?xf32, strides=[1]>>, %i: i32, %x: tensor<4xf32>) {
  // expected-error @below {{gives no old value, so the mode cannot be xchg}}
  %0 = tile.atomic_red_view_tko relaxed device xchg %x, %v[%i] : tensor<4xf32>, !tile.partition_view<4, <?xf32, strides=[1]>>[i32]
  return
}

// -----

tile.entry @k(%p: !tile.ptr<i32>) {
  // expected-error @below {{order weak takes no scope}}
  %x, %t = tile.load_ptr_tko weak device %p : !tile.ptr<i32>
  tile.return
}

// RUN: tile-opt %s --tile-gpu-lower-alloca -split-input-file -verify-diagnostics | FileCheck %s --implicit-check-not=tile.alloca

// CHECK-LABEL: @two_in_one_slot
// CHECK: %[[FLAGS:.*]] = tile.get_global @alloca_flags
// CHECK: %[[SLOT:.*]] = scf.while
// CHECK: tile.atomic_rmw_tko acquire device xchg
// CHECK: arith.constant 128 : i32
// CHECK: tile.assume div_by<4>
// CHECK: arith.constant 64 : i32
// CHECK: tile.assume div_by<64>
// CHECK: tile_gpu.barrier
// CHECK: %[[FLAG:.*]] = tile.offset %[[FLAGS]], %[[SLOT]]
// CHECK: tile.store_ptr_tko release device %[[FLAG]]
// EXAMPLE: --tile-gpu-lower-alloca
// EXAMPLE-SHOW: alloca|_tko|assume
tile.entry @two_in_one_slot() {
  %0 = tile.alloca 3 alignment = 4 : !tile.ptr<i32>
  %1 = tile.alloca 8 alignment = 64 : !tile.ptr<f16>
  tile.return
}

// The first block takes the whole pool for its launch.
// CHECK-LABEL: @large_with_a_barrier
// CHECK-SAME: tile_gpu.max_blocks = 64
// CHECK: tile.assert
// CHECK: scf.if
// CHECK: tile.atomic_rmw_tko acquire device xchg
// CHECK-COUNT-3: tile.grid_barrier_tko
// CHECK: scf.if
// CHECK: tile.store_ptr_tko release device
tile.entry @large_with_a_barrier() {
  %0 = tile.alloca 1048576 alignment = 4 : !tile.ptr<i8>
  %1 = tile.grid_barrier_tko
  tile.return
}

// Every block that a GPU can hold has a slot.
// CHECK: tile.entry @small_with_a_barrier() {
// CHECK-NOT: tile.assert
tile.entry @small_with_a_barrier() {
  %0 = tile.alloca 8192 alignment = 4 : !tile.ptr<i8>
  %1 = tile.grid_barrier_tko
  tile.return
}

// A block that waits for a slot keeps no other waiting.
// CHECK: tile.entry @large_and_alone() {
// CHECK-NOT: tile.assert
tile.entry @large_and_alone() {
  %0 = tile.alloca 1048576 alignment = 4 : !tile.ptr<i8>
  tile.return
}

// CHECK-LABEL: @none
// CHECK-NEXT: tile.return
tile.entry @none() {
  tile.return
}

// -----

tile.entry @too_large() {
  // expected-error @below {{the kernel's allocas take more than 67108864 bytes}}
  %0 = tile.alloca 4611686018427387904 alignment = 8 : !tile.ptr<i64>
  tile.return
}

// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target=arch=sm_80 --tile-gpu-allocate-shared \
// RUN:   --tile-gpu-insert-barriers --tile-gpu-lower-protocol | FileCheck %s

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
!ring = !tile_gpu.ring<!tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>>

// The second ring's commit may not happen, so the last wait cannot count on it.
// CHECK-LABEL: @fewest_on_any_path
// CHECK: scf.if
// CHECK: nvvm.cp.async.wait.group 0
// CHECK: }
// CHECK: nvvm.cp.async.wait.group 1
// CHECK: nvvm.cp.async.wait.group 0
tile.entry @fewest_on_any_path(%flag: i1) attributes {tile_gpu.resources = #plan} {
  %first = tile_gpu.ring cp_async 2 : !ring
  %second = tile_gpu.ring cp_async 1 : !ring
  tile_gpu.ring_commit %first : !ring
  tile_gpu.ring_commit %first : !ring
  scf.if %flag {
    tile_gpu.ring_commit %second : !ring
    %other = tile_gpu.ring_wait %second : !ring
  }
  %older = tile_gpu.ring_wait %first : !ring
  %newer = tile_gpu.ring_wait %first : !ring
  tile.return
}

// -----

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
!ring = !tile_gpu.ring<!tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>>
tile.entry @never_filled() attributes {tile_gpu.resources = #plan} {
  %ring = tile_gpu.ring cp_async 2 : !ring
  // expected-error @below {{has no commit before it, and no other role}}
  %buffer = tile_gpu.ring_wait %ring : !ring
  tile.return
}

// -----

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
!ring = !tile_gpu.ring<!tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>>
tile.entry @out_of_step(%flag: i1) attributes {tile_gpu.resources = #plan} {
  %ring = tile_gpu.ring cp_async 2 : !ring
  // expected-error @below {{must wait for a ring as often as it fills it}}
  scf.if %flag {
    tile_gpu.ring_commit %ring : !ring
  }
  tile.return
}

// -----

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
!ring = !tile_gpu.ring<!tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>>

// The one wait serves the last trip too.
// CHECK-LABEL: @filled_before_the_loop
// CHECK: scf.for
// CHECK: nvvm.cp.async.wait.group 0
tile.entry @filled_before_the_loop() attributes {tile_gpu.resources = #plan} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ring = tile_gpu.ring cp_async 2 : !ring
  tile_gpu.ring_commit %ring : !ring
  tile_gpu.ring_commit %ring : !ring
  scf.for %i = %zero to %two step %one : i32 {
    %buffer = tile_gpu.ring_wait %ring : !ring
  }
  tile.return
}

// -----

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
!ring = !tile_gpu.ring<!tile_gpu.buffer<tensor<4xf32>, offsets [4, 8]>>
tile.entry @a_trip_too_many() attributes {tile_gpu.resources = #plan} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ring = tile_gpu.ring cp_async 2 : !ring
  tile_gpu.ring_commit %ring : !ring
  scf.for %i = %zero to %two step %one : i32 {
    // expected-error @below {{has no commit before it, and no other role}}
    %buffer = tile_gpu.ring_wait %ring : !ring
  }
  tile.return
}

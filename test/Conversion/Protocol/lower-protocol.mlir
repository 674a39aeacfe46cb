// RUN: tile-opt %s --tile-set-target=abi=native --tile-gpu-lower-protocol -split-input-file -verify-diagnostics | FileCheck %s

// CHECK-LABEL: @ping_pong
// CHECK: nvvm.griddepcontrol wait
// CHECK: scf.if
// CHECK: nvvm.barrier.arrive
// CHECK: scf.if %arg0
// CHECK: nvvm.barrier id
// CHECK: nvvm.barrier.arrive
// CHECK: scf.if
// CHECK: nvvm.barrier id
tile.entry @ping_pong(%runs: i1) attributes {tile_gpu.synchronized,
    tile_gpu.resources = #tile_gpu.resources<warps = 8, copy_warps = 0, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0, pdl = true>} {
  scf.if %runs {
    tile_gpu.ping_pong_wait
    tile_gpu.ping_pong_signal
  }
  tile.return
}

// CHECK-LABEL: @nothing_to_wait_for
// CHECK-NEXT: tile.return
tile.entry @nothing_to_wait_for() attributes {tile_gpu.synchronized,
    tile_gpu.resources = #tile_gpu.resources<warps = 8, copy_warps = 0, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0>} {
  tile.return
}

// -----

!ring = !tile_gpu.ring<<tensor<4xf32>, offsets [4, 8]>>
#place = #tile_gpu.allocation<offset = 0, bytes = 32>
#plan = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0, cluster = 2>

// Both blocks hear of a release, and the producer stays until its partner has given all back.
// CHECK-LABEL: @multicast
// CHECK: nvvm.fence.mbarrier.init
// CHECK: nvvm.cluster.arrive.relaxed
// CHECK-NEXT: nvvm.cluster.wait
// CHECK: nvvm.mapa
// CHECK: }, {
// CHECK-COUNT-3: tile_nvvm.mbarrier_wait
// CHECK-NOT: tile_nvvm.mbarrier_wait
// EXAMPLE: --tile-set-target=abi=native --tile-gpu-lower-protocol
// EXAMPLE-SHOW: ring|nvvm\.(?!read)
tile.entry @multicast() attributes {tile_gpu.synchronized, tile_gpu.resources = #plan} {
  %ring = tile_gpu.ring tma 2 {multicast, tile_gpu.allocation = #place, tile_gpu.barriers = #place} : !ring
  tile_gpu.roles warps [4, 1] {
    %held = tile_gpu.ring_wait %ring : !ring
    tile_gpu.ring_release %ring keep 0 : !ring
  }, {
    %empty, %full = tile_gpu.ring_acquire %ring : !ring
    tile_gpu.ring_commit %ring : !ring
  }
  tile.return
}

// -----

!ring = !tile_gpu.ring<<tensor<4xf32>, offsets [4, 8]>>
#place = #tile_gpu.allocation<offset = 0, bytes = 32>
#plan = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0>

tile.entry @never_filled() attributes {tile_gpu.synchronized, tile_gpu.resources = #plan} {
  // expected-error @below {{must be filled by one role, and emptied by others}}
  %ring = tile_gpu.ring tma 2 {tile_gpu.allocation = #place, tile_gpu.barriers = #place} : !ring
  tile_gpu.roles warps [4, 1] {
    %held = tile_gpu.ring_wait %ring : !ring
  }, {
    tile_gpu.barrier
  }
  tile.return
}

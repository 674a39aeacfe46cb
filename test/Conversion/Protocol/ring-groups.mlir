// Rings that move in step share their mbarriers.
// RUN: tile-opt %s --tile-set-target --tile-gpu-allocate-shared --tile-gpu-insert-barriers --tile-gpu-lower-protocol | FileCheck %s

#plan = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 65536>
!ring = !tile_gpu.ring<<tensor<4xf32>, offsets [4, 8]>>

// The first wait and the last release act for both.
// CHECK-LABEL: @together
// CHECK: tile_gpu.roles
// CHECK-NOT: mbarrier
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-NOT: mbarrier
// CHECK: nvvm.mbarrier.arrive
// CHECK-NOT: mbarrier
// CHECK: }, {
tile.entry @together(%flag: i1) attributes {tile_gpu.resources = #plan} {
  %a = tile_gpu.ring tma 2 : !ring
  %b = tile_gpu.ring tma 2 : !ring
  tile_gpu.roles warps [4, 1] {
    %held_a = tile_gpu.ring_wait %a : !ring
    %held_b = tile_gpu.ring_wait %b : !ring
    tile_gpu.ring_release %a keep 0 : !ring
    tile_gpu.ring_release %b keep 0 : !ring
  }, {
    %empty_a, %full_a = tile_gpu.ring_acquire %a : !ring
    tile_gpu.ring_commit %a : !ring
    %empty_b, %full_b = tile_gpu.ring_acquire %b : !ring
    tile_gpu.ring_commit %b : !ring
  }
  tile.return
}

// A long ring can afford to be given back late.
// CHECK-LABEL: @stages_to_spare
// CHECK: tile_gpu.roles
// CHECK-NOT: mbarrier
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-NOT: mbarrier
// CHECK: nvvm.mbarrier.arrive
// CHECK-NOT: mbarrier
// CHECK: }, {
tile.entry @stages_to_spare(%flag: i1) attributes {tile_gpu.resources = #plan} {
  %a = tile_gpu.ring tma 4 : !ring
  %b = tile_gpu.ring tma 4 : !ring
  tile_gpu.roles warps [4, 1] {
    %held_a = tile_gpu.ring_wait %a : !ring
    tile_gpu.ring_release %a keep 0 : !ring
    %held_b = tile_gpu.ring_wait %b : !ring
    tile_gpu.ring_release %b keep 0 : !ring
  }, {
    %empty_a, %full_a = tile_gpu.ring_acquire %a : !ring
    tile_gpu.ring_commit %a : !ring
    %empty_b, %full_b = tile_gpu.ring_acquire %b : !ring
    tile_gpu.ring_commit %b : !ring
  }
  tile.return
}

// A short one cannot.
// CHECK-LABEL: @short
// CHECK: tile_gpu.roles
// CHECK-NOT: mbarrier
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-NOT: mbarrier
// CHECK: nvvm.mbarrier.arrive
// CHECK-NOT: mbarrier
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-NOT: mbarrier
// CHECK: nvvm.mbarrier.arrive
// CHECK-NOT: mbarrier
// CHECK: }, {
tile.entry @short(%flag: i1) attributes {tile_gpu.resources = #plan} {
  %a = tile_gpu.ring tma 2 : !ring
  %b = tile_gpu.ring tma 2 : !ring
  tile_gpu.roles warps [4, 1] {
    %held_a = tile_gpu.ring_wait %a : !ring
    tile_gpu.ring_release %a keep 0 : !ring
    %held_b = tile_gpu.ring_wait %b : !ring
    tile_gpu.ring_release %b keep 0 : !ring
  }, {
    %empty_a, %full_a = tile_gpu.ring_acquire %a : !ring
    tile_gpu.ring_commit %a : !ring
    %empty_b, %full_b = tile_gpu.ring_acquire %b : !ring
    tile_gpu.ring_commit %b : !ring
  }
  tile.return
}

// One ring moves in a region that the other does not enter.
// CHECK-LABEL: @branch
// CHECK: tile_gpu.roles
// CHECK-NOT: mbarrier
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-NOT: mbarrier
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-NOT: mbarrier
// CHECK: nvvm.mbarrier.arrive
// CHECK-NOT: mbarrier
// CHECK: nvvm.mbarrier.arrive
// CHECK-NOT: mbarrier
// CHECK: }, {
tile.entry @branch(%flag: i1) attributes {tile_gpu.resources = #plan} {
  %a = tile_gpu.ring tma 4 : !ring
  %b = tile_gpu.ring tma 4 : !ring
  tile_gpu.roles warps [4, 1] {
    %held_a = tile_gpu.ring_wait %a : !ring
    scf.if %flag {
      %held_b = tile_gpu.ring_wait %b : !ring
      tile_gpu.ring_release %b keep 0 : !ring
    }
    tile_gpu.ring_release %a keep 0 : !ring
  }, {
    %empty_a, %full_a = tile_gpu.ring_acquire %a : !ring
    tile_gpu.ring_commit %a : !ring
    %empty_b, %full_b = tile_gpu.ring_acquire %b : !ring
    tile_gpu.ring_commit %b : !ring
  }
  tile.return
}

// RUN: tile-opt %s --tile-set-target --tile-gpu-lower-protocol | FileCheck %s

!array = !tile.tensor_view<8x4xf32, strides=[0, 1]>
!map = !tile_gpu.tensor_map<axes [1, 0], box [4, 8], swizzle 0>
!ring = !tile_gpu.ring<<tensor<4xf32>, offsets [4, 8]>>
#place = #tile_gpu.allocation<offset = 0, bytes = 32>
#plan = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 0>

// CHECK-LABEL: @waits
tile.entry @waits(%base: !tile.ptr<f32>, %n: i32) attributes {tile_gpu.synchronized, tile_gpu.resources = #plan} {
  %ring = tile_gpu.ring tma 2 {tile_gpu.allocation = #place, tile_gpu.barriers = #place} : !ring
  // CHECK: tile_gpu.roles
  tile_gpu.roles warps [4, 1] {
    // CHECK: nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.global>}
    // CHECK: nvvm.cp.async.bulk.wait_group 0{{$}}
    // CHECK-NEXT: }
    // CHECK-NEXT: tile_gpu.barrier
    tile_gpu.tma_store_wait {proxy_fence}
    %held = tile_gpu.ring_wait %ring : !ring
    tile_gpu.ring_release %ring keep 0 : !ring
  }, {
    %array = tile.make_tensor_view %base : !array
    %map = tile_gpu.tensor_maps %array : (!array) -> !map
    // The loop carries the descriptor's stride. Before a new one, both stages have landed.
    // CHECK: scf.for %[[STRIDE:[^ ]*]] = {{.*}} iter_args(%[[OLD:[^ ]*]] =
    // CHECK: %[[CHANGES:.*]] = arith.cmpi ne, %[[STRIDE]], %[[OLD]]
    // CHECK: scf.if %[[CHANGES]]
    // CHECK-COUNT-2: tile_nvvm.mbarrier_wait
    // CHECK-NOT: tile_nvvm.mbarrier_wait
    // CHECK: tile_gpu.restride {{.*}} -> ()
    // CHECK-NEXT: }
    // CHECK: scf.yield %[[STRIDE]]
    scf.for %i = %n to %n step %n : i32 {
      tile_gpu.restride %map, %i {axes = array<i64: 1>} : (!map, i32) -> ()
      %empty, %full = tile_gpu.ring_acquire %ring : !ring
      tile_gpu.ring_commit %ring : !ring
    }
  }
  tile.return
}

// RUN: tile-opt %s --tile-set-target --tile-gpu-assign-layouts --tile-gpu-allocate-shared --tile-gpu-insert-barriers \
// RUN:   --tile-gpu-lower-protocol --cse | FileCheck %s

// The wait for the other block to start comes once, and as late as it can.
// CHECK-LABEL: @in_a_loop
// CHECK-COUNT-2: nvvm.mbarrier.init
// CHECK: nvvm.cluster.arrive.relaxed
// CHECK: tile.load_ptr_tko
// CHECK: nvvm.cluster.wait
// CHECK: scf.for {{.*}} iter_args({{.*}}, %[[ROUND:.*]] = %c0
// CHECK-NEXT: tile_gpu.barrier
// CHECK: arith.remui %[[ROUND]], %c2
// CHECK: nvvm.mbarrier.arrive.expect_tx %[[FULL:.*]], %c8
// CHECK: tile_gpu.send
// CHECK: tile_nvvm.mbarrier_wait
// CHECK-COUNT-2: tile_gpu.load_shared
tile.entry @in_a_loop(%base: !tile.ptr<i32>, %n: i32) attributes {tile_gpu.spread = 2, tile_gpu.resources = #tile_gpu.resources<
    warps = 1, copy_warps = 0, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 1024, cluster = 2>} {
  %x, %read = tile.load_ptr_tko weak %base : !tile.ptr<i32>
  %first = tile.reshape %x : i32 -> tensor<1xi32>
  %last = scf.for %i = %x to %n step %n iter_args(%own = %first) -> tensor<1xi32> : i32 {
    %all:2 = tile_gpu.all_gather %own : (tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>)
    %sum = arith.addi %all#0, %all#1 : tensor<1xi32>
    scf.yield %sum : tensor<1xi32>
  }
  tile.print_tko "%d"(%last : tensor<1xi32>)
  tile.return
}

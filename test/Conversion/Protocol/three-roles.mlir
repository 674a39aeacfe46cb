// One role fills a ring, and two others read it: one sums its tiles, and the other counts them.
// RUN: tile-opt %s --tile-set-target --tile-gpu-assign-layouts --tile-gpu-allocate-shared --tile-gpu-insert-barriers \
// RUN:   --tile-gpu-lower-protocol --cse -o %t
// RUN: FileCheck %s < %t
// RUN: tile-run %t --device=sim --grid=1 -- zeros:128xi32 5 | FileCheck %s --check-prefix=OUTPUT
// OUTPUT-DAG: first 0 5
// OUTPUT-DAG: second 0 5

!ptr = !tile.ptr<i32>
!tile = tensor<128xi32>
!buffer = !tile_gpu.buffer<!tile, offsets [4, 8, 16, 32, 64, 128, 256]>
!ring = !tile_gpu.ring<!buffer>

// Each thread of the producer arrives at `full`, and each warp of both consumers at `empty`.
// CHECK-DAG: %[[FILLERS:.*]] = arith.constant 32 : i32
// CHECK-DAG: %[[READERS:.*]] = arith.constant 6 : i32
// CHECK: nvvm.mbarrier.init %{{.*}}, %[[FILLERS]]
// CHECK: nvvm.mbarrier.init %{{.*}}, %[[READERS]]
// CHECK: tile_gpu.roles warps [4, 2, 1]
// CHECK: nvvm.barrier.arrive
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %{{.*}}, %{{.*}} = %{{.*}}, %[[SLOT:.*]] = %{{.*}}, %[[PHASE:.*]] = %{{.*}})
// CHECK: %[[FULL:.*]] = tile_gpu.shared_at {{[0-9]+}} + %[[SLOT]] * 8 : !llvm.ptr<3>
// CHECK: tile_nvvm.mbarrier_wait %[[FULL]], %[[PHASE]]
// CHECK: tile_gpu.shared_at 0 + %[[SLOT]] * 512
// CHECK: nvvm.mbarrier.arrive
// CHECK: }, {
// CHECK: }, {
// CHECK: tile_nvvm.mbarrier_wait
// CHECK: tile_gpu.async_copy
// CHECK: nvvm.cp.async.mbarrier.arrive
// CHECK: nvvm.cp.async.wait.group 0
// CHECK-NOT: tile_gpu.ring
tile.entry @three(%base: !ptr, %n: i32) attributes {
    tile_gpu.resources = #tile_gpu.resources<warps = 4, copy_warps = 1, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 65536>} {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %ring = tile_gpu.ring cp_async 2 : !ring
  tile_gpu.roles warps [4, 2, 1] {
    %all:2 = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %c0, %count = %c0) -> (i32, i32) : i32 {
      %held = tile_gpu.ring_wait %ring : !ring
      %x = tile_gpu.load_shared %held : (!buffer) -> !tile
      %part = tile.reduce %x dim = 0 identities = [0 : i32] : !tile -> i32 {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        tile.yield %c : i32
      }
      tile_gpu.ring_release %ring keep 0 : !ring
      %next = arith.addi %sum, %part : i32
      %more = arith.addi %count, %c1 : i32
      scf.yield %next, %more : i32, i32
    }
    tile.print_tko "first %d %d\n"(%all#0, %all#1 : i32, i32)
  }, {
    %count = scf.for %i = %c0 to %n step %c1 iter_args(%seen = %c0) -> (i32) : i32 {
      %held = tile_gpu.ring_wait %ring : !ring
      tile_gpu.ring_release %ring keep 0 : !ring
      %more = arith.addi %seen, %c1 : i32
      scf.yield %more : i32
    }
    tile.print_tko "second %d %d\n"(%c0, %count : i32, i32)
  }, {
    %aligned = tile.assume div_by<16>, %base : !ptr
    %bases = tile.broadcast %aligned : !ptr -> tensor<128x!ptr>
    %steps = tile.iota : !tile
    %pointers = tile.offset %bases, %steps : tensor<128x!ptr>, !tile
    scf.for %i = %c0 to %n step %c1 : i32 {
      %empty, %full = tile_gpu.ring_acquire %ring : !ring
      tile_gpu.async_copy %empty, %pointers : (!buffer, tensor<128x!ptr>) -> ()
      tile_gpu.ring_commit %ring : !ring
    }
  }
  tile.return
}

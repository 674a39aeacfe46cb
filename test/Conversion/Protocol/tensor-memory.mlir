// RUN: tile-opt %s --tile-set-target=arch=sm_100 --tile-gpu-assign-layouts --tile-gpu-allocate-shared \
// RUN:   --tile-gpu-insert-barriers --tile-gpu-lower-protocol -o %t
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --convert-tile-gpu-to-nvvm | FileCheck %s --check-prefix=NVVM
// RUN: tile-run %t --device=sim --grid=1 | FileCheck %s --check-prefix=OUTPUT
// OUTPUT: 96

// Each row has a lane of 2048 bytes, and 64 rows skip the second half of each quarter.
!sums = !tile_gpu.buffer<tensor<64x16xf32>, offsets [4, 8, 16, 32, 2048, 4096, 8192, 16384, 65536, 131072], tmem>
!lhs = !tile_gpu.buffer<tensor<64x16xf16>, offsets [2, 4, 8, 16, 2048, 4096, 8192, 16384, 65536, 131072], tmem>
!rhs = !tile_gpu.buffer<tensor<16x16xf16>, offsets [2, 4, 8, 16, 32, 64, 144, 256]>

// An SM has columns for 16 such blocks, so 17 must not fit in its shared memory.
// CHECK: tile_gpu.allocation<offset = 0, bytes = 13312>
// CHECK: %[[BASE:.*]] = tile_gpu.tmem_alloc 32
// CHECK: tile_gpu.roles
// CHECK: tile_gpu.tmem_store
// CHECK-NEXT: nvvm.tcgen05.fence <before>
// CHECK: tile_nvvm.mbarrier_wait
// CHECK: nvvm.tcgen05.fence <after>
// CHECK: tile_gpu.tmem_load
// CHECK: tile_gpu.tmem_free %[[BASE]], 32
// CHECK-NEXT: }, {
// CHECK: tile_gpu.tcgen05_mma
// CHECK-COUNT-3: nvvm.tcgen05.commit

// NVVM: nvvm.tcgen05.alloc
// NVVM: nvvm.tcgen05.relinquish_alloc_permit
// NVVM: nvvm.tcgen05.st {{.*}}shape_16x128b{{.*}} : vector<4xi32>
// NVVM: nvvm.tcgen05.wait <store>
// NVVM: nvvm.tcgen05.ld {{.*}}shape_16x256b{{.*}} : vector<8xi32>
// NVVM: nvvm.tcgen05.wait <load>
// NVVM: nvvm.tcgen05.dealloc
// NVVM: nvvm.elect.sync
// NVVM: nvvm.tcgen05.mma
tile.entry @product() attributes {
    tile_gpu.resources = #tile_gpu.resources<warps = 4, copy_warps = 0, registers = 64, compute_registers = 64, copy_registers = 0, shared_budget = 65536>} {
  %c = tile_gpu.ring mma 1 {tile_gpu.columns = #tile_gpu.allocation<offset = 0, bytes = 16>} : !tile_gpu.ring<!sums>
  %a = tile_gpu.ring threads 1 {tile_gpu.columns = #tile_gpu.allocation<offset = 16, bytes = 8>} : !tile_gpu.ring<!lhs>
  %b = tile_gpu.ring threads 1 : !tile_gpu.ring<!rhs>
  %base = tile_gpu.tmem_alloc 32
  tile_gpu.roles warps [4, 1] {
    %twos = arith.constant dense<2.0> : tensor<64x16xf16>
    %threes = arith.constant dense<3.0> : tensor<16x16xf16>
    %lhs, %0 = tile_gpu.ring_acquire %a : !tile_gpu.ring<!lhs>
    tile_gpu.tmem_store %twos, %lhs : (tensor<64x16xf16>, !lhs) -> ()
    tile_gpu.ring_commit %a : !tile_gpu.ring<!lhs>
    %rhs, %1 = tile_gpu.ring_acquire %b : !tile_gpu.ring<!rhs>
    tile_gpu.store_shared %threes, %rhs : (tensor<16x16xf16>, !rhs) -> ()
    tile_gpu.ring_commit %b : !tile_gpu.ring<!rhs>
    %sums = tile_gpu.ring_wait %c : !tile_gpu.ring<!sums>
    %tile = tile_gpu.tmem_load %sums : (!sums) -> tensor<64x16xf32>
    tile_gpu.ring_release %c keep 0 : !tile_gpu.ring<!sums>
    tile.print_tko "%f"(%tile : tensor<64x16xf32>)
  }, {
    %false = arith.constant false
    %sums, %0 = tile_gpu.ring_acquire %c : !tile_gpu.ring<!sums>
    %lhs = tile_gpu.ring_wait %a : !tile_gpu.ring<!lhs>
    %rhs = tile_gpu.ring_wait %b : !tile_gpu.ring<!rhs>
    tile_gpu.tcgen05_mma %lhs, %rhs, %sums, %false : (!lhs, !rhs, !sums, i1) -> ()
    tile_gpu.ring_release %a keep 0 : !tile_gpu.ring<!lhs>
    tile_gpu.ring_release %b keep 0 : !tile_gpu.ring<!rhs>
    tile_gpu.ring_commit %c : !tile_gpu.ring<!sums>
  }
  tile.return
}

// RUN: tile-opt %s --tile-set-target=arch=sm_100 --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize \
// RUN:   --tile-gpu-add-issuing-roles --tile-gpu-add-issuing-roles | FileCheck %s

!array = !tile.tensor_view<128x1024xf16, strides=[1024, 1]>
!tiles = !tile.partition_view<128x128, !array>
!tile = tensor<128x128xf16>
!sum = tensor<128x128xf32>
#schedule = #tile_gpu.schedule<warps = 4, tcgen05 = true>

// The computing role leaves the loop to the issuer, and reads the sum if there was a trip.
// CHECK-LABEL: @accumulates
// CHECK: %[[LOADS:.*]] = tile_gpu.ring tma
// CHECK: %[[SUMS:.*]] = tile_gpu.ring mma 1 {tile_gpu.columns = #tile_gpu.allocation<offset = 0, bytes = 128>}
// CHECK: tile_gpu.tmem_alloc 128
// CHECK: tile_gpu.roles warps [4, 1, 1]
// CHECK-NOT: scf.for
// CHECK: %[[FULL:.*]] = tile_gpu.ring_wait %[[SUMS]]
// CHECK-NEXT: scf.if
// CHECK-NEXT: tile_gpu.tmem_load %[[FULL]]
// CHECK: tile_gpu.ring_release %[[SUMS]]
// CHECK: tile_gpu.tma_load
// CHECK: }, {
// CHECK: %[[ACC:.*]], %{{.*}} = tile_gpu.ring_acquire %[[SUMS]]
// CHECK: scf.for {{.*}} iter_args(%[[ADDS:.*]] = %false
// CHECK-NEXT: tile_gpu.ring_wait %[[LOADS]]
// CHECK: tile_gpu.tcgen05_mma %{{.*}}, %{{.*}}, %[[ACC]], %[[ADDS]]
// CHECK-NEXT: tile_gpu.ring_release %[[LOADS]]
// CHECK-NEXT: scf.yield %true
// CHECK: tile_gpu.ring_commit %[[SUMS]]
// EXAMPLE: --tile-set-target=arch=sm_100 --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-add-issuing-roles
tile.entry @accumulates(%base: !tile.ptr<f16>, %steps: i32) attributes {tile_gpu.schedule = #schedule} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    %next = tile.mmaf %a, %a, %acc : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%0 : !sum)
  tile.return
}

// A write in the loop may be ordered after the load, so the computing role still waits for that.
// CHECK-LABEL: @writes_meanwhile
// CHECK: %[[LOADS:.*]] = tile_gpu.ring tma
// CHECK: tile_gpu.roles
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.ring_wait %[[LOADS]]
// CHECK: tile.store_ptr_tko
tile.entry @writes_meanwhile(%base: !tile.ptr<f16>, %steps: i32) attributes {tile_gpu.schedule = #schedule} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %ones = arith.constant dense<1.0> : !tile
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    tile.store_view_tko weak %ones, %tiles[%c0, %i] token = %t optimization_hints = {allow_tma = false} : !tile, !tiles[i32, i32]
    %next = tile.mmaf %a, %a, %acc : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%0 : !sum)
  tile.return
}

// The scores get two stages and an issuer of their own. The weights go through tensor memory, and
// the rescaled sum stays there from one iteration to the next.
// CHECK-LABEL: @chained
// CHECK-DAG: %[[SCORES:.*]] = tile_gpu.ring mma 2
// CHECK-DAG: %[[SUM:.*]] = tile_gpu.ring threads 1 {{.*}}bytes = 128
// CHECK-DAG: %[[WEIGHTS:.*]] = tile_gpu.ring threads 2 {{.*}}bytes = 128
// CHECK: tile_gpu.roles warps [4, 1, 1, 1]
// CHECK: tile_gpu.ring_acquire %[[SUM]]
// CHECK-NEXT: tile_gpu.tmem_store
// CHECK-NEXT: scf.for
// CHECK-NOT: iter_args
// CHECK: tile_gpu.ring_wait %[[SCORES]]
// CHECK: arith.truncf
// CHECK-NEXT: tile_gpu.ring_acquire %[[WEIGHTS]]
// CHECK-NEXT: tile_gpu.tmem_store
// CHECK-NEXT: tile_gpu.ring_commit %[[WEIGHTS]]
// CHECK-NEXT: tile_gpu.ring_acquire %[[SUM]]
// CHECK-NEXT: tile_gpu.tmem_load
// CHECK-NEXT: arith.addf
// CHECK: tile_gpu.ring_commit %[[SUM]]
// CHECK: tile_gpu.ring_acquire %[[SUM]]
// CHECK-NEXT: tile_gpu.tmem_load
// CHECK-NEXT: tile.print_tko
tile.entry @chained(%base: !tile.ptr<f16>, %steps: i32) attributes {tile_gpu.schedule = #schedule} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    %scores = tile.mmaf %a, %a, %zeros : !tile, !tile, !sum
    %weights = arith.truncf %scores : !sum to !tile
    %twice = arith.addf %acc, %acc : !sum
    %next = tile.mmaf %weights, %a, %twice : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%0 : !sum)
  tile.return
}

// Sums that are never held together share their columns, in a kernel that had no roles.
// CHECK-LABEL: @in_turn
// CHECK: tile_gpu.ring mma 2
// CHECK-NOT: tile_gpu.ring mma
// CHECK: tile_gpu.roles warps [4, 1]
tile.entry @in_turn() attributes {tile_gpu.schedule = #schedule} {
  %zeros = arith.constant dense<0.0> : !sum
  %ones = arith.constant dense<1.0> : !tile
  %0 = tile.mmaf %ones, %ones, %zeros : !tile, !tile, !sum
  %1 = arith.truncf %0 : !sum to !tile
  %2 = tile.mmaf %1, %ones, %zeros : !tile, !tile, !sum
  tile.print_tko "%f"(%2 : !sum)
  tile.return
}

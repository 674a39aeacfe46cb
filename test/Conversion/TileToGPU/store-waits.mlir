// RUN: tile-opt %s --tile-gpu-lower-views | FileCheck %s --implicit-check-not=tma_store_wait
// RUN: tile-opt %s --tile-gpu-lower-views --tile-gpu-lower-views | FileCheck %s --implicit-check-not=tma_store_wait

!ptr = !tile.ptr<f32>
!tile = tensor<32xf32>
!array = !tile.tensor_view<1024xf32, strides=[1]>
!tiles = !tile.partition_view<32, !array>
!overlapping = !tile.strided_view<32, !array, steps=[16]>
#tma = #tile_gpu.bulk_store<inner_axis = 0>

// CHECK-LABEL: @with_threads
// CHECK: tile.load_ptr_tko
// CHECK: tile_gpu.tma_store_wait{{$}}
// CHECK-NEXT: tile.store_view_tko
// CHECK: tile_gpu.tma_store_wait{{$}}
// CHECK: tile.store_ptr_tko
// CHECK: tile_gpu.tma_store_wait {proxy_fence}
// CHECK-NEXT: tile.store_view_tko
tile.entry @with_threads(%base: !ptr, %n: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%n] : !tiles[i32] -> !tile
  %t1 = tile.store_view_tko weak %x, %tiles[%n] token = %t0 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t2 = tile.store_view_tko weak %x, %tiles[%n] token = %t1 : !tile, !tiles[i32]
  %t3 = tile.store_view_tko weak %x, %tiles[%n] token = %t2 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  tile.return
}

// The third store is apart from the second, but not from the first.
// CHECK-LABEL: @neighbours
// CHECK-COUNT-2: tile.store_view_tko
// CHECK: tile_gpu.tma_store_wait{{$}}
// CHECK-NEXT: tile.store_view_tko
tile.entry @neighbours(%base: !ptr, %n: i32) {
  %x = arith.constant dense<0.0> : !tile
  %one = arith.constant 1 : i32
  %next = arith.addi %n, %one : i32
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %t0 = tile.store_view_tko weak %x, %tiles[%n] {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t1 = tile.store_view_tko weak %x, %tiles[%next] token = %t0 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t2 = tile.store_view_tko weak %x, %tiles[%n] token = %t1 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  tile.return
}

// CHECK-LABEL: @loops
tile.entry @loops(%base: !ptr, %n: i32) {
  %x = arith.constant dense<0.0> : !tile
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %overlapping = tile.make_strided_view %array : !overlapping
  %start = tile.make_token
  // Each step has its own tile.
  // CHECK: scf.for
  %first = scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %u = tile.store_view_tko weak %x, %tiles[%i] token = %t {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
    scf.yield %u : !tile.token
  }
  // One wait puts all of these after the first loop.
  // CHECK: tile_gpu.tma_store_wait
  // CHECK-NEXT: scf.for
  scf.for %i = %n to %n step %n iter_args(%t = %first) -> !tile.token : i32 {
    %u = tile.atomic_red_view_tko relaxed device addf %x, %tiles[%i] token = %t {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
    scf.yield %u : !tile.token
  }
  // CHECK: tile_gpu.tma_store_wait
  // CHECK: scf.for
  // CHECK: scf.if
  // CHECK-NEXT: tile_gpu.tma_store_wait
  scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %u = tile.store_view_tko weak %x, %tiles[%n] token = %t {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
    scf.yield %u : !tile.token
  }
  // CHECK: tile_gpu.tma_store_wait
  // CHECK: scf.for
  // CHECK: scf.if
  // CHECK-NEXT: tile_gpu.tma_store_wait
  scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %u = tile.store_view_tko weak %x, %overlapping[%i] token = %t {tile_gpu.bulk_store = #tma} : !tile, !overlapping[i32]
    scf.yield %u : !tile.token
  }
  tile.return
}

// Neighbours overlap here, as each row is half of the one before.
!windows = !tile.tensor_view<64x32xf32, strides=[16, 1]>
!rows = !tile.partition_view<1x32, !windows>
// CHECK-LABEL: @overlapping_rows
// CHECK: tile_gpu.tma_store_wait
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NEXT: tile_gpu.tma_store_wait
tile.entry @overlapping_rows(%base: !ptr, %n: i32) {
  %x = arith.constant dense<0.0> : tensor<1x32xf32>
  %array = tile.make_tensor_view %base : !windows
  %rows = tile.make_partition_view %array : !rows
  %start = tile.make_token
  scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %u = tile.store_view_tko weak %x, %rows[%i, %n] token = %t {tile_gpu.bulk_store = #tile_gpu.bulk_store<inner_axis = 1>} : tensor<1x32xf32>, !rows[i32, i32]
    scf.yield %u : !tile.token
  }
  tile.return
}

// The first wait is always made, and the next store is tested against the one that it let go.
// CHECK-LABEL: @tested_at_run_time
// CHECK: tile_gpu.tma_store_wait
// CHECK-NOT: scf.if
// CHECK: tile.store_view_tko
// CHECK-COUNT-2: arith.cmpi ult
// CHECK: scf.if
// CHECK-NEXT: tile_gpu.tma_store_wait
// CHECK-NEXT: }
// CHECK-NEXT: tile.store_view_tko
tile.entry @tested_at_run_time(%base: !ptr, %other_base: !ptr, %n: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %other_array = tile.make_tensor_view %other_base : !array
  %others = tile.make_partition_view %other_array : !tiles
  %x = arith.constant dense<0.0> : !tile
  %t0 = tile.store_view_tko weak %x, %tiles[%n] {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t1 = tile.store_view_tko weak %x, %others[%n] token = %t0 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t2 = tile.store_view_tko weak %x, %tiles[%n] token = %t1 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  tile.return
}

// The last store is apart from the third, and counts on that one's wait for the second.
// CHECK-LABEL: @relied_on
// CHECK-NOT: scf.if
// CHECK: tile_gpu.tma_store_wait
// CHECK-NOT: scf.if
// CHECK: tile_gpu.tma_store_wait
// CHECK-COUNT-2: tile.store_view_tko
tile.entry @relied_on(%base: !ptr, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x = arith.constant dense<0.0> : !tile
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t0 = tile.store_view_tko weak %x, %tiles[%m] {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t1 = tile.store_view_tko weak %x, %tiles[%n] token = %t0 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t2 = tile.store_view_tko weak %x, %tiles[%zero] token = %t1 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  %t3 = tile.store_view_tko weak %x, %tiles[%one] token = %t2 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  tile.return
}

// The loop carries a range of addresses for each array. A load costs only a barrier.
// CHECK-LABEL: @tested_across_steps
// CHECK: tile_gpu.tma_store_wait
// CHECK: scf.for {{.*}} -> (i64, i64, i64, i64)
// CHECK-NOT: tile_gpu.barrier
// CHECK: scf.if
// CHECK-NEXT: tile_gpu.tma_store_wait
// CHECK: tile_gpu.barrier
// CHECK: scf.if
// CHECK-NEXT: tile_gpu.tma_store_wait
// CHECK-COUNT-2: arith.minui
tile.entry @tested_across_steps(%base: !ptr, %other_base: !ptr, %n: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %other_array = tile.make_tensor_view %other_base : !array
  %others = tile.make_partition_view %other_array : !tiles
  %zeros = arith.constant dense<0.0> : !tile
  %start = tile.make_token
  scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %u = tile.store_view_tko weak %zeros, %tiles[%i] token = %t {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
    %x, %read = tile.load_view_tko weak %others[%i] : !tiles[i32] -> !tile
    %both = tile.join_tokens %u, %read
    %v = tile.store_view_tko weak %x, %others[%i] token = %both {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
    scf.yield %v : !tile.token
  }
  tile.return
}

// What threads write in the loop takes a fence in each step.
// CHECK-LABEL: @not_tested_after_threads
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.tma_store_wait {proxy_fence}
// CHECK-NEXT: tile.store_view_tko
// CHECK: tile_gpu.tma_store_wait{{$}}
tile.entry @not_tested_after_threads(%base: !ptr, %n: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x = arith.constant dense<0.0> : !tile
  %start = tile.make_token
  scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %u = tile.store_view_tko weak %x, %tiles[%i] token = %t {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
    %v = tile.store_view_tko weak %x, %tiles[%n] token = %u : !tile, !tiles[i32]
    scf.yield %v : !tile.token
  }
  tile.return
}

// The wait for the ring is enough, if the store stays behind it.
// CHECK-LABEL: @after_a_ring
// CHECK: tile.store_view_tko {{.*}}follows_ring = true
tile.entry @after_a_ring(%pointer: !ptr, %n: i32) {
  %base = tile.assume div_by<16>, %pointer : !ptr
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%n] {tile_gpu.stream = #tile_gpu.stream<engine = tma, ring = 0, stages = 1, inner_axis = 0>} : !tiles[i32] -> !tile
  %t1 = tile.store_view_tko weak %x, %tiles[%n] token = %t0 {tile_gpu.bulk_store = #tma} : !tile, !tiles[i32]
  tile.return
}

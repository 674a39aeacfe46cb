// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --tile-gpu-lower-views \
// RUN:   --tile-gpu-assign-layouts --tile-gpu-pipeline --remarks-filter=tile-gpu-pipeline -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --tile-gpu-pipeline | diff - %t
// RUN: tile-translate --tile-to-ptx %s | grep prefetch.global.L2
// RUN: tile-translate --tile-to-ptx --arch=sm_80 %s -o %t.ptx

!array = !tile.tensor_view<65536xf32, strides=[1]>
!tiles = !tile.partition_view<1024, !array>
!tile = tensor<1024xf32>

// CHECK-LABEL: @ahead
// CHECK: %[[FIRST:.*]]:2 = scf.if
// CHECK: tile.load_ptr_tko
// CHECK: scf.for %[[I:.*]] = {{.*}} iter_args(%[[TILE:.*]] = %[[FIRST]]#0, %[[TOKEN:.*]] = %[[FIRST]]#1)
// CHECK: %[[RUNS:.*]] = arith.cmpi ugt
// CHECK: %[[NEXT_I:.*]] = arith.addi %[[I]]
// CHECK: %[[NEXT:.*]]:2 = scf.if %[[RUNS]]
// CHECK: arith.extui %[[NEXT_I]]
// CHECK: tile.load_ptr_tko
// CHECK: tile.store_ptr_tko weak %{{.*}}, %[[TILE]] {{.*}}token = %[[TOKEN]]
// CHECK-NEXT: scf.yield %[[NEXT]]#0, %[[NEXT]]#1
tile.entry @ahead(%base: !tile.ptr<f32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  scf.for %i = %start to %stop step %step : i32 {
    // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}the load is made an iteration ahead
    %x, %read = tile.load_view_tko weak %tiles[%i] : !tiles[i32] -> !tile
    %written = tile.store_view_tko weak %x, %tiles[%i] token = %read : !tile, !tiles[i32]
  }
  tile.return
}

!few = !tile.partition_view<128, !array>

// CHECK-LABEL: @in_batches
// CHECK: %[[FRONT:.*]] = scf.for unsigned
// CHECK-COUNT-8: tile.load_ptr_tko
// CHECK-COUNT-8: arith.addf
// CHECK: scf.for {{.*}} = %[[FRONT]],
// CHECK: tile.load_ptr_tko
tile.entry @in_batches(%base: !tile.ptr<f32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !few
  %zeros = arith.constant dense<0.0> : tensor<128xf32>
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}the loads of 8 iterations are made at once
  %sum = scf.for %i = %start to %stop step %step iter_args(%acc = %zeros) -> tensor<128xf32> : i32 {
    %x, %read = tile.load_view_tko weak %tiles[%i] : !few[i32] -> tensor<128xf32>
    %next = arith.addf %acc, %x : tensor<128xf32>
    scf.yield %next : tensor<128xf32>
  }
  tile.print_tko "%f"(%sum : tensor<128xf32>)
  tile.return
}

// The rows that a batch's indices pick are loaded with them.
// CHECK-LABEL: @gathers_in_batches
// CHECK: scf.for unsigned
// CHECK-NOT: arith.addf
// CHECK-COUNT-16: tile.load_ptr_tko
// CHECK-COUNT-8: arith.addf
tile.entry @gathers_in_batches(%base: !tile.ptr<f32>, %table: !tile.ptr<i32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !few
  %zeros = arith.constant dense<0.0> : tensor<128xf32>
  %sum = scf.for %i = %start to %stop step %step iter_args(%acc = %zeros) -> tensor<128xf32> : i32 {
    %entry = tile.offset %table, %i : !tile.ptr<i32>, i32
    %row, %listed = tile.load_ptr_tko weak %entry : !tile.ptr<i32>
    %x, %read = tile.load_view_tko weak %tiles[%row] : !few[i32] -> tensor<128xf32>
    %next = arith.addf %acc, %x : tensor<128xf32>
    scf.yield %next : tensor<128xf32>
  }
  tile.print_tko "%f"(%sum : tensor<128xf32>)
  tile.return
}

// CHECK-LABEL: @gathers_by_what_is_carried
// CHECK-NOT: scf.for unsigned
tile.entry @gathers_by_what_is_carried(%table: !tile.ptr<i32>, %start: i32, %stop: i32, %step: i32) {
  %last = scf.for %i = %start to %stop step %step iter_args(%at = %start) -> i32 : i32 {
    %entry = tile.offset %table, %i : !tile.ptr<i32>, i32
    %skip, %t0 = tile.load_ptr_tko weak %entry : !tile.ptr<i32>
    %place = arith.addi %at, %skip : i32
    %link = tile.offset %table, %place : !tile.ptr<i32>, i32
    %next, %t1 = tile.load_ptr_tko weak %link : !tile.ptr<i32>
    scf.yield %next : i32
  }
  tile.print_tko "%d"(%last : i32)
  tile.return
}

// CHECK-LABEL: @after_a_store
// CHECK-NOT: scf.if
tile.entry @after_a_store(%base: !tile.ptr<f32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %root = tile.make_token
  %last = scf.for %i = %start to %stop step %step iter_args(%token = %root) -> !tile.token : i32 {
    %x, %read = tile.load_view_tko weak %tiles[%i] token = %token : !tiles[i32] -> !tile
    %written = tile.store_view_tko weak %x, %tiles[%stop] token = %read : !tile, !tiles[i32]
    scf.yield %written : !tile.token
  }
  tile.return
}

!wide = !tile.partition_view<8192, !array>

// CHECK-LABEL: @too_large
// CHECK-NOT: scf.if
tile.entry @too_large(%base: !tile.ptr<f32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !wide
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}each thread would hold 256 more bytes
  scf.for %i = %start to %stop step %step : i32 {
    %x, %read = tile.load_view_tko weak %tiles[%i] : !wide[i32] -> tensor<8192xf32>
    tile.print_tko "%f"(%x : tensor<8192xf32>)
  }
  tile.return
}

// A small load overtakes a store that no token orders it with, and no other.
// CHECK-LABEL: @small_loads
// CHECK: tile.load_ptr_tko weak %arg0
// CHECK-NEXT: tile.load_ptr_tko weak %arg1
// CHECK-NEXT: tile.store_ptr_tko
// CHECK-NEXT: tile.load_ptr_tko weak %arg2
// CHECK-NEXT: tile.assert
// CHECK-NEXT: tile.load_ptr_tko weak %arg1
tile.entry @small_loads(%a: !tile.ptr<i32>, %b: !tile.ptr<i32>, %c: !tile.ptr<i32>, %is_valid: i1) {
  %x, %t0 = tile.load_ptr_tko weak %a : !tile.ptr<i32>
  %written = tile.store_ptr_tko weak %c, %x : !tile.ptr<i32>
  %y, %t1 = tile.load_ptr_tko weak %b : !tile.ptr<i32>
  %z, %t2 = tile.load_ptr_tko weak %c token = %written : !tile.ptr<i32>
  tile.assert %is_valid, "b is null" : i1
  %w, %t3 = tile.load_ptr_tko weak %b : !tile.ptr<i32>
  tile.print_tko "%d %d %d"(%y, %z, %w : i32, i32, i32)
  tile.return
}

// Only a loop that carries a state is taken for a recurrence, whose grid is small.
// CHECK-LABEL: @after_a_write
// CHECK: scf.for
// CHECK: scf.if
// CHECK: tile_gpu.prefetch
// CHECK: tile.load_ptr_tko
// CHECK: scf.for
// CHECK-NOT: tile_gpu.prefetch
// CHECK: tile.return
tile.entry @after_a_write(%base: !tile.ptr<f32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0.0> : !tile
  %first = tile.make_token
  %end:2 = scf.for %i = %start to %stop step %step iter_args(%state = %zeros, %last = %first) -> (!tile, !tile.token) : i32 {
    // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}later tiles are only brought into L2
    %x, %read = tile.load_view_tko weak %tiles[%i] token = %last : !tiles[i32] -> !tile
    %sum = arith.addf %state, %x : !tile
    %written = tile.store_view_tko weak %sum, %tiles[%stop] token = %read : !tile, !tiles[i32]
    scf.yield %sum, %written : !tile, !tile.token
  }
  scf.for %i = %start to %stop step %step iter_args(%last = %end#1) -> !tile.token : i32 {
    %x, %read = tile.load_view_tko weak %tiles[%i] token = %last : !tiles[i32] -> !tile
    %written = tile.store_view_tko weak %x, %tiles[%stop] token = %read : !tile, !tiles[i32]
    scf.yield %written : !tile.token
  }
  tile.return
}

// A running total is no state of a recurrence.
// CHECK-LABEL: @only_a_total
// CHECK-NOT: tile_gpu.prefetch
// CHECK: tile.return
tile.entry @only_a_total(%base: !tile.ptr<f32>, %start: i32, %stop: i32, %step: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0.0> : !tile
  %first = tile.make_token
  %end:2 = scf.for %i = %start to %stop step %step iter_args(%total = %zeros, %last = %first) -> (!tile, !tile.token) : i32 {
    %x, %read = tile.load_view_tko weak %tiles[%i] token = %last : !tiles[i32] -> !tile
    %sum = arith.addf %total, %x : !tile
    %written = tile.store_view_tko weak %x, %tiles[%stop] token = %read : !tile, !tiles[i32]
    scf.yield %sum, %written : !tile, !tile.token
  }
  tile.print_tko "%f"(%end#0 : !tile)
  tile.return
}

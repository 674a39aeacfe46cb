// RUN: tile-opt %s --tile-gpu-insert-barriers -o %t
// RUN: FileCheck %s --implicit-check-not=tile_gpu.barrier < %t
// RUN: tile-opt %t --tile-gpu-insert-barriers | diff - %t

!ptr = !tile.ptr<i32>
!tile = tensor<2xf32>
!buffer = !tile_gpu.buffer<!tile, offsets [4]>
#low = #tile_gpu.allocation<offset = 0, bytes = 16>
#high = #tile_gpu.allocation<offset = 16, bytes = 16>
#all = #tile_gpu.allocation<offset = 0, bytes = 32>

// CHECK-LABEL: @tokens
// CHECK-SAME: tile_gpu.synchronized
tile.entry @tokens(%p: !ptr, %n: i32) attributes {tile_gpu.allocation = #all} {
  // Neither two reads, nor accesses that no token orders.
  // CHECK-COUNT-2: tile.load_ptr_tko
  // CHECK-NEXT: tile.store_ptr_tko
  %a, %t0 = tile.load_ptr_tko weak %p : !ptr
  %b, %t1 = tile.load_ptr_tko weak %p token = %t0 : !ptr
  %t2 = tile.store_ptr_tko weak %p, %n : !ptr
  // CHECK: tile_gpu.barrier
  // CHECK-NEXT: tile.store_ptr_tko
  %t3 = tile.store_ptr_tko weak %p, %n token = %t1 : !ptr
  // That barrier also serves the first store.
  // CHECK-NEXT: tile.load_ptr_tko
  %c, %t4 = tile.load_ptr_tko weak %p token = %t2 : !ptr
  // CHECK-NEXT: tile.join_tokens
  // CHECK-NEXT: tile_gpu.barrier
  %both = tile.join_tokens %t3, %t4
  %d, %t5 = tile.load_ptr_tko weak %p token = %both : !ptr
  tile.return
}

// One thread makes all scalar stores, so only the load needs a barrier.
// CHECK-LABEL: @scalar_stores
// CHECK-NEXT: tile.store_ptr_tko
// CHECK-NEXT: tile.store_ptr_tko
// CHECK-NEXT: tile_gpu.barrier
// EXAMPLE: --tile-gpu-insert-barriers
tile.entry @scalar_stores(%p: !ptr, %n: i32) attributes {tile_gpu.allocation = #all} {
  %first = tile.store_ptr_tko weak %p, %n : !ptr
  %second = tile.store_ptr_tko weak %p, %n token = %first : !ptr
  %x, %t = tile.load_ptr_tko weak %p token = %second : !ptr
  tile.return
}

// CHECK-LABEL: @carried_token
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: tile.store_ptr_tko
// CHECK: }
// CHECK-NEXT: tile_gpu.barrier
tile.entry @carried_token(%p: !ptr, %n: i32) attributes {tile_gpu.allocation = #all} {
  %start = tile.make_token
  %end = scf.for %i = %n to %n step %n iter_args(%last = %start) -> !tile.token : i32 {
    %t = tile.store_ptr_tko relaxed device %p, %i token = %last : !ptr
    scf.yield %t : !tile.token
  }
  %a, %t = tile.load_ptr_tko weak %p token = %end : !ptr
  tile.return
}

// CHECK-LABEL: @barrier_that_may_not_run
// CHECK: scf.if
// CHECK-NEXT: tile_gpu.barrier
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.barrier
// CHECK-NEXT: }
// CHECK-NEXT: tile_gpu.barrier
tile.entry @barrier_that_may_not_run(%p: !ptr, %n: i32, %flag: i1) attributes {tile_gpu.allocation = #all} {
  %stored = tile.store_ptr_tko weak %p, %n : !ptr
  scf.if %flag {
    tile_gpu.barrier
  }
  scf.for %i = %n to %n step %n : i32 {
    tile_gpu.barrier
  }
  %a, %t = tile.load_ptr_tko weak %p token = %stored : !ptr
  tile.return
}

// CHECK-LABEL: @buffers
tile.entry @buffers() attributes {tile_gpu.allocation = #all} {
  %ones = arith.constant dense<1.0> : !tile
  // CHECK-COUNT-2: tile_gpu.stage
  // CHECK-NEXT: tile_gpu.barrier
  // CHECK-COUNT-2: tile_gpu.load_shared
  %a = tile_gpu.stage %ones {origin = 0 : i32, tile_gpu.allocation = #low} : (!tile) -> !buffer
  %b = tile_gpu.stage %ones {origin = 0 : i32, tile_gpu.allocation = #high} : (!tile) -> !buffer
  %x = tile_gpu.load_shared %a : (!buffer) -> !tile
  %y = tile_gpu.load_shared %b : (!buffer) -> !tile
  // CHECK-NEXT: tile_gpu.barrier
  // CHECK-NEXT: tile_gpu.convert_layout
  %0 = tile_gpu.convert_layout %x {tile_gpu.allocation = #low} : (!tile) -> !tile
  // The barrier inside each conversion ends the reads of the one before.
  // CHECK-NEXT: tile_gpu.convert_layout
  // CHECK-NEXT: tile_gpu.convert_layout
  %1 = tile_gpu.convert_layout %y {tile_gpu.allocation = #high} : (!tile) -> !tile
  %2 = tile_gpu.convert_layout %y {tile_gpu.allocation = #low} : (!tile) -> !tile
  tile.return
}

// RUN: tile-opt %s --tile-substitute-inductions -o %t
// RUN: FileCheck %s < %t
// RUN: tile-opt %t --tile-substitute-inductions | diff - %t

!ptr = !tile.ptr<f32>
!ptrs = tensor<64x!ptr>
!lanes = tensor<64xi32>

// The distance has 64 bits, as the sum of the steps may not fit in 32.
// CHECK-LABEL: @pointers
// CHECK: %[[START:.*]] = tile.broadcast
// CHECK: scf.for %[[I:[^ ]*]] = {{.*}} step %{{[^ ]*}} : i32
// CHECK: %[[TRIPS:.*]] = arith.extui %[[I]] : i32 to i64
// CHECK: arith.muli %[[TRIPS]]
// CHECK: %[[HERE:.*]] = tile.offset %[[START]]
// CHECK: tile.store_ptr_tko weak %[[HERE]]
// EXAMPLE: --tile-substitute-inductions
tile.entry @pointers(%base: !ptr, %n: i32, %stride: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1.0> : tensor<64xf32>
  %start = tile.broadcast %base : !ptr -> !ptrs
  %end = scf.for %i = %zero to %n step %one iter_args(%here = %start) -> !ptrs : i32 {
    %t = tile.store_ptr_tko weak %here, %ones : !ptrs
    %step = tile.broadcast %stride : i32 -> !lanes
    %next = tile.offset %here, %step : !ptrs, !lanes
    scf.yield %next : !ptrs
  }
  tile.return
}

// CHECK-LABEL: @in_step_with_the_index
// CHECK-SAME: (%[[FIRST:[^:]*]]: i32, %{{[^:]*}}: i32, %[[START:[^:]*]]: i32)
// CHECK: scf.for %[[I:[^ ]*]] = {{.*}} step %{{[^ ]*}} : i32
// CHECK: %[[DISTANCE:.*]] = arith.subi %[[I]], %[[FIRST]]
// CHECK-NEXT: arith.addi %[[START]], %[[DISTANCE]]
tile.entry @in_step_with_the_index(%first: i32, %n: i32, %start: i32) {
  %eight = arith.constant 8 : i32
  %end = scf.for %i = %first to %n step %eight iter_args(%here = %start) -> i32 : i32 {
    tile.print_tko "%d"(%here : i32)
    %next = arith.addi %here, %eight : i32
    scf.yield %next : i32
  }
  tile.return
}

// CHECK-LABEL: @steps_that_share_a_part
// CHECK: %[[SQUARE:.*]] = arith.muli
// CHECK-NEXT: arith.muli %[[SQUARE]]
// CHECK-NOT: iter_args
// CHECK: tile.return
tile.entry @steps_that_share_a_part(%n: i32) {
  %one = arith.constant 1 : i32
  %end:2 = scf.for %i = %one to %n step %one iter_args(%a = %n, %b = %n) -> (i32, i32) : i32 {
    tile.print_tko "%d%d"(%a, %b : i32, i32)
    %square = arith.muli %n, %n : i32
    %cube = arith.muli %square, %n : i32
    %0 = arith.addi %a, %cube : i32
    %1 = arith.addi %b, %square : i32
    scf.yield %0, %1 : i32, i32
  }
  tile.return
}

// One is used after the loop, one's step changes, and one's differs from lane to lane.
// CHECK-LABEL: @near_misses
// CHECK: scf.for {{.*}} -> (i32, i32, tensor<64xi32>)
// CHECK-NEXT: tile.print_tko "%d%d%d"(%arg{{[0-9]}}, %arg{{[0-9]}}, %arg{{[0-9]}} :
tile.entry @near_misses(%n: i32) {
  %one = arith.constant 1 : i32
  %lanes = tile.iota : !lanes
  %end:3 = scf.for %i = %one to %n step %one iter_args(%a = %n, %b = %n, %c = %lanes) -> (i32, i32, !lanes) : i32 {
    tile.print_tko "%d%d%d"(%a, %b, %c : i32, i32, !lanes)
    %0 = arith.addi %a, %one : i32
    %1 = arith.addi %b, %i : i32
    %2 = arith.addi %c, %lanes : !lanes
    scf.yield %0, %1, %2 : i32, i32, !lanes
  }
  tile.print_tko "%d"(%end#0 : i32)
  tile.return
}

// CHECK-LABEL: @would_divide
// CHECK: iter_args
tile.entry @would_divide(%n: i32, %step: i32) {
  %end = scf.for %i = %step to %n step %step iter_args(%here = %n) -> i32 : i32 {
    tile.print_tko "%d"(%here : i32)
    %next = arith.addi %here, %n : i32
    scf.yield %next : i32
  }
  tile.return
}

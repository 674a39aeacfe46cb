// RUN: tile-opt %s --tile-cut-tiles=max-elements=32 | FileCheck %s

!array = !tile.tensor_view<?xi32, strides=[1]>
!rows = !tile.partition_view<64, !array, padding=zero>
!row = tensor<64xi32>

// What uses the first sum moves behind the loop.
// CHECK-LABEL: @two_sums
// CHECK: %[[SUMS:.*]]:2 = scf.for
// CHECK: tile.load_view_tko
// CHECK-NOT: tile.load_view_tko
// CHECK: arith.muli %[[SUMS]]#0, %[[SUMS]]#0
// CHECK-NOT: scf.for
// CHECK: tile.return
tile.entry @two_sums(%p: !tile.ptr<i32>, %n: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %x, %t = tile.load_view_tko weak %view[%n] : !rows[i32] -> !row
  %sum = tile.reduce %x dim = 0 identities = [0 : i32] : !row -> i32 {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tile.yield %c : i32
  }
  %square = arith.muli %sum, %sum : i32
  %squares = arith.muli %x, %x : !row
  %moment = tile.reduce %squares dim = 0 identities = [0 : i32] : !row -> i32 {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tile.yield %c : i32
  }
  tile.print_tko "%d %d"(%square, %moment : i32, i32)
  tile.return
}

// CHECK-LABEL: @second_sum_needs_the_first
// CHECK: %[[SUM:.*]] = scf.for
// CHECK: scf.for
// CHECK: tile.broadcast %[[SUM]]
// CHECK: tile.return
tile.entry @second_sum_needs_the_first(%p: !tile.ptr<i32>, %n: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %x, %t = tile.load_view_tko weak %view[%n] : !rows[i32] -> !row
  %sum = tile.reduce %x dim = 0 identities = [0 : i32] : !row -> i32 {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tile.yield %c : i32
  }
  %sums = tile.broadcast %sum : i32 -> !row
  %centred = arith.subi %x, %sums : !row
  %rest = tile.reduce %centred dim = 0 identities = [0 : i32] : !row -> i32 {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tile.yield %c : i32
  }
  tile.print_tko "%d"(%rest : i32)
  tile.return
}

// CHECK-LABEL: @ordered_stores
// CHECK: %[[FIRST:[^ ]*]] = scf.for
// CHECK: scf.for
// CHECK: tile.store_view_tko {{.*}} token = %[[FIRST]]
// CHECK: tile.return
tile.entry @ordered_stores(%p: !tile.ptr<i32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %x = tile.iota : !row
  %t = tile.store_view_tko weak %x, %view[%n] : !row, !rows[i32]
  tile.store_view_tko weak %x, %view[%m] token = %t : !row, !rows[i32]
  tile.return
}

!pointers = tensor<64x!tile.ptr<i32>>

// A piece of 8 is made of runs of 4, but not of 16.
// CHECK-LABEL: @facts_about_runs
// CHECK: scf.for
// CHECK-NOT: every 16
// CHECK: tile.assume {{.*}} every 4 {{.*}} tensor<8xi32>
// CHECK-NOT: every 16
// CHECK: tile.return
tile.entry @facts_about_runs(%p: !tile.ptr<i32>, %n: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %x, %t = tile.load_view_tko weak %view[%n] : !rows[i32] -> !row
  %long = tile.assume div_by<16, every 16 along 0>, %x : !row
  %short = tile.assume div_by<4, every 4 along 0>, %long : !row
  %base = tile.broadcast %p : !tile.ptr<i32> -> !pointers
  %all = tile.offset %base, %short : !pointers, !row
  tile.store_ptr_tko weak %all, %x : !pointers
  tile.return
}

// RUN: tile-opt %s --tile-inline | FileCheck %s --implicit-check-not=func.

func.func private @twice(%x: i32) -> i32 {
  %sum = arith.addi %x, %x : i32
  return %sum : i32
}

// CHECK-LABEL: tile.entry @calls
// CHECK-SAME: (%[[N:.*]]: i32)
// CHECK-NEXT: %[[SUM:.*]] = arith.addi %[[N]], %[[N]]
// CHECK-NEXT: tile.print_tko "%d"(%[[SUM]] : i32)
// EXAMPLE: --tile-inline
tile.entry @calls(%n: i32) {
  %sum = func.call @twice(%n) : (i32) -> i32
  tile.print_tko "%d"(%sum : i32)
  tile.return
}

// Nothing is folded or removed on the way.
// CHECK-LABEL: tile.entry @only_inlines
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: arith.addi
tile.entry @only_inlines() {
  %one = arith.constant 1 : i32
  %unused = func.call @twice(%one) : (i32) -> i32
  tile.return
}

// RUN: tile-translate --tile-to-ptx %s | FileCheck %s

// The padding is a divisor of zero, and yet both accesses keep their mask.
// CHECK-LABEL: .entry divide(
// CHECK: @{{.*}} bra
// CHECK: ld.global
// CHECK: @%p{{[0-9]+}} st.global
tile.entry @divide(%p: !tile.ptr<i32>, %q: !tile.ptr<i32>, %inside: i1, %x: i32) {
  %y, %t = tile.load_ptr_tko weak %p mask = %inside : !tile.ptr<i32>
  %z = arith.divsi %x, %y : i32
  tile.store_ptr_tko weak %q, %z mask = %inside : !tile.ptr<i32>
  tile.return
}

// PTX's shift is defined past the width already, so the test of that costs nothing.
// CHECK-LABEL: .entry shift(
// CHECK-NOT: selp
// CHECK: shl.b32
// CHECK-NOT: selp
// CHECK: ret;
tile.entry @shift(%q: !tile.ptr<i32>, %x: i32, %n: i32) {
  %y = arith.shli %x, %n : i32
  tile.store_ptr_tko weak %q, %y : !tile.ptr<i32>
  tile.return
}

// It takes only 32 bits of the amount, so here the test must stay.
// CHECK-LABEL: .entry wide_shift(
// CHECK-DAG: setp.gt.u64
// CHECK-DAG: selp.b64
tile.entry @wide_shift(%q: !tile.ptr<i64>, %x: i64, %n: i64) {
  %y = arith.shli %x, %n : i64
  tile.store_ptr_tko weak %q, %y : !tile.ptr<i64>
  tile.return
}

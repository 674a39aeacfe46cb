// Blocks that spin could hold the whole pool, while the one that they wait for has no slot.
// RUN: tile-opt %s --tile-cut-tiles | FileCheck %s --implicit-check-not=tile.alloca
// RUN: sed 's/inline_ptx/& pure/' %s | tile-opt --tile-cut-tiles | FileCheck %s --check-prefix=PURE
// CHECK: tensor<131072xi32>
// PURE: tile.alloca

!a = !tile.tensor_view<?xi32, strides=[1]>
!v = !tile.partition_view<131072, !a, padding=zero>
!r = tensor<131072xi32>
tile.entry @k(%p: !tile.ptr<i32>, %n: i32, %s: i32, %m: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %n2 = tile.assume div_by<16>, %n : i32
  %p2 = tile.assume div_by<16>, %p : !tile.ptr<i32>
  %a = tile.make_tensor_view %p2 shape(%n2 : i32) : !a
  %v = tile.make_partition_view %a : !v
  %x0, %t = tile.load_view_tko weak %v[%c0] : !v[i32] -> !r
  %i64 = tile.ptr_to_int %p : !tile.ptr<i32> -> i64
  scf.while : () -> () {
    %f = tile.inline_ptx "ld.acquire.gpu.u32 $0, [$1];"(%i64) : (i64) -> i32
    %c = arith.cmpi eq, %f, %c0 : i32
    scf.condition(%c)
  } do { scf.yield }
  %r:2 = scf.for %i = %c0 to %m step %c1 iter_args(%A = %x0, %tok = %t) -> (!r, !tile.token) : i32 {
    %q = arith.muli %A, %A : !r
    %t2 = tile.store_view_tko weak %A, %v[%c2] token = %tok : !r, !v[i32]
    scf.yield %q, %t2 : !r, !tile.token
  }
  tile.return
}

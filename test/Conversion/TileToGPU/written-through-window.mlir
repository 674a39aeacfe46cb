// An array that a window only reads may be passed read-only.
// RUN: tile-opt %s --tile-to-nvvm | FileCheck %s
// CHECK: tile.written = array<i1: false, false, true, false>
// CHECK: nvvm.cp.async.bulk.tensor.global.shared.cta

!ptr = !tile.ptr<f16>
!t = tensor<64x64xf16>
!acc = tensor<64x64xf32>
!array = !tile.tensor_view<?x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !array, padding=zero>
tile.entry @k(%a0: !ptr, %b0: !ptr, %c0p: !ptr, %n0: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c = arith.constant 4096 : i32
  %n = tile.assume bounded<lower = 0>, %n0 : i32
  %pa = tile.assume div_by<16>, %a0 : !ptr
  %pb = tile.assume div_by<16>, %b0 : !ptr
  %pc = tile.assume div_by<16>, %c0p : !ptr
  %B = tile.make_tensor_view %pb shape(%n : i32) : !array
  %VB = tile.make_partition_view %B : !tiles
  %z = arith.constant dense<0.0> : !acc
  scf.for %i = %c0 to %n step %c1 : i32 {
    %o = arith.muli %i, %c : i32
    %ma = tile.offset %pa, %o : !ptr, i32
    %mc = tile.offset %pc, %o : !ptr, i32
    %A = tile.make_tensor_view %ma shape(%n : i32) : !array
    %VA = tile.make_partition_view %A : !tiles
    %C = tile.make_tensor_view %mc shape(%n : i32) : !array
    %VC = tile.make_partition_view %C : !tiles
    %x, %t = tile.load_view_tko weak %VA[%c0, %c0] : !tiles[i32, i32] -> !t
    %y, %u = tile.load_view_tko weak %VB[%i, %c0] : !tiles[i32, i32] -> !t
    %r = tile.mmaf %x, %y, %z : !t, !t, !acc
    %h = arith.truncf %r : !acc to !t
    tile.store_view_tko weak %h, %VC[%c0, %c0] : !t, !tiles[i32, i32]
  }
  tile.return
}

// An unspecified value is the leading bits of 0xDEADBEEFDEADBEEF.
// RUN: tile-run %s --device=interp --grid=1 -- iota:3xf32 2147483647 | FileCheck %s

!array = !tile.tensor_view<3xf32, strides=[1]>
!tiles = !tile.partition_view<4, !array>

tile.entry @unspecified(%p: !tile.ptr<f32>, %big: i32) {
  %zero = arith.constant 0 : i32
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t = tile.load_view_tko weak %tiles[%zero] : !tiles[i32] -> tensor<4xf32>
  // CHECK: past the edge: [0, 1, 2, -6.25985e+18]
  %0 = tile.print_tko "past the edge: %g\n"(%x : tensor<4xf32>)

  %wrapped = arith.addi %big, %big : i32
  %promised = arith.addi %big, %big overflow<nsw> : i32
  %cut = arith.trunci %big overflow<nuw> : i32 to i8
  // CHECK: fffffffe deadbeef de
  %2 = tile.print_tko "%x %x %x\n"(%wrapped, %promised, %cut : i32, i32, i8)

  %scratch = tile.alloca 1 alignment = 8 : !tile.ptr<i64>
  %fresh, %u = tile.load_ptr_tko weak %scratch : !tile.ptr<i64>
  %poison = ub.poison : i32
  // CHECK: deadbeefdeadbeef deadbeef
  %3 = tile.print_tko "%x %x\n"(%fresh, %poison : i64, i32)
  tile.return
}

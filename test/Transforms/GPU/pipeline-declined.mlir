// A loop whose MMAs overlap nothing says why, once.
// RUN: tile-opt %s --tile-to-nvvm --remarks-filter=tile-gpu-pipeline -o /dev/null 2>&1 | grep 'remark:' \
// RUN:   | FileCheck %s --implicit-check-not='of the loop'
// CHECK-DAG: the MMAs of the loop do not overlap: an MMA or a load is in a branch or an inner loop
// CHECK-DAG: the MMAs of the loop do not overlap: it is a while loop

!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @branch(%x: f16, %n: i32) {
  %tile = tile.broadcast %x : f16 -> !half
  %zeros = arith.constant dense<0.0> : !sum
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %bit = arith.trunci %i : i32 to i1
    %next = scf.if %bit -> !sum {
      %more = tile.mmaf %tile, %tile, %acc : !half, !half, !sum
      scf.yield %more : !sum
    } else {
      scf.yield %acc : !sum
    }
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

tile.entry @halving(%x: f16, %n: i32) {
  %tile = tile.broadcast %x : f16 -> !half
  %zeros = arith.constant dense<0.0> : !sum
  %one = arith.constant 1 : i32
  %last:2 = scf.while (%acc = %zeros, %left = %n) : (!sum, i32) -> (!sum, i32) {
    %more = tile.mmaf %tile, %tile, %acc : !half, !half, !sum
    %half = arith.shrui %left, %one : i32
    %again = arith.cmpi ugt, %half, %one : i32
    scf.condition(%again) %more, %half : !sum, i32
  } do {
  ^bb0(%acc: !sum, %left: i32):
    scf.yield %acc, %left : !sum, i32
  }
  tile.print_tko "%f"(%last#0 : !sum)
  tile.return
}

// LLVM would start this loop's counter above its bound, to wrap, and ptxas would then run one trip.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s

// CHECK: setp.lt.u32 %p{{[0-9]+}}, %r{{[0-9]+}}, 40;
tile.entry @forty(%count: !tile.ptr<i32>) {
  %lower = arith.constant -2147483648 : i32
  %upper = arith.constant 2147483632 : i32
  %step = arith.constant 107374182 : i32
  %one = arith.constant 1 : i32
  scf.for %i = %lower to %upper step %step : i32 {
    tile.atomic_rmw_tko relaxed device add %count, %one : !tile.ptr<i32>
  }
  tile.return
}

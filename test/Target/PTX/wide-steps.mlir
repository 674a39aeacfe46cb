// LLVM would test a counter that starts above its bound and wraps, and ptxas would then run one trip.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s
// RUN: tile-opt --canonicalize %s | tile-translate --tile-to-ptx | FileCheck %s

// CHECK-LABEL: .entry forty
// CHECK-NOT: setp.{{[lg]}}
// CHECK: setp.{{ne|eq}}.b32
tile.entry @forty(%count: !tile.ptr<i32>) {
  %lower = arith.constant -2147483648 : i32
  %upper = arith.constant 2147483632 : i32
  %step = arith.constant 107374182 : i32
  scf.for %i = %lower to %upper step %step : i32 {
    tile.atomic_rmw_tko relaxed device add %count, %i : !tile.ptr<i32>
  }
  tile.return
}

// CHECK-LABEL: .entry narrow
// CHECK: setp.lt
tile.entry @narrow(%count: !tile.ptr<i32>) {
  %lower = arith.constant 0 : i32
  %upper = arith.constant 4000 : i32
  %step = arith.constant 100 : i32
  scf.for %i = %lower to %upper step %step : i32 {
    tile.atomic_rmw_tko relaxed device add %count, %i : !tile.ptr<i32>
  }
  tile.return
}

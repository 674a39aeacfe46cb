// RUN: tile-translate --tile-to-ptx %s | FileCheck %s

// The stride's extension leaves the loop, and comes back.
// CHECK-LABEL: stride(
// CHECK-NOT: mul.lo.s64
// CHECK: {{mul|mad}}.wide.s32 %rd{{[0-9]+}}, %r{{[0-9]+}}, %r
// CHECK-NOT: mul.lo.s64
llvm.func @stride(%rows: !llvm.ptr<1>, %stride: i32, %n: i32) -> i64 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %none = arith.constant 0 : i64
  %wide = arith.extsi %stride : i32 to i64
  %all = scf.for %i = %zero to %n step %one iter_args(%hash = %none) -> i64 : i32 {
    %row = llvm.load volatile %rows : !llvm.ptr<1> -> i32
    %place = arith.extsi %row : i32 to i64
    %offset = arith.muli %place, %wide : i64
    %next = arith.xori %hash, %offset : i64
    scf.yield %next : i64
  }
  llvm.return %all : i64
}

// CHECK-LABEL: both_halves(
// CHECK-NOT: mul.{{lo|hi}}
// CHECK: mul.wide.u32
// CHECK-NOT: mul.
llvm.func @both_halves(%x: i32, %y: i32) -> i32 {
  %low = arith.muli %x, %y : i32
  %unused, %high = arith.mului_extended %x, %y : i32
  %hash = arith.xori %low, %high : i32
  llvm.return %hash : i32
}

// CHECK-LABEL: mixed_signs(
// CHECK: mul.lo.s64
llvm.func @mixed_signs(%x: i32, %y: i32) -> i64 {
  %signed = arith.extsi %x : i32 to i64
  %unsigned = arith.extui %y : i32 to i64
  %product = arith.muli %signed, %unsigned : i64
  llvm.return %product : i64
}

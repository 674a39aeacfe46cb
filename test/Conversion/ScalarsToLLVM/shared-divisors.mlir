// RUN: tile-opt %s --tile-set-target --convert-tile-scalars-to-llvm | FileCheck %s

// CHECK-LABEL: @one_branch_for_the_group
// CHECK: llvm.fdiv
// CHECK: llvm.cond_br
// CHECK-COUNT-8: llvm.intr.fma
// CHECK: llvm.br
// CHECK-COUNT-4: llvm.fdiv
llvm.func @one_branch_for_the_group(%a: f32, %b: f32, %c: f32, %d: f32, %sum: f32) -> f32 {
  %0 = arith.divf %a, %sum : f32
  %1 = arith.divf %b, %sum : f32
  %2 = arith.divf %c, %sum : f32
  %3 = arith.divf %d, %sum : f32
  llvm.return %3 : f32
}

// CHECK-LABEL: @one_feeds_the_next
// CHECK-NOT: llvm.cond_br
llvm.func @one_feeds_the_next(%a: f32, %b: f32, %sum: f32) -> f32 {
  %0 = arith.divf %a, %sum : f32
  %1 = arith.divf %b, %sum : f32
  %2 = arith.divf %0, %sum : f32
  %3 = arith.divf %1, %sum : f32
  llvm.return %3 : f32
}

// CHECK-LABEL: @power_of_two
// CHECK-NOT: llvm.cond_br
llvm.func @power_of_two(%a: f32, %b: f32, %c: f32, %d: f32) -> f32 {
  %eight = arith.constant 8.0 : f32
  %0 = arith.divf %a, %eight : f32
  %1 = arith.divf %b, %eight : f32
  %2 = arith.divf %c, %eight : f32
  %3 = arith.divf %d, %eight : f32
  llvm.return %3 : f32
}

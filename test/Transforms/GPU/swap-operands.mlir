// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-gpu-swap-operands --tile-gpu-swap-operands | FileCheck %s

!lhs = tensor<16x32xi8>
!rhs = tensor<32x64xi8>
!sum = tensor<16x64xi32>

// The loop carries the transpose, and the second MMA is not listed.
// CHECK-LABEL: @listed
// CHECK: %[[SUM:.*]] = scf.for {{.*}} iter_args(%[[ACC:[^ ]*]] = {{.*}} -> (tensor<64x16xi32>)
// CHECK-NEXT: %[[NEXT:.*]] = tile.mmai %{{.*}}, %{{.*}}, %[[ACC]] unsigned signed : tensor<64x32xi8>, tensor<32x16xi8>
// CHECK-NEXT: scf.yield %[[NEXT]]
// CHECK: %[[BACK:.*]] = tile.permute %[[SUM]] [1, 0]
// CHECK: tile.mmai %{{.*}}, %{{.*}}, %[[BACK]] signed unsigned : tensor<16x32xi8>
// EXAMPLE: --tile-gpu-swap-operands
tile.entry @listed(%n: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, swapped = [0]>} {
  %a = arith.constant dense<1> : !lhs
  %b = arith.constant dense<2> : !rhs
  %zeros = arith.constant dense<0> : !sum
  %0 = scf.for %i = %n to %n step %n iter_args(%acc = %zeros) -> !sum : i32 {
    %1 = tile.mmai %a, %b, %acc signed unsigned : !lhs, !rhs, !sum
    scf.yield %1 : !sum
  }
  %2 = tile.mmai %a, %b, %0 signed unsigned : !lhs, !rhs, !sum
  tile.print_tko "%d"(%2 : !sum)
  tile.return
}

// -----

// expected-error @below {{the kernel has no MMA number 0 to swap}}
tile.entry @missing() attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, swapped = [0]>} {
  tile.return
}

// The MMAs of a loop stage their operands in the same memory in turn, so none of them may keep it in flight.
// RUN: tile-opt %s --tile-to-nvvm=warps=8 --remarks-filter='tile-.*' -o /dev/null 2>&1 | FileCheck %s
// CHECK-NOT: in flight
// CHECK: the kernel uses {{1[0-9][0-9][0-9][0-9][0-9]}} bytes of shared memory
// CHECK-NOT: in flight

!lhs = tensor<64x256xf16>
!rhs = tensor<256x256xf16>
!sum = tensor<64x256xf32>
!left = tensor<64x256xf32>
!right = tensor<256x64xf32>
!square = tensor<64x64xf32>

tile.entry @beside_fma(%x: f16, %y: f32, %n: i32) {
  %lhs = tile.broadcast %x : f16 -> !lhs
  %zeros = arith.constant dense<0.0> : !sum
  %start = arith.constant dense<0.0> : !square
  %totals:2 = scf.for %i = %n to %n step %n iter_args(%acc = %zeros, %other = %start) -> (!sum, !square) : i32 {
    %narrow = arith.sitofp %i : i32 to f16
    %rhs = tile.broadcast %narrow : f16 -> !rhs
    %first = tile.mmaf %lhs, %rhs, %acc : !lhs, !rhs, !sum
    %wide = arith.sitofp %i : i32 to f32
    %left = tile.broadcast %wide : f32 -> !left
    %right = tile.broadcast %wide : f32 -> !right
    %second = tile.mmaf %left, %right, %other : !left, !right, !square
    scf.yield %first, %second : !sum, !square
  }
  tile.print_tko "%f %f"(%totals#0, %totals#1 : !sum, !square)
  tile.return
}

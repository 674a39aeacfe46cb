// An operand that is staged once, for an MMA that stays in flight, in a kernel that is not the module's first op.
// RUN: tile-opt %s --tile-to-nvvm --remarks-filter='tile-.*' -o /dev/null 2>&1 | FileCheck %s
// CHECK: the MMA stays in flight
// CHECK: the kernel uses {{[0-9]+}} bytes of shared memory

!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @first() {
  tile.return
}

tile.entry @second(%x: f16, %n: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %zeros = arith.constant dense<0.0> : !sum
  %lhs = tile.broadcast %x : f16 -> !half
  %sum = scf.for %i = %n to %n step %n iter_args(%acc = %zeros) -> !sum : i32 {
    %narrow = arith.sitofp %i : i32 to f16
    %rhs = tile.broadcast %narrow : f16 -> !half
    %next = tile.mmaf %lhs, %rhs, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%sum : !sum)
  tile.return
}

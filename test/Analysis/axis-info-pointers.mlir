// RUN: tile-opt %s --tile-print-axis-info -o /dev/null | FileCheck %s

// Four floats at a time are consecutive and aligned.
// EXAMPLE: --tile-print-axis-info
tile.entry @row(%base: !tile.ptr<f32>) {
  // CHECK: divisor=16{{$}}
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f32>
  // CHECK-NEXT: constancy=[64] width=[1]
  %bases = tile.broadcast %aligned : !tile.ptr<f32> -> tensor<64x!tile.ptr<f32>>
  // CHECK-NEXT: contiguity=[64] {{.*}} range=[0, 63]
  %ramp = tile.iota : tensor<64xi32>
  // CHECK-NEXT: contiguity=[64] divisibility=[16] constancy=[1] width=[4]
  %row = tile.offset %bases, %ramp : tensor<64x!tile.ptr<f32>>, tensor<64xi32>
  tile.return
}

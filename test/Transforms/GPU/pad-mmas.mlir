// RUN: tile-opt %s --tile-gpu-pad-mmas --tile-gpu-pad-mmas | FileCheck %s

// CHECK-LABEL: @few_rows
// CHECK: tile.mmaf {{.*}} : tensor<8x32xf16>, tensor<32x64xf16>, tensor<8x64xf32>
// CHECK: tile.reduce {{.*}} : tensor<4x2x64xi32> -> tensor<2x64xi32>
// EXAMPLE: --tile-gpu-pad-mmas
tile.entry @few_rows() {
  %a = arith.constant dense<1.0> : tensor<2x32xf16>
  %b = arith.constant dense<2.0> : tensor<32x64xf16>
  %zeros = arith.constant dense<0.0> : tensor<2x64xf32>
  %sum = tile.mmaf %a, %b, %zeros : tensor<2x32xf16>, tensor<32x64xf16>, tensor<2x64xf32>
  tile.print_tko "%f"(%sum : tensor<2x64xf32>)
  tile.return
}

// CHECK-LABEL: @other_shapes
tile.entry @other_shapes() {
  %square = arith.constant dense<1> : tensor<32x32xi8>
  %row = arith.constant dense<1> : tensor<1x32xi8>
  %column = arith.constant dense<1> : tensor<32x1xi8>
  %wide = arith.constant dense<0> : tensor<1x32xi32>
  %tall = arith.constant dense<0> : tensor<32x1xi32>
  %one = arith.constant dense<0> : tensor<1x1xi32>
  // Too narrow to swap for wgmma, so it needs all the rows of mma.sync.
  // CHECK: tile.mmai {{.*}}, tensor<16x32xi32>
  %0 = tile.mmai %row, %square, %wide signed signed : tensor<1x32xi8>, tensor<32x32xi8>, tensor<1x32xi32>
  // CHECK: tile.mmai {{.*}}, tensor<32x8xi32>
  %1 = tile.mmai %square, %column, %tall signed signed : tensor<32x32xi8>, tensor<32x1xi8>, tensor<32x1xi32>
  // CHECK: tile.mmai {{.*}}, tensor<1x1xi32>
  %2 = tile.mmai %row, %column, %one signed signed : tensor<1x32xi8>, tensor<32x1xi8>, tensor<1x1xi32>
  tile.print_tko "%d %d %d"(%0, %1, %2 : tensor<1x32xi32>, tensor<32x1xi32>, tensor<1x1xi32>)
  tile.return
}

// The tensor cores would not take these anyway.
// CHECK-LABEL: @near_misses
tile.entry @near_misses() {
  %zeros = arith.constant dense<0.0> : tensor<2x64xf32>
  %a = arith.constant dense<1.0> : tensor<2x32xf32>
  %b = arith.constant dense<2.0> : tensor<32x64xf32>
  // CHECK: tile.mmaf {{.*}} : tensor<2x32xf32>
  %0 = tile.mmaf %a, %b, %zeros : tensor<2x32xf32>, tensor<32x64xf32>, tensor<2x64xf32>
  %c = arith.constant dense<1.0> : tensor<2x8xf16>
  %d = arith.constant dense<2.0> : tensor<8x64xf16>
  // CHECK: tile.mmaf {{.*}} : tensor<2x8xf16>
  %1 = tile.mmaf %c, %d, %0 : tensor<2x8xf16>, tensor<8x64xf16>, tensor<2x64xf32>
  tile.print_tko "%f"(%1 : tensor<2x64xf32>)
  tile.return
}

// RUN: tile-opt %s --tile-decompose -o %t.mlir
// RUN: FileCheck %s --check-prefix=CORE < %t.mlir
// RUN: tile-run %s --device=interp --grid=1 -- 1 | FileCheck %s
// RUN: tile-run %t.mlir --device=interp --grid=1 -- 1 | FileCheck %s
// RUN: tile-run %s --device=sim --grid=1 -- 1 | FileCheck %s

// CORE-NOT: {{tile\.(cat|extract|insert|pack|unpack|mmaf_scaled) |arith.constant dense<\[}}
// CORE-COUNT-4: tile.global "private" constant
// CORE-NOT: {{tile\.(global|cat|extract|insert|pack|unpack|mmaf_scaled) |arith.constant dense<\[}}
tile.entry @composites(%one: i32) {
  %zero = arith.constant 0 : i32
  %flat = tile.iota : tensor<16xi32>
  %x = tile.reshape %flat : tensor<16xi32> -> tensor<4x4xi32>

  // CHECK: extract {{\[}}[8, 9], [12, 13]]
  %corner = tile.extract %x[%one, %zero] : tensor<4x4xi32> -> tensor<2x2xi32>
  %t0 = tile.print_tko "extract %d\n"(%corner : tensor<2x2xi32>)

  // CHECK: insert {{\[}}[0, 1, 8, 9], [4, 5, 12, 13], [8, 9, 10, 11], [12, 13, 14, 15]]
  %patched = tile.insert %corner into %x[%zero, %one] : tensor<2x2xi32> into tensor<4x4xi32>
  %t1 = tile.print_tko "insert %d\n"(%patched : tensor<4x4xi32>) token = %t0

  // CHECK: cat {{\[}}[8, 9, 10, 7], [12, 13, 15, 12]]
  %ramp = arith.constant dense<[[10, 7], [15, 12]]> : tensor<2x2xi32>
  %both = tile.cat %corner, %ramp dim = 1 : tensor<2x2xi32>, tensor<2x2xi32> -> tensor<2x4xi32>
  %t2 = tile.print_tko "cat %d\n"(%both : tensor<2x4xi32>) token = %t1

  // A sum would lose the sign of this zero.
  // CHECK: sign [-0.0]
  %floats = arith.constant dense<[1.5, -0.0]> : tensor<2xf32>
  %last = tile.extract %floats[%one] : tensor<2xf32> -> tensor<1xf32>
  %t3 = tile.print_tko "sign %.1f\n"(%last : tensor<1xf32>) token = %t2

  // CHECK: pack [0, 0, c0, 3f, 0, 0, 0, 80]
  // CHECK: unpack [0, 3fc0, 0, 8000] [0, 0, 0, 0, 0, c, f, 3, 0, 0, 0, 0, 0, 0, 0, 8] [-64, 63]
  %bytes = tile.pack %floats : tensor<2xf32> -> tensor<8xi8>
  %halves = tile.unpack %bytes : tensor<8xi8> -> tensor<4xi16>
  %nibbles = tile.unpack %bytes : tensor<8xi8> -> tensor<16xi4>
  %some = tile.extract %nibbles[%one] : tensor<16xi4> -> tensor<4xi4>
  %again = tile.pack %some : tensor<4xi4> -> tensor<2xi8>
  %wide_bytes = arith.extui %bytes : tensor<8xi8> to tensor<8xi32>
  %wide_halves = arith.extui %halves : tensor<4xi16> to tensor<4xi32>
  %wide_nibbles = arith.extui %nibbles : tensor<16xi4> to tensor<16xi32>
  %wide_again = arith.extsi %again : tensor<2xi8> to tensor<2xi32>
  %t4 = tile.print_tko "pack %x\nunpack %x %x %d\n"(%wide_bytes, %wide_halves, %wide_nibbles, %wide_again : tensor<8xi32>, tensor<4xi32>, tensor<16xi32>, tensor<2xi32>) token = %t3

  // CHECK: constants [1, 0, 0, 0] [1.5, -3.0]
  %flags = arith.constant dense<[true, false, false, false]> : tensor<4xi1>
  %short = arith.constant dense<[1.5, -3.0]> : tensor<2xtf32>
  %long = tile.ftof %short : tensor<2xtf32> -> tensor<2xf32>
  %t5 = tile.print_tko "constants %d %.1f\n"(%flags, %long : tensor<4xi1>, tensor<2xf32>) token = %t4

  // 2 * (1.5 * 2) * (1.5 * 4) + 2 * (1.5 * 0.25) * (1.5 * 4) + 1
  // CHECK: scaled {{\[}}[41.5]]
  %lhs = arith.constant dense<1.5> : tensor<1x4xf4E2M1FN>
  %rhs = arith.constant dense<1.5> : tensor<4x1xf4E2M1FN>
  %lhs_scale = arith.constant dense<[[2.0, 0.25]]> : tensor<1x2xf8E8M0FNU>
  %rhs_scale = arith.constant dense<4.0> : tensor<2x1xf8E8M0FNU>
  %acc = arith.constant dense<1.0> : tensor<1x1xf32>
  %product = tile.mmaf_scaled %lhs, %rhs, %acc scales(%lhs_scale, %rhs_scale : tensor<1x2xf8E8M0FNU>, tensor<2x1xf8E8M0FNU>) : tensor<1x4xf4E2M1FN>, tensor<4x1xf4E2M1FN>, tensor<1x1xf32>
  %t6 = tile.print_tko "scaled %.1f\n"(%product : tensor<1x1xf32>) token = %t5
  tile.return
}

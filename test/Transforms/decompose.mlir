// RUN: tile-opt %s --tile-decompose | FileCheck %s --implicit-check-not=tile.cat --implicit-check-not=index

// CHECK-LABEL: @cat_of_indices
// CHECK-SAME: (%{{.*}}: i64)
// CHECK: arith.cmpi eq
// CHECK: arith.select {{.*}} : tensor<8xi1>, tensor<8xi64>
// EXAMPLE: --tile-decompose
tile.entry @cat_of_indices(%n: index) {
  %ramp = tile.iota : tensor<4xi64>
  %wide = arith.index_cast %n : index to i64
  %fill = tile.broadcast %wide : i64 -> tensor<4xi64>
  %both = tile.cat %ramp, %fill dim = 0 : tensor<4xi64>, tensor<4xi64> -> tensor<8xi64>
  tile.print_tko "%d"(%both : tensor<8xi64>)
  tile.return
}

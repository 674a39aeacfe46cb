// RUN: tile-opt %s --tile-decompose=keep-scaled-mmas --tile-simplify --tile-gpu-pack-scaled-mmas \
// RUN:   | FileCheck %s --implicit-check-not=mmaf_scaled

!sums = tensor<16x8xf32>
!lhs_scales = tensor<16x2xf8E8M0FNU>
!rhs_scales = tensor<2x8xf8E8M0FNU>

// The bytes that were unpacked are the operands, also through a transposition.
// CHECK-LABEL: @fp4
// CHECK-NOT: arith.shrui
// CHECK: tile_gpu.scaled_mma {{.*}} : (tensor<16x32xi8>, tensor<32x8xi8>,
tile.entry @fp4() {
  %a_bytes = tile.iota : tensor<512xi32>
  %a_narrow = arith.trunci %a_bytes : tensor<512xi32> to tensor<512xi8>
  %a_odd = arith.muli %a_narrow, %a_narrow : tensor<512xi8>
  %a_flat = tile.unpack %a_odd : tensor<512xi8> -> tensor<1024xf4E2M1FN>
  %a = tile.reshape %a_flat : tensor<1024xf4E2M1FN> -> tensor<16x64xf4E2M1FN>
  %b_bytes = tile.iota : tensor<256xi8>
  %b_flat = tile.unpack %b_bytes : tensor<256xi8> -> tensor<512xf4E2M1FN>
  %b_rows = tile.reshape %b_flat : tensor<512xf4E2M1FN> -> tensor<8x64xf4E2M1FN>
  %b = tile.permute %b_rows [1, 0] : tensor<8x64xf4E2M1FN> -> tensor<64x8xf4E2M1FN>
  %rows = arith.constant dense<2.0> : !lhs_scales
  %columns = arith.constant dense<4.0> : !rhs_scales
  %zeros = arith.constant dense<0.0> : !sums
  %sums = tile.mmaf_scaled %a, %b, %zeros scales(%rows, %columns : !lhs_scales, !rhs_scales)
    : tensor<16x64xf4E2M1FN>, tensor<64x8xf4E2M1FN>, !sums
  tile.print_tko "%f"(%sums : !sums)
  tile.return
}

// These bytes hold neighbours along N, so threads must pack them anew.
// CHECK-LABEL: @packed_along_columns
// CHECK: arith.shrui
// CHECK: tile.reduce
// CHECK: tile_gpu.scaled_mma
tile.entry @packed_along_columns() {
  %a = arith.constant dense<1.0> : tensor<16x64xf4E2M1FN>
  %b_bytes = tile.iota : tensor<256xi8>
  %b_flat = tile.unpack %b_bytes : tensor<256xi8> -> tensor<512xf4E2M1FN>
  %b = tile.reshape %b_flat : tensor<512xf4E2M1FN> -> tensor<64x8xf4E2M1FN>
  %rows = arith.constant dense<2.0> : !lhs_scales
  %columns = arith.constant dense<4.0> : !rhs_scales
  %zeros = arith.constant dense<0.0> : !sums
  %sums = tile.mmaf_scaled %a, %b, %zeros scales(%rows, %columns : !lhs_scales, !rhs_scales)
    : tensor<16x64xf4E2M1FN>, tensor<64x8xf4E2M1FN>, !sums
  tile.print_tko "%f"(%sums : !sums)
  tile.return
}

// Beside fp8, fp4 is widened. One scale for 64 elements becomes two.
// CHECK-LABEL: @mixed
// CHECK: tile_gpu.scaled_mma {{.*}} : (tensor<16x64xf8E5M2>, tensor<64x8xf8E4M3FN>, tensor<16x8xf32>, tensor<16x2xf8E8M0FNU>, tensor<2x8xf8E8M0FNU>)
// EXAMPLE: --tile-gpu-pack-scaled-mmas
tile.entry @mixed() {
  %a = arith.constant dense<1.0> : tensor<16x64xf8E5M2>
  %b = arith.constant dense<1.5> : tensor<64x8xf4E2M1FN>
  %rows = arith.constant dense<2.0> : tensor<16x1xf8E8M0FNU>
  %columns = arith.constant dense<4.0> : tensor<1x8xf8E8M0FNU>
  %zeros = arith.constant dense<0.0> : tensor<16x8xf32>
  %sums = tile.mmaf_scaled %a, %b, %zeros scales(%rows, %columns : tensor<16x1xf8E8M0FNU>, tensor<1x8xf8E8M0FNU>)
    : tensor<16x64xf8E5M2>, tensor<64x8xf4E2M1FN>, tensor<16x8xf32>
  tile.print_tko "%f"(%sums : tensor<16x8xf32>)
  tile.return
}

// No instruction has E8M0 scales for runs of 16.
// CHECK-LABEL: @short_runs
// CHECK-NOT: scaled_mma
// CHECK: tile.mmaf {{.*}} : tensor<16x32xbf16>
tile.entry @short_runs() {
  %a = arith.constant dense<1.0> : tensor<16x32xf8E5M2>
  %b = arith.constant dense<1.5> : tensor<32x8xf8E5M2>
  %rows = arith.constant dense<2.0> : !lhs_scales
  %columns = arith.constant dense<4.0> : !rhs_scales
  %zeros = arith.constant dense<0.0> : !sums
  %sums = tile.mmaf_scaled %a, %b, %zeros scales(%rows, %columns : !lhs_scales, !rhs_scales)
    : tensor<16x32xf8E5M2>, tensor<32x8xf8E5M2>, !sums
  tile.print_tko "%f"(%sums : !sums)
  tile.return
}

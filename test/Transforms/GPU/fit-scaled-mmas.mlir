// RUN: tile-opt %s --tile-set-target=arch=sm_100 --tile-gpu-fit-scaled-mmas | FileCheck %s
// RUN: tile-opt %s --tile-set-target=arch=sm_120 --tile-gpu-fit-scaled-mmas | FileCheck %s --check-prefix=KEPT
// KEPT-NOT: arith.xori
// KEPT-COUNT-2: tile_gpu.scaled_mma

!rhs = tensor<32x16xi8>
!rhs_scales = tensor<4x16xf8E4M3FN>
#schedule = #tile_gpu.schedule<warps = 4, tcgen05 = true>

// CHECK-LABEL: @signed_scales
// CHECK: %[[LHS:.*]] = arith.xori {{.*}} : tensor<128x32xi8>
// CHECK: %[[RHS:.*]] = arith.xori {{.*}} : tensor<32x16xi8>
// CHECK: tile_gpu.scaled_mma %[[LHS]], %[[RHS]]
// EXAMPLE: --tile-set-target=arch=sm_100 --tile-gpu-fit-scaled-mmas
tile.entry @signed_scales(%byte: i8, %scale: f8E4M3FN) attributes {tile_gpu.schedule = #schedule} {
  %a = tile.broadcast %byte : i8 -> tensor<128x32xi8>
  %b = tile.broadcast %byte : i8 -> !rhs
  %x = tile.broadcast %scale : f8E4M3FN -> tensor<128x4xf8E4M3FN>
  %y = tile.broadcast %scale : f8E4M3FN -> !rhs_scales
  %zeros = arith.constant dense<0.0> : tensor<128x16xf32>
  %0 = tile_gpu.scaled_mma %a, %b, %zeros, %x, %y
      : (tensor<128x32xi8>, !rhs, tensor<128x16xf32>, tensor<128x4xf8E4M3FN>, !rhs_scales) -> tensor<128x16xf32>
  tile.print_tko "%f"(%0 : tensor<128x16xf32>)
  tile.return
}

// CHECK-LABEL: @too_few_rows
// CHECK-NOT: tile_gpu.scaled_mma
// CHECK: tile.mmaf {{.*}} : tensor<64x64xbf16>, tensor<64x16xbf16>
tile.entry @too_few_rows(%byte: i8, %scale: f8E4M3FN) attributes {tile_gpu.schedule = #schedule} {
  %a = tile.broadcast %byte : i8 -> tensor<64x32xi8>
  %b = tile.broadcast %byte : i8 -> !rhs
  %x = tile.broadcast %scale : f8E4M3FN -> tensor<64x4xf8E4M3FN>
  %y = tile.broadcast %scale : f8E4M3FN -> !rhs_scales
  %zeros = arith.constant dense<0.0> : tensor<64x16xf32>
  %0 = tile_gpu.scaled_mma %a, %b, %zeros, %x, %y
      : (tensor<64x32xi8>, !rhs, tensor<64x16xf32>, tensor<64x4xf8E4M3FN>, !rhs_scales) -> tensor<64x16xf32>
  tile.print_tko "%f"(%0 : tensor<64x16xf32>)
  tile.return
}

// The MMA that takes a left operand transposed reads it from a buffer, and starts while the other is in flight.
// RUN: tile-opt %s --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma \
// RUN:   --tile-gpu-assign-layouts --tile-gpu-pipeline | FileCheck %s
// CHECK: %[[ROUNDED:.*]] = arith.truncf
// CHECK: tile_gpu.wgmma %[[ROUNDED]],
// CHECK-NOT: {{convert_layout|wgmma_wait}}
// CHECK: tile_gpu.stage
// CHECK-NOT: {{convert_layout|wgmma_wait}}
// CHECK: tile_gpu.wgmma %{{.*}} : (!buffer

!matrix = !tile.tensor_view<1024x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @both_ways(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, stages = 2>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %last:2 = scf.for %i = %zero to %n step %one iter_args(%rows = %zeros, %columns = %zeros) -> (!sum, !sum) : i32 {
    %k, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %scores = tile.mmaf %k, %k, %zeros : !half, !half, !sum
    %rounded = arith.truncf %scores : !sum to !half
    %plain = tile.mmaf %rounded, %k, %rows : !half, !half, !sum
    %turned = tile.permute %rounded [1, 0] : !half -> !half
    %transposed = tile.mmaf %turned, %k, %columns : !half, !half, !sum
    scf.yield %plain, %transposed : !sum, !sum
  }
  tile.print_tko "%f %f"(%last#0, %last#1 : !sum, !sum)
  tile.return
}

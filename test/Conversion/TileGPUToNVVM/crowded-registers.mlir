// ptxas can fail to place a wgmma that needs nearly all 96 registers, so one whose left operand is in registers is narrower.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s
// RUN: tile-translate --tile-to-cubin %s -o %t
// At its own level 0, ptxas would add waits and might not find the registers at all.
// RUN: tile-translate --tile-to-cubin -O0 --remarks %s -o %t 2>&1 | not grep C7517

// CHECK: .maxnreg 96
// CHECK: wgmma.mma_async.sync.aligned.m64n128k16
// CHECK: wgmma.mma_async.sync.aligned.m64n64k16
!lhs = tensor<256x64xf16>
!rhs = tensor<64x128xf16>
!sum = tensor<256x128xf32>
!input = !tile.tensor_view<1024x1024xf16, strides=[1024, 1]>
!output = !tile.tensor_view<256x128xf32, strides=[128, 1]>
!lhs_tiles = !tile.partition_view<256x64, !input>
!rhs_tiles = !tile.partition_view<64x128, !input>
!sums = !tile.partition_view<256x128, !output>

tile.entry @two_accumulators(%in: !tile.ptr<f16>, %out: !tile.ptr<f32>, %steps: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 16, pipeline = in_order>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %input = tile.make_tensor_view %aligned : !input
  %lhs_tiles = tile.make_partition_view %input : !lhs_tiles
  %rhs_tiles = tile.make_partition_view %input : !rhs_tiles
  %first, %second = scf.for %i = %zero to %steps step %one iter_args(%x = %zeros, %y = %zeros) -> (!sum, !sum) : i32 {
    %a, %t0 = tile.load_view_tko weak %lhs_tiles[%zero, %i] : !lhs_tiles[i32, i32] -> !lhs
    %b, %t1 = tile.load_view_tko weak %rhs_tiles[%i, %zero] : !rhs_tiles[i32, i32] -> !rhs
    %plain = tile.mmaf %a, %b, %x : !lhs, !rhs, !sum
    %square = arith.mulf %a, %a : !lhs
    %squared = tile.mmaf %square, %b, %y : !lhs, !rhs, !sum
    scf.yield %plain, %squared : !sum, !sum
  }
  %product = arith.mulf %first, %second : !sum
  %output = tile.make_tensor_view %out : !output
  %sums = tile.make_partition_view %output : !sums
  %t2 = tile.store_view_tko weak %product, %sums[%zero, %zero] : !sum, !sums[i32, i32]
  tile.return
}

// An MMA that only adds to a carried sum goes last, and runs while the other's result is used.
// DEFINE: %{pipeline} = tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize \
// DEFINE:   --tile-gpu-lower-mma --tile-gpu-assign-layouts --tile-gpu-pipeline
// RUN: sed 's/STORED/%%share/' %s | %{pipeline} | FileCheck %s --check-prefix=HELD
// HELD: scf.for {{.*}} iter_args(%[[SUM:.*]] =
// HELD-COUNT-2: tile_gpu.wgmma %{{.*}}, %cst
// HELD: tile_gpu.wgmma %{{.*}}, %[[SUM]] :
// HELD: tile_gpu.wgmma_wait pending 1
// HELD: tile_gpu.tma_store %
// HELD: tile_gpu.wgmma_wait pending 0

// This sum is needed in its own iteration.
// RUN: sed 's/STORED/%%next/' %s | %{pipeline} | FileCheck %s --check-prefix=KEPT
// KEPT: scf.for {{.*}} iter_args(%[[SUM:.*]] =
// KEPT: tile_gpu.wgmma %{{.*}}, %[[SUM]] :
// KEPT: tile_gpu.wgmma %{{.*}}, %cst

!matrix = !tile.tensor_view<1024x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @backward(%in: !tile.ptr<f16>, %n: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %last = scf.for %i = %zero to %n step %one iter_args(%total = %zeros) -> !sum : i32 {
    %q, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %scores = tile.mmaf %q, %q, %zeros : !half, !half, !sum
    %slopes = arith.truncf %scores : !sum to !half
    %next = tile.mmaf %slopes, %q, %total : !half, !half, !sum
    %share = tile.mmaf %q, %slopes, %zeros : !half, !half, !sum
    %used = arith.addf %share, STORED : !sum
    %narrow = arith.truncf %used : !sum to !half
    %t1 = tile.store_view_tko weak %narrow, %tiles[%n, %zero] : !half, !tiles[i32, i32]
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// DEFINE: %{mode} = across
// DEFINE: %{stages} = 2
// DEFINE: %{pipeline} = sed 's/MODE/%{mode}/; s/STAGES/%{stages}/' %s \
// DEFINE:   | tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma \
// DEFINE:     --tile-gpu-assign-layouts --tile-gpu-pipeline --tile-gpu-pipeline --remarks-filter=tile-gpu-pipeline 2>&1

// The last MMA runs an iteration late, on the buffer that the first has read.
// RUN: %{pipeline} | FileCheck %s --check-prefix=ACROSS
// ACROSS: the MMA overlaps the next iteration
// ACROSS: scf.if
// ACROSS: scf.for
// ACROSS-NEXT: tile_gpu.ring_wait %{{.*}} {held}
// ACROSS-COUNT-3: tile_gpu.wgmma %
// ACROSS: tile_gpu.wgmma_wait pending 2
// ACROSS: math.exp2
// ACROSS: tile_gpu.wgmma_wait pending 1
// ACROSS: arith.mulf
// ACROSS: tile_gpu.wgmma_wait pending 0
// ACROSS: arith.truncf
// ACROSS: scf.yield
// ACROSS: tile_gpu.ring_wait %{{.*}} {held}
// ACROSS: tile_gpu.wgmma %

// The second MMA needs nothing of the first, and runs under the exponential.
// REDEFINE: %{mode} = within
// RUN: %{pipeline} | FileCheck %s --check-prefix=WITHIN --implicit-check-not=scf.if
// WITHIN: the MMA stays in its own iteration
// WITHIN-COUNT-2: tile_gpu.wgmma %
// WITHIN: tile_gpu.wgmma_wait pending 1
// WITHIN: math.exp2
// WITHIN: tile_gpu.wgmma_wait pending 0
// WITHIN: tile_gpu.wgmma %
// WITHIN-NEXT: tile_gpu.wgmma_wait pending 0
// WITHIN-NEXT: tile_gpu.ring_release

// REDEFINE: %{mode} = in_order
// RUN: %{pipeline} | FileCheck %s --check-prefix=IN-ORDER --implicit-check-not='pending 1'
// IN-ORDER: the MMAs of the loop do not overlap

// REDEFINE: %{mode} = across
// REDEFINE: %{stages} = 1
// RUN: %{pipeline} | FileCheck %s --check-prefix=SINGLE --implicit-check-not=held
// SINGLE: its right operand has only one buffer

!matrix = !tile.tensor_view<1024x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @three(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, stages = STAGES, pipeline = MODE>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %scores = tile.mmaf %q, %k, %zeros : !half, !half, !sum
    %weights = math.exp2 %scores : !sum
    %slopes = tile.mmaf %k, %q, %zeros : !half, !half, !sum
    %both = arith.mulf %weights, %slopes : !sum
    %rounded = arith.truncf %both : !sum to !half
    %next = tile.mmaf %rounded, %k, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// A loop that scales each MMA's result must wait for it, and does all else under it.
// DEFINE: %{mode} = across
// DEFINE: %{stages} = 3
// DEFINE: %{pipeline} = sed 's/MODE/%{mode}/; s/STAGES/%{stages}/' %s \
// DEFINE:   | tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma \
// DEFINE:     --tile-gpu-assign-layouts --tile-gpu-pipeline --remarks-filter=tile-gpu-pipeline 2>&1

// The scale is loaded first, and the buffers go back under the next MMA. A sum of fp8 that starts at zero needs no addition.
// RUN: %{pipeline} | FileCheck %s --check-prefix=LATE
// LATE: the MMA stays in its own iteration: the loop does more than add its MMAs to carried sums
// LATE: tile.load_ptr_tko
// LATE: tile_gpu.ring_wait
// LATE: tile_gpu.wgmma %
// LATE-NEXT: tile_gpu.ring_release %[[A:.*]] keep 1
// LATE-NEXT: tile_gpu.ring_release %[[B:.*]] keep 1
// LATE: %[[PART:.*]] = tile_gpu.wgmma_wait pending 0
// LATE-NEXT: arith.mulf %[[PART]]
// LATE-NEXT: arith.addf
// LATE-NEXT: scf.yield
// LATE-DAG: tile_gpu.ring_release %[[A]] keep 0
// LATE-DAG: tile_gpu.ring_release %[[B]] keep 0

// A ring of two would have no buffer left to fill.
// REDEFINE: %{stages} = 2
// RUN: %{pipeline} | FileCheck %s --check-prefix=SHALLOW --implicit-check-not='keep 1'
// SHALLOW: tile_gpu.wgmma_wait pending 0
// SHALLOW-NEXT: tile_gpu.ring_release

// REDEFINE: %{stages} = 3
// REDEFINE: %{mode} = in_order
// RUN: %{pipeline} | FileCheck %s --check-prefix=IN-ORDER --implicit-check-not='keep 1'
// IN-ORDER: the MMAs of the loop do not overlap: the schedule has no registers for it
// IN-ORDER: tile_gpu.wgmma %
// IN-ORDER: tile.load_ptr_tko

// REDEFINE: %{mode} = none
// RUN: %{pipeline} | FileCheck %s --check-prefix=NONE
// NONE: the MMAs of the loop do not overlap: the schedule or the options forbid it

!matrix = !tile.tensor_view<1024x64xf8E4M3FN, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!byte = tensor<64x64xf8E4M3FN>
!sum = tensor<64x64xf32>

tile.entry @scaled(%in: !tile.ptr<f8E4M3FN>, %scales: !tile.ptr<f32>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, stages = STAGES, pipeline = MODE>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f8E4M3FN>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !byte
    %next = arith.addi %i, %one : i32
    %rows, %t1 = tile.load_view_tko weak %tiles[%next, %zero] : !tiles[i32, i32] -> !byte
    %b = tile.permute %rows [1, 0] : !byte -> !byte
    %part = tile.mmaf %a, %b, %zeros : !byte, !byte, !sum
    %scale, %t2 = tile.load_ptr_tko weak %scales : !tile.ptr<f32>
    %wide = tile.broadcast %scale : f32 -> !sum
    %scaled = arith.mulf %part, %wide : !sum
    %total = arith.addf %acc, %scaled : !sum
    scf.yield %total : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

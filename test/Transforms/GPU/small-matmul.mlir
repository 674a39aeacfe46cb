// One loop of MMAs, after each pass that decides something about it.

// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule -o %t.scheduled
// RUN: FileCheck %s --check-prefix=SCHEDULE < %t.scheduled
// SCHEDULE: #tile_gpu.schedule<warps = 4
// EXAMPLE: --tile-set-target --tile-gpu-schedule
// EXAMPLE-SHOW: mmaf

// RUN: tile-opt %t.scheduled --tile-gpu-plan -o %t.planned
// RUN: FileCheck %s --check-prefix=PLAN < %t.planned
// PLAN: tile.load_view_tko {{.*}}#tile_gpu.stream<engine = tma
// PLAN: tile.mmaf {{.*}}#tile_gpu.mma<path = wgmma
// EXAMPLE: --tile-set-target --tile-gpu-schedule --tile-gpu-plan
// EXAMPLE-SHOW: load_view|mmaf

// RUN: tile-opt %t.planned --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma -o %t.lowered
// RUN: FileCheck %s --check-prefix=MMA < %t.lowered
// MMA: %[[BUFFER:.*]] = tile_gpu.ring_wait
// MMA: tile_gpu.wgmma %[[BUFFER]], %[[BUFFER]]
// MMA-NEXT: tile_gpu.wgmma_wait pending 0
// EXAMPLE: --tile-stage-schedule --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma
// EXAMPLE-SHOW: ring_wait|ring_release|load_shared|mma

// RUN: tile-opt %t.lowered --tile-gpu-assign-layouts --tile-gpu-pipeline | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: tile_gpu.wgmma %
// PIPELINE-NEXT: tile_gpu.wgmma_wait pending 1
// PIPELINE-NEXT: tile_gpu.ring_release %{{.*}} keep 1
// PIPELINE: tile_gpu.wgmma_wait pending 0
// EXAMPLE: --tile-stage-schedule --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma --tile-gpu-assign-layouts --tile-gpu-pipeline
// EXAMPLE-SHOW: ring_wait|ring_release|mma

!matrix = !tile.tensor_view<1024x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @squares(%in: !tile.ptr<f16>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %total = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %x, %x, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%total : !sum)
  tile.return
}

// RUN: tile-opt %s --tile-set-target=arch=sm_80 --tile-gpu-lower-mma | FileCheck %s --check-prefixes=CHECK,AMPERE
// RUN: tile-opt %s --tile-set-target=arch=sm_90a --tile-gpu-lower-mma | FileCheck %s --check-prefixes=CHECK,HOPPER

!wide = tensor<16x16xf32>
!narrow = tensor<16x16xtf32>
!buffer = !tile_gpu.buffer<!wide, offsets [4, 8, 16, 32, 64, 128, 256, 512]>
#mma = #tile_gpu.mma<path = mma_sync, slices = 1>

// With no instruction for the cast, the MMA reads f32 in place, and rounds its fragments.
// CHECK-LABEL: @in_place
// AMPERE: %[[BUFFER:.*]] = tile_gpu.ring_wait
// AMPERE: %[[TURNED:.*]] = tile_gpu.view %[[BUFFER]]
// AMPERE-NOT: tile.ftof
// AMPERE: tile_gpu.mma_sync %[[BUFFER]], %[[TURNED]]
// HOPPER: tile_gpu.mma_sync {{.*}} : (tensor<16x16xtf32>, tensor<16x16xtf32>,
tile.entry @in_place() {
  %zeros = arith.constant dense<0.0> : !wide
  %ring = tile_gpu.ring cp_async 2 : !tile_gpu.ring<!buffer>
  %buffer = tile_gpu.ring_wait %ring : !tile_gpu.ring<!buffer>
  %tile = tile_gpu.load_shared %buffer : (!buffer) -> !wide
  %a = tile.ftof %tile : !wide -> !narrow
  %b = tile.permute %a [1, 0] : !narrow -> !narrow
  %0 = tile.mmaf %a, %b, %zeros {tile_gpu.mma = #mma} : !narrow, !narrow, !wide
  tile.print_tko "%f"(%0 : !wide)
  tile.return
}

// One cast is outside the loop, and the other rounds another way.
// CHECK-LABEL: @near_misses
// CHECK: tile_gpu.mma_sync {{.*}} : (tensor<16x16xtf32>, tensor<16x16xtf32>,
tile.entry @near_misses(%trips: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !wide
  %ring = tile_gpu.ring cp_async 2 : !tile_gpu.ring<!buffer>
  %buffer = tile_gpu.ring_wait %ring : !tile_gpu.ring<!buffer>
  %tile = tile_gpu.load_shared %buffer : (!buffer) -> !wide
  %a = tile.ftof %tile : !wide -> !narrow
  %sum = scf.for %i = %zero to %trips step %one iter_args(%acc = %zeros) -> !wide : i32 {
    %b = tile.ftof %tile rounding<zero> : !wide -> !narrow
    %next = tile.mmaf %a, %b, %acc {tile_gpu.mma = #mma} : !narrow, !narrow, !wide
    scf.yield %next : !wide
  }
  tile.print_tko "%f"(%sum : !wide)
  tile.return
}

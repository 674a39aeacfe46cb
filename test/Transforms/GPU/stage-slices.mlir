// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule --tile-gpu-stage-slices -o %t
// RUN: FileCheck %s --implicit-check-not=tile_gpu.stage --implicit-check-not=tile.reduce < %t
// RUN: tile-opt %t --tile-gpu-stage-slices | diff - %t

!tile = tensor<16x64xf32>
!rows = tensor<16x64xi32>
!row = tensor<64xf32>

// An index that no row has gives zeros.
// CHECK-LABEL: @picks_a_row
// CHECK: %[[BUFFER:.*]] = tile_gpu.stage
// CHECK: tile_gpu.barrier
// CHECK-NEXT: scf.for %[[I:[^ ]*]] =
// CHECK: tile_gpu.load_shared %[[BUFFER]]{{.*}} -> tensor<1x64xf32>
// CHECK: arith.cmpi ult, %[[I]], %c16
// CHECK: arith.select
// EXAMPLE: --tile-set-target --tile-gpu-schedule --tile-gpu-stage-slices
// EXAMPLE-SHOW: scf.for|tile.reduce|stage|load_shared|barrier|select
tile.entry @picks_a_row(%x: f32, %n: i32, %step: i32) {
  %tile = tile.broadcast %x : f32 -> !tile
  %zeros = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<16xi32>
  %column = tile.reshape %iota : tensor<16xi32> -> tensor<16x1xi32>
  %rows = tile.broadcast %column : tensor<16x1xi32> -> !rows
  scf.for %i = %step to %n step %step : i32 {
    %chosen = tile.broadcast %i : i32 -> !rows
    %mask = arith.cmpi eq, %rows, %chosen : !rows
    %kept = arith.select %mask, %tile, %zeros : tensor<16x64xi1>, !tile
    %row = tile.reduce %kept dim = 0 identities = [0.0 : f32] : !tile -> !row {
    ^bb0(%a: f32, %b: f32):
      %0 = arith.addf %a, %b : f32
      tile.yield %0 : f32
    }
    tile.print_tko "%f"(%row : !row)
  }
  tile.return
}

// The first sums along the other axis, the second keeps several rows, and the third's tile changes.
// CHECK-LABEL: @near_misses
// CHECK-COUNT-3: tile.reduce
tile.entry @near_misses(%x: f32, %n: i32, %step: i32) {
  %tile = tile.broadcast %x : f32 -> !tile
  %zeros = arith.constant dense<0.0> : !tile
  %iota = tile.iota : tensor<16xi32>
  %column = tile.reshape %iota : tensor<16xi32> -> tensor<16x1xi32>
  %rows = tile.broadcast %column : tensor<16x1xi32> -> !rows
  scf.for %i = %step to %n step %step : i32 {
    %chosen = tile.broadcast %i : i32 -> !rows
    %one = arith.cmpi eq, %rows, %chosen : !rows
    %some = arith.cmpi slt, %rows, %chosen : !rows
    %moving = arith.sitofp %chosen : !rows to !tile
    %first = arith.select %one, %tile, %zeros : tensor<16x64xi1>, !tile
    %second = arith.select %some, %tile, %zeros : tensor<16x64xi1>, !tile
    %third = arith.select %one, %moving, %zeros : tensor<16x64xi1>, !tile
    %across = tile.reduce %first dim = 1 identities = [0.0 : f32] : !tile -> tensor<16xf32> {
    ^bb0(%a: f32, %b: f32):
      %0 = arith.addf %a, %b : f32
      tile.yield %0 : f32
    }
    %several = tile.reduce %second dim = 0 identities = [0.0 : f32] : !tile -> !row {
    ^bb0(%a: f32, %b: f32):
      %0 = arith.addf %a, %b : f32
      tile.yield %0 : f32
    }
    %fresh = tile.reduce %third dim = 0 identities = [0.0 : f32] : !tile -> !row {
    ^bb0(%a: f32, %b: f32):
      %0 = arith.addf %a, %b : f32
      tile.yield %0 : f32
    }
    tile.print_tko "%f%f%f"(%across, %several, %fresh : tensor<16xf32>, !row, !row)
  }
  tile.return
}

// RUN: tile-opt %s --canonicalize -split-input-file | FileCheck %s

// CHECK-LABEL: @two_roundings
// CHECK: %[[WIDE:.*]] = arith.sitofp %{{.*}} : i32 to f32
// CHECK: tile.ftof %[[WIDE]] : f32 -> bf16
func.func private @two_roundings(%n: i32) -> bf16 {
  %wide = arith.sitofp %n : i32 to f32
  %narrow = arith.truncf %wide : f32 to bf16
  return %narrow : bf16
}

// CHECK-LABEL: @casts
// CHECK-DAG: tile.ftof %{{.*}} : f32 -> f8E5M2
// CHECK-DAG: arith.truncf %{{.*}} : f32 to f16
tile.entry @casts(%x: f32) {
  %infinity = arith.constant 0x7F800000 : f32
  %saturated = arith.truncf %infinity : f32 to f8E5M2
  %half = arith.truncf %x : f32 to f16
  tile.print_tko "%f %f"(%saturated, %half : f8E5M2, f16)
  tile.return
}

// A loop that upstream counts right stays a `for`.
// CHECK-LABEL: @loops
// CHECK: scf.while
// CHECK: scf.for
tile.entry @loops() {
  %low = arith.constant -100 : i8
  %zero = arith.constant 0 : i8
  %high = arith.constant 100 : i8
  %step = arith.constant 50 : i8
  scf.for %i = %low to %high step %step : i8 {
    tile.print_tko "%d"(%i : i8)
  }
  scf.for %i = %zero to %high step %step : i8 {
    tile.print_tko "%d"(%i : i8)
  }
  tile.return
}

// -----

// A module with no kernel gets no `tile` op.
// CHECK-LABEL: @no_tile_program
// CHECK-NOT: tile.ftof
func.func @no_tile_program(%n: i32, %p: !tile.ptr<i32>) -> bf16 {
  %wide = arith.sitofp %n : i32 to f32
  %narrow = arith.truncf %wide : f32 to bf16
  return %narrow : bf16
}

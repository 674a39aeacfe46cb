// RUN: tile-opt %s --sccp | FileCheck %s

// Upstream's folder would keep the infinity, which a tile program saturates.
// CHECK-LABEL: @casts
// CHECK-DAG: %[[HALF:.*]] = arith.constant 0x7C00 : f16
// CHECK-DAG: %[[BYTE:.*]] = tile.ftof %{{.*}} : f32 -> f8E5M2
// CHECK: tile.print_tko "%f %f"(%[[BYTE]], %[[HALF]]
tile.entry @casts() {
  %infinity = arith.constant 0x7F800000 : f32
  %saturated = arith.truncf %infinity : f32 to f8E5M2
  %half = arith.truncf %infinity : f32 to f16
  tile.print_tko "%f %f"(%saturated, %half : f8E5M2, f16)
  tile.return
}

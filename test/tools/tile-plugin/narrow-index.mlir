// Split points are computed in 64 bits, which a narrower index could not hold.

// RUN: mlir-opt %s --load-pass-plugin=%plugin --split-input-file \
// RUN:   --pass-pipeline="builtin.module(tile-split-loops)" | FileCheck %s

// CHECK-LABEL: @wide
// CHECK-COUNT-2: affine.for
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 64>} {
  func.func @wide(%x: memref<?xf32>, %v: f32, %n: index) {
    affine.for %i = 0 to %n {
      affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
        affine.store %v, %x[%i - 1] : memref<?xf32>
      }
    }
    return
  }
}

// -----

// CHECK-LABEL: @narrow
// CHECK-NEXT: affine.for
// CHECK-NOT:  affine.for
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 32>} {
  func.func @narrow(%x: memref<?xf32>, %v: f32, %n: index) {
    affine.for %i = 0 to %n {
      affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
        affine.store %v, %x[%i - 1] : memref<?xf32>
      }
    }
    return
  }
}

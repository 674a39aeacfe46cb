// The pass creates ops of dialects that its input has not loaded.

// RUN: tile-opt %s --tile-split-loops --split-input-file | FileCheck %s

// CHECK-LABEL: @size
// CHECK: memref.dim
func.func @size(%x: memref<?xf32>, %v: vector<8xf32>, %first: index, %n: index, %step: index) {
  scf.for %i = %first to %n step %step {
    vector.transfer_write %v, %x[%i] : vector<8xf32>, memref<?xf32>
  }
  return
}

// -----

// CHECK-LABEL: @lowered
// CHECK: memref.store
func.func @lowered(%x: memref<?xf32>, %v: f32) {
  affine.for %i = 0 to 100 {
    affine.for %j = 0 to 100 {
      affine.if affine_set<(i, j) : (i - j >= 0)>(%i, %j) {
        affine.store %v, %x[%j] : memref<?xf32>
      }
    }
  }
  return
}

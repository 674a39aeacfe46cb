// Each thread has its own split point, so a barrier must not be copied.

// RUN: mlir-opt %s --load-pass-plugin=%plugin --pass-pipeline="builtin.module(tile-split-loops)" \
// RUN:   | FileCheck %s --implicit-check-not=affine.for

gpu.module @device {
  func.func private @helper()

  // CHECK-LABEL: @kernel
  gpu.func @kernel(%x: memref<?xindex>, %n: index) kernel {
    // CHECK-COUNT-2: affine.for
    affine.for %i = 0 to %n {
      %thread = gpu.thread_id x
      %below = arith.cmpi slt, %i, %thread : index
      %v = arith.select %below, %i, %n : index
      affine.store %v, %x[%i] : memref<?xindex>
    }
    %thread = gpu.thread_id x
    // CHECK: affine.for
    // CHECK: gpu.barrier
    affine.for %i = 0 to %n {
      %below = arith.cmpi slt, %i, %thread : index
      %v = arith.select %below, %i, %n : index
      affine.store %v, %x[%i] : memref<?xindex>
      gpu.barrier
    }
    // CHECK: affine.for
    // CHECK: call @helper
    affine.for %i = 0 to %n {
      %below = arith.cmpi slt, %i, %thread : index
      %v = arith.select %below, %i, %n : index
      affine.store %v, %x[%i] : memref<?xindex>
      func.call @helper() : () -> ()
    }
    gpu.return
  }
}

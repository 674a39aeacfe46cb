// RUN: tile-opt %s --tile-split-loops --split-input-file --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=.if --implicit-check-not=.for

// CHECK-LABEL: @edges
// CHECK:      affine.for %{{.*}} = 0 to 1 {
// CHECK-NEXT: }
// CHECK:      affine.for %{{.*}} = 1 to 99 {
// CHECK-NEXT:   affine.load
// CHECK:      affine.for %{{.*}} = 99 to 100 {
// CHECK-NEXT: }
func.func @edges(%x: memref<100xf32>) {
  affine.for %i = 0 to 100 {
    affine.if affine_set<(i) : (i - 1 >= 0, 98 - i >= 0)>(%i) {
      %left = affine.load %x[%i - 1] : memref<100xf32>
      affine.store %left, %x[%i + 1] : memref<100xf32>
    }
  }
  return
}

// The first and last rows keep their tests, and so do the ends of each other row. The short loop
// stays whole, and all bounds are symbols.
// CHECK-LABEL: @stencil
// CHECK: affine.for
// CHECK:   affine.for
// CHECK:     affine.for %{{.*}} = 0 to 3
// CHECK:       affine.if
// CHECK: affine.for
// CHECK:   affine.for
// CHECK:     affine.for %{{.*}} = 0 to 3
// CHECK:       affine.if affine_set<(d0, d1)[s0] : (d0 + d1 - 1 >= 0, -d0 + s0 - d1 >= 0)>
// CHECK:   affine.for
// CHECK-NEXT: affine.for %{{.*}} = 0 to 3
// CHECK-NEXT:   affine.store
// CHECK:   affine.for
// CHECK:     affine.for %{{.*}} = 0 to 3
// CHECK:       affine.if
// CHECK: affine.for
// CHECK:   affine.for
// CHECK:     affine.for %{{.*}} = 0 to 3
// CHECK:       affine.if
func.func @stencil(%x: memref<?x?xf32>, %v: f32, %m: index, %n: index) {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.for %k = 0 to 3 {
        affine.if affine_set<(i, j, k)[m, n] :
            (i - 1 >= 0, m - 2 - i >= 0, j + k - 1 >= 0, n - j - k >= 0)>(%i, %j, %k)[%m, %n] {
          affine.store %v, %x[%i, %j + %k - 1] : memref<?x?xf32>
        }
      }
    }
  }
  return
}

// CHECK-LABEL: @clamps
// CHECK:      affine.for %{{.*}} = 0 to 1 {
// CHECK:      affine.for %[[I:.*]] = 1 to 63 {
// CHECK-NEXT:   %[[LEFT:.*]] = affine.apply affine_map<(d0) -> (d0 - 1)>(%[[I]])
// CHECK-NEXT:   %[[RIGHT:.*]] = index.add
// CHECK-NEXT:   memref.load %arg0[%[[LEFT]]]
// CHECK-NEXT:   memref.store %{{.*}}, %arg0[%[[RIGHT]]]
// CHECK:      affine.for %{{.*}} = 63 to 64 {
func.func @clamps(%x: memref<64xf32>) {
  %one = index.constant 1
  %last = index.constant 63
  affine.for %i = 0 to 64 {
    %left = affine.max affine_map<(i) -> (i - 1, 0)>(%i)
    %next = index.add %i, %one
    %right = index.mins %next, %last
    %v = memref.load %x[%left] : memref<64xf32>
    memref.store %v, %x[%right] : memref<64xf32>
  }
  return
}

// -----

func.func private @taken()

// A test in the middle is no edge. The second loop starts on a step.
// CHECK-LABEL: @middle
// CHECK:      affine.for %{{.*}} = 0 to 500 step 3 {
// CHECK-NEXT: }
// CHECK:      affine.for %{{.*}} = 501 to 1000 step 3 {
// CHECK-NEXT:   @taken
func.func @middle() {
  affine.for %i = 0 to 1000 step 3 {
    affine.if affine_set<(i) : (i - 500 >= 0)>(%i) {
      func.call @taken() : () -> ()
    }
  }
  return
}

// `min(n, i)` is neither a symbol nor a dimension.
// CHECK-LABEL: @triangle
// CHECK:      affine.for %[[I:.*]] = 0 to %arg2
// CHECK:        arith.minsi %arg2, %[[I]]
// CHECK:        scf.for
// CHECK-NEXT:     memref.store
// CHECK:        scf.for
// CHECK-NEXT:   }
func.func @triangle(%x: memref<?xf32>, %v: f32, %n: index) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %below = index.cmp slt(%j, %i)
      scf.if %below {
        affine.store %v, %x[%j] : memref<?xf32>
      }
    }
  }
  return
}

// CHECK-LABEL: @unswitch
// CHECK-NEXT: affine.if
// CHECK-NEXT:   affine.for
// CHECK-NEXT:     @taken
// CHECK:      else
// CHECK-NEXT:   affine.for
// CHECK-NEXT:   }
func.func @unswitch(%n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<()[n] : (n mod 4 == 0)>()[%n] {
      func.call @taken() : () -> ()
    }
  }
  return
}

// Not linear in the index, and a division by what is zero when the loop has no trips.
// CHECK-LABEL: @near_misses
// CHECK-NEXT: affine.for
// CHECK-NEXT:   affine.if
// CHECK:        affine.if
func.func @near_misses(%n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(i) : (i mod 4 == 0)>(%i) {
      func.call @taken() : () -> ()
    }
    affine.if affine_set<()[n] : (12 mod n == 0)>()[%n] {
      func.call @taken() : () -> ()
    }
  }
  return
}

// An `affine.parallel` would not survive its loop becoming an `scf.for`.
// CHECK-LABEL: @not_lowered
// CHECK-NEXT: affine.for
// CHECK-NEXT:   affine.if
func.func @not_lowered(%n: index) {
  affine.for %i = 0 to %n {
    affine.if affine_set<(i) : (i - 1 >= 0)>(%i) {
      affine.parallel (%j) = (0) to (%i) {
        func.call @taken() : () -> ()
      }
    }
  }
  return
}

// A `linalg.index` has no operands, and yet is not invariant.
// CHECK-LABEL: @foreign_region
// CHECK:      affine.for
// CHECK-NEXT:   linalg.generic
// CHECK:          arith.select
func.func @foreign_region(%x: memref<8xindex>) {
  affine.for %i = 0 to 100 {
    linalg.generic {indexing_maps = [affine_map<(k) -> (k)>], iterator_types = ["parallel"]}
        outs(%x : memref<8xindex>) {
    ^body(%old: index):
      %k = linalg.index 0 : index
      %below = arith.cmpi slt, %i, %k : index
      %new = arith.select %below, %k, %old : index
      linalg.yield %new : index
    }
  }
  return
}

// The copy ahead of the loop runs even if the loop does not, so it promises nothing.
// CHECK-LABEL: @no_poison
// CHECK: arith.addi %arg0, %arg1 : i32
// CHECK-COUNT-2: scf.for
func.func @no_poison(%a: i32, %b: i32) {
  %c1 = arith.constant 1 : i32
  scf.for %i = %a to %b step %c1 : i32 {
    %sum = arith.addi %a, %b overflow<nsw> : i32
    %below = arith.cmpi slt, %i, %sum : i32
    scf.if %below {
      func.call @taken() : () -> ()
    }
  }
  return
}

// -----

// In the interior, the index takes the place of a symbol, and so becomes a dimension.
// CHECK-LABEL: @clamp_as_symbol
// CHECK: affine.for
// CHECK: affine.for %[[I:.*]] =
// CHECK-NEXT: affine.apply affine_map<(d0) -> (d0 - 1)>(%[[I]])
func.func @clamp_as_symbol(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  %c1 = arith.constant 1 : index
  affine.for %i = 0 to %n {
    %clamped = arith.maxsi %i, %c1 : index
    %j = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%clamped]
    %v = memref.load %a[%j] : memref<?xf32>
    affine.store %v, %b[%i] : memref<?xf32>
  }
  return
}

// -----

// In a kernel too, a loop stays whole if it could not become an scf.for.
// CHECK-LABEL: @in_a_kernel
// CHECK: affine.for
// CHECK: scf.if
tile.entry @in_a_kernel(%m: i32) {
  %n = arith.index_cast %m : i32 to index
  %a = ub.poison : memref<128xf32>
  affine.for %i = 0 to 100 {
    %inside = arith.cmpi slt, %i, %n : index
    scf.if %inside {
      %v = affine.vector_load %a[%i] : memref<128xf32>, vector<4xf32>
      affine.vector_store %v, %a[0] : memref<128xf32>, vector<4xf32>
    }
  }
  tile.return
}

// RUN: tile-opt %s --tile-hoist --allow-unregistered-dialect | FileCheck %s

func.func private @opaque()

// CHECK-LABEL: @distinct_buffers
// CHECK:      %[[RUNS:.*]] = arith.cmpi sgt, %arg2, %c0
// CHECK:      %[[SCALE:.*]] = scf.if %[[RUNS]]
// CHECK-NEXT:   affine.load
// CHECK:      affine.for
// CHECK-NEXT:   affine.store %[[SCALE]]
func.func @distinct_buffers(%a: memref<?xf32>, %b: memref<?xf32>, %n: index) {
  %x, %y = memref.distinct_objects %a, %b : memref<?xf32>, memref<?xf32>
  affine.for %i = 0 to %n {
    %scale = affine.load %x[0] : memref<?xf32>
    affine.store %scale, %y[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @arguments_may_alias
// CHECK-NEXT: affine.for
// CHECK-NEXT:   affine.load
func.func @arguments_may_alias(%x: memref<8xf32>, %y: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %scale = affine.load %x[0] : memref<8xf32>
    affine.store %scale, %y[%i] : memref<8xf32>
  }
  return
}

// The store before it is to a new buffer, and the loop is known to run.
// CHECK-LABEL: @after_a_store
// CHECK-NEXT: memref.alloc
// CHECK-NEXT: vector.load
// CHECK-NEXT: affine.for
func.func @after_a_store(%x: memref<8xf32>, %v: f32, %at: index) {
  %y = memref.alloc() : memref<8xf32>
  affine.for %i = 0 to 8 {
    affine.store %v, %y[%i] : memref<8xf32>
    %row = vector.load %x[%at] : memref<8xf32>, vector<4xf32>
    vector.store %row, %y[%at] : memref<8xf32>, vector<4xf32>
  }
  return
}

// CHECK-LABEL: @what_may_write
// CHECK-COUNT-5: affine.for {{.*}}{{[[:space:]]+}}{{.*}} affine.load
func.func @what_may_write(%tag: memref<1xi32>, %v: f32, %n: index) {
  %x = memref.alloc() : memref<8xf32>
  %view = memref.subview %x[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  affine.for %i = 0 to 4 {
    %old = affine.load %x[0] : memref<8xf32>
    affine.store %v, %view[%i] : memref<4xf32, strided<[1]>>
  }
  affine.for %i = 0 to 4 {
    %old = affine.load %x[0] : memref<8xf32>
    func.call @opaque() : () -> ()
  }
  affine.for %i = 0 to 4 {
    %old = affine.load %x[0] : memref<8xf32>
    "other.op"() : () -> ()
  }
  affine.for %i = 0 to 4 {
    %old = affine.load %x[0] : memref<8xf32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
  }
  affine.for %i = 0 to 4 {
    %old = affine.load %x[0] : memref<8xf32>
    linalg.fill ins(%v : f32) outs(%x : memref<8xf32>)
  }
  // CHECK-NEXT: linalg.fill
  return
}

// CHECK-LABEL: @parallel
// CHECK:      %[[ROWS:.*]] = arith.cmpi sgt, %arg1
// CHECK:      %[[COLUMNS:.*]] = arith.cmpi sgt, %arg2
// CHECK:      %[[RUNS:.*]] = arith.andi %[[ROWS]], %[[COLUMNS]]
// CHECK-NEXT: scf.if %[[RUNS]] -> (vector<4xf32>)
// CHECK-NEXT:   vector.load
// CHECK:      scf.forall
func.func @parallel(%x: memref<?xf32>, %m: index, %n: index) {
  %y = memref.alloc(%m, %n) : memref<?x?xvector<4xf32>>
  scf.forall (%i, %j) in (%m, %n) {
    %row = vector.load %x[%m] : memref<?xf32>, vector<4xf32>
    memref.store %row, %y[%i, %j] : memref<?x?xvector<4xf32>>
  }
  return
}

// No guard is known for this loop, so only what cannot trap leaves it.
// CHECK-LABEL: @unknown_bounds
// CHECK-NEXT: index.add
// CHECK-NEXT: affine.parallel
// CHECK-NEXT:   index.divs
func.func @unknown_bounds(%n: index) {
  affine.parallel (%i) = (0) to (symbol(%n)) {
    %twice = index.add %n, %n
    %ratio = index.divs %twice, %n
  }
  return
}

// MLIR calls all of these pure.
// CHECK-LABEL: @hidden_traps
// CHECK: scf.if {{.*}}{{[[:space:]]+}}{{.*}} affine.apply
// CHECK: scf.if {{.*}}{{[[:space:]]+}}{{.*}} affine.delinearize_index
// CHECK: scf.if {{.*}}{{[[:space:]]+}}{{.*}} tensor.extract
// CHECK: scf.if {{.*}}{{[[:space:]]+}}{{.*}} llvm.srem
// CHECK: affine.for
func.func @hidden_traps(%t: tensor<?xf32>, %n: index, %k: i32) {
  affine.for %i = 0 to %n {
    %rest = affine.apply affine_map<()[n] -> (7 mod n)>()[%n]
    %parts:2 = affine.delinearize_index %n into (%n) : index, index
    %element = tensor.extract %t[%n] : tensor<?xf32>
    %other = llvm.srem %k, %k : i32
  }
  return
}

// Out of an `scf.if`, the remainder would no longer be a symbol.
// CHECK-LABEL: @symbol
// CHECK-NEXT: affine.for
// CHECK-NEXT:   affine.for
// CHECK-NEXT:     arith.remui
func.func @symbol(%x: memref<?xf32>, %v: f32, %m: index, %n: index) {
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %rest = arith.remui %m, %n : index
      affine.store %v, %x[%j + symbol(%rest)] : memref<?xf32>
    }
  }
  return
}

// CHECK-LABEL: @other_types
// CHECK: arith.select
// CHECK: arith.cmpi
// CHECK: scf.for
func.func @other_types(%x: memref<*xi8>, %t: tensor<?x3xi8>, %flag: i1, %n: index) {
  scf.for %i = %n to %n step %n {
    %lanes = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi8>
    %scalable = arith.constant dense<1> : vector<[4]xi8>
    %either = arith.select %flag, %x, %x : memref<*xi8>
    %chosen = arith.select %flag, %t, %t : tensor<?x3xi8>
    %sum = arith.addi %lanes, %lanes : vector<2x3xi8>
    %less = arith.cmpi slt, %sum, %lanes : vector<2x3xi8>
  }
  return
}

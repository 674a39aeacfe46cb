// RUN: tile-opt %s --tile-split-loops | FileCheck %s --implicit-check-not=.for

!row = memref<?xf32>
!lanes = vector<8xf32>

// CHECK-LABEL: @create_mask
// CHECK:      scf.for
// CHECK-NEXT:   vector.load {{.*}}alignment = 4
// CHECK-NEXT:   vector.store
// CHECK-NEXT: }
// CHECK:      scf.for
// CHECK:        vector.maskedload
// CHECK:        vector.maskedstore
func.func @create_mask(%x: !row, %y: !row, %fill: !lanes, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c8 {
    %left = index.sub %n, %i
    %mask = vector.create_mask %left : vector<8xi1>
    %v = vector.maskedload %x[%i], %mask, %fill {alignment = 4} : !row, vector<8xi1>, !lanes into !lanes
    vector.maskedstore %y[%i], %mask, %v : !row, vector<8xi1>, !lanes
  }
  return
}

// CHECK-LABEL: @masked_slices
// CHECK:      affine.for
// CHECK:        %[[SLICE:.*]] = memref.subview %arg0[%{{.*}}] [%c8
// CHECK-NEXT:   %[[V:.*]] = vector.transfer_read %[[SLICE]][%c0], %arg1 {in_bounds = [true]}
// CHECK-NEXT:   vector.transfer_write %[[V]], %[[SLICE]][%c0] {in_bounds = [true]}
// CHECK-NEXT: }
// CHECK:      affine.for
// CHECK:        vector.mask
!slice = memref<?xf32, strided<[1], offset: ?>>
func.func @masked_slices(%x: !row, %pad: f32, %n: index) {
  %c0 = arith.constant 0 : index
  affine.for %i = 0 to %n step 8 {
    %size = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %mask = vector.create_mask %size : vector<8xi1>
    %slice = memref.subview %x[%i] [%size] [1] : !row to !slice
    %v = vector.mask %mask { vector.transfer_read %slice[%c0], %pad : !slice, !lanes } : vector<8xi1> -> !lanes
    vector.transfer_write %v, %slice[%c0], %mask : !lanes, !slice
  }
  return
}

// Each array has its own size, and the carried tensor keeps the one that it starts with.
// CHECK-LABEL: @transfers
// CHECK-DAG:  memref.dim %arg0
// CHECK-DAG:  tensor.dim %arg1
// CHECK:      affine.for
// CHECK-NEXT:   vector.transfer_read {{.*}}in_bounds = [true]
// CHECK-NEXT:   vector.transfer_write {{.*}}in_bounds = [true]
// CHECK:      affine.for
// CHECK-NOT:    in_bounds
// CHECK:      return
func.func @transfers(%x: !row, %y: tensor<?xf32>, %pad: f32, %n: index) -> tensor<?xf32> {
  %result = affine.for %i = 0 to %n step 8 iter_args(%t = %y) -> tensor<?xf32> {
    %v = vector.transfer_read %x[%i], %pad : !row, !lanes
    %next = vector.transfer_write %v, %t[%i] : !lanes, tensor<?xf32>
    affine.yield %next : tensor<?xf32>
  }
  return %result : tensor<?xf32>
}

// CHECK-LABEL: @compared_lanes
// CHECK:      affine.for %{{.*}} = 0 to 93 step 8
// CHECK-NEXT:   vector.store
// CHECK:      affine.for %{{.*}} = 96 to 100 step 8
// CHECK:        vector.maskedstore
func.func @compared_lanes(%x: !row, %v: !lanes) {
  %ends = arith.constant dense<100> : vector<8xindex>
  %steps = vector.step : vector<8xindex>
  affine.for %i = 0 to 100 step 8 {
    %starts = vector.broadcast %i : index to vector<8xindex>
    %lanes = arith.addi %starts, %steps : vector<8xindex>
    %mask = arith.cmpi slt, %lanes, %ends : vector<8xindex>
    vector.maskedstore %x[%i], %mask, %v : !row, vector<8xi1>, !lanes
  }
  return
}

// A scalable vector has no known length, and this carried tensor changes its size.
// CHECK-LABEL: @near_misses
// CHECK-NEXT: affine.for
// CHECK-NOT:    in_bounds
// CHECK:        vector.maskedstore
func.func @near_misses(%x: !row, %y: tensor<?xf32>, %v: vector<[8]xf32>, %pad: f32, %n: index) {
  affine.for %i = 0 to %n step 8 iter_args(%t = %y) -> tensor<?xf32> {
    %read = vector.transfer_read %t[%i], %pad : tensor<?xf32>, !lanes
    vector.print %read : !lanes
    %left = index.sub %n, %i
    %mask = vector.create_mask %left : vector<[8]xi1>
    vector.maskedstore %x[%i], %mask, %v : !row, vector<[8]xi1>, vector<[8]xf32>
    %next = tensor.empty(%left) : tensor<?xf32>
    affine.yield %next : tensor<?xf32>
  }
  return
}

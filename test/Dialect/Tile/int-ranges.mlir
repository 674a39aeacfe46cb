// Upstream's range analysis sees through tile ops.
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --int-range-optimizations | FileCheck %s

// Every op, on every kind of operand, gets through it.
// RUN: mlir-opt %S/round-trip.mlir --load-dialect-plugin=%plugin --int-range-optimizations --arith-unsigned-when-equivalent -o /dev/null

// CHECK-LABEL: @grid
// CHECK: return %true, %true, %true, %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} :
func.func @grid() -> (i1, i1, i1, i1, i1, i1) {
  %x, %y, %z = tile.get_tile_block_id
  %width, %height, %depth = tile.get_num_tile_blocks
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %0 = arith.cmpi sge, %z, %c0 : i32
  %1 = arith.cmpi sge, %height, %c1 : i32
  %next = arith.addi %x, %c1 : i32
  %2 = arith.cmpi sgt, %next, %c0 : i32
  // A block may be the first, a side may be 1, and the block after the next may wrap.
  %3 = arith.cmpi sgt, %x, %c0 : i32
  %4 = arith.cmpi sgt, %width, %c1 : i32
  %later = arith.addi %x, %c2 : i32
  %5 = arith.cmpi sgt, %later, %c0 : i32
  return %0, %1, %2, %3, %4, %5 : i1, i1, i1, i1, i1, i1
}

// The mask goes if the last element is 511, and stays if it may be 512.
// CHECK-LABEL: @mask
// CHECK: %[[ALL:.*]] = arith.constant dense<true>
// CHECK: %[[SOME:.*]] = arith.cmpi sle
// CHECK: return %[[ALL]], %[[SOME]]
func.func @mask(%start: i32) -> (tensor<8x8xi1>, tensor<8x8xi1>) {
  %bounded = tile.assume bounded<lower = 0, upper = 448>, %start : i32
  %even = tile.assume div_by<2>, %bounded : i32
  %starts = tile.broadcast %even : i32 -> tensor<8x8xi32>
  %ramp = tile.iota : tensor<64xi32>
  %square = tile.reshape %ramp : tensor<64xi32> -> tensor<8x8xi32>
  %turned = tile.permute %square [1, 0] : tensor<8x8xi32> -> tensor<8x8xi32>
  %places = arith.addi %starts, %turned : tensor<8x8xi32>
  %c512 = arith.constant dense<512> : tensor<8x8xi32>
  %c510 = arith.constant dense<510> : tensor<8x8xi32>
  %0 = arith.cmpi slt, %places, %c512 : tensor<8x8xi32>
  %1 = arith.cmpi sle, %places, %c510 : tensor<8x8xi32>
  return %0, %1 : tensor<8x8xi1>, tensor<8x8xi1>
}

// An iota of 16 nibbles turns negative, and one of 32 starts again.
// CHECK-LABEL: @narrow_iota
// CHECK: %[[ALL:.*]] = arith.constant dense<true> : tensor<8xi1>
// CHECK-COUNT-3: arith.cmpi
// CHECK: return %[[ALL]],
func.func @narrow_iota() -> (tensor<8xi1>, tensor<16xi1>, tensor<32xi1>, tensor<2xi1>) {
  %fits = tile.iota : tensor<8xi4>
  %zeros = arith.constant dense<0> : tensor<8xi4>
  %0 = arith.cmpi sge, %fits, %zeros : tensor<8xi4>
  %turns = tile.iota : tensor<16xi4>
  %more_zeros = arith.constant dense<0> : tensor<16xi4>
  %1 = arith.cmpi sge, %turns, %more_zeros : tensor<16xi4>
  %wraps = tile.iota : tensor<32xi4>
  %tops = arith.constant dense<15> : tensor<32xi4>
  %2 = arith.cmpi ult, %wraps, %tops : tensor<32xi4>
  %bits = tile.iota : tensor<2xi1>
  %wide = arith.extsi %bits : tensor<2xi1> to tensor<2xi4>
  %two_zeros = arith.constant dense<0> : tensor<2xi4>
  %3 = arith.cmpi sge, %wide, %two_zeros : tensor<2xi4>
  return %0, %1, %2, %3 : tensor<8xi1>, tensor<16xi1>, tensor<32xi1>, tensor<2xi1>
}

// A fact holds of the result only. Its limits are signed, and are not cut to the type's width.
// CHECK-LABEL: @assume
// CHECK: return %true, %{{[0-9]+}}, %{{[0-9]+}}, %{{[0-9]+}} :
func.func @assume(%x: i8) -> (i1, i1, i1, i1) {
  %c0 = arith.constant 0 : i8
  %c9 = arith.constant 9 : i8
  %natural = tile.assume bounded<lower = 0, upper = 257>, %x : i8
  %0 = arith.cmpi sge, %natural, %c0 : i8
  %1 = arith.cmpi sge, %x, %c0 : i8
  %2 = arith.cmpi slt, %natural, %c9 : i8
  %small = tile.assume bounded<upper = 3>, %x : i8
  %3 = arith.cmpi ult, %small, %c9 : i8
  return %0, %1, %2, %3 : i1, i1, i1, i1
}

// The counter starts outside the limits, and reaches both ends of them.
// CHECK-LABEL: @assume_in_a_loop
// CHECK: %[[SEEN:.*]] = tile.assume
// CHECK: tile.print_tko "%d"(%[[SEEN]] : i32)
func.func @assume_in_a_loop(%n: i32, %is_inside: i1) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 iter_args(%count = %c0) -> i32 : i32 {
    scf.if %is_inside {
      %seen = tile.assume bounded<lower = 5, upper = 6>, %count : i32
      tile.print_tko "%d"(%seen : i32)
    }
    %next = arith.addi %count, %c1 : i32
    scf.yield %next : i32
  }
  return
}

// Both parts count, and the indices do not.
// CHECK-LABEL: @slices
// CHECK: %[[ALL:.*]] = arith.constant dense<true>
// CHECK: %[[IN_CAT:.*]] = arith.cmpi ne
// CHECK: %[[IN_INSERT:.*]] = arith.cmpi ne
// CHECK: return %[[ALL]], %[[IN_CAT]], %[[IN_INSERT]]
func.func @slices(%i: i32) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>) {
  %ramp = tile.iota : tensor<4xi32>
  %sevens = arith.constant dense<7> : tensor<4xi32>
  %nines = arith.constant dense<9> : tensor<4xi32>
  %both = tile.cat %ramp, %sevens dim = 0 : tensor<4xi32>, tensor<4xi32> -> tensor<8xi32>
  %patched = tile.insert %nines into %both[%i] : tensor<4xi32> into tensor<8xi32>
  %c0 = arith.constant 0 : i32
  %before = tile.extract %both[%i] : tensor<8xi32> -> tensor<4xi32>
  %after = tile.extract %patched[%c0] : tensor<8xi32> -> tensor<4xi32>
  %0 = arith.cmpi sle, %after, %nines : tensor<4xi32>
  %1 = arith.cmpi ne, %before, %sevens : tensor<4xi32>
  %2 = arith.cmpi ne, %after, %nines : tensor<4xi32>
  return %0, %1, %2 : tensor<4xi1>, tensor<4xi1>, tensor<4xi1>
}

!array = !tile.tensor_view<?x300xf32, strides=[300, 1]>
!tiles = !tile.partition_view<64x32, !array, dim_map=[1, 0]>

// 300 does not fit in a byte.
// CHECK-LABEL: @shapes
// CHECK: return %{{[0-9]+}}#0, %c300_i32, %c5_i32, %{{[0-9]+}}#1, %{{[0-9]+}}#1 :
func.func @shapes(%array: !array, %tiles: !tiles) -> (i32, i32, i32, i32, i8) {
  %sizes:2 = tile.get_tensor_shape %array : !array -> i32, i32
  %counts:2 = tile.get_index_space_shape %tiles : !tiles -> i32, i32
  %bytes:2 = tile.get_tensor_shape %array : !array -> i8, i8
  return %sizes#0, %sizes#1, %counts#0, %counts#1, %bytes#1 : i32, i32, i32, i32, i8
}

// Floats and pointers pass through the same ops, and say nothing of the integers made of them.
// CHECK-LABEL: @not_integers
// CHECK: %[[EITHER:.*]] = scf.if
// CHECK: return %[[EITHER]]
func.func @not_integers(%which: i1, %p: !tile.ptr<f32>) -> tensor<4xi32> {
  %either = scf.if %which -> tensor<4xi32> {
    %aligned = tile.assume div_by<16>, %p : !tile.ptr<f32>
    %pointers = tile.broadcast %aligned : !tile.ptr<f32> -> tensor<4x!tile.ptr<f32>>
    %x, %t = tile.load_ptr_tko weak %pointers : tensor<4x!tile.ptr<f32>>
    %half = arith.constant 0.5 : f32
    %halves = tile.broadcast %half : f32 -> tensor<4xf32>
    %both = tile.cat %x, %halves dim = 0 : tensor<4xf32>, tensor<4xf32> -> tensor<8xf32>
    %c0 = arith.constant 0 : i32
    %first = tile.extract %both[%c0] : tensor<8xf32> -> tensor<4xf32>
    %bits = tile.bitcast %first : tensor<4xf32> -> tensor<4xi32>
    scf.yield %bits : tensor<4xi32>
  } else {
    %ones = arith.constant dense<1> : tensor<4xi32>
    scf.yield %ones : tensor<4xi32>
  }
  return %either : tensor<4xi32>
}

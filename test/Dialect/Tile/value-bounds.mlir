// Upstream's value bounds see through tile ops.
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --pass-pipeline='builtin.module(func.func(affine-simplify-min-max))' | FileCheck %s

#least = affine_map<()[a, b] -> (a, b)>
#least_of_next = affine_map<()[a, b] -> (a, b + 1)>

// CHECK-LABEL: @bounded
// CHECK: %[[SMALL:.*]] = tile.assume
// CHECK: %[[UNKNOWN:.*]] = affine.min
// CHECK: return %[[SMALL]], %[[UNKNOWN]]
func.func @bounded(%x: index) -> (index, index) {
  %small = tile.assume bounded<lower = 0, upper = 63>, %x : index
  %0 = affine.min affine_map<()[a] -> (a, 64)>()[%small]
  %1 = affine.min affine_map<()[a] -> (a, 62)>()[%small]
  return %0, %1 : index, index
}

// CHECK-LABEL: @same_value
// CHECK-NOT: affine.min
// CHECK: return %arg0
func.func @same_value(%x: index) -> index {
  %even = tile.assume div_by<2>, %x : index
  %0 = affine.min #least_of_next()[%x, %even]
  return %0 : index
}

// Where the branch is not taken, x may be large.
// CHECK-LABEL: @in_a_branch
// CHECK: affine.min
func.func @in_a_branch(%x: index, %is_small: i1) -> index {
  %c100 = arith.constant 100 : index
  %limit = scf.if %is_small -> index {
    %small = tile.assume bounded<upper = 63>, %x : index
    %sum = affine.apply affine_map<()[a] -> (a + 1)>()[%small]
    scf.yield %sum : index
  } else {
    scf.yield %c100 : index
  }
  %0 = affine.min affine_map<()[a, b] -> (a, b + 1000, 64)>()[%x, %limit]
  return %0 : index
}

!array = !tile.tensor_view<?x300x?xf32, strides=[1, 1, 1]>
!tiles = !tile.partition_view<4x64x4, !array>

// The last axis has the second of the sizes.
// CHECK-LABEL: @shapes
// CHECK: %[[OTHER:.*]] = affine.min
// CHECK-NOT: affine.min
// CHECK: return %arg2, %[[OTHER]],
func.func @shapes(%base: !tile.ptr<f32>, %m: index, %n: index) -> (index, index, index) {
  %array = tile.make_tensor_view %base shape(%m, %n : index, index) : !array
  %tiles = tile.make_partition_view %array : !tiles
  %sizes:3 = tile.get_tensor_shape %array : !array -> index, index, index
  %counts:3 = tile.get_index_space_shape %tiles : !tiles -> index, index, index
  %0 = affine.min #least_of_next()[%n, %sizes#2]
  %1 = affine.min #least_of_next()[%m, %sizes#2]
  %2 = affine.min #least()[%counts#1, %sizes#1]
  return %0, %1, %2 : index, index, index
}

// RUN: tile-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @chains
// CHECK-SAME: (%[[X:.*]]: tensor<2x4x8xf32>, %[[S:.*]]: f32)
// CHECK-NEXT: %[[P:.*]] = tile.permute %[[X]] [2, 1, 0]
// CHECK-NEXT: %[[B:.*]] = tile.broadcast %[[S]] : f32 -> tensor<4x4xf32>
// CHECK-NEXT: return %[[X]], %[[P]], %[[B]]
func.func @chains(%x: tensor<2x4x8xf32>, %s: f32) -> (tensor<2x4x8xf32>, tensor<8x4x2xf32>, tensor<4x4xf32>) {
  %0 = tile.reshape %x : tensor<2x4x8xf32> -> tensor<64xf32>
  %1 = tile.reshape %0 : tensor<64xf32> -> tensor<2x4x8xf32>
  %2 = tile.permute %x [1, 2, 0] : tensor<2x4x8xf32> -> tensor<4x8x2xf32>
  %3 = tile.permute %2 [1, 0, 2] : tensor<4x8x2xf32> -> tensor<8x4x2xf32>
  %4 = tile.broadcast %s : f32 -> tensor<1x4xf32>
  %5 = tile.broadcast %4 : tensor<1x4xf32> -> tensor<4x4xf32>
  return %1, %3, %5 : tensor<2x4x8xf32>, tensor<8x4x2xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: @constants
// CHECK-DAG: %[[FILLED:.*]] = arith.constant dense<3> : tensor<4xi32, "layout">
// CHECK-DAG: %[[ZERO:.*]] = arith.constant 0 : i32
// CHECK: return %[[FILLED]], %[[ZERO]]
func.func @constants() -> (tensor<4xi32, "layout">, i32) {
  %c = arith.constant 3 : i32
  %0 = tile.broadcast %c : i32 -> tensor<4xi32, "layout">
  %1 = tile.iota : tensor<1xi32>
  %2 = tile.reshape %1 : tensor<1xi32> -> i32
  return %0, %2 : tensor<4xi32, "layout">, i32
}

// CHECK-LABEL: @encodings_stay
// CHECK-NEXT: tile.reshape
// CHECK-NEXT: tile.reshape
// CHECK-NEXT: tile.permute
func.func @encodings_stay(%x: tensor<4xf32, "a">) -> tensor<4xf32, "d"> {
  %0 = tile.reshape %x : tensor<4xf32, "a"> -> tensor<4xf32, "b">
  %1 = tile.reshape %0 : tensor<4xf32, "b"> -> tensor<4xf32, "c">
  %2 = tile.permute %1 [0] : tensor<4xf32, "c"> -> tensor<4xf32, "d">
  return %2 : tensor<4xf32, "d">
}

// CHECK-LABEL: @round_trips
// CHECK-SAME: (%[[X:.*]]: tensor<4xf32>, %[[P:.*]]: !tile.ptr<f32>, %[[T:.*]]: !tile.token)
// CHECK-NEXT: return %[[X]], %[[P]], %[[T]]
func.func @round_trips(%x: tensor<4xf32>, %p: !tile.ptr<f32>, %t: !tile.token) -> (tensor<4xf32>, !tile.ptr<f32>, !tile.token) {
  %zero = arith.constant 0 : i32
  %0 = tile.pack %x : tensor<4xf32> -> tensor<16xi8>
  %1 = tile.unpack %0 : tensor<16xi8> -> tensor<4xf32>
  %2 = tile.bitcast %1 : tensor<4xf32> -> tensor<4xi32>
  %3 = tile.bitcast %2 : tensor<4xi32> -> tensor<4xf32>
  %4 = tile.ftof %3 : tensor<4xf32> -> tensor<4xf32>
  %big = arith.constant dense<0.0> : tensor<8xf32>
  %5 = tile.insert %4 into %big[%zero] : tensor<4xf32> into tensor<8xf32>
  %6 = tile.extract %5[%zero] : tensor<8xf32> -> tensor<4xf32>
  %7 = tile.ptr_to_int %p : !tile.ptr<f32> -> i64
  %8 = tile.int_to_ptr %7 : i64 -> !tile.ptr<f32>
  %9 = tile.offset %8, %zero : !tile.ptr<f32>, i32
  %10 = tile.join_tokens %t, %t
  return %6, %9, %10 : tensor<4xf32>, !tile.ptr<f32>, !tile.token
}

// CHECK-LABEL: @tf32_may_drop_bits
// CHECK-COUNT-2: tile.bitcast
func.func @tf32_may_drop_bits(%x: i32) -> i32 {
  %0 = tile.bitcast %x : i32 -> tf32
  %1 = tile.bitcast %0 : tf32 -> i32
  return %1 : i32
}

// CHECK-LABEL: @repeated_assume
// CHECK-NEXT: tile.assume div_by<4>
// CHECK-NEXT: tile.assume div_by<8>
// CHECK-NEXT: return
func.func @repeated_assume(%x: i32) -> i32 {
  %0 = tile.assume div_by<4>, %x : i32
  %1 = tile.assume div_by<4>, %0 : i32
  %2 = tile.assume div_by<8>, %1 : i32
  return %2 : i32
}

// RUN: tile-opt %s --tile-print-axis-info --allow-unregistered-dialect -o /dev/null | FileCheck %s

// What cuTile's gather emits: extend, broadcast, compare unsigned, scale, add.
func.func @gather(%base: !tile.ptr<f16>, %size: i32, %stride: i32, %rows: tensor<8x1xi32>) {
  %x, %y, %z = tile.get_tile_block_id
  %c64 = arith.constant 64 : i32
  %first = arith.muli %x, %c64 : i32
  %firsts = tile.broadcast %first : i32 -> tensor<64xi32>
  %iota = tile.iota : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[64] divisibility=[64] constancy=[1]
  %cols = arith.addi %firsts, %iota : tensor<64xi32>
  %wide_cols = arith.extsi %cols : tensor<64xi32> to tensor<64xi64>
  %col_row = tile.reshape %wide_cols : tensor<64xi64> -> tensor<1x64xi64>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[1, 64] divisibility=[1, 64] constancy=[8, 1]
  %all_cols = tile.broadcast %col_row : tensor<1x64xi64> -> tensor<8x64xi64>
  %wide_rows = arith.extsi %rows : tensor<8x1xi32> to tensor<8x1xi64>
  %all_rows = tile.broadcast %wide_rows : tensor<8x1xi64> -> tensor<8x64xi64>
  %even_stride = tile.assume div_by<8>, %stride : i32
  %wide_stride = arith.extsi %even_stride : i32 to i64
  %strides = tile.broadcast %wide_stride : i64 -> tensor<8x64xi64>
  %row_starts = arith.muli %all_rows, %strides : tensor<8x64xi64>
  %ones = arith.constant dense<1> : tensor<8x64xi64>
  %col_starts = arith.muli %all_cols, %ones : tensor<8x64xi64>
  %offsets = arith.addi %row_starts, %col_starts : tensor<8x64xi64>
  %aligned = tile.assume div_by<256>, %base : !tile.ptr<f16>
  %bases = tile.broadcast %aligned : !tile.ptr<f16> -> tensor<8x64x!tile.ptr<f16>>
  // CHECK: line [[@LINE+1]]: divisor=2 contiguity=[1, 64] divisibility=[2, 16] constancy=[1, 1] width=[1, 8]
  %pointers = tile.offset %bases, %offsets : tensor<8x64x!tile.ptr<f16>>, tensor<8x64xi64>
  // CHECK: line [[@LINE+1]]: {{.*}} width=[8, 1]
  %turned = tile.permute %pointers [1, 0] : tensor<8x64x!tile.ptr<f16>> -> tensor<64x8x!tile.ptr<f16>>
  // CHECK: line [[@LINE+1]]: {{.*}} width=[1, 1]
  %floats = tile.ptr_to_ptr %pointers : tensor<8x64x!tile.ptr<f16>> -> tensor<8x64x!tile.ptr<f32>>

  %even_size = tile.assume div_by<16>, %size : i32
  %wide_size = arith.extsi %even_size : i32 to i64
  %sizes = tile.broadcast %wide_size : i64 -> tensor<8x64xi64>
  // CHECK: line [[@LINE+1]]: {{.*}} constancy=[8, 16]
  %col_mask = arith.cmpi ult, %all_cols, %sizes : tensor<8x64xi64>
  // CHECK: line [[@LINE+1]]: {{.*}} constancy=[8, 16]
  %swapped = arith.cmpi sgt, %sizes, %all_cols : tensor<8x64xi64>
  // CHECK: line [[@LINE+1]]: {{.*}} constancy=[8, 1]
  %inclusive = arith.cmpi sle, %all_cols, %sizes : tensor<8x64xi64>
  %row_mask = arith.cmpi ult, %all_rows, %sizes : tensor<8x64xi64>
  // CHECK: line [[@LINE+1]]: {{.*}} constancy=[1, 16]
  %mask = arith.andi %row_mask, %col_mask : tensor<8x64xi1>
  return
}

func.func @wrapping(%start: i32) {
  %iota = tile.iota : tensor<64xi32>
  %four = tile.assume div_by<4>, %start : i32
  %starts = tile.broadcast %four : i32 -> tensor<64xi32>
  %run = arith.addi %starts, %iota : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[4] divisibility=[4]
  %wide = arith.extsi %run : tensor<64xi32> to tensor<64xi64>
  %c16 = arith.constant dense<16> : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[1]
  %maybe_negative = arith.remsi %run, %c16 : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[4]
  %unsigned = arith.remui %run, %c16 : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[16]
  %never_negative = arith.remsi %iota, %c16 : tensor<64xi32>
  %zero = arith.constant dense<0> : tensor<64xi32>
  %below = arith.cmpi slt, %maybe_negative, %zero : tensor<64xi32>
  %nonzero = arith.cmpi ne, %maybe_negative, %zero : tensor<64xi32>
  %needs_fix = arith.andi %below, %nonzero : tensor<64xi1>
  %fixed = arith.addi %maybe_negative, %c16 : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[4] {{.*}} range=[0, 15]
  %as_in_python = arith.select %needs_fix, %fixed, %maybe_negative : tensor<64xi1>, tensor<64xi32>
  %positive = tile.assume bounded<lower = 0>, %run : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: {{.*}} constancy=[4]
  %quotient = arith.divsi %positive, %c16 : tensor<64xi32>
  return
}

func.func @assumptions(%tile: tensor<4x32x!tile.ptr<f32>>, %base: !tile.ptr<f32>) {
  // CHECK: line [[@LINE+1]]: {{.*}} width=[1, 4]
  %runs = tile.assume div_by<16, every 8 along 1>, %tile : tensor<4x32x!tile.ptr<f32>>
  // CHECK: line [[@LINE+1]]: {{.*}} constancy=[2, 8]
  %same = tile.assume same_elements<2, 8>, %tile : tensor<4x32x!tile.ptr<f32>>
  // CHECK: line [[@LINE+1]]: divisor=4{{$}}
  %view = tile.make_tensor_view %base : !tile.tensor_view<64xf32, strides=[1]>
  // CHECK: line [[@LINE+1]]: divisor=32{{$}}
  %aligned = tile.assume div_by<32>, %view : !tile.tensor_view<64xf32, strides=[1]>
  return
}

func.func @control_flow(%n: i32, %flag: i1) {
  %c0 = arith.constant 0 : i32
  %c8 = arith.constant 8 : i32
  %c32 = arith.constant 32 : i32
  %iota = tile.iota : tensor<64xi32>
  // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[64] divisibility=[32]
  %last = scf.for %i = %c0 to %n step %c32 iter_args(%run = %iota) -> tensor<64xi32> : i32 {
    // CHECK: line [[@LINE+1]]: divisor=32 {{.*}} range=[0, 2147483646]
    %steps = tile.broadcast %i : i32 -> tensor<64xi32>
    %next = arith.addi %run, %steps : tensor<64xi32>
    scf.yield %next : tensor<64xi32>
  }
  // CHECK: line [[@LINE+1]]: divisor=8
  %either = scf.if %flag -> i32 {
    scf.yield %c8 : i32
  } else {
    scf.yield %c32 : i32
  }
  // CHECK: line [[@LINE+1]]: divisor=8{{$}}
  %count = scf.while (%x = %c32) : (i32) -> i32 {
    %more = arith.cmpi slt, %x, %n : i32
    scf.condition(%more) %x : i32
  } do {
  ^bb0(%x: i32):
    %next = arith.addi %x, %c8 : i32
    scf.yield %next : i32
  }
  "unknown.role"() ({
  ^bb0(%argument: i32):
    // CHECK: line [[@LINE+1]]: divisor=8
    %outer = arith.muli %argument, %either : i32
    // CHECK: line [[@LINE+1]]: divisor=1 contiguity=[16]
    %encoded = tile.iota : tensor<16xi32, "layout">
    "unknown.end"() : () -> ()
  }) : () -> ()
  return
}

// Undefined behaviour is an error at its source line.
// DEFINE: %{run} = not tile-run %s --device=interp --grid=1

// RUN: %{run} --entry=load -- zeros:4xi32 1 2>&1 | FileCheck %s --check-prefix=PAST
// RUN: %{run} --entry=load -- zeros:4xi32 -1 2>&1 | FileCheck %s --check-prefix=BEFORE
// RUN: %{run} --entry=load -- zeros:4xi32 0x1000000000000 2>&1 | FileCheck %s --check-prefix=WILD
tile.entry @load(%p: !tile.ptr<i32>, %start: i64) {
  %first = tile.offset %p, %start : !tile.ptr<i32>, i64
  %all = tile.broadcast %first : !tile.ptr<i32> -> tensor<4x!tile.ptr<i32>>
  %i = tile.iota : tensor<4xi32>
  %each = tile.offset %all, %i : tensor<4x!tile.ptr<i32>>, tensor<4xi32>
  // PAST: faults.mlir:[[@LINE+4]]:12: error: 'tile.load_ptr_tko' reads byte 16 of parameter 0 in element [3], which is out of bounds: the buffer has 16 bytes
  // PAST: note: in tile block (0, 0, 0)
  // BEFORE: reads byte -4 of parameter 0 in element [0], which is out of bounds
  // WILD: reads address 0x{{.*}}, which is out of bounds: no buffer is there
  %x, %t = tile.load_ptr_tko weak %each : tensor<4x!tile.ptr<i32>>
  tile.return
}

!array = !tile.tensor_view<?xf32, strides=[1]>
!tiles = !tile.partition_view<8, !array>

// RUN: %{run} --entry=store_view -- zeros:6xf32 8 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: %{run} --entry=store_view -- zeros:8xf32 7 2>&1 | FileCheck %s --check-prefix=PROMISE
tile.entry @store_view(%p: !tile.ptr<f32>, %size: i32) {
  %array = tile.make_tensor_view %p shape(%size : i32) : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zero = arith.constant 0 : i32
  %x = arith.constant dense<1.0> : tensor<8xf32>
  // VIEW: :[[@LINE+2]]:8: error: 'tile.store_view_tko' writes byte 24 of parameter 0 in element [6], which is out of bounds
  // PROMISE: promises to be in bounds on axis 0, but reaches coordinate 7 where the size is 7
  %t = tile.store_view_tko weak %x, %tiles[%zero] inbounds [true] : tensor<8xf32>, !tiles[i32]
  tile.return
}

// RUN: %{run} --entry=misaligned -- zeros:16xi8 2>&1 | FileCheck %s --check-prefix=MISALIGNED
// MISALIGNED: reads byte 2 of parameter 0, which is not aligned to 4 bytes
tile.entry @misaligned(%p: !tile.ptr<i8>) {
  %two = arith.constant 2 : i32
  %moved = tile.offset %p, %two : !tile.ptr<i8>, i32
  %wide = tile.ptr_to_ptr %moved : !tile.ptr<i8> -> !tile.ptr<f32>
  %x, %t = tile.load_ptr_tko weak %wide : !tile.ptr<f32>
  tile.return
}

// RUN: %{run} --entry=constant -- 1 2>&1 | FileCheck %s --check-prefix=CONSTANT
// CONSTANT: writes byte 0 of @table, which is constant
tile.global constant @table = dense<1> : tensor<2xi32>
tile.entry @constant(%x: i32) {
  %p = tile.get_global @table : !tile.ptr<i32>
  %t = tile.store_ptr_tko weak %p, %x : !tile.ptr<i32>
  tile.return
}

// RUN: %{run} --entry=dangling 2>&1 | FileCheck %s --check-prefix=DANGLING
// DANGLING: reads byte 0 of an alloca, which is no longer allocated
func.func @scratch() -> !tile.ptr<i32> {
  %p = tile.alloca 1 alignment = 4 : !tile.ptr<i32>
  return %p : !tile.ptr<i32>
}
tile.entry @dangling() {
  %p = func.call @scratch() : () -> !tile.ptr<i32>
  %x, %t = tile.load_ptr_tko weak %p : !tile.ptr<i32>
  tile.return
}

// RUN: %{run} --entry=divide -- 1 0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: %{run} --entry=divide -- -128 -1 2>&1 | FileCheck %s --check-prefix=OVERFLOW
func.func @quotient(%a: i8, %b: i8) -> i8 {
  // ZERO: :[[@LINE+2]]:8: error: 'arith.divsi' divides by zero
  // OVERFLOW: 'arith.divsi' overflows: it divides the lowest integer by -1
  %q = arith.divsi %a, %b : i8
  return %q : i8
}
tile.entry @divide(%a: i8, %b: i8) {
  // ZERO: :[[@LINE+1]]:8: note: called from here
  %q = func.call @quotient(%a, %b) : (i8, i8) -> i8
  tile.return
}

// RUN: %{run} --entry=assume -- zeros:8xi32 1 0 0 2>&1 | FileCheck %s --check-prefix=DIV-BY
// RUN: %{run} --entry=assume -- zeros:8xi32 -4 0 0 2>&1 | FileCheck %s --check-prefix=BOUNDED
// RUN: %{run} --entry=assume -- zeros:8xi32 4 2 0 2>&1 | FileCheck %s --check-prefix=RUNS
// RUN: %{run} --entry=assume -- zeros:8xi32 4 1 1 2>&1 | FileCheck %s --check-prefix=SAME
// RUN: tile-run %s --device=interp --grid=1 --entry=assume -- zeros:8xi32 4 1 2
tile.entry @assume(%p: !tile.ptr<i32>, %start: i32, %step: i32, %shift: i32) {
  %moved = tile.offset %p, %start : !tile.ptr<i32>, i32
  // DIV-BY: :[[@LINE+1]]:8: error: 'tile.assume' is false: #tile.div_by<16> does not hold of byte 4 of parameter 0
  %0 = tile.assume div_by<16>, %moved : !tile.ptr<i32>
  // BOUNDED: #tile.bounded<lower = 0> does not hold of -4
  %1 = tile.assume bounded<lower = 0>, %start : i32
  %i = tile.iota : tensor<8xi32>
  %steps = tensor.splat %step : tensor<8xi32>
  %scaled = arith.muli %i, %steps : tensor<8xi32>
  // RUNS: does not hold of 2 in element [1]
  %2 = tile.assume div_by<4, every 4 along 0>, %scaled : tensor<8xi32>
  %shifts = tensor.splat %shift : tensor<8xi32>
  %groups = arith.shrui %i, %shifts : tensor<8xi32>
  // SAME: #tile.same_elements<4> does not hold of 1 in element [2]
  %3 = tile.assume same_elements<4>, %groups : tensor<8xi32>
  tile.return
}

// RUN: not tile-run %s --device=interp --grid=2,3 --entry=assert 2>&1 | FileCheck %s --check-prefix=ASSERT
tile.entry @assert() {
  %x, %y, %z = tile.get_tile_block_id
  %i = arith.constant dense<[[7, 7], [2, 7]]> : tensor<2x2xi32>
  %ys = tensor.splat %y : tensor<2x2xi32>
  %differs = arith.cmpi ne, %i, %ys : tensor<2x2xi32>
  // ASSERT: :[[@LINE+2]]:3: error: 'tile.assert' failed in element [1, 0]: they differ
  // ASSERT: in tile block (0, 2, 0)
  tile.assert %differs, "they differ" : tensor<2x2xi1>
  tile.return
}

// RUN: %{run} --entry=slice -- 4 2>&1 | FileCheck %s --check-prefix=SLICE
// SLICE: 'tile.extract' has the index 4 on axis 0, where the last is 3
tile.entry @slice(%n: i32) {
  %i = tile.iota : tensor<8xi32>
  %part = tile.extract %i[%n] : tensor<8xi32> -> tensor<2xi32>
  tile.return
}

// RUN: %{run} --entry=step -- -1 2>&1 | FileCheck %s --check-prefix=STEP
// STEP: 'scf.for' has the step -1, which is not positive
tile.entry @step(%n: i32) {
  scf.for %i = %n to %n step %n : i32 {
  }
  tile.return
}

// DEFINE: %{device} = interp
// DEFINE: %{run} = tile-run %s --device=%{device}
// DEFINE: %{chain} = %{run} --entry=count --grid=3 -- iota:2xi32 \
// DEFINE:   --then --grid=1 -- arg0 \
// DEFINE:   --then --entry=append --print=0,2 -- zeros:2xi32 @arg1 \
// DEFINE:   --then --print=6 -- arg0 @arg2 | FileCheck %s --check-prefix=CHAIN --match-full-lines
// DEFINE: %{globals} = %{run} --grid=1 --entry=visit --print=0,1 -- zeros:i32 --then zeros:i32 \
// DEFINE:   | FileCheck %s --check-prefix=GLOBALS

// RUN: %{chain}
// RUN: %{globals}
// REDEFINE: %{device} = sim
// RUN: %{chain}
// RUN: %{globals}

// Three tile blocks and one count to 4. Then each buffer in turn gets the other's value and size.
// CHAIN:      arg0 = [422, 1]
// CHAIN-NEXT: arg2 = [42, 0]
// CHAIN-NEXT: arg6 = [422, 1]

tile.entry @count(%p: !tile.ptr<i32>) {
  %one = arith.constant 1 : i32
  %old, %t = tile.atomic_rmw_tko relaxed device add %p, %one : !tile.ptr<i32>
  tile.return
}

tile.entry @append(%to: !tile.ptr<i32>, %from: !tile.ptr<i32>, %size: i32, %stride: i32) {
  %x, %t0 = tile.load_ptr_tko weak %from : !tile.ptr<i32>
  %ten = arith.constant 10 : i32
  %shifted = arith.muli %x, %ten : i32
  %y = arith.addi %shifted, %size : i32
  %t1 = tile.store_ptr_tko weak %to, %y token = %t0 : !tile.ptr<i32>
  tile.return
}

// Each launch starts with the initial globals.
// GLOBALS:      arg0 = 7
// GLOBALS-NEXT: arg1 = 7
tile.global @visits = dense<7> : tensor<1xi32>
tile.entry @visit(%p: !tile.ptr<i32>) {
  %visits = tile.get_global @visits : !tile.ptr<i32>
  %one = arith.constant 1 : i32
  %old, %t0 = tile.atomic_rmw_tko relaxed device add %visits, %one : !tile.ptr<i32>
  %t1 = tile.store_ptr_tko weak %p, %old : !tile.ptr<i32>
  tile.return
}

tile.entry @floats(%p: !tile.ptr<f32>, %n: i32) {
  tile.return
}

// REDEFINE: %{device} = interp
// A shared buffer is saved once, and can be expected under any of its numbers.
// RUN: rm -rf %t && %{run} --grid=1 --entry=count --save=%t -- iota:2xi32 --then arg0 --then zeros:i32
// RUN: ls %t | FileCheck %s --check-prefix=SAVED
// SAVED:      arg0.npy
// SAVED-NEXT: arg2.npy
// RUN: %{run} --grid=1 --entry=count --expect=1=%t/arg0.npy -- iota:2xi32 --then arg0
// RUN: not %{run} --grid=1 --entry=count --expect=0=%t/arg0.npy -- iota:2xi32 2>&1 | FileCheck %s --check-prefix=ONCE
// ONCE: first at [0]: got 1, wanted 2

// In the first launch, `arg0` is a file like any other.
// RUN: cd %t && cp arg0.npy arg0 && %{run} --grid=1 --entry=count --print=0 -- arg0 | FileCheck %s --check-prefix=FILE
// FILE: arg0 = [3, 1]

// DEFINE: %{refused} = not %{run} --grid=1 --entry=floats -- zeros:f32 1 --then
// RUN: %{refused} arg1 1 2>&1 | FileCheck %s --check-prefix=NO-BUFFER
// RUN: %{refused} arg2 1 2>&1 | FileCheck %s --check-prefix=NO-BUFFER
// NO-BUFFER: floats: 'arg{{[12]}}' for parameter 0 (!tile.ptr<f32>): it is no buffer; there are: arg0
// RUN: %{refused} --entry=count arg0 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: count: 'arg0' for parameter 0 (!tile.ptr<i32>): the buffer holds f32
// RUN: %{refused} 2>&1 | FileCheck %s --check-prefix=FEW
// FEW: floats: the kernel has 2 parameters, but the arguments cover 0
// RUN: %{refused} --entry=other 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: no kernel is named 'other'

// RUN: not %{run} --grid=1 --entry=count --time -- zeros:i32 2>&1 | FileCheck %s --check-prefix=TIME
// TIME: error: --time needs a GPU, and --device names the CPU

// DEFINE: %{run} = tile-run %s --device=interp
// DEFINE: %{show} = %{run} --grid=1 --entry=show

// RUN: tile-run %s --signature --entry=show | FileCheck %s --check-prefix=SIGNATURE --match-full-lines
// SIGNATURE: show
// SIGNATURE-NEXT: 0: !tile.ptr<bf16>
// SIGNATURE-NEXT: 1: i32
// SIGNATURE: 4: i64
// SIGNATURE-NOT: {{.}}

// RUN: %{show} --print=0 -- @iota:2x3xbf16 | FileCheck %s --check-prefix=ARRAY
// RUN: %{show} --print=0 -- iota:2x3xbf16 2 3 0x3 1 | FileCheck %s --check-prefix=ARRAY
// RUN: %{show} --print=0 @iota:2x3xbf16 | FileCheck %s --check-prefix=ARRAY
// RUN: tile-opt %s -emit-bytecode | tile-run - --device=interp --grid=1 --entry=show --print=0 -- @iota:2x3xbf16 \
// RUN:   | FileCheck %s --check-prefix=ARRAY
// ARRAY: 2x3 by 3, 1
// ARRAY-NEXT: arg0 = {{\[\[}}0, 1, 2], [3, 4, 5]]
tile.entry @show(%p: !tile.ptr<bf16>, %rows: i32, %cols: i32, %stride: i8, %unit: i64) {
  %t = tile.print_tko "%dx%d by %d, %d\n"(%rows, %cols, %stride, %unit : i32, i32, i8, i64)
  tile.return
}

// RUN: %{run} --grid=1 --entry=numbers -- true 255 -inf 0.1 | FileCheck %s --check-prefix=NUMBERS
// RUN: %{run} --grid=1 --entry=numbers -- 1 -1 -inf 1e-1 | FileCheck %s --check-prefix=NUMBERS
// NUMBERS: 1 -1 -inf 0.10000000000000001
tile.entry @numbers(%a: i1, %b: i8, %c: f16, %d: f64) {
  %t = tile.print_tko "%d %d %f %.17g\n"(%a, %b, %c, %d : i1, i8, f16, f64)
  tile.return
}

// RUN: %{run} --grid=1 --entry=buffers --print=2,0 --print=1,3 -- iota:3xi1 iota:4xi4 zeros:f64 zeros:2x0xf8E5M2 \
// RUN:   | FileCheck %s --check-prefix=BUFFERS
// BUFFERS: arg2 = 0
// BUFFERS-NEXT: arg0 = [0, 1, 0]
// BUFFERS-NEXT: arg1 = [0, 1, 2, 3]
// BUFFERS-NEXT: arg3 = {{\[\[}}], []]
tile.entry @buffers(%a: !tile.ptr<i1>, %b: !tile.ptr<i4>, %c: !tile.ptr<f64>, %d: !tile.ptr<f8E5M2>) {
  tile.return
}

// RUN: not %{run} --grid=1 2>&1 | FileCheck %s --check-prefix=WHICH
// WHICH: error: choose a kernel with --entry; there are: show, numbers, buffers
// RUN: not %{run} --grid=1 --entry=shown 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: no kernel is named 'shown'
// RUN: echo | not tile-run - --grid=1 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: holds no kernel
// RUN: not %{run} --entry=show 2>&1 | FileCheck %s --check-prefix=NO-GRID
// NO-GRID: --grid=X[,Y[,Z]] is required
// RUN: not %{run} --entry=show --grid=0 2>&1 | FileCheck %s --check-prefix=GRID
// RUN: not %{run} --entry=show --grid=1,1,1,1 2>&1 | FileCheck %s --check-prefix=GRID
// RUN: not %{run} --entry=show --grid=1,,2 2>&1 | FileCheck %s --check-prefix=GRID
// RUN: not %{run} --entry=show --grid=2147483648 2>&1 | FileCheck %s --check-prefix=GRID
// GRID: --grid takes one to three sizes from 1 to 2147483647
// RUN: not %{show} -O4 2>&1 | FileCheck %s --check-prefix=LEVEL
// LEVEL: -O takes 0 to 3, not 4
// RUN: not %{show} --arch=sm_12 -- @iota:2x3xbf16 2>&1 | FileCheck %s --check-prefix=ARCH
// ARCH: error: {{.*}}sm_12
// RUN: not %{show} --print=1 2>&1 | FileCheck %s --check-prefix=PRINT
// RUN: not %{show} --print=5 2>&1 | FileCheck %s --check-prefix=PRINT
// PRINT: names no pointer parameter

// RUN: not %{show} -- @zeros:2xbf16 2>&1 | FileCheck %s --check-prefix=FEW
// FEW: the kernel has 5 parameters, but the arguments cover 3
// RUN: not %{show} -- @zeros:2x2xbf16 7 2>&1 | FileCheck %s --check-prefix=MANY
// MANY: '7' is one argument too many
// RUN: not %{show} -- @zeros:2x300xbf16 2>&1 | FileCheck %s --check-prefix=STRIDE
// STRIDE: a size or stride of '@zeros:2x300xbf16' for parameter 3 (i8): the number does not fit in i8
// RUN: not %{show} -- zeros:2xf16 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: 'zeros:2xf16' for parameter 0 (!tile.ptr<bf16>): the element type must be bf16
// RUN: not %{show} -- zeros:2,2 2>&1 | FileCheck %s --check-prefix=SHAPE
// SHAPE: expected sizes and a type, as in 4x4xbf16
// RUN: not %{show} -- zeros:9999999999x9999999999xbf16 2>&1 | FileCheck %s --check-prefix=LARGE
// LARGE: larger than the limit of 16 GiB
// RUN: not %{show} -- 7 2>&1 | FileCheck %s --check-prefix=POINTER
// POINTER: a pointer takes a .npy file
// RUN: not %{show} -- missing.npy 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: 'missing.npy' for parameter 0 {{.*}}: No such file or directory
// RUN: not %{show} -- zeros:bf16 1.5 2>&1 | FileCheck %s --check-prefix=INTEGER
// INTEGER: expected an integer
// RUN: not %{show} -- zeros:bf16 @zeros:bf16 2>&1 | FileCheck %s --check-prefix=EXPANDS
// EXPANDS: for parameter 1 (i32): the parameter must be a pointer
// RUN: not %{run} --grid=1 --entry=numbers -- 1 -129 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not %{run} --grid=1 --entry=numbers -- 1 1 70000 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: the number does not fit in {{i8|f16}}
// RUN: not %{run} --grid=1 --entry=numbers -- 1 1 one 2>&1 | FileCheck %s --check-prefix=FLOAT
// FLOAT: expected a number

// RUN: tile-opt %s --tile-hoist --tile-split-loops=max-growth=2 --remarks-filter='tile-.*' -o /dev/null 2>&1 \
// RUN:   | FileCheck %s

func.func @remarks(%p: !tile.ptr<i32>, %start: !tile.token, %lo: i32, %hi: i32, %step: i32, %flag: i1) {
  scf.for %i = %lo to %hi step %step iter_args(%last = %start) -> !tile.token : i32 {
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}[Passed] Hoisted {{.*}}arith.divsi moved out of scf.for, guarded against no trips
    %limit = arith.divsi %hi, %lo : i32
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] Ordered {{.*}}its token orders it after work in the loop
    %x, %t0 = tile.load_ptr_tko weak %p token = %last : !tile.ptr<i32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] NotSplit {{.*}}it is not affine in the index
    %large = arith.cmpi sgt, %x, %i : i32
    %y = arith.select %large, %x, %i : i32
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}[Passed] SplitAtTest {{.*}}the loop runs as 2 loops
    %early = arith.cmpi slt, %i, %limit : i32
    %z = arith.select %early, %y, %x : i32
    %t1 = tile.store_ptr_tko weak %p, %z token = %t0 : !tile.ptr<i32>
    // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}[Missed] SideEffect {{.*}}scf.if stays in the loop
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] NotSplit {{.*}}would grow past max-growth
    scf.if %flag {
      tile.assert %flag, "never" : i1
    }
    scf.yield %t1 : !tile.token
  }
  return
}

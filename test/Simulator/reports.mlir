// RUN: tile-run %s --device=sim --entry=prints --grid=2 -- 5 | FileCheck %s --check-prefix=PRINT
// RUN: not tile-run %s --device=sim --entry=asserts --grid=1 2>&1 | FileCheck %s --check-prefix=ASSERT
// RUN: not tile-run %s --device=sim --entry=races --grid=1 -- zeros:1xi32 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: not tile-run %s --device=sim --entry=races --grid=1,65536 -- zeros:1xi32 2>&1 | FileCheck %s --check-prefix=GRID
// RUN: not tile-run %s --device=sim --entry=hangs --grid=1 2>&1 | FileCheck %s --check-prefix=HANG
// RUN: not tile-run %s --device=sim --entry=hangs --grid=5000 2>&1 | FileCheck %s --check-prefix=RESIDENT

module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "portable"} {
  llvm.mlir.global internal constant @format("%03d%% %.2f %s\0A\00") {addr_space = 1 : i32}
  llvm.mlir.global internal constant @text("too big\00") {addr_space = 1 : i32}
  llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<8 x i8>
  llvm.func @vprintf(!llvm.ptr, !llvm.ptr) -> i32
  llvm.func @__assertfail(!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, i64)
  llvm.func @__nv_log2(f64) -> f64

  // PRINT-COUNT-2: 005% 2.32 too big
  llvm.func @prints(%n: i32) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 1, 1, 1>, tile.signature = (i32) -> ()} {
    %three = llvm.mlir.constant(3 : i32) : i32
    %values = llvm.alloca %three x i64 : (i32) -> !llvm.ptr
    %format = llvm.mlir.addressof @format : !llvm.ptr<1>
    %text = llvm.mlir.addressof @text : !llvm.ptr<1>
    %real = llvm.sitofp %n : i32 to f64
    %log = llvm.call @__nv_log2(%real) : (f64) -> f64
    %second = llvm.getelementptr %values[1] : (!llvm.ptr) -> !llvm.ptr, i64
    %third = llvm.getelementptr %values[2] : (!llvm.ptr) -> !llvm.ptr, i64
    llvm.store %n, %values : i32, !llvm.ptr
    llvm.store %log, %second : f64, !llvm.ptr
    llvm.store %text, %third : !llvm.ptr<1>, !llvm.ptr
    %generic = llvm.addrspacecast %format : !llvm.ptr<1> to !llvm.ptr
    %count = llvm.call @vprintf(%generic, %values) : (!llvm.ptr, !llvm.ptr) -> i32
    llvm.return
  }

  llvm.func @asserts() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, tile.signature = () -> ()} {
    %text = llvm.mlir.addressof @text : !llvm.ptr<1>
    %generic = llvm.addrspacecast %text : !llvm.ptr<1> to !llvm.ptr
    %line = llvm.mlir.constant(7 : i32) : i32
    %one = llvm.mlir.constant(1 : i64) : i64
    // ASSERT: reports.mlir:[[@LINE+1]]:{{.*}} error: assertion failed: too big (thread 0 of block (0, 0, 0))
    llvm.call @__assertfail(%generic, %generic, %line, %generic, %one) : (!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, i64) -> ()
    llvm.return
  }

  // GRID: error: a side of the grid is 65536, above the limit of 65535
  llvm.func @races(%p: !llvm.ptr<1>) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, tile.signature = (!tile.ptr<i32>) -> ()} {
    // RACE: reports.mlir:[[@LINE+2]]:{{.*}} error: race: the read of byte 0 of argument 0 by thread 1 is not ordered after the write by thread 0
    // RACE: reports.mlir:[[@LINE+2]]:{{.*}} note: the earlier write
    %old = llvm.load %p : !llvm.ptr<1> -> i32
    llvm.store %old, %p : i32, !llvm.ptr<1>
    llvm.return
  }

  // RESIDENT: error: a grid barrier needs all 5000 blocks to be resident, but the device holds 4224
  llvm.func @hangs() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 1, 1, 1>, tile.cooperative, tile.signature = () -> ()} {
    %barrier = llvm.mlir.addressof @shared : !llvm.ptr<3>
    %zero = llvm.mlir.constant(0 : i32) : i32
    %two = llvm.mlir.constant(2 : i32) : i32
    nvvm.mbarrier.init %barrier, %two : !llvm.ptr<3>, i32
    nvvm.mbarrier.arrive %barrier : !llvm.ptr<3>
    // HANG: reports.mlir:[[@LINE+2]]:{{.*}} error: deadlock: no thread of block (0, 0, 0) can go on
    // HANG: note: thread 0, one of 1 here, waits on the mbarrier at byte 0 of shared memory: phase 0 lacks 1 of 2 arrivals and 0 bytes
    tile_nvvm.mbarrier_wait %barrier, %zero
    llvm.return
  }
}

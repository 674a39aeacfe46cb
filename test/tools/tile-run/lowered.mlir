// A lowered kernel has the parameters of its `tile.signature`.
// AUTO: tile-run: running on the {{GPU|simulator}}
// RUN: tile-run %s --device=sim --grid=1 --print=0 -- iota:2xi32 7 | FileCheck %s
// CHECK: arg0 = [7, 1]

// RUN: tile-run %s --grid=1 --print=0 -- iota:2xi32 7 2>&1 | FileCheck %s --check-prefixes=AUTO,CHECK
// RUN: not tile-run %s --device=interp --grid=1 -- iota:2xi32 7 2>&1 | FileCheck %s --check-prefix=INTERP
// INTERP: the interpreter cannot run a kernel that is already lowered; use --device=sim

module attributes {tile_gpu.abi = "portable", tile_gpu.arch = "sm_90a"} {
  llvm.func @set(%p: !llvm.ptr<1>, %x: i32) attributes {
      nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, tile.shared_bytes = 0 : i64,
      tile.signature = (!tile.ptr<i32>, i32) -> ()} {
    llvm.store %x, %p : i32, !llvm.ptr<1>
    llvm.return
  }
}

// RUN: tile-opt %s --split-input-file --tile-set-target=arch=sm_80 --convert-tile-nvvm-to-llvm --verify-diagnostics | FileCheck %s

// CHECK: mbarrier.test_wait.parity.shared.b64
llvm.func @ampere_polls(%barrier: !llvm.ptr<3>, %parity: i32) {
  tile_nvvm.mbarrier_wait %barrier, %parity
  llvm.return
}

// -----

llvm.func @no_wgmma() {
  // expected-error @below {{'tile_nvvm.wgmma_fence' op does not exist on sm_80}}
  tile_nvvm.wgmma_fence
  llvm.return
}

// -----

llvm.func @no_elect() {
  // expected-error @below {{'nvvm.elect.sync' op does not exist on sm_80}}
  %leader = nvvm.elect.sync -> i1
  llvm.return
}

// -----

llvm.func @too_early() {
  // expected-error @below {{'arith.constant' op must be lowered before this pass}}
  %one = arith.constant 1 : i32
  llvm.return
}

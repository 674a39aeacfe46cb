// RUN: tile-opt %s --tile-set-target --convert-tile-nvvm-to-llvm | FileCheck %s --implicit-check-not=tile_nvvm

// The sum goes through the wait, so LLVM cannot move its store ahead of that.
// CHECK: llvm.inline_asm {{.*}}"wgmma.mma_async
// CHECK: %[[DONE:.*]] = llvm.inline_asm {{.*}}"wgmma.wait_group.sync.aligned 0;"
// CHECK: %[[LOW:.*]] = llvm.extractvalue %[[DONE]][0]
// CHECK: llvm.store %[[LOW]]
// EXAMPLE: --tile-set-target --convert-tile-nvvm-to-llvm
llvm.func @tied(%d: i64, %r: i32, %on: i1, %out: !llvm.ptr<1>) {
  %started:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%r, %r) : i32, i32
  nvvm.wgmma.commit.group.sync.aligned
  %done:2 = tile_nvvm.wgmma_wait 0 (%started#0, %started#1 : i32, i32)
  llvm.store %done#0, %out : i32, !llvm.ptr<1>
  llvm.return
}

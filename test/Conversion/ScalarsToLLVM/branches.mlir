// RUN: tile-opt %s --tile-set-target --convert-tile-scalars-to-llvm | FileCheck %s --implicit-check-not=scf. --implicit-check-not=tile.

// CHECK-LABEL: @rounds_down
// CHECK: llvm.cond_br %{{.*}}, ^[[THEN:.*]], ^[[END:.*]]
// CHECK: ^[[THEN]]:
// CHECK: add.rm
// CHECK: llvm.br ^[[END]]
// EXAMPLE: --tile-set-target --convert-tile-scalars-to-llvm
llvm.func @rounds_down(%out: !llvm.ptr<1>, %x: f32, %stores: i1) {
  scf.if %stores {
    %sum = tile.addf %x, %x rounding<negative_inf> : f32
    llvm.store %sum, %out : f32, !llvm.ptr<1>
  }
  llvm.return
}

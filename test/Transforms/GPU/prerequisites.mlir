// A pass that runs too early names what it lacks.

// RUN: not tile-opt %s --tile-gpu-schedule --tile-gpu-plan 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: the module has no 'tile_gpu.arch' attribute; run --tile-set-target first

// RUN: tile-opt %s --tile-set-target -o %t.target
// RUN: not tile-opt %t.target --tile-gpu-plan 2>&1 | FileCheck %s --check-prefix=SCHEDULE
// RUN: not tile-opt %t.target --tile-gpu-cut-blocks 2>&1 | FileCheck %s --check-prefix=SCHEDULE
// RUN: not tile-opt %t.target --tile-gpu-map-grid 2>&1 | FileCheck %s --check-prefix=SCHEDULE
// SCHEDULE: error: kernel 'square' has no schedule; run --tile-gpu-schedule first

// RUN: not tile-opt %t.target --tile-gpu-lower-mma 2>&1 | FileCheck %s --check-prefix=PLAN
// RUN: not tile-opt %t.target --tile-gpu-assign-layouts 2>&1 | FileCheck %s --check-prefix=PLAN
// RUN: not tile-opt %t.target --convert-tile-gpu-to-nvvm 2>&1 | FileCheck %s --check-prefix=PLAN
// PLAN: error: {{.*}}run --tile-gpu-plan first

// RUN: tile-opt %t.target --tile-gpu-schedule --tile-gpu-plan -o %t.plan
// RUN: not tile-opt %t.plan --tile-gpu-assign-layouts 2>&1 | FileCheck %s --check-prefix=MMAS
// MMAS: error: 'tile.mmaf' must be lowered before layouts are assigned

// RUN: not tile-opt %t.plan --tile-gpu-allocate-shared 2>&1 | FileCheck %s --check-prefix=LAYOUTS
// RUN: not tile-opt %t.plan --convert-tile-gpu-to-nvvm 2>&1 | FileCheck %s --check-prefix=LAYOUTS
// LAYOUTS: error: 'tensor<4x4xf32>' has no layout over {{.*}} warps; run --tile-gpu-assign-layouts

// RUN: tile-opt %t.plan --tile-gpu-lower-mma --tile-gpu-assign-layouts -o %t.layouts
// RUN: not tile-opt %t.layouts --tile-gpu-insert-barriers 2>&1 | FileCheck %s --check-prefix=MEMORY
// MEMORY: error: kernel 'square' needs --tile-gpu-allocate-shared first

// RUN: not tile-opt %t.layouts --tile-gpu-allocate-shared --convert-tile-gpu-to-nvvm 2>&1 | FileCheck %s --check-prefix=PROTOCOL
// PROTOCOL: error: kernel 'square' needs --tile-gpu-lower-protocol first

// RUN: not tile-opt %t.layouts --tile-gpu-lower-protocol 2>&1 | FileCheck %s --check-prefix=BARRIERS
// RUN: not tile-opt %t.layouts --tile-gpu-ping-pong 2>&1 | FileCheck %s --check-prefix=BARRIERS
// BARRIERS: error: kernel 'square' needs --tile-gpu-insert-barriers first

!tile = tensor<4x4xf32>
tile.entry @square() {
  %ones = arith.constant dense<1.0> : !tile
  %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  tile.print_tko "%f"(%0 : !tile)
  tile.return
}

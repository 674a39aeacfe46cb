// RUN: tile-opt %s --tile-to-nvvm -split-input-file -verify-diagnostics | FileCheck %s

// expected-error @below {{the name 'vprintf' is reserved for CUDA's device runtime}}
tile.entry @vprintf() {
  tile.return
}

// -----

// expected-error @below {{is reserved, as are all that start with '__cuda_sm'}}
tile.entry @__cuda_sm20_div_u64() {
  tile.return
}

// -----

// The compiler's own symbols give way.
// CHECK: llvm.func @tile_print_lock() {{.*}}nvvm.kernel
tile.entry @tile_print_lock() {
  tile.print_tko "text"
  tile.return
}

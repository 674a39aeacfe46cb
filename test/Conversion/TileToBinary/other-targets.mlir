// Only mlir-opt knows another vendor's target.
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --pass-pipeline='builtin.module(tile-module-to-binary)' --verify-diagnostics

// expected-error @below {{tile kernels need an #nvvm.target, not #rocdl.target}}
gpu.module @m [#rocdl.target] {
  tile.entry @k() {
    tile.return
  }
}

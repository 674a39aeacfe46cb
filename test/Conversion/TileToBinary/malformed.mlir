// Upstream's check of the launch would read the missing type, and crash.
// RUN: not tile-opt %s 2>&1 | FileCheck %s
// RUN: not tile-translate --tile-to-ptx %s 2>&1 | FileCheck %s

module attributes {gpu.container_module} {
  gpu.module @m {
    // CHECK: :[[@LINE+1]]:5: error: 'gpu.func' op requires attribute 'function_type'
    "gpu.func"() ({
      gpu.return
    }) {gpu.kernel, sym_name = "k"} : () -> ()
  }
  llvm.func @host(%n: i64) {
    gpu.launch_func @m::@k blocks in (%n, %n, %n) threads in (%n, %n, %n) : i64
    llvm.return
  }
}

// DEFINE: %{print} = tile-opt %s --mlir-print-local-scope
// RUN: %{print} --tile-module-to-binary | FileCheck %s --check-prefixes=CHECK,BIN,DEFAULT
// RUN: %{print} --tile-module-to-binary=arch=sm_80,sm_120 | FileCheck %s --check-prefixes=CHECK,BIN,GIVEN
// RUN: %{print} --tile-module-to-binary=format=fatbin | FileCheck %s --check-prefixes=CHECK,FATBIN

// Stock tools read the result, and the plugin gives the same.
// RUN: tile-opt %s --tile-module-to-binary | mlir-opt > %t
// RUN: mlir-opt %s --load-dialect-plugin=%plugin --pass-pipeline='builtin.module(tile-module-to-binary)' | diff - %t

// A launch relies on the convention, so no option changes it.
// RUN: tile-opt %s --tile-module-to-binary='pipeline-options={abi=native arch=sm_86}' | mlir-opt | diff - %t

// RUN: not tile-opt %s --tile-module-to-binary=format=isa 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: error: unknown format 'isa'; expected bin or fatbin
// RUN: not tile-opt %s --tile-module-to-binary=pipeline-options=hoist=maybe 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: error: invalid pipeline options

// CHECK-LABEL: gpu.binary @untargeted
// DEFAULT-SAME: [#gpu.object<#nvvm.target<O = 3, chip = "sm_90a">, bin = "\7FELF{{[^"]*}}.text.put{{[^"]*}}">]
// GIVEN-SAME: chip = "sm_80">, bin = "\7FELF{{[^"]*}}-arch sm_80
// GIVEN-SAME: chip = "sm_120a">, bin = "\7FELF{{[^"]*}}-arch sm_120a
// EXAMPLE: --tile-module-to-binary
gpu.module @untargeted {
  tile.global @cell = dense<0.0> : tensor<1xf32>
  func.func private @store(%value: f32) {
    %cell = tile.get_global @cell : !tile.ptr<f32>
    %done = tile.store_ptr_tko weak %cell, %value : !tile.ptr<f32>
    return
  }
  tile.entry @put(%value: f32) attributes {gpu.kernel} {
    func.call @store(%value) : (f32) -> ()
    tile.return
  }
}

// CHECK-LABEL: gpu.binary @targeted
// BIN-SAME: <#gpu.select_object<1 : i64>>
// BIN-SAME: #nvvm.target<chip = "sm_80">, bin = "\7FELF{{[^"]*}}-arch sm_80
// BIN-SAME: #nvvm.target<O = 1, chip = "sm_90">, bin = "\7FELF{{[^"]*}}-arch sm_90a
// FATBIN-NOT: select_object
// FATBIN-SAME: [#gpu.object<#nvvm.target<chip = "sm_80">, "P\EDU\BA{{[^"]*}}-arch sm_80{{[^"]*}}-arch sm_90a{{[^"]*}}">]
gpu.module @targeted <#gpu.select_object<1>> [#nvvm.target<chip = "sm_80">, #nvvm.target<O = 1, chip = "sm_90">] {
  tile.entry @nothing() {
    tile.return
  }
}

// CHECK-LABEL: gpu.module @upstream
// CHECK-NEXT: gpu.func @nothing
gpu.module @upstream [#nvvm.target<chip = "sm_80">] {
  gpu.func @nothing() kernel {
    gpu.return
  }
}

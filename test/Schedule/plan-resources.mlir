// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule --tile-gpu-plan --remarks-filter='tile-.*' -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefixes=IR,SM90 < %t
// RUN: tile-opt %s --tile-set-target=arch=sm_80 --tile-gpu-schedule --tile-gpu-plan | FileCheck %s --check-prefixes=IR,SM80

// A kernel keeps the plan that it has.
// RUN: tile-opt %t --tile-gpu-schedule='warps=16 wgmma=false' --tile-gpu-plan | diff - %t

// IR-LABEL: @instructions
tile.entry @instructions() {
  %half = arith.constant dense<1.0> : tensor<64x64xf16>
  %single = arith.constant dense<1.0> : tensor<64x64xf32>
  // CHECK-DAG: mlir:[[@LINE+3]]:{{.*}}[Passed]{{.*}}the MMA uses wgmma
  // SM90: tile.mmaf {{.*}}<path = wgmma, slices = 1>
  // SM80: tile.mmaf {{.*}}<path = mma_sync, slices = 1>
  %0 = tile.mmaf %half, %half, %single : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf32>
  // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}the MMA uses fma: f32 and f64 operands keep their precision
  // IR: tile.mmaf {{.*}}<path = fma, slices = 1>
  %1 = tile.mmaf %single, %single, %single : tensor<64x64xf32>, tensor<64x64xf32>, tensor<64x64xf32>
  %short = arith.constant dense<1.0> : tensor<32x64xf16>
  // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}the MMA uses mma_sync: wgmma needs at least 64 rows
  // IR: tile.mmaf {{.*}}<path = mma_sync
  %2 = tile.mmaf %short, %half, %short : tensor<32x64xf16>, tensor<64x64xf16>, tensor<32x64xf16>
  %tiny = arith.constant dense<1.0> : tensor<8x8xf16>
  // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}the MMA uses fma: the tensor cores need at least 16 rows, 8 columns and 32 bytes of depth
  // IR: tile.mmaf {{.*}}<path = fma
  %3 = tile.mmaf %tiny, %tiny, %tiny : tensor<8x8xf16>, tensor<8x8xf16>, tensor<8x8xf16>
  tile.return
}

// The operands take 256 KiB.
// IR-LABEL: @slices
// SM90: <path = fma, slices = 2>
// SM80: <path = fma, slices = 8>
tile.entry @slices() {
  %lhs = arith.constant dense<1.0> : tensor<64x512xf32>
  %rhs = arith.constant dense<1.0> : tensor<512x64xf32>
  %acc = arith.constant dense<1.0> : tensor<64x64xf32>
  // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the operands do not fit in shared memory, and are staged in slices
  %0 = tile.mmaf %lhs, %rhs, %acc : tensor<64x512xf32>, tensor<512x64xf32>, tensor<64x64xf32>
  tile.return
}

// A quarter of the SM's shared memory, less the driver's 1 KiB, and of its registers.
// IR-LABEL: @honoured
// SM90-SAME: <warps = 8, copy_warps = 0, registers = 64, {{.*}} shared_budget = 57344>
// SM80-SAME: <warps = 8, copy_warps = 0, registers = 64, {{.*}} shared_budget = 40960>
// CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}8 warps compute and 0 copy
tile.entry @honoured() attributes {optimization_hints = {num_cta_in_cga = 1, num_worker_warps_per_cta = 8, occupancy = 4}} {
  tile.return
}

// So many blocks leave each less shared memory than the plan keeps spare.
// RUN: sed 's/occupancy = 1000/occupancy = 32/' %s | tile-opt --tile-set-target=arch=sm_120 --tile-gpu-schedule --tile-gpu-plan -o /dev/null

// CHECK-DAG: mlir:[[@LINE+3]]:{{.*}}num_worker_warps_per_cta = 3 is dropped
// CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}occupancy = 1000 is dropped
// CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}num_cta_in_cga = 64 is cut to 2
tile.entry @dropped() attributes {optimization_hints = {num_cta_in_cga = 64, num_worker_warps_per_cta = 3, occupancy = 1000}} {
  tile.return
}

// IR-LABEL: @fewer_warps_than_a_group
// SM80-SAME: <warps = 2,
// CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}num_worker_warps_per_cta = 2 is dropped
tile.entry @fewer_warps_than_a_group() attributes {optimization_hints = {num_worker_warps_per_cta = 2}} {
  %half = arith.constant dense<1.0> : tensor<64x64xf16>
  %0 = tile.mmaf %half, %half, %half : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf16>
  tile.return
}

// CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}num_worker_warps_per_cta = 1 is dropped
tile.entry @more_elements_than_registers() attributes {optimization_hints = {num_worker_warps_per_cta = 1}} {
  %0 = tile.iota : tensor<16384xi32>
  tile.return
}

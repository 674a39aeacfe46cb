// RUN: tile-opt %s --tile-partition-linalg --remarks-filter=tile-partition-linalg -o /dev/null 2>&1 | FileCheck %s

!m = tensor<512x512xf16>
func.func @f(%x: !m) -> !m {
  // CHECK: :[[@LINE+2]]:{{.*}}f_reduce_0 computes 4 ops
  // CHECK: :[[@LINE+1]]:{{.*}}the result is stored, since an MMA reads it, and would compute it more than once
  %weights = linalg.softmax dimension(1) ins(%x : !m) outs(%x : !m) -> !m
  %product = linalg.matmul ins(%weights, %x : !m, !m) outs(%x : !m) -> !m
  // CHECK: :[[@LINE+2]]:{{.*}}f_matmul_1 computes 2 ops
  // CHECK-NOT: is stored
  %result = linalg.exp ins(%product : !m) outs(%x : !m) -> !m
  return %result : !m
}

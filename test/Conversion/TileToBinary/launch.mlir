// RUN: tile-opt %s --tile-module-to-binary | FileCheck %s

// Remarks go to the tool's engine.
// RUN: tile-opt %s --tile-module-to-binary --remarks-filter=ptxas -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// REMARK: remark: {{.*}}registers a thread

module attributes {gpu.container_module} {
  gpu.module @kernels {
    tile.entry @pointer(%to: !tile.ptr<f16>, %count: i64, %flag: i1) attributes {gpu.kernel} {
      tile.return
    }
    tile.entry @matrix(%to: !tile.ptr<f32>, %rows: i32, %cols: i32, %stride: i64, %unit: i32, %value: f32)
        attributes {gpu.kernel} {
      tile.return
    }
    // A kernel that is not launched here may need what these launches lack.
    tile.entry @cooperative() {
      %done = tile.grid_barrier_tko
      tile.return
    }
  }
  gpu.module @upstream {
    gpu.func @copy(%to: memref<?xf32>) kernel {
      gpu.return
    }
  }

  // CHECK-LABEL: func @pointer_alone
  // CHECK-SAME: (%[[ARRAY:.*]]: memref<{{.*}}>, %[[COUNT:.*]]: index, %[[FLAG:.*]]: i1)
  // CHECK: %{{.*}}, %[[OFFSET:.*]], %{{.*}}, %{{.*}} = memref.extract_strided_metadata %[[ARRAY]]
  // CHECK: %[[BASE:.*]] = memref.extract_aligned_pointer_as_index %[[ARRAY]]
  // CHECK: %[[BYTES:.*]] = arith.muli %[[OFFSET]], %c2
  // CHECK: %[[SUM:.*]] = arith.addi %[[BASE]], %[[BYTES]]
  // CHECK: %[[ADDRESS:.*]] = arith.index_cast %[[SUM]] : index to i64
  // CHECK: %[[BYTE:.*]] = arith.extui %[[FLAG]] : i1 to i8
  // CHECK: gpu.launch_func {{.*}} args(%[[ADDRESS]] : i64, %[[COUNT]] : index, %[[BYTE]] : i8)
  func.func @pointer_alone(%array: memref<?xf16, strided<[1], offset: ?>>, %count: index, %flag: i1) {
    %c1 = arith.constant 1 : index
    gpu.launch_func @kernels::@pointer blocks in (%count, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%array : memref<?xf16, strided<[1], offset: ?>>, %count : index, %flag : i1)
    return
  }

  // Only the dynamic size that narrows is checked.
  // CHECK-LABEL: func @unpacked
  // CHECK: %[[SIZES:[a-z]*]]:2, %[[STRIDES:.*]]:2 = memref.extract_strided_metadata
  // CHECK: %[[FITS:.*]] = arith.cmpi ule, %[[SIZES]]#0, %c4294967295
  // CHECK: cf.assert %[[FITS]], "matrix: size 0 of argument 0 does not fit in i32"
  // CHECK-NEXT: %[[ROWS:.*]] = arith.index_cast %[[SIZES]]#0 : index to i32
  // CHECK-NEXT: %[[COLS:.*]] = arith.index_cast %[[SIZES]]#1 : index to i32
  // CHECK-NEXT: %[[STRIDE:.*]] = arith.index_cast %[[STRIDES]]#0 : index to i64
  // CHECK-NEXT: %[[UNIT:.*]] = arith.index_cast %[[STRIDES]]#1 : index to i32
  // CHECK-NEXT: gpu.launch_func async [%{{.*}}] @kernels::@matrix
  // CHECK-SAME: i64, %[[ROWS]] : i32, %[[COLS]] : i32, %[[STRIDE]] : i64, %[[UNIT]] : i32, %{{.*}} : f32)
  func.func @unpacked(%array: memref<?x8xf32, strided<[?, 1]>>, %value: f32) {
    %c1 = arith.constant 1 : index
    %none = arith.constant 0 : i32
    %start = gpu.wait async
    %end = gpu.launch_func async [%start] @kernels::@matrix blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        dynamic_shared_memory_size %none args(%array : memref<?x8xf32, strided<[?, 1]>>, %value : f32)
    gpu.wait [%end]
    return
  }

  // CHECK-LABEL: func @lowered_host
  // CHECK: args(%arg0 : !llvm.ptr, %arg1 : i64, %{{.*}} : i8)
  llvm.func @lowered_host(%to: !llvm.ptr, %count: i64, %flag: i1) {
    %c1 = llvm.mlir.constant(1 : index) : i64
    gpu.launch_func @kernels::@pointer blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) : i64
        args(%to : !llvm.ptr, %count : i64, %flag : i1)
    llvm.return
  }

  // CHECK-LABEL: func @other_kernel
  // CHECK-NEXT: gpu.launch_func @upstream::@copy {{.*}} args(%arg0 : memref<?xf32>)
  func.func @other_kernel(%array: memref<?xf32>, %n: index) {
    gpu.launch_func @upstream::@copy blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%array : memref<?xf32>)
    return
  }
}

// RUN: tile-opt %s --mlir-print-op-generic | tile-opt | FileCheck %s

// CHECK-LABEL: @every_op
llvm.func @every_op(%d: i64, %r: i32, %on: i1, %shared: !llvm.ptr<3>, %global: !llvm.ptr<1>) {
  // CHECK: tile_nvvm.wgmma_fence(%{{.*}} : i32, i32)
  %f:2 = tile_nvvm.wgmma_fence (%r, %r : i32, i32)
  // CHECK: tile_nvvm.wgmma 8 f16 f16 f16(%{{.*}} : i64), {{.*}} {a_mn_major} : i32, i32
  %p:2 = tile_nvvm.wgmma 8 f16 f16 f16 (%d : i64), %d, %on, (%f#0, %f#1) {a_mn_major} : i32, i32
  // CHECK: tile_nvvm.wgmma_wait 1{{$}}
  tile_nvvm.wgmma_wait 1
  // CHECK: tile_nvvm.and_xor
  %masked = tile_nvvm.and_xor %r, %r, %r
  // CHECK: tile_nvvm.mbarrier_wait
  tile_nvvm.mbarrier_wait %shared, %r
  // CHECK: tile_nvvm.tensormap_replace %{{.*}}, global_stride[1], %{{.*}} : i64
  tile_nvvm.tensormap_replace %shared, global_stride[1], %d : i64
  // CHECK: tile_nvvm.tensormap_publish
  tile_nvvm.tensormap_publish %global, %shared
  // CHECK: tile_nvvm.tile_block %{{.*}}, %{{.*}}, %{{.*}}
  tile_nvvm.tile_block %r, %r, %r
  llvm.return
}

// RUN: tile-opt %s --tile-decompose --tile-simplify --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan \
// RUN:   --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma --mlir-print-local-scope | FileCheck %s

!array = !tile.tensor_view<1024x1024xf16, strides=[1024, 1]>
!pages = !tile.partition_view<16x64, !array>
!page = tensor<16x64xf16>
!sum = tensor<64x64xf32>

// One copy has two origins, and wgmma reads the buffer as it is.
// CHECK-LABEL: @side_by_side
// CHECK: tile_gpu.ring tma {{.*}}tensor<2x16x64xf16>
// CHECK: tile_gpu.ring_wait
// CHECK-NOT: tile_gpu.load_shared
// CHECK: tile_gpu.wgmma
// CHECK: tile_gpu.tma_load {{.*}}, i32, i32, i32, i32) -> ()
tile.entry @side_by_side(%base: !tile.ptr<f16>, %first: i32, %steps: i32) {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %array = tile.make_tensor_view %aligned : !array
  %pages = tile.make_partition_view %array : !pages
  %c0 = arith.constant 0 : i32
  %q = arith.constant dense<1.0> : tensor<64x32xf16>
  %zeros = arith.constant dense<0.0> : !sum
  %0 = scf.for %i = %c0 to %steps step %first iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t = tile.load_view_tko weak %pages[%i, %c0] : !pages[i32, i32] -> !page
    %b, %u = tile.load_view_tko weak %pages[%first, %i] : !pages[i32, i32] -> !page
    %both = tile.cat %a, %b dim = 0 : !page, !page -> tensor<32x64xf16>
    %next = tile.mmaf %q, %both, %acc : tensor<64x32xf16>, tensor<32x64xf16>, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%0 : !sum)
  tile.return
}

// CHECK-LABEL: @one_is_changed
// CHECK-NOT: tensor<2x16x64xf16>,
// CHECK: tile_gpu.stage
tile.entry @one_is_changed(%base: !tile.ptr<f16>, %first: i32, %steps: i32) {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %array = tile.make_tensor_view %aligned : !array
  %pages = tile.make_partition_view %array : !pages
  %c0 = arith.constant 0 : i32
  %q = arith.constant dense<1.0> : tensor<64x32xf16>
  %zeros = arith.constant dense<0.0> : !sum
  %0 = scf.for %i = %c0 to %steps step %first iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t = tile.load_view_tko weak %pages[%i, %c0] : !pages[i32, i32] -> !page
    %b, %u = tile.load_view_tko weak %pages[%first, %i] : !pages[i32, i32] -> !page
    %c = arith.negf %b : !page
    %both = tile.cat %a, %c dim = 0 : !page, !page -> tensor<32x64xf16>
    %next = tile.mmaf %q, %both, %acc : tensor<64x32xf16>, tensor<32x64xf16>, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%0 : !sum)
  tile.return
}

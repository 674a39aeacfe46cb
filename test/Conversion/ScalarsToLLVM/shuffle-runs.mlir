// RUN: tile-translate --tile-to-ptx --arch=sm_80 --pipeline-options=warps=1 %s | FileCheck %s

// CHECK-LABEL: .entry many(
// CHECK: bar.warp.sync
// CHECK: shfl.sync
// CHECK: bar.warp.sync
// CHECK: shfl.sync
// CHECK-LABEL: .entry few(
// CHECK-NOT: bar.warp.sync
// CHECK: shfl.sync
// CHECK-NOT: bar.warp.sync
// CHECK: ret;

tile.entry @many(%p: !tile.ptr<i32>, %n: i32) {
  %array = tile.make_tensor_view %p : !tile.tensor_view<64x32xi32, strides=[32, 1]>
  %view = tile.make_partition_view %array : !tile.partition_view<64x32, <64x32xi32, strides=[32, 1]>>
  %x, %t = tile.load_view_tko weak %view[%n, %n] : !tile.partition_view<64x32, <64x32xi32, strides=[32, 1]>>[i32, i32] -> tensor<64x32xi32>
  %y = tile.scan %x dim = 1 identities = [0 : i32] : tensor<64x32xi32> -> tensor<64x32xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tile.yield %c : i32
  }
  tile.store_view_tko weak %y, %view[%n, %n] : tensor<64x32xi32>, !tile.partition_view<64x32, <64x32xi32, strides=[32, 1]>>[i32, i32]
  tile.return
}

tile.entry @few(%p: !tile.ptr<i32>, %n: i32) {
  %array = tile.make_tensor_view %p : !tile.tensor_view<2x32xi32, strides=[32, 1]>
  %view = tile.make_partition_view %array : !tile.partition_view<2x32, <2x32xi32, strides=[32, 1]>>
  %x, %t = tile.load_view_tko weak %view[%n, %n] : !tile.partition_view<2x32, <2x32xi32, strides=[32, 1]>>[i32, i32] -> tensor<2x32xi32>
  %y = tile.scan %x dim = 1 identities = [0 : i32] : tensor<2x32xi32> -> tensor<2x32xi32> {
  ^bb0(%a: i32, %b: i32):
    %c = arith.addi %a, %b : i32
    tile.yield %c : i32
  }
  tile.store_view_tko weak %y, %view[%n, %n] : tensor<2x32xi32>, !tile.partition_view<2x32, <2x32xi32, strides=[32, 1]>>[i32, i32]
  tile.return
}

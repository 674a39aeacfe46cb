// RUN: tile-translate --tile-to-ptx --pipeline-options=warps=4 %s | FileCheck %s

!ptr = !tile.ptr<f16>
!tile = tensor<64x64xf16>
!array = !tile.tensor_view<64x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !array>

func.func private @load(%base: !ptr) -> !tile {
  %zero = arith.constant 0 : i32
  %aligned = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t = tile.load_view_tko weak %tiles[%zero, %zero] : !tiles[i32, i32] -> !tile
  return %x : !tile
}

func.func private @store(%x: !tile, %base: !ptr) {
  %zero = arith.constant 0 : i32
  %aligned = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %t = tile.store_view_tko weak %x, %tiles[%zero, %zero] : !tile, !tiles[i32, i32]
  return
}

// CHECK-LABEL: .entry copy(
// CHECK: .reqntid 128
// CHECK-COUNT-4: ld.global.{{(nc.)?(v4.b32|v2.b64)}}
// CHECK-NOT: {{ld\.global|bar\.|shared}}
// CHECK-COUNT-4: st.global.{{v4.b32|v2.b64}}
// CHECK-NOT: st.global
// CHECK: ret;
tile.entry @copy(%in: !ptr, %out: !ptr) {
  %x = func.call @load(%in) : (!ptr) -> !tile
  func.call @store(%x, %out) : (!tile, !ptr) -> ()
  tile.return
}

// CHECK-LABEL: .entry transpose(
// CHECK-COUNT-4: ld.global.{{(nc.)?(v4.b32|v2.b64)}}
// CHECK: {{st.shared|stmatrix}}
// CHECK: bar.sync
// CHECK-NOT: bar.sync
// CHECK-COUNT-4: st.global.{{v4.b32|v2.b64}}
tile.entry @transpose(%in: !ptr, %out: !ptr) {
  %x = func.call @load(%in) : (!ptr) -> !tile
  %turned = tile.permute %x [1, 0] : !tile -> !tile
  func.call @store(%turned, %out) : (!tile, !ptr) -> ()
  tile.return
}

// A row lies within one warp.
// CHECK-LABEL: .entry row_sums(
// CHECK-NOT: {{bar\.|shared}}
// CHECK: shfl.sync.bfly
// CHECK-NOT: {{bar\.|shared}}
// CHECK: ret;
tile.entry @row_sums(%in: !ptr, %out: !ptr) {
  %x = func.call @load(%in) : (!ptr) -> !tile
  %sums = tile.reduce %x dim = 1 identities = [0.0 : f16] : !tile -> tensor<64xf16> {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    tile.yield %sum : f16
  }
  %column = tile.reshape %sums : tensor<64xf16> -> tensor<64x1xf16>
  %wide = tile.broadcast %column : tensor<64x1xf16> -> !tile
  func.call @store(%wide, %out) : (!tile, !ptr) -> ()
  tile.return
}

// One thread adds, and hands the old value to the others.
// CHECK-LABEL: .entry ticket(
// CHECK: bra
// CHECK: atom.{{.*}}add
// CHECK: st.shared
// CHECK: bar.sync
// CHECK: ld.shared
tile.entry @ticket(%counter: !tile.ptr<i32>, %out: !ptr) {
  %one = arith.constant 1 : i32
  %old, %t = tile.atomic_rmw_tko relaxed device add %counter, %one : !tile.ptr<i32>
  %number = arith.sitofp %old : i32 to f16
  %all = tile.broadcast %number : f16 -> !tile
  func.call @store(%all, %out) : (!tile, !ptr) -> ()
  tile.return
}

// Warps exchange their sums of columns as vectors. Side by side, the totals of
// one column would put all lanes in one bank.
// CHECK-LABEL: .entry column_sums(
// CHECK: st.shared.v4
// CHECK-NOT: st.shared
// CHECK: bar.sync
tile.entry @column_sums(%base: !tile.ptr<f32>, %i: i32) {
  %p = tile.assume div_by<16>, %base : !tile.ptr<f32>
  %array = tile.make_tensor_view %p : !tile.tensor_view<32x128xf32, strides=[128, 1]>
  %tiles = tile.make_partition_view %array : !tile.partition_view<32x128, <32x128xf32, strides=[128, 1]>>
  %x, %t = tile.load_view_tko weak %tiles[%i, %i] : !tile.partition_view<32x128, <32x128xf32, strides=[128, 1]>>[i32, i32] -> tensor<32x128xf32>
  %sums = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<32x128xf32> -> tensor<128xf32> {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  %row = tile.reshape %sums : tensor<128xf32> -> tensor<1x128xf32>
  %wide = tile.broadcast %row : tensor<1x128xf32> -> tensor<32x128xf32>
  tile.store_view_tko weak %wide, %tiles[%i, %i] token = %t : tensor<32x128xf32>, !tile.partition_view<32x128, <32x128xf32, strides=[128, 1]>>[i32, i32]
  tile.return
}

// A window's descriptor holds no array's address, so a launcher can always build it.
// RUN: tile-opt %s --tile-to-nvvm=abi=native | FileCheck %s --check-prefix=NATIVE --implicit-check-not=tensor_map_publish
// NATIVE: llvm.mlir.global external @__tile_anchor
// NATIVE: tile.tensor_maps = [{base = -1 : i64{{[^{]*}}}]

// RUN: tile-opt %s --tile-to-nvvm | FileCheck %s --check-prefix=PORTABLE --implicit-check-not=tile.tensor_maps
// PORTABLE: llvm.mlir.global internal @__tile_anchor

// RUN: sed 's/@slices/@__tile_anchor/' %s | not tile-opt --tile-to-nvvm 2>&1 | FileCheck %s --check-prefix=TAKEN
// TAKEN: the name '__tile_anchor' is reserved

!ptr = !tile.ptr<f16>
!array = !tile.tensor_view<64x64xf16, strides=[?, 1]>
!tiles = !tile.partition_view<64x64, !array>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @slices(%in: !ptr, %out: !tile.ptr<f32>, %n: i32, %stride: i32) {
  %zero = arith.constant 0 : i32
  %step = arith.constant 4096 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %base = tile.assume div_by<16>, %in : !ptr
  %rows = tile.assume div_by<8>, %stride : i32
  %total = scf.for %i = %zero to %n step %step iter_args(%acc = %zeros) -> !sum : i32 {
    %left = tile.offset %base, %i : !ptr, i32
    %right = tile.offset %left, %step : !ptr, i32
    %lefts = tile.make_tensor_view %left strides(%rows : i32) : !array
    %rights = tile.make_tensor_view %right strides(%rows : i32) : !array
    %as = tile.make_partition_view %lefts : !tiles
    %bs = tile.make_partition_view %rights : !tiles
    %a, %t0 = tile.load_view_tko weak %as[%zero, %zero] : !tiles[i32, i32] -> !half
    %b, %t1 = tile.load_view_tko weak %bs[%zero, %zero] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %a, %b, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  %array = tile.make_tensor_view %out : !tile.tensor_view<64x64xf32, strides=[64, 1]>
  %tiles = tile.make_partition_view %array : !tile.partition_view<64x64, !tile.tensor_view<64x64xf32, strides=[64, 1]>>
  %t2 = tile.store_view_tko weak %total, %tiles[%zero, %zero]
      : !sum, !tile.partition_view<64x64, !tile.tensor_view<64x64xf32, strides=[64, 1]>>[i32, i32]
  tile.return
}

// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --tile-gpu-lower-views \
// RUN:   --tile-gpu-specialize --tile-gpu-lower-mma --tile-gpu-assign-layouts --tile-gpu-allocate-shared \
// RUN:   --mlir-print-local-scope | FileCheck %s --implicit-check-not=convert_layout

!bytes = tensor<64x64xi8>
!half = tensor<64x64xf16>
!ints = tensor<64x64xi32>
!sums = tensor<64x64xf32>
!array = !tile.tensor_view<4096x64xi8, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !array>

// The change of layout has no scratch.
// CHECK-LABEL: @chain
// CHECK: tile_gpu.convert_layout %{{[0-9]+}} : (
tile.entry @chain(%base: !tile.ptr<i8>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %p = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0> : !ints
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zeros) -> !ints : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !bytes
    %turned = tile.permute %x [1, 0] : !bytes -> !bytes
    %first = tile.mmai %x, %turned, %zeros signed signed : !bytes, !bytes, !ints
    %left = arith.trunci %first : !ints to !bytes
    %sum = tile.mmai %left, %turned, %acc signed signed : !bytes, !bytes, !ints
    scf.yield %sum : !ints
  }
  tile.print_tko "%d"(%total : !ints)
  tile.return
}

// The right operand is transposed, and takes on the left one's order meanwhile.
// CHECK-LABEL: @chain_with_staging
// CHECK: tile_gpu.load_shared {{.*}} lane [128, 256, 2, 4, 8]
// CHECK: tile_gpu.stage
tile.entry @chain_with_staging(%base: !tile.ptr<i8>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %p = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0> : !ints
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zeros) -> !ints : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !bytes
    %turned = tile.permute %x [1, 0] : !bytes -> !bytes
    %first = tile.mmai %x, %turned, %zeros signed signed : !bytes, !bytes, !ints
    %left = arith.trunci %first : !ints to !bytes
    %sum = tile.mmai %left, %x, %acc signed signed : !bytes, !bytes, !ints
    scf.yield %sum : !ints
  }
  tile.print_tko "%d"(%total : !ints)
  tile.return
}

// Lanes skip a row.
// CHECK-LABEL: @weights_by_columns
// CHECK: tile_gpu.wgmma {{.*}} -> tensor<64x64xf32, {{.*}} lane [2, 4, 128, 256, 512]
tile.entry @weights_by_columns(%base: !tile.ptr<i8>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %p = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0.0> : !sums
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zeros) -> !sums : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !bytes
    %ones = arith.constant dense<1.0> : !half
    %turned = tile.permute %x [1, 0] : !bytes -> !bytes
    %left = arith.sitofp %turned : !bytes to !half
    %sum = tile.mmaf %left, %ones, %acc : !half, !half, !sums
    scf.yield %sum : !sums
  }
  tile.print_tko "%f"(%total : !sums)
  tile.return
}

// CHECK-LABEL: @weights_by_rows
// CHECK: tile_gpu.wgmma {{.*}} -> tensor<64x64xf32, {{.*}} lane [2, 4, 64, 128, 256]
tile.entry @weights_by_rows(%base: !tile.ptr<i8>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %p = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0.0> : !sums
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zeros) -> !sums : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !bytes
    %ones = arith.constant dense<1.0> : !half
    %left = arith.sitofp %x : !bytes to !half
    %sum = tile.mmaf %left, %ones, %acc : !half, !half, !sums
    scf.yield %sum : !sums
  }
  tile.print_tko "%f"(%total : !sums)
  tile.return
}

// Packed codes run ahead too, and each lane takes every fourth byte.
// CHECK-LABEL: @packed_weights
// CHECK: tile_gpu.load_shared {{.*}} lane [1, 2, 64, 128, 256]
tile.entry @packed_weights(%base: !tile.ptr<i8>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %p = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %zeros = arith.constant dense<0.0> : !sums
  %ones = arith.constant dense<1.0> : tensor<128x64xf16>
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %zeros) -> !sums : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !bytes
    %single = tile.reshape %x : !bytes -> tensor<64x64x1xi8>
    %twice = tile.broadcast %single : tensor<64x64x1xi8> -> tensor<64x64x2xi8>
    %codes = tile.reshape %twice : tensor<64x64x2xi8> -> tensor<64x128xi8>
    %left = arith.sitofp %codes : tensor<64x128xi8> to tensor<64x128xf16>
    %sum = tile.mmaf %left, %ones, %acc : tensor<64x128xf16>, tensor<128x64xf16>, !sums
    scf.yield %sum : !sums
  }
  tile.print_tko "%f"(%total : !sums)
  tile.return
}

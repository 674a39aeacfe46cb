// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-lower-mma \
// RUN:   | tile-opt --tile-gpu-assign-layouts --mlir-print-local-scope --remarks-filter='tile-.*' 2>%t \
// RUN:   | FileCheck %s --implicit-check-not=convert_layout
// RUN: FileCheck %s --check-prefix=REMARK < %t

!ptr = !tile.ptr<f16>
!tile = tensor<64x64xf16>
!array = !tile.tensor_view<64x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !array>

// Each thread holds 16 bytes of a row, from the load round the loop to the store.
// CHECK-LABEL: @elementwise
// CHECK: tile.load_ptr_tko {{.*}}[[ROWS:#tile_gpu.layout<reg \[1, 2, 4, 256, 512\], lane \[8, 16, 32, 64, 128\], warp \[1024, 2048\]>]]
// CHECK: scf.for {{.*}} -> (tensor<64x64xf16, [[ROWS]]>)
// CHECK: tile.store_ptr_tko {{.*}}[[ROWS]]
tile.entry @elementwise(%base: !ptr, %i: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%i, %i] : !tiles[i32, i32] -> !tile
  %zeros = arith.constant dense<0.0> : !tile
  %total = scf.for %k = %i to %i step %i iter_args(%acc = %zeros) -> !tile : i32 {
    %sum = arith.addf %acc, %x : !tile
    scf.yield %sum : !tile
  }
  %t1 = tile.store_view_tko weak %total, %tiles[%i, %i] : !tile, !tiles[i32, i32]
  tile.return
}

// One conversion serves both stores, and stays out of their loop.
// CHECK-LABEL: @transpose
// CHECK: tile_gpu.convert_layout
// CHECK: scf.for
// REMARK: operand 1 of tile.store_ptr_tko changes layout through shared memory
// EXAMPLE: --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-assign-layouts
// EXAMPLE-SHOW: _tko|permute|convert_layout
tile.entry @transpose(%base: !ptr, %i: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%i, %i] : !tiles[i32, i32] -> !tile
  %turned = tile.permute %x [1, 0] : !tile -> !tile
  scf.for %k = %i to %i step %i : i32 {
    %t1 = tile.store_view_tko weak %turned, %tiles[%k, %i] : !tile, !tiles[i32, i32]
    %t2 = tile.store_view_tko weak %turned, %tiles[%i, %k] : !tile, !tiles[i32, i32]
  }
  tile.return
}

// A reduction that is broadcast back is already where it is needed.
// CHECK-LABEL: @centre_rows
// CHECK: tile.reduce
tile.entry @centre_rows(%base: !ptr, %i: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%i, %i] : !tiles[i32, i32] -> !tile
  %sums = tile.reduce %x dim = 1 identities = [0.0 : f16] : !tile -> tensor<64xf16> {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    tile.yield %sum : f16
  }
  %column = tile.reshape %sums : tensor<64xf16> -> tensor<64x1xf16>
  %wide = tile.broadcast %column : tensor<64x1xf16> -> !tile
  %centred = arith.subf %x, %wide : !tile
  %t1 = tile.store_view_tko weak %centred, %tiles[%i, %i] : !tile, !tiles[i32, i32]
  tile.return
}

// Each warp takes a piece of all four rows, so it can sum them alone.
// CHECK-LABEL: @sum_of_few_rows
// CHECK: tile.load_ptr_tko {{.*}} warp [256, 512]>
tile.entry @sum_of_few_rows(%base: !ptr, %i: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %all = tile.broadcast %p : !ptr -> tensor<4096x!ptr>
  %iota = tile.iota : tensor<4096xi32>
  %at = tile.offset %all, %iota : tensor<4096x!ptr>, tensor<4096xi32>
  %flat, %t0 = tile.load_ptr_tko weak %at : tensor<4096x!ptr>
  %x = tile.reshape %flat : tensor<4096xf16> -> tensor<4x1024xf16>
  %sums = tile.reduce %x dim = 0 identities = [0.0 : f16] : tensor<4x1024xf16> -> tensor<1024xf16> {
  ^bb0(%a: f16, %b: f16):
    %sum = arith.addf %a, %b : f16
    tile.yield %sum : f16
  }
  tile.print_tko "%f"(%sums : tensor<1024xf16>)
  tile.return
}

// Where both axes are summed, the warps divide the long one, and no tile changes layout.
// CHECK-LABEL: @sums_both_ways
// CHECK-NOT: tile_gpu.convert_layout {{.*}}4x2048
// CHECK: tile.return
!rows = !tile.partition_view<4x2048, <4096x2048xf16, strides=[2048, 1]>>
tile.entry @sums_both_ways(%base: !ptr, %i: i32) {
  %zero = arith.constant 0 : i32
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !tile.tensor_view<4096x2048xf16, strides=[2048, 1]>
  %rows = tile.make_partition_view %array : !rows
  %narrow, %t0 = tile.load_view_tko weak %rows[%i, %zero] : !rows[i32, i32] -> tensor<4x2048xf16>
  %x = arith.extf %narrow : tensor<4x2048xf16> to tensor<4x2048xf32>
  %along = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x2048xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  %down = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<4x2048xf32> -> tensor<2048xf32> {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    tile.yield %sum : f32
  }
  tile.print_tko "%f %f"(%along, %down : tensor<4xf32>, tensor<2048xf32>)
  tile.return
}

// One MMA's result is the next one's left operand as it is.
// CHECK-LABEL: @chained_mmas
// CHECK: tile_gpu.wgmma {{.*}} -> tensor<64x64xf32, [[SUMS:#tile_gpu.layout<.*>]]>
// CHECK: tile_gpu.wgmma {{.*}} : (tensor<64x64xf16, [[SUMS]]>,
tile.entry @chained_mmas() {
  %ones = arith.constant dense<1.0> : !tile
  %zeros = arith.constant dense<0.0> : !tile
  %first = tile.mmaf %ones, %ones, %zeros : !tile, !tile, !tile
  %second = tile.mmaf %first, %ones, %zeros : !tile, !tile, !tile
  tile.print_tko "%f"(%second : !tile)
  tile.return
}

// What the body of a while loop wants of its pointers reaches their start.
// CHECK-LABEL: @walk_in_while_loop
tile.entry @walk_in_while_loop(%base: !ptr, %stop: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %all = tile.broadcast %p : !ptr -> tensor<64x64x!ptr>
  %iota = tile.iota : tensor<4096xi32>
  %rows = tile.reshape %iota : tensor<4096xi32> -> tensor<64x64xi32>
  %columns = tile.permute %rows [1, 0] : tensor<64x64xi32> -> tensor<64x64xi32>
  %start = tile.offset %all, %columns : tensor<64x64x!ptr>, tensor<64x64xi32>
  %step = arith.constant dense<4096> : tensor<64x64xi32>
  %one = arith.constant 1 : i32
  scf.while (%i = %one, %at = %start) : (i32, tensor<64x64x!ptr>) -> (i32, tensor<64x64x!ptr>) {
    %more = arith.cmpi slt, %i, %stop : i32
    scf.condition(%more) %i, %at : i32, tensor<64x64x!ptr>
  } do {
  ^bb0(%i: i32, %at: tensor<64x64x!ptr>):
    %x, %read = tile.load_ptr_tko weak %at : tensor<64x64x!ptr>
    %y = arith.negf %x : !tile
    tile.store_ptr_tko weak %at, %y token = %read : tensor<64x64x!ptr>
    %next = tile.offset %at, %step : tensor<64x64x!ptr>, tensor<64x64xi32>
    %j = arith.addi %i, %one : i32
    scf.yield %j, %next : i32, tensor<64x64x!ptr>
  }
  tile.return
}

// A loaded accumulator changes layout while it is still narrow.
// CHECK-LABEL: @widened_accumulator
// CHECK: %[[NARROW:.*]] = tile_gpu.convert_layout {{.*}}tensor<64x64xf16
// CHECK-NEXT: arith.extf %[[NARROW]]
tile.entry @widened_accumulator(%base: !ptr, %i: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t0 = tile.load_view_tko weak %tiles[%i, %i] : !tiles[i32, i32] -> !tile
  %start = arith.extf %x : !tile to tensor<64x64xf32>
  %ones = arith.constant dense<1.0> : !tile
  %sum = scf.for %k = %i to %i step %i iter_args(%acc = %start) -> tensor<64x64xf32> : i32 {
    %next = tile.mmaf %ones, %ones, %acc : !tile, !tile, tensor<64x64xf32>
    scf.yield %next : tensor<64x64xf32>
  }
  tile.print_tko "%f"(%sum : tensor<64x64xf32>)
  tile.return
}

// A mask that changes only between runs of 16 is computed once for each.
// CHECK-LABEL: @repeats
// CHECK: arith.cmpi slt, {{.*}} {tile_gpu.repeats = 15 : i64}
// CHECK-NOT: tile_gpu.repeats
tile.entry @repeats(%n: i32) {
  %steps = tile.iota : tensor<1024xi32>
  %round = tile.assume div_by<16>, %n : i32
  %ends = tile.broadcast %round : i32 -> tensor<1024xi32>
  %below = arith.cmpi slt, %steps, %ends : tensor<1024xi32>
  %up_to = arith.cmpi sle, %steps, %ends : tensor<1024xi32>
  tile.print_tko "%d%d"(%below, %up_to : tensor<1024xi1>, tensor<1024xi1>)
  tile.return
}

// RUN: tile-opt %s --tile-cut-tiles | FileCheck %s
// RUN: tile-opt %s --tile-cut-tiles --remarks-filter=tile-cut-tiles -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: not tile-opt %s --tile-cut-tiles=max-elements=0 2>&1 | FileCheck %s --check-prefix=ZERO
// ZERO: max-elements must be at least 1, but is 0

!matrix = !tile.tensor_view<?x?xf32, strides=[?, 1]>
!rows = !tile.partition_view<4x65536, !matrix, padding=zero>

// CHECK-LABEL: @row_sums
// CHECK-NOT: x65536xf32
// CHECK: scf.for %{{.*}} to %c16_i32
// CHECK: tile.load_view_tko {{.*}} -> tensor<4x4096xf32>
// CHECK: %[[PARTIAL:.*]] = tile.reduce
// CHECK: %[[IS_FIRST:.*]] = arith.cmpi eq, %{{.*}}, %c0_i32
// CHECK: %[[COMBINED:.*]] = tile.reduce
// CHECK: %[[MASK:.*]] = tile.broadcast %[[IS_FIRST]]
// CHECK: arith.select %[[MASK]], %[[PARTIAL]], %[[COMBINED]]
// CHECK-NOT: x65536xf32
// CHECK: tile.return
// REMARK-DAG: cut a tile of 4x65536 into 16 pieces of 4x4096
// EXAMPLE: --tile-cut-tiles
// EXAMPLE-SHOW: _tko|reduce|select
tile.entry @row_sums(%p: !tile.ptr<f32>, %n: i32) {
  %array = tile.make_tensor_view %p shape(%n, %n : i32, i32) strides(%n : i32) : !matrix
  %view = tile.make_partition_view %array : !rows
  %x, %t = tile.load_view_tko weak %view[%n, %n] : !rows[i32, i32] -> tensor<4x65536xf32>
  %sums = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x65536xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.print_tko "%f"(%sums : tensor<4xf32>)
  tile.return
}

!row = !tile.partition_view<1x1048576, !matrix, padding=zero>
!big = tensor<1x1048576xf32>

// The stores wait for the loads of both loops.
// CHECK-LABEL: @normalize_in_place
// CHECK-NOT: x1048576xf32
// CHECK: %[[SUM:.*]]:2 = scf.for
// CHECK: tile.load_view_tko {{.*}} -> tensor<1x16384xf32>
// CHECK: scf.for
// CHECK: %[[READ:[^ ]*]] = tile.load_view_tko {{.*}} -> tensor<1x16384xf32>
// CHECK: %[[BOTH:.*]] = tile.join_tokens %[[READ]], %[[SUM]]#1
// CHECK: tile.store_view_tko {{.*}} token = %[[BOTH]]
// CHECK-NOT: x1048576xf32
// CHECK: tile.return
tile.entry @normalize_in_place(%p: !tile.ptr<f32>, %n: i32) {
  %array = tile.make_tensor_view %p shape(%n, %n : i32, i32) strides(%n : i32) : !matrix
  %view = tile.make_partition_view %array : !row
  %x, %t = tile.load_view_tko weak %view[%n, %n] : !row[i32, i32] -> !big
  %e = math.exp %x : !big
  %sum = tile.reduce %e dim = 1 identities = [0.0 : f32] : !big -> tensor<1xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %column = tile.reshape %sum : tensor<1xf32> -> tensor<1x1xf32>
  %sums = tile.broadcast %column : tensor<1x1xf32> -> !big
  %y = arith.divf %e, %sums : !big
  tile.store_view_tko weak %y, %view[%n, %n] token = %t : !big, !row[i32, i32]
  tile.return
}

!pointers = tensor<131072x!tile.ptr<f32>>

// CHECK-LABEL: @pointers_in_place
// CHECK: scf.for
// CHECK: tile.return
tile.entry @pointers_in_place(%p: !tile.ptr<f32>) {
  %i = tile.iota : tensor<131072xi32>
  %base = tile.broadcast %p : !tile.ptr<f32> -> !pointers
  %all = tile.offset %base, %i : !pointers, tensor<131072xi32>
  %x, %t = tile.load_ptr_tko weak %all : !pointers
  %y = arith.negf %x : tensor<131072xf32>
  tile.store_ptr_tko weak %all, %y token = %t : !pointers
  tile.return
}

// A later piece would negate the same elements again.
// CHECK-LABEL: @repeated_pointers
// CHECK: tile.alloca 131072
// CHECK: %[[COPIED:[^ ]*]], %{{[^ ]*}} = scf.for
// CHECK: scf.for
// CHECK: tile.load_ptr_tko {{.*}} token = %[[COPIED]]
// CHECK: tile.return
tile.entry @repeated_pointers(%p: !tile.ptr<f32>) {
  %i = tile.iota : tensor<131072xi32>
  %low = arith.constant dense<255> : tensor<131072xi32>
  %j = arith.andi %i, %low : tensor<131072xi32>
  %base = tile.broadcast %p : !tile.ptr<f32> -> !pointers
  %all = tile.offset %base, %j : !pointers, tensor<131072xi32>
  %x, %t = tile.load_ptr_tko weak %all : !pointers
  %y = arith.negf %x : tensor<131072xf32>
  tile.store_ptr_tko weak %all, %y token = %t : !pointers
  tile.return
}

// One piece's store could change what a later piece loads.
// CHECK-LABEL: @overlapping_copy
// CHECK: tile.alloca 1048576
// CHECK: %[[COPIED:[^ ]*]], %[[READ:[^ ]*]] = scf.for
// CHECK: tile.load_view_tko
// CHECK: scf.for
// CHECK: tile.load_ptr_tko {{.*}} token = %[[COPIED]]
// CHECK: tile.store_view_tko {{.*}} token = %[[READ]]
// CHECK: tile.return
// REMARK-DAG: kept a tile of 1x1048576 in memory
tile.entry @overlapping_copy(%p: !tile.ptr<f32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n, %n : i32, i32) strides(%n : i32) : !matrix
  %view = tile.make_partition_view %array : !row
  %x, %t = tile.load_view_tko weak %view[%n, %n] : !row[i32, i32] -> !big
  tile.store_view_tko weak %x, %view[%n, %m] token = %t : !big, !row[i32, i32]
  tile.return
}

// CHECK-LABEL: @overwritten_before_use
// CHECK: %{{[^ ]*}}, %[[READ:[^ ]*]] = scf.for
// CHECK: tile.load_view_tko
// CHECK: tile.store_ptr_tko {{.*}} token = %[[READ]] : !tile.ptr<f32>
// CHECK: scf.for
// CHECK: tile.store_view_tko
// CHECK: tile.return
tile.entry @overwritten_before_use(%p: !tile.ptr<f32>, %n: i32, %m: i32, %value: f32) {
  %array = tile.make_tensor_view %p shape(%n, %n : i32, i32) strides(%n : i32) : !matrix
  %view = tile.make_partition_view %array : !row
  %x, %t = tile.load_view_tko weak %view[%n, %n] : !row[i32, i32] -> !big
  tile.store_ptr_tko weak %p, %value token = %t : !tile.ptr<f32>
  tile.store_view_tko weak %x, %view[%n, %m] : !big, !row[i32, i32]
  tile.return
}

!tall = !tile.partition_view<512x32, !matrix>
!wide = !tile.partition_view<32x512, !matrix>
!square = !tile.partition_view<512x512, !matrix>

// CHECK-LABEL: @big_accumulator
// CHECK-NOT: tensor<512
// CHECK: scf.for
// CHECK: scf.for {{.*}} -> (tensor<128x128xf32>)
// CHECK: tile.mmaf {{.*}} : tensor<128x32xf32>, tensor<32x128xf32>, tensor<128x128xf32>
// CHECK-NOT: tensor<512
// CHECK: tile.return
tile.entry @big_accumulator(%p: !tile.ptr<f32>, %n: i32) {
  %array = tile.make_tensor_view %p shape(%n, %n : i32, i32) strides(%n : i32) : !matrix
  %tall = tile.make_partition_view %array : !tall
  %wide = tile.make_partition_view %array : !wide
  %square = tile.make_partition_view %array : !square
  %zeros = arith.constant dense<0.0> : tensor<512x512xf32>
  %sum = scf.for %k = %n to %n step %n iter_args(%acc = %zeros) -> tensor<512x512xf32> : i32 {
    %a, %t0 = tile.load_view_tko weak %tall[%n, %k] : !tall[i32, i32] -> tensor<512x32xf32>
    %b, %t1 = tile.load_view_tko weak %wide[%k, %n] : !wide[i32, i32] -> tensor<32x512xf32>
    %next = tile.mmaf %a, %b, %acc : tensor<512x32xf32>, tensor<32x512xf32>, tensor<512x512xf32>
    scf.yield %next : tensor<512x512xf32>
  }
  tile.store_view_tko weak %sum, %square[%n, %n] : tensor<512x512xf32>, !square[i32, i32]
  tile.return
}

// CHECK-LABEL: @at_the_limit
// CHECK-NOT: scf.for
// CHECK: tile.return
tile.entry @at_the_limit(%p: !tile.ptr<i32>) {
  %x = tile.iota : tensor<65536xi32>
  %base = tile.broadcast %p : !tile.ptr<i32> -> tensor<65536x!tile.ptr<i32>>
  %q = tile.offset %base, %x : tensor<65536x!tile.ptr<i32>>, tensor<65536xi32>
  tile.store_ptr_tko weak %q, %x : tensor<65536x!tile.ptr<i32>>
  tile.return
}

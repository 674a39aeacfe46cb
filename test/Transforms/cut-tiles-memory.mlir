// RUN: tile-opt %s --tile-cut-tiles=max-elements=32 | FileCheck %s
// RUN: tile-opt %s --tile-cut-tiles=max-elements=32 --remarks-filter=tile-cut-tiles -o /dev/null 2>&1 | FileCheck %s --check-prefix=REMARK

!array = !tile.tensor_view<?xi32, strides=[1]>
!rows = !tile.partition_view<64, !array, padding=zero>
!row = tensor<64xi32>

// The sum is updated in place, in the loop of the other store.
// CHECK-LABEL: @loop_that_stores
// CHECK: tile.alloca 64
// CHECK: %[[ZEROED:[^ ]*]] = scf.for
// CHECK: %[[SUMMED:[^ ]*]] = scf.for {{.*}} iter_args(%[[LAST:[^ ]*]] = %[[ZEROED]]) -> (!tile.token)
// CHECK: scf.for
// CHECK: tile.load_view_tko
// CHECK-NOT: tile.load_view_tko
// CHECK: %[[READ:[^ ]*]] = tile.load_ptr_tko {{.*}} token = %[[LAST]]
// CHECK-NOT: scf.for
// CHECK: tile.store_view_tko
// CHECK: tile.store_ptr_tko {{.*}} token = %[[READ]]
// CHECK: tile.load_ptr_tko {{.*}} token = %[[SUMMED]]
// CHECK: tile.return
// REMARK-DAG: kept a tile of 64 in memory
tile.entry @loop_that_stores(%p: !tile.ptr<i32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %zeros = arith.constant dense<0> : !row
  %sum = scf.for %i = %m to %n step %m iter_args(%old = %zeros) -> !row : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !rows[i32] -> !row
    tile.store_view_tko weak %x, %view[%m] : !row, !rows[i32]
    %new = arith.addi %old, %x : !row
    scf.yield %new : !row
  }
  tile.store_view_tko weak %sum, %view[%n] : !row, !rows[i32]
  tile.return
}

// CHECK-LABEL: @loop_that_only_reads
// CHECK-NOT: tile.alloca
// CHECK: scf.for {{.*}} -> (tensor<8xi32>)
// CHECK: tile.return
tile.entry @loop_that_only_reads(%p: !tile.ptr<i32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %zeros = arith.constant dense<0> : !row
  %sum = scf.for %i = %m to %n step %m iter_args(%old = %zeros) -> !row : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !rows[i32] -> !row
    %new = arith.addi %old, %x : !row
    scf.yield %new : !row
  }
  tile.store_view_tko weak %sum, %view[%n] : !row, !rows[i32]
  tile.return
}

// Running it for each piece would sum each row eight times.
// CHECK-LABEL: @loop_that_reduces
// CHECK: tile.alloca 64
// CHECK: tile.return
tile.entry @loop_that_reduces(%p: !tile.ptr<i32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %zeros = arith.constant dense<0> : !row
  %sum = scf.for %i = %m to %n step %m iter_args(%old = %zeros) -> !row : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !rows[i32] -> !row
    %total = tile.reduce %x dim = 0 identities = [0 : i32] : !row -> i32 {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      tile.yield %c : i32
    }
    %totals = tile.broadcast %total : i32 -> !row
    %scaled = arith.muli %x, %totals : !row
    %new = arith.addi %old, %scaled : !row
    scf.yield %new : !row
  }
  tile.store_view_tko weak %sum, %view[%n] : !row, !rows[i32]
  tile.return
}

// The second loop must not overwrite the first one's sum.
// CHECK-LABEL: @first_sum_is_needed_later
// CHECK-COUNT-2: tile.alloca 64
// CHECK: tile.return
tile.entry @first_sum_is_needed_later(%p: !tile.ptr<i32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %zeros = arith.constant dense<0> : !row
  %first = scf.for %i = %m to %n step %m iter_args(%old = %zeros) -> !row : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !rows[i32] -> !row
    tile.store_view_tko weak %x, %view[%m] : !row, !rows[i32]
    %new = arith.addi %old, %x : !row
    scf.yield %new : !row
  }
  %second = scf.for %i = %m to %n step %m iter_args(%old = %first) -> !row : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !rows[i32] -> !row
    tile.store_view_tko weak %x, %view[%m] : !row, !rows[i32]
    %new = arith.addi %old, %x : !row
    scf.yield %new : !row
  }
  %sum = arith.muli %first, %second : !row
  tile.store_view_tko weak %sum, %view[%n] : !row, !rows[i32]
  tile.return
}

// Its tile blocks could not all have an alloca at once.
// CHECK-LABEL: @grid_barrier
// CHECK-NOT: tile.alloca
// CHECK: scf.for {{.*}} -> (tensor<64xi32>)
// CHECK: tile.return
// REMARK-DAG: left a tile of 64 whole: 'scf.for' holds a memory op that cannot be repeated
tile.entry @grid_barrier(%p: !tile.ptr<i32>, %n: i32, %m: i32) {
  %array = tile.make_tensor_view %p shape(%n : i32) : !array
  %view = tile.make_partition_view %array : !rows
  %zeros = arith.constant dense<0> : !row
  %sum = scf.for %i = %m to %n step %m iter_args(%old = %zeros) -> !row : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !rows[i32] -> !row
    tile.grid_barrier_tko
    %new = arith.addi %old, %x : !row
    scf.yield %new : !row
  }
  tile.store_view_tko weak %sum, %view[%n] : !row, !rows[i32]
  tile.return
}

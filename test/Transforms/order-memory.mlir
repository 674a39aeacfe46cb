// RUN: tile-opt %s --tile-order-memory -o %t.mlir
// RUN: FileCheck %s < %t.mlir

// The interpreter finds the race that the tokens remove.
// DEFINE: %{run} = tile-run --device=interp --grid=1 --entry=control_flow --print=0
// RUN: not %{run} %s -- zeros:1xi32 5 2>&1 | FileCheck %s --check-prefix=RACE
// RUN: %{run} %t.mlir -- zeros:1xi32 5 | FileCheck %s --check-prefix=VALUE
// RACE: token
// VALUE: [20]

// CHECK-LABEL: @may_alias
// CHECK-NEXT: %[[A:[^ ]*]] = tile.load_ptr_tko weak %arg0 :
// CHECK-NEXT: %[[B:[^ ]*]] = tile.load_ptr_tko weak %arg1 :
// CHECK-NEXT: %[[READS:.*]] = tile.join_tokens %[[A]], %[[B]]
// CHECK-NEXT: %[[FIRST:.*]] = tile.store_ptr_tko weak %arg1, %{{.*}} token = %[[READS]]
// CHECK-NEXT: tile.store_ptr_tko weak %arg0, %{{.*}} token = %[[FIRST]]
// EXAMPLE: --tile-order-memory
tile.entry @may_alias(%p: !tile.ptr<i32>, %q: !tile.ptr<i32>) {
  %a, %t0 = tile.load_ptr_tko weak %p : !tile.ptr<i32>
  %b, %t1 = tile.load_ptr_tko weak %q : !tile.ptr<i32>
  tile.store_ptr_tko weak %q, %a : !tile.ptr<i32>
  tile.store_ptr_tko weak %p, %b : !tile.ptr<i32>
  tile.return
}

// A release, and an address of unknown origin, reach every area.
// CHECK-LABEL: @areas
// CHECK: %[[OWN:.*]] = tile.store_ptr_tko weak %arg0, %arg2 :
// CHECK-NEXT: %[[COMMON:.*]] = tile.store_ptr_tko weak %arg1, %arg2 :
// CHECK-NEXT: %[[LOCAL:.*]] = tile.store_ptr_tko weak %{{.*}}, %arg2 :
// CHECK-NEXT: %[[PRINTED:.*]] = tile.print_tko "a"{{ ?$}}
// CHECK-NEXT: %[[MEMORY:.*]] = tile.join_tokens %[[COMMON]], %[[OWN]], %[[LOCAL]]
// CHECK-NEXT: %[[UNKNOWN:.*]] = tile.store_ptr_tko weak %{{.*}} token = %[[MEMORY]]
// CHECK-NEXT: %[[ALL:.*]] = tile.join_tokens %[[UNKNOWN]], %[[PRINTED]]
// CHECK-NEXT: %[[RELEASED:.*]] = tile.store_ptr_tko release device %{{.*}} token = %[[ALL]]
// CHECK-NEXT: tile.print_tko "b" token = %[[RELEASED]]
tile.entry @areas(%p: !tile.ptr<i32> {tile.noalias}, %q: !tile.ptr<i32>, %x: i32, %address: i64) {
  %local = tile.alloca 1 alignment = 4 : !tile.ptr<i32>
  %unknown = tile.int_to_ptr %address : i64 -> !tile.ptr<i32>
  tile.store_ptr_tko weak %p, %x : !tile.ptr<i32>
  tile.store_ptr_tko weak %q, %x : !tile.ptr<i32>
  tile.store_ptr_tko weak %local, %x : !tile.ptr<i32>
  tile.print_tko "a"
  tile.store_ptr_tko weak %unknown, %x : !tile.ptr<i32>
  tile.store_ptr_tko release device %q, %x : !tile.ptr<i32>
  tile.print_tko "b"
  tile.return
}

// CHECK-LABEL: @swapped_pointers
// CHECK: scf.for {{.*}} -> (!tile.ptr<i32>, !tile.ptr<i32>, !tile.token, !tile.token)
// CHECK-NEXT: %[[BOTH:.*]] = tile.join_tokens
// CHECK-NEXT: tile.store_ptr_tko {{.*}} token = %[[BOTH]]
tile.entry @swapped_pointers(%p: !tile.ptr<i32> {tile.noalias}, %q: !tile.ptr<i32> {tile.noalias}, %n: i32) {
  scf.for %i = %n to %n step %n iter_args(%a = %p, %b = %q) -> (!tile.ptr<i32>, !tile.ptr<i32>) : i32 {
    tile.store_ptr_tko weak %a, %i : !tile.ptr<i32>
    scf.yield %b, %a : !tile.ptr<i32>, !tile.ptr<i32>
  }
  tile.return
}

// CHECK-LABEL: @reading_loop
// CHECK: scf.for {{.*}} -> (i32, !tile.token)
// CHECK-NEXT: tile.load_ptr_tko weak %arg0 :
// CHECK-NEXT: tile.load_ptr_tko weak %arg1 :
// CHECK: tile.store_ptr_tko {{.*}} token = %{{.*}}#1
tile.entry @reading_loop(%p: !tile.ptr<i32> {tile.noalias}, %q: !tile.ptr<i32>, %n: i32) {
  %sum = scf.for %i = %n to %n step %n iter_args(%a = %n) -> i32 : i32 {
    %x, %t0 = tile.load_ptr_tko weak %p : !tile.ptr<i32>
    %y, %t1 = tile.load_ptr_tko weak %q : !tile.ptr<i32>
    %b = arith.addi %x, %y : i32
    scf.yield %b : i32
  }
  tile.store_ptr_tko weak %q, %sum : !tile.ptr<i32>
  tile.return
}

!array = !tile.tensor_view<64xi32, strides=[1]>
!tiles = !tile.partition_view<4, !array>

// Only the second loop has iterations that share a tile.
// CHECK-LABEL: @tile_by_tile
// CHECK: %[[FIRST:.*]] = scf.for
// CHECK-NEXT: %[[READ:[^ ]*]] = tile.load_view_tko weak %{{[^ ]*}} :
// CHECK-NEXT: tile.store_view_tko {{.*}} token = %[[READ]]
// CHECK: scf.for {{.*}} iter_args(%[[CARRIED:.*]] = %[[FIRST]])
// CHECK-NEXT: tile.load_view_tko {{.*}} token = %[[CARRIED]]
tile.entry @tile_by_tile(%p: !tile.ptr<i32> {tile.noalias}, %n: i32) {
  %array = tile.make_tensor_view %p : !array
  %view = tile.make_partition_view %array : !tiles
  scf.for %i = %n to %n step %n : i32 {
    %x, %t = tile.load_view_tko weak %view[%i] : !tiles[i32] -> tensor<4xi32>
    tile.store_view_tko weak %x, %view[%i] : tensor<4xi32>, !tiles[i32]
  }
  scf.for %i = %n to %n step %n : i32 {
    %x, %t = tile.load_view_tko weak %view[%n] : !tiles[i32] -> tensor<4xi32>
    tile.store_view_tko weak %x, %view[%i] : tensor<4xi32>, !tiles[i32]
  }
  tile.return
}

func.func private @add(%p: !tile.ptr<i32>, %amount: i32) -> i32 {
  %old, %t = tile.load_ptr_tko weak %p : !tile.ptr<i32>
  %new = arith.addi %old, %amount : i32
  tile.store_ptr_tko weak %p, %new : !tile.ptr<i32>
  return %new : i32
}

// Adds 1 and 3, then 5 until the sum is past 15, then 1.
// CHECK-LABEL: @control_flow
// CHECK: scf.for {{.*}} -> (!tile.token)
// CHECK: scf.if {{.*}} -> (!tile.token)
// CHECK: scf.while {{.*}} : (!tile.token) -> !tile.token
tile.entry @control_flow(%p: !tile.ptr<i32>, %five: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %limit = arith.constant 15 : i32
  scf.for %i = %zero to %five step %one : i32 {
    %is_odd = arith.trunci %i : i32 to i1
    scf.if %is_odd {
      func.call @add(%p, %i) : (!tile.ptr<i32>, i32) -> i32
    }
  }
  scf.while : () -> () {
    %sum, %t = tile.load_ptr_tko weak %p : !tile.ptr<i32>
    %is_low = arith.cmpi sle, %sum, %limit : i32
    scf.condition(%is_low)
  } do {
    func.call @add(%p, %five) : (!tile.ptr<i32>, i32) -> i32
    scf.yield
  }
  func.call @add(%p, %one) : (!tile.ptr<i32>, i32) -> i32
  tile.return
}

// CHECK-LABEL: @noalias_false
// CHECK-NEXT: %[[STORED:.*]] = tile.store_ptr_tko
// CHECK-NEXT: tile.load_ptr_tko weak %arg1 token = %[[STORED]]
tile.entry @noalias_false(%p: !tile.ptr<i32> {tile.noalias = false}, %q: !tile.ptr<i32>, %n: i32) {
  tile.store_ptr_tko weak %p, %n : !tile.ptr<i32>
  %x, %t = tile.load_ptr_tko weak %q : !tile.ptr<i32>
  tile.print_tko "%d"(%x : i32)
  tile.return
}

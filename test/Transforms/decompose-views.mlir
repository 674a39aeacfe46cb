// RUN: tile-opt %s --tile-decompose -o %t.mlir
// RUN: FileCheck %s --check-prefix=CORE < %t.mlir
// DEFINE: %{run} = tile-run --device=interp --grid=1
// RUN: %{run} %s --entry=carried -- iota:16xi32 3 | FileCheck %s
// RUN: %{run} %t.mlir --entry=carried -- iota:16xi32 3 | FileCheck %s
// RUN: %{run} %s --entry=nibbles -- iota:16xi8 6 8 | FileCheck %s --check-prefix=NIBBLES
// RUN: %{run} %t.mlir --entry=nibbles -- iota:16xi8 6 8 | FileCheck %s --check-prefix=NIBBLES

!array = !tile.tensor_view<?xi32, strides=[1]>
!pairs = !tile.partition_view<2, !array, padding=zero>

// CORE-LABEL: @carried
// CORE: tile.assume div_by<4>, %{{.*}} : !tile.ptr<i32>
// CORE: scf.for {{.*}} -> (!tile.ptr<i32>, i64, !tile.ptr<i32>, i64)
// CORE: scf.if {{.*}} -> (!tile.ptr<i32>, i64)
// CORE: scf.while {{.*}} : (!tile.ptr<i32>, i64{{.*}}) ->
// CORE-NOT: {{_shape|unrealized}}
// CORE: tile.return
tile.entry @carried(%p: !tile.ptr<i32>, %three: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %five = arith.constant 5 : i64
  %q = tile.offset %p, %five : !tile.ptr<i32>, i64
  %short = tile.make_tensor_view %p shape(%three : i32) : !array
  %aligned = tile.assume div_by<4>, %short : !array
  %long = tile.make_tensor_view %q shape(%five : i64) : !array
  %a = tile.make_partition_view %aligned : !pairs
  %b = tile.make_partition_view %long : !pairs

  %swapped:2 = scf.for %i = %zero to %three step %one iter_args(%x = %a, %y = %b) -> (!pairs, !pairs) : i32 {
    scf.yield %y, %x : !pairs, !pairs
  }
  %yes = arith.cmpi sgt, %three, %one : i32
  %first = scf.if %yes -> !pairs {
    scf.yield %swapped#0 : !pairs
  } else {
    scf.yield %swapped#1 : !pairs
  }
  %second:2 = scf.while (%x = %first, %again = %yes) : (!pairs, i1) -> (!pairs, i1) {
    scf.condition(%again) %x, %again : !pairs, i1
  } do {
  ^bb0(%x: !pairs, %again: i1):
    %no = arith.constant false
    %other = arith.select %again, %swapped#1, %x : !pairs
    scf.yield %other, %no : !pairs, i1
  }

  // CHECK: [7, 8] of 3, [2, 0] of 2, size 5
  %u, %t0 = tile.load_view_tko weak %first[%one] : !pairs[i32] -> tensor<2xi32>
  %v, %t1 = tile.load_view_tko weak %second#0[%one] : !pairs[i32] -> tensor<2xi32>
  %us = tile.get_index_space_shape %first : !pairs -> i32
  %vs = tile.get_index_space_shape %second#0 : !pairs -> i64
  %size = tile.get_tensor_shape %long : !array -> i32
  tile.print_tko "%d of %d, %d of %lld, size %d\n"(%u, %us, %v, %vs, %size : tensor<2xi32>, i32, tensor<2xi32>, i64, i32)
  tile.return
}

!nibbles = !tile.tensor_view<4x?xi4, strides=[?, 1]>
!columns = !tile.partition_view<4x2, !nibbles, dim_map=[1, 0], padding=zero>

// CORE-LABEL: @nibbles
// CORE: tile.load_view_tko {{.*}}partition_view<2x2, <4x?xi8, strides=[?, 1]>, dim_map=[1, 0], padding=zero>
// CORE: tile.store_view_tko {{.*}} : tensor<2x2xi8>
tile.entry @nibbles(%bytes: !tile.ptr<i8>, %width: i32, %stride: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %p = tile.ptr_to_ptr %bytes : !tile.ptr<i8> -> !tile.ptr<i4>
  %array = tile.make_tensor_view %p shape(%width : i32) strides(%stride : i32) : !nibbles
  %view = tile.make_partition_view %array : !columns
  %edge, %t0 = tile.load_view_tko weak %view[%one, %zero] : !columns[i32, i32] -> tensor<4x2xi4>
  %t1 = tile.store_view_tko weak %edge, %view[%zero, %one] token = %t0 : tensor<4x2xi4>, !columns[i32, i32]
  %back, %t2 = tile.load_view_tko weak %view[%zero, %one] token = %t1 : !columns[i32, i32] -> tensor<4x2xi4>
  // NIBBLES: {{\[}}[2, 6], [0, 0], [0, 0], [0, 0]]
  %wide = arith.extui %back : tensor<4x2xi4> to tensor<4x2xi32>
  tile.print_tko "%d\n"(%wide : tensor<4x2xi32>)
  tile.return
}

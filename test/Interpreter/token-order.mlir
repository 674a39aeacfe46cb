// Two accesses of a tile block conflict if they overlap, one writes, one is weak, and no token
// orders them.
// DEFINE: %{run} = tile-run %s --device=interp --grid=1
!ptr = !tile.ptr<i32>

// A data dependence orders nothing.
// RUN: not %{run} --entry=in_place -- zeros:1xi32 2>&1 | FileCheck %s --check-prefix=IN-PLACE
tile.entry @in_place(%p: !ptr) {
  // IN-PLACE: :[[@LINE+3]]:8: error: 'tile.store_ptr_tko' writes byte 0 of parameter 0, but no token orders it after an earlier access there
  // IN-PLACE: :[[@LINE+1]]:12: note: the earlier access
  %x, %t = tile.load_ptr_tko weak %p : !ptr
  %u = tile.store_ptr_tko weak %p, %x : !ptr
  tile.return
}

// RUN: not %{run} --entry=one_of_two_loads -- zeros:1xi32 2>&1 | FileCheck %s --check-prefix=LOADS
tile.entry @one_of_two_loads(%p: !ptr) {
  // LOADS: :[[@LINE+1]]:12: note: the earlier access
  %x, %t = tile.load_ptr_tko weak %p : !ptr
  %y, %u = tile.load_ptr_tko weak %p : !ptr
  %v = tile.store_ptr_tko weak %p, %x token = %u : !ptr
  tile.return
}

// RUN: not %{run} --entry=iterations -- zeros:1xi32 2 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: %{run} --entry=iterations -- zeros:1xi32 1
// LOOP: writes byte 0 of parameter 0, but no token orders it
tile.entry @iterations(%p: !ptr, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  scf.for %i = %zero to %n step %one : i32 {
    %t = tile.store_ptr_tko weak %p, %i : !ptr
  }
  tile.return
}

// RUN: not %{run} --entry=other_width -- zeros:2xi32 3 2>&1 | FileCheck %s --check-prefix=WIDTH
// RUN: %{run} --entry=other_width -- zeros:2xi32 4
// WIDTH: 'tile.load_ptr_tko' reads byte 3 of parameter 0, but no token orders it
tile.entry @other_width(%p: !ptr, %n: i32) {
  %old, %t = tile.atomic_rmw_tko relaxed device add %p, %n : !ptr
  %bytes = tile.ptr_to_ptr %p : !ptr -> !tile.ptr<i8>
  %byte = tile.offset %bytes, %n : !tile.ptr<i8>, i32
  %x, %u = tile.load_ptr_tko weak %byte : !tile.ptr<i8>
  tile.return
}

// RUN: not %{run} --entry=overlapping_rows -- zeros:8xi32 3 2>&1 | FileCheck %s --check-prefix=ROWS
// RUN: %{run} --entry=overlapping_rows -- zeros:8xi32 4
// ROWS: writes byte 12 of parameter 0 in element [0, 3], where its view has another element too
!rows = !tile.tensor_view<2x4xi32, strides=[?, 1]>
!whole = !tile.partition_view<2x4, !rows>
tile.entry @overlapping_rows(%p: !ptr, %stride: i32) {
  %array = tile.make_tensor_view %p strides(%stride : i32) : !rows
  %view = tile.make_partition_view %array : !whole
  %c0 = arith.constant 0 : i32
  %ones = arith.constant dense<1> : tensor<2x4xi32>
  tile.store_view_tko weak %ones, %view[%c0, %c0] : tensor<2x4xi32>, !whole[i32, i32]
  tile.return
}

// RUN: not %{run} --entry=repeated_address -- zeros:1xi32 2>&1 | FileCheck %s --check-prefix=REPEATED
// REPEATED: writes byte 0 of parameter 0 in element [0], and another element writes a different value there
tile.entry @repeated_address(%p: !ptr) {
  %all = tile.broadcast %p : !ptr -> tensor<2x!ptr>
  %i = tile.iota : tensor<2xi32>
  %t = tile.store_ptr_tko weak %all, %i : tensor<2x!ptr>
  tile.return
}

// Atomics need no order among themselves, and order passes through a join and a print.
// RUN: %{run} --entry=ordered --print=0 -- zeros:1xi32 5 | FileCheck %s --check-prefix=ORDERED
// ORDERED: arg0 = [20]
tile.entry @ordered(%p: !ptr, %n: i32) {
  %a, %t = tile.atomic_rmw_tko relaxed tl_blk add %p, %n : !ptr
  %b, %u = tile.atomic_rmw_tko relaxed device add %p, %n : !ptr
  %both = tile.join_tokens %t, %u
  %printed = tile.print_tko "" token = %both
  %x, %v = tile.load_ptr_tko weak %p token = %printed : !ptr
  %twice = arith.addi %x, %x : i32
  %w = tile.store_ptr_tko weak %p, %twice token = %v : !ptr
  tile.return
}

// RUN: tile-opt %s --tile-raise-pointers | FileCheck %s
// RUN: tile-opt %s --tile-raise-pointers --remarks-filter=tile-raise-pointers -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHY
// RUN: tile-opt %s --tile-raise-pointers=only-marked | FileCheck %s --check-prefix=UNMARKED
// RUN: tile-opt %s --tile-raise-pointers=only-for-tma --remarks-filter=tile-raise-pointers 2>&1 \
// RUN:   | FileCheck %s --check-prefix=IDLE --implicit-check-not=view

// UNMARKED: @masked
// UNMARKED-NOT: view
// IDLE: the store keeps its pointers: the kernel has no loop of MMAs

!p = !tile.ptr<f32>
!ps = tensor<8x!tile.ptr<f32>>
!is = tensor<8xi32>
!fs = tensor<8xf32>

// CHECK-LABEL: @masked(
// CHECK-SAME: %[[P:[^:]*]]: !tile.ptr<f32>, %[[N:[^:]*]]: i32
// CHECK: %[[BLOCK:[^,]*]], {{.*}} = tile.get_tile_block_id
// CHECK: scf.if
// CHECK:   %[[SIZE:.*]] = tile.assume {{.*}}, %[[N]]
// CHECK:   tile.make_tensor_view %[[P]] shape(%[[SIZE]] : i32) : !tile.tensor_view<?xf32, strides=[1]>
// CHECK:   tile.make_partition_view
// CHECK:   tile.store_view_tko weak %{{.*}}[%[[BLOCK]]]
// CHECK: } else {
// CHECK:   tile.iota
// CHECK:   tile.store_ptr_tko
// CHECK: } {tile.rare_else}
// WHY: the store goes through a view, if a test passes
// EXAMPLE: --tile-raise-pointers
// EXAMPLE-SHOW: tile.store_|tile.make_|tile.offset|arith.cmpi slt
tile.entry @masked(%p: !p, %n: i32) {
  %block, %y, %z = tile.get_tile_block_id
  %c8 = arith.constant 8 : i32
  %ones = arith.constant dense<1.0> : !fs
  %start = arith.muli %block, %c8 : i32
  %starts = tile.broadcast %start : i32 -> !is
  %iota = tile.iota : !is
  %i = arith.addi %starts, %iota : !is
  %ns = tile.broadcast %n : i32 -> !is
  %mask = arith.cmpi slt, %i, %ns : !is
  %ps = tile.broadcast %p : !p -> !ps
  %at = tile.offset %ps, %i : !ps, !is
  %t = tile.store_ptr_tko weak %at, %ones mask = %mask : !ps
  tile.return
}

// Nothing can wrap, and there is no mask.
// CHECK-LABEL: @no_test(
// CHECK-NOT: scf.if
// CHECK: tile.make_tensor_view {{.*}} : !tile.tensor_view<8xf32, strides=[1]>
// CHECK: tile.load_view_tko
// CHECK-NOT: _ptr_tko
// WHY: the load goes through a view{{"?$}}
tile.entry @no_test(%p: !p) {
  %iota = tile.iota : !is
  %ps = tile.broadcast %p : !p -> !ps
  %at = tile.offset %ps, %iota : !ps, !is
  %x, %t = tile.load_ptr_tko weak %at : !ps
  tile.print_tko "%f"(%x : !fs)
  tile.return
}

// The test and the view come ahead of the loop, which carries no pointers then.
// CHECK-LABEL: @advancing(
// CHECK: scf.if
// CHECK:   %[[VIEW:.*]] = tile.make_partition_view
// CHECK:   scf.for %[[K:[^ ]*]] = %{{[^ ]*}} to %{{[^ ]*}} step %{{[^ ]*}} : i32 {
// CHECK:     %[[X:[^,]*]], %{{.*}} = tile.load_view_tko weak %[[VIEW]][%[[K]]]
// CHECK:     arith.select %{{.*}}, %[[X]], %
// CHECK: } else {
// CHECK:   scf.for {{.*}} iter_args
// CHECK:     tile.load_ptr_tko
// WHY: the load goes through a view, if a test passes
tile.entry @advancing(%p: !p, %n: i32, %steps: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c8 = arith.constant 8 : i32
  %eights = arith.constant dense<8> : !is
  %other = arith.constant dense<3.0> : !fs
  %iota = tile.iota : !is
  %ps = tile.broadcast %p : !p -> !ps
  %first = tile.offset %ps, %iota : !ps, !is
  %last = scf.for %k = %c0 to %steps step %c1 iter_args(%at = %first) -> !ps : i32 {
    %done = arith.muli %k, %c8 : i32
    %left = arith.subi %n, %done : i32
    %lefts = tile.broadcast %left : i32 -> !is
    %mask = arith.cmpi slt, %iota, %lefts : !is
    %x, %t = tile.load_ptr_tko weak %at mask = %mask padding = %other : !ps
    tile.print_tko "%f"(%x : !fs)
    %next = tile.offset %at, %eights : !ps, !is
    scf.yield %next : !ps
  }
  tile.return
}

// The first load's wrapped elements are never stored. The second's are printed.
// CHECK-LABEL: @wrapped(
// CHECK: scf.if
// CHECK:   tile.make_tensor_view {{.*}} : !tile.tensor_view<?xf32, strides=[1]>
// CHECK:   tile.load_view_tko
// CHECK:   tile.store_view_tko
// CHECK:   tile.make_tensor_view {{.*}} : !tile.tensor_view<8xf32, strides=[1]>
// CHECK:   tile.load_view_tko
// CHECK: } else {
// CHECK:   tile.load_ptr_tko
// CHECK-NOT: rare_else
// WHY: the load goes through a view, if a test passes
// WHY: the store goes through a view, if a test passes
// WHY: the load goes through a view in interior tiles
tile.entry @wrapped(%p: !p, %q: !p, %n: i32) {
  %iota = tile.iota : !is
  %ns = tile.broadcast %n : i32 -> !is
  %i = arith.remsi %iota, %ns : !is
  %ps = tile.broadcast %p : !p -> !ps
  %from = tile.offset %ps, %i : !ps, !is
  %x, %t0 = tile.load_ptr_tko weak %from : !ps
  %square = arith.mulf %x, %x : !fs
  %qs = tile.broadcast %q : !p -> !ps
  %to = tile.offset %qs, %iota : !ps, !is
  %mask = arith.cmpi slt, %iota, %ns : !is
  %t1 = tile.store_ptr_tko weak %to, %square mask = %mask : !ps
  %y, %t2 = tile.load_ptr_tko weak %from token = %t1 : !ps
  tile.print_tko "%f"(%y : !fs)
  tile.return
}

// Wrapped rows of A reach only rows of C. Wrapped columns are summed into all.
// CHECK-LABEL: @through_mma(
// WHY: the load goes through a view, if a test passes
// WHY: the load goes through a view in interior tiles
// WHY: the store goes through a view
!grid = tensor<8x8xi32>
!pgrid = tensor<8x8x!tile.ptr<f32>>
!fgrid = tensor<8x8xf32>
tile.entry @through_mma(%p: !p, %q: !p, %n: i32) {
  %iota = tile.iota : !is
  %column = tile.reshape %iota : !is -> tensor<8x1xi32>
  %rows = tile.broadcast %column : tensor<8x1xi32> -> !grid
  %cols = tile.permute %rows [1, 0] : !grid -> !grid
  %eights = arith.constant dense<8> : !grid
  %zeros = arith.constant dense<0.0> : !fgrid
  %ns = tile.broadcast %n : i32 -> !grid
  %wrapped = arith.remsi %rows, %ns : !grid
  %starts = arith.muli %wrapped, %eights : !grid
  %offsets = arith.addi %starts, %cols : !grid
  %ps = tile.broadcast %p : !p -> !pgrid
  %from = tile.offset %ps, %offsets : !pgrid, !grid
  %a, %t0 = tile.load_ptr_tko weak %from : !pgrid
  %b, %t1 = tile.load_ptr_tko weak %from token = %t0 : !pgrid
  %c = tile.mmaf %a, %b, %zeros : !fgrid, !fgrid, !fgrid
  %plain = arith.muli %rows, %eights : !grid
  %places = arith.addi %plain, %cols : !grid
  %qs = tile.broadcast %q : !p -> !pgrid
  %to = tile.offset %qs, %places : !pgrid, !grid
  %mask = arith.cmpi slt, %rows, %ns : !grid
  %t2 = tile.store_ptr_tko weak %to, %c mask = %mask : !pgrid
  tile.return
}

// The second loop goes on where the first stopped, under the same test.
// CHECK-LABEL: @two_loops(
// CHECK: scf.if
// CHECK-NOT: scf.if
// CHECK-COUNT-2: tile.load_view_tko
// CHECK: } else {
// WHY-COUNT-2: the load goes through a view, if a test passes
tile.entry @two_loops(%p: !p, %n: i32, %stride: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %eights = arith.constant dense<8> : !is
  %iota = tile.iota : !is
  %ps = tile.broadcast %p : !p -> !ps
  %middle = scf.for %k = %c0 to %n step %c1 iter_args(%i = %iota) -> !is : i32 {
    %at = tile.offset %ps, %i : !ps, !is
    %x, %t = tile.load_ptr_tko weak %at : !ps
    tile.print_tko "%f"(%x : !fs)
    %next = arith.addi %eights, %i : !is
    scf.yield %next : !is
  }
  %last = scf.for %k = %c0 to %n step %stride iter_args(%i = %middle) -> !is : i32 {
    %at = tile.offset %ps, %i : !ps, !is
    %x, %t = tile.load_ptr_tko weak %at : !ps
    tile.print_tko "%f"(%x : !fs)
    %next = arith.subi %i, %eights : !is
    scf.yield %next : !is
  }
  tile.return
}

// CHECK-LABEL: @near_misses(
// CHECK-NOT: view
tile.entry @near_misses(%p: !p, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = arith.constant dense<1.0> : !fs
  %threes = arith.constant dense<3> : !is
  %iota = tile.iota : !is
  %ns = tile.broadcast %n : i32 -> !is
  %ps = tile.broadcast %p : !p -> !ps
  %at = tile.offset %ps, %iota : !ps, !is

  // WHY: the store keeps its pointers: it is not weak
  tile.store_ptr_tko relaxed device %at, %x : !ps

  // WHY: the load keeps its pointers: it has only one element
  %one, %t0 = tile.load_ptr_tko weak %p : !p

  // WHY: the store keeps its pointers: its address is not linear along each axis
  %squares = arith.muli %iota, %iota : !is
  %curved = tile.offset %ps, %squares : !ps, !is
  tile.store_ptr_tko weak %curved, %x : !ps

  // WHY: the store keeps its pointers: a stride is zero or negative
  %falling = arith.subi %ns, %iota : !is
  %backwards = tile.offset %ps, %falling : !ps, !is
  tile.store_ptr_tko weak %backwards, %x : !ps

  // WHY: the store keeps its pointers: its mask is not made of bounds on indices
  %holed = arith.cmpi ne, %iota, %ns : !is
  tile.store_ptr_tko weak %at, %x mask = %holed : !ps

  // WHY: the store keeps its pointers: its mask is not a bound along one axis
  %thrice = arith.muli %iota, %threes : !is
  %scaled = arith.cmpi slt, %thrice, %ns : !is
  tile.store_ptr_tko weak %at, %x mask = %scaled : !ps

  // WHY: the store keeps its pointers: its test would always fail
  %late = arith.cmpi sge, %iota, %threes : !is
  tile.store_ptr_tko weak %at, %x mask = %late : !ps

  // WHY: the load keeps its pointers: its address is carried by a loop that does not advance it by a fixed step
  // WHY: the store keeps its pointers: its address is loaded from memory
  %last = scf.for %k = %c0 to %n step %c1 iter_args(%moving = %at) -> !ps : i32 {
    %y, %t = tile.load_ptr_tko weak %moving : !ps
    %as_integers = tile.ptr_to_ptr %moving : !ps -> tensor<8x!tile.ptr<i32>>
    %places, %t1 = tile.load_ptr_tko relaxed device %as_integers : tensor<8x!tile.ptr<i32>>
    %scattered = tile.offset %ps, %places : !ps, !is
    tile.store_ptr_tko weak %scattered, %y : !ps
    %ks = tile.broadcast %k : i32 -> !is
    %next = tile.offset %moving, %ks : !ps, !is
    scf.yield %next : !ps
  }
  tile.return
}

// With exact indices, a row that moves with the block needs no test.
// CHECK-LABEL: @exact(
// CHECK-NOT: scf.if
// CHECK: tile.store_view_tko
tile.entry @exact(%p: !p, %n: i32) attributes {tile.exact_indices} {
  %block, %y, %z = tile.get_tile_block_id
  %ones = arith.constant dense<1.0> : !fs
  %start = arith.muli %block, %n : i32
  %starts = tile.broadcast %start : i32 -> !is
  %iota = tile.iota : !is
  %i = arith.addi %starts, %iota : !is
  %ns = tile.broadcast %n : i32 -> !is
  %mask = arith.cmpi slt, %iota, %ns : !is
  %ps = tile.broadcast %p : !p -> !ps
  %to = tile.offset %ps, %i : !ps, !is
  %done = tile.store_ptr_tko weak %to, %ones mask = %mask : !ps
  tile.return
}

// The promise does not cover a truncation.
// CHECK-LABEL: @truncated(
// CHECK: scf.if
// CHECK: tile.store_view_tko
tile.entry @truncated(%p: !p, %packed: i64) attributes {tile.exact_indices} {
  %ones = arith.constant dense<1.0> : !fs
  %starts = tile.broadcast %packed : i64 -> tensor<8xi64>
  %iota = tile.iota : tensor<8xi64>
  %wide = arith.addi %starts, %iota : tensor<8xi64>
  %i = arith.trunci %wide : tensor<8xi64> to !is
  %ps = tile.broadcast %p : !p -> !ps
  %to = tile.offset %ps, %i : !ps, !is
  %done = tile.store_ptr_tko weak %to, %ones : !ps
  tile.return
}

// RUN: tile-opt %s --tile-split-loops | FileCheck %s --implicit-check-not=scf.for

!index = tensor<64xi32>
!mask = tensor<64xi1>
!data = tensor<64xf32>
!pointers = tensor<64x!tile.ptr<f32>>

// CHECK-LABEL: @masked_tail
// CHECK:      scf.for
// CHECK-NOT:    {{cmpi|mask|padding}}
// CHECK:        tile.load_ptr_tko
// CHECK-NOT:    {{cmpi|mask|padding}}
// CHECK:      scf.for
// CHECK:        tile.load_ptr_tko {{.*}} mask
// CHECK:        tile.store_ptr_tko {{.*}} mask
func.func @masked_tail(%base: !pointers, %fill: !data, %steps: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c64 = arith.constant 64 : i32
  scf.for %j = %c0 to %steps step %c1 : i32 {
    %first = arith.muli %j, %c64 : i32
    %firsts = tile.broadcast %first : i32 -> !index
    %iota = tile.iota : !index
    %cols = arith.addi %firsts, %iota : !index
    %wide = arith.extsi %cols : !index to tensor<64xi64>
    %size = arith.extsi %n : i32 to i64
    %sizes = tile.broadcast %size : i64 -> tensor<64xi64>
    %inside = arith.cmpi ult, %wide, %sizes : tensor<64xi64>
    %p = tile.offset %base, %cols : !pointers, !index
    %x, %t0 = tile.load_ptr_tko weak %p mask = %inside padding = %fill : !pointers
    %t1 = tile.store_ptr_tko weak %p, %x mask = %inside token = %t0 : !pointers
  }
  return
}

// The fill comes first here, so the interior is where the mask is all false.
// Rows that are not affine are bounded by a reduction.
// CHECK-LABEL: @inverted_causal
// CHECK:      tile.reduce %arg0
// CHECK:        arith.minsi
// CHECK:      scf.for
// CHECK-NEXT:   math.exp
// CHECK-NEXT:   scf.yield
// CHECK:      scf.for
// CHECK:        arith.select
func.func @inverted_causal(%rows: !index, %start: !data, %n: i32) -> !data {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %fill = arith.constant dense<0xFF800000> : !data
  %iota = tile.iota : !index
  %r = scf.for %j = %c0 to %n step %c64 iter_args(%x = %start) -> !data : i32 {
    %firsts = tile.broadcast %j : i32 -> !index
    %cols = arith.addi %firsts, %iota : !index
    %future = arith.cmpi sgt, %cols, %rows : !index
    %masked = arith.select %future, %fill, %x : !mask, !data
    %next = math.exp %masked : !data
    scf.yield %next : !data
  }
  return %r : !data
}

// CHECK-LABEL: @window
// CHECK:      scf.for
// CHECK:        arith.andi
// CHECK:      scf.for
// CHECK-NEXT:   math.exp
// CHECK:      scf.for
// CHECK:        arith.andi
func.func @window(%start: !data, %fill: !data, %n: i32, %from: i32, %to: i32) -> !data {
  %c0 = arith.constant 0 : i32
  %c64 = arith.constant 64 : i32
  %iota = tile.iota : !index
  %froms = tile.broadcast %from : i32 -> !index
  %tos = tile.broadcast %to : i32 -> !index
  %r = scf.for %j = %c0 to %n step %c64 iter_args(%x = %start) -> !data : i32 {
    %firsts = tile.broadcast %j : i32 -> !index
    %cols = arith.addi %firsts, %iota : !index
    %after = arith.cmpi sge, %cols, %froms : !index
    %before = arith.cmpi slt, %cols, %tos : !index
    %inside = arith.andi %after, %before : !mask
    %masked = arith.select %inside, %x, %fill : !mask, !data
    %next = math.exp %masked : !data
    scf.yield %next : !data
  }
  return %r : !data
}

// CHECK-LABEL: @split_by_its_author
// CHECK-COUNT-2: scf.for
func.func @split_by_its_author(%start: !data, %fill: !data, %limits: !index, %edge: i32, %n: i32) -> !data {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %main = scf.for %j = %c0 to %edge step %c1 iter_args(%x = %start) -> !data : i32 {
    %next = math.exp %x : !data
    scf.yield %next : !data
  }
  %tail = scf.for %j = %edge to %n step %c1 iter_args(%x = %main) -> !data : i32 {
    %js = tile.broadcast %j : i32 -> !index
    %inside = arith.cmpi slt, %js, %limits : !index
    %next = arith.select %inside, %x, %fill : !mask, !data
    scf.yield %next : !data
  }
  return %tail : !data
}

// CHECK-LABEL: @no_interior
// CHECK:      scf.for
// CHECK-COUNT-3: arith.select
func.func @no_interior(%start: !data, %fill: !data, %limits: !index, %n: i32) -> !data {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %iota = tile.iota : !index
  %r:2 = scf.for %j = %c0 to %n step %c1 iter_args(%x = %start, %carried = %limits) -> (!data, !index) : i32 {
    %js = tile.broadcast %j : i32 -> !index
    %by_carried = arith.cmpi slt, %js, %carried : !index
    %a = arith.select %by_carried, %x, %fill : !mask, !data
    %diagonal = arith.cmpi eq, %js, %iota : !index
    %b = arith.select %diagonal, %a, %fill : !mask, !data
    %spread = arith.muli %js, %iota : !index
    %curved = arith.cmpi slt, %spread, %limits : !index
    %c = arith.select %curved, %b, %fill : !mask, !data
    scf.yield %c, %spread : !data, !index
  }
  return %r#0 : !data
}

!matrix = !tile.tensor_view<?x?xf16, strides=[?, 1]>
!tiles = !tile.partition_view<64x64, !matrix, padding=zero>
!half = tensor<64x64xf16>

// CHECK-LABEL: @views
// CHECK:      scf.for
// CHECK-NEXT:   tile.load_view_tko {{.*}} inbounds [true, true]
// CHECK-NEXT:   tile.store_view_tko {{.*}} inbounds [true, false]
// CHECK:      scf.for
// CHECK-NOT:    inbounds
func.func @views(%p: !tile.ptr<f16>, %rows: i32, %cols: i32, %row: i32, %n: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %matrix = tile.make_tensor_view %p shape(%rows, %cols : i32, i32) strides(%cols : i32) : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %r = scf.for %j = %c0 to %n step %c1 iter_args(%carried = %c1) -> i32 : i32 {
    %x, %t0 = tile.load_view_tko weak %tiles[%row, %j] : !tiles[i32, i32] -> !half
    %t1 = tile.store_view_tko weak %x, %tiles[%j, %carried] token = %t0 : !half, !tiles[i32, i32]
    scf.yield %j : i32
  }
  return %r : i32
}

// CHECK-LABEL: @tma_into_mma
// CHECK:      scf.for
// CHECK-NOT:    {{inbounds|feeds_by_tma}}
tile.entry @tma_into_mma(%base: !tile.ptr<f16>, %side: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %start = arith.constant dense<0.0> : !half
  %p = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %size = tile.assume div_by<8>, %side : i32
  %matrix = tile.make_tensor_view %p shape(%size, %size : i32, i32) strides(%size : i32) : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %r = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %start) -> !half : i32 {
    %x, %token = tile.load_view_tko weak %tiles[%c0, %j] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %x, %x, %acc : !half, !half, !half
    scf.yield %next : !half
  }
  tile.return
}

// TMA cannot take an array that is not known to be aligned.
// CHECK-LABEL: @threads_into_mma
// CHECK:      scf.for
// CHECK:        inbounds
// CHECK:      scf.for
// CHECK-NOT:    inbounds
tile.entry @threads_into_mma(%p: !tile.ptr<f16>, %size: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %start = arith.constant dense<0.0> : !half
  %matrix = tile.make_tensor_view %p shape(%size, %size : i32, i32) strides(%size : i32) : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %r = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %start) -> !half : i32 {
    %x, %token = tile.load_view_tko weak %tiles[%c0, %j] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %x, %x, %acc : !half, !half, !half
    scf.yield %next : !half
  }
  tile.return
}

// Pointers stay where TMA would gain nothing.
// DEFINE: %{side} = 64
// DEFINE: %{row} = rows
// DEFINE: %{raise} = sed 's/SIDE/%{side}/g; s/LEFT/%{row}/' %s \
// DEFINE:   | tile-opt --tile-raise-pointers=only-for-tma --remarks-filter=tile-raise-pointers 2>&1 | FileCheck %s

// RUN: %{raise} --check-prefix=RAISED
// RAISED-COUNT-2: = tile.load_view_tko

// REDEFINE: %{row} = squares
// RUN: %{raise} --check-prefix=MIXED --implicit-check-not=load_view
// MIXED: needs cp.async anyway

// REDEFINE: %{row} = rows
// REDEFINE: %{side} = 32
// RUN: %{raise} --check-prefix=SMALL --implicit-check-not=load_view
// SMALL: too small for TMA to gain

// A longer chain may need a copying role. If it does not, the search still takes cp.async.
// RUN: sed 's/SIDE/32/g; s/LEFT/rows/; s/^ *.. CHAIN//; s/yield %%next/yield %%third/' %s > %t.mlir
// RUN: tile-opt %t.mlir --tile-raise-pointers=only-for-tma | FileCheck %s --check-prefix=RAISED
// RUN: sed 's/tile.exact_indices/&, tile.raise_pointers/' %t.mlir | tile-translate --print-schedule | grep 'schedule =' \
// RUN:   | grep multistage

!ptr = !tile.ptr<f16>
!ptrs = tensor<SIDExSIDEx!ptr>
!line = tensor<SIDExi32>
!plane = tensor<SIDExSIDExi32>
!half = tensor<SIDExSIDExf16>
!sums = tensor<SIDExSIDExf32>

tile.entry @gemm(%pointer: !ptr, %n: i32) attributes {tile.exact_indices} {
  %base = tile.assume div_by<16>, %pointer : !ptr
  %bases = tile.broadcast %base : !ptr -> !ptrs
  %iota = tile.iota : !line
  %down = tile.reshape %iota : !line -> tensor<SIDEx1xi32>
  %across = tile.reshape %iota : !line -> tensor<1xSIDExi32>
  %rows = tile.broadcast %down : tensor<SIDEx1xi32> -> !plane
  %columns = tile.broadcast %across : tensor<1xSIDExi32> -> !plane
  %squares = arith.muli %rows, %rows : !plane
  %pitch = arith.constant dense<4096> : !plane
  %left_rows = arith.muli %LEFT, %pitch : !plane
  %right_pitch = arith.constant dense<8192> : !plane
  %right_rows = arith.muli %rows, %right_pitch : !plane
  %left_starts = tile.offset %bases, %left_rows : !ptrs, !plane
  %right_starts = tile.offset %bases, %right_rows : !ptrs, !plane
  %zero = arith.constant 0 : i32
  %step = arith.constant SIDE : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %zero to %n step %step iter_args(%acc = %zeros) -> !sums : i32 {
    %ks = tile.broadcast %k : i32 -> !plane
    %places = arith.addi %ks, %columns : !plane
    %left = tile.offset %left_starts, %places : !ptrs, !plane
    %right = tile.offset %right_starts, %places : !ptrs, !plane
    %a, %t0 = tile.load_ptr_tko weak %left : !ptrs
    %b, %t1 = tile.load_ptr_tko weak %right : !ptrs
    %next = tile.mmaf %a, %b, %acc : !half, !half, !sums
    // CHAIN %second = tile.mmaf %b, %a, %next : !half, !half, !sums
    // CHAIN %third = tile.mmaf %a, %a, %second : !half, !half, !sums
    scf.yield %next : !sums
  }
  tile.print_tko "%f"(%sum : !sums)
  tile.return
}

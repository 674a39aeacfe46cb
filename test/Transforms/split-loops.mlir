// RUN: tile-opt %s --tile-split-loops | FileCheck %s --implicit-check-not=scf.if --implicit-check-not=scf.for
// RUN: tile-opt %s --tile-split-loops=max-growth=1 | FileCheck %s --check-prefix=TIGHT

func.func private @taken()
func.func private @other()

// CHECK-LABEL: @constant_boundary
// CHECK:      %[[END:.*]] = arith.minsi %arg0, %c3
// CHECK:      scf.for {{.*}} = %c0_i32 to %[[END]]
// CHECK-NEXT:   @other
// CHECK:      scf.for {{.*}} = %c3_i32{{.*}} to %arg0
// CHECK-NEXT:   @taken
// TIGHT-LABEL: @constant_boundary
// TIGHT:      scf.if
// EXAMPLE: --tile-split-loops
func.func @constant_boundary(%n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  scf.for %i = %c0 to %n step %c1 : i32 {
    %c3 = arith.constant 3 : i32
    %test = arith.cmpi sge, %i, %c3 : i32
    scf.if %test {
      func.call @taken() : () -> ()
    } else {
      func.call @other() : () -> ()
    }
  }
  return
}

// The boundary b + 1 saturates, and the second loop starts on a step.
// CHECK-LABEL: @run_time_boundary_and_step
// CHECK:      arith.minui %arg3, %c-2
// CHECK:      arith.ceildivui
// CHECK:      %[[FIRST:.*]] = scf.for unsigned
// CHECK-NEXT:   arith.addi
// CHECK-NEXT:   scf.yield
// CHECK:      scf.for unsigned {{.*}} = %[[FIRST]])
// CHECK-NEXT:   arith.muli
// CHECK-NEXT:   scf.yield
func.func @run_time_boundary_and_step(%lo: i32, %hi: i32, %step: i32, %b: i32) -> i32 {
  %r = scf.for unsigned %i = %lo to %hi step %step iter_args(%x = %lo) -> i32 : i32 {
    %test = arith.cmpi uge, %b, %i : i32
    %sum = arith.addi %x, %i : i32
    %product = arith.muli %x, %i : i32
    %next = arith.select %test, %sum, %product : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: @equality
// CHECK:      scf.for
// CHECK-NEXT:   @taken
// CHECK:      scf.for
// CHECK-NEXT:   @other
// CHECK:      scf.for
// CHECK-NEXT:   @taken
func.func @equality(%lo: index, %hi: index, %b: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %lo to %hi step %c1 {
    %test = arith.cmpi ne, %b, %i : index
    scf.if %test {
      func.call @taken() : () -> ()
    } else {
      func.call @other() : () -> ()
    }
  }
  return
}

// CHECK-LABEL: @conjunction
// CHECK:      scf.for
// CHECK-NEXT:   @other
// CHECK:      scf.for
// CHECK-NEXT:   @taken
// CHECK:      scf.for
// CHECK-NEXT:   @other
func.func @conjunction(%lo: i32, %hi: i32, %a: i32, %b: i32) {
  %c1 = arith.constant 1 : i32
  scf.for %i = %lo to %hi step %c1 : i32 {
    %above = arith.cmpi sge, %i, %a : i32
    %below = arith.cmpi slt, %i, %b : i32
    %test = arith.andi %above, %below : i1
    scf.if %test {
      func.call @taken() : () -> ()
    } else {
      func.call @other() : () -> ()
    }
  }
  return
}

// Three points give four loops: in each, the later tests are already known.
// CHECK-LABEL: @several_points
// CHECK:      scf.for
// CHECK-NEXT:   @taken
// CHECK:      scf.for
// CHECK-NEXT: }
// CHECK:      scf.for
// CHECK-NEXT:   @other
// CHECK:      scf.for
// CHECK-NEXT:   @taken
// CHECK-NEXT:   @other
func.func @several_points(%lo: i32, %hi: i32) {
  %c1 = arith.constant 1 : i32
  %c5 = arith.constant 5 : i32
  %c9 = arith.constant 9 : i32
  scf.for %i = %lo to %hi step %c1 : i32 {
    %early = arith.cmpi slt, %i, %c1 : i32
    %late = arith.cmpi sgt, %i, %c9 : i32
    %edge = arith.ori %early, %late : i1
    scf.if %edge {
      func.call @taken() : () -> ()
    }
    %middle = arith.cmpi sge, %i, %c5 : i32
    scf.if %middle {
      func.call @other() : () -> ()
    }
  }
  return
}

// An index is below its bound, so it never exceeds the greatest value.
// CHECK-LABEL: @limit_of_the_type
// CHECK:      scf.for {{.*}} = %arg0 to %arg1
// CHECK-NEXT:   @taken
// TIGHT-LABEL: @limit_of_the_type
// TIGHT-NOT:  scf.if
// TIGHT:      return
func.func @limit_of_the_type(%lo: i32, %hi: i32, %step: i32) {
  %greatest = arith.constant 2147483647 : i32
  scf.for %i = %lo to %hi step %step : i32 {
    %test = arith.cmpi sle, %i, %greatest : i32
    scf.if %test {
      func.call @taken() : () -> ()
    }
  }
  return
}

// CHECK-LABEL: @affine_without_wrapping
// CHECK:      scf.for
// CHECK-NEXT: }
// CHECK:      scf.for
// CHECK-NEXT:   @taken
func.func @affine_without_wrapping(%lo: i32, %hi: i32, %n: i32) {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  scf.for %i = %lo to %hi step %c1 : i32 {
    %scaled = arith.muli %i, %c3 overflow<nsw> : i32
    %test = arith.cmpi sgt, %scaled, %n : i32
    scf.if %test {
      func.call @taken() : () -> ()
    }
  }
  return
}

// Steps that wrap run in a last loop, which keeps the test.
// CHECK-LABEL: @affine_that_may_wrap
// CHECK:      scf.for
// CHECK-NEXT: }
// CHECK:      scf.for
// CHECK-NEXT:   @taken
// CHECK:      scf.for
// CHECK:        scf.if
func.func @affine_that_may_wrap(%lo: i32, %hi: i32, %n: i32) {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  scf.for %i = %lo to %hi step %c1 : i32 {
    %scaled = arith.muli %i, %c3 : i32
    %test = arith.cmpi sgt, %scaled, %n : i32
    scf.if %test {
      func.call @taken() : () -> ()
    }
  }
  return
}

// CHECK-LABEL: @no_split_point
// CHECK:      scf.for
// CHECK-COUNT-3: scf.if
func.func @no_split_point(%lo: i32, %hi: i32, %start: i32, %p: !tile.ptr<i32>) -> i32 {
  %c1 = arith.constant 1 : i32
  %r = scf.for %i = %lo to %hi step %c1 iter_args(%col = %start) -> i32 : i32 {
    %carried = arith.cmpi sgt, %col, %i : i32
    %next = scf.if %carried -> i32 {
      %row = arith.addi %i, %c1 : i32
      %less = arith.subi %col, %row : i32
      scf.yield %less : i32
    } else {
      scf.yield %col : i32
    }
    %square = arith.muli %i, %i : i32
    %curved = arith.cmpi slt, %square, %hi : i32
    scf.if %curved {
      func.call @taken() : () -> ()
    }
    %loaded, %token = tile.load_ptr_tko relaxed device %p : !tile.ptr<i32>
    %watched = arith.cmpi slt, %i, %loaded : i32
    scf.if %watched {
      func.call @taken() : () -> ()
    }
    scf.yield %next : i32
  }
  return %r : i32
}

// The boundary cannot be computed ahead of a loop that may have no trips.
// CHECK-LABEL: @boundary_can_trap
// CHECK:      scf.for
// CHECK-NEXT:   arith.remsi
// CHECK:        scf.if
func.func @boundary_can_trap(%lo: i32, %hi: i32, %step: i32, %d: i32) {
  scf.for %i = %lo to %hi step %step : i32 {
    %b = arith.remsi %hi, %d : i32
    %test = arith.cmpi slt, %i, %b : i32
    scf.if %test {
      func.call @taken() : () -> ()
    }
  }
  return
}

// CHECK-LABEL: @assumption_stays_inside
// CHECK-NOT:  tile.assume
// CHECK-COUNT-2: scf.for
func.func @assumption_stays_inside(%lo: i32, %hi: i32, %step: i32, %n: i32) {
  scf.for %i = %lo to %hi step %step : i32 {
    %b = tile.assume div_by<16>, %n : i32
    %test = arith.cmpi slt, %i, %b : i32
    scf.if %test {
      func.call @taken() : () -> ()
    }
  }
  return
}

// CHECK-LABEL: @unswitch
// CHECK-NEXT: %[[TEST:.*]] = arith.cmpi
// CHECK-NEXT: scf.if %[[TEST]]
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     scf.for
// CHECK-NEXT:       @taken
// CHECK:      else
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     scf.for
// CHECK-NEXT:       @other
// TIGHT-LABEL: @unswitch
// TIGHT-NEXT: scf.for
func.func @unswitch(%lo: i32, %hi: i32, %step: i32) {
  scf.for %i = %lo to %hi step %step : i32 {
    scf.for %j = %lo to %hi step %step : i32 {
      %test = arith.cmpi slt, %hi, %step : i32
      scf.if %test {
        func.call @taken() : () -> ()
      } else {
        func.call @other() : () -> ()
      }
    }
  }
  return
}

// CHECK-LABEL: @left_for_hoisting
// CHECK-NEXT: scf.for
// CHECK-NEXT:   scf.if
func.func @left_for_hoisting(%lo: i32, %hi: i32, %step: i32, %flag: i1) -> i32 {
  %r = scf.for %i = %lo to %hi step %step iter_args(%x = %lo) -> i32 : i32 {
    %either = scf.if %flag -> i32 {
      scf.yield %lo : i32
    } else {
      scf.yield %hi : i32
    }
    %next = arith.addi %x, %either : i32
    scf.yield %next : i32
  }
  return %r : i32
}

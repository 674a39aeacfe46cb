// RUN: tile-opt %s --tile-hoist | FileCheck %s

// CHECK-LABEL: @as_far_as_possible
// CHECK:      math.sqrt %arg0
// CHECK-NEXT: scf.for
// CHECK-NEXT:   arith.sitofp
// CHECK-NEXT:   arith.addf
// CHECK-NEXT:   math.sqrt
// CHECK-NEXT:   arith.addf
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     scf.for
// CHECK-NEXT:       func.call
// EXAMPLE: --tile-hoist
func.func @as_far_as_possible(%t: f32, %lo: i32, %hi: i32, %step: i32) {
  scf.for %i = %lo to %hi step %step : i32 {
    scf.for %j = %lo to %hi step %step : i32 {
      scf.for %k = %lo to %hi step %step : i32 {
        %root = math.sqrt %t : f32
        %real = arith.sitofp %i : i32 to f32
        %shifted = arith.addf %t, %real : f32
        %shifted_root = math.sqrt %shifted : f32
        %sum = arith.addf %root, %shifted_root : f32
        func.call @use(%sum) : (f32) -> ()
      }
    }
  }
  return
}
func.func private @use(f32)

// CHECK-LABEL: @carried_and_atomic_stay
// CHECK-NEXT: scf.for
// CHECK-NEXT:   math.sqrt
// CHECK-NEXT:   tile.atomic_rmw_tko
// CHECK-NEXT:   math.exp
func.func @carried_and_atomic_stay(%t: f32, %p: !tile.ptr<f32>, %lo: i32, %hi: i32, %step: i32) -> f32 {
  %r = scf.for %i = %lo to %hi step %step iter_args(%x = %t) -> f32 : i32 {
    %root = math.sqrt %x : f32
    %old, %token = tile.atomic_rmw_tko relaxed device addf %p, %t : !tile.ptr<f32>
    %power = math.exp %old : f32
    %sum = arith.addf %root, %power : f32
    scf.yield %sum : f32
  }
  return %r : f32
}

// CHECK-LABEL: @branches
// CHECK:      scf.if {{.*}} {
// CHECK-NEXT:   math.sqrt
// CHECK:      scf.for
// CHECK:        scf.if
// CHECK-NEXT:     math.exp
// CHECK:        scf.if
// CHECK:        else
// CHECK-NEXT:     arith.sitofp
// CHECK:        scf.if
// CHECK-NEXT:     tile.store_ptr_tko
// CHECK:        scf.if
func.func @branches(%t: f32, %flag: i1, %p: !tile.ptr<f32>, %lo: i32, %hi: i32, %step: i32) -> f32 {
  %r = scf.for %i = %lo to %hi step %step iter_args(%x = %t) -> f32 : i32 {
    %invariant = scf.if %flag -> f32 {
      %root = math.sqrt %t : f32
      scf.yield %root : f32
    } else {
      scf.yield %t : f32
    }
    %first = arith.cmpi eq, %i, %lo : i32
    %by_condition = scf.if %first -> f32 {
      %power = math.exp %t : f32
      scf.yield %power : f32
    } else {
      scf.yield %invariant : f32
    }
    %by_arm = scf.if %flag -> f32 {
      scf.yield %t : f32
    } else {
      %real = arith.sitofp %i : i32 to f32
      scf.yield %real : f32
    }
    scf.if %flag {
      %token = tile.store_ptr_tko weak %p, %t : !tile.ptr<f32>
    }
    %sum = arith.addf %by_condition, %by_arm : f32
    %by_yield = scf.if %flag -> f32 {
      scf.yield %sum : f32
    } else {
      scf.yield %t : f32
    }
    scf.yield %by_yield : f32
  }
  return %r : f32
}

// CHECK-LABEL: @inner_loops
// CHECK:      scf.for
// CHECK-NEXT:   tile.extract
// CHECK:      scf.for %[[I:[^ ]*]] =
// CHECK-NEXT:   scf.for {{.*}} to %[[I]]
// CHECK:        scf.for
// CHECK-NEXT:     arith.addi {{.*}}%[[I]]
func.func @inner_loops(%tile: tensor<4xi32>) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%total = %c0) -> i32 : i32 {
    %invariant = scf.for %j = %c0 to %c4 step %c1 iter_args(%x = %c0) -> i32 : i32 {
      %slice = tile.extract %tile[%j] : tensor<4xi32> -> tensor<1xi32>
      %element = tile.reshape %slice : tensor<1xi32> -> i32
      %next = arith.addi %x, %element : i32
      scf.yield %next : i32
    }
    %by_bound = scf.for %j = %c0 to %i step %c1 iter_args(%x = %invariant) -> i32 : i32 {
      %next = arith.addi %x, %j : i32
      scf.yield %next : i32
    }
    %by_yield = scf.for %j = %c0 to %c4 step %c1 iter_args(%x = %c0) -> i32 : i32 {
      %next = arith.addi %x, %i : i32
      scf.yield %next : i32
    }
    %both = arith.addi %by_bound, %by_yield : i32
    %next = arith.addi %total, %both : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: @traps_are_guarded
// CHECK:      %[[RUNS:.*]] = arith.cmpi ult, %arg2, %arg3
// CHECK-NEXT: scf.if %[[RUNS]]
// CHECK-NEXT:   tile.assume div_by<16>
// CHECK-NEXT:   tile.load_ptr_tko
// CHECK:      scf.if %[[RUNS]]
// CHECK-NEXT:   arith.remsi
// CHECK:      scf.if %[[RUNS]]
// CHECK-NEXT:   arith.floordivsi
// CHECK:      {{^    }}%{{.*}} = arith.remsi
// CHECK-NEXT: scf.for
// CHECK-NEXT:   arith.addi
func.func @traps_are_guarded(%p: !tile.ptr<i32>, %d: i32, %lo: i32, %hi: i32, %step: i32) -> i32 {
  %c7 = arith.constant 7 : i32
  %r = scf.for unsigned %i = %lo to %hi step %step iter_args(%x = %d) -> i32 : i32 {
    %aligned = tile.assume div_by<16>, %p : !tile.ptr<i32>
    %loaded, %token = tile.load_ptr_tko weak %aligned : !tile.ptr<i32>
    %rest = arith.remsi %loaded, %d : i32
    %quotient = arith.floordivsi %rest, %d : i32
    %safe = arith.remsi %quotient, %c7 : i32
    %next = arith.addi %x, %safe : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: @guards_nest
// CHECK:      scf.if
// CHECK-NEXT:   scf.if
// CHECK-NEXT:     arith.divsi
// CHECK:      scf.for
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     arith.addi
func.func @guards_nest(%d: i32, %lo: i32, %m: i32, %n: i32, %step: i32) -> i32 {
  %r = scf.for %i = %lo to %m step %step iter_args(%x = %d) -> i32 : i32 {
    %s = scf.for %j = %lo to %n step %step iter_args(%y = %x) -> i32 : i32 {
      %quotient = arith.divsi %n, %d : i32
      %next = arith.addi %y, %quotient : i32
      scf.yield %next : i32
    }
    scf.yield %s : i32
  }
  return %r : i32
}

// CHECK-LABEL: @tokens
// CHECK-NOT:  scf.if
// CHECK:      tile.load_ptr_tko weak %arg0
// CHECK-NEXT: scf.for
// CHECK-NEXT:   tile.load_ptr_tko weak %arg1
// CHECK-NEXT:   tile.load_ptr_tko acquire
func.func @tokens(%p: !tile.ptr<i32>, %q: !tile.ptr<i32>, %flag: !tile.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %start = tile.make_token
  %positive = tile.assume bounded<lower = 1>, %n : i32
  scf.for %i = %c0 to %positive step %c1 iter_args(%same = %start, %last = %start) -> (!tile.token, !tile.token) : i32 {
    %free, %t0 = tile.load_ptr_tko weak %p token = %same : !tile.ptr<i32>
    %ordered, %t1 = tile.load_ptr_tko weak %q token = %last : !tile.ptr<i32>
    %watched, %t2 = tile.load_ptr_tko acquire device %flag : !tile.ptr<i32>
    %sum = arith.addi %free, %ordered : i32
    %t3 = tile.store_ptr_tko weak %q, %sum token = %t1 : !tile.ptr<i32>
    scf.yield %same, %t3 : !tile.token, !tile.token
  }
  return
}

// CHECK-LABEL: @assertion_protects
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT:   tile.assert
// CHECK-NEXT:   tile.load_ptr_tko
func.func @assertion_protects(%p: !tile.ptr<i32>, %ok: i1, %lo: i32, %hi: i32, %step: i32) -> i32 {
  %r = scf.for %i = %lo to %hi step %step iter_args(%x = %lo) -> i32 : i32 {
    tile.assert %ok, "null" : i1
    %loaded, %token = tile.load_ptr_tko weak %p : !tile.ptr<i32>
    %square = arith.muli %hi, %hi : i32
    %next = arith.addi %loaded, %square : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: @while_loop
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: arith.muli
// CHECK-NEXT: scf.while
// CHECK:        arith.remsi
func.func @while_loop(%a: i32, %b: i32) -> i32 {
  %r = scf.while (%x = %a) : (i32) -> i32 {
    %always_runs = arith.divsi %a, %b : i32
    %more = arith.cmpi slt, %x, %always_runs : i32
    scf.condition(%more) %x : i32
  } do {
  ^bb0(%x: i32):
    %safe = arith.muli %a, %b : i32
    %may_not_run = arith.remsi %safe, %a : i32
    %next = arith.addi %x, %may_not_run : i32
    scf.yield %next : i32
  }
  return %r : i32
}

// CHECK-LABEL: @combiner
// CHECK-NEXT: arith.muli
// CHECK-NEXT: tile.reduce
func.func @combiner(%tile: tensor<8xi32>, %k: i32) -> i32 {
  %r = tile.reduce %tile dim = 0 identities = [0 : i32] : tensor<8xi32> -> i32 {
  ^bb0(%x: i32, %sum: i32):
    %square = arith.muli %k, %k : i32
    %both = arith.ori %x, %sum : i32
    %masked = arith.andi %both, %square : i32
    tile.yield %masked : i32
  }
  return %r : i32
}

// The first exponential would spill. The second is reduced at once, so it leaves.
// CHECK-LABEL: @large_tiles
// CHECK:      math.exp2
// CHECK-NEXT: tile.reduce
// CHECK:      scf.for
// CHECK-NEXT:   math.exp %
// CHECK-NEXT:   tile.broadcast
!big = tensor<128x256xf32>
func.func @large_tiles(%x: !big, %lo: i32, %hi: i32, %step: i32) -> !big {
  %r = scf.for %i = %lo to %hi step %step iter_args(%acc = %x) -> !big : i32 {
    %kept = math.exp %x : !big
    %passing = math.exp2 %x : !big
    %sums = tile.reduce %passing dim = 0 identities = [0.0 : f32] : !big -> tensor<256xf32> {
    ^bb0(%a: f32, %b: f32):
      %sum = arith.addf %a, %b : f32
      tile.yield %sum : f32
    }
    %row = tile.reshape %sums : tensor<256xf32> -> tensor<1x256xf32>
    %rows = tile.broadcast %row : tensor<1x256xf32> -> !big
    %scaled = arith.mulf %acc, %kept : !big
    %next = arith.addf %scaled, %rows : !big
    scf.yield %next : !big
  }
  return %r : !big
}

// CHECK-LABEL: @index_tiles_are_recomputed
// CHECK:      tile.iota
// CHECK-NEXT: arith.sitofp
// CHECK-NEXT: scf.for
// CHECK-NEXT:   tile.iota
// CHECK-NEXT:   tile.broadcast
func.func @index_tiles_are_recomputed(%lo: i32, %hi: i32, %step: i32, %x: tensor<1024xf32>) -> tensor<1024xf32> {
  %r = scf.for %i = %lo to %hi step %step iter_args(%acc = %x) -> tensor<1024xf32> : i32 {
    %iota = tile.iota : tensor<1024xi32>
    %limit = tile.broadcast %i : i32 -> tensor<1024xi32>
    %real = arith.sitofp %iota : tensor<1024xi32> to tensor<1024xf32>
    %mask = arith.cmpi slt, %iota, %limit : tensor<1024xi32>
    %next = arith.select %mask, %real, %acc : tensor<1024xi1>, tensor<1024xf32>
    scf.yield %next : tensor<1024xf32>
  }
  return %r : tensor<1024xf32>
}

// CHECK-LABEL: @mma_operands_stay_unguarded
// CHECK-NOT:  scf.if
// CHECK:      tile.make_partition_view
// CHECK-NEXT: scf.for
// CHECK-NEXT:   tile.load_view_tko
!matrix = !tile.tensor_view<64x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
func.func @mma_operands_stay_unguarded(%p: !tile.ptr<f16>, %x: tensor<64x64xf32>, %lo: i32, %hi: i32, %step: i32) -> tensor<64x64xf32> {
  %r = scf.for %i = %lo to %hi step %step iter_args(%acc = %x) -> tensor<64x64xf32> : i32 {
    %matrix = tile.make_tensor_view %p : !matrix
    %tiles = tile.make_partition_view %matrix : !tiles
    %a, %token = tile.load_view_tko weak %tiles[%lo, %lo] : !tiles[i32, i32] -> tensor<64x64xf16>
    %next = tile.mmaf %a, %a, %acc : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf32>
    scf.yield %next : tensor<64x64xf32>
  }
  return %r : tensor<64x64xf32>
}

// The guard of the load gets its own copy of all that rests on the assumption.
// CHECK-LABEL: @view_of_an_assumption
// CHECK:      scf.if
// CHECK-NEXT:   tile.assume
// CHECK-NEXT:   tile.make_tensor_view
// CHECK-NEXT:   tile.make_partition_view
// CHECK-NEXT:   tile.load_view_tko
// CHECK:      scf.for
// CHECK-NEXT:   arith.addf
func.func @view_of_an_assumption(%p: !tile.ptr<f16>, %x: tensor<64x64xf16>, %lo: i32, %hi: i32, %step: i32) -> tensor<64x64xf16> {
  %r = scf.for %i = %lo to %hi step %step iter_args(%acc = %x) -> tensor<64x64xf16> : i32 {
    %aligned = tile.assume div_by<16>, %p : !tile.ptr<f16>
    %matrix = tile.make_tensor_view %aligned : !matrix
    %tiles = tile.make_partition_view %matrix : !tiles
    %a, %token = tile.load_view_tko weak %tiles[%lo, %lo] : !tiles[i32, i32] -> tensor<64x64xf16>
    %next = arith.addf %acc, %a : tensor<64x64xf16>
    scf.yield %next : tensor<64x64xf16>
  }
  return %r : tensor<64x64xf16>
}

// An inner loop that leaves takes along copies of the index tiles that its body
// uses, whether it needs a guard or not.
// CHECK-LABEL: @captured_by_hoisted_loop
// CHECK:      %[[IOTA:.*]] = tile.iota
// CHECK:      scf.for
// CHECK-NEXT:   arith.muli %{{.*}}, %[[IOTA]]
// CHECK:      scf.if
// CHECK-NEXT:   %[[GUARDED:.*]] = tile.iota
// CHECK-NEXT:   scf.for
// CHECK-NEXT:     arith.divsi %[[GUARDED]],
// CHECK:      scf.for
// CHECK-NOT:  scf.for
func.func @captured_by_hoisted_loop(%n: i32, %start: tensor<1024xi32>) -> tensor<1024xi32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%total = %start) -> tensor<1024xi32> : i32 {
    %iota = tile.iota : tensor<1024xi32>
    %product = scf.for %j = %c0 to %c3 step %c1 iter_args(%x = %start) -> tensor<1024xi32> : i32 {
      %next = arith.muli %x, %iota : tensor<1024xi32>
      scf.yield %next : tensor<1024xi32>
    }
    %quotient = scf.for %j = %c0 to %c3 step %c1 iter_args(%x = %product) -> tensor<1024xi32> : i32 {
      %next = arith.divsi %iota, %x : tensor<1024xi32>
      scf.yield %next : tensor<1024xi32>
    }
    %next = arith.addi %total, %quotient : tensor<1024xi32>
    scf.yield %next : tensor<1024xi32>
  }
  return %sum : tensor<1024xi32>
}

// RUN: tile-opt %s --tile-simplify | FileCheck %s

// CHECK-LABEL: @constant_control_flow
// CHECK-SAME: (%[[X:.*]]: i32)
// CHECK-NEXT: %[[SQUARE:.*]] = arith.muli %[[X]], %[[X]]
// CHECK-NEXT: return %[[SQUARE]]
// EXAMPLE: --tile-simplify
func.func @constant_control_flow(%x: i32) -> i32 {
  %no = arith.constant false
  %zero = arith.constant 0 : i32
  %four = arith.constant 4 : i32
  %0 = scf.if %no -> i32 {
    scf.yield %four : i32
  } else {
    scf.yield %x : i32
  }
  %1 = scf.for %i = %four to %zero step %four iter_args(%a = %0) -> i32 : i32 {
    scf.yield %i : i32
  }
  %2 = scf.for %i = %zero to %four step %four iter_args(%a = %1) -> i32 : i32 {
    %b = arith.addi %a, %i : i32
    scf.yield %b : i32
  }
  %3 = scf.while (%a = %2) : (i32) -> i32 {
    %b = arith.muli %a, %a : i32
    scf.condition(%no) %b : i32
  } do {
  ^bb0(%a: i32):
    scf.yield %a : i32
  }
  return %3 : i32
}

// The distance between the bounds overflows i8, and -1 is 255 when unsigned.
// CHECK-LABEL: @long_loops_stay
// CHECK-COUNT-2: scf.for
func.func @long_loops_stay() {
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  %one = arith.constant 1 : i8
  %top = arith.constant -1 : i8
  scf.for %i = %low to %high step %one : i8 {
    tile.print_tko "%d"(%i : i8)
  }
  scf.for unsigned %i = %high to %top step %one : i8 {
    tile.print_tko "%d"(%i : i8)
  }
  return
}

// CHECK-LABEL: @roundings_and_nans_stay
// CHECK: arith.sitofp %{{.*}} : i64 to f32
// CHECK: arith.truncf
// CHECK: arith.maxnumf
// CHECK: arith.addf
func.func @roundings_and_nans_stay(%n: i64, %x: f32) -> (bf16, f32, f32) {
  %0 = arith.sitofp %n : i64 to f32
  %1 = arith.truncf %0 : f32 to bf16
  %lowest = arith.constant 0xFF800000 : f32
  %2 = arith.maxnumf %x, %lowest : f32
  %zero = arith.constant 0.0 : f32
  %3 = arith.addf %x, %zero : f32
  return %1, %2, %3 : bf16, f32, f32
}

// CHECK-LABEL: @branches_stay_branches
// CHECK-SAME: (%[[C:.*]]: i1, %[[A:.*]]: !tile.token, %[[B:.*]]: !tile.token)
// CHECK-NEXT: %[[TOKEN:.*]] = scf.if %[[C]] -> (!tile.token)
// CHECK: return %[[TOKEN]], %[[C]], %[[A]]
func.func @branches_stay_branches(%c: i1, %a: !tile.token, %b: !tile.token) -> (!tile.token, i1, !tile.token) {
  %yes = arith.constant true
  %no = arith.constant false
  %0:3 = scf.if %c -> (!tile.token, i1, !tile.token) {
    scf.yield %a, %yes, %a : !tile.token, i1, !tile.token
  } else {
    scf.yield %b, %no, %a : !tile.token, i1, !tile.token
  }
  return %0#0, %0#1, %0#2 : !tile.token, i1, !tile.token
}

// %dead only feeds itself, and %same never changes.
// CHECK-LABEL: @carried_values
// CHECK-SAME: (%[[N:.*]]: i32, %[[X:.*]]: f32)
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[SUM:[^ ]*]] = %[[X]]) -> (f32)
// CHECK-NEXT: arith.addf %[[SUM]], %[[X]]
// CHECK-NEXT: scf.yield
func.func @carried_values(%n: i32, %x: f32) -> f32 {
  %0:3 = scf.for %i = %n to %n step %n iter_args(%dead = %x, %same = %x, %sum = %x) -> (f32, f32, f32) : i32 {
    %1 = arith.mulf %dead, %sum : f32
    %2 = arith.addf %sum, %same : f32
    scf.yield %1, %same, %2 : f32, f32, f32
  }
  return %0#2 : f32
}

// CHECK-LABEL: @spin_loop
// CHECK-SAME: (%[[P:.*]]: !tile.ptr<i32>,
// CHECK-NEXT: scf.while : () -> ()
// CHECK-NEXT: tile.load_ptr_tko acquire device %[[P]]
func.func @spin_loop(%p: !tile.ptr<i32>, %n: i32) {
  %0:2 = scf.while (%q = %p, %count = %n) : (!tile.ptr<i32>, i32) -> (i32, !tile.ptr<i32>) {
    %flag, %t = tile.load_ptr_tko acquire device %q : !tile.ptr<i32>
    %wait = arith.cmpi ne, %flag, %n : i32
    %more = arith.addi %count, %n : i32
    scf.condition(%wait) %more, %q : i32, !tile.ptr<i32>
  } do {
  ^bb0(%count: i32, %q: !tile.ptr<i32>):
    scf.yield %q, %count : !tile.ptr<i32>, i32
  }
  return
}

// CHECK-LABEL: @joins
// CHECK-SAME: (%[[A:.*]]: !tile.token, %[[B:.*]]: !tile.token, %[[C:.*]]: !tile.token,
// CHECK-NEXT: %[[PRINTED:.*]] = tile.print_tko
// CHECK-NEXT: %[[ALL:.*]] = tile.join_tokens %[[B]], %[[C]], %[[PRINTED]]{{$}}
// CHECK-NEXT: return %[[ALL]]
func.func @joins(%a: !tile.token, %b: !tile.token, %c: !tile.token, %p: !tile.ptr<i32>) -> !tile.token {
  %fresh = tile.make_token
  %printed = tile.print_tko "x" token = %a
  %unused, %loaded = tile.load_ptr_tko weak %p token = %c : !tile.ptr<i32>
  %0 = tile.join_tokens %a, %b, %fresh
  %1 = tile.join_tokens %0, %b, %loaded, %printed
  return %1 : !tile.token
}

// CHECK-LABEL: @chained_loads
// CHECK-SAME: %[[START:[^ ]*]]: !tile.token)
// CHECK: iter_args(%[[CARRIED:.*]] = %[[START]],
// CHECK-NEXT: %[[LOADED:[^ ]*]] = tile.load_ptr_tko weak %{{.*}} token = %[[START]]
// CHECK: tile.join_tokens %[[CARRIED]], %[[LOADED]]
func.func @chained_loads(%p: !tile.ptr<i32>, %n: i32, %start: !tile.token) -> (!tile.token, i32) {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%t = %start, %sum = %n) -> (!tile.token, i32) : i32 {
    %x, %next = tile.load_ptr_tko weak %p token = %t : !tile.ptr<i32>
    %more = arith.addi %sum, %x : i32
    scf.yield %next, %more : !tile.token, i32
  }
  return %0#0, %0#1 : !tile.token, i32
}

// CHECK-LABEL: @load_after_store_stays_chained
// CHECK: iter_args(%[[CARRIED:.*]] = %{{.*}})
// CHECK-NEXT: tile.load_ptr_tko weak %{{.*}} token = %[[CARRIED]]
func.func @load_after_store_stays_chained(%p: !tile.ptr<i32>, %q: !tile.ptr<i32>, %n: i32, %start: !tile.token) {
  %0 = scf.for %i = %n to %n step %n iter_args(%t = %start) -> !tile.token : i32 {
    %x, %loaded = tile.load_ptr_tko weak %p token = %t : !tile.ptr<i32>
    %stored = tile.store_ptr_tko weak %q, %x : !tile.ptr<i32>
    %both = tile.join_tokens %loaded, %stored
    scf.yield %both : !tile.token
  }
  return
}

// CHECK-LABEL: @splat
// CHECK-NEXT: %[[FILLED:.*]] = tile.broadcast %{{.*}} : f32 -> tensor<4x8xf32>
// CHECK-NEXT: return %[[FILLED]], %[[FILLED]]
func.func @splat(%x: f32) -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %0 = tile.reshape %x : f32 -> tensor<1x1xf32>
  %1 = tile.broadcast %0 : tensor<1x1xf32> -> tensor<8x4xf32>
  %2 = tile.permute %1 [1, 0] : tensor<8x4xf32> -> tensor<4x8xf32>
  %3 = tile.broadcast %x : f32 -> tensor<4x8xf32>
  return %2, %3 : tensor<4x8xf32>, tensor<4x8xf32>
}

// Only the first two are the same for every index.
// CHECK-LABEL: @compared_index
// CHECK: scf.for
// CHECK-NEXT: %[[INNER:.*]] = arith.cmpi sgt
// CHECK-NEXT: %[[EARLY:.*]] = arith.cmpi slt
// CHECK-NEXT: call @flags(%true, %false, %[[INNER]], %[[EARLY]])
func.func @compared_index() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  %eight = arith.constant 8 : i32
  scf.for %i = %zero to %eight step %one : i32 {
    %always = arith.cmpi sge, %i, %zero : i32
    %never = arith.cmpi sge, %i, %eight : i32
    %inner = arith.cmpi sgt, %i, %zero : i32
    %early = arith.cmpi slt, %i, %seven : i32
    func.call @flags(%always, %never, %inner, %early) : (i1, i1, i1, i1) -> ()
  }
  return
}
func.func private @flags(i1, i1, i1, i1)

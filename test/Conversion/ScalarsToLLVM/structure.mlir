// RUN: tile-opt %s --split-input-file --tile-set-target --convert-tile-scalars-to-llvm --verify-diagnostics | FileCheck %s --implicit-check-not=unrealized

// CHECK-LABEL: @narrow_floats_in_control_flow
// CHECK-DAG: llvm.mlir.constant(56 : i8)
// CHECK-DAG: llvm.mlir.constant(-1073741824 : i32)
// CHECK: ^{{.*}}(%{{.*}}: i32, %{{.*}}: i8, %{{.*}}: i32):
// CHECK: llvm.select %{{.*}} : i1, i8
// CHECK: llvm.store %{{.*}} : i8
// CHECK: llvm.store %{{.*}} : i32
llvm.func @narrow_floats_in_control_flow(%out: !llvm.ptr<1>, %n: i32, %which: i1) {
  %one = arith.constant 1.0 : f8E4M3FN
  %minus_two = arith.constant -2.0 : tf32
  %last:2 = scf.for %i = %n to %n step %n iter_args(%x = %one, %y = %minus_two) -> (f8E4M3FN, tf32) : i32 {
    %chosen = arith.select %which, %x, %one : f8E4M3FN
    %either = scf.if %which -> tf32 {
      scf.yield %y : tf32
    } else {
      %unknown = ub.poison : tf32
      scf.yield %unknown : tf32
    }
    scf.yield %chosen, %either : f8E4M3FN, tf32
  }
  %byte = tile.bitcast %last#0 : f8E4M3FN -> i8
  %word = tile.bitcast %last#1 : tf32 -> i32
  llvm.store %byte, %out : i8, !llvm.ptr<1>
  llvm.store %word, %out : i32, !llvm.ptr<1>
  llvm.return
}

// -----

// CHECK-LABEL: @llvm_types_pass_through
// CHECK: llvm.select %{{.*}} : i1, !llvm.ptr<1>
// CHECK: llvm.select %{{.*}} : i1, vector<4xf32>
// CHECK: llvm.icmp "ult"
// CHECK: llvm.cond_br
llvm.func @llvm_types_pass_through(%p: !llvm.ptr<1>, %q: !llvm.ptr<1>, %v: vector<4xf32>, %n: i32, %which: i1) {
  %zeros = arith.constant dense<0.0> : vector<4xf32>
  %pointer = arith.select %which, %p, %q : !llvm.ptr<1>
  %vector = arith.select %which, %v, %zeros : vector<4xf32>
  %last = scf.while (%i = %n) : (i32) -> i32 {
    %more = arith.cmpi ult, %i, %n : i32
    scf.condition(%more) %i : i32
  } do {
  ^body(%i: i32):
    %low, %high = arith.mului_extended %i, %n : i32
    scf.yield %high : i32
  }
  llvm.return
}

// -----

// CHECK-LABEL: @arith_sees_19_bits_of_tf32
// CHECK: llvm.shl
// CHECK: llvm.lshr
// CHECK: llvm.trunc %{{.*}} : i32 to i19
llvm.func @arith_sees_19_bits_of_tf32(%bits: i19) -> i19 {
  %float = arith.bitcast %bits : i19 to tf32
  %back = arith.bitcast %float : tf32 to i19
  llvm.return %back : i19
}

// -----

// CHECK-LABEL: @two_results_and_scales
// CHECK: llvm.call @__nv_sinf
// CHECK: llvm.call @__nv_cosf
// CHECK: llvm.fmul
llvm.func @two_results_and_scales(%x: f32) -> f32 {
  %sin, %cos = math.sincos %x : f32
  %small = arith.truncf %sin : f32 to f4E2M1FN
  %scaled = arith.scaling_extf %small, %cos : f4E2M1FN, f32 to f32
  llvm.return %scaled : f32
}

// -----

llvm.func @foreign_float(%x: f32) {
  // expected-error @below {{uses 'f8E4M3FNUZ', which the GPU does not have}}
  %y = arith.truncf %x : f32 to f8E4M3FNUZ
  llvm.return
}

// -----

llvm.func @vector_arithmetic(%x: vector<2xf32>) {
  // expected-error @below {{must work on scalars at this stage}}
  %y = math.exp %x : vector<2xf32>
  llvm.return
}

// -----

llvm.func @left_over() {
  // expected-error @below {{'tile.make_token' op has no lowering to GPU code}}
  %token = tile.make_token
  llvm.return
}

// -----

// expected-error @below {{the name '__nv_expf' is reserved}}
llvm.func @__nv_expf() {
  llvm.return
}

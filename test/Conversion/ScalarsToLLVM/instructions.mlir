// Which PTX instructions scalar ops become. Their results are checked in
// test_scalar_results.py.

// RUN: tile-translate --tile-to-ptx --arch=sm_90 %s | FileCheck %s --check-prefixes=CHECK,HOPPER
// RUN: tile-translate --tile-to-ptx --arch=sm_80 %s | FileCheck %s --check-prefixes=CHECK,AMPERE
// RUN: echo -n 80 86 87 88 89 90 100 103 110 120 121 \
// RUN:   | xargs -d ' ' -I{} tile-translate --tile-to-cubin --arch=sm_{} %s -o %t

// CHECK-LABEL: no_contraction(
// CHECK: mul.rn.f32
// CHECK: add.rn.f32
llvm.func @no_contraction(%x: f32, %y: f32, %z: f32) -> f32 {
  %product = arith.mulf %x, %y : f32
  %sum = arith.addf %product, %z : f32
  llvm.return %sum : f32
}

// CHECK-LABEL: asked_for_contraction(
// CHECK: fma.rn.f32
llvm.func @asked_for_contraction(%x: f32, %y: f32, %z: f32) -> f32 {
  %product = arith.mulf %x, %y fastmath<contract> : f32
  %sum = arith.addf %product, %z fastmath<contract> : f32
  llvm.return %sum : f32
}

// Beside 1 a subnormal vanishes, but not beside a tiny constant, or where it is rounded up.
// CHECK-LABEL: sigmoid(
// CHECK: ex2.approx.ftz.f32
// CHECK-COUNT-2: ex2.approx.f32
llvm.func @sigmoid(%x: f32, %y: f32, %z: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %tiny = arith.constant 1.0e-37 : f32
  %0 = tile.exp2 %x : f32
  %1 = arith.addf %0, %one : f32
  %2 = tile.exp2 %1 : f32
  %3 = arith.addf %2, %tiny : f32
  %4 = tile.exp2 %3 : f32
  %5 = tile.addf %4, %one rounding<positive_inf> : f32
  llvm.return %5 : f32
}

// CHECK-LABEL: modifiers(
// CHECK: div.rn.f32
// CHECK: div.approx.ftz.f32
// CHECK: div.full.f32
// CHECK: sub.rz.ftz.f32
// CHECK: fma.rn.ftz.f32
// CHECK: sqrt.rn.f32
// CHECK: sqrt.approx.f32
// CHECK: sqrt.rp.ftz.f32
// CHECK: rsqrt.approx.ftz.f32
// CHECK: ex2.approx.f32
// CHECK: ex2.approx.ftz.f32
// CHECK: mul.rn.f32 {{.*}} 0f3FB8AA3B;
// CHECK-NEXT: ex2.approx.f32
// CHECK-NEXT: tanh.approx.f32
// CHECK-NEXT: max.f32
// CHECK-NEXT: min.NaN.f32
// CHECK-NEXT: max.ftz.NaN.f32
// CHECK-NEXT: min.ftz.f32
llvm.func @modifiers(%x: f32, %y: f32) -> f32 {
  %0 = arith.divf %x, %y : f32
  %1 = tile.divf %0, %y rounding<approx> flush_to_zero : f32
  %2 = tile.divf %1, %y rounding<full> : f32
  %3 = tile.subf %2, %y rounding<zero> flush_to_zero : f32
  %4 = tile.fma %3, %x, %y flush_to_zero : f32
  %5 = math.sqrt %4 : f32
  %6 = tile.sqrt %5 rounding<approx> : f32
  %7 = tile.sqrt %6 rounding<positive_inf> flush_to_zero : f32
  %8 = tile.rsqrt %7 flush_to_zero : f32
  %9 = math.exp2 %8 : f32
  %10 = tile.exp2 %9 flush_to_zero : f32
  %11 = tile.exp %10 rounding<approx> : f32
  %12 = tile.tanh %11 rounding<approx> : f32
  %13 = tile.maxf %12, %x : f32
  %14 = tile.minf %13, %y propagate_nan : f32
  %15 = tile.maxf %14, %x propagate_nan flush_to_zero : f32
  %16 = tile.minf %15, %y flush_to_zero : f32
  llvm.return %16 : f32
}

// CHECK-LABEL: exp_is_inline(
// CHECK-NOT: {{call|bra}}
// CHECK: ex2.approx.ftz.f32
// CHECK-NOT: {{call|bra}}
// CHECK: ret;
llvm.func @exp_is_inline(%x: f32) -> f32 {
  %power = math.exp %x : f32
  llvm.return %power : f32
}

// CHECK-LABEL: bf16_sum(
// HOPPER: add.rn.bf16
// AMPERE: fma.rn.bf16
llvm.func @bf16_sum(%x: bf16, %y: bf16) -> bf16 {
  %sum = arith.addf %x, %y : bf16
  llvm.return %sum : bf16
}

// CHECK-LABEL: packs_halves(
// CHECK-DAG: cvt.rn.bf16x2.f32
// CHECK-DAG: cvt.rn.f16x2.f32
llvm.func @packs_halves(%out: !llvm.ptr<1>, %other: !llvm.ptr<1>, %x: f32, %y: f32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %bx = arith.truncf %x : f32 to bf16
  %by = arith.truncf %y : f32 to bf16
  %b = llvm.mlir.poison : vector<2xbf16>
  %b0 = llvm.insertelement %bx, %b[%c0 : i32] : vector<2xbf16>
  %b1 = llvm.insertelement %by, %b0[%c1 : i32] : vector<2xbf16>
  %word = llvm.bitcast %b1 : vector<2xbf16> to i32
  llvm.store %word, %out : i32, !llvm.ptr<1>
  %hx = tile.ftof %x : f32 -> f16
  %hy = tile.ftof %y : f32 -> f16
  %h = llvm.mlir.poison : vector<2xf16>
  %h0 = llvm.insertelement %hx, %h[%c0 : i32] : vector<2xf16>
  %h1 = llvm.insertelement %hy, %h0[%c1 : i32] : vector<2xf16>
  llvm.store %h1, %other : vector<2xf16>, !llvm.ptr<1>
  llvm.return
}

// CHECK-LABEL: packs_fp8(
// HOPPER: cvt.rn.satfinite.e4m3x2.f32 [[PAIR:%rs[0-9]+]],
// HOPPER-NOT: shr
// HOPPER: st.global.b16 [%rd{{[0-9]+}}], [[PAIR]];
// CHECK-NOT: e4m3
llvm.func @packs_fp8(%out: !llvm.ptr<1>, %x: f32, %y: f32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %v = llvm.mlir.poison : vector<2xi8>
  %fx = arith.truncf %x : f32 to f8E4M3FN
  %bx = tile.bitcast %fx : f8E4M3FN -> i8
  %v0 = llvm.insertelement %bx, %v[%c0 : i32] : vector<2xi8>
  %fy = arith.truncf %y : f32 to f8E4M3FN
  %by = tile.bitcast %fy : f8E4M3FN -> i8
  %v1 = llvm.insertelement %by, %v0[%c1 : i32] : vector<2xi8>
  llvm.store %v1, %out : vector<2xi8>, !llvm.ptr<1>
  llvm.return
}

// LLVM's own conversion to i1 is inverted, which no simulator run would show.
// CHECK-LABEL: float_to_bit(
// CHECK-DAG: cvt.rzi.u32.f32
// CHECK-DAG: cvt.rzi.s32.f32
// CHECK-DAG: cvt.rzi.u32.f64
llvm.func @float_to_bit(%x: f32, %y: f16, %z: f64) -> i1 {
  %0 = arith.fptoui %x : f32 to i1
  %1 = arith.fptosi %y : f16 to i1
  %2 = tile.ftoi %z unsigned saturating : f64 -> i1
  %3 = arith.xori %0, %1 : i1
  %4 = arith.xori %3, %2 : i1
  llvm.return %4 : i1
}

// RUN: tile-opt %s -split-input-file -verify-diagnostics

func.func @fp8_arithmetic(%x: f8E5M2) {
  // expected-error @below {{arithmetic takes f16, bf16, f32 or f64, but the element type is 'f8E5M2'}}
  %0 = tile.addf %x, %x : f8E5M2
  return
}

// -----

func.func @flush_double(%x: f64) {
  // expected-error @below {{flush_to_zero takes f32, but the element type is 'f64'}}
  %0 = tile.maxf %x, %x flush_to_zero : f64
  return
}

// -----

func.func @approx_sum(%x: f32) {
  // expected-error @below {{the rounding mode for this type must be nearest_even, zero, negative_inf or positive_inf, but is approx}}
  %0 = tile.addf %x, %x rounding<approx> : f32
  return
}

// -----

func.func @approx_double(%x: f64) {
  // expected-error @below {{the rounding mode for this type must be full, but is approx}}
  %0 = tile.exp %x rounding<approx> : f64
  return
}

// -----

func.func @cast_rounding(%x: f32) {
  // expected-error @below {{the rounding mode must be nearest_even, zero, negative_inf, positive_inf or nearest_away, but is full}}
  %0 = tile.ftof %x rounding<full> : f32 -> f16
  return
}

// -----

func.func @bitcast_width(%x: tf32) {
  // expected-error @below {{the result must have 32-bit elements like the source, but has 16-bit ones}}
  %0 = tile.bitcast %x : tf32 -> i16
  return
}

// -----

func.func @mma_rank(%a: tensor<4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>) {
  // expected-error @below {{the accumulator must have rank 2 or 3, but has 1}}
  %0 = tile.mmaf %a, %b, %c : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @mma_rows(%a: tensor<2x8xf32>, %b: tensor<8x4xf32>, %c: tensor<4x4xf32>) {
  // expected-error @below {{lhs must have shape [4, 8], but has [2, 8]}}
  %0 = tile.mmaf %a, %b, %c : tensor<2x8xf32>, tensor<8x4xf32>, tensor<4x4xf32>
  return
}

// -----

func.func @mma_depth(%a: tensor<2x4x8xf32>, %b: tensor<2x4x4xf32>, %c: tensor<2x4x4xf32>) {
  // expected-error @below {{rhs must have shape [2, 8, 4], but has [2, 4, 4]}}
  %0 = tile.mmaf %a, %b, %c : tensor<2x4x8xf32>, tensor<2x4x4xf32>, tensor<2x4x4xf32>
  return
}

// -----

func.func @mma_mixed(%a: tensor<4x4xf16>, %b: tensor<4x4xbf16>, %c: tensor<4x4xf32>) {
  // expected-error @below {{rhs must have element type 'f16', but has 'bf16'}}
  %0 = tile.mmaf %a, %b, %c : tensor<4x4xf16>, tensor<4x4xbf16>, tensor<4x4xf32>
  return
}

// -----

func.func @mma_fp4(%a: tensor<4x4xf4E2M1FN>, %b: tensor<4x4xf4E2M1FN>, %c: tensor<4x4xf32>) {
  // expected-error @below {{operands must be f8E4M3FN, f8E5M2, f16, bf16, tf32, f32 or f64, but are 'f4E2M1FN'}}
  %0 = tile.mmaf %a, %b, %c : tensor<4x4xf4E2M1FN>, tensor<4x4xf4E2M1FN>, tensor<4x4xf32>
  return
}

// -----

func.func @mma_accumulator(%a: tensor<4x4xbf16>, %b: tensor<4x4xbf16>, %c: tensor<4x4xf16>) {
  // expected-error @below {{the accumulator for 'bf16' must be f32, but is 'f16'}}
  %0 = tile.mmaf %a, %b, %c : tensor<4x4xbf16>, tensor<4x4xbf16>, tensor<4x4xf16>
  return
}

// -----

func.func @mmai_operand(%a: tensor<4x4xi16>, %b: tensor<4x4xi8>, %c: tensor<4x4xi32>) {
  // expected-error @below {{lhs must have element type 'i8', but has 'i16'}}
  %0 = tile.mmai %a, %b, %c signed signed : tensor<4x4xi16>, tensor<4x4xi8>, tensor<4x4xi32>
  return
}

// -----

func.func @mmai_accumulator(%a: tensor<4x4xi8>, %b: tensor<4x4xi8>, %c: tensor<4x4xi64>) {
  // expected-error @below {{the accumulator must have element type 'i32', but has 'i64'}}
  %0 = tile.mmai %a, %b, %c signed signed : tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi64>
  return
}

// -----

func.func @scaled_accumulator(%a: tensor<4x32xf8E5M2>, %b: tensor<32x4xf8E5M2>, %c: tensor<4x4xf16>, %s: tensor<4x1xf8E8M0FNU>, %u: tensor<1x4xf8E8M0FNU>) {
  // expected-error @below {{the accumulator must have element type 'f32', but has 'f16'}}
  %0 = tile.mmaf_scaled %a, %b, %c scales(%s, %u : tensor<4x1xf8E8M0FNU>, tensor<1x4xf8E8M0FNU>) : tensor<4x32xf8E5M2>, tensor<32x4xf8E5M2>, tensor<4x4xf16>
  return
}

// -----

func.func @scaled_operand(%a: tensor<4x32xf16>, %b: tensor<32x4xf16>, %c: tensor<4x4xf32>, %s: tensor<4x1xf8E8M0FNU>, %u: tensor<1x4xf8E8M0FNU>) {
  // expected-error @below {{operands must be f8E4M3FN, f8E5M2 or f4E2M1FN, but one is 'f16'}}
  %0 = tile.mmaf_scaled %a, %b, %c scales(%s, %u : tensor<4x1xf8E8M0FNU>, tensor<1x4xf8E8M0FNU>) : tensor<4x32xf16>, tensor<32x4xf16>, tensor<4x4xf32>
  return
}

// -----

func.func @scale_type(%a: tensor<4x32xf8E5M2>, %b: tensor<32x4xf8E5M2>, %c: tensor<4x4xf32>, %s: tensor<4x1xf32>, %u: tensor<1x4xf8E8M0FNU>) {
  // expected-error @below {{scales must be f8E8M0FNU or f8E4M3FN, but are 'f32'}}
  %0 = tile.mmaf_scaled %a, %b, %c scales(%s, %u : tensor<4x1xf32>, tensor<1x4xf8E8M0FNU>) : tensor<4x32xf8E5M2>, tensor<32x4xf8E5M2>, tensor<4x4xf32>
  return
}

// -----

func.func @mixed_scales(%a: tensor<4x32xf8E5M2>, %b: tensor<32x4xf8E5M2>, %c: tensor<4x4xf32>, %s: tensor<4x1xf8E8M0FNU>, %u: tensor<1x4xf8E4M3FN>) {
  // expected-error @below {{the rhs scale must have element type 'f8E8M0FNU', but has 'f8E4M3FN'}}
  %0 = tile.mmaf_scaled %a, %b, %c scales(%s, %u : tensor<4x1xf8E8M0FNU>, tensor<1x4xf8E4M3FN>) : tensor<4x32xf8E5M2>, tensor<32x4xf8E5M2>, tensor<4x4xf32>
  return
}

// -----

func.func @too_many_scales(%a: tensor<4x32xf8E5M2>, %b: tensor<32x4xf8E5M2>, %c: tensor<4x4xf32>, %s: tensor<4x64xf8E8M0FNU>, %u: tensor<1x4xf8E8M0FNU>) {
  // expected-error @below {{the lhs scale must have shape [4, 32], but has [4, 64]}}
  %0 = tile.mmaf_scaled %a, %b, %c scales(%s, %u : tensor<4x64xf8E8M0FNU>, tensor<1x4xf8E8M0FNU>) : tensor<4x32xf8E5M2>, tensor<32x4xf8E5M2>, tensor<4x4xf32>
  return
}

// -----

func.func @unequal_runs(%a: tensor<4x32xf8E5M2>, %b: tensor<32x4xf8E5M2>, %c: tensor<4x4xf32>, %s: tensor<4x1xf8E8M0FNU>, %u: tensor<2x4xf8E8M0FNU>) {
  // expected-error @below {{the rhs scale must have shape [1, 4], but has [2, 4]}}
  %0 = tile.mmaf_scaled %a, %b, %c scales(%s, %u : tensor<4x1xf8E8M0FNU>, tensor<2x4xf8E8M0FNU>) : tensor<4x32xf8E5M2>, tensor<32x4xf8E5M2>, tensor<4x4xf32>
  return
}

// -----

func.func @ptx_shapes(%x: tensor<4xi32>) {
  // expected-error @below {{$1 must have shape [], but has [4]}}
  %0 = tile.inline_ptx "mov.b32 $0, $1;"(%x) : (tensor<4xi32>) -> i32
  return
}

// -----

func.func @ptx_number(%x: i32) {
  // expected-error @below {{the text names $2, but there are 2 results and operands}}
  %0 = tile.inline_ptx "mov.b32 $0, $2;"(%x) : (i32) -> i32
  return
}

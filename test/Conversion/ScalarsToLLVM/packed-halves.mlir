// RUN: tile-opt %s --tile-set-target --convert-tile-scalars-to-llvm | FileCheck %s

!pair = vector<2xbf16>

// The fields are 16 bits apart already. 0x4300 is 128.
// CHECK-LABEL: @nibbles
// CHECK-DAG: %[[MASK:.*]] = llvm.mlir.constant([[#%d,0x000f000f]] : i32)
// CHECK-DAG: %[[UNIT:.*]] = llvm.mlir.constant([[#%d,0x43004300]] : i32)
// CHECK-NOT: prmt
// CHECK: tile_nvvm.and_xor %{{.*}}, %[[MASK]], %[[UNIT]]
// CHECK: llvm.fadd {{.*}} : vector<2xbf16>
// CHECK: llvm.fmul {{.*}} : vector<2xbf16>
// CHECK-NOT: llvm.fmul
llvm.func @nibbles(%word: i32, %scale: bf16) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c15 = arith.constant 15 : i32
  %c16 = arith.constant 16 : i32
  %top = arith.shrui %word, %c16 : i32
  %a = arith.andi %word, %c15 : i32
  %b = arith.andi %top, %c15 : i32
  %x = arith.sitofp %a : i32 to bf16
  %y = arith.sitofp %b : i32 to bf16
  %low = arith.mulf %x, %scale : bf16
  %high = arith.mulf %y, %scale : bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// CHECK-LABEL: @lookup
// CHECK-COUNT-6: llvm.nvvm.prmt
// CHECK-NOT: llvm.fmul
llvm.func @lookup(%a: i8, %b: i8) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %0 = arith.trunci %a : i8 to i4
  %1 = arith.trunci %b : i8 to i4
  %x = tile.bitcast %0 : i4 -> f4E2M1FN
  %y = tile.bitcast %1 : i4 -> f4E2M1FN
  %low = tile.ftof %x : f4E2M1FN -> bf16
  %high = tile.ftof %y : f4E2M1FN -> bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// CHECK-LABEL: @two_functions
// CHECK-NOT: {{and_xor|prmt}}
// CHECK-COUNT-2: llvm.fptrunc
llvm.func @two_functions(%a: i8, %b: i8) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %low = arith.sitofp %a : i8 to bf16
  %high = arith.uitofp %b : i8 to bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// CHECK-LABEL: @nine_bits
// CHECK-NOT: {{and_xor|prmt}}
// CHECK-COUNT-2: llvm.fptrunc
llvm.func @nine_bits(%a: i32, %b: i32) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %mask = arith.constant 511 : i32
  %x = arith.andi %a, %mask : i32
  %y = arith.andi %b, %mask : i32
  %low = arith.sitofp %x : i32 to bf16
  %high = arith.sitofp %y : i32 to bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// CHECK-LABEL: @one_feeds_the_other
// CHECK-COUNT-2: llvm.fmul {{.*}} : bf16
llvm.func @one_feeds_the_other(%x: bf16) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %low = arith.mulf %x, %x : bf16
  %high = arith.mulf %low, %x : bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// CHECK-LABEL: @through_f32
// CHECK-NOT: f32
// CHECK: llvm.fmul {{.*}} : vector<2xbf16>
// CHECK-NOT: f32
// CHECK: llvm.return
llvm.func @through_f32(%a: i8, %b: i8, %scale: bf16) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %wide = arith.extf %scale : bf16 to f32
  %x = arith.sitofp %a : i8 to f32
  %y = arith.sitofp %b : i8 to f32
  %p = arith.mulf %x, %wide : f32
  %q = arith.mulf %y, %wide : f32
  %low = arith.truncf %p : f32 to bf16
  %high = arith.truncf %q : f32 to bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// CHECK-LABEL: @wide_scale
// CHECK-NOT: {{and_xor|prmt}}
// CHECK-COUNT-2: llvm.fmul {{.*}} : f32
llvm.func @wide_scale(%a: i8, %b: i8, %wide: f32) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = arith.sitofp %a : i8 to f32
  %y = arith.sitofp %b : i8 to f32
  %p = arith.mulf %x, %wide : f32
  %q = arith.mulf %y, %wide : f32
  %low = arith.truncf %p : f32 to bf16
  %high = arith.truncf %q : f32 to bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

// The difference is a new byte, which is then decoded.
// CHECK-LABEL: @zero_point_may_wrap
// CHECK-COUNT-2: llvm.sub {{.*}} : i8
// CHECK: tile_nvvm.and_xor
llvm.func @zero_point_may_wrap(%a: i8, %b: i8, %zero: i8) -> !pair {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %x = arith.subi %a, %zero : i8
  %y = arith.subi %b, %zero : i8
  %low = arith.sitofp %x : i8 to bf16
  %high = arith.sitofp %y : i8 to bf16
  %none = llvm.mlir.poison : !pair
  %one = llvm.insertelement %low, %none[%c0 : i32] : !pair
  %both = llvm.insertelement %high, %one[%c1 : i32] : !pair
  llvm.return %both : !pair
}

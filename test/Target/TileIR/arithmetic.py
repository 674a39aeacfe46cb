# RUN: %python %s 13.1 | %import | FileCheck %s
# RUN: %python %s 13.2 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2
# RUN: %python %s 13.3 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3
# RUN: %python %s 13.4 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3,SINCE4
# RUN: %python %s 13.5 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3,SINCE4
# RUN: %python %s 13.6 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2,SINCE3,SINCE4,SINCE6

from cuda.tile import _bytecode as bc
from tileir_writer import write_to_stdout

Round, Overflow = bc.RoundingMode, bc.IntegerOverflow
SIGNED, UNSIGNED = bc.Signedness.Signed, bc.Signedness.Unsigned


# CHECK-LABEL: @floats(
# CHECK-SAME: %[[A:.*]]: f32, %[[B:.*]]: f32, %[[N:.*]]: i32)
def floats(module):
    with module.kernel("floats", "f32", "f32", "i32") as (k, a, b, n):
        k.AbsF("f32", a)  # CHECK-NEXT: math.absf %[[A]] : f32
        k.NegF("f32", a)  # CHECK-NEXT: arith.negf
        k.Ceil("f32", a)  # CHECK-NEXT: math.ceil
        k.Floor("f32", a)  # CHECK-NEXT: math.floor
        k.Log("f32", a)  # CHECK-NEXT: math.log %
        k.Log2("f32", a)  # CHECK-NEXT: math.log2
        k.Sin("f32", a)  # CHECK-NEXT: math.sin %
        k.SinH("f32", a)  # CHECK-NEXT: math.sinh
        k.Cos("f32", a)  # CHECK-NEXT: math.cos %
        k.CosH("f32", a)  # CHECK-NEXT: math.cosh
        k.Tan("f32", a)  # CHECK-NEXT: math.tan %
        k.RemF("f32", a, b)  # CHECK-NEXT: arith.remf %[[A]], %[[B]]
        k.FPowF("f32", a, b)  # CHECK-NEXT: math.powf %[[A]], %[[B]]
        # CHECK-NEXT: arith.addf %[[A]], %[[B]] :
        # CHECK-NEXT: arith.subf %[[A]], %[[B]] :
        # CHECK-NEXT: arith.mulf %[[A]], %[[B]] :
        # CHECK-NEXT: arith.divf %[[A]], %[[B]] :
        for op in k.AddF, k.SubF, k.MulF, k.DivF:
            op("f32", a, b, Round.NEAREST_EVEN, False)
        k.AddF("f32", a, b, Round.ZERO, False)  # CHECK-NEXT: tile.addf {{.*}}zero> :
        # CHECK-NEXT: tile.subf {{.*}} flush_to_zero
        k.SubF("f32", a, b, Round.NEAREST_EVEN, True)
        # CHECK-NEXT: tile.mulf {{.*}}negative_inf>
        k.MulF("f32", a, b, Round.NEGATIVE_INF, False)
        k.DivF("f32", a, b, Round.FULL, False)  # CHECK-NEXT: tile.divf {{.*}}full>
        # CHECK-NEXT: math.fma {{.*}}, %[[B]] :
        k.Fma("f32", a, a, b, Round.NEAREST_EVEN, False)
        # CHECK-NEXT: tile.fma {{.*}}positive_inf>
        k.Fma("f32", a, a, b, Round.POSITIVE_INF, False)
        k.Sqrt("f32", a, Round.NEAREST_EVEN, False)  # CHECK-NEXT: math.sqrt
        # CHECK-NEXT: tile.sqrt {{.*}}approx> flush_to_zero
        k.Sqrt("f32", a, Round.APPROX, True)
        k.Rsqrt("f32", a, False)  # CHECK-NEXT: math.rsqrt
        k.Rsqrt("f32", a, True)  # CHECK-NEXT: tile.rsqrt %[[A]] flush_to_zero
        k.Exp2("f32", a, False)  # CHECK-NEXT: math.exp2
        k.Exp2("f32", a, True)  # CHECK-NEXT: tile.exp2 %[[A]] flush_to_zero
        k.Exp("f32", a, Round.FULL)  # CHECK-NEXT: math.exp %
        k.TanH("f32", a, Round.FULL)  # CHECK-NEXT: math.tanh
        k.MaxF("f32", a, b, True, False)  # CHECK-NEXT: arith.maximumf
        k.MinF("f32", a, b, True, False)  # CHECK-NEXT: arith.minimumf
        k.MaxF("f32", a, b, False, False)  # CHECK-NEXT: tile.maxf %[[A]], %[[B]] :
        # CHECK-NEXT: tile.minf {{.*}} propagate_nan flush_to_zero
        k.MinF("f32", a, b, True, True)
        if module.minor >= 2:
            k.Atan2("f32", a, b)  # SINCE2-NEXT: math.atan2 %[[A]], %[[B]]
            k.TanH("f32", a, Round.APPROX)  # SINCE2-NEXT: tile.tanh {{.*}}approx>
        if module.minor >= 3:
            k.Exp("f32", a, Round.APPROX)  # SINCE3-NEXT: tile.exp {{.*}}approx>
        if module.minor >= 4:
            k.FPowI("f32", a, n)  # SINCE4-NEXT: math.fpowi %[[A]], %[[N]]
        if module.minor >= 6:
            k.Erf("f32", a)  # SINCE6-NEXT: math.erf %[[A]]
            k.Erfc("f32", a)  # SINCE6-NEXT: math.erfc %[[A]]


# CHECK-LABEL: @integers(
# CHECK-SAME: %[[A:.*]]: i32, %[[B:.*]]: i32, %[[C:.*]]: i1)
def integers(module):
    with module.kernel("integers", "i32", "i32", "i1") as (k, a, b, c):
        k.AddI("i32", a, b, Overflow.NONE)  # CHECK-NEXT: arith.addi %[[A]], %[[B]] :
        # CHECK-NEXT: arith.subi %[[A]], %[[B]] overflow<nsw>
        k.SubI("i32", a, b, Overflow.NSW)
        k.MulI("i32", a, b, Overflow.NUW)  # CHECK-NEXT: arith.muli {{.*}} overflow<nuw>
        # CHECK-NEXT: arith.shli {{.*}} overflow<nsw, nuw>
        k.ShLI("i32", a, b, Overflow.NW)
        # CHECK-NEXT: %[[ZERO:.*]] = arith.constant 0 : i32
        k.NegI("i32", a, Overflow.NONE)  # CHECK-NEXT: arith.subi %[[ZERO]], %[[A]] :
        # CHECK-NEXT: %{{.*}}, %[[HIGH:.*]] = arith.mului_extended %[[A]], %[[B]]
        k.AbsI("i32", k.MulhiI("i32", a, b))  # CHECK-NEXT: math.absi %[[HIGH]]
        k.AndI("i32", a, b)  # CHECK-NEXT: arith.andi
        k.OrI("i32", a, b)  # CHECK-NEXT: arith.ori
        k.XOrI("i32", a, b)  # CHECK-NEXT: arith.xori
        k.Select("i32", c, a, b)  # CHECK-NEXT: arith.select %[[C]], %[[A]], %[[B]]
        k.DivI("i32", a, b, SIGNED, Round.ZERO)  # CHECK-NEXT: arith.divsi
        k.DivI("i32", a, b, SIGNED, Round.NEGATIVE_INF)  # CHECK-NEXT: arith.floordivsi
        k.DivI("i32", a, b, SIGNED, Round.POSITIVE_INF)  # CHECK-NEXT: arith.ceildivsi
        k.DivI("i32", a, b, UNSIGNED, Round.ZERO)  # CHECK-NEXT: arith.divui
        k.DivI("i32", a, b, UNSIGNED, Round.NEGATIVE_INF)  # CHECK-NEXT: arith.divui
        k.DivI("i32", a, b, UNSIGNED, Round.POSITIVE_INF)  # CHECK-NEXT: arith.ceildivui
        k.RemI("i32", a, b, SIGNED)  # CHECK-NEXT: arith.remsi
        k.RemI("i32", a, b, UNSIGNED)  # CHECK-NEXT: arith.remui
        k.MaxI("i32", a, b, SIGNED)  # CHECK-NEXT: arith.maxsi
        k.MaxI("i32", a, b, UNSIGNED)  # CHECK-NEXT: arith.maxui
        k.MinI("i32", a, b, SIGNED)  # CHECK-NEXT: arith.minsi
        k.MinI("i32", a, b, UNSIGNED)  # CHECK-NEXT: arith.minui
        k.ShRI("i32", a, b, SIGNED)  # CHECK-NEXT: arith.shrsi
        k.ShRI("i32", a, b, UNSIGNED)  # CHECK-NEXT: arith.shrui
        if module.minor >= 2:
            k.NegI("i32", a, Overflow.NSW)  # SINCE2: arith.subi {{.*}} overflow<nsw>


# CHECK-LABEL: @comparisons(
def comparisons(module):
    with module.kernel("comparisons", "i32", "f32") as (k, n, x):
        for predicate in bc.ComparisonPredicate:
            k.CmpI("i1", n, n, predicate, SIGNED)
            k.CmpI("i1", n, n, predicate, UNSIGNED)
            k.CmpF("i1", x, x, predicate, bc.ComparisonOrdering.ORDERED)
            k.CmpF("i1", x, x, predicate, bc.ComparisonOrdering.UNORDERED)
        # CHECK-NEXT: cmpi eq,
        # CHECK-NEXT: cmpi eq,
        # CHECK-NEXT: cmpf oeq,
        # CHECK-NEXT: cmpf ueq,
        # CHECK-NEXT: cmpi ne,
        # CHECK-NEXT: cmpi ne,
        # CHECK-NEXT: cmpf one,
        # CHECK-NEXT: cmpf une,
        # CHECK-NEXT: cmpi slt,
        # CHECK-NEXT: cmpi ult,
        # CHECK-NEXT: cmpf olt,
        # CHECK-NEXT: cmpf ult,
        # CHECK-NEXT: cmpi sle,
        # CHECK-NEXT: cmpi ule,
        # CHECK-NEXT: cmpf ole,
        # CHECK-NEXT: cmpf ule,
        # CHECK-NEXT: cmpi sgt,
        # CHECK-NEXT: cmpi ugt,
        # CHECK-NEXT: cmpf ogt,
        # CHECK-NEXT: cmpf ugt,
        # CHECK-NEXT: cmpi sge,
        # CHECK-NEXT: cmpi uge,
        # CHECK-NEXT: cmpf oge,
        # CHECK-NEXT: cmpf uge,


# CHECK-LABEL: @casts(
def casts(module):
    nearest, truncate = Round.NEAREST_EVEN, Round.NEAREST_INT_TO_ZERO
    with module.kernel("casts", "i32", "f32", "f16", "*f32") as (
        k,
        n,
        x,
        half,
        pointer,
    ):
        k.ExtI("i64", n, SIGNED)  # CHECK-NEXT: arith.extsi
        k.ExtI("i64", n, UNSIGNED)  # CHECK-NEXT: arith.extui
        k.TruncI("i8", n, Overflow.NSW)  # CHECK-NEXT: arith.trunci {{.*}} overflow<nsw>
        k.Bitcast("i32", x)  # CHECK-NEXT: arith.bitcast
        k.Bitcast("tf32", n)  # CHECK-NEXT: tile.bitcast
        k.FToF("f32", half, nearest)  # CHECK-NEXT: arith.extf
        k.FToF("f16", x, nearest)  # CHECK-NEXT: arith.truncf %{{[^ ]*}} :
        k.FToF("bf16", half, nearest)  # CHECK-NEXT: tile.ftof {{.*}} f16 -> bf16
        k.FToF("tf32", x, nearest)  # CHECK-NEXT: tile.ftof {{.*}} f32 -> tf32
        # CHECK-NEXT: tile.ftof {{.*}} f32 -> f8E4M3FN
        byte = k.FToF("f8E4M3FN", x, nearest)
        k.FToF("f32", byte, nearest)  # CHECK-NEXT: tile.ftof {{.*}} f8E4M3FN -> f32
        k.FToI("i32", x, SIGNED, truncate, False)  # CHECK-NEXT: arith.fptosi
        k.FToI("i32", x, UNSIGNED, truncate, False)  # CHECK-NEXT: arith.fptoui
        # CHECK-NEXT: tile.ftoi {{.*}} signed :
        k.FToI("i32", byte, SIGNED, truncate, False)
        k.IToF("f32", n, UNSIGNED, nearest)  # CHECK-NEXT: arith.uitofp
        # CHECK-NEXT: tile.itof {{.*}} unsigned :
        k.IToF("f8E5M2", n, UNSIGNED, nearest)
        # Upstream would merge a truncf with the cast before it.
        rounded = k.IToF("f32", n, SIGNED, nearest)  # CHECK-NEXT: arith.sitofp
        k.FToF("bf16", rounded, nearest)  # CHECK-NEXT: tile.ftof
        address = k.PtrToInt("i64", pointer)  # CHECK-NEXT: tile.ptr_to_int
        k.IntToPtr("*i8", address)  # CHECK-NEXT: tile.int_to_ptr
        # CHECK-NEXT: tile.ptr_to_ptr {{.*}} -> !tile.ptr<f16>
        k.PtrToPtr("*f16", pointer)
        if module.minor >= 4:
            k.FToF("f16", x, Round.ZERO)  # SINCE4-NEXT: tile.ftof {{.*}}zero>
            # SINCE4-NEXT: tile.ftoi {{.*}} saturating
            k.FToI("i8", x, SIGNED, truncate, True)


# CHECK-LABEL: @constants(
def constants(module):
    with module.kernel("constants") as (k,):
        k.Constant("i1", b"\xff")  # CHECK-NEXT: constant true
        k.Constant("4xi1", b"\x00")  # CHECK-NEXT: dense<false>
        k.Constant("16xi1", b"\xff")  # CHECK-NEXT: dense<true> : tensor<16xi1>
        k.Constant("4xi1", b"\x0d")  # CHECK-NEXT: dense<[true, false, true, true]>
        k.Constant("16xi1", b"\x00\x80")  # CHECK-NEXT: dense<[{{(false, ){15}true}}]>
        k.Constant("i64", b"\xfe" + b"\xff" * 7)  # CHECK-NEXT: constant -2 : i64
        # CHECK-NEXT{LITERAL}: dense<[[1, 2], [3, -1]]>
        k.Constant("2x2xi8", b"\1\2\3\xff")
        k.Constant("4096x4096xbf16", b"\xc0\x3f")  # CHECK-NEXT: dense<1.500000e+00>
        k.Constant("tf32", b"\x00\xfe\x01")  # CHECK-NEXT: constant 1.500000e+00 : tf32
        # CHECK-NEXT: dense<[1.500000e+00, -2.000000e+00]> : tensor<2xtf32>
        k.Constant("2xtf32", b"\x00\xfe\x01\x00\x00\x06")
        if module.minor >= 2:
            # SINCE2-NEXT: constant 2.000000e+00 : f8E8M0FNU
            k.Constant("f8E8M0FNU", b"\x80")
        if module.minor >= 3:
            # SINCE3-NEXT: [5.000000e-01, -6.000000e+00]
            k.Constant("2xf4E2M1FN", b"\x01\x0f")
            k.Constant("2xi4", b"\xfd")  # SINCE3-NEXT: dense<-3> : tensor<2xi4>


write_to_stdout(floats, integers, comparisons, casts, constants)

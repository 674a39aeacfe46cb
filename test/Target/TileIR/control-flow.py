# RUN: %python %s 13.1 | %import | FileCheck %s
# RUN: %python %s 13.2 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2
# RUN: %python %s 13.3 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2
# RUN: %python %s 13.4 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2
# RUN: %python %s 13.5 | %import | FileCheck %s --check-prefixes=CHECK,SINCE2

from tileir_writer import write_to_stdout


def if_then(k, condition, then):
    op = k.If([], condition)
    with k.block(op):
        then()
    with k.block(op):
        k.Yield([])
    op.done()


# CHECK-LABEL: @counted(
# CHECK-SAME: %[[N:.*]]: i32)
# CHECK-NEXT: scf.for %[[I:.*]] = %[[N]] to %[[N]] step %[[N]] iter_args(%[[X:.*]] = %[[N]])
# CHECK-NEXT:   %[[NEXT:.*]] = arith.xori %[[I]], %[[X]]
# CHECK-NEXT:   scf.yield %[[NEXT]]
# SINCE2:     scf.for unsigned
def counted(module):
    with module.kernel("counted", "i32") as (k, n):
        for unsigned in False, module.minor >= 2:
            loop = k.For(["i32"], n, n, n, [n], unsigned)
            with k.block(loop, "i32", "i32") as (i, x):
                k.Continue([k.XOrI("i32", i, x)])
            loop.done()


# What follows an early exit moves into the other branch.
# CHECK-LABEL: @early_return(
# CHECK-NEXT: scf.if %{{.*}} {
# CHECK-NEXT: } else {
# CHECK-NEXT:   tile.assert
# CHECK-NEXT: }
# CHECK-NEXT: tile.return
def early_return(module):
    with module.kernel("early_return", "i1") as (k, condition):
        if_then(k, condition, lambda: k.Return([]))
        k.Assert(condition, "after")


# CHECK-LABEL: @until_break(
# CHECK:      %[[RESULT:.*]] = scf.while (%[[X:.*]] = %{{.*}}) : (i32) -> i32 {
# CHECK-NEXT:   %[[FALSE:.*]] = arith.constant false
# CHECK-NEXT:   %[[STATE:.*]]:2 = scf.if
# CHECK-NEXT:     scf.yield %[[FALSE]], %[[X]]
# CHECK-NEXT:   } else {
# CHECK-NEXT:     %[[NEXT:.*]] = math.absi %[[X]]
# CHECK-NEXT:     %[[TRUE:.*]] = arith.constant true
# CHECK-NEXT:     scf.yield %[[TRUE]], %[[NEXT]]
# CHECK-NEXT:   }
# CHECK-NEXT:   scf.condition(%[[STATE]]#0) %[[STATE]]#1
# CHECK:      math.absi %[[RESULT]]
def until_break(module):
    with module.kernel("until_break", "i1", "i32") as (k, condition, n):
        loop = k.Loop(["i32"], [n])
        with k.block(loop, "i32") as (x,):
            if_then(k, condition, lambda: k.Break([x]))
            k.Continue([k.AbsI("i32", x)])
        k.AbsI("i32", *loop.done())


# A loop may give values of other types than it carries.
# CHECK-LABEL: @other_results(
# CHECK: scf.while {{.*}} : (i32) -> (i32, !tile.ptr<f32>, !tile.token)
def other_results(module):
    with module.kernel("other_results", "i32", "*f32") as (k, n, pointer):
        loop = k.Loop(["*f32", "token"], [n])
        with k.block(loop, "i32"):
            k.Break([pointer, k.MakeToken("token")])
        loop.done()


# CHECK-LABEL: @absent_else(
# CHECK-NEXT: scf.if
# CHECK-NEXT:   tile.assert
# CHECK-NEXT: }{{$}}
def absent_else(module):
    with module.kernel("absent_else", "i1") as (k, condition):
        with k.block(k.If([], condition)):
            k.Assert(condition, "then")
            k.Yield([])
        k.code.buf.append(0)


write_to_stdout(counted, early_return, until_break, other_results, absent_else)

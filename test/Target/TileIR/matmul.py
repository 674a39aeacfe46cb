# RUN: %python %s 13.1 | %import | FileCheck %s
# RUN: %python %s 13.2 | %import | FileCheck %s
# RUN: %python %s 13.3 | %import | FileCheck %s
# RUN: %python %s 13.4 | %import | FileCheck %s
# RUN: %python %s 13.5 | %import | FileCheck %s
# RUN: %python %s 13.6 | %import | FileCheck %s
#
# An f32 matmul that stores inside its loop, under each combination of hints.
# RUN: %python %s 13.5 both | %import | FileCheck %s --check-prefix=BOTH
# RUN: %python %s 13.2 both | %import | FileCheck %s --check-prefix=BOTH
# RUN: %python %s 13.5 latency | %import | FileCheck %s --check-prefix=LATENCY
# RUN: %python %s 13.5 allow_tma | %import | FileCheck %s --check-prefix=TMA
# RUN: %python %s 13.5 | %import | FileCheck %s --check-prefix=NONE
# RUN: %python %s 13.6 | %import --mlir-print-debuginfo --mlir-print-local-scope \
# RUN:   | FileCheck %s --check-prefix=LOC

import sys

import cuda.tile as ct
from cutile_export import array, export_to_stdout

LATENCY = 5 if {"both", "latency"} & set(sys.argv) else None
ALLOW_TMA = False if {"both", "allow_tma"} & set(sys.argv) else None


def multiply(lhs, rhs, acc):
    # LOC: tile.mmaf {{.*}} loc(callsite("{{.*}}matmul.py":[[@LINE+1]]:11 at "{{.*}}matmul.py":
    return ct.mma(lhs, rhs, acc)


@ct.kernel
def matmul(a, b, c):
    row, col = ct.bid(0), ct.bid(1)
    acc = ct.zeros((32, 16), ct.float32)
    for k in range(ct.num_tiles(a, 1, (32, 64))):
        lhs = ct.load(a, (row, k), (32, 64), latency=LATENCY, allow_tma=ALLOW_TMA)
        rhs = ct.load(b, (k, col), (64, 16), latency=LATENCY, allow_tma=ALLOW_TMA)
        acc = multiply(lhs, rhs, acc)
        # LOC: tile.store_view_tko {{.*}} loc("{{.*}}matmul.py":[[@LINE+1]]:8)
        ct.store(c, (row, col), acc, latency=LATENCY, allow_tma=ALLOW_TMA)


export_to_stdout(matmul, *[array(ct.float32, 2)] * 3)

# CHECK-LABEL: tile.entry @matmul(
# CHECK-SAME:    %[[A:[^:]*]]: !tile.ptr<f32>, %{{[^:]*}}: i32, %{{[^:]*}}: i32,
# CHECK:       %[[BASE:.*]] = tile.assume div_by<16>, %[[A]] : !tile.ptr<f32>
# CHECK:       %[[ZEROS:.*]] = arith.constant dense<0.0{{.*}}> : tensor<32x16xf32>
# CHECK:       tile.make_tensor_view %[[BASE]] {{.*}}<?x?xf32, strides=[?, 1]>
# CHECK:       scf.for %[[K:.*]] = {{.*}} iter_args(%[[ACC:[^ ]*]] = %[[ZEROS]],
# CHECK-SAME:      %[[TOKEN:[^ ]*]] = %{{.*}}) -> (tensor<32x16xf32>, !tile.token)
# CHECK-NOT:     scf.if
# CHECK:         %[[LHS:.*]], %{{.*}} = tile.load_view_tko weak {{.*}}, %[[K]]] {{.*}}<32x64xf32>
# CHECK:         %[[RHS:.*]], %{{.*}} = tile.load_view_tko weak {{.*}}[%[[K]], {{.*}}<64x16xf32>
# CHECK:         %[[SUM:.*]] = tile.mmaf %[[LHS]], %[[RHS]], %[[ACC]] : tensor<32x64xf32>,
# CHECK:         %[[STORED:.*]] = tile.store_view_tko weak %[[SUM]],
# CHECK-NEXT:    scf.yield %[[SUM]], %[[STORED]] :
# CHECK-NEXT:  }
# CHECK-NEXT:  tile.return

# BOTH-COUNT-2: tile.load_view_tko {{.*}} optimization_hints = {allow_tma = false, latency = 5
# BOTH:         tile.store_view_tko {{.*}} optimization_hints = {allow_tma = false, latency = 5

# LATENCY-COUNT-2: tile.load_view_tko {{.*}} optimization_hints = {latency = 5{{[^,]*}}}
# LATENCY:         tile.store_view_tko {{.*}} optimization_hints = {latency = 5{{[^,]*}}}

# TMA-COUNT-2: tile.load_view_tko {{.*}} optimization_hints = {allow_tma = false}
# TMA:         tile.store_view_tko {{.*}} optimization_hints = {allow_tma = false}

# NONE-NOT: optimization_hints
# NONE:     tile.return

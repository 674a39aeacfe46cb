// RUN: tile-opt %s --tile-gpu-merge-reductions | FileCheck %s
// RUN: tile-opt %s --tile-gpu-merge-reductions --mlir-disable-threading --remarks-filter-missed='tile-.*' -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MISSED --implicit-check-not='[Missed]'

!rows = tensor<2x1024xf32>
!sums = tensor<2xf32>

// CHECK-LABEL: @independent
// CHECK-SAME: (%[[SCALAR:[^:]*]]:
// CHECK: %[[X:.*]] = tile.broadcast
// CHECK-NEXT: %[[SQUARES:.*]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: %[[BOTH:.*]]:2 = tile.reduce %[[X]], %[[SQUARES]] dim = 1
// CHECK-NEXT: ^bb0(%[[A:.*]]: f32, %[[B:.*]]: f32, %[[C:.*]]: f32, %[[D:.*]]: f32)
// CHECK-NEXT: arith.addf %[[A]], %[[B]]
// CHECK-NEXT: arith.maximumf %[[C]], %[[D]]
// CHECK: arith.subf %[[BOTH]]#0, %[[BOTH]]#1
// EXAMPLE: --tile-gpu-merge-reductions
tile.entry @independent(%scalar: f32) {
  %x = tile.broadcast %scalar : f32 -> !rows
  %sum = tile.reduce %x dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  %squares = arith.mulf %x, %x : !rows
  %top = tile.reduce %squares dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.maximumf %a, %b : f32
    tile.yield %0 : f32
  }
  %difference = arith.subf %sum, %top : !sums
  tile.return
}

// The second needs the first, the third has another axis, and the fourth does not commute.
// CHECK-LABEL: @near_misses
// CHECK-COUNT-4: {{%[a-z0-9_]+}} = tile.reduce
tile.entry @near_misses(%scalar: f32) {
  %x = tile.broadcast %scalar : f32 -> !rows
  %sum = tile.reduce %x dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  %column = tile.reshape %sum : !sums -> tensor<2x1xf32>
  %spread = tile.broadcast %column : tensor<2x1xf32> -> !rows
  %again = tile.reduce %spread dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  %down = tile.reduce %x dim = 0 identities = [0.0 : f32] : !rows -> tensor<1024xf32> {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}a combiner is not known to commute
  %last = tile.reduce %x dim = 0 identities = [0.0 : f32] : !rows -> tensor<1024xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  tile.return
}

// CHECK-LABEL: @load_between
// CHECK-COUNT-2: {{%[a-z0-9_]+}} = tile.reduce
tile.entry @load_between(%scalar: f32, %p: !tile.ptr<f32>) {
  %x = tile.broadcast %scalar : f32 -> !rows
  %first = tile.reduce %x dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  %loaded, %t = tile.load_ptr_tko weak %p : !tile.ptr<f32>
  %y = tile.broadcast %loaded : f32 -> !rows
  // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}it needs the tile.load_ptr_tko between them
  %second = tile.reduce %y dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  tile.return
}

// CHECK-LABEL: @beside_an_mma
// CHECK-COUNT-2: {{%[a-z0-9_]+}} = tile.reduce
tile.entry @beside_an_mma(%scalar: f32) {
  %square = tile.broadcast %scalar : f32 -> tensor<2x2xf32>
  %x = tile.broadcast %scalar : f32 -> !rows
  %y = tile.mmaf %square, %x, %x : tensor<2x2xf32>, !rows, !rows
  %first = tile.reduce %x dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}the kernel has MMAs
  %second = tile.reduce %y dim = 1 identities = [0.0 : f32] : !rows -> !sums {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tile.yield %0 : f32
  }
  tile.return
}

// RUN: tile-opt %s --tile-gpu-fuse-accumulators | FileCheck %s
// RUN: tile-opt %s --tile-gpu-fuse-accumulators --remarks-filter-missed='tile-.*' -o /dev/null 2> %t
// RUN: FileCheck %s --check-prefix=MISSED < %t
// RUN: grep Missed %t | count 4

!half = tensor<16x16xf16>
!byte = tensor<16x16xf8E4M3FN>
!sum = tensor<16x16xf32>

// CHECK-LABEL: @carried
tile.entry @carried(%x: f16, %y: f8E4M3FN, %n: i32) {
  %a = tile.broadcast %x : f16 -> !half
  %b = tile.broadcast %y : f8E4M3FN -> !byte
  // CHECK: %[[ZEROS:.*]] = arith.constant dense<0.0
  %zeros = arith.constant dense<0.0> : !sum
  %decay = arith.constant dense<0.5> : !sum
  // CHECK: iter_args(%[[PLAIN:[^ ]*]] = {{[^,]*}}, %[[SCALED:[^ ]*]] =
  %0:4 = scf.for %i = %n to %n step %n
      iter_args(%plain = %zeros, %scaled = %zeros, %narrow = %zeros, %rounded = %zeros) -> (!sum, !sum, !sum, !sum) : i32 {
    // CHECK-NEXT: tile.mmaf %{{.*}}, %{{.*}}, %[[PLAIN]] :
    %1 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
    %2 = arith.addf %1, %plain : !sum
    // CHECK-NEXT: %[[DECAYED:.*]] = arith.mulf %[[SCALED]]
    // CHECK-NEXT: tile.mmaf %{{.*}}, %{{.*}}, %[[DECAYED]] :
    %3 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
    %4 = math.fma %scaled, %decay, %3 : !sum
    // The tensor cores keep fewer bits of a sum of fp8.
    // CHECK-NEXT: tile.mmaf %{{.*}}, %{{.*}}, %[[ZEROS]] fast_acc
    // CHECK-NEXT: arith.addf
    // MISSED-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}only f16 and bf16
    %5 = tile.mmaf %b, %b, %zeros fast_acc : !byte, !byte, !sum
    %6 = arith.addf %5, %narrow : !sum
    // CHECK-NEXT: tile.mmaf %{{.*}}, %{{.*}}, %[[ZEROS]] :
    // CHECK-NEXT: tile.addf
    // MISSED-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}its own rounding
    %7 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
    %8 = tile.addf %7, %rounded rounding<zero> : !sum
    scf.yield %2, %4, %6, %8 : !sum, !sum, !sum, !sum
  }
  tile.return
}

// CHECK-LABEL: @straight
// EXAMPLE: --tile-gpu-fuse-accumulators
tile.entry @straight(%x: f16, %y: f32) {
  %a = tile.broadcast %x : f16 -> !half
  %bias = tile.broadcast %y : f32 -> !sum
  %zeros = arith.constant dense<0.0> : !sum
  // CHECK: %[[FIRST:.*]] = tile.mmaf
  // CHECK-NEXT: tile.mmaf %{{.*}}, %{{.*}}, %[[FIRST]] :
  %0 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
  %1 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
  %2 = arith.addf %0, %1 : !sum
  // CHECK-NEXT: tile.mmaf
  // CHECK-NEXT: arith.addf
  %3 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
  %4 = arith.addf %3, %bias : !sum
  tile.return
}

// CHECK-LABEL: @apart
// CHECK-COUNT-2: arith.addf
tile.entry @apart(%x: f16, %n: i32) {
  %a = tile.broadcast %x : f16 -> !half
  %zeros = arith.constant dense<0.0> : !sum
  // MISSED-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}the sum is in an inner loop or branch
  %outer = tile.mmaf %a, %a, %zeros : !half, !half, !sum
  %0:3 = scf.for %i = %n to %n step %n iter_args(%s = %zeros, %t = %zeros, %last = %zeros) -> (!sum, !sum, !sum) : i32 {
    %1 = arith.addf %outer, %s : !sum
    // MISSED-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}its result has another use
    %2 = tile.mmaf %a, %a, %zeros : !half, !half, !sum
    %3 = arith.addf %2, %t : !sum
    scf.yield %1, %3, %2 : !sum, !sum, !sum
  }
  tile.return
}

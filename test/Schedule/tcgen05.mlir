// RUN: tile-translate %s --arch=sm_100 --pipeline-options=tcgen05=true --tile-to-ptx --remarks -o %t 2> %t.remarks
// RUN: FileCheck %s < %t.remarks
// RUN: tile-translate %s --arch=sm_100 --tile-to-ptx | FileCheck %s --check-prefix=DEFAULT
// RUN: not tile-translate %s --arch=sm_120 --pipeline-options=tcgen05=true --tile-to-ptx 2>&1 | FileCheck %s --check-prefix=LACKS
// DEFAULT-NOT: tcgen05.mma

!tile = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// LACKS: tcgen05.mlir:[[@LINE+2]]:1: error: tcgen05=true needs sm_100, sm_103 or sm_110, but the target is sm_120a
// CHECK-DAG: uses mma_sync: tcgen05 needs at least 64 rows and 16 columns
tile.entry @small() {
  %a = arith.constant dense<1.0> : tensor<32x32xf16>
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %0 = tile.mmaf %a, %a, %zeros : tensor<32x32xf16>, tensor<32x32xf16>, tensor<32x32xf32>
  tile.print_tko "%f"(%0 : tensor<32x32xf32>)
  tile.return
}

// CHECK-DAG: uses mma_sync: the warp that would issue tcgen05 cannot tell how often it runs
tile.entry @counted_by_an_atomic(%counter: !tile.ptr<i32>) {
  %a = arith.constant dense<1.0> : !tile
  %zeros = arith.constant dense<0.0> : !sum
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %steps, %t = tile.atomic_rmw_tko relaxed device add %counter, %c1 : !tile.ptr<i32>
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %next = tile.mmaf %a, %a, %acc : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%0 : !sum)
  tile.return
}

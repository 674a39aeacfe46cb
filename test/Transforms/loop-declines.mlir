// Each decline leaves one remark, and a loop that the passes do not concern leaves none.
// RUN: tile-opt %s --tile-hoist --tile-split-loops --remarks-filter-missed='tile-.*' -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='[Missed]'

!half = tensor<64x64xf16>
!lanes = tensor<64xi32>
!matrix = !tile.tensor_view<?x?xf16, strides=[?, 1]>
!tiles = !tile.partition_view<64x64, !matrix, padding=zero>

tile.entry @conditional_load(%p: !tile.ptr<i32>, %n: i32, %step: i32) {
  scf.for %i = %step to %n step %step : i32 {
    %odd = arith.trunci %i : i32 to i1
    scf.if %odd {
      // CHECK: mlir:[[@LINE+1]]:{{.*}}[Missed] Conditional {{.*}}it runs only under a condition
      %same, %t0 = tile.load_ptr_tko weak %p : !tile.ptr<i32>
      %q = tile.offset %p, %i : !tile.ptr<i32>, i32
      %other, %t1 = tile.load_ptr_tko weak %q : !tile.ptr<i32>
    }
  }
  tile.return
}

tile.entry @fed_by_tma(%base: !tile.ptr<f16>, %side: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !half
  %p = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %size = tile.assume div_by<8>, %side : i32
  %matrix = tile.make_tensor_view %p shape(%size, %size : i32, i32) strides(%size : i32) : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %r = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %zeros) -> !half : i32 {
    // CHECK: mlir:[[@LINE+1]]:{{.*}}[Missed] NotSplit {{.*}}fed by TMA
    %a, %t0 = tile.load_view_tko weak %tiles[%c0, %j] : !tiles[i32, i32] -> !half
    %b, %t1 = tile.load_view_tko weak %tiles[%j, %c0] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %a, %b, %acc : !half, !half, !half
    scf.yield %next : !half
  }
  tile.return
}

tile.entry @view_beside_a_loop(%p: !tile.ptr<f16>, %size: i32, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %matrix = tile.make_tensor_view %p shape(%size, %size : i32, i32) strides(%size : i32) : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  scf.for %i = %c0 to %n step %c1 : i32 {
    // CHECK: mlir:[[@LINE+1]]:{{.*}}[Missed] NotSplit {{.*}}the loop holds another loop
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !half
    %r = scf.for %j = %c0 to %n step %c1 iter_args(%x = %a) -> !half : i32 {
      %next = arith.mulf %x, %x : !half
      scf.yield %next : !half
    }
  }
  tile.return
}

func.func @mask_beside_mmas(%a: !half, %n: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zeros = arith.constant dense<0> : !lanes
  %iota = tile.iota : !lanes
  %limit = tile.broadcast %n : i32 -> !lanes
  // CHECK: mlir:[[@LINE+1]]:{{.*}}[Missed] NotSplit {{.*}}a copy of its inner loop of MMAs
  scf.for %i = %c0 to %n step %c1 : i32 {
    %start = tile.broadcast %i : i32 -> !lanes
    %index = arith.addi %start, %iota : !lanes
    %inside = arith.cmpi slt, %index, %limit : !lanes
    %masked = arith.select %inside, %index, %zeros : tensor<64xi1>, !lanes
    %r = scf.for %j = %c0 to %i step %c1 iter_args(%acc = %a) -> !half : i32 {
      %next = tile.mmaf %a, %a, %acc : !half, !half, !half
      scf.yield %next : !half
    }
  }
  return
}

tile.entry @window(%p: !tile.ptr<i32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %lanes = tile.iota : !lanes
  %ps = tile.broadcast %p : !tile.ptr<i32> -> tensor<64x!tile.ptr<i32>>
  // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}the loop is too short to gain
  scf.for %i = %zero to %three step %one : i32 {
    %inside = arith.cmpi slt, %i, %n : i32
    %mask = tile.broadcast %inside : i1 -> tensor<64xi1>
    %t = tile.store_ptr_tko weak %ps, %lanes mask = %mask : tensor<64x!tile.ptr<i32>>
  }
  tile.return
}

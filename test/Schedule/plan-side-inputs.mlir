// A load beside a loop's MMAs runs ahead too, if TMA can do it.
// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule='warps=4 stages=3' --tile-gpu-plan | FileCheck %s
// RUN: tile-opt %s --tile-set-target=arch=sm_80 --tile-gpu-schedule='warps=4 stages=3' --tile-gpu-plan \
// RUN:   | FileCheck %s --check-prefix=NO-TMA --implicit-check-not='{{stream.*xf32}}'
// NO-TMA-COUNT-3: engine = cp_async

!matrix = !tile.tensor_view<4096x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!side = !tile.tensor_view<4096x64xf32, strides=[64, 1]>
!scales = !tile.partition_view<64x64, !side>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// The scales get a ring.
// CHECK-LABEL: @aligned
// CHECK: scf.for
// CHECK: engine = tma{{.*}} -> tensor<64x64xf32>
tile.entry @aligned(%halves: !tile.ptr<f16>, %floats: !tile.ptr<f32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %p = tile.assume div_by<16>, %halves : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %p : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q = tile.assume div_by<16>, %floats : !tile.ptr<f32>
  %side = tile.make_tensor_view %q : !side
  %scales = tile.make_partition_view %side : !scales
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %x, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %scale, %t1 = tile.load_view_tko weak %scales[%i, %zero] : !scales[i32, i32] -> !sum
    %scaled = arith.mulf %acc, %scale : !sum
    %next = tile.mmaf %x, %x, %scaled : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// cp.async could copy them, but would take more warps.
// CHECK-LABEL: @unaligned
// CHECK: scf.for
// CHECK: engine = tma{{.*}} -> tensor<64x64xf16>
// CHECK-NOT: tile_gpu.stream
tile.entry @unaligned(%halves: !tile.ptr<f16>, %floats: !tile.ptr<f32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %p = tile.assume div_by<16>, %halves : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %p : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q = tile.assume div_by<4>, %floats : !tile.ptr<f32>
  %side = tile.make_tensor_view %q : !side
  %scales = tile.make_partition_view %side : !scales
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %x, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %scale, %t1 = tile.load_view_tko weak %scales[%i, %zero] : !scales[i32, i32] -> !sum
    %scaled = arith.mulf %acc, %scale : !sum
    %next = tile.mmaf %x, %x, %scaled : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// An array that is read only at times may be null.
// CHECK-LABEL: @in_a_branch
// CHECK: scf.for
// CHECK: engine = tma{{.*}} -> tensor<64x64xf16>
// CHECK-NOT: tile_gpu.stream
tile.entry @in_a_branch(%halves: !tile.ptr<f16>, %floats: !tile.ptr<f32>, %n: i32, %flag: i1) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %p = tile.assume div_by<16>, %halves : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %p : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q = tile.assume div_by<16>, %floats : !tile.ptr<f32>
  %side = tile.make_tensor_view %q : !side
  %scales = tile.make_partition_view %side : !scales
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %x, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %scale = scf.if %flag -> !sum {
      %given, %t1 = tile.load_view_tko weak %scales[%i, %zero] : !scales[i32, i32] -> !sum
      scf.yield %given : !sum
    } else {
      scf.yield %acc : !sum
    }
    %scaled = arith.mulf %acc, %scale : !sum
    %next = tile.mmaf %x, %x, %scaled : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

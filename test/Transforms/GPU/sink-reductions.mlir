// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --tile-gpu-lower-views \
// RUN:   --tile-gpu-assign-layouts --tile-gpu-sink-reductions | FileCheck %s

!f32_tiles = !tile.partition_view<1024, <65536xf32, strides=[1]>>
!f16_tiles = !tile.partition_view<1024, <65536xf16, strides=[1]>>

// The loop carries one number for each thread, and the start is added once.
// CHECK-LABEL: @running_sum
// CHECK-DAG: %[[START:.*]] = arith.constant 1.0
// CHECK-DAG: %[[NOTHING:.*]] = arith.constant dense<-0.0
// CHECK: %[[SUMS:.*]] = scf.for {{.*}} = %[[NOTHING]]) -> (tensor<128xf32
// CHECK: scf.yield
// CHECK: %[[ALL:.*]] = tile.reduce %[[SUMS]]
// CHECK: arith.addf %[[START]], %[[ALL]]
// EXAMPLE: --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-assign-layouts --tile-gpu-sink-reductions
// EXAMPLE-SHOW: scf|reduce|addf.*(tensor|cst)
tile.entry @running_sum(%base: !tile.ptr<f32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %start = arith.constant 1.0 : f32
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f32>
  %array = tile.make_tensor_view %aligned : !tile.tensor_view<65536xf32, strides=[1]>
  %tiles = tile.make_partition_view %array : !f32_tiles
  %total = scf.for %i = %zero to %n step %n iter_args(%sum = %start) -> f32 : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i] : !f32_tiles[i32] -> tensor<1024xf32>
    %part = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<1024xf32> -> f32 {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tile.yield %c : f32
    }
    %next = arith.addf %sum, %part : f32
    scf.yield %next : f32
  }
  tile.print_tko "%f"(%total : f32)
  tile.return
}

// CHECK-LABEL: @read_on_the_way
// CHECK: scf.for {{.*}} -> (f32)
tile.entry @read_on_the_way(%base: !tile.ptr<f32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %start = arith.constant 1.0 : f32
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f32>
  %array = tile.make_tensor_view %aligned : !tile.tensor_view<65536xf32, strides=[1]>
  %tiles = tile.make_partition_view %array : !f32_tiles
  %total = scf.for %i = %zero to %n step %n iter_args(%sum = %start) -> f32 : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i] : !f32_tiles[i32] -> tensor<1024xf32>
    %part = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<1024xf32> -> f32 {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tile.yield %c : f32
    }
    %next = arith.addf %sum, %part : f32
    tile.print_tko "%f"(%next : f32)
    scf.yield %next : f32
  }
  tile.print_tko "%f"(%total : f32)
  tile.return
}

// CHECK-LABEL: @sum_of_maxima
// CHECK: scf.for {{.*}} -> (f32)
tile.entry @sum_of_maxima(%base: !tile.ptr<f32>, %n: i32) {
  %zero = arith.constant 0 : i32
  %start = arith.constant 1.0 : f32
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f32>
  %array = tile.make_tensor_view %aligned : !tile.tensor_view<65536xf32, strides=[1]>
  %tiles = tile.make_partition_view %array : !f32_tiles
  %total = scf.for %i = %zero to %n step %n iter_args(%sum = %start) -> f32 : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i] : !f32_tiles[i32] -> tensor<1024xf32>
    %part = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<1024xf32> -> f32 {
    ^bb0(%a: f32, %b: f32):
      %c = arith.maxnumf %a, %b : f32
      tile.yield %c : f32
    }
    %next = arith.addf %sum, %part : f32
    scf.yield %next : f32
  }
  tile.print_tko "%f"(%total : f32)
  tile.return
}

// CHECK-LABEL: @halves
// CHECK: scf.for {{.*}} -> (f16)
tile.entry @halves(%base: !tile.ptr<f16>, %n: i32) {
  %zero = arith.constant 0 : i32
  %start = arith.constant 1.0 : f16
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f16>
  %array = tile.make_tensor_view %aligned : !tile.tensor_view<65536xf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !f16_tiles
  %total = scf.for %i = %zero to %n step %n iter_args(%sum = %start) -> f16 : i32 {
    %x, %t = tile.load_view_tko weak %tiles[%i] : !f16_tiles[i32] -> tensor<1024xf16>
    %part = tile.reduce %x dim = 0 identities = [0.0 : f16] : tensor<1024xf16> -> f16 {
    ^bb0(%a: f16, %b: f16):
      %c = arith.addf %a, %b : f16
      tile.yield %c : f16
    }
    %next = arith.addf %sum, %part : f16
    scf.yield %next : f16
  }
  tile.print_tko "%f"(%total : f16)
  tile.return
}

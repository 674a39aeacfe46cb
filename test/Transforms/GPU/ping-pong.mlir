// DEFINE: %{warps} = 8
// DEFINE: %{allowed} = true
// DEFINE: %{ping-pong} = sed 's/warps = 8/warps = %{warps}/; s/ping_pong = true/ping_pong = %{allowed}/' %s \
// DEFINE:   | tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma \
// DEFINE:     --tile-gpu-assign-layouts --tile-gpu-pipeline --tile-gpu-allocate-shared --tile-gpu-insert-barriers \
// DEFINE:     --tile-gpu-ping-pong --tile-gpu-ping-pong
// RUN: %{ping-pong} | FileCheck %s --implicit-check-not=tile_gpu.ping_pong

// REDEFINE: %{allowed} = false
// RUN: %{ping-pong} | FileCheck %s --check-prefix=NONE --implicit-check-not=tile_gpu.ping_pong
// REDEFINE: %{allowed} = true
// REDEFINE: %{warps} = 4
// RUN: %{ping-pong} | FileCheck %s --check-prefix=NONE --implicit-check-not=tile_gpu.ping_pong
// NONE: tile_gpu.wgmma %

!matrix = !tile.tensor_view<1024x128xf16, strides=[128, 1]>
!tiles = !tile.partition_view<128x128, !matrix>
!half = tensor<128x128xf16>
!sum = tensor<128x128xf32>

// One group works on its result while the other multiplies.
// CHECK-LABEL: @used_at_once
// CHECK: tile_gpu.ping_pong_wait
// CHECK-COUNT-2: tile_gpu.wgmma %
// CHECK-NEXT: tile_gpu.ping_pong_signal
// EXAMPLE: --tile-set-target --tile-stage-lower --tile-gpu-allocate-shared --tile-gpu-insert-barriers --tile-gpu-ping-pong
// EXAMPLE-SHOW: gpu.ping_pong|gpu.wgmma|mulf|maxnumf
tile.entry @used_at_once(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, stages = 3, ping_pong = true>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %part = tile.mmaf %q, %k, %zeros : !half, !half, !sum
    %square = tile.mmaf %k, %k, %zeros : !half, !half, !sum
    %both = arith.mulf %part, %square : !sum
    %next = arith.maxnumf %acc, %both : !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// CHECK-LABEL: @one_mma
tile.entry @one_mma(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, stages = 3, ping_pong = true>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %part = tile.mmaf %q, %k, %zeros : !half, !half, !sum
    %next = arith.maxnumf %acc, %part : !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// The turn holds both MMAs that start together, and not the exponential.
// CHECK-LABEL: @chained
// CHECK: scf.if
// CHECK: tile_gpu.ping_pong_wait
// CHECK-COUNT-2: tile_gpu.wgmma %
// CHECK-NEXT: tile_gpu.ping_pong_signal
// CHECK: math.exp2
tile.entry @chained(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, stages = 3, ping_pong = true>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %part = tile.mmaf %q, %k, %zeros : !half, !half, !sum
    %weights = math.exp2 %part : !sum
    %rounded = arith.truncf %weights : !sum to !half
    %next = tile.mmaf %rounded, %k, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// Neither group has other work.
// CHECK-LABEL: @only_accumulates
tile.entry @only_accumulates(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, stages = 3, ping_pong = true>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %q, %k, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// The transposition's barriers hold the groups in step.
// CHECK-LABEL: @meets
// CHECK: tile_gpu.convert_layout
tile.entry @meets(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, stages = 3, ping_pong = true>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %part = tile.mmaf %q, %k, %zeros : !half, !half, !sum
    %turned = tile.permute %part [1, 0] : !sum -> !sum
    %both = arith.mulf %part, %turned : !sum
    %next = arith.maxnumf %acc, %both : !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

// Each MMA ends before the next one starts.
// CHECK-LABEL: @serial
tile.entry @serial(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8, stages = 3, pipeline = in_order, ping_pong = true>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %t0 = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t1 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %first = tile.mmaf %q, %k, %zeros : !half, !half, !sum
    %x = arith.truncf %first : !sum to !half
    %second = tile.mmaf %x, %k, %zeros : !half, !half, !sum
    %y = arith.truncf %second : !sum to !half
    %third = tile.mmaf %y, %k, %zeros : !half, !half, !sum
    %next = arith.maxnumf %acc, %third : !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

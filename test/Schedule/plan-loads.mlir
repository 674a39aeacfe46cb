// Which loads run ahead, by which engine, and the reason for each that does not.
// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule=warps=4 --tile-gpu-plan --remarks-filter='tile-.*' -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=IR < %t

!ptr = !tile.ptr<f32>
!tile = tensor<8x32xf32>
!array = !tile.tensor_view<64x64xf32, strides=[64, 1]>
!tiles = !tile.partition_view<8x32, !array>

// IR-LABEL: @hints
tile.entry @hints(%base: !ptr, %n: i32) {
  %c0 = arith.constant 0 : i32
  %aligned = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the latency hint is dropped: there is no loop
  %once, %t = tile.load_view_tko weak %tiles[%c0, %c0] optimization_hints = {latency = 4} : !tiles[i32, i32] -> !tile
  // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the latency hint is dropped: only loads run ahead
  %stored = tile.store_view_tko weak %once, %tiles[%n, %c0] optimization_hints = {latency = 4} : !tile, !tiles[i32, i32]
  scf.for %i = %c0 to %n step %n : i32 {
    // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}the load runs ahead by tma in 5 stages
    // IR: {latency = 4 : i64} {tile_gpu.stream = #tile_gpu.stream<engine = tma, ring = 0, stages = 5, inner_axis = 1>}
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {latency = 4} : !tiles[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}the load does not use TMA: it says allow_tma = false
    // IR-NEXT: #tile_gpu.stream<engine = cp_async, ring = 1, stages = 3, inner_axis = 1>
    %b, %t1 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {allow_tma = false, latency = 2} : !tiles[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}the latency hint is dropped: it is not 1 to 10
    // IR-NOT: tile_gpu.stream
    %c, %t2 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {latency = 99} : !tiles[i32, i32] -> !tile
    %d, %t3 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {latency = 1} : !tiles[i32, i32] -> !tile
    %e, %t4 = tile.load_view_tko weak %tiles[%i, %c0] : !tiles[i32, i32] -> !tile
    tile.print_tko "%f%f%f%f%f"(%a, %b, %c, %d, %e : !tile, !tile, !tile, !tile, !tile)
  }
  tile.return
}

!spaced = !tile.tensor_view<64x64xf32, strides=[128, 2]>
!odd = !tile.tensor_view<64x64xf32, strides=[65, 1]>
!long = !tile.tensor_view<?x64xf32, strides=[64, 1]>
!deep = !tile.tensor_view<2x2x2x2x2x8xf32, strides=[128, 64, 32, 16, 8, 1]>
!halves = !tile.tensor_view<64x64xf16, strides=[65, 1]>
!gather = !tile.gather_scatter_view<8x32, !array, sparse_dim=0>

// IR-LABEL: @engines
tile.entry @engines(%base: !ptr, %half_base: !tile.ptr<f16>, %n: i32, %size: i64) {
  %c0 = arith.constant 0 : i32
  %rows = tile.iota : tensor<8xi32>
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %spaced = tile.make_tensor_view %p : !spaced
  %odd = tile.make_tensor_view %p : !odd
  %long = tile.make_tensor_view %p shape(%size : i64) : !long
  %deep = tile.make_tensor_view %p : !deep
  %halves = tile.make_tensor_view %half_base : !halves
  %v0 = tile.make_gather_scatter_view %array : !gather
  %v1 = tile.make_partition_view %spaced : !tile.partition_view<8x32, !spaced>
  %v2 = tile.make_partition_view %odd : !tile.partition_view<8x32, !odd>
  %v3 = tile.make_partition_view %long : !tile.partition_view<8x32, !long>
  %v4 = tile.make_partition_view %array : !tile.partition_view<8x32, !array, padding=nan>
  %v5 = tile.make_partition_view %array : !tile.partition_view<64x2, !array>
  %v6 = tile.make_partition_view %deep : !tile.partition_view<2x2x2x2x2x8, !deep>
  %v7 = tile.make_partition_view %halves : !tile.partition_view<8x32, !halves>
  scf.for %i = %c0 to %n step %n : i32 {
    // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}does not use TMA: it is a gather
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}runs ahead by cp_async
    %a, %t0 = tile.load_view_tko weak %v0[%rows, %i] optimization_hints = {latency = 2} : !gather[tensor<8xi32>, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: no axis is known to have stride 1
    %b, %t1 = tile.load_view_tko weak %v1[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<8x32, !spaced>[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: its base and strides are not known to be multiples of 16 bytes
    %c, %t2 = tile.load_view_tko weak %v2[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<8x32, !odd>[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: a size may not fit in 32 bits
    %d, %t3 = tile.load_view_tko weak %v3[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<8x32, !long>[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}runs ahead by tma
    %k, %t9 = tile.load_view_tko weak %v4[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<8x32, !array, padding=nan>[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: its rows are under 16 bytes, or its tile under 128
    %f, %t5 = tile.load_view_tko weak %v5[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<64x2, !array>[i32, i32] -> tensor<64x2xf32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: its rank is above 5
    %g, %t6 = tile.load_view_tko weak %v6[%i, %i, %i, %i, %i, %i] optimization_hints = {latency = 2}
      : !tile.partition_view<2x2x2x2x2x8, !deep>[i32, i32, i32, i32, i32, i32] -> tensor<2x2x2x2x2x8xf32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use cp.async: it is not known to come in aligned pieces of 4 bytes
    %h, %t7 = tile.load_view_tko weak %v7[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<8x32, !halves>[i32, i32] -> tensor<8x32xf16>
    %moved = tile.offset %p, %i : !ptr, i32
    %moving = tile.make_tensor_view %moved : !array
    %v8 = tile.make_partition_view %moving : !tiles
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: its base and strides are not known to be multiples of 16 bytes
    %j, %t8 = tile.load_view_tko weak %v8[%i, %i] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    tile.print_tko "%f%f%f%f%f%f"(%a, %b, %c, %d, %k, %j : !tile, !tile, !tile, !tile, !tile, !tile)
    tile.print_tko "%f%f%f"(%f, %g, %h : tensor<64x2xf32>, tensor<2x2x2x2x2x8xf32>, tensor<8x32xf16>)
  }
  tile.return
}

// IR-LABEL: @padding
tile.entry @padding(%base: !ptr, %n: i32) {
  %c0 = arith.constant 0 : i32
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %v4 = tile.make_partition_view %array : !tile.partition_view<8x32, !array, padding=nan>
  scf.for %i = %c0 to %n step %n : i32 {
    // CHECK-DAG: mlir:[[@LINE+2]]:{{.*}}does not use TMA: its padding is not zero
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use cp.async: its padding is not zero
    %e, %t4 = tile.load_view_tko weak %v4[%i, %i] optimization_hints = {latency = 2} : !tile.partition_view<8x32, !array, padding=nan>[i32, i32] -> !tile
    %turned = tile.permute %e [1, 0] : !tile -> tensor<32x8xf32>
    %zeros = arith.constant dense<0.0> : tensor<8x8xf32>
    %square = tile.mmaf %e, %turned, %zeros : !tile, tensor<32x8xf32>, tensor<8x8xf32>
    tile.print_tko "%f"(%square : tensor<8x8xf32>)
  }
  tile.return
}

// IR-LABEL: @order
// IR-NOT: tile_gpu.stream
tile.entry @order(%base: !ptr, %counter: !tile.ptr<i32>, %n: i32) {
  %c0 = arith.constant 0 : i32
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !tiles
  %start = tile.make_token
  scf.for %i = %c0 to %n step %n iter_args(%last = %start) -> !tile.token : i32 {
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}cannot run ahead: a token orders it after a write
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %c0] token = %last optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}cannot run ahead: it is not a weak load
    %b, %t1 = tile.load_view_tko acquire device %tiles[%i, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    %ticket, %t2 = tile.atomic_rmw_tko relaxed device add %counter, %n : !tile.ptr<i32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}cannot run ahead: its address or trip count comes from an op that cannot run twice
    %c, %t3 = tile.load_view_tko weak %tiles[%ticket, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    %row, %t4 = tile.load_ptr_tko weak %counter : !tile.ptr<i32>
    %stored = tile.store_ptr_tko weak %counter, %i token = %t4 : !tile.ptr<i32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}cannot run ahead: its address is loaded from memory that the kernel then writes
    %d, %t5 = tile.load_view_tko weak %tiles[%row, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    tile.print_tko "%f%f%f%f"(%a, %b, %c, %d : !tile, !tile, !tile, !tile)
    scf.yield %stored : !tile.token
  }
  tile.return
}

// Loops in a row share a ring.
// IR-LABEL: @stores
// IR: engine = tma, ring = 0
// IR: #tile_gpu.bulk_store<inner_axis = 1>
// IR: engine = tma, ring = 0
// IR-NOT: tile_gpu.bulk_store
!ragged = !tile.tensor_view<64x63xf32, strides=[64, 1]>
tile.entry @stores(%base: !ptr, %n: i32) {
  %c0 = arith.constant 0 : i32
  %one = arith.constant 1.0 : f32
  %p = tile.assume div_by<16>, %base : !ptr
  %array = tile.make_tensor_view %p : !array
  %ragged = tile.make_tensor_view %p : !ragged
  %tiles = tile.make_partition_view %array : !tiles
  %ragged_tiles = tile.make_partition_view %ragged : !tile.partition_view<8x32, !ragged>
  scf.for %i = %c0 to %n step %n : i32 {
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store uses TMA
    %t1 = tile.store_view_tko weak %a, %tiles[%i, %n] : !tile, !tiles[i32, i32]
  }
  scf.for %i = %c0 to %n step %n : i32 {
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store does not use TMA: it says allow_tma = false
    %t1 = tile.store_view_tko weak %a, %tiles[%i, %n] optimization_hints = {allow_tma = false} : !tile, !tiles[i32, i32]
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store does not use TMA: an access that follows at once would wait for it
    %t2 = tile.store_view_tko weak %a, %tiles[%i, %n] token = %t1 : !tile, !tiles[i32, i32]
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store does not use TMA: its rows are not known to end on a multiple of 16 bytes
    %t3 = tile.store_view_tko weak %a, %ragged_tiles[%i, %n] token = %t2 : !tile, !tile.partition_view<8x32, !ragged>[i32, i32]
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store does not use TMA: it is not weak, or is ordered with an op that is not
    %t4 = tile.store_view_tko weak %a, %tiles[%i, %n] : !tile, !tiles[i32, i32]
    %t5 = tile.store_ptr_tko release device %p, %one token = %t4 : !ptr
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the atomic sum does not use TMA: it adds less than 4 KiB
    %t6 = tile.atomic_red_view_tko relaxed device addf %a, %tiles[%i, %n] : !tile, !tiles[i32, i32]
  }
  tile.return
}

!slice = !tile.tensor_view<?x?xf32, strides=[?, 1]>
!slices = !tile.partition_view<32x32, !slice>
!boxes = !tile.tensor_view<?x2x2x8xf32, strides=[32, 16, 8, 1]>
// IR-LABEL: @windows
tile.entry @windows(%base: !ptr, %n: i32) {
  %p = tile.assume div_by<16>, %base : !ptr
  %pitch = tile.assume div_by<4>, %n : i32
  %c0 = arith.constant 0 : i32
  scf.for %i = %c0 to %n step %n : i32 {
    %by4 = tile.assume div_by<4>, %i : i32
    %long = arith.extui %by4 : i32 to i64
    %rows = tile.make_tensor_view %p shape(%i, %by4 : i32, i32) strides(%by4 : i32) : !slice
    %columns = tile.make_tensor_view %p shape(%n, %i : i32, i32) strides(%pitch : i32) : !slice
    %wide = tile.make_tensor_view %p shape(%n, %pitch : i32, i32) strides(%long : i64) : !slice
    %boxes = tile.make_tensor_view %p shape(%i : i32) : !boxes
    %v0 = tile.make_partition_view %rows : !slices
    %v1 = tile.make_partition_view %columns : !slices
    %v2 = tile.make_partition_view %wide : !slices
    %v3 = tile.make_partition_view %boxes : !tile.partition_view<2x2x2x8, !boxes>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}runs ahead by tma
    %a, %t0 = tile.load_view_tko weak %v0[%i, %i] optimization_hints = {latency = 2} : !slices[i32, i32] -> tensor<32x32xf32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: its rows are not known to end on a multiple of 16 bytes
    %b, %t1 = tile.load_view_tko weak %v1[%i, %i] optimization_hints = {latency = 2} : !slices[i32, i32] -> tensor<32x32xf32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: a stride changes as the kernel runs, and may not fit in 32 bits
    %c, %t2 = tile.load_view_tko weak %v2[%i, %i] optimization_hints = {latency = 2} : !slices[i32, i32] -> tensor<32x32xf32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}does not use TMA: it needs a window, and its tile has more than 3 sides above 1
    %d, %t3 = tile.load_view_tko weak %v3[%i, %i, %i, %i] optimization_hints = {latency = 2}
      : !tile.partition_view<2x2x2x8, !boxes>[i32, i32, i32, i32] -> tensor<2x2x2x8xf32>
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the atomic sum uses TMA
    %t4 = tile.atomic_red_view_tko relaxed device addf %a, %v0[%i, %n] : tensor<32x32xf32>, !slices[i32, i32]
    // IR: tile.atomic_red_view_tko relaxed sys
    // IR-NOT: tile_gpu.bulk_store
    %t5 = tile.atomic_red_view_tko relaxed sys addf %a, %v0[%i, %n] : tensor<32x32xf32>, !slices[i32, i32]
    tile.print_tko "%f%f%f"(%b, %c, %d : tensor<32x32xf32>, tensor<32x32xf32>, tensor<2x2x2x8xf32>)
  }
  tile.return
}

!huge = !tile.partition_view<256x256, !array>
// IR-LABEL: @too_large
// IR-NOT: tile_gpu.stream
tile.entry @too_large(%base: !ptr, %n: i32) {
  %array = tile.make_tensor_view %base : !array
  %tiles = tile.make_partition_view %array : !huge
  %c0 = arith.constant 0 : i32
  scf.for %i = %c0 to %n step %n : i32 {
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the load cannot run ahead: its buffer does not fit in shared memory
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %i] optimization_hints = {latency = 2} : !huge[i32, i32] -> tensor<256x256xf32>
    %t1 = tile.store_view_tko weak %a, %tiles[%i, %n] : tensor<256x256xf32>, !huge[i32, i32]
  }
  tile.return
}

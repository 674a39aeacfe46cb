// RUN: tile-opt %s --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma \
// RUN:   --tile-gpu-add-staging-role --tile-gpu-add-staging-role | FileCheck %s

!array = !tile.tensor_view<64x1024xi8, strides=[1024, 1]>
!tiles = !tile.partition_view<64x64, !array>
!tile = tensor<64x64xi8>
!sum = tensor<64x64xi32>

// wgmma wants bytes to lie along K, and this right operand lies along N.
// CHECK-LABEL: @transposed
// CHECK: %[[STAGED:.*]] = tile_gpu.ring threads 3
// CHECK: %[[COPIED:.*]] = tile_gpu.ring tma
// CHECK: tile_gpu.roles warps [4, 1, 4] registers [248, 32, 64]
// CHECK: %[[RHS:.*]] = tile_gpu.ring_wait %[[STAGED]]
// CHECK-NEXT: tile_gpu.wgmma %{{.*}}, %[[RHS]]
// CHECK: tile_gpu.ring_release %[[STAGED]]
// CHECK: tile_gpu.tma_load
// CHECK: }, {
// CHECK: scf.for
// CHECK-NEXT: tile_gpu.ring_wait %[[COPIED]]
// CHECK-NEXT: tile_gpu.load_shared
// CHECK-NEXT: tile_gpu.ring_acquire %[[STAGED]]
// CHECK-NEXT: tile_gpu.store_shared
// CHECK-NEXT: tile_gpu.ring_commit %[[STAGED]]
// CHECK-NEXT: tile_gpu.ring_release %[[COPIED]]
// EXAMPLE: --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize --tile-gpu-lower-mma --tile-gpu-add-staging-role
tile.entry @transposed(%base: !tile.ptr<i8>, %steps: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %a = arith.constant dense<1> : !tile
  %zeros = arith.constant dense<0> : !sum
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %b, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    %next = tile.mmai %a, %b, %acc signed signed : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%d"(%0 : !sum)
  tile.return
}

// The computing warps need the buffer as it came, too.
// CHECK-LABEL: @also_read
// CHECK: tile_gpu.roles warps [4, 1] 
tile.entry @also_read(%base: !tile.ptr<i8>, %steps: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %a = arith.constant dense<1> : !tile
  %zeros = arith.constant dense<0> : !sum
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %b, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    %next = tile.mmai %b, %b, %acc signed signed : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%d"(%0 : !sum)
  tile.return
}

// Without their own wait for the load, the computing warps would write too soon.
// CHECK-LABEL: @overwritten
// CHECK: tile_gpu.roles warps [4, 1] 
tile.entry @overwritten(%base: !tile.ptr<i8>, %steps: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, tma_store = false>} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %a = arith.constant dense<1.0> : tensor<64x64xf16>
  %ones = arith.constant dense<1> : !tile
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> tensor<64x64xf32> : i32 {
    %b, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    %u = tile.store_view_tko weak %ones, %tiles[%c0, %i] token = %t : !tile, !tiles[i32, i32]
    %wide = arith.sitofp %b : !tile to tensor<64x64xf16>
    %next = tile.mmaf %a, %wide, %acc : tensor<64x64xf16>, tensor<64x64xf16>, tensor<64x64xf32>
    scf.yield %next : tensor<64x64xf32>
  }
  tile.print_tko "%f"(%0 : tensor<64x64xf32>)
  tile.return
}

// CHECK-LABEL: @not_allowed
// CHECK: tile_gpu.roles warps [4, 1] 
tile.entry @not_allowed(%base: !tile.ptr<i8>, %steps: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, staging_role = false>} {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<i8>
  %array = tile.make_tensor_view %aligned : !array
  %tiles = tile.make_partition_view %array : !tiles
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %a = arith.constant dense<1> : !tile
  %zeros = arith.constant dense<0> : !sum
  %0 = scf.for %i = %c0 to %steps step %c1 iter_args(%acc = %zeros) -> !sum : i32 {
    %b, %t = tile.load_view_tko weak %tiles[%c0, %i] : !tiles[i32, i32] -> !tile
    %next = tile.mmai %a, %b, %acc signed signed : !tile, !tile, !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%d"(%0 : !sum)
  tile.return
}

// RUN: tile-opt %s --tile-set-target=arch=sm_80 --tile-gpu-allocate-shared -split-input-file -verify-diagnostics | FileCheck %s

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
#tight = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 2048>
!tile = tensor<32xf32, #tile_gpu.layout<reg [], lane [1, 2, 4, 8, 16], warp []>>
!buffer = !tile_gpu.buffer<tensor<32xf32>, offsets [4, 8, 16, 32, 64]>
!rows = tensor<32x32xf32, #tile_gpu.layout<reg [32, 64, 128, 256, 512], lane [1, 2, 4, 8, 16], warp []>>
!columns = tensor<32x32xf32, #tile_gpu.layout<reg [1, 2, 4, 8, 16], lane [32, 64, 128, 256, 512], warp []>>

// CHECK-LABEL: @in_turn
// CHECK-SAME: <offset = 0, bytes = 128>
// CHECK-COUNT-2: tile_gpu.stage {{.*}}<offset = 0, bytes = 128>
// EXAMPLE: --tile-set-target=arch=sm_80 --tile-gpu-allocate-shared
tile.entry @in_turn() attributes {tile_gpu.resources = #plan} {
  %ones = arith.constant dense<1.0> : !tile
  %a = tile_gpu.stage %ones {origin = 0 : i32} : (!tile) -> !buffer
  %x = tile_gpu.load_shared %a : (!buffer) -> !tile
  %b = tile_gpu.stage %x {origin = 0 : i32} : (!tile) -> !buffer
  %y = tile_gpu.load_shared %b : (!buffer) -> !tile
  tile.return
}

// The next iteration reads the first buffer again, through its view.
// CHECK-LABEL: @read_in_a_loop
// CHECK: tile_gpu.stage {{.*}}<offset = 0, bytes = 128>
// CHECK: tile_gpu.stage {{.*}}<offset = 128, bytes = 128>
tile.entry @read_in_a_loop(%n: i32) attributes {tile_gpu.resources = #plan} {
  %ones = arith.constant dense<1.0> : !tile
  %a = tile_gpu.stage %ones {origin = 0 : i32} : (!tile) -> !buffer
  %view = tile_gpu.view %a : (!buffer) -> !buffer
  scf.for %i = %n to %n step %n : i32 {
    %x = tile_gpu.load_shared %view : (!buffer) -> !tile
    %b = tile_gpu.stage %x {origin = 0 : i32} : (!tile) -> !buffer
  }
  tile.return
}

// CHECK-LABEL: @whole_exchange
// CHECK: tile_gpu.convert_layout {{.*}}bytes = 4096>
tile.entry @whole_exchange() attributes {tile_gpu.resources = #plan} {
  %ones = arith.constant dense<1.0> : !rows
  %0 = tile_gpu.convert_layout %ones : (!rows) -> !columns
  tile.return
}

// CHECK-LABEL: @exchange_in_rounds
// CHECK: tile_gpu.convert_layout {{.*}}bytes = 2048>
tile.entry @exchange_in_rounds() attributes {tile_gpu.resources = #tight} {
  %ones = arith.constant dense<1.0> : !rows
  %0 = tile_gpu.convert_layout %ones : (!rows) -> !columns
  tile.return
}

// Twelve buffers would leave no room for their mbarriers.
// CHECK-LABEL: @ring_that_is_too_deep
// CHECK: tile_gpu.ring cp_async 11
tile.entry @ring_that_is_too_deep() attributes {tile_gpu.resources = #plan} {
  %ring = tile_gpu.ring cp_async 12 : !tile_gpu.ring<!tile_gpu.buffer<tensor<1024xf32>, offsets [4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048]>>
  tile_gpu.roles warps [1, 1] {^bb0:}, {^bb0:}
  tile.return
}

// -----

#plan = #tile_gpu.resources<warps = 1, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0, shared_budget = 49152>
!tile = tensor<8192xf64, #tile_gpu.layout<reg [32, 64, 128, 256, 512, 1024, 2048, 4096], lane [1, 2, 4, 8, 16], warp []>>
tile.entry @too_much() attributes {tile_gpu.resources = #plan} {
  %ones = arith.constant dense<1.0> : !tile
  // expected-error @below {{kernel 'too_much' needs 65536 bytes of shared memory, 65536 of them here, but sm_80 allows 49152}}
  %0 = tile_gpu.stage %ones {origin = 0 : i32}
    : (!tile) -> !tile_gpu.buffer<tensor<8192xf64>, offsets [8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768]>
  tile.return
}

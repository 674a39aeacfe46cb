// RUN: tile-opt %s --tile-gpu-insert-barriers | FileCheck %s --implicit-check-not=tile_gpu.barrier

#rows = #tile_gpu.layout<reg [1], lane [2, 4, 8, 16, 32], warp [64]>
#other = #tile_gpu.layout<reg [64], lane [1, 2, 4, 8, 16], warp [32]>
#copied = #tile_gpu.layout<reg [1, 64], lane [2, 4, 8, 16, 32], warp [0]>
!p = !tile.ptr<i32>
#none = #tile_gpu.allocation<offset = 0, bytes = 0>
#plan = #tile_gpu.resources<warps = 2, copy_warps = 0, registers = 255, compute_registers = 255, copy_registers = 0,
                            shared_budget = 1024, cluster = 1, pdl = false>

// CHECK-LABEL: @promised
tile.entry @promised(%p: !p, %q: !p) attributes {tile.aliases_in_place, tile_gpu.allocation = #none, tile_gpu.resources = #plan} {
  %ps = tile.broadcast %p : !p -> tensor<128x!p, #rows>
  %qs = tile.broadcast %q : !p -> tensor<128x!p, #rows>
  // Each thread meets only itself, through another parameter or through the same pointers.
  // CHECK: tile.load_ptr_tko
  // CHECK-COUNT-2: tile.store_ptr_tko
  %x, %t0 = tile.load_ptr_tko weak %ps : tensor<128x!p, #rows>
  %t1 = tile.store_ptr_tko weak %qs, %x token = %t0 : tensor<128x!p, #rows>
  %t2 = tile.store_ptr_tko weak %ps, %x token = %t1 : tensor<128x!p, #rows>
  // Other pointers from the same parameter may be shifted.
  // CHECK: tile_gpu.barrier
  // CHECK-NEXT: tile.store_ptr_tko
  %shifted = tile.offset %ps, %x : tensor<128x!p, #rows>, tensor<128xi32, #rows>
  %t3 = tile.store_ptr_tko weak %shifted, %x token = %t2 : tensor<128x!p, #rows>
  // Another layout gives an element to another thread.
  // CHECK: tile_gpu.barrier
  // CHECK-NEXT: tile.load_ptr_tko
  %others = tile.broadcast %q : !p -> tensor<128x!p, #other>
  %y, %t4 = tile.load_ptr_tko weak %others token = %t3 : tensor<128x!p, #other>
  tile.return
}

// Both warps read each element, and one writes it.
// CHECK-LABEL: @copies
// CHECK: tile_gpu.barrier
tile.entry @copies(%p: !p) attributes {tile.aliases_in_place, tile_gpu.allocation = #none, tile_gpu.resources = #plan} {
  %ps = tile.broadcast %p : !p -> tensor<128x!p, #copied>
  %x, %t0 = tile.load_ptr_tko weak %ps : tensor<128x!p, #copied>
  %t1 = tile.store_ptr_tko weak %ps, %x token = %t0 : tensor<128x!p, #copied>
  tile.return
}

// CHECK-LABEL: @no_promise
// CHECK: tile_gpu.barrier
tile.entry @no_promise(%p: !p, %q: !p) attributes {tile_gpu.allocation = #none, tile_gpu.resources = #plan} {
  %ps = tile.broadcast %p : !p -> tensor<128x!p, #rows>
  %qs = tile.broadcast %q : !p -> tensor<128x!p, #rows>
  %x, %t0 = tile.load_ptr_tko weak %ps : tensor<128x!p, #rows>
  %t1 = tile.store_ptr_tko weak %qs, %x token = %t0 : tensor<128x!p, #rows>
  tile.return
}

// RUN: tile-opt %s --tile-set-target=abi=native --tile-gpu-schedule --tile-gpu-map-grid --remarks-filter='tile-.*' -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s --check-prefixes=CHECK,LOOP < %t
// RUN: tile-opt %t --tile-gpu-map-grid | diff - %t
// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule=persistent=false --tile-gpu-map-grid | FileCheck %s --check-prefixes=CHECK,BANDS
// RUN: tile-opt %s --tile-set-target=arch=sm_80 --tile-gpu-schedule --tile-gpu-map-grid --mlir-disable-threading \
// RUN:   --remarks-filter-missed=tile-gpu-map-grid -o /dev/null 2>&1 | FileCheck %s --check-prefix=AMPERE --implicit-check-not='[Missed]'

// With no persistent grid to be had, only the kernels that use y have anything to miss.

!tile = tensor<16x16xf32>

// CHECK-LABEL: @mapped
// CHECK-SAME: tile_gpu.grid_mapped
// LOOP: tile_gpu.logical_grid
// LOOP: scf.for
// BANDS-NOT: tile_gpu.logical_grid
// CHECK: arith.divui
// CHECK: scf.for
// CHECK-NEXT: tile.mmaf
// REMARK-DAG: mlir:[[@LINE+3]]:{{.*}}each block loops over tile blocks
// EXAMPLE: --tile-set-target=abi=native --tile-gpu-schedule --tile-gpu-map-grid
// EXAMPLE-SHOW: block_id|logical_grid|mmaf|_tko|divui|remui
tile.entry @mapped(%out: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %first to %n step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  %t = tile.store_ptr_tko weak %out, %y : !tile.ptr<i32>
  tile.return
}

// CHECK-LABEL: @with_an_atomic
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @with_an_atomic(%out: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %first to %n step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  // AMPERE: mlir:[[@LINE+2]]:{{.*}}[Missed]
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}this op lets tile blocks observe each other
  %old, %t = tile.atomic_rmw_tko relaxed device add %out, %y : !tile.ptr<i32>
  %u = tile.store_ptr_tko weak %out, %old token = %t : !tile.ptr<i32>
  tile.return
}

// A relaxed update that returns nothing observes nothing.
// CHECK-LABEL: @with_a_blind_atomic
// CHECK-SAME: tile_gpu.grid_mapped
tile.entry @with_a_blind_atomic(%out: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %first to %n step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  %old, %t = tile.atomic_rmw_tko relaxed device add %out, %y : !tile.ptr<i32>
  tile.return
}

// CHECK-LABEL: @with_a_release
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @with_a_release(%out: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %first to %n step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  // AMPERE: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}observe each other
  %old, %t = tile.atomic_rmw_tko release device add %out, %y : !tile.ptr<i32>
  tile.return
}

// CHECK-LABEL: @with_a_grid_barrier
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @with_a_grid_barrier(%n: i32, %first: i32) {
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %first to %n step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}this op lets tile blocks observe each other
  %t = tile.grid_barrier_tko
  tile.return
}

// CHECK-LABEL: @without_mmas
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @without_mmas(%out: !tile.ptr<i32>) {
  %x, %y, %z = tile.get_tile_block_id
  %t = tile.store_ptr_tko weak %out, %y : !tile.ptr<i32>
  tile.return
}

// Odd rounds are dealt from the far end.
// CHECK-LABEL: @uneven
// LOOP: scf.for
// LOOP: arith.select
// LOOP: scf.for
// AMPERE: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}depends on its position
tile.entry @uneven(%n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %n to %y step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  tile.return
}

// CHECK-LABEL: @by_data
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @by_data(%lengths: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %length = tile.offset %lengths, %x : !tile.ptr<i32>, i32
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}depends on its data
  %stop, %t = tile.load_ptr_tko weak %length : !tile.ptr<i32>
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %n to %stop step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  tile.return
}

// CHECK-LABEL: @by_one_number
// LOOP-SAME: tile_gpu.grid_mapped
tile.entry @by_one_number(%length: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %stop, %t = tile.load_ptr_tko weak %length : !tile.ptr<i32>
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %n to %stop step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  tile.return
}

// CHECK-LABEL: @cut_off_by_a_count
// CHECK-SAME: tile_gpu.grid_mapped
tile.entry @cut_off_by_a_count(%count: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %live, %t = tile.load_ptr_tko weak %count : !tile.ptr<i32>
  %runs = arith.cmpi slt, %y, %live : i32
  scf.if %runs {
    %ones = arith.constant dense<1.0> : !tile
    scf.for %i = %first to %n step %n : i32 {
      %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
    }
  }
  tile.return
}

// CHECK-LABEL: @each_row_cut_off
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @each_row_cut_off(%count: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %row = tile.offset %count, %y : !tile.ptr<i32>, i32
  // AMPERE: mlir:[[@LINE+2]]:{{.*}}[Missed] {{.*}}depends on its data
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}depends on its data
  %live, %t = tile.load_ptr_tko weak %row : !tile.ptr<i32>
  %runs = arith.cmpi slt, %x, %live : i32
  scf.if %runs {
    %ones = arith.constant dense<1.0> : !tile
    scf.for %i = %first to %n step %n : i32 {
      %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
    }
  }
  tile.return
}

// CHECK-LABEL: @each_with_its_own_flag
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @each_with_its_own_flag(%flags: !tile.ptr<i32>, %n: i32, %first: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %own = tile.offset %flags, %y : !tile.ptr<i32>, i32
  // AMPERE: mlir:[[@LINE+2]]:{{.*}}[Missed] {{.*}}depends on its data
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}depends on its data
  %flag, %t = tile.load_ptr_tko weak %own : !tile.ptr<i32>
  %runs = arith.cmpi slt, %n, %flag : i32
  scf.if %runs {
    %ones = arith.constant dense<1.0> : !tile
    scf.for %i = %first to %n step %n : i32 {
      %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
    }
  }
  tile.return
}

// CHECK-LABEL: @in_a_while
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @in_a_while(%again: i1) {
  %ones = arith.constant dense<1.0> : !tile
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}this loop has no trip count
  scf.while : () -> () {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
    scf.condition(%again)
  } do {
    scf.yield
  }
  tile.return
}

// CHECK-LABEL: @with_a_print
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @with_a_print(%n: i32, %first: i32) {
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %first to %n step %n : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  // REMARK-DAG: mlir:[[@LINE+1]]:{{.*}}would show the order of the tile blocks
  %t = tile.print_tko "done"
  tile.return
}

// Two steps are too few for a persistent grid to pay.
// CHECK-LABEL: @two_steps
// CHECK-NOT: tile_gpu.grid_mapped
tile.entry @two_steps(%out: !tile.ptr<i32>) {
  %x, %y, %z = tile.get_tile_block_id
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %ones = arith.constant dense<1.0> : !tile
  scf.for %i = %c0 to %c2 step %c1 : i32 {
    %0 = tile.mmaf %ones, %ones, %ones : !tile, !tile, !tile
  }
  %t = tile.store_ptr_tko weak %out, %y : !tile.ptr<i32>
  tile.return
}

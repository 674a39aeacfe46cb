// A wait that cannot end is reported.
!ptr = !tile.ptr<i32>

// With a step of 0 the loop repeats itself exactly; with 1 it counts its attempts.
// RUN: not tile-run %s --device=interp --grid=3 --entry=spin -- zeros:1xi32 0 9 2>&1 | FileCheck %s --check-prefix=STUCK
// RUN: not tile-run %s --device=interp --grid=1 --entry=spin -- zeros:1xi32 1 9 2>&1 | FileCheck %s --check-prefix=POLLING
// RUN: tile-run %s --device=interp --grid=500 --entry=spin --print=0 -- zeros:1xi32 1 499 | FileCheck %s --check-prefix=FREED
// FREED: arg0 = [1]
tile.entry @spin(%flag: !ptr, %step: i32, %setter: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %x, %y, %z = tile.get_tile_block_id
  %sets = arith.cmpi eq, %x, %setter : i32
  scf.if %sets {
    %t = tile.store_ptr_tko release device %flag, %one : !ptr
  }
  // STUCK: :[[@LINE+2]]:15: error: 'scf.while' never ends: its iterations change nothing, and no other tile block can go on
  // POLLING: 'scf.while' seems to wait for ever: it has polled 100000 times while no tile block changed memory
  %attempts = scf.while (%count = %zero) : (i32) -> i32 {
    %seen, %t = tile.load_ptr_tko acquire device %flag : !ptr
    %waits = arith.cmpi eq, %seen, %zero : i32
    scf.condition(%waits) %count : i32
  } do {
  ^bb0(%count: i32):
    %next = arith.addi %count, %step : i32
    scf.yield %next : i32
  }
  tile.return
}

// RUN: not tile-run %s --device=interp --grid=3 --entry=barrier -- 1 2>&1 | FileCheck %s --check-prefix=BARRIER
// BARRIER: 'tile.grid_barrier_tko' deadlocks: another tile block ended without reaching it
// RUN: not tile-run %s --device=interp --grid=70000 --entry=barrier -- -1 2>&1 | FileCheck %s --check-prefix=CROWD
// CROWD: makes more than 65536 tile blocks wait at once
tile.entry @barrier(%absent: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %comes = arith.cmpi ne, %x, %absent : i32
  scf.if %comes {
    %t = tile.grid_barrier_tko
  }
  tile.return
}

// Tile block 0 publishes the address of its alloca, and then both read through it.
// RUN: not tile-run %s --device=interp --grid=2 --entry=private -- zeros:1xi64 2>&1 | FileCheck %s --check-prefix=PRIVATE
// PRIVATE: reads byte 0 of an alloca, which is private to another tile block
// PRIVATE: in tile block (1, 0, 0)
tile.entry @private(%slot: !tile.ptr<i64>) {
  %scratch = tile.alloca 1 alignment = 4 : !ptr
  %mine = tile.ptr_to_int %scratch : !ptr -> i64
  %zero = arith.constant 0 : i64
  %old, %t = tile.atomic_cas_tko relaxed device %slot, %zero, %mine : !tile.ptr<i64>
  %u = tile.grid_barrier_tko token = %t
  %first, %v = tile.load_ptr_tko weak %slot token = %u : !tile.ptr<i64>
  %p = tile.int_to_ptr %first : i64 -> !ptr
  %x, %w = tile.load_ptr_tko weak %p : !ptr
  %end = tile.grid_barrier_tko token = %w
  tile.return
}

// Tile block 0 keeps changing memory while it waits for tile block 1.
// RUN: tile-run %s --device=interp --grid=2 --entry=busy --print=0 -- zeros:1xi32 zeros:1xi32 | FileCheck %s --check-prefix=BUSY
// BUSY: arg0 = [2]
tile.entry @busy(%arrived: !ptr, %attempts: !ptr) {
  %one = arith.constant 1 : i32
  %before, %t = tile.atomic_rmw_tko relaxed device add %arrived, %one : !ptr
  scf.while : () -> () {
    %count, %u = tile.atomic_rmw_tko relaxed device add %attempts, %one : !ptr
    %seen, %v = tile.load_ptr_tko relaxed device %arrived : !ptr
    %alone = arith.cmpi eq, %seen, %one : i32
    scf.condition(%alone)
  } do {
    scf.yield
  }
  tile.return
}

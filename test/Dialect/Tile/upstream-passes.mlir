// RUN: tile-opt %s --inline --cse --loop-invariant-code-motion | FileCheck %s

func.func private @ramp() -> tensor<8xi32> {
  %0 = tile.iota : tensor<8xi32>
  return %0 : tensor<8xi32>
}

// Only the slice that is known to be in range leaves the loop.
// CHECK-LABEL: tile.entry @speculation
// CHECK: %block_x, %block_y, %block_z = tile.get_tile_block_id
// CHECK: tile.iota
// CHECK: tile.extract %{{.*}}[%c1_i32]
// CHECK-NEXT: scf.for
// CHECK-NEXT: tile.extract %{{.*}}[%c2_i32]
// CHECK-NEXT: tile.extract %{{.*}}[%block_x]
// CHECK-NEXT: tile.assume
// CHECK-NEXT: %token = tile.print_tko
tile.entry @speculation(%n: i32) {
  %x, %y, %z = tile.get_tile_block_id
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ramp = func.call @ramp() : () -> tensor<8xi32>
  scf.for %i = %one to %n step %one : i32 {
    %0 = tile.extract %ramp[%two] : tensor<8xi32> -> tensor<4xi32>
    %1 = tile.extract %ramp[%x] : tensor<8xi32> -> tensor<4xi32>
    %2 = tile.extract %ramp[%one] : tensor<8xi32> -> tensor<4xi32>
    %3 = tile.assume div_by<4>, %n : i32
    %4 = tile.print_tko "%d %d %d %d" (%0, %1, %2, %3 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>, i32)
  }
  tile.return
}

// CHECK-LABEL: tile.entry @only_weak_loads_go
// CHECK-NEXT: %loaded, %token = tile.load_ptr_tko acquire
// CHECK-NEXT: tile.load_ptr_tko acquire
// CHECK-NEXT: tile.return
tile.entry @only_weak_loads_go(%p: !tile.ptr<i32>) {
  %0:2 = tile.load_ptr_tko weak %p : !tile.ptr<i32>
  %1:2 = tile.load_ptr_tko acquire device %p : !tile.ptr<i32>
  %2:2 = tile.load_ptr_tko acquire device %p : !tile.ptr<i32>
  tile.return
}

// CHECK-LABEL: tile.entry @remainders
// CHECK: arith.remsi %{{.*}}, %c2_i32
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.remsi
tile.entry @remainders(%n: i32, %divisor: i32) {
  %two = arith.constant 2 : i32
  scf.for %i = %two to %n step %two : i32 {
    %0 = arith.remsi %n, %divisor : i32
    %1 = arith.remsi %n, %two : i32
    tile.print_tko "%d %d"(%0, %1 : i32, i32)
  }
  tile.return
}

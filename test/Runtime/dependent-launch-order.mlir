// No load that follows the wait by its token comes before it in the code, even when the loop
// that it is in is pipelined, or it is invariant there.

// RUN: tile-translate --tile-to-ptx %s | %python %S/Inputs/loads_before_wait.py | FileCheck %s
// RUN: tile-translate --tile-to-ptx --abi=native %s | %python %S/Inputs/loads_before_wait.py | FileCheck %s
// RUN: tile-translate --tile-to-ptx --pipeline-options=tma=false %s | %python %S/Inputs/loads_before_wait.py | FileCheck %s

// A load with no such token is free, which also shows that the count can see one.
// RUN: tile-translate --tile-to-ptx %S/Inputs/dependent-launch.mlir \
// RUN:   | %python %S/Inputs/loads_before_wait.py | FileCheck %s --check-prefix=FREE
// FREE: consumer: {{[1-9][0-9]*}} early

!ptr = !tile.ptr<bf16>
!matrix = !tile.tensor_view<1024x1024xbf16, strides=[1024, 1]>
!tiles = !tile.partition_view<64x64, !matrix, padding=zero>
!operand = tensor<64x64xbf16>
!sum = tensor<64x64xf32>

func.func private @tiles(%base: !ptr) -> !tiles {
  %aligned = tile.assume div_by<16>, %base : !ptr
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  return %tiles : !tiles
}

// CHECK: wait_before_the_loop: 0 early of {{[1-9]}}
tile.entry @wait_before_the_loop(%a: !ptr, %c: !ptr, %steps: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %a_tiles = func.call @tiles(%a) : (!ptr) -> !tiles
  %c_tiles = func.call @tiles(%c) : (!ptr) -> !tiles
  %ready = tile.gdc_wait_tko
  %sum = scf.for %k = %zero to %steps step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %lhs, %t0 = tile.load_view_tko weak %a_tiles[%zero, %k] token = %ready : !tiles[i32, i32] -> !operand
    %rhs, %t1 = tile.load_view_tko weak %a_tiles[%k, %zero] token = %ready : !tiles[i32, i32] -> !operand
    %next = tile.mmaf %lhs, %rhs, %acc : !operand, !operand, !sum
    scf.yield %next : !sum
  }
  %result = arith.truncf %sum : !sum to !operand
  %t2 = tile.store_view_tko weak %result, %c_tiles[%zero, %zero] : !operand, !tiles[i32, i32]
  tile.return
}

// CHECK: wait_in_the_loop: 0 early of {{[1-9]}}
tile.entry @wait_in_the_loop(%a: !ptr, %c: !ptr, %steps: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %a_tiles = func.call @tiles(%a) : (!ptr) -> !tiles
  %c_tiles = func.call @tiles(%c) : (!ptr) -> !tiles
  %sum = scf.for %k = %zero to %steps step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %ready = tile.gdc_wait_tko
    %lhs, %t0 = tile.load_view_tko weak %a_tiles[%zero, %zero] token = %ready : !tiles[i32, i32] -> !operand
    %rhs, %t1 = tile.load_view_tko weak %a_tiles[%k, %zero] token = %ready : !tiles[i32, i32] -> !operand
    %next = tile.mmaf %lhs, %rhs, %acc : !operand, !operand, !sum
    scf.yield %next : !sum
  }
  %result = arith.truncf %sum : !sum to !operand
  %t2 = tile.store_view_tko weak %result, %c_tiles[%zero, %zero] : !operand, !tiles[i32, i32]
  tile.return
}

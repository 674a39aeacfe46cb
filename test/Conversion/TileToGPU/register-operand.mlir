// ptxas clobbers a left operand in registers that the next iteration still needs, which only a GPU would show.
// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule --tile-gpu-plan --tile-gpu-lower-mma | FileCheck %s

!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

// CHECK-LABEL: @left_operands
tile.entry @left_operands(%out: !tile.ptr<f32>, %x: f16, %n: i32) {
  %kept = tile.broadcast %x : f16 -> !half
  %zeros = arith.constant dense<0.0> : !sum
  %total = scf.for %i = %n to %n step %n iter_args(%acc = %zeros) -> !sum : i32 {
    // LLVM would hoist this, so it goes through shared memory.
    // CHECK: tile_gpu.wgmma {{.*}} : (!buffer{{[0-9]*}}, !buffer
    %same = arith.negf %kept : !half
    %first = tile.mmaf %same, %kept, %acc : !half, !half, !sum
    // CHECK: tile_gpu.wgmma {{.*}} : (tensor<64x64xf16>, !buffer
    %anew = arith.truncf %first : !sum to !half
    %second = tile.mmaf %anew, %kept, %first : !half, !half, !sum
    scf.yield %second : !sum
  }
  tile.print_tko "%f"(%total : !sum)
  tile.return
}

// The plan has no buffer for the result of an MMA, even of one that becomes a loop.
// CHECK-LABEL: @after_fma
// CHECK: tile_gpu.wgmma {{.*}} : (tensor<64x64xf16>, !buffer
tile.entry @after_fma(%x: f16, %y: f32, %n: i32) {
  %kept = tile.broadcast %x : f16 -> !half
  %wide = tile.broadcast %y : f32 -> !sum
  %total = scf.for %i = %n to %n step %n iter_args(%acc = %wide) -> !sum : i32 {
    %first = tile.mmaf %wide, %wide, %wide : !sum, !sum, !sum
    %anew = arith.truncf %first : !sum to !half
    %second = tile.mmaf %anew, %kept, %acc : !half, !half, !sum
    scf.yield %second : !sum
  }
  tile.print_tko "%f"(%total : !sum)
  tile.return
}

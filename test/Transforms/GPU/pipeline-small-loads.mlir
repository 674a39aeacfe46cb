// A small load goes to the top of its iteration, past all that it need not follow.
// DEFINE: %{pipeline} = tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize \
// DEFINE:   --tile-gpu-lower-mma --tile-gpu-assign-layouts --tile-gpu-pipeline
// RUN: sed 's/TOKEN//' %s | %{pipeline} | FileCheck %s --check-prefix=FREE
// FREE: scf.for
// FREE: tile.load_ptr_tko
// FREE: tile_gpu.stage
// FREE: tile_gpu.tma_store %

// RUN: sed 's/TOKEN/token = %%stored/' %s | %{pipeline} | FileCheck %s --check-prefix=ORDERED
// ORDERED: scf.for
// ORDERED: tile_gpu.tma_store %
// ORDERED: tile_gpu.tma_store_wait
// ORDERED: tile.load_ptr_tko

!matrix = !tile.tensor_view<1024x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>

tile.entry @gated(%in: !tile.ptr<f16>, %gates: !tile.ptr<f32>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ones = arith.constant dense<1.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %last = scf.for %i = %zero to %n step %one iter_args(%state = %ones) -> !sum : i32 {
    %narrow = arith.truncf %state : !sum to !half
    %stored = tile.store_view_tko weak %narrow, %tiles[%n, %zero] : !half, !tiles[i32, i32]
    %k, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %product = tile.mmaf %k, %narrow, %state : !half, !half, !sum
    %place = tile.offset %gates, %i : !tile.ptr<f32>, i32
    %gate, %t1 = tile.load_ptr_tko weak %place TOKEN : !tile.ptr<f32>
    %all = tile.broadcast %gate : f32 -> !sum
    %next = arith.mulf %product, %all : !sum
    scf.yield %next : !sum
  }
  tile.print_tko "%f"(%last : !sum)
  tile.return
}

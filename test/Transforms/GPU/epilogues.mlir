// What follows a GEMM's loop: its layouts, and when its loads start.
// DEFINE: %{layouts} = tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-specialize \
// DEFINE:   --tile-gpu-lower-mma --tile-gpu-assign-layouts

// Converting the sum once replaces four conversions of what is loaded and stored.
// RUN: sed 's/TOKEN//' %s | %{layouts} | FileCheck %s --check-prefix=SUM --implicit-check-not=convert_layout
// SUM: tile_gpu.convert_layout {{.*}}64x64xf32

// With one product there is nothing to gain.
// RUN: sed 's/TOKEN//; /MORE$/d' %s | %{layouts} | FileCheck %s --check-prefix=NARROW --implicit-check-not=convert_layout
// NARROW-COUNT-2: tile_gpu.convert_layout {{.*}}64x64xf16

// RUN: sed 's/TOKEN//' %s | %{layouts} --tile-gpu-pipeline | FileCheck %s --check-prefix=EARLY
// EARLY: tile.load_ptr_tko
// EARLY: tile_gpu.wgmma

// RUN: sed 's/TOKEN/token = %%cleared/; s/^ *.. CLEAR//' %s | %{layouts} --tile-gpu-pipeline | FileCheck %s --check-prefix=LATE
// LATE: tile_gpu.wgmma
// LATE: tile.store_ptr_tko
// LATE: tile.load_ptr_tko

!matrix = !tile.tensor_view<1024x64xf16, strides=[64, 1]>
!tiles = !tile.partition_view<64x64, !matrix>
!half = tensor<64x64xf16>
!sum = tensor<64x64xf32>
!places = tensor<64x64x!tile.ptr<f16>>

tile.entry @gated(%in: !tile.ptr<f16>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %total = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %next = tile.mmaf %a, %a, %acc : !half, !half, !sum
    scf.yield %next : !sum
  }
  %iota = tile.iota : tensor<4096xi32>
  %offsets = tile.reshape %iota : tensor<4096xi32> -> tensor<64x64xi32>
  %bases = tile.broadcast %aligned : !tile.ptr<f16> -> !places
  %places = tile.offset %bases, %offsets : !places, tensor<64x64xi32>
  // CLEAR %nothing = arith.constant dense<0.0> : !half
  // CLEAR %cleared = tile.store_ptr_tko weak %places, %nothing : !places
  %narrow, %t1 = tile.load_ptr_tko weak %places TOKEN : !places
  %gate = arith.extf %narrow : !half to !sum
  %first = arith.mulf %total, %gate : !sum
  %out0 = arith.truncf %first : !sum to !half
  %t2 = tile.store_ptr_tko weak %places, %out0 token = %t1 : !places
  %square = arith.mulf %gate, %gate : !sum // MORE
  %second = arith.mulf %total, %square : !sum // MORE
  %out1 = arith.truncf %second : !sum to !half // MORE
  %t3 = tile.store_ptr_tko weak %places, %out1 token = %t2 : !places // MORE
  tile.return
}

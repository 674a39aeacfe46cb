// A kernel that strides over its tiles by a GPU's count of SMs has one block on each.
// DEFINE: %{step} = 132
// DEFINE: %{depth} = 64
// DEFINE: %{columns} = 128
// DEFINE: %{search} = sed 's/STEP/%{step}/; s/DEPTH/%{depth}/g; s/COLUMNS/%{columns}/g' %s \
// DEFINE:   | tile-opt --tile-set-target --tile-gpu-schedule | FileCheck %s --check-prefix

// RUN: %{search}=ONE
// ONE: #tile_gpu.schedule<warps = 4>

// REDEFINE: %{step} = 264
// RUN: %{search}=TWO
// REDEFINE: %{step} = 4
// RUN: %{search}=TWO
// TWO: #tile_gpu.schedule<warps = 4, blocks = 2,

// Its operands are still sliced, where only two of each would fit.
// REDEFINE: %{step} = 132
// REDEFINE: %{depth} = 128
// REDEFINE: %{columns} = 256
// RUN: %{search}=SLICED
// SLICED: #tile_gpu.schedule<warps = 8, slice_bytes = 32768>

!matrix = !tile.tensor_view<65536x4096xf16, strides=[4096, 1]>
!left = !tile.partition_view<128xDEPTH, !matrix>
!right = !tile.partition_view<DEPTHxCOLUMNS, !matrix>
!sums = !tile.partition_view<128xCOLUMNS, !matrix>
!sum = tensor<128xCOLUMNSxf32>

tile.entry @matmul(%in: !tile.ptr<f16>, %tiles: i32, %n: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %step = arith.constant STEP : i32
  %zeros = arith.constant dense<0.0> : !sum
  %x, %y, %z = tile.get_tile_block_id
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %left = tile.make_partition_view %matrix : !left
  %right = tile.make_partition_view %matrix : !right
  %sums = tile.make_partition_view %matrix : !sums
  scf.for %row = %x to %tiles step %step : i32 {
    %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
      %a, %t0 = tile.load_view_tko weak %left[%row, %i] : !left[i32, i32] -> tensor<128xDEPTHxf16>
      %b, %t1 = tile.load_view_tko weak %right[%i, %zero] : !right[i32, i32] -> tensor<DEPTHxCOLUMNSxf16>
      %next = tile.mmaf %a, %b, %acc : tensor<128xDEPTHxf16>, tensor<DEPTHxCOLUMNSxf16>, !sum
      scf.yield %next : !sum
    }
    %half = arith.truncf %last : !sum to tensor<128xCOLUMNSxf16>
    %t2 = tile.store_view_tko weak %half, %sums[%row, %zero] : tensor<128xCOLUMNSxf16>, !sums[i32, i32]
  }
  tile.return
}

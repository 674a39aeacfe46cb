// DEFINE: %{hints} =
// DEFINE: %{rows} = 128
// DEFINE: %{columns} = 256
// DEFINE: %{search} = sed 's/ROWS/%{rows}/g; s/COLUMNS/%{columns}/g; s/HINTS/%{hints}/' %s \
// DEFINE:   | tile-opt --tile-set-target --tile-gpu-schedule --tile-gpu-schedule=warps=1 --remarks-filter='tile-.*' 2>&1

// The trials leave no trace, and a kernel keeps the schedule that it has.
// RUN: %{search} | FileCheck %s --check-prefix=WIDE --implicit-check-not=tile-gpu-plan --implicit-check-not=tile_gpu.ring
// WIDE: schedules takes about {{[0-9]+}} cycles, bound by {{.*}}; 152 of 232 registers
// WIDE: #tile_gpu.schedule<warps = 8>

// The sum alone would take 256 registers of each thread.
// REDEFINE: %{hints} = num_worker_warps_per_cta = 4, occupancy = 1
// RUN: %{search} | FileCheck %s --check-prefix=DROPPED --implicit-check-not='occupancy = 1 is dropped'
// DROPPED: num_worker_warps_per_cta = 4 is dropped
// DROPPED: #tile_gpu.schedule<warps = 8>

// REDEFINE: %{columns} = 128
// RUN: %{search} | FileCheck %s --check-prefix=KEPT --implicit-check-not=dropped
// KEPT: #tile_gpu.schedule<warps = 4>

// REDEFINE: %{hints} = occupancy = 1
// RUN: %{search} | FileCheck %s --check-prefix=KEPT

// REDEFINE: %{hints} =
// RUN: %{search} | FileCheck %s --check-prefix=SQUARE
// SQUARE: #tile_gpu.schedule<warps = 4, blocks = 2,

// REDEFINE: %{rows} = 256
// REDEFINE: %{columns} = 256
// RUN: %{search} | FileCheck %s --check-prefix=LARGE
// LARGE: #tile_gpu.schedule<warps = 8, {{row|column}}_pieces = 2>

// Eight rows are too few for any tensor core, but eight columns are not.
// REDEFINE: %{rows} = 8
// RUN: %{search} | FileCheck %s --check-prefix=SHORT
// SHORT: #tile_gpu.schedule<{{.*}}swapped = [0]

// The cuts stop at the most pieces that a schedule can have.
// REDEFINE: %{rows} = 16
// REDEFINE: %{columns} = 65536
// RUN: %{search} | FileCheck %s --check-prefix=MOST
// MOST: #tile_gpu.schedule<{{.*}}column_pieces = 64

!matrix = !tile.tensor_view<4096x4096xf16, strides=[4096, 1]>
!left = !tile.partition_view<ROWSx64, !matrix>
!right = !tile.partition_view<64xCOLUMNS, !matrix>
!sums = !tile.partition_view<ROWSxCOLUMNS, !matrix>
!sum = tensor<ROWSxCOLUMNSxf32>

tile.entry @matmul(%in: !tile.ptr<f16>, %n: i32) attributes {optimization_hints = {HINTS}} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %row, %column, %z = tile.get_tile_block_id
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %matrix = tile.make_tensor_view %aligned : !matrix
  %left = tile.make_partition_view %matrix : !left
  %right = tile.make_partition_view %matrix : !right
  %sums = tile.make_partition_view %matrix : !sums
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %a, %t0 = tile.load_view_tko weak %left[%row, %i] : !left[i32, i32] -> tensor<ROWSx64xf16>
    %b, %t1 = tile.load_view_tko weak %right[%i, %column] : !right[i32, i32] -> tensor<64xCOLUMNSxf16>
    %next = tile.mmaf %a, %b, %acc : tensor<ROWSx64xf16>, tensor<64xCOLUMNSxf16>, !sum
    scf.yield %next : !sum
  }
  %half = arith.truncf %last : !sum to tensor<ROWSxCOLUMNSxf16>
  %t2 = tile.store_view_tko weak %half, %sums[%row, %column] : tensor<ROWSxCOLUMNSxf16>, !sums[i32, i32]
  tile.return
}

// Who copies, where TMA cannot bring the left operand.
// DEFINE: %{rows} = 64
// DEFINE: %{columns} = 64
// DEFINE: %{tma} = false
// DEFINE: %{search} = sed 's/ROWS/%{rows}/g; s/COLUMNS/%{columns}/g; s/ALLOWED/%{tma}/' %s \
// DEFINE:   | tile-opt --tile-set-target --tile-gpu-schedule | FileCheck %s --check-prefix

// RUN: %{search}=MULTISTAGE
// MULTISTAGE: #tile_gpu.schedule<warps = 4, {{.*}}copies = multistage

// One block fills an SM, so a role takes no other's place.
// REDEFINE: %{rows} = 128
// REDEFINE: %{columns} = 256
// RUN: %{search}=ROLE
// ROLE: #tile_gpu.schedule<
// ROLE-NOT: multistage

// REDEFINE: %{rows} = 64
// REDEFINE: %{columns} = 64
// REDEFINE: %{tma} = true
// RUN: %{search}=ROLE

// Only further blocks hide a loop that loads nothing.
// RUN: sed 's/ROWS/64/g; s/COLUMNS/64/g; s/ALLOWED/true/; s/^ *.. SOLVE//; s/truncf %%sum/truncf %%solved/' %s \
// RUN:   | tile-opt --tile-set-target --tile-gpu-schedule | FileCheck %s --check-prefix=MULTISTAGE

// The least latency still leaves a buffer to fill ahead.
// RUN: sed 's/ROWS/64/g; s/COLUMNS/64/g; s/allow_tma = ALLOWED/latency = 1/' %s \
// RUN:   | tile-opt --tile-set-target --tile-gpu-schedule --tile-gpu-plan | FileCheck %s --check-prefix=LATENCY
// LATENCY: {latency = 1 : i64} {{.*}} stages = 3,

// A load cannot be made ahead of its own trip's wait, so that takes a role even on sm_80.
// RUN: sed 's/ROWS/64/g; s/COLUMNS/64/g; s/ALLOWED/true/; s/%%b, %%t1 =/%%w = tile.gdc_wait_tko &/; s/%%rights.%%k, %%y./& token = %%w/' %s \
// RUN:   | tile-translate --tile-to-ptx --arch=sm_80 | grep mbarrier

!ptr = !tile.ptr<f16>
!array = !tile.tensor_view<4096x4096xf16, strides=[4096, 1]>
!lefts = !tile.partition_view<ROWSx64, !array>
!rights = !tile.partition_view<64xCOLUMNS, !array>
!outs = !tile.partition_view<ROWSxCOLUMNS, !array>
!left = tensor<ROWSx64xf16>
!right = tensor<64xCOLUMNSxf16>
!sums = tensor<ROWSxCOLUMNSxf32>
!out = tensor<ROWSxCOLUMNSxf16>

tile.entry @gemm(%pointer: !ptr, %start: i32, %stop: i32) {
  %base = tile.assume div_by<16>, %pointer : !ptr
  %array = tile.make_tensor_view %base : !array
  %lefts = tile.make_partition_view %array : !lefts
  %rights = tile.make_partition_view %array : !rights
  %outs = tile.make_partition_view %array : !outs
  %x, %y, %z = tile.get_tile_block_id
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sums
  %sum = scf.for %k = %start to %stop step %one iter_args(%acc = %zeros) -> !sums : i32 {
    %a, %t0 = tile.load_view_tko weak %lefts[%x, %k] optimization_hints = {allow_tma = ALLOWED} : !lefts[i32, i32] -> !left
    %b, %t1 = tile.load_view_tko weak %rights[%k, %y] : !rights[i32, i32] -> !right
    %next = tile.mmaf %a, %b, %acc : !left, !right, !sums
    scf.yield %next : !sums
  }
  // SOLVE %solved = scf.for %k = %start to %stop step %one iter_args(%power = %sum) -> !sums : i32 {
  // SOLVE   %narrow = arith.truncf %power : !sums to !out
  // SOLVE   %square = tile.mmaf %narrow, %narrow, %zeros : !out, !out, !sums
  // SOLVE   scf.yield %square : !sums
  // SOLVE }
  %result = arith.truncf %sum : !sums to !out
  %t2 = tile.store_view_tko weak %result, %outs[%x, %y] : !out, !outs[i32, i32]
  tile.return
}

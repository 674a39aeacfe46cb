// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule --tile-gpu-plan --tile-gpu-warm-cache -o %t
// RUN: FileCheck %s --implicit-check-not='warm_cache %' < %t
// RUN: tile-opt %t --tile-gpu-warm-cache | diff - %t
// RUN: tile-opt %s --tile-set-target=arch=sm_80 --tile-gpu-schedule --tile-gpu-plan --tile-gpu-warm-cache | not grep tile_gpu.warm_cache
// RUN: tile-opt %s --tile-set-target --tile-gpu-schedule --tile-gpu-plan \
// RUN:   --mlir-disable-threading --tile-gpu-warm-cache --remarks-filter-missed='tile-gpu-warm-cache' -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=MISSED --implicit-check-not='[Missed]'

!ptr = !tile.ptr<f16>
!array = !tile.tensor_view<4096x32768xf16, strides=[32768, 1]>
!rows = !tile.partition_view<1x32768, !array>
!parts = !tile.partition_view<2x2048, !array>

// CHECK-LABEL: @fills_an_sm
// CHECK: %[[X:[a-z_0-9]+]], {{.*}} = tile.get_tile_block_id
// CHECK: %[[LATER:.*]] = arith.addi %[[X]], %c144
// CHECK: %[[EXISTS:.*]] = arith.cmpi ult, %[[LATER]]
// CHECK-NEXT: scf.if %[[EXISTS]]
// CHECK: tile_gpu.warm_cache %
// EXAMPLE: --tile-set-target --tile-gpu-schedule --tile-gpu-plan --tile-gpu-warm-cache
// EXAMPLE-SHOW: block_x|grid_x|_tko|warm_cache
tile.entry @fills_an_sm(%pointer: !ptr, %column: i32) {
  %base = tile.assume div_by<16>, %pointer : !ptr
  %array = tile.make_tensor_view %base : !array
  %rows = tile.make_partition_view %array : !rows
  %x, %y, %z = tile.get_tile_block_id
  %row, %read = tile.load_view_tko weak %rows[%x, %column] : !rows[i32, i32] -> tensor<1x32768xf16>
  tile.return
}

// CHECK-LABEL: @loop_over_rows
// CHECK: scf.for
// CHECK-COUNT-2: tile_gpu.warm_cache %
tile.entry @loop_over_rows(%pointer: !ptr, %start: i32, %stop: i32, %step: i32) {
  %base = tile.assume div_by<16>, %pointer : !ptr
  %array = tile.make_tensor_view %base : !array
  %parts = tile.make_partition_view %array : !parts
  scf.for %i = %start to %stop step %step : i32 {
    %part, %read = tile.load_view_tko weak %parts[%i, %start] : !parts[i32, i32] -> tensor<2x2048xf16>
  }
  tile.return
}

// CHECK-LABEL: @near_misses
tile.entry @near_misses(%pointer: !ptr, %rows: !tile.ptr<i32>, %start: i32, %stop: i32, %step: i32) {
  %base = tile.assume div_by<16>, %pointer : !ptr
  %array = tile.make_tensor_view %base : !array
  %parts = tile.make_partition_view %array : !parts
  %unaligned = tile.make_tensor_view %pointer : !array
  %unaligned_parts = tile.make_partition_view %unaligned : !parts
  %x, %y, %z = tile.get_tile_block_id
  %small, %t0 = tile.load_view_tko weak %parts[%x, %start] : !parts[i32, i32] -> tensor<2x2048xf16>
  scf.for %i = %start to %stop step %step : i32 {
    %along_a_row, %t1 = tile.load_view_tko weak %parts[%start, %i] : !parts[i32, i32] -> tensor<2x2048xf16>
    // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}aligned to 16 bytes
    %anywhere, %t2 = tile.load_view_tko weak %unaligned_parts[%i, %start] : !parts[i32, i32] -> tensor<2x2048xf16>
    %sometimes = arith.cmpi ne, %i, %x : i32
    scf.if %sometimes {
      // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}the load may not run then
      %guarded, %t3 = tile.load_view_tko weak %parts[%i, %start] : !parts[i32, i32] -> tensor<2x2048xf16>
    }
    // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}the load is not weak
    %strong, %t4 = tile.load_view_tko relaxed device %parts[%i, %start] : !parts[i32, i32] -> tensor<2x2048xf16>
    %row, %t5 = tile.load_ptr_tko weak %rows : !tile.ptr<i32>
    // MISSED: mlir:[[@LINE+1]]:{{.*}}[Missed] {{.*}}their index is loaded or carried
    %indirect, %t6 = tile.load_view_tko weak %parts[%row, %start] : !parts[i32, i32] -> tensor<2x2048xf16>
  }
  tile.return
}

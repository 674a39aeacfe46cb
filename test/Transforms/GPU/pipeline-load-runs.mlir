// A scheduling barrier follows a run of loads that takes many registers, but leaves enough.
// DEFINE: %{width} = 8192
// DEFINE: %{check} = sed 's/WIDTH/%{width}/g' %s | tile-opt --tile-set-target --tile-gpu-plan --tile-gpu-lower-views \
// DEFINE:   --tile-gpu-assign-layouts --tile-gpu-pipeline | FileCheck %s --check-prefix

// RUN: %{check}=TOGETHER
// TOGETHER: tile.load_ptr_tko
// TOGETHER-NOT: arith.extf
// TOGETHER: tile.load_ptr_tko
// TOGETHER-NEXT: tile_gpu.scheduling_barrier
// TOGETHER: arith.extf

// REDEFINE: %{width} = 2048
// RUN: %{check}=FREE
// REDEFINE: %{width} = 32768
// RUN: %{check}=FREE
// FREE: tile.load_ptr_tko
// FREE-NOT: scheduling_barrier

// RUN: sed 's/WIDTH/8192/g' %s | tile-translate --tile-to-ptx | FileCheck %s --check-prefix=PTX
// PTX-COUNT-8: ld.global.v4
// PTX-NOT: ld.global
// PTX: pmevent.mask 0;

!tiles = !tile.partition_view<WIDTH, <65536xbf16, strides=[1]>>
!half = tensor<WIDTHxbf16>
!single = tensor<WIDTHxf32>

tile.entry @gate(%base: !tile.ptr<bf16>) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 8>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<bf16>
  %array = tile.make_tensor_view %aligned : !tile.tensor_view<65536xbf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !tiles
  %x, %t = tile.load_view_tko weak %tiles[%zero] : !tiles[i32] -> !half
  %wide = arith.extf %x : !half to !single
  %gate = arith.divf %wide, %wide : !single
  %y, %u = tile.load_view_tko weak %tiles[%one] : !tiles[i32] -> !half
  %narrow = arith.truncf %gate : !single to !half
  %z = arith.mulf %narrow, %y : !half
  %v = tile.store_view_tko weak %z, %tiles[%zero] : !half, !tiles[i32]
  tile.return
}

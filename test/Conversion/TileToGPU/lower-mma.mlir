// RUN: tile-opt %s --tile-set-target --tile-gpu-lower-mma | FileCheck %s --implicit-check-not=tile.mmaf

!half = tensor<64x64xf16>
!byte = tensor<64x64xf8E4M3FN>
!sums = tensor<64x64xf32>
!panel = !tile_gpu.buffer<!half, offsets [2, 4, 8, 16, 32, 64, 144, 288, 576, 1024, 2048, 4096]>
!dense = !tile_gpu.buffer<!half, offsets [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096]>
#wgmma = #tile_gpu.mma<path = wgmma, slices = 1>

// A transpose is only another view. A buffer that wgmma cannot read is staged again.
// CHECK-LABEL: @from_rings
// CHECK: %[[PANEL:.*]] = tile_gpu.ring_wait
// CHECK: %[[DENSE:.*]] = tile_gpu.ring_wait
// CHECK: %[[TURNED:.*]] = tile_gpu.view %[[PANEL]]
// CHECK: %[[READ:.*]] = tile_gpu.load_shared %[[DENSE]]
// CHECK: %[[STAGED:.*]] = tile_gpu.stage %[[READ]]
// CHECK: %[[STARTED:.*]] = tile_gpu.wgmma %[[TURNED]], %[[STAGED]]
// CHECK-NEXT: tile_gpu.wgmma_wait pending 0(%[[STARTED]]
tile.entry @from_rings() {
  %zeros = arith.constant dense<0.0> : !sums
  %panels = tile_gpu.ring tma 2 : !tile_gpu.ring<!panel>
  %denses = tile_gpu.ring tma 2 : !tile_gpu.ring<!dense>
  %panel = tile_gpu.ring_wait %panels : !tile_gpu.ring<!panel>
  %dense = tile_gpu.ring_wait %denses : !tile_gpu.ring<!dense>
  %a = tile_gpu.load_shared %panel : (!panel) -> !half
  %b = tile_gpu.load_shared %dense : (!dense) -> !half
  %turned = tile.permute %a [1, 0] : !half -> !half
  %0 = tile.mmaf %turned, %b, %zeros {tile_gpu.mma = #wgmma} : !half, !half, !sums
  tile.return
}

// A left operand stays in registers, unless a whole loop would hold it there. Uses of one tile
// share its buffer.
// CHECK-LABEL: @in_a_loop
// CHECK: tile_gpu.stage
// CHECK-NOT: tile_gpu.stage
// CHECK: scf.for
// CHECK-NOT: tile_gpu.stage
// CHECK: tile_gpu.wgmma {{.*}} : (!buffer
// CHECK-NOT: tile_gpu.stage
// CHECK: tile_gpu.wgmma {{.*}} : (tensor<64x64xf16>, !buffer
tile.entry @in_a_loop(%n: i32) {
  %ones = arith.constant dense<1.0> : !half
  %zeros = arith.constant dense<0.0> : !sums
  scf.for %i = %n to %n step %n : i32 {
    %first = tile.mmaf %ones, %ones, %zeros {tile_gpu.mma = #wgmma} : !half, !half, !sums
    %rounded = arith.truncf %first : !sums to !half
    %second = tile.mmaf %rounded, %ones, %zeros {tile_gpu.mma = #wgmma} : !half, !half, !sums
  }
  tile.return
}

// CHECK-LABEL: @room_for_all
// CHECK-COUNT-2: tile_gpu.stage
// CHECK-NOT: tile_gpu.stage
// CHECK-COUNT-3: tile_gpu.wgmma %
// CHECK-NOT: tile_gpu.stage
tile.entry @room_for_all() {
  %zeros = arith.constant dense<0.0> : !sums
  %twos = arith.constant dense<2.0> : !half
  %ones = arith.constant dense<1.0> : !half
  %0 = tile.mmaf %ones, %ones, %zeros {tile_gpu.mma = #wgmma} : !half, !half, !sums
  %1 = tile.mmaf %twos, %twos, %0 {tile_gpu.mma = #wgmma} : !half, !half, !sums
  %2 = tile.mmaf %twos, %ones, %1 {tile_gpu.mma = #wgmma} : !half, !half, !sums
  tile.return
}

// CHECK-LABEL: @not_across_a_loop
// CHECK-NOT: tile_gpu.stage
// CHECK: scf.for
// CHECK: tile_gpu.stage
// CHECK: scf.yield
// CHECK: tile_gpu.stage
tile.entry @not_across_a_loop(%n: i32) {
  %zeros = arith.constant dense<0.0> : !sums
  %ones = arith.constant dense<1.0> : !half
  %0 = scf.for %i = %n to %n step %n iter_args(%acc = %zeros) -> !sums : i32 {
    %rounded = arith.truncf %acc : !sums to !half
    %next = tile.mmaf %rounded, %rounded, %acc {tile_gpu.mma = #wgmma} : !half, !half, !sums
    scf.yield %next : !sums
  }
  %1 = tile.mmaf %ones, %ones, %0 {tile_gpu.mma = #wgmma} : !half, !half, !sums
  tile.return
}

// Only neighbours share a large operand.
!wide = tensor<64x256xf16>
!wide_sums = tensor<64x256xf32>
// CHECK-LABEL: @one_mma_at_a_time
// CHECK: %[[FIRST:.*]] = tile_gpu.stage
// CHECK-COUNT-2: tile_gpu.wgmma %{{.*}}, %[[FIRST]],
// CHECK: tile_gpu.stage
// CHECK-NEXT: tile_gpu.wgmma %
// CHECK: tile_gpu.stage
// CHECK-NEXT: tile_gpu.wgmma %
tile.entry @one_mma_at_a_time() {
  %zeros = arith.constant dense<0.0> : !wide_sums
  %left = arith.constant dense<1.0> : !half
  %twos = arith.constant dense<2.0> : !wide
  %ones = arith.constant dense<1.0> : !wide
  %0 = tile.mmaf %left, %ones, %zeros {tile_gpu.mma = #wgmma} : !half, !wide, !wide_sums
  %1 = tile.mmaf %left, %ones, %0 {tile_gpu.mma = #wgmma} : !half, !wide, !wide_sums
  %2 = tile.mmaf %left, %twos, %1 {tile_gpu.mma = #wgmma} : !half, !wide, !wide_sums
  %3 = tile.mmaf %left, %ones, %2 {tile_gpu.mma = #wgmma} : !half, !wide, !wide_sums
  tile.return
}

// CHECK-LABEL: @fp8
tile.entry @fp8() {
  %ones = arith.constant dense<1.0> : !byte
  %acc = arith.constant dense<1.0> : !sums
  // CHECK: %[[ZEROS:.*]] = arith.constant dense<0.0
  // CHECK: tile_gpu.wgmma %{{.*}}, %{{.*}}, %[[ZEROS]]
  // CHECK: %[[PROMOTED:.*]] = arith.addf
  %0 = tile.mmaf %ones, %ones, %acc {tile_gpu.mma = #wgmma} : !byte, !byte, !sums
  // CHECK: tile_gpu.mma_sync %{{.*}}, %[[PROMOTED]] : (tensor<64x64xf16>, tensor<64x64xf16>,
  %1 = tile.mmaf %ones, %ones, %0 {tile_gpu.mma = #tile_gpu.mma<path = mma_sync, slices = 1>} : !byte, !byte, !sums
  tile.print_tko "%f"(%1 : !sums)
  tile.return
}

// CHECK-LABEL: @slices
// CHECK-COUNT-2: tile_gpu.stage {{.*}}{origin = 0 : i32}
// CHECK: scf.for
// CHECK: math.fma
// CHECK: tile_gpu.stage {{.*}}{origin = 32 : i32}
// CHECK: tile_gpu.stage {{.*}}{origin = 2048 : i32}
// CHECK: scf.for
// CHECK: math.fma
tile.entry @slices() {
  %ones = arith.constant dense<1.0> : !sums
  %0 = tile.mmaf %ones, %ones, %ones {tile_gpu.mma = #tile_gpu.mma<path = fma, slices = 2>} : !sums, !sums, !sums
  tile.print_tko "%f"(%0 : !sums)
  tile.return
}

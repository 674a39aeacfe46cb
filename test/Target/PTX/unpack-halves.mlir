// ptxas can miscompile `mov.b32 {low, high}`, so the high half comes from a shift.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s --implicit-check-not='mov.b32 {{[{].*[}]}},'

// CHECK: ld.global.v2.b32 {[[WORD:%r[0-9]+]],
// CHECK-DAG: cvt.u16.u32 %rs{{[0-9]+}}, [[WORD]];
// CHECK-DAG: shr.u32 high, [[WORD]], 16;
!halves = !tile.tensor_view<256xf16, strides=[1]>
!floats = !tile.tensor_view<256xf32, strides=[1]>

tile.entry @widen(%in: !tile.ptr<f16>, %out: !tile.ptr<f32>) attributes {optimization_hints = {num_worker_warps_per_cta = 1}} {
  %zero = arith.constant 0 : i32
  %aligned = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %halves = tile.make_tensor_view %aligned : !halves
  %target = tile.assume div_by<16>, %out : !tile.ptr<f32>
  %floats = tile.make_tensor_view %target : !floats
  %source = tile.make_partition_view %halves : !tile.partition_view<256, !halves>
  %result = tile.make_partition_view %floats : !tile.partition_view<256, !floats>
  %x, %read = tile.load_view_tko weak %source[%zero] : !tile.partition_view<256, !halves>[i32] -> tensor<256xf16>
  %wide = arith.extf %x : tensor<256xf16> to tensor<256xf32>
  %written = tile.store_view_tko weak %wide, %result[%zero] : tensor<256xf32>, !tile.partition_view<256, !floats>[i32]
  tile.return
}

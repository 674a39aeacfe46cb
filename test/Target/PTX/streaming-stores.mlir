// A masked store has a predicate and no branch. Its f32s fill whole sectors, so the load takes runs of 4 too.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s --implicit-check-not=shfl --implicit-check-not=bra
// RUN: tile-translate --tile-to-cubin %s -o %t

// CHECK-COUNT-2: ld.global.v2.b32
// CHECK-COUNT-2: @%p{{[0-9]+}} st.global.v4.b32
!is = tensor<256xi32>

tile.entry @widen(%in: !tile.ptr<f16>, %out: !tile.ptr<f32>, %count: i32)
    attributes {optimization_hints = {num_worker_warps_per_cta = 1}} {
  %x = tile.assume div_by<16>, %in : !tile.ptr<f16>
  %y = tile.assume div_by<16>, %out : !tile.ptr<f32>
  %n = tile.assume div_by<16>, %count : i32
  %iota = tile.iota : !is
  %ns = tile.broadcast %n : i32 -> !is
  %mask = arith.cmpi slt, %iota, %ns : !is
  %xs = tile.broadcast %x : !tile.ptr<f16> -> tensor<256x!tile.ptr<f16>>
  %ys = tile.broadcast %y : !tile.ptr<f32> -> tensor<256x!tile.ptr<f32>>
  %from = tile.offset %xs, %iota : tensor<256x!tile.ptr<f16>>, !is
  %to = tile.offset %ys, %iota : tensor<256x!tile.ptr<f32>>, !is
  %halves, %read = tile.load_ptr_tko weak %from : tensor<256x!tile.ptr<f16>>
  %wide = arith.extf %halves : tensor<256xf16> to tensor<256xf32>
  %written = tile.store_ptr_tko weak %to, %wide mask = %mask : tensor<256x!tile.ptr<f32>>
  tile.return
}

// ptxas can convert a float in a 16-bit register whose low byte is stored, so the byte comes from a word.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s
// RUN: tile-translate --tile-to-cubin %s -o %t

// CHECK: cvt.u32.u16 byte0, %rs
// CHECK-NEXT: st.global.b8 [{{.*}}], byte0;
// CHECK: cvt.u32.u16 byte1, %rs
// CHECK-NEXT: st.global.v2.b8 [{{.*}}], {byte0, byte1};
!bytes = !tile.tensor_view<64xi8, strides=[1]>

tile.entry @low_bytes(%x: f32, %one: !tile.ptr<i8>, %many: !tile.ptr<i8>)
    attributes {optimization_hints = {num_worker_warps_per_cta = 1}} {
  %half = arith.truncf %x : f32 to bf16
  %bits = arith.bitcast %half : bf16 to i16
  %byte = arith.trunci %bits : i16 to i8
  tile.store_ptr_tko weak %one, %byte : !tile.ptr<i8>
  %zero = arith.constant 0 : i32
  %aligned = tile.assume div_by<2>, %many : !tile.ptr<i8>
  %array = tile.make_tensor_view %aligned : !bytes
  %view = tile.make_partition_view %array : !tile.partition_view<64, !bytes>
  %steps = tile.iota : tensor<64xi8>
  %copies = tile.broadcast %byte : i8 -> tensor<64xi8>
  %tile = arith.muli %steps, %copies : tensor<64xi8>
  tile.store_view_tko weak %tile, %view[%zero] : tensor<64xi8>, !tile.partition_view<64, !bytes>[i32]
  tile.return
}

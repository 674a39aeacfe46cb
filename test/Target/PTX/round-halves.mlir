// No f32 is rounded to bf16 alone, which would take the unit of the special functions.
// RUN: tile-translate --tile-to-ptx %s | FileCheck %s --implicit-check-not=cvt.rn.bf16.f32

!singles = !tile.partition_view<256, <256xf32, strides=[1]>>
!halves = !tile.partition_view<256, <256xbf16, strides=[1]>>

// CHECK-LABEL: .entry there_and_back
// CHECK: cvt.rn.bf16x2.f32
tile.entry @there_and_back(%base: !tile.ptr<f32>) {
  %zero = arith.constant 0 : i32
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<f32>
  %array = tile.make_tensor_view %aligned : !tile.tensor_view<256xf32, strides=[1]>
  %tiles = tile.make_partition_view %array : !singles
  %x, %t = tile.load_view_tko weak %tiles[%zero] : !singles[i32] -> tensor<256xf32>
  %narrow = arith.truncf %x : tensor<256xf32> to tensor<256xbf16>
  %wide = arith.extf %narrow : tensor<256xbf16> to tensor<256xf32>
  %u = tile.store_view_tko weak %wide, %tiles[%zero] : tensor<256xf32>, !singles[i32]
  tile.return
}

// CHECK-LABEL: .entry masked
// CHECK: selp.f32
// CHECK: cvt.rn.bf16x2.f32
tile.entry @masked(%in: !tile.ptr<f32>, %out: !tile.ptr<bf16>) {
  %zero = arith.constant 0 : i32
  %ones = arith.constant dense<1.0> : tensor<256xf32>
  %zeros = arith.constant dense<0.0> : tensor<256xbf16>
  %source = tile.assume div_by<16>, %in : !tile.ptr<f32>
  %target = tile.assume div_by<16>, %out : !tile.ptr<bf16>
  %from = tile.make_tensor_view %source : !tile.tensor_view<256xf32, strides=[1]>
  %to = tile.make_tensor_view %target : !tile.tensor_view<256xbf16, strides=[1]>
  %singles = tile.make_partition_view %from : !singles
  %halves = tile.make_partition_view %to : !halves
  %x, %t = tile.load_view_tko weak %singles[%zero] : !singles[i32] -> tensor<256xf32>
  %keeps = arith.cmpf ogt, %x, %ones : tensor<256xf32>
  %narrow = arith.truncf %x : tensor<256xf32> to tensor<256xbf16>
  %y = arith.select %keeps, %narrow, %zeros : tensor<256xi1>, tensor<256xbf16>
  %u = tile.store_view_tko weak %y, %halves[%zero] : tensor<256xbf16>, !halves[i32]
  tile.return
}

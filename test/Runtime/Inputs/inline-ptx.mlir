// Replaces each of 1024 values with the number of its set bits.
!array = !tile.tensor_view<1024xi32, strides=[1]>
!view = !tile.partition_view<1024, !array>

tile.entry @count_bits(%values: !tile.ptr<i32>) {
  %zero = arith.constant 0 : i32
  %array = tile.make_tensor_view %values : !array
  %view = tile.make_partition_view %array : !view
  %bits, %loaded = tile.load_view_tko weak %view[%zero] : !view[i32] -> tensor<1024xi32>
  %counts = tile.inline_ptx pure "popc.b32 $0, $1;" (%bits) : (tensor<1024xi32>) -> tensor<1024xi32>
  %stored = tile.store_view_tko weak %counts, %view[%zero] token = %loaded : tensor<1024xi32>, !view[i32]
  tile.return
}

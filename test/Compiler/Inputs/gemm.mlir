// C = A * B for f16 matrices whose sides are multiples of 8, in small tiles.
!ptr = !tile.ptr<f16>
!matrix = !tile.tensor_view<?x?xf16, strides=[?, 1]>
!tall = !tile.partition_view<64x32, !matrix, padding=zero>
!square = !tile.partition_view<32x32, !matrix, padding=zero>

func.func private @matrix(%base: !ptr, %side: i32) -> !matrix {
  %aligned = tile.assume div_by<16>, %base : !ptr
  %n = tile.assume div_by<8>, %side : i32
  %matrix = tile.make_tensor_view %aligned shape(%n, %n : i32, i32) strides(%n : i32) : !matrix
  return %matrix : !matrix
}

tile.entry @gemm(%a: !ptr, %b: !ptr, %c: !ptr, %side: i32) {
  %a_matrix = func.call @matrix(%a, %side) : (!ptr, i32) -> !matrix
  %b_matrix = func.call @matrix(%b, %side) : (!ptr, i32) -> !matrix
  %c_matrix = func.call @matrix(%c, %side) : (!ptr, i32) -> !matrix
  %a_tiles = tile.make_partition_view %a_matrix : !tall
  %b_tiles = tile.make_partition_view %b_matrix : !square
  %c_tiles = tile.make_partition_view %c_matrix : !tall
  %row, %column, %unused = tile.get_tile_block_id
  %rows, %steps = tile.get_index_space_shape %a_tiles : !tall -> i32, i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : tensor<64x32xf32>
  %sum = scf.for %k = %zero to %steps step %one iter_args(%acc = %zeros) -> tensor<64x32xf32> : i32 {
    %lhs, %t0 = tile.load_view_tko weak %a_tiles[%row, %k] : !tall[i32, i32] -> tensor<64x32xf16>
    %rhs, %t1 = tile.load_view_tko weak %b_tiles[%k, %column] : !square[i32, i32] -> tensor<32x32xf16>
    %next = tile.mmaf %lhs, %rhs, %acc : tensor<64x32xf16>, tensor<32x32xf16>, tensor<64x32xf32>
    scf.yield %next : tensor<64x32xf32>
  }
  %result = arith.truncf %sum : tensor<64x32xf32> to tensor<64x32xf16>
  %t2 = tile.store_view_tko weak %result, %c_tiles[%row, %column] : tensor<64x32xf16>, !tall[i32, i32]
  tile.return
}

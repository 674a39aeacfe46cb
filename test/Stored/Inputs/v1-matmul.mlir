// C = A * B for row-major bf16 matrices, one 128x128 tile of C per tile block.
// Each array comes as cuTile passes it: pointer, sizes, strides.
!ptr = !tile.ptr<bf16>
!matrix = !tile.tensor_view<?x?xbf16, strides=[?, 1]>
!a_tiles = !tile.partition_view<128x64, !matrix, padding=zero>
!b_tiles = !tile.partition_view<64x128, !matrix, padding=zero>
!c_tiles = !tile.partition_view<128x128, !matrix>

// Rows that start on 16-byte boundaries allow TMA and wide accesses.
func.func private @aligned_matrix(%base: !ptr, %rows: i32, %cols: i32, %stride: i32) -> !matrix {
  %aligned_base = tile.assume div_by<16>, %base : !ptr
  %aligned_stride = tile.assume div_by<8>, %stride : i32
  %matrix = tile.make_tensor_view %aligned_base shape(%rows, %cols : i32, i32) strides(%aligned_stride : i32) : !matrix
  return %matrix : !matrix
}

tile.entry @matmul(%a: !ptr, %a_rows: i32, %a_cols: i32, %a_stride: i32, %a_unit: i32,
                   %b: !ptr, %b_rows: i32, %b_cols: i32, %b_stride: i32, %b_unit: i32,
                   %c: !ptr, %c_rows: i32, %c_cols: i32, %c_stride: i32, %c_unit: i32) {
  %a_matrix = func.call @aligned_matrix(%a, %a_rows, %a_cols, %a_stride) : (!ptr, i32, i32, i32) -> !matrix
  %b_matrix = func.call @aligned_matrix(%b, %b_rows, %b_cols, %b_stride) : (!ptr, i32, i32, i32) -> !matrix
  %c_matrix = func.call @aligned_matrix(%c, %c_rows, %c_cols, %c_stride) : (!ptr, i32, i32, i32) -> !matrix
  %a_tiles = tile.make_partition_view %a_matrix : !a_tiles
  %b_tiles = tile.make_partition_view %b_matrix : !b_tiles
  %c_tiles = tile.make_partition_view %c_matrix : !c_tiles

  %row, %col, %unused = tile.get_tile_block_id
  %row_count, %steps = tile.get_index_space_shape %a_tiles : !a_tiles -> i32, i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : tensor<128x128xf32>
  %sum = scf.for %k = %zero to %steps step %one iter_args(%acc = %zeros) -> tensor<128x128xf32> : i32 {
    %lhs, %t0 = tile.load_view_tko weak %a_tiles[%row, %k] : !a_tiles[i32, i32] -> tensor<128x64xbf16>
    %rhs, %t1 = tile.load_view_tko weak %b_tiles[%k, %col] : !b_tiles[i32, i32] -> tensor<64x128xbf16>
    %next = tile.mmaf %lhs, %rhs, %acc : tensor<128x64xbf16>, tensor<64x128xbf16>, tensor<128x128xf32>
    scf.yield %next : tensor<128x128xf32>
  }
  %result = arith.truncf %sum : tensor<128x128xf32> to tensor<128x128xbf16>
  %t2 = tile.store_view_tko weak %result, %c_tiles[%row, %col] : tensor<128x128xbf16>, !c_tiles[i32, i32]
  tile.return
}

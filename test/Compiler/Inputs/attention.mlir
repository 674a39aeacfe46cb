// softmax(Q K^T) V for 128 queries a tile block, by the online method.
!ptr = !tile.ptr<f16>
!matrix = !tile.tensor_view<?x32xf16, strides=[32, 1]>
!queries = !tile.partition_view<128x32, !matrix, padding=zero>
!keys = !tile.partition_view<32x32, !matrix, padding=zero>
!half = tensor<128x32xf16>
!tile = tensor<128x32xf32>
!column = tensor<128xf32>

func.func private @matrix(%base: !ptr, %rows: i32) -> !matrix {
  %aligned = tile.assume div_by<16>, %base : !ptr
  %matrix = tile.make_tensor_view %aligned shape(%rows : i32) : !matrix
  return %matrix : !matrix
}

func.func private @across(%column: !column) -> !tile {
  %narrow = tile.reshape %column : !column -> tensor<128x1xf32>
  %wide = tile.broadcast %narrow : tensor<128x1xf32> -> !tile
  return %wide : !tile
}

tile.entry @attention(%q: !ptr, %k: !ptr, %v: !ptr, %out: !ptr, %length: i32) {
  %q_matrix = func.call @matrix(%q, %length) : (!ptr, i32) -> !matrix
  %k_matrix = func.call @matrix(%k, %length) : (!ptr, i32) -> !matrix
  %v_matrix = func.call @matrix(%v, %length) : (!ptr, i32) -> !matrix
  %out_matrix = func.call @matrix(%out, %length) : (!ptr, i32) -> !matrix
  %q_tiles = tile.make_partition_view %q_matrix : !queries
  %k_tiles = tile.make_partition_view %k_matrix : !keys
  %v_tiles = tile.make_partition_view %v_matrix : !keys
  %out_tiles = tile.make_partition_view %out_matrix : !queries
  %block, %unused:2 = tile.get_tile_block_id
  %steps, %one_column = tile.get_index_space_shape %k_tiles : !keys -> i32, i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !tile
  %no_total = arith.constant dense<0.0> : !column
  %no_top = arith.constant dense<0xFF800000> : !column
  %query, %t0 = tile.load_view_tko weak %q_tiles[%block, %zero] : !queries[i32, i32] -> !half

  %last:3 = scf.for %i = %zero to %steps step %one
      iter_args(%top = %no_top, %total = %no_total, %acc = %zeros) -> (!column, !column, !tile) : i32 {
    %key, %t1 = tile.load_view_tko weak %k_tiles[%i, %zero] : !keys[i32, i32] -> tensor<32x32xf16>
    %key_t = tile.permute %key [1, 0] : tensor<32x32xf16> -> tensor<32x32xf16>
    %scores = tile.mmaf %query, %key_t, %zeros : !half, tensor<32x32xf16>, !tile
    %best = tile.reduce %scores dim = 1 identities = [0xFF800000 : f32] : !tile -> !column {
    ^bb0(%element: f32, %so_far: f32):
      %greater = tile.maxf %element, %so_far : f32
      tile.yield %greater : f32
    }
    %new_top = tile.maxf %top, %best : !column
    %tops = func.call @across(%new_top) : (!column) -> !tile
    %shifted = arith.subf %scores, %tops : !tile
    %weights = math.exp2 %shifted : !tile
    %drop = arith.subf %top, %new_top : !column
    %decay = math.exp2 %drop : !column
    %added = tile.reduce %weights dim = 1 identities = [0.0 : f32] : !tile -> !column {
    ^bb0(%element: f32, %so_far: f32):
      %sum = arith.addf %element, %so_far : f32
      tile.yield %sum : f32
    }
    %new_total = math.fma %total, %decay, %added : !column
    %decays = func.call @across(%decay) : (!column) -> !tile
    %decayed = arith.mulf %acc, %decays : !tile
    %rounded = arith.truncf %weights : !tile to !half
    %value, %t2 = tile.load_view_tko weak %v_tiles[%i, %zero] : !keys[i32, i32] -> tensor<32x32xf16>
    %new_acc = tile.mmaf %rounded, %value, %decayed : !half, tensor<32x32xf16>, !tile
    scf.yield %new_top, %new_total, %new_acc : !column, !column, !tile
  }
  %totals = func.call @across(%last#1) : (!column) -> !tile
  %mean = arith.divf %last#2, %totals : !tile
  %result = arith.truncf %mean : !tile to !half
  %t3 = tile.store_view_tko weak %result, %out_tiles[%block, %zero] : !half, !queries[i32, i32]
  tile.return
}

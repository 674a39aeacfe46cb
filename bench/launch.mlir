// The kernel of launch.py, with the parameters that cuTile gives it.
!ptr = !tile.ptr<f32>
!array = !tile.tensor_view<?xf32, strides=[?]>
!view = !tile.partition_view<128, !array>

func.func private @tiles(%base: !ptr, %size: i32, %stride: i32) -> !view {
  %array = tile.make_tensor_view %base shape(%size : i32) strides(%stride : i32) : !array
  %view = tile.make_partition_view %array : !view
  return %view : !view
}

tile.entry @add(%a: !ptr, %a_size: i32, %a_stride: i32, %b: !ptr, %b_size: i32, %b_stride: i32,
                %c: !ptr, %c_size: i32, %c_stride: i32) {
  %a_tiles = func.call @tiles(%a, %a_size, %a_stride) : (!ptr, i32, i32) -> !view
  %b_tiles = func.call @tiles(%b, %b_size, %b_stride) : (!ptr, i32, i32) -> !view
  %c_tiles = func.call @tiles(%c, %c_size, %c_stride) : (!ptr, i32, i32) -> !view
  %block, %y, %z = tile.get_tile_block_id
  %lhs, %t0 = tile.load_view_tko weak %a_tiles[%block] : !view[i32] -> tensor<128xf32>
  %rhs, %t1 = tile.load_view_tko weak %b_tiles[%block] : !view[i32] -> tensor<128xf32>
  %sum = arith.addf %lhs, %rhs : tensor<128xf32>
  %loaded = tile.join_tokens %t0, %t1
  %t2 = tile.store_view_tko weak %sum, %c_tiles[%block] token = %loaded : tensor<128xf32>, !view[i32]
  tile.return
}

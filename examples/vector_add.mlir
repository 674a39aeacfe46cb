// C = A + B for f32 vectors of any length, 1024 elements per tile block.
// Each array comes as cuTile passes it: pointer, size, stride.
!ptr = !tile.ptr<f32>
!vector = !tile.tensor_view<?xf32, strides=[1]>
!tiles = !tile.partition_view<1024, !vector>

// A base on a 16-byte boundary allows wide accesses.
func.func private @aligned_tiles(%base: !ptr, %size: i32) -> !tiles {
  %aligned_base = tile.assume div_by<16>, %base : !ptr
  %vector = tile.make_tensor_view %aligned_base shape(%size : i32) : !vector
  %tiles = tile.make_partition_view %vector : !tiles
  return %tiles : !tiles
}

tile.entry @vector_add(%a: !ptr, %a_size: i32, %a_unit: i32,
                       %b: !ptr, %b_size: i32, %b_unit: i32,
                       %c: !ptr, %c_size: i32, %c_unit: i32) {
  %a_tiles = func.call @aligned_tiles(%a, %a_size) : (!ptr, i32) -> !tiles
  %b_tiles = func.call @aligned_tiles(%b, %b_size) : (!ptr, i32) -> !tiles
  %c_tiles = func.call @aligned_tiles(%c, %c_size) : (!ptr, i32) -> !tiles

  %block, %unused:2 = tile.get_tile_block_id
  %lhs, %t0 = tile.load_view_tko weak %a_tiles[%block] : !tiles[i32] -> tensor<1024xf32>
  %rhs, %t1 = tile.load_view_tko weak %b_tiles[%block] : !tiles[i32] -> tensor<1024xf32>
  %sum = arith.addf %lhs, %rhs : tensor<1024xf32>
  // The elements past the end of C are dropped.
  %t2 = tile.store_view_tko weak %sum, %c_tiles[%block] : tensor<1024xf32>, !tiles[i32]
  tile.return
}

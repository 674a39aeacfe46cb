// In each round every tile block takes its neighbour's 128 values.
!array = !tile.tensor_view<?xi32, strides=[1]>
!view = !tile.partition_view<128, !array>

tile.entry @rotate(%values: !tile.ptr<i32>, %rounds: i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %width = arith.constant 128 : i32
  %block, %y, %z = tile.get_tile_block_id
  %blocks, %rows, %layers = tile.get_num_tile_blocks
  %size = arith.muli %blocks, %width : i32
  %array = tile.make_tensor_view %values shape(%size : i32) : !array
  %view = tile.make_partition_view %array : !view
  %after = arith.addi %block, %one : i32
  %neighbour = arith.remui %after, %blocks : i32
  %start = tile.make_token
  %end = scf.for %round = %zero to %rounds step %one iter_args(%token = %start) -> !tile.token : i32 {
    %taken, %loaded = tile.load_view_tko weak %view[%neighbour] token = %token : !view[i32] -> tensor<128xi32>
    %all_loaded = tile.grid_barrier_tko token = %loaded
    %stored = tile.store_view_tko weak %taken, %view[%block] token = %all_loaded : tensor<128xi32>, !view[i32]
    %all_stored = tile.grid_barrier_tko token = %stored
    scf.yield %all_stored : !tile.token
  }
  tile.return
}

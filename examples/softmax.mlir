// The softmax of each row of an f32 matrix with up to 1024 columns, one row per tile block.
// Each array comes as cuTile passes it: pointer, sizes, strides.
!ptr = !tile.ptr<f32>
!matrix = !tile.tensor_view<?x?xf32, strides=[?, 1]>
// Padding with -inf changes neither a row's maximum nor its sum of exponentials.
!rows = !tile.partition_view<1x1024, !matrix, padding=neg_inf>
!row = tensor<1x1024xf32>

func.func private @rows_of(%base: !ptr, %rows: i32, %cols: i32, %stride: i32) -> !rows {
  %matrix = tile.make_tensor_view %base shape(%rows, %cols : i32, i32) strides(%stride : i32) : !matrix
  %view = tile.make_partition_view %matrix : !rows
  return %view : !rows
}

func.func private @across_row(%value: tensor<1xf32>) -> !row {
  %column = tile.reshape %value : tensor<1xf32> -> tensor<1x1xf32>
  %row = tile.broadcast %column : tensor<1x1xf32> -> !row
  return %row : !row
}

tile.entry @softmax(%x: !ptr, %x_rows: i32, %x_cols: i32, %x_stride: i32, %x_unit: i32,
                    %y: !ptr, %y_rows: i32, %y_cols: i32, %y_stride: i32, %y_unit: i32) {
  %width = arith.constant 1024 : i32
  %fits = arith.cmpi ule, %x_cols, %width : i32
  tile.assert %fits, "a row has more than 1024 columns" : i1

  %input = func.call @rows_of(%x, %x_rows, %x_cols, %x_stride) : (!ptr, i32, i32, i32) -> !rows
  %output = func.call @rows_of(%y, %y_rows, %y_cols, %y_stride) : (!ptr, i32, i32, i32) -> !rows
  %block, %unused:2 = tile.get_tile_block_id
  %zero = arith.constant 0 : i32
  %row, %t0 = tile.load_view_tko weak %input[%block, %zero] : !rows[i32, i32] -> !row

  // 0xFF800000 is -inf.
  %max = tile.reduce %row dim = 1 identities = [0xFF800000 : f32] : !row -> tensor<1xf32> {
  ^bb0(%element: f32, %so_far: f32):
    %greater = tile.maxf %element, %so_far : f32
    tile.yield %greater : f32
  }
  %maxes = func.call @across_row(%max) : (tensor<1xf32>) -> !row
  %shifted = arith.subf %row, %maxes : !row
  %weights = math.exp %shifted : !row
  %total = tile.reduce %weights dim = 1 identities = [0.0 : f32] : !row -> tensor<1xf32> {
  ^bb0(%element: f32, %so_far: f32):
    %sum = arith.addf %element, %so_far : f32
    tile.yield %sum : f32
  }
  %totals = func.call @across_row(%total) : (tensor<1xf32>) -> !row
  %result = arith.divf %weights, %totals : !row
  %t1 = tile.store_view_tko weak %result, %output[%block, %zero] : !row, !rows[i32, i32]
  tile.return
}

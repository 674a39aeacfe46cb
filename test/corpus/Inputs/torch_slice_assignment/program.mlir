#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (0, d1)>
module {
  func.func @main(%arg0: tensor<8x12xf32>, %arg1: tensor<3x4xf32>) -> tensor<8x12xf32> {
    %c1_i64 = arith.constant 1 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %c7 = arith.constant 7 : index
    %extracted_slice = tensor.extract_slice %arg0[2, 0] [3, 12] [1, 1] : tensor<8x12xf32> to tensor<3x12xf32>
    %inserted_slice = tensor.insert_slice %arg1 into %extracted_slice[0, 0] [3, 4] [1, 3] : tensor<3x4xf32> into tensor<3x12xf32>
    %inserted_slice_1 = tensor.insert_slice %inserted_slice into %arg0[2, 0] [3, 12] [1, 1] : tensor<3x12xf32> into tensor<8x12xf32>
    %extracted_slice_2 = tensor.extract_slice %inserted_slice_1[0, 1] [8, 1] [1, 1] : tensor<8x12xf32> to tensor<8x1xf32>
    %collapsed = tensor.collapse_shape %extracted_slice_2 [[0, 1]] : tensor<8x1xf32> into tensor<8xf32>
    %0 = tensor.empty() : tensor<8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%collapsed : tensor<8xf32>) outs(%0 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = arith.addf %in, %cst_0 : f32
      linalg.yield %13 : f32
    } -> tensor<8xf32>
    %2 = tensor.empty() : tensor<12xi64>
    %3 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%2 : tensor<12xi64>) {
    ^bb0(%out: i64):
      %13 = linalg.index 0 : index
      %14 = arith.index_cast %13 : index to i64
      linalg.yield %14 : i64
    } -> tensor<12xi64>
    %expanded = tensor.expand_shape %3 [[0, 1]] output_shape [1, 12] : tensor<12xi64> into tensor<1x12xi64>
    %4 = tensor.empty() : tensor<1x12xi1>
    %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%expanded : tensor<1x12xi64>) outs(%4 : tensor<1x12xi1>) {
    ^bb0(%in: i64, %out: i1):
      %13 = arith.cmpi eq, %in, %c1_i64 : i64
      linalg.yield %13 : i1
    } -> tensor<1x12xi1>
    %6 = tensor.empty() : tensor<8x12xf32>
    %7 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%1 : tensor<8xf32>) outs(%6 : tensor<8x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x12xf32>
    %8 = linalg.generic {indexing_maps = [#map3, #map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%5, %7, %inserted_slice_1 : tensor<1x12xi1>, tensor<8x12xf32>, tensor<8x12xf32>) outs(%6 : tensor<8x12xf32>) {
    ^bb0(%in: i1, %in_8: f32, %in_9: f32, %out: f32):
      %13 = arith.select %in, %in_8, %in_9 : f32
      linalg.yield %13 : f32
    } -> tensor<8x12xf32>
    %extracted_slice_3 = tensor.extract_slice %8[0, 1] [8, 1] [1, 1] : tensor<8x12xf32> to tensor<8x1xf32>
    %collapsed_4 = tensor.collapse_shape %extracted_slice_3 [[0, 1]] : tensor<8x1xf32> into tensor<8xf32>
    %9 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed_4 : tensor<8xf32>) outs(%6 : tensor<8x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x12xf32>
    %10 = linalg.generic {indexing_maps = [#map3, #map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%5, %9, %8 : tensor<1x12xi1>, tensor<8x12xf32>, tensor<8x12xf32>) outs(%6 : tensor<8x12xf32>) {
    ^bb0(%in: i1, %in_8: f32, %in_9: f32, %out: f32):
      %13 = arith.select %in, %in_8, %in_9 : f32
      linalg.yield %13 : f32
    } -> tensor<8x12xf32>
    %11 = linalg.fill ins(%cst : f32) outs(%6 : tensor<8x12xf32>) -> tensor<8x12xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%10 : tensor<8x12xf32>) outs(%11 : tensor<8x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %13 = linalg.index 0 : index
      %14 = linalg.index 1 : index
      %15 = arith.subi %c7, %13 : index
      %extracted = tensor.extract %10[%15, %14] : tensor<8x12xf32>
      linalg.yield %extracted : f32
    } -> tensor<8x12xf32>
    %extracted_slice_5 = tensor.extract_slice %12[0, 10] [8, 2] [1, 1] : tensor<8x12xf32> to tensor<8x2xf32>
    %cast = tensor.cast %extracted_slice_5 : tensor<8x2xf32> to tensor<8x?xf32>
    %extracted_slice_6 = tensor.extract_slice %12[0, 0] [8, 10] [1, 1] : tensor<8x12xf32> to tensor<8x10xf32>
    %cast_7 = tensor.cast %extracted_slice_6 : tensor<8x10xf32> to tensor<8x?xf32>
    %concat = tensor.concat dim(1) %cast, %cast_7 : (tensor<8x?xf32>, tensor<8x?xf32>) -> tensor<8x12xf32>
    return %concat : tensor<8x12xf32>
  }
}

#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<2x9x5xf32>, %arg1: tensor<2x3xi32>, %arg2: tensor<2x3xi32>) -> tensor<2x9x5xf32> {
    %c3 = arith.constant 3 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c0 = arith.constant 0 : index
    %0 = tensor.empty() : tensor<2x3x5xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1 : tensor<2x3xi32>) outs(%0 : tensor<2x3x5xf32>) {
    ^bb0(%in: i32, %out: f32):
      %3 = linalg.index 0 : index
      %4 = arith.index_cast %in : i32 to index
      %5 = linalg.index 2 : index
      %extracted = tensor.extract %arg0[%3, %4, %5] : tensor<2x9x5xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3x5xf32>
    %2 = scf.for %arg3 = %c0 to %c2 step %c1 iter_args(%arg4 = %arg0) -> (tensor<2x9x5xf32>) {
      %3 = scf.for %arg5 = %c0 to %c3 step %c1 iter_args(%arg6 = %arg4) -> (tensor<2x9x5xf32>) {
        %extracted = tensor.extract %arg2[%arg3, %arg5] : tensor<2x3xi32>
        %4 = arith.index_cast %extracted : i32 to index
        %extracted_slice = tensor.extract_slice %1[%arg3, %arg5, 0] [1, 1, 5] [1, 1, 1] : tensor<2x3x5xf32> to tensor<1x1x5xf32>
        %inserted_slice = tensor.insert_slice %extracted_slice into %arg6[%arg3, %4, 0] [1, 1, 5] [1, 1, 1] : tensor<1x1x5xf32> into tensor<2x9x5xf32>
        scf.yield %inserted_slice : tensor<2x9x5xf32>
      }
      scf.yield %3 : tensor<2x9x5xf32>
    }
    return %2 : tensor<2x9x5xf32>
  }
}


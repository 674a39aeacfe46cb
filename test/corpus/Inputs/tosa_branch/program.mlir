#map = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @main(%arg0: tensor<6x10xf32>, %arg1: tensor<6x10xf32>, %arg2: tensor<i1>) -> tensor<6x10xf32> {
    %extracted = tensor.extract %arg2[] : tensor<i1>
    %0 = scf.if %extracted -> (tensor<6x10xf32>) {
      %3 = tensor.empty() : tensor<6x10xf32>
      %4 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg1 : tensor<6x10xf32>, tensor<6x10xf32>) outs(%3 : tensor<6x10xf32>) {
      ^bb0(%in: f32, %in_0: f32, %out: f32):
        %5 = arith.addf %in, %in_0 : f32
        linalg.yield %5 : f32
      } -> tensor<6x10xf32>
      scf.yield %4 : tensor<6x10xf32>
    } else {
      %3 = tensor.empty() : tensor<6x10xf32>
      %4 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg0, %arg1 : tensor<6x10xf32>, tensor<6x10xf32>) outs(%3 : tensor<6x10xf32>) {
      ^bb0(%in: f32, %in_0: f32, %out: f32):
        %5 = arith.subf %in, %in_0 : f32
        linalg.yield %5 : f32
      } -> tensor<6x10xf32>
      scf.yield %4 : tensor<6x10xf32>
    }
    %1 = tensor.empty() : tensor<6x10xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%0 : tensor<6x10xf32>) outs(%1 : tensor<6x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %3 = math.absf %in : f32
      linalg.yield %3 : f32
    } -> tensor<6x10xf32>
    return %2 : tensor<6x10xf32>
  }
}


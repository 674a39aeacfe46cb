#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> ()>
#map2 = affine_map<() -> ()>
module {
  func.func @main(%arg0: tensor<24x10xf32>, %arg1: tensor<24x3xf32>, %arg2: tensor<10x20xf32>, %arg3: tensor<20x3xf32>) -> (tensor<f32>, tensor<10x20xf32>, tensor<20x3xf32>) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e-02 : f64
    %cst_1 = arith.constant 7.200000e+01 : f32
    %0 = tensor.empty() : tensor<24x20xf32>
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<24x20xf32>) -> tensor<24x20xf32>
    %2 = linalg.matmul ins(%arg0, %arg2 : tensor<24x10xf32>, tensor<10x20xf32>) outs(%1 : tensor<24x20xf32>) -> tensor<24x20xf32>
    %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<24x20xf32>) outs(%0 : tensor<24x20xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.cmpf ugt, %in, %cst : f32
      %31 = arith.select %30, %in, %cst : f32
      linalg.yield %31 : f32
    } -> tensor<24x20xf32>
    %4 = tensor.empty() : tensor<24x3xf32>
    %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<24x3xf32>) -> tensor<24x3xf32>
    %6 = linalg.matmul ins(%3, %arg3 : tensor<24x20xf32>, tensor<20x3xf32>) outs(%5 : tensor<24x3xf32>) -> tensor<24x3xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%6, %arg1 : tensor<24x3xf32>, tensor<24x3xf32>) outs(%4 : tensor<24x3xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %30 = arith.subf %in, %in_4 : f32
      linalg.yield %30 : f32
    } -> tensor<24x3xf32>
    %8 = tensor.empty() : tensor<3x20xf32>
    %transposed = linalg.transpose ins(%arg3 : tensor<20x3xf32>) outs(%8 : tensor<3x20xf32>) permutation = [1, 0] 
    %9 = linalg.matmul ins(%7, %transposed : tensor<24x3xf32>, tensor<3x20xf32>) outs(%1 : tensor<24x20xf32>) -> tensor<24x20xf32>
    %10 = tensor.empty() : tensor<24x20xi1>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%3 : tensor<24x20xf32>) outs(%10 : tensor<24x20xi1>) {
    ^bb0(%in: f32, %out: i1):
      %30 = arith.cmpf ogt, %in, %cst : f32
      linalg.yield %30 : i1
    } -> tensor<24x20xi1>
    %12 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%9, %11 : tensor<24x20xf32>, tensor<24x20xi1>) outs(%0 : tensor<24x20xf32>) {
    ^bb0(%in: f32, %in_4: i1, %out: f32):
      %30 = arith.uitofp %in_4 : i1 to f32
      %31 = arith.mulf %in, %30 : f32
      linalg.yield %31 : f32
    } -> tensor<24x20xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%7, %7 : tensor<24x3xf32>, tensor<24x3xf32>) outs(%4 : tensor<24x3xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %30 = arith.mulf %in, %in_4 : f32
      linalg.yield %30 : f32
    } -> tensor<24x3xf32>
    %14 = tensor.empty() : tensor<f32>
    %15 = linalg.fill ins(%cst : f32) outs(%14 : tensor<f32>) -> tensor<f32>
    %16 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "reduction"]} ins(%13 : tensor<24x3xf32>) outs(%15 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.addf %in, %out : f32
      linalg.yield %30 : f32
    } -> tensor<f32>
    %17 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = []} ins(%16 : tensor<f32>) outs(%14 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.divf %in, %cst_1 : f32
      linalg.yield %30 : f32
    } -> tensor<f32>
    %18 = tensor.empty() : tensor<10x24xf32>
    %transposed_2 = linalg.transpose ins(%arg0 : tensor<24x10xf32>) outs(%18 : tensor<10x24xf32>) permutation = [1, 0] 
    %19 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%transposed_2 : tensor<10x24xf32>) outs(%18 : tensor<10x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.truncf %cst_0 : f64 to f32
      %31 = arith.mulf %in, %30 : f32
      linalg.yield %31 : f32
    } -> tensor<10x24xf32>
    %20 = tensor.empty() : tensor<10x20xf32>
    %21 = linalg.fill ins(%cst : f32) outs(%20 : tensor<10x20xf32>) -> tensor<10x20xf32>
    %22 = linalg.matmul ins(%19, %12 : tensor<10x24xf32>, tensor<24x20xf32>) outs(%21 : tensor<10x20xf32>) -> tensor<10x20xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg2, %22 : tensor<10x20xf32>, tensor<10x20xf32>) outs(%20 : tensor<10x20xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %30 = arith.subf %in, %in_4 : f32
      linalg.yield %30 : f32
    } -> tensor<10x20xf32>
    %24 = tensor.empty() : tensor<20x24xf32>
    %transposed_3 = linalg.transpose ins(%3 : tensor<24x20xf32>) outs(%24 : tensor<20x24xf32>) permutation = [1, 0] 
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%transposed_3 : tensor<20x24xf32>) outs(%24 : tensor<20x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %30 = arith.truncf %cst_0 : f64 to f32
      %31 = arith.mulf %in, %30 : f32
      linalg.yield %31 : f32
    } -> tensor<20x24xf32>
    %26 = tensor.empty() : tensor<20x3xf32>
    %27 = linalg.fill ins(%cst : f32) outs(%26 : tensor<20x3xf32>) -> tensor<20x3xf32>
    %28 = linalg.matmul ins(%25, %7 : tensor<20x24xf32>, tensor<24x3xf32>) outs(%27 : tensor<20x3xf32>) -> tensor<20x3xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg3, %28 : tensor<20x3xf32>, tensor<20x3xf32>) outs(%26 : tensor<20x3xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %30 = arith.subf %in, %in_4 : f32
      linalg.yield %30 : f32
    } -> tensor<20x3xf32>
    return %17, %23, %29 : tensor<f32>, tensor<10x20xf32>, tensor<20x3xf32>
  }
}

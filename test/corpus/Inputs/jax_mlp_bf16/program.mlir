#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> ()>
module @jit_body attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<48x32xbf16>, %arg1: tensor<32x32xbf16>, %arg2: tensor<32x24xbf16>) -> (tensor<48x24xbf16> {jax.result_info = "result"}) {
    %0 = tensor.empty() : tensor<48x32xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<48x32xf32>) -> tensor<48x32xf32>
    %2 = linalg.matmul ins(%arg0, %arg1 : tensor<48x32xbf16>, tensor<32x32xbf16>) outs(%1 : tensor<48x32xf32>) -> tensor<48x32xf32>
    %3 = tensor.empty() : tensor<48x32xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%2, %2 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%3 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.mulf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %5 = tensor.empty() : tensor<48x32xf32>
    %6 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%4, %2 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%5 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.mulf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %cst_0 = arith.constant dense<4.471500e-02> : tensor<f32>
    %7 = tensor.empty() : tensor<48x32xf32>
    %8 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_0 : tensor<f32>) outs(%7 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<48x32xf32>
    %9 = tensor.empty() : tensor<48x32xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%8, %6 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%9 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.mulf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %11 = tensor.empty() : tensor<48x32xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%2, %10 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%11 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.addf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %cst_1 = arith.constant dense<0.797884583> : tensor<f32>
    %13 = tensor.empty() : tensor<48x32xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_1 : tensor<f32>) outs(%13 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<48x32xf32>
    %15 = tensor.empty() : tensor<48x32xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%14, %12 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%15 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.mulf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %17 = tensor.empty() : tensor<48x32xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<48x32xf32>) outs(%17 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %34 = math.tanh %in : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %cst_2 = arith.constant dense<1.000000e+00> : tensor<f32>
    %19 = tensor.empty() : tensor<48x32xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_2 : tensor<f32>) outs(%19 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<48x32xf32>
    %21 = tensor.empty() : tensor<48x32xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%20, %18 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%21 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.addf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %cst_3 = arith.constant dense<5.000000e-01> : tensor<f32>
    %23 = tensor.empty() : tensor<48x32xf32>
    %24 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_3 : tensor<f32>) outs(%23 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<48x32xf32>
    %25 = tensor.empty() : tensor<48x32xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%24, %22 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%25 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.mulf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %27 = tensor.empty() : tensor<48x32xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%2, %26 : tensor<48x32xf32>, tensor<48x32xf32>) outs(%27 : tensor<48x32xf32>) {
    ^bb0(%in: f32, %in_5: f32, %out: f32):
      %34 = arith.mulf %in, %in_5 : f32
      linalg.yield %34 : f32
    } -> tensor<48x32xf32>
    %29 = tensor.empty() : tensor<48x32xbf16>
    %30 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%28 : tensor<48x32xf32>) outs(%29 : tensor<48x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %34 = arith.truncf %in : f32 to bf16
      linalg.yield %34 : bf16
    } -> tensor<48x32xbf16>
    %31 = tensor.empty() : tensor<48x24xbf16>
    %cst_4 = arith.constant 0.000000e+00 : bf16
    %32 = linalg.fill ins(%cst_4 : bf16) outs(%31 : tensor<48x24xbf16>) -> tensor<48x24xbf16>
    %33 = linalg.matmul ins(%30, %arg2 : tensor<48x32xbf16>, tensor<32x24xbf16>) outs(%32 : tensor<48x24xbf16>) -> tensor<48x24xbf16>
    return %33 : tensor<48x24xbf16>
  }
}


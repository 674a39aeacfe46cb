#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> ()>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map6 = affine_map<(d0, d1) -> ()>
#map7 = affine_map<(d0, d1) -> (d0, d1)>
#map8 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
module @jit_body attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x72x32xf16>, %arg1: tensor<2x72x32xf16>, %arg2: tensor<2x72x32xf16>) -> (tensor<2x72x32xf16> {jax.result_info = "result"}) {
    %0 = tensor.empty() : tensor<2x72x72xf32>
    %cst = arith.constant 0.000000e+00 : f32
    %1 = linalg.fill ins(%cst : f32) outs(%0 : tensor<2x72x72xf32>) -> tensor<2x72x72xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map1, #map2], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%arg0, %arg1 : tensor<2x72x32xf16>, tensor<2x72x32xf16>) outs(%1 : tensor<2x72x72xf32>) {
    ^bb0(%in: f16, %in_7: f16, %out: f32):
      %36 = arith.extf %in : f16 to f32
      %37 = arith.extf %in_7 : f16 to f32
      %38 = arith.mulf %36, %37 : f32
      %39 = arith.addf %out, %38 : f32
      linalg.yield %39 : f32
    } -> tensor<2x72x72xf32>
    %cst_0 = arith.constant dense<6.000000e+00> : tensor<f32>
    %3 = tensor.empty() : tensor<2x72x72xf32>
    %4 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_0 : tensor<f32>) outs(%3 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x72x72xf32>
    %5 = tensor.empty() : tensor<2x72x72xf32>
    %6 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%2, %4 : tensor<2x72x72xf32>, tensor<2x72x72xf32>) outs(%5 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %36 = arith.divf %in, %in_7 : f32
      linalg.yield %36 : f32
    } -> tensor<2x72x72xf32>
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_2 = arith.constant 0xFF800000 : f32
    %7 = tensor.empty() : tensor<2x72xf32>
    %8 = linalg.fill ins(%cst_2 : f32) outs(%7 : tensor<2x72xf32>) -> tensor<2x72xf32>
    %9 = linalg.generic {indexing_maps = [#map4, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%6 : tensor<2x72x72xf32>) outs(%8 : tensor<2x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_7 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_7[] : tensor<f32>
      %extracted_8 = tensor.extract %from_elements[] : tensor<f32>
      %36 = arith.maximumf %extracted, %extracted_8 : f32
      %from_elements_9 = tensor.from_elements %36 : tensor<f32>
      %extracted_10 = tensor.extract %from_elements_9[] : tensor<f32>
      linalg.yield %extracted_10 : f32
    } -> tensor<2x72xf32>
    %cst_3 = arith.constant dense<0xFF800000> : tensor<f32>
    %10 = tensor.empty() : tensor<2x72xf32>
    %11 = linalg.generic {indexing_maps = [#map6, #map7], iterator_types = ["parallel", "parallel"]} ins(%cst_3 : tensor<f32>) outs(%10 : tensor<2x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x72xf32>
    %12 = tensor.empty() : tensor<2x72xf32>
    %13 = linalg.generic {indexing_maps = [#map7, #map7, #map7], iterator_types = ["parallel", "parallel"]} ins(%11, %9 : tensor<2x72xf32>, tensor<2x72xf32>) outs(%12 : tensor<2x72xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %36 = arith.maximumf %in, %in_7 : f32
      linalg.yield %36 : f32
    } -> tensor<2x72xf32>
    %14 = tensor.empty() : tensor<2x72x1xf32>
    %15 = linalg.generic {indexing_maps = [#map5, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13 : tensor<2x72xf32>) outs(%14 : tensor<2x72x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x72x1xf32>
    %16 = tensor.empty() : tensor<2x72x72xf32>
    %17 = linalg.generic {indexing_maps = [#map8, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<2x72x1xf32>) outs(%16 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x72x72xf32>
    %18 = tensor.empty() : tensor<2x72x72xf32>
    %19 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%6, %17 : tensor<2x72x72xf32>, tensor<2x72x72xf32>) outs(%18 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %36 = arith.subf %in, %in_7 : f32
      linalg.yield %36 : f32
    } -> tensor<2x72x72xf32>
    %20 = tensor.empty() : tensor<2x72x72xf32>
    %21 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%19 : tensor<2x72x72xf32>) outs(%20 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = math.exp %in : f32
      linalg.yield %36 : f32
    } -> tensor<2x72x72xf32>
    %cst_4 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_5 = arith.constant 0.000000e+00 : f32
    %22 = tensor.empty() : tensor<2x72xf32>
    %23 = linalg.fill ins(%cst_5 : f32) outs(%22 : tensor<2x72xf32>) -> tensor<2x72xf32>
    %24 = linalg.generic {indexing_maps = [#map4, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%21 : tensor<2x72x72xf32>) outs(%23 : tensor<2x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_7 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_7[] : tensor<f32>
      %extracted_8 = tensor.extract %from_elements[] : tensor<f32>
      %36 = arith.addf %extracted, %extracted_8 : f32
      %from_elements_9 = tensor.from_elements %36 : tensor<f32>
      %extracted_10 = tensor.extract %from_elements_9[] : tensor<f32>
      linalg.yield %extracted_10 : f32
    } -> tensor<2x72xf32>
    %25 = tensor.empty() : tensor<2x72x1xf32>
    %26 = linalg.generic {indexing_maps = [#map5, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%24 : tensor<2x72xf32>) outs(%25 : tensor<2x72x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x72x1xf32>
    %27 = tensor.empty() : tensor<2x72x72xf32>
    %28 = linalg.generic {indexing_maps = [#map8, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%26 : tensor<2x72x1xf32>) outs(%27 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x72x72xf32>
    %29 = tensor.empty() : tensor<2x72x72xf32>
    %30 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%21, %28 : tensor<2x72x72xf32>, tensor<2x72x72xf32>) outs(%29 : tensor<2x72x72xf32>) {
    ^bb0(%in: f32, %in_7: f32, %out: f32):
      %36 = arith.divf %in, %in_7 : f32
      linalg.yield %36 : f32
    } -> tensor<2x72x72xf32>
    %31 = tensor.empty() : tensor<2x72x72xf16>
    %32 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel", "parallel"]} ins(%30 : tensor<2x72x72xf32>) outs(%31 : tensor<2x72x72xf16>) {
    ^bb0(%in: f32, %out: f16):
      %36 = arith.truncf %in : f32 to f16
      linalg.yield %36 : f16
    } -> tensor<2x72x72xf16>
    %33 = tensor.empty() : tensor<2x72x32xf16>
    %cst_6 = arith.constant 0.000000e+00 : f16
    %34 = linalg.fill ins(%cst_6 : f16) outs(%33 : tensor<2x72x32xf16>) -> tensor<2x72x32xf16>
    %35 = linalg.batch_matmul ins(%32, %arg2 : tensor<2x72x72xf16>, tensor<2x72x32xf16>) outs(%34 : tensor<2x72x32xf16>) -> tensor<2x72x32xf16>
    return %35 : tensor<2x72x32xf16>
  }
}


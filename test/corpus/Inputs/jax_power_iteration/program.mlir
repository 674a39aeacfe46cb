#map = affine_map<() -> ()>
#map1 = affine_map<(d0, d1) -> (d1, d0)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0) -> ()>
#map4 = affine_map<(d0) -> (d0)>
module @jit_body attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<14x9xf32>, %arg1: tensor<9xf32>) -> (tensor<9xf32> {jax.result_info = "result[0]"}, tensor<f32> {jax.result_info = "result[1]"}, tensor<i32> {jax.result_info = "result[2]"}) {
    %cst = arith.constant dense<1.000000e+00> : tensor<f32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %0:4 = scf.while (%arg2 = %arg0, %arg3 = %arg1, %arg4 = %cst, %arg5 = %cst_0) : (tensor<14x9xf32>, tensor<9xf32>, tensor<f32>, tensor<i32>) -> (tensor<14x9xf32>, tensor<9xf32>, tensor<f32>, tensor<i32>) {
      %cst_1 = arith.constant dense<5.000000e-02> : tensor<f32>
      %1 = tensor.empty() : tensor<i1>
      %cst_2 = arith.constant 5.000000e-02 : f32
      %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = []} ins(%arg4 : tensor<f32>) outs(%1 : tensor<i1>) {
      ^bb0(%in: f32, %out: i1):
        %3 = arith.cmpf ogt, %in, %cst_2 : f32
        linalg.yield %3 : i1
      } -> tensor<i1>
      %extracted = tensor.extract %2[] : tensor<i1>
      scf.condition(%extracted) %arg2, %arg3, %arg4, %arg5 : tensor<14x9xf32>, tensor<9xf32>, tensor<f32>, tensor<i32>
    } do {
    ^bb0(%arg2: tensor<14x9xf32>, %arg3: tensor<9xf32>, %arg4: tensor<f32>, %arg5: tensor<i32>):
      %1 = tensor.empty() : tensor<9x14xf32>
      %2 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel"]} ins(%arg2 : tensor<14x9xf32>) outs(%1 : tensor<9x14xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<9x14xf32>
      %3 = tensor.empty() : tensor<14xf32>
      %cst_1 = arith.constant 0.000000e+00 : f32
      %4 = linalg.fill ins(%cst_1 : f32) outs(%3 : tensor<14xf32>) -> tensor<14xf32>
      %5 = linalg.matvec ins(%arg2, %arg3 : tensor<14x9xf32>, tensor<9xf32>) outs(%4 : tensor<14xf32>) -> tensor<14xf32>
      %6 = tensor.empty() : tensor<9xf32>
      %cst_2 = arith.constant 0.000000e+00 : f32
      %7 = linalg.fill ins(%cst_2 : f32) outs(%6 : tensor<9xf32>) -> tensor<9xf32>
      %8 = linalg.matvec ins(%2, %5 : tensor<9x14xf32>, tensor<14xf32>) outs(%7 : tensor<9xf32>) -> tensor<9xf32>
      %9 = func.call @norm(%8) : (tensor<9xf32>) -> tensor<f32>
      %10 = tensor.empty() : tensor<9xf32>
      %11 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel"]} ins(%9 : tensor<f32>) outs(%10 : tensor<9xf32>) {
      ^bb0(%in: f32, %out: f32):
        linalg.yield %in : f32
      } -> tensor<9xf32>
      %12 = tensor.empty() : tensor<9xf32>
      %13 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel"]} ins(%8, %11 : tensor<9xf32>, tensor<9xf32>) outs(%12 : tensor<9xf32>) {
      ^bb0(%in: f32, %in_6: f32, %out: f32):
        %23 = arith.divf %in, %in_6 : f32
        linalg.yield %23 : f32
      } -> tensor<9xf32>
      %14 = tensor.empty() : tensor<9xf32>
      %15 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel"]} ins(%13, %arg3 : tensor<9xf32>, tensor<9xf32>) outs(%14 : tensor<9xf32>) {
      ^bb0(%in: f32, %in_6: f32, %out: f32):
        %23 = arith.subf %in, %in_6 : f32
        linalg.yield %23 : f32
      } -> tensor<9xf32>
      %16 = tensor.empty() : tensor<9xf32>
      %17 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel"]} ins(%15 : tensor<9xf32>) outs(%16 : tensor<9xf32>) {
      ^bb0(%in: f32, %out: f32):
        %23 = math.absf %in : f32
        linalg.yield %23 : f32
      } -> tensor<9xf32>
      %cst_3 = arith.constant dense<0xFF800000> : tensor<f32>
      %cst_4 = arith.constant 0xFF800000 : f32
      %18 = tensor.empty() : tensor<f32>
      %19 = linalg.fill ins(%cst_4 : f32) outs(%18 : tensor<f32>) -> tensor<f32>
      %20 = linalg.generic {indexing_maps = [#map4, #map3], iterator_types = ["reduction"]} ins(%17 : tensor<9xf32>) outs(%19 : tensor<f32>) {
      ^bb0(%in: f32, %out: f32):
        %from_elements = tensor.from_elements %in : tensor<f32>
        %from_elements_6 = tensor.from_elements %out : tensor<f32>
        %extracted = tensor.extract %from_elements_6[] : tensor<f32>
        %extracted_7 = tensor.extract %from_elements[] : tensor<f32>
        %23 = arith.maximumf %extracted, %extracted_7 : f32
        %from_elements_8 = tensor.from_elements %23 : tensor<f32>
        %extracted_9 = tensor.extract %from_elements_8[] : tensor<f32>
        linalg.yield %extracted_9 : f32
      } -> tensor<f32>
      %cst_5 = arith.constant dense<1> : tensor<i32>
      %21 = tensor.empty() : tensor<i32>
      %c1_i32 = arith.constant 1 : i32
      %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = []} ins(%arg5 : tensor<i32>) outs(%21 : tensor<i32>) {
      ^bb0(%in: i32, %out: i32):
        %23 = arith.addi %in, %c1_i32 : i32
        linalg.yield %23 : i32
      } -> tensor<i32>
      scf.yield %arg2, %13, %20, %22 : tensor<14x9xf32>, tensor<9xf32>, tensor<f32>, tensor<i32>
    }
    return %0#1, %0#2, %0#3 : tensor<9xf32>, tensor<f32>, tensor<i32>
  }
  func.func private @norm(%arg0: tensor<9xf32>) -> tensor<f32> {
    %0 = tensor.empty() : tensor<9xf32>
    %1 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel"]} ins(%arg0, %arg0 : tensor<9xf32>, tensor<9xf32>) outs(%0 : tensor<9xf32>) {
    ^bb0(%in: f32, %in_1: f32, %out: f32):
      %7 = arith.mulf %in, %in_1 : f32
      linalg.yield %7 : f32
    } -> tensor<9xf32>
    %cst = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_0 = arith.constant 0.000000e+00 : f32
    %2 = tensor.empty() : tensor<f32>
    %3 = linalg.fill ins(%cst_0 : f32) outs(%2 : tensor<f32>) -> tensor<f32>
    %4 = linalg.generic {indexing_maps = [#map4, #map3], iterator_types = ["reduction"]} ins(%1 : tensor<9xf32>) outs(%3 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_1 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_1[] : tensor<f32>
      %extracted_2 = tensor.extract %from_elements[] : tensor<f32>
      %7 = arith.addf %extracted, %extracted_2 : f32
      %from_elements_3 = tensor.from_elements %7 : tensor<f32>
      %extracted_4 = tensor.extract %from_elements_3[] : tensor<f32>
      linalg.yield %extracted_4 : f32
    } -> tensor<f32>
    %5 = tensor.empty() : tensor<f32>
    %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = []} ins(%4 : tensor<f32>) outs(%5 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %7 = math.sqrt %in : f32
      linalg.yield %7 : f32
    } -> tensor<f32>
    return %6 : tensor<f32>
  }
}


#map = affine_map<(d0, d1) -> ()>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d2, d1)>
#map5 = affine_map<(d0, d1) -> (d1, d0)>
#map6 = affine_map<(d0, d1) -> (d0)>
#map7 = affine_map<() -> ()>
#map8 = affine_map<(d0) -> (d0)>
#map9 = affine_map<(d0) -> ()>
#map10 = affine_map<(d0, d1) -> (d0, 0)>
#map11 = affine_map<(d0, d1, d2) -> ()>
#map12 = affine_map<(d0, d1, d2) -> (d2)>
#map13 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
module @jit_body attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<30x12xf32>, %arg1: tensor<8x5xi32>, %arg2: tensor<8xi32>) -> (tensor<f32> {jax.result_info = "result[0]"}, tensor<i32> {jax.result_info = "result[1]"}) {
    %cst = arith.constant dense<0> : tensor<i32>
    %0 = tensor.empty() : tensor<8x5xi32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst : tensor<i32>) outs(%0 : tensor<8x5xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x5xi32>
    %2 = tensor.empty() : tensor<8x5xi1>
    %3 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1, %1 : tensor<8x5xi32>, tensor<8x5xi32>) outs(%2 : tensor<8x5xi1>) {
    ^bb0(%in: i32, %in_10: i32, %out: i1):
      %45 = arith.cmpi slt, %in, %in_10 : i32
      linalg.yield %45 : i1
    } -> tensor<8x5xi1>
    %cst_0 = arith.constant dense<30> : tensor<i32>
    %4 = tensor.empty() : tensor<8x5xi32>
    %5 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_0 : tensor<i32>) outs(%4 : tensor<8x5xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x5xi32>
    %6 = tensor.empty() : tensor<8x5xi32>
    %7 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1, %5 : tensor<8x5xi32>, tensor<8x5xi32>) outs(%6 : tensor<8x5xi32>) {
    ^bb0(%in: i32, %in_10: i32, %out: i32):
      %45 = arith.addi %in, %in_10 : i32
      linalg.yield %45 : i32
    } -> tensor<8x5xi32>
    %8 = tensor.empty() : tensor<8x5xi32>
    %9 = linalg.generic {indexing_maps = [#map1, #map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%3, %7, %arg1 : tensor<8x5xi1>, tensor<8x5xi32>, tensor<8x5xi32>) outs(%8 : tensor<8x5xi32>) {
    ^bb0(%in: i1, %in_10: i32, %in_11: i32, %out: i32):
      %45 = arith.select %in, %in_10, %in_11 : i32
      linalg.yield %45 : i32
    } -> tensor<8x5xi32>
    %10 = tensor.empty() : tensor<8x5x1xi32>
    %11 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9 : tensor<8x5xi32>) outs(%10 : tensor<8x5x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x5x1xi32>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %12 = tensor.empty() : tensor<8x5x12xf32>
    %13 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel", "parallel", "parallel"]} outs(%12 : tensor<8x5x12xf32>) {
    ^bb0(%out: f32):
      %45 = linalg.index 0 : index
      %46 = linalg.index 1 : index
      %47 = linalg.index 2 : index
      %extracted = tensor.extract %11[%45, %46, %c0] : tensor<8x5x1xi32>
      %48 = arith.index_cast %extracted : i32 to index
      %c0_10 = arith.constant 0 : index
      %c30 = arith.constant 30 : index
      %c29 = arith.constant 29 : index
      %49 = arith.maxsi %c0, %48 : index
      %50 = arith.minsi %49, %c29 : index
      %c2_11 = arith.constant 2 : index
      %c12 = arith.constant 12 : index
      %extracted_12 = tensor.extract %arg0[%50, %47] : tensor<30x12xf32>
      linalg.yield %extracted_12 : f32
    } -> tensor<8x5x12xf32>
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_2 = arith.constant 0.000000e+00 : f32
    %14 = tensor.empty() : tensor<8x12xf32>
    %15 = linalg.fill ins(%cst_2 : f32) outs(%14 : tensor<8x12xf32>) -> tensor<8x12xf32>
    %16 = linalg.generic {indexing_maps = [#map4, #map2], iterator_types = ["parallel", "parallel", "reduction"]} ins(%13 : tensor<8x5x12xf32>) outs(%15 : tensor<8x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_10 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_10[] : tensor<f32>
      %extracted_11 = tensor.extract %from_elements[] : tensor<f32>
      %45 = arith.addf %extracted, %extracted_11 : f32
      %from_elements_12 = tensor.from_elements %45 : tensor<f32>
      %extracted_13 = tensor.extract %from_elements_12[] : tensor<f32>
      linalg.yield %extracted_13 : f32
    } -> tensor<8x12xf32>
    %cst_3 = arith.constant dense<5.000000e+00> : tensor<f32>
    %17 = tensor.empty() : tensor<8x12xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_3 : tensor<f32>) outs(%17 : tensor<8x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x12xf32>
    %19 = tensor.empty() : tensor<8x12xf32>
    %20 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%16, %18 : tensor<8x12xf32>, tensor<8x12xf32>) outs(%19 : tensor<8x12xf32>) {
    ^bb0(%in: f32, %in_10: f32, %out: f32):
      %45 = arith.divf %in, %in_10 : f32
      linalg.yield %45 : f32
    } -> tensor<8x12xf32>
    %21 = tensor.empty() : tensor<12x30xf32>
    %22 = linalg.generic {indexing_maps = [#map5, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0 : tensor<30x12xf32>) outs(%21 : tensor<12x30xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<12x30xf32>
    %23 = tensor.empty() : tensor<8x30xf32>
    %cst_4 = arith.constant 0.000000e+00 : f32
    %24 = linalg.fill ins(%cst_4 : f32) outs(%23 : tensor<8x30xf32>) -> tensor<8x30xf32>
    %25 = linalg.matmul ins(%20, %22 : tensor<8x12xf32>, tensor<12x30xf32>) outs(%24 : tensor<8x30xf32>) -> tensor<8x30xf32>
    %26 = call @log_softmax(%25) : (tensor<8x30xf32>) -> tensor<8x30xf32>
    %27 = tensor.empty() : tensor<8x1xi32>
    %28 = linalg.generic {indexing_maps = [#map6, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg2 : tensor<8xi32>) outs(%27 : tensor<8x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x1xi32>
    %29 = call @take_along_axis(%26, %28) : (tensor<8x30xf32>, tensor<8x1xi32>) -> tensor<8x1xf32>
    %cst_5 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_6 = arith.constant 0.000000e+00 : f32
    %30 = tensor.empty() : tensor<f32>
    %31 = linalg.fill ins(%cst_6 : f32) outs(%30 : tensor<f32>) -> tensor<f32>
    %32 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["reduction", "reduction"]} ins(%29 : tensor<8x1xf32>) outs(%31 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_10 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_10[] : tensor<f32>
      %extracted_11 = tensor.extract %from_elements[] : tensor<f32>
      %45 = arith.addf %extracted, %extracted_11 : f32
      %from_elements_12 = tensor.from_elements %45 : tensor<f32>
      %extracted_13 = tensor.extract %from_elements_12[] : tensor<f32>
      linalg.yield %extracted_13 : f32
    } -> tensor<f32>
    %cst_7 = arith.constant dense<8.000000e+00> : tensor<f32>
    %33 = tensor.empty() : tensor<f32>
    %cst_8 = arith.constant 8.000000e+00 : f32
    %34 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = []} ins(%32 : tensor<f32>) outs(%33 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %45 = arith.divf %in, %cst_8 : f32
      linalg.yield %45 : f32
    } -> tensor<f32>
    %35 = tensor.empty() : tensor<f32>
    %36 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = []} ins(%34 : tensor<f32>) outs(%35 : tensor<f32>) {
    ^bb0(%in: f32, %out: f32):
      %45 = arith.negf %in : f32
      linalg.yield %45 : f32
    } -> tensor<f32>
    %37 = call @argmax(%25) : (tensor<8x30xf32>) -> tensor<8xi32>
    %38 = tensor.empty() : tensor<8xi1>
    %39 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel"]} ins(%37, %arg2 : tensor<8xi32>, tensor<8xi32>) outs(%38 : tensor<8xi1>) {
    ^bb0(%in: i32, %in_10: i32, %out: i1):
      %45 = arith.cmpi eq, %in, %in_10 : i32
      linalg.yield %45 : i1
    } -> tensor<8xi1>
    %40 = tensor.empty() : tensor<8xi32>
    %41 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel"]} ins(%39 : tensor<8xi1>) outs(%40 : tensor<8xi32>) {
    ^bb0(%in: i1, %out: i32):
      %45 = arith.extui %in : i1 to i32
      linalg.yield %45 : i32
    } -> tensor<8xi32>
    %cst_9 = arith.constant dense<0> : tensor<i32>
    %c0_i32 = arith.constant 0 : i32
    %42 = tensor.empty() : tensor<i32>
    %43 = linalg.fill ins(%c0_i32 : i32) outs(%42 : tensor<i32>) -> tensor<i32>
    %44 = linalg.generic {indexing_maps = [#map8, #map9], iterator_types = ["reduction"]} ins(%41 : tensor<8xi32>) outs(%43 : tensor<i32>) {
    ^bb0(%in: i32, %out: i32):
      %from_elements = tensor.from_elements %in : tensor<i32>
      %from_elements_10 = tensor.from_elements %out : tensor<i32>
      %extracted = tensor.extract %from_elements_10[] : tensor<i32>
      %extracted_11 = tensor.extract %from_elements[] : tensor<i32>
      %45 = arith.addi %extracted, %extracted_11 : i32
      %from_elements_12 = tensor.from_elements %45 : tensor<i32>
      %extracted_13 = tensor.extract %from_elements_12[] : tensor<i32>
      linalg.yield %extracted_13 : i32
    } -> tensor<i32>
    return %36, %44 : tensor<f32>, tensor<i32>
  }
  func.func private @log_softmax(%arg0: tensor<8x30xf32>) -> tensor<8x30xf32> {
    %cst = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_0 = arith.constant 0xFF800000 : f32
    %0 = tensor.empty() : tensor<8xf32>
    %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<8xf32>) -> tensor<8xf32>
    %2 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "reduction"]} ins(%arg0 : tensor<8x30xf32>) outs(%1 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_4 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_4[] : tensor<f32>
      %extracted_5 = tensor.extract %from_elements[] : tensor<f32>
      %26 = arith.maximumf %extracted, %extracted_5 : f32
      %from_elements_6 = tensor.from_elements %26 : tensor<f32>
      %extracted_7 = tensor.extract %from_elements_6[] : tensor<f32>
      linalg.yield %extracted_7 : f32
    } -> tensor<8xf32>
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %3 = tensor.empty() : tensor<8xf32>
    %4 = linalg.generic {indexing_maps = [#map9, #map8], iterator_types = ["parallel"]} ins(%cst_1 : tensor<f32>) outs(%3 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8xf32>
    %5 = tensor.empty() : tensor<8xf32>
    %6 = linalg.generic {indexing_maps = [#map8, #map8, #map8], iterator_types = ["parallel"]} ins(%4, %2 : tensor<8xf32>, tensor<8xf32>) outs(%5 : tensor<8xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %26 = arith.maximumf %in, %in_4 : f32
      linalg.yield %26 : f32
    } -> tensor<8xf32>
    %7 = tensor.empty() : tensor<8x1xf32>
    %8 = linalg.generic {indexing_maps = [#map6, #map1], iterator_types = ["parallel", "parallel"]} ins(%6 : tensor<8xf32>) outs(%7 : tensor<8x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x1xf32>
    %9 = tensor.empty() : tensor<8x30xf32>
    %10 = linalg.generic {indexing_maps = [#map10, #map1], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<8x1xf32>) outs(%9 : tensor<8x30xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x30xf32>
    %11 = tensor.empty() : tensor<8x30xf32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg0, %10 : tensor<8x30xf32>, tensor<8x30xf32>) outs(%11 : tensor<8x30xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %26 = arith.subf %in, %in_4 : f32
      linalg.yield %26 : f32
    } -> tensor<8x30xf32>
    %13 = tensor.empty() : tensor<8x30xf32>
    %14 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%12 : tensor<8x30xf32>) outs(%13 : tensor<8x30xf32>) {
    ^bb0(%in: f32, %out: f32):
      %26 = math.exp %in : f32
      linalg.yield %26 : f32
    } -> tensor<8x30xf32>
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_3 = arith.constant 0.000000e+00 : f32
    %15 = tensor.empty() : tensor<8xf32>
    %16 = linalg.fill ins(%cst_3 : f32) outs(%15 : tensor<8xf32>) -> tensor<8xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map6], iterator_types = ["parallel", "reduction"]} ins(%14 : tensor<8x30xf32>) outs(%16 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %from_elements = tensor.from_elements %in : tensor<f32>
      %from_elements_4 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_4[] : tensor<f32>
      %extracted_5 = tensor.extract %from_elements[] : tensor<f32>
      %26 = arith.addf %extracted, %extracted_5 : f32
      %from_elements_6 = tensor.from_elements %26 : tensor<f32>
      %extracted_7 = tensor.extract %from_elements_6[] : tensor<f32>
      linalg.yield %extracted_7 : f32
    } -> tensor<8xf32>
    %18 = tensor.empty() : tensor<8x1xf32>
    %19 = linalg.generic {indexing_maps = [#map6, #map1], iterator_types = ["parallel", "parallel"]} ins(%17 : tensor<8xf32>) outs(%18 : tensor<8x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x1xf32>
    %20 = tensor.empty() : tensor<8x1xf32>
    %21 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%19 : tensor<8x1xf32>) outs(%20 : tensor<8x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %26 = math.log %in : f32
      linalg.yield %26 : f32
    } -> tensor<8x1xf32>
    %22 = tensor.empty() : tensor<8x30xf32>
    %23 = linalg.generic {indexing_maps = [#map10, #map1], iterator_types = ["parallel", "parallel"]} ins(%21 : tensor<8x1xf32>) outs(%22 : tensor<8x30xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x30xf32>
    %24 = tensor.empty() : tensor<8x30xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%12, %23 : tensor<8x30xf32>, tensor<8x30xf32>) outs(%24 : tensor<8x30xf32>) {
    ^bb0(%in: f32, %in_4: f32, %out: f32):
      %26 = arith.subf %in, %in_4 : f32
      linalg.yield %26 : f32
    } -> tensor<8x30xf32>
    return %25 : tensor<8x30xf32>
  }
  func.func private @take_along_axis(%arg0: tensor<8x30xf32>, %arg1: tensor<8x1xi32>) -> tensor<8x1xf32> {
    %cst = arith.constant dense<0> : tensor<i32>
    %0 = tensor.empty() : tensor<8x1xi32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst : tensor<i32>) outs(%0 : tensor<8x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x1xi32>
    %2 = tensor.empty() : tensor<8x1xi1>
    %3 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1, %1 : tensor<8x1xi32>, tensor<8x1xi32>) outs(%2 : tensor<8x1xi1>) {
    ^bb0(%in: i32, %in_4: i32, %out: i1):
      %28 = arith.cmpi slt, %in, %in_4 : i32
      linalg.yield %28 : i1
    } -> tensor<8x1xi1>
    %cst_0 = arith.constant dense<30> : tensor<i32>
    %4 = tensor.empty() : tensor<8x1xi32>
    %5 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_0 : tensor<i32>) outs(%4 : tensor<8x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x1xi32>
    %6 = tensor.empty() : tensor<8x1xi32>
    %7 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%arg1, %5 : tensor<8x1xi32>, tensor<8x1xi32>) outs(%6 : tensor<8x1xi32>) {
    ^bb0(%in: i32, %in_4: i32, %out: i32):
      %28 = arith.addi %in, %in_4 : i32
      linalg.yield %28 : i32
    } -> tensor<8x1xi32>
    %8 = tensor.empty() : tensor<8x1xi32>
    %9 = linalg.generic {indexing_maps = [#map1, #map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%3, %7, %arg1 : tensor<8x1xi1>, tensor<8x1xi32>, tensor<8x1xi32>) outs(%8 : tensor<8x1xi32>) {
    ^bb0(%in: i1, %in_4: i32, %in_5: i32, %out: i32):
      %28 = arith.select %in, %in_4, %in_5 : i32
      linalg.yield %28 : i32
    } -> tensor<8x1xi32>
    %expanded = tensor.expand_shape %9 [[0], [1, 2]] output_shape [8, 1, 1] : tensor<8x1xi32> into tensor<8x1x1xi32>
    %cst_1 = arith.constant dense<29> : tensor<1xi32>
    %cst_2 = arith.constant dense<0> : tensor<i32>
    %10 = tensor.empty() : tensor<8x1x1xi32>
    %11 = linalg.generic {indexing_maps = [#map11, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_2 : tensor<i32>) outs(%10 : tensor<8x1x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x1x1xi32>
    %12 = tensor.empty() : tensor<8x1x1xi1>
    %13 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %11 : tensor<8x1x1xi32>, tensor<8x1x1xi32>) outs(%12 : tensor<8x1x1xi1>) {
    ^bb0(%in: i32, %in_4: i32, %out: i1):
      %28 = arith.cmpi sge, %in, %in_4 : i32
      linalg.yield %28 : i1
    } -> tensor<8x1x1xi1>
    %14 = tensor.empty() : tensor<1x1x1xi32>
    %15 = linalg.generic {indexing_maps = [#map12, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_1 : tensor<1xi32>) outs(%14 : tensor<1x1x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<1x1x1xi32>
    %16 = tensor.empty() : tensor<8x1x1xi32>
    %17 = linalg.generic {indexing_maps = [#map13, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<1x1x1xi32>) outs(%16 : tensor<8x1x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<8x1x1xi32>
    %18 = tensor.empty() : tensor<8x1x1xi1>
    %19 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %17 : tensor<8x1x1xi32>, tensor<8x1x1xi32>) outs(%18 : tensor<8x1x1xi1>) {
    ^bb0(%in: i32, %in_4: i32, %out: i1):
      %28 = arith.cmpi sle, %in, %in_4 : i32
      linalg.yield %28 : i1
    } -> tensor<8x1x1xi1>
    %20 = tensor.empty() : tensor<8x1x1xi1>
    %21 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%13, %19 : tensor<8x1x1xi1>, tensor<8x1x1xi1>) outs(%20 : tensor<8x1x1xi1>) {
    ^bb0(%in: i1, %in_4: i1, %out: i1):
      %28 = arith.andi %in, %in_4 : i1
      linalg.yield %28 : i1
    } -> tensor<8x1x1xi1>
    %collapsed = tensor.collapse_shape %21 [[0], [1, 2]] : tensor<8x1x1xi1> into tensor<8x1xi1>
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %22 = tensor.empty() : tensor<8x1xf32>
    %23 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel"]} outs(%22 : tensor<8x1xf32>) {
    ^bb0(%out: f32):
      %28 = linalg.index 0 : index
      %29 = linalg.index 1 : index
      %extracted = tensor.extract %expanded[%28, %29, %c0] : tensor<8x1x1xi32>
      %30 = arith.index_cast %extracted : i32 to index
      %c1_4 = arith.constant 1 : index
      %c30 = arith.constant 30 : index
      %c29 = arith.constant 29 : index
      %31 = arith.maxsi %c0, %30 : index
      %32 = arith.minsi %31, %c29 : index
      %extracted_5 = tensor.extract %arg0[%28, %32] : tensor<8x30xf32>
      linalg.yield %extracted_5 : f32
    } -> tensor<8x1xf32>
    %cst_3 = arith.constant dense<0x7FC00000> : tensor<f32>
    %24 = tensor.empty() : tensor<8x1xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_3 : tensor<f32>) outs(%24 : tensor<8x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x1xf32>
    %26 = tensor.empty() : tensor<8x1xf32>
    %27 = linalg.generic {indexing_maps = [#map1, #map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed, %23, %25 : tensor<8x1xi1>, tensor<8x1xf32>, tensor<8x1xf32>) outs(%26 : tensor<8x1xf32>) {
    ^bb0(%in: i1, %in_4: f32, %in_5: f32, %out: f32):
      %28 = arith.select %in, %in_4, %in_5 : f32
      linalg.yield %28 : f32
    } -> tensor<8x1xf32>
    return %27 : tensor<8x1xf32>
  }
  func.func private @argmax(%arg0: tensor<8x30xf32>) -> tensor<8xi32> {
    %0 = tensor.empty() : tensor<8x30xi32>
    %1 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel"]} outs(%0 : tensor<8x30xi32>) {
    ^bb0(%out: i32):
      %7 = linalg.index 1 : index
      %8 = arith.index_cast %7 : index to i32
      linalg.yield %8 : i32
    } -> tensor<8x30xi32>
    %cst = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %cst_1 = arith.constant 0xFF800000 : f32
    %2 = tensor.empty() : tensor<8xf32>
    %3 = linalg.fill ins(%cst_1 : f32) outs(%2 : tensor<8xf32>) -> tensor<8xf32>
    %c0_i32 = arith.constant 0 : i32
    %4 = tensor.empty() : tensor<8xi32>
    %5 = linalg.fill ins(%c0_i32 : i32) outs(%4 : tensor<8xi32>) -> tensor<8xi32>
    %6:2 = linalg.generic {indexing_maps = [#map1, #map1, #map6, #map6], iterator_types = ["parallel", "reduction"]} ins(%arg0, %1 : tensor<8x30xf32>, tensor<8x30xi32>) outs(%3, %5 : tensor<8xf32>, tensor<8xi32>) {
    ^bb0(%in: f32, %in_2: i32, %out: f32, %out_3: i32):
      %from_elements = tensor.from_elements %in_2 : tensor<i32>
      %from_elements_4 = tensor.from_elements %in : tensor<f32>
      %from_elements_5 = tensor.from_elements %out_3 : tensor<i32>
      %from_elements_6 = tensor.from_elements %out : tensor<f32>
      %extracted = tensor.extract %from_elements_6[] : tensor<f32>
      %extracted_7 = tensor.extract %from_elements_4[] : tensor<f32>
      %7 = arith.cmpf ogt, %extracted, %extracted_7 : f32
      %from_elements_8 = tensor.from_elements %7 : tensor<i1>
      %extracted_9 = tensor.extract %from_elements_6[] : tensor<f32>
      %extracted_10 = tensor.extract %from_elements_6[] : tensor<f32>
      %8 = arith.cmpf une, %extracted_9, %extracted_10 : f32
      %from_elements_11 = tensor.from_elements %8 : tensor<i1>
      %extracted_12 = tensor.extract %from_elements_8[] : tensor<i1>
      %extracted_13 = tensor.extract %from_elements_11[] : tensor<i1>
      %9 = arith.ori %extracted_12, %extracted_13 : i1
      %from_elements_14 = tensor.from_elements %9 : tensor<i1>
      %extracted_15 = tensor.extract %from_elements_6[] : tensor<f32>
      %extracted_16 = tensor.extract %from_elements_4[] : tensor<f32>
      %10 = arith.cmpf oeq, %extracted_15, %extracted_16 : f32
      %from_elements_17 = tensor.from_elements %10 : tensor<i1>
      %extracted_18 = tensor.extract %from_elements_5[] : tensor<i32>
      %extracted_19 = tensor.extract %from_elements[] : tensor<i32>
      %11 = arith.cmpi slt, %extracted_18, %extracted_19 : i32
      %from_elements_20 = tensor.from_elements %11 : tensor<i1>
      %extracted_21 = tensor.extract %from_elements_17[] : tensor<i1>
      %extracted_22 = tensor.extract %from_elements_20[] : tensor<i1>
      %12 = arith.andi %extracted_21, %extracted_22 : i1
      %from_elements_23 = tensor.from_elements %12 : tensor<i1>
      %extracted_24 = tensor.extract %from_elements_14[] : tensor<i1>
      %extracted_25 = tensor.extract %from_elements_23[] : tensor<i1>
      %13 = arith.ori %extracted_24, %extracted_25 : i1
      %from_elements_26 = tensor.from_elements %13 : tensor<i1>
      %extracted_27 = tensor.extract %from_elements_14[] : tensor<i1>
      %extracted_28 = tensor.extract %from_elements_6[] : tensor<f32>
      %extracted_29 = tensor.extract %from_elements_4[] : tensor<f32>
      %14 = arith.select %extracted_27, %extracted_28, %extracted_29 : f32
      %from_elements_30 = tensor.from_elements %14 : tensor<f32>
      %extracted_31 = tensor.extract %from_elements_26[] : tensor<i1>
      %extracted_32 = tensor.extract %from_elements_5[] : tensor<i32>
      %extracted_33 = tensor.extract %from_elements[] : tensor<i32>
      %15 = arith.select %extracted_31, %extracted_32, %extracted_33 : i32
      %from_elements_34 = tensor.from_elements %15 : tensor<i32>
      %extracted_35 = tensor.extract %from_elements_30[] : tensor<f32>
      %extracted_36 = tensor.extract %from_elements_34[] : tensor<i32>
      linalg.yield %extracted_35, %extracted_36 : f32, i32
    } -> (tensor<8xf32>, tensor<8xi32>)
    return %6#1 : tensor<8xi32>
  }
}


#map = affine_map<(d0, d1) -> ()>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<() -> ()>
module @jit_body attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<40x3xui32>) -> (tensor<40x3xui32> {jax.result_info = "result[0]"}, tensor<40xi1> {jax.result_info = "result[1]"}, tensor<ui32> {jax.result_info = "result[2]"}) {
    %0 = builtin.unrealized_conversion_cast %arg0 : tensor<40x3xui32> to tensor<40x3xi32>
    %cst = arith.constant dense<15> : tensor<i32>
    %1 = tensor.empty() : tensor<40x3xi32>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst : tensor<i32>) outs(%1 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %3 = tensor.empty() : tensor<40x3xi32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%0, %2 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%3 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %in_6: i32, %out: i32):
      %c0_i32_7 = arith.constant 0 : i32
      %30 = arith.shrui %in, %in_6 : i32
      %c32_i32 = arith.constant 32 : i32
      %31 = arith.cmpi ugt, %c32_i32, %in_6 : i32
      %32 = arith.select %31, %30, %c0_i32_7 : i32
      linalg.yield %32 : i32
    } -> tensor<40x3xi32>
    %5 = tensor.empty() : tensor<40x3xi32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%0, %4 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%5 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %in_6: i32, %out: i32):
      %30 = arith.xori %in, %in_6 : i32
      linalg.yield %30 : i32
    } -> tensor<40x3xi32>
    %cst_0 = arith.constant dense<739982445> : tensor<i32>
    %7 = tensor.empty() : tensor<40x3xi32>
    %8 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_0 : tensor<i32>) outs(%7 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %9 = tensor.empty() : tensor<40x3xi32>
    %10 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%6, %8 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%9 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %in_6: i32, %out: i32):
      %30 = arith.muli %in, %in_6 : i32
      linalg.yield %30 : i32
    } -> tensor<40x3xi32>
    %11 = builtin.unrealized_conversion_cast %10 : tensor<40x3xi32> to tensor<40x3xui32>
    %cst_1 = arith.constant dense<1000> : tensor<i32>
    %12 = call @remainder(%11, %cst_1) : (tensor<40x3xui32>, tensor<i32>) -> tensor<40x3xui32>
    %cst_2 = arith.constant dense<31> : tensor<i32>
    %13 = tensor.empty() : tensor<40x3xi32>
    %14 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_2 : tensor<i32>) outs(%13 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %15 = tensor.empty() : tensor<40x3xi32>
    %16 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%10, %14 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%15 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %in_6: i32, %out: i32):
      %c0_i32_7 = arith.constant 0 : i32
      %30 = arith.shrui %in, %in_6 : i32
      %c32_i32 = arith.constant 32 : i32
      %31 = arith.cmpi ugt, %c32_i32, %in_6 : i32
      %32 = arith.select %31, %30, %c0_i32_7 : i32
      linalg.yield %32 : i32
    } -> tensor<40x3xi32>
    %cst_3 = arith.constant dense<0> : tensor<i32>
    %17 = tensor.empty() : tensor<40x3xi32>
    %18 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_3 : tensor<i32>) outs(%17 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %19 = tensor.empty() : tensor<40x3xi1>
    %20 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%16, %18 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%19 : tensor<40x3xi1>) {
    ^bb0(%in: i32, %in_6: i32, %out: i1):
      %30 = arith.cmpi ne, %in, %in_6 : i32
      linalg.yield %30 : i1
    } -> tensor<40x3xi1>
    %21 = tensor.empty() : tensor<40x3xi1>
    %22 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%20 : tensor<40x3xi1>) outs(%21 : tensor<40x3xi1>) {
    ^bb0(%in: i1, %out: i1):
      %false = arith.constant false
      %30 = arith.cmpi ne, %in, %false : i1
      linalg.yield %30 : i1
    } -> tensor<40x3xi1>
    %cst_4 = arith.constant dense<true> : tensor<i1>
    %true = arith.constant true
    %23 = tensor.empty() : tensor<40xi1>
    %24 = linalg.fill ins(%true : i1) outs(%23 : tensor<40xi1>) -> tensor<40xi1>
    %25 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "reduction"]} ins(%22 : tensor<40x3xi1>) outs(%24 : tensor<40xi1>) {
    ^bb0(%in: i1, %out: i1):
      %from_elements = tensor.from_elements %in : tensor<i1>
      %from_elements_6 = tensor.from_elements %out : tensor<i1>
      %extracted = tensor.extract %from_elements_6[] : tensor<i1>
      %extracted_7 = tensor.extract %from_elements[] : tensor<i1>
      %30 = arith.andi %extracted, %extracted_7 : i1
      %from_elements_8 = tensor.from_elements %30 : tensor<i1>
      %extracted_9 = tensor.extract %from_elements_8[] : tensor<i1>
      linalg.yield %extracted_9 : i1
    } -> tensor<40xi1>
    %cst_5 = arith.constant dense<0> : tensor<i32>
    %c0_i32 = arith.constant 0 : i32
    %26 = tensor.empty() : tensor<i32>
    %27 = linalg.fill ins(%c0_i32 : i32) outs(%26 : tensor<i32>) -> tensor<i32>
    %28 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["reduction", "reduction"]} ins(%10 : tensor<40x3xi32>) outs(%27 : tensor<i32>) {
    ^bb0(%in: i32, %out: i32):
      %from_elements = tensor.from_elements %in : tensor<i32>
      %from_elements_6 = tensor.from_elements %out : tensor<i32>
      %extracted = tensor.extract %from_elements_6[] : tensor<i32>
      %extracted_7 = tensor.extract %from_elements[] : tensor<i32>
      %30 = arith.maxui %extracted, %extracted_7 : i32
      %from_elements_8 = tensor.from_elements %30 : tensor<i32>
      %extracted_9 = tensor.extract %from_elements_8[] : tensor<i32>
      linalg.yield %extracted_9 : i32
    } -> tensor<i32>
    %29 = builtin.unrealized_conversion_cast %28 : tensor<i32> to tensor<ui32>
    return %12, %25, %29 : tensor<40x3xui32>, tensor<40xi1>, tensor<ui32>
  }
  func.func private @remainder(%arg0: tensor<40x3xui32>, %arg1: tensor<i32>) -> tensor<40x3xui32> {
    %0 = builtin.unrealized_conversion_cast %arg0 : tensor<40x3xui32> to tensor<40x3xi32>
    %1 = tensor.empty() : tensor<i32>
    %2 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = []} ins(%arg1 : tensor<i32>) outs(%1 : tensor<i32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<i32>
    %3 = builtin.unrealized_conversion_cast %2 : tensor<i32> to tensor<ui32>
    %cst = arith.constant dense<0> : tensor<i32>
    %4 = tensor.empty() : tensor<i1>
    %c0_i32 = arith.constant 0 : i32
    %5 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = []} ins(%2 : tensor<i32>) outs(%4 : tensor<i1>) {
    ^bb0(%in: i32, %out: i1):
      %36 = arith.cmpi eq, %in, %c0_i32 : i32
      linalg.yield %36 : i1
    } -> tensor<i1>
    %cst_0 = arith.constant dense<1> : tensor<i32>
    %6 = builtin.unrealized_conversion_cast %cst_0 : tensor<i32> to tensor<ui32>
    %7 = call @_where(%5, %6, %3) : (tensor<i1>, tensor<ui32>, tensor<ui32>) -> tensor<ui32>
    %8 = builtin.unrealized_conversion_cast %7 : tensor<ui32> to tensor<i32>
    %9 = tensor.empty() : tensor<40x3xi32>
    %10 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<i32>) outs(%9 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %11 = tensor.empty() : tensor<40x3xi32>
    %12 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%0, %10 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%11 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %in_5: i32, %out: i32):
      %c0_i32_6 = arith.constant 0 : i32
      %c0_i32_7 = arith.constant 0 : i32
      %c1_i32 = arith.constant 1 : i32
      %36 = arith.cmpi eq, %in_5, %c0_i32_7 : i32
      %37 = arith.select %36, %c1_i32, %in_5 : i32
      %38 = arith.remui %in, %37 : i32
      %39 = arith.select %36, %in, %38 : i32
      linalg.yield %39 : i32
    } -> tensor<40x3xi32>
    %cst_1 = arith.constant dense<0> : tensor<i32>
    %13 = tensor.empty() : tensor<40x3xi32>
    %14 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_1 : tensor<i32>) outs(%13 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %15 = tensor.empty() : tensor<40x3xi1>
    %16 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%12, %14 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%15 : tensor<40x3xi1>) {
    ^bb0(%in: i32, %in_5: i32, %out: i1):
      %36 = arith.cmpi ne, %in, %in_5 : i32
      linalg.yield %36 : i1
    } -> tensor<40x3xi1>
    %cst_2 = arith.constant dense<0> : tensor<i32>
    %17 = tensor.empty() : tensor<40x3xi32>
    %18 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst_2 : tensor<i32>) outs(%17 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %19 = tensor.empty() : tensor<40x3xi1>
    %20 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%12, %18 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%19 : tensor<40x3xi1>) {
    ^bb0(%in: i32, %in_5: i32, %out: i1):
      %36 = arith.cmpi ult, %in, %in_5 : i32
      linalg.yield %36 : i1
    } -> tensor<40x3xi1>
    %cst_3 = arith.constant dense<0> : tensor<i32>
    %21 = tensor.empty() : tensor<i1>
    %c0_i32_4 = arith.constant 0 : i32
    %22 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = []} ins(%8 : tensor<i32>) outs(%21 : tensor<i1>) {
    ^bb0(%in: i32, %out: i1):
      %36 = arith.cmpi ult, %in, %c0_i32_4 : i32
      linalg.yield %36 : i1
    } -> tensor<i1>
    %23 = tensor.empty() : tensor<40x3xi1>
    %24 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%22 : tensor<i1>) outs(%23 : tensor<40x3xi1>) {
    ^bb0(%in: i1, %out: i1):
      linalg.yield %in : i1
    } -> tensor<40x3xi1>
    %25 = tensor.empty() : tensor<40x3xi1>
    %26 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%20, %24 : tensor<40x3xi1>, tensor<40x3xi1>) outs(%25 : tensor<40x3xi1>) {
    ^bb0(%in: i1, %in_5: i1, %out: i1):
      %36 = arith.cmpi ne, %in, %in_5 : i1
      linalg.yield %36 : i1
    } -> tensor<40x3xi1>
    %27 = tensor.empty() : tensor<40x3xi1>
    %28 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%26, %16 : tensor<40x3xi1>, tensor<40x3xi1>) outs(%27 : tensor<40x3xi1>) {
    ^bb0(%in: i1, %in_5: i1, %out: i1):
      %36 = arith.andi %in, %in_5 : i1
      linalg.yield %36 : i1
    } -> tensor<40x3xi1>
    %29 = tensor.empty() : tensor<40x3xi32>
    %30 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<i32>) outs(%29 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<40x3xi32>
    %31 = tensor.empty() : tensor<40x3xi32>
    %32 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%12, %30 : tensor<40x3xi32>, tensor<40x3xi32>) outs(%31 : tensor<40x3xi32>) {
    ^bb0(%in: i32, %in_5: i32, %out: i32):
      %36 = arith.addi %in, %in_5 : i32
      linalg.yield %36 : i32
    } -> tensor<40x3xi32>
    %33 = tensor.empty() : tensor<40x3xi32>
    %34 = linalg.generic {indexing_maps = [#map1, #map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%28, %32, %12 : tensor<40x3xi1>, tensor<40x3xi32>, tensor<40x3xi32>) outs(%33 : tensor<40x3xi32>) {
    ^bb0(%in: i1, %in_5: i32, %in_6: i32, %out: i32):
      %36 = arith.select %in, %in_5, %in_6 : i32
      linalg.yield %36 : i32
    } -> tensor<40x3xi32>
    %35 = builtin.unrealized_conversion_cast %34 : tensor<40x3xi32> to tensor<40x3xui32>
    return %35 : tensor<40x3xui32>
  }
  func.func private @_where(%arg0: tensor<i1>, %arg1: tensor<ui32>, %arg2: tensor<ui32>) -> tensor<ui32> {
    %0 = builtin.unrealized_conversion_cast %arg2 : tensor<ui32> to tensor<i32>
    %1 = builtin.unrealized_conversion_cast %arg1 : tensor<ui32> to tensor<i32>
    %2 = tensor.empty() : tensor<i32>
    %3 = linalg.generic {indexing_maps = [#map3, #map3, #map3, #map3], iterator_types = []} ins(%arg0, %1, %0 : tensor<i1>, tensor<i32>, tensor<i32>) outs(%2 : tensor<i32>) {
    ^bb0(%in: i1, %in_0: i32, %in_1: i32, %out: i32):
      %5 = arith.select %in, %in_0, %in_1 : i32
      linalg.yield %5 : i32
    } -> tensor<i32>
    %4 = builtin.unrealized_conversion_cast %3 : tensor<i32> to tensor<ui32>
    return %4 : tensor<ui32>
  }
}


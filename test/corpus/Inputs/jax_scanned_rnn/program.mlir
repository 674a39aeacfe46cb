#map = affine_map<(d0, d1, d2) -> ()>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<() -> ()>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d1, d2)>
module @jit_body attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<5x4x6xf32>, %arg1: tensor<4x10xf32>, %arg2: tensor<6x10xf32>, %arg3: tensor<10x10xf32>) -> (tensor<4x10xf32> {jax.result_info = "result[0]"}, tensor<5x4x10xf32> {jax.result_info = "result[1]"}) {
    %cst = arith.constant dense<0.000000e+00> : tensor<f32>
    %0 = tensor.empty() : tensor<5x4x10xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%0 : tensor<5x4x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<5x4x10xf32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %2:6 = scf.while (%arg4 = %arg0, %arg5 = %arg2, %arg6 = %arg3, %arg7 = %cst_0, %arg8 = %arg1, %arg9 = %1) : (tensor<5x4x6xf32>, tensor<6x10xf32>, tensor<10x10xf32>, tensor<i32>, tensor<4x10xf32>, tensor<5x4x10xf32>) -> (tensor<5x4x6xf32>, tensor<6x10xf32>, tensor<10x10xf32>, tensor<i32>, tensor<4x10xf32>, tensor<5x4x10xf32>) {
      %cst_1 = arith.constant dense<5> : tensor<i32>
      %3 = tensor.empty() : tensor<i1>
      %c5_i32 = arith.constant 5 : i32
      %4 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = []} ins(%arg7 : tensor<i32>) outs(%3 : tensor<i1>) {
      ^bb0(%in: i32, %out: i1):
        %5 = arith.cmpi slt, %in, %c5_i32 : i32
        linalg.yield %5 : i1
      } -> tensor<i1>
      %extracted = tensor.extract %4[] : tensor<i1>
      scf.condition(%extracted) %arg4, %arg5, %arg6, %arg7, %arg8, %arg9 : tensor<5x4x6xf32>, tensor<6x10xf32>, tensor<10x10xf32>, tensor<i32>, tensor<4x10xf32>, tensor<5x4x10xf32>
    } do {
    ^bb0(%arg4: tensor<5x4x6xf32>, %arg5: tensor<6x10xf32>, %arg6: tensor<10x10xf32>, %arg7: tensor<i32>, %arg8: tensor<4x10xf32>, %arg9: tensor<5x4x10xf32>):
      %3 = func.call @dynamic_index_in_dim(%arg4, %arg7) : (tensor<5x4x6xf32>, tensor<i32>) -> tensor<4x6xf32>
      %4 = tensor.empty() : tensor<4x10xf32>
      %cst_1 = arith.constant 0.000000e+00 : f32
      %5 = linalg.fill ins(%cst_1 : f32) outs(%4 : tensor<4x10xf32>) -> tensor<4x10xf32>
      %6 = linalg.matmul ins(%3, %arg5 : tensor<4x6xf32>, tensor<6x10xf32>) outs(%5 : tensor<4x10xf32>) -> tensor<4x10xf32>
      %7 = tensor.empty() : tensor<4x10xf32>
      %cst_2 = arith.constant 0.000000e+00 : f32
      %8 = linalg.fill ins(%cst_2 : f32) outs(%7 : tensor<4x10xf32>) -> tensor<4x10xf32>
      %9 = linalg.matmul ins(%arg8, %arg6 : tensor<4x10xf32>, tensor<10x10xf32>) outs(%8 : tensor<4x10xf32>) -> tensor<4x10xf32>
      %10 = tensor.empty() : tensor<4x10xf32>
      %11 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%6, %9 : tensor<4x10xf32>, tensor<4x10xf32>) outs(%10 : tensor<4x10xf32>) {
      ^bb0(%in: f32, %in_4: f32, %out: f32):
        %17 = arith.addf %in, %in_4 : f32
        linalg.yield %17 : f32
      } -> tensor<4x10xf32>
      %12 = tensor.empty() : tensor<4x10xf32>
      %13 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%11 : tensor<4x10xf32>) outs(%12 : tensor<4x10xf32>) {
      ^bb0(%in: f32, %out: f32):
        %17 = math.tanh %in : f32
        linalg.yield %17 : f32
      } -> tensor<4x10xf32>
      %14 = func.call @dynamic_update_index_in_dim(%arg9, %13, %arg7) : (tensor<5x4x10xf32>, tensor<4x10xf32>, tensor<i32>) -> tensor<5x4x10xf32>
      %cst_3 = arith.constant dense<1> : tensor<i32>
      %15 = tensor.empty() : tensor<i32>
      %c1_i32 = arith.constant 1 : i32
      %16 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = []} ins(%arg7 : tensor<i32>) outs(%15 : tensor<i32>) {
      ^bb0(%in: i32, %out: i32):
        %17 = arith.addi %in, %c1_i32 : i32
        linalg.yield %17 : i32
      } -> tensor<i32>
      scf.yield %arg4, %arg5, %arg6, %16, %13, %14 : tensor<5x4x6xf32>, tensor<6x10xf32>, tensor<10x10xf32>, tensor<i32>, tensor<4x10xf32>, tensor<5x4x10xf32>
    }
    return %2#4, %2#5 : tensor<4x10xf32>, tensor<5x4x10xf32>
  }
  func.func private @dynamic_index_in_dim(%arg0: tensor<5x4x6xf32>, %arg1: tensor<i32>) -> tensor<4x6xf32> {
    %cst = arith.constant dense<0> : tensor<i32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %extracted = tensor.extract %arg1[] : tensor<i32>
    %0 = arith.index_cast %extracted : i32 to index
    %c0 = arith.constant 0 : index
    %c0_1 = arith.constant 0 : index
    %c5 = arith.constant 5 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %1 = arith.maxsi %0, %c0 : index
    %2 = arith.minsi %1, %c4 : index
    %extracted_2 = tensor.extract %cst[] : tensor<i32>
    %3 = arith.index_cast %extracted_2 : i32 to index
    %c0_3 = arith.constant 0 : index
    %c1_4 = arith.constant 1 : index
    %c4_5 = arith.constant 4 : index
    %c4_6 = arith.constant 4 : index
    %c0_7 = arith.constant 0 : index
    %4 = arith.maxsi %3, %c0_3 : index
    %5 = arith.minsi %4, %c0_7 : index
    %extracted_8 = tensor.extract %cst_0[] : tensor<i32>
    %6 = arith.index_cast %extracted_8 : i32 to index
    %c0_9 = arith.constant 0 : index
    %c2 = arith.constant 2 : index
    %c6 = arith.constant 6 : index
    %c6_10 = arith.constant 6 : index
    %c0_11 = arith.constant 0 : index
    %7 = arith.maxsi %6, %c0_9 : index
    %8 = arith.minsi %7, %c0_11 : index
    %extracted_slice = tensor.extract_slice %arg0[%2, %5, %8] [1, 4, 6] [1, 1, 1] : tensor<5x4x6xf32> to tensor<1x4x6xf32>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1], [2]] : tensor<1x4x6xf32> into tensor<4x6xf32>
    return %collapsed : tensor<4x6xf32>
  }
  func.func private @dynamic_update_index_in_dim(%arg0: tensor<5x4x10xf32>, %arg1: tensor<4x10xf32>, %arg2: tensor<i32>) -> tensor<5x4x10xf32> {
    %0 = tensor.empty() : tensor<1x4x10xf32>
    %1 = linalg.generic {indexing_maps = [#map4, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg1 : tensor<4x10xf32>) outs(%0 : tensor<1x4x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x4x10xf32>
    %cst = arith.constant dense<0> : tensor<i32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %c0 = arith.constant 0 : index
    %extracted = tensor.extract %arg2[] : tensor<i32>
    %2 = arith.index_cast %extracted : i32 to index
    %c4 = arith.constant 4 : index
    %3 = arith.maxsi %2, %c0 : index
    %4 = arith.minsi %3, %c4 : index
    %extracted_1 = tensor.extract %cst[] : tensor<i32>
    %5 = arith.index_cast %extracted_1 : i32 to index
    %c0_2 = arith.constant 0 : index
    %6 = arith.maxsi %5, %c0 : index
    %7 = arith.minsi %6, %c0_2 : index
    %extracted_3 = tensor.extract %cst_0[] : tensor<i32>
    %8 = arith.index_cast %extracted_3 : i32 to index
    %c0_4 = arith.constant 0 : index
    %9 = arith.maxsi %8, %c0 : index
    %10 = arith.minsi %9, %c0_4 : index
    %inserted_slice = tensor.insert_slice %1 into %arg0[%4, %7, %10] [1, 4, 10] [1, 1, 1] : tensor<1x4x10xf32> into tensor<5x4x10xf32>
    return %inserted_slice : tensor<5x4x10xf32>
  }
}


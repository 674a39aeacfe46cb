#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<3x4x10xf32>) -> (tensor<4x12xf32>, tensor<4x12xf32>) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant dense<0.000000e+00> : tensor<4x12xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_48_torch.float32_1> : tensor<48xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_48_10_torch.float32> : tensor<48x10xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_48_torch.float32> : tensor<48xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_48_12_torch.float32> : tensor<48x12xf32>
    %extracted_slice = tensor.extract_slice %arg0[0, 0, 0] [1, 4, 10] [1, 1, 1] : tensor<3x4x10xf32> to tensor<1x4x10xf32>
    %extracted_slice_6 = tensor.extract_slice %arg0[1, 0, 0] [1, 4, 10] [1, 1, 1] : tensor<3x4x10xf32> to tensor<1x4x10xf32>
    %extracted_slice_7 = tensor.extract_slice %arg0[2, 0, 0] [1, 4, 10] [1, 1, 1] : tensor<3x4x10xf32> to tensor<1x4x10xf32>
    %collapsed = tensor.collapse_shape %extracted_slice [[0, 1], [2]] : tensor<1x4x10xf32> into tensor<4x10xf32>
    %collapsed_8 = tensor.collapse_shape %extracted_slice_6 [[0, 1], [2]] : tensor<1x4x10xf32> into tensor<4x10xf32>
    %collapsed_9 = tensor.collapse_shape %extracted_slice_7 [[0, 1], [2]] : tensor<1x4x10xf32> into tensor<4x10xf32>
    %0 = tensor.empty() : tensor<12x48xf32>
    %transposed = linalg.transpose ins(%cst_5 : tensor<48x12xf32>) outs(%0 : tensor<12x48xf32>) permutation = [1, 0] 
    %1 = tensor.empty() : tensor<4x48xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %3 = linalg.matmul ins(%cst_1, %transposed : tensor<4x12xf32>, tensor<12x48xf32>) outs(%2 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%3, %cst_4 : tensor<4x48xf32>, tensor<48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %5 = tensor.empty() : tensor<10x48xf32>
    %transposed_10 = linalg.transpose ins(%cst_3 : tensor<48x10xf32>) outs(%5 : tensor<10x48xf32>) permutation = [1, 0] 
    %6 = linalg.matmul ins(%collapsed, %transposed_10 : tensor<4x10xf32>, tensor<10x48xf32>) outs(%2 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %7 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%6, %cst_2 : tensor<4x48xf32>, tensor<48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %8 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%4, %7 : tensor<4x48xf32>, tensor<4x48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %extracted_slice_11 = tensor.extract_slice %8[0, 0] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_12 = tensor.extract_slice %8[0, 12] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_13 = tensor.extract_slice %8[0, 24] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_14 = tensor.extract_slice %8[0, 36] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %9 = tensor.empty() : tensor<4x12xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_11 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_12 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %12 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_13 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = math.tanh %in : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %13 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_14 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %14 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%11, %cst_1 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %15 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%10, %12 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %16 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%14, %15 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %17 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%16 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = math.tanh %in : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %18 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%13, %17 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %19 = linalg.matmul ins(%18, %transposed : tensor<4x12xf32>, tensor<12x48xf32>) outs(%2 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %20 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%19, %cst_4 : tensor<4x48xf32>, tensor<48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %21 = linalg.matmul ins(%collapsed_8, %transposed_10 : tensor<4x10xf32>, tensor<10x48xf32>) outs(%2 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%21, %cst_2 : tensor<4x48xf32>, tensor<48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %23 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%20, %22 : tensor<4x48xf32>, tensor<4x48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %extracted_slice_15 = tensor.extract_slice %23[0, 0] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_16 = tensor.extract_slice %23[0, 12] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_17 = tensor.extract_slice %23[0, 24] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_18 = tensor.extract_slice %23[0, 36] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %24 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_15 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %25 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_16 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %26 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_17 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = math.tanh %in : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %27 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_18 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %28 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%25, %16 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %29 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%24, %26 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %30 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%28, %29 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %31 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%30 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = math.tanh %in : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %32 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%27, %31 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %33 = linalg.matmul ins(%32, %transposed : tensor<4x12xf32>, tensor<12x48xf32>) outs(%2 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %34 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%33, %cst_4 : tensor<4x48xf32>, tensor<48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %35 = linalg.matmul ins(%collapsed_9, %transposed_10 : tensor<4x10xf32>, tensor<10x48xf32>) outs(%2 : tensor<4x48xf32>) -> tensor<4x48xf32>
    %36 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%35, %cst_2 : tensor<4x48xf32>, tensor<48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %37 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%34, %36 : tensor<4x48xf32>, tensor<4x48xf32>) outs(%1 : tensor<4x48xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x48xf32>
    %extracted_slice_19 = tensor.extract_slice %37[0, 0] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_20 = tensor.extract_slice %37[0, 12] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_21 = tensor.extract_slice %37[0, 24] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %extracted_slice_22 = tensor.extract_slice %37[0, 36] [4, 12] [1, 1] : tensor<4x48xf32> to tensor<4x12xf32>
    %38 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_19 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %39 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_20 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %40 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_21 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = math.tanh %in : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %41 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_22 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = arith.negf %in : f32
      %48 = math.exp %47 : f32
      %49 = arith.addf %48, %cst_0 : f32
      %50 = arith.divf %cst_0, %49 : f32
      linalg.yield %50 : f32
    } -> tensor<4x12xf32>
    %42 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%39, %30 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %43 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%38, %40 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %44 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%42, %43 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.addf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %45 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%44 : tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %out: f32):
      %47 = math.tanh %in : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    %46 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%41, %45 : tensor<4x12xf32>, tensor<4x12xf32>) outs(%9 : tensor<4x12xf32>) {
    ^bb0(%in: f32, %in_23: f32, %out: f32):
      %47 = arith.mulf %in, %in_23 : f32
      linalg.yield %47 : f32
    } -> tensor<4x12xf32>
    return %46, %44 : tensor<4x12xf32>, tensor<4x12xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_48_torch.float32_1: "0x040000005CC0723E6EF7E43D6809793E139BCABD3D1123BE31317E3EB16DF63D13E38D3EECF1F6BD0FCC3DBE16980ABDC62A8BBE03BDE73D99085A3E58EC8D3D3DA9E9BCE08F123E76A23BBE0296903E35F792BEFE958DBEFFB38BBD4276713EB7C7EC3CE60CE33DE4AD58BECB9AD73D7F2004BD36F8EC3D85C4503E307E003E7A29C9BCD9AB91BC856539BE37D7D5BD2418403E6412EDBDD894373EAD6EEABDFCB089BD9850C93BEBA187BEDCE63CBB4E5DEEBC8A72D4BC915E6CBD050C693EC6265A3E",
      torch_tensor_48_10_torch.float32: "0x04000000E8A30DBB13931E3E7E4B73BEC98B59BEB1B4E3BD53899E3D406BBBBB7A616A3E42DDD1BCD2709C3D9EABB2BDEA6B68BDBD338DBED6C543BE84B5F3BD08342F3C8DB9E93D665E313ED26648BE69B900BE83BCD63D2777753E435773BD15345D3EDA953EBD653BFA3CB5D4853E791C89BEF0173ABE48AC95BDCC73E6BDCA667F3EA49A3FBE701308BE3C854EBEDF6C8ABE3E8E2CBE9D197E3E55E7033E54450F3E67BD783C0B8D17BED50B483D6B008ABECE9755BE736418BEE2813A3E8A512D3E3F1903BE3DA82ABC680E3D3E3DEF923EAFA3EA3D50BC1F3DB032463E4B0D2EBEEE555C3DD22E65BEEAE04CBE2EB418BEA6C0053E8AC2ED3DF4192FBE949BB23D2847223EB83D15BDE195343C41FC883DA962373E15EB8D3E84CC63BECBA8D8BD9E59E83D06EC743E3B9E803EEF69823E44516B3D998680BEDB8BD93C58EE38BE8FBE89BE1752833ECFC3603EB16F93BE92505D3D7A3047BD4D9442BD805007BE285AE33D3F162FBE33BBD83D2F7D153E319D533E0B0FDD3DD64892BEC8C13FBE6499133E107B773D6E9866BED3362ABE580B8B3ECD2E473EF7E300BE38CC94BDACCB8CBEDC05AABB529B5EBEFF0364BE104D82BC9488313DF61DF2BD86672F3EDDE233BE5E1C863EB1934A3EFA4679BE5F2493BD146A553CF0832C3D11388C3D9701E83D4CA78D3CBE3B10BE52E00B3E51C78DBEC1342FBE26FF93BD09FE0FBEE6D2CEBD6C4872BE69847BBD9CBF7C3D519340BE08B972BC9F9B533ED21AF3BC9272033CD102CCBC664C6F3DCEF43B3E2B018C3E82B93B3E2D538C3E3607ABBCFFC584BE89230CBE2147493E7647F5BAB6ED12BE398662BE0C528ABEDC7D79BE3ED66FBD531C223EB8D01F3E6D8B8EBE5D64383EF94F67BE6EF979BDD7B7EFBD39C063BD822868BD3CA184BE313C7FBEFF0539BDB0A8743B014906BE03B5DE3DB70785BE7B989FBCCBFA813E0226F1BD2277853E941BD63D9E6285BE07073B3EA87108BD98F503BE53616C3E2AE06EBEF0C1FD3C738F77BD1518533E3808A53DFB090E3E39CAD03D952B8EBD00AB78BDE99973BEC22B203EDCB36A3E57424A3E1E8350BE28F1523C816150BE97B922BEEB3F2CBEBC0ACA3D672730BE2B60CEBBB7F7463C7F8D3E3ED6735FBE70EF4ABE3EA52BBE14E74E3EA384D4BD8C56793EE8C8D53D6BB9153DA3D40CBBC6BD69BD645A143DB8FF86BD2EEE04BB22DE163DF23867BE5CEF1ABE92B26E3E5AE56FBE28CFA9BC0D36923ED590D53D2FE9053C1E1680BE746F123E758D52BE8CD2A7BD085CC6BDBA192FBDEDEF4E3BDCD0733E719C133D8862843E01D3343E72E23ABE4D94043EF9F550BE7991FABD26E3AD3D3636C33D19C55D3E9D51BEBDE549F239FE2E183E16F08EBE2AB7553EE77074BE775F823BB40749BDB0AF1BBEE2471C3D9F70743E3ED2ACBD7A7F2FBEB4A6DABD4E7E92BEFE6E053EB2F70DBE9C4445BE294C2ABE7CF5293E338B1C3ECCE1623EBF71D63D6F70C5BD2C36A5BD00A9AE3D07FF723E96BEA03D04DD0BBEDAF40ABEEDBD8BBE42757F3D2EE325BEC2C683BE939A813ED6F73FBE5F8306BD7C60A93DC8AD163CF5E746BE4EF16EBEC79E6B3EEB8A403D623D753E4C32C6BDA424AE3DE53187BD465552BC160934BE57F2C73D5EEBBA3DCA21C3BBB2F684BDFD3736BE466C4C3EE30D5CBE6C32F23D9ACBC6BD819E0EBE2B6A543DA08D19BE8637883D0E34683D7C7B5BBEBFDE443DEBCFFB3D9604EA3D34D714BDFB5472BE194636BDA354CD3DC0B7D7BD2F69E03D5BDC443E89591ABE74923A3B9F76F43D9A59B93C9B89C53C7DA4133D4C6368BEFBD8B93C47B24C3EA52F853EBBBD2D3E6E721E3D0B0D0A3E15CE0FBE8AF674BE0F327EBEC972933E56A53B3EBC544CBE254EE73DE53A5F3EA7BE933EAD3C813E1205653E238A87BDA37ACFBD6CB4723E6CA6253E4CE331BE51E0843EC3D20E3ED524213EF54639BEF99DA93D3E41CFBDBBF8663E9FC354BD062AE63DBE05523D268AFB3D87E8C8BDB220103E68784EBEE886853DB80048BED9CF91BECE626DBEB75E693E94EE1F3E7BAB8A3E69D06C3E5DFE83BE9ABA49BEB20E3FBD6FF93FBE13444D3E7A7A5FBEAD3910BE38CA8EBED6D327BE8820733E3807723EA19A533E4F3E643E5A6C833EDA6297BDEB10023E56AE833E0F95C33DFBC0933E8951193EE5C2373EEEEACEBDAFD60D3EF6DD073DBE308DBD6FA226BE31DE25BE0A7663BE8E72463E5427523EDA9206BDBF0F2BBE3379643EFA083D3E7EC9AF3C95900BBE39D6873EB9C4F13DE96760BE5C758D3E3279603E4B7DD7BDBD2C263E65F527BE154D39BD45FF7A3ED86C433C590E51BECA99C5BDED7AA0BD1F1F64BDBD50E23CFDB0883E303A7D3C6F8436BE3A6A723CEEBC0D3E93A1123EE61487BE7C9553BD0EAD5BBE6542FCBD0302D53DB7EA51BE75C4DB3DD2E67A3EE71A9B3C170445BE09D2D3BD2C19813D005861BED9DB123E442F86BEAD148EBEF19C8FBE4ADE6FBDFEC5463E24E48BBEA2B3753E067FECBDB127AD3D9DAF573C8D4685BE0527753E6A2A1F3E0AEA923EA857153E5C1E43BEABB4763E4B317E3C122E0C3EFB056DBEF50BAABD861F91BE4445E6BD58157F3DAF1868BE9D74BC3D90AE1E3E9EB8243D84C845BEE52F65BEA765B6BDEBC1013E81CA913E02FB293E942605BD6B49CF3DB30091BEA6797CBE4DEE093E296F27BEA7360E3E",
      torch_tensor_48_torch.float32: "0x04000000E95848BECF50093EB9DD67BE47A77BBEA1B8B43DBC048B3B9DE609BE268E8EBEA0E0E4BD7676C53D31CE88BE8F958FBE0A04163D31F454BE737C81BEA6C8E3BD9B5E3EBDE34E86BEEE6145BE7D0E9B3C6F5F8BBE853126BD33DF3EBE5BEC4CBED05CE83DD88563BEB00460BEBE93283E4A125D3DD99A863EE1069EBDE7C70EBE39DBDABCA56EBF3AB170613EE73893BE9C60A8BCC2C2023EA3C822BE473516BE06DB0E3E129F8DBEFF168C3D24DA64BEE2EE123EB8C07CBE03BD353EF4E98BBE",
      torch_tensor_48_12_torch.float32: "0x0400000007AD50BE626A12BE377C73BE02421A3ED8F6F0BC257F633ED0F0363EE691233E5616183CC0C9B6BD0B8C80BDB8241D3D8C88123EC2184FBEE517783E5B9000BD13B377BE41F01FBE0CC7823E2C2B873EDAE788BE107D503EF324143E1BF92E3EA33C7A3EC5501FBE51B0BA3D00F1F13D99B2AEBD63D9C53D1C19AABD97C2363E7408A4BD3966DCBDF1D5943D7FB2D13D646C10BEF70BD13C0D502B3EE14AEBBC9BECB33D63978EBDBC37CF3D232256BEC2D22DBEA30B16BED3D4873E95159FBD859E4EBAEF370FBE878C933E7D5A903EA9F05EBE00A36FBEB41060BE907AB6BA6EB396BD637C41BEA30CD4BDF6645F3D33731ABE4600833DB59287BD113D0FBE4972223DF10F733EEED947BE5E9E5B3C9804DABDE909913E923A8CBE15B18DBE3CA4913E77063BBE3DB2623D5519CCBC6A1579BD710B84BD9ED63B3E2610623CE0E68FBE2F832EBEE38AC9BDA0C0143E7D4B3FBE775D8B3ED7AD83BD045154BD539F673E9092143E0BB57A3E76FD2A3E4858B3BDE91F44BE48F3AFBC05A7743EB16BC6BD1B1189BE395AF23D75E18F3E7F4EA8BD3BC474BE9F1086BEF127943D6210B3BCA24615BEE0006F3D1684E03D54196B3E4D80653EEFFC30BDA05382BE988E85BE3A008A3E4AAC023E0DDB003E21C37FBEDEDD883ED6048C3EBB71853ED65D79BE7B13DFBD264E4BBE8DF68B3E9907FEBD84F506BED3DE1A3E6DBE08BE589711BEDBDACEBC574EE3BCC54466BE616F763EA56502BEB5B5D13D338E803EDF13153EEA67273D24847B3E87F21E3D49C308BEFFD18B3E56ED8B3D0E3590BEC24FA8BDFA5A49BEE795813E4B4543BD93B986BE32A994BC88A4393E8398993D32F1BA3D0AA1DB3CB469DC3D760C90BDA02EEBBDC7268ABE5CB05EBE801D003EDB072FBEFDA2293D47B5BC3D5C70A73C83A73FBED0588D3EA7E42BBE4822733EA7276BBEC0368EBD8BCC203E3C8EF1BDCA51783EDE6B4BBE403D78BE0F4B05BE3A233F3DD916883E0D1F0DBEA46ED33D3C3894BDE03580BDAF5B593EA31665BE162DFB3C7AFE8A3E5F7A22BD8884653EED10B6BD12F36D3E19F98EBEEC692ABDCAAF4FBDE999BF3D54F2E73D20F8623EBB2930BD098E3BBCB76E4A3EF3F69FBD6391813EF8D044BEC5E5FFBCBC087EBCB1E6033ED1184A3EBF6A3BBDD1E674BE1A78123E43D9B03DC07CED3D1F5936BEBE3F3E3EB8FD8B3E0233CD3CCD0D8ABEB3824F3EEB2C5BBEE4E6873D61D32B3D695A0ABE04DBCD3DDA3284BE26A7863DE4653BBEA7B7FFBCAC17183D6ED67B3ED1090DBEC95F3D3EDD3416BDE6630CBEA5B480BE5A9C87BE3D58903E597293BD953D6C3C8E48A03D5DEE483E304A7C3E48BD6F3EED015BBE47713DBD6CEB2EBEBCE428BE073D8C3DD6BB8A3E1ACF6CBE84E6323EAF4219BEBF4D66BD2EA46A3EA1B685BDC154D73CE8A24EBE30A17B3EB3D918BD933358BE861CAD3DDA2D52BE3C906ABE3210903C015E6A3E524DA7BD76210B3EAA047E3EE90F443EDF0F1BBEB19D01BD360BBABD90B36DBE1223FA381D6C5E3EE80C793ED6A3DC3CD246863D38F2FFBD49225F3E9101F6BD78574DBE7E15363D292E313EB94185BEA09B853EE8ACD43D7D1A4FBE60B37EBDD23A803E11CC62BED6CBACBD75E7C13DA17C81BE9A0C223E28E0193EB755373E08763CBEEA35933EE7382FBE6F8E933E06D88DBED5AF83BEF88E353EAC27F73CDB6C883C5DB123BE26FFF7BD87DCACBD57FB8FBE3DCB753CCE1E513DBB2280B927EBBE3DE43D8C3E42319D3DA96CD8BD254FF3BDEF203DBEF5EA4CBE6F6D3EBDD32051BDBA80033E19B4FCBDF3A76B3E446B4FBEBD14573AA3DC843EC6F8923E5B3B2BBE3F9F523D7BAB0B3D18980ABE4542CCBD7521A03D618D4DBED417433D6AD4FF3D16FAE8BD518A753E5BA19BBC761E063E725E923E92B6B4BD1DA2203E361AA9BDF9B72CBD8B6248BD3811EBBAD556DFBD34928A3D1537323C43613B3EA7536FBD2C25ED3C54ECDBBDDA8D77BEF23DEF3D974C173DC6C4ECBDD1E3C7BDF89C9A3DE0CC55BD6E2B413E81F3853C0952DF3D13CB003EED0F91BD5BCBFF3DB2225A3EA1A6593CD063673DD0DA2B3C87AA4C3ECD9AF9BD42221DBE6ACF003E46A280BEEBA7973B02F207BEAE1B433EF09B89BEE23B333E843A923EEA3F6F3D7E8F9DBC117D913E4EA7FCBD8180BDBC387201BEC93823BD027E803DBCEC1D3D0A545FBD32C793BE752D723C021A0CBCE1E0313D9281623E24AA8F3E53602FBE1C7593BC84E1ECBD843888BE341957BE8CB88A3ED45A2C3E9EC81E3E9047243EC4D96ABE2C5AF83CA98F893ED9F824BEC87B833E51649B3D46F84F3E0044FDBD4447083E3D0683BEE82796BC9B32C53DB34CB13DFF5C773E053D913EAF76863E3D77463ED6D34F3E069118BDEC6665BED378DBBD39BE04BD75BD1FBE931A173E9787CF3DDFC83E3DF3CF8E3D33D6813E0456D73DF59C81BEA19256BE7D49023E6C23213DCC29103ECB9C93BED16688BE9345353ED7143D3EC1B785BED169E03DF5D166BEDADC5F3ED783B93DF524923E33BB91BEFF488EBEA7DB473EC438833E391C353EA386443E6CFA78BE34F6553EE88B8BBE9913843D66A141BE19D3EABD595E513D5D73E8BDBB153BBD0C178CBEB55B8BBEFA02E53DBB3EFABD8DD733BE9847E9BD0DAD71BE2C4E6CBE80E1303EF23C163E69801D3DE67921BEEDB1C43D0E7B543C794253BE7C717E3D7594863EF06091BE0BF992BE257F173D8D985E3E21DF33BE8325823D07CE4F3E5847B63D10E37F3D2F77933ED793403E5C4126BE4968CC3CFD03173E0259823E800D93BE1F12203E68A5ABBD04BB90BE863B833D35EE20BEF88F273D68EB3FBE39735EBE71A8C8BCFD99C6BD52E32C3E12E4CB3C58BC663E78965D3DF51BBEBDD938483EE239813CDDED5D3D3B25BEBD42CA873AA95863BD1E0DC9BCF18866BED8B1E8BA255D75BEA05F7EBDD8502B3E418C4DBE804047BED95B90BDE311A2BDF02A483D914C443D41E6153EA9A24BBE7CE3A6BC0F54253E3FB07F3EDF80ACBCC40A2BBE26F3A93DE256283E9BAD38BE63892BBEFAA7023EA3B1A5BC36998BBEC2702ABEF4C0EF3DDF85C8BDB5084C3EACAF693E6C012C3D80FFBABC41AABBBDAD286FBC5439573D03CC61BEBC4B8DBD15E275BE906D353E3D403CBEF705873ED76698BD065829BE07060E3EEA45303D3BB14C3E97CFF63D18628EBE5DF73A3E30AA5EBDEBA502BE5BB93B3EAC97573E4DE881BEE6D5D5BC"
    }
  }
#-}

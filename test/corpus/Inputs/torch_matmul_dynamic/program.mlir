#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @main(%arg0: tensor<?x?xf16>, %arg1: tensor<?x?xf16>, %arg2: tensor<?xf16>) -> tensor<?x?xf16> {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0.000000e+00 : f16
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xf16>
    %dim_1 = tensor.dim %arg1, %c1 : tensor<?x?xf16>
    %dim_2 = tensor.dim %arg0, %c1 : tensor<?x?xf16>
    %dim_3 = tensor.dim %arg1, %c0 : tensor<?x?xf16>
    %0 = arith.cmpi eq, %dim_2, %dim_3 : index
    cf.assert %0, "mismatching contracting dimension for torch.aten.mm"
    %1 = tensor.empty(%dim, %dim_1) : tensor<?x?xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %3 = linalg.matmul ins(%arg0, %arg1 : tensor<?x?xf16>, tensor<?x?xf16>) outs(%2 : tensor<?x?xf32>) -> tensor<?x?xf32>
    %4 = tensor.empty(%dim, %dim_1) : tensor<?x?xf16>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%3 : tensor<?x?xf32>) outs(%4 : tensor<?x?xf16>) {
    ^bb0(%in: f32, %out: f16):
      %9 = arith.truncf %in : f32 to f16
      linalg.yield %9 : f16
    } -> tensor<?x?xf16>
    %dim_4 = tensor.dim %arg2, %c0 : tensor<?xf16>
    %6 = arith.cmpi eq, %dim_1, %dim_4 : index
    cf.assert %6, "mismatched size for broadcast"
    %7 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%5, %arg2 : tensor<?x?xf16>, tensor<?xf16>) outs(%4 : tensor<?x?xf16>) {
    ^bb0(%in: f16, %in_5: f16, %out: f16):
      %9 = arith.addf %in, %in_5 : f16
      linalg.yield %9 : f16
    } -> tensor<?x?xf16>
    %8 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%7 : tensor<?x?xf16>) outs(%4 : tensor<?x?xf16>) {
    ^bb0(%in: f16, %out: f16):
      %9 = arith.cmpf ugt, %in, %cst_0 : f16
      %10 = arith.select %9, %in, %cst_0 : f16
      linalg.yield %10 : f16
    } -> tensor<?x?xf16>
    return %8 : tensor<?x?xf16>
  }
}

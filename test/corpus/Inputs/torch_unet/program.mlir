#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<1x2x10x10xf32>) -> tensor<1x2x10x10xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_2_torch.float32> : tensor<2xf32>
    %cst_2 = arith.constant dense_resource<torch_tensor_2_7_1_1_torch.float32> : tensor<2x7x1x1xf32>
    %cst_3 = arith.constant dense_resource<torch_tensor_3_torch.float32> : tensor<3xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_3_2_2_torch.float32> : tensor<4x3x2x2xf32>
    %cst_5 = arith.constant dense_resource<torch_tensor_4_2_3_3_torch.float32> : tensor<4x2x3x3xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %c1 = arith.constant 1 : index
    %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %cst : f32
    } : tensor<1x2x10x10xf32> to tensor<1x2x12x12xf32>
    %0 = tensor.empty() : tensor<1x4x10x10xf32>
    %broadcasted = linalg.broadcast ins(%cst_6 : tensor<4xf32>) outs(%0 : tensor<1x4x10x10xf32>) dimensions = [0, 2, 3] 
    %1 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%padded, %cst_5 : tensor<1x2x12x12xf32>, tensor<4x2x3x3xf32>) outs(%broadcasted : tensor<1x4x10x10xf32>) -> tensor<1x4x10x10xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%1 : tensor<1x4x10x10xf32>) outs(%0 : tensor<1x4x10x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %16 = arith.cmpf ugt, %in, %cst : f32
      %17 = arith.select %16, %in, %cst : f32
      linalg.yield %17 : f32
    } -> tensor<1x4x10x10xf32>
    %3 = tensor.empty() : tensor<1x4x5x5xf32>
    %4 = linalg.fill ins(%cst_0 : f32) outs(%3 : tensor<1x4x5x5xf32>) -> tensor<1x4x5x5xf32>
    %5 = tensor.empty() : tensor<2x2xf32>
    %6 = linalg.pooling_nchw_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%2, %5 : tensor<1x4x10x10xf32>, tensor<2x2xf32>) outs(%4 : tensor<1x4x5x5xf32>) -> tensor<1x4x5x5xf32>
    %7 = tensor.empty() : tensor<3x4x2x2xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<3x4x2x2xf32>) -> tensor<3x4x2x2xf32>
    %9 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} outs(%8 : tensor<3x4x2x2xf32>) {
    ^bb0(%out: f32):
      %16 = linalg.index 0 : index
      %17 = linalg.index 1 : index
      %18 = linalg.index 2 : index
      %19 = linalg.index 3 : index
      %20 = arith.subi %c1, %18 : index
      %21 = arith.subi %c1, %19 : index
      %extracted = tensor.extract %cst_4[%17, %16, %20, %21] : tensor<4x3x2x2xf32>
      linalg.yield %extracted : f32
    } -> tensor<3x4x2x2xf32>
    %10 = tensor.empty() : tensor<1x4x11x11xf32>
    %11 = linalg.fill ins(%cst : f32) outs(%10 : tensor<1x4x11x11xf32>) -> tensor<1x4x11x11xf32>
    %inserted_slice = tensor.insert_slice %6 into %11[0, 0, 1, 1] [1, 4, 5, 5] [1, 1, 2, 2] : tensor<1x4x5x5xf32> into tensor<1x4x11x11xf32>
    %12 = tensor.empty() : tensor<1x3x10x10xf32>
    %broadcasted_7 = linalg.broadcast ins(%cst_3 : tensor<3xf32>) outs(%12 : tensor<1x3x10x10xf32>) dimensions = [0, 2, 3] 
    %13 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%inserted_slice, %9 : tensor<1x4x11x11xf32>, tensor<3x4x2x2xf32>) outs(%broadcasted_7 : tensor<1x3x10x10xf32>) -> tensor<1x3x10x10xf32>
    %concat = tensor.concat dim(1) %2, %13 : (tensor<1x4x10x10xf32>, tensor<1x3x10x10xf32>) -> tensor<1x7x10x10xf32>
    %14 = tensor.empty() : tensor<1x2x10x10xf32>
    %broadcasted_8 = linalg.broadcast ins(%cst_1 : tensor<2xf32>) outs(%14 : tensor<1x2x10x10xf32>) dimensions = [0, 2, 3] 
    %15 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>, strides = dense<1> : vector<2xi64>} ins(%concat, %cst_2 : tensor<1x7x10x10xf32>, tensor<2x7x1x1xf32>) outs(%broadcasted_8 : tensor<1x2x10x10xf32>) -> tensor<1x2x10x10xf32>
    return %15 : tensor<1x2x10x10xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_2_torch.float32: "0x040000000CCA753E7ABAB73E",
      torch_tensor_2_7_1_1_torch.float32: "0x04000000BC873CBEE26507BE849C9EBE1CA8A4BD7476A53DF5237CBE3DE69EBCA6878A3E41261FBDF11A2C3C7A8E05BD58A89C3DAF17763E1B4FB73E",
      torch_tensor_3_torch.float32: "0x0400000051C78DBEC1342FBE26FF93BD",
      torch_tensor_4_3_2_2_torch.float32: "0x0400000044516B3D998680BEDB8BD93C58EE38BE8FBE89BE1752833ECFC3603EB16F93BE92505D3D7A3047BD4D9442BD805007BE285AE33D3F162FBE33BBD83D2F7D153E319D533E0B0FDD3DD64892BEC8C13FBE6499133E107B773D6E9866BED3362ABE580B8B3ECD2E473EF7E300BE38CC94BDACCB8CBEDC05AABB529B5EBEFF0364BE104D82BC9488313DF61DF2BD86672F3EDDE233BE5E1C863EB1934A3EFA4679BE5F2493BD146A553CF0832C3D11388C3D9701E83D4CA78D3CBE3B10BE52E00B3E",
      torch_tensor_4_2_3_3_torch.float32: "0x040000002E4CE7BABE79013E42A646BE27A031BEC9EBB9BDC771813DE50699BB015F3F3E7D5AABBC74777F3D3EE291BD7AC53DBD029566BE0BD91FBED4FCC6BD880D0F3CE4D5BE3D2BD2103E94A023BEB234D2BDDF54AF3DF56B483EDFAF46BDA39C343EBF9C1BBD4750CC3C818B5A3ED6E65FBED9F117BE3B6A74BDDE29BCBDD388503EAE711CBE0936DEBD8D9F28BE2B0C62BE1EE40CBEC9784F3ED265D73DD5F5E93D62184B3C4F7BF7BD4A56233D115B61BEE0652EBE11DBF8BD5A48183E94830D3E4915D6BD4C570BBC225D1A3E6EF16F3E0F95BF3D6F6C023DF7D3213EE11C0EBE40E7333D86203BBE5C4827BE435DF9BDC06ADA3D5221C23D3DF80EBE25D5913DD97F043EAEB5F3BC8A72133C39B25F3DCABB153E69C0673E3DFF39BED1E6B0BD",
      torch_tensor_4_torch.float32: "0x040000008AB6BD3D5BFA473E5008523E00F7543E"
    }
  }
#-}

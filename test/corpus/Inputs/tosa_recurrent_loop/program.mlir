#map = affine_map<() -> ()>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<1x4x12xf32>, %arg1: tensor<i32>) -> tensor<1x4x12xf32> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense<"0x18EBAB3DA7180E3F8397B03EE25302BE9049EFBDB0B0D13E70DAF4BD884423BF9D4DAF3E2048E7BEC8A10EBF1965B4BE95A9E1BE5B07843E3F3713BFD16947BD3A730A3E4CA6F1BE0FB5983E8B03F53E19FBBC3D9347973ECBE9D4BDA7BDA83E043189BE4848EFBE114E253DC44930BF200B9D3E337C10BE8F9EFCBE240388BE1CD5643E43FA013EB012DB3E738D19BF90463F3E8D7249BEB11C013F69095B3E50E38FBEC81767BEECB7203E5441D03C6C71F23EA17F84BE88AB313D89933DBD6407803E7B340A3FD7C1243EB9A1A33EB7A70EBE23BC3B3EE7BCCABD752EA6BE7FB2173D8EB8043D633DD6BEB1D6343E8347BF3E16650ABDFD5E513EA3E3AA3E1D710F3F5BE39D3E61A9A8BE31DC8D3D1022D0BE6BEDF33C419DB3BE101D6CBEDF2A29BF2381413F889332BD632324BED45ED2BE008E813E23CF22BEF5C453BEEC9B6BBE65D3493FD19501BE751E1F3F19EA8DBE2089363C1791E03D46D00DBF1DFBD0BC71CF893E51F787BE3CA7D53ED2779D3EA742863EF53A873E9E141DBE1B964C3FADFC843D9C67BB3D3B4BC23CB1E65B3EEFD3183FE035F0BD620124BEB36F8BBD1191913EC91B623E336DC73E2A308E3E5A2E123D8E96813E0CD32DBE94B0BD3EB08AFCBC075B8F3EF0B5EFBD934EC7BE1D17EDBE940DE0BEE9E4D93EEC61153FA0591F3D827488BDA8928C3D4779313E8FFB14BF275A03BF2190013F4BDF283F7F9C35BFC999393C57F78C3D5CA5B93EE32165BC11128ABED5E89DBE9F065DBF4398213E630015BE68FD683E3BEE1DBF39E8283E19D026BE7C7E04BE"> : tensor<1x12x12xf32>
    %cst_1 = arith.constant dense<0> : tensor<i32>
    %cst_2 = arith.constant dense<1> : tensor<i32>
    %0:2 = scf.while (%arg2 = %cst_1, %arg3 = %arg0) : (tensor<i32>, tensor<1x4x12xf32>) -> (tensor<i32>, tensor<1x4x12xf32>) {
      %1 = tensor.empty() : tensor<i1>
      %2 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = []} ins(%arg1, %arg2 : tensor<i32>, tensor<i32>) outs(%1 : tensor<i1>) {
      ^bb0(%in: i32, %in_3: i32, %out: i1):
        %3 = arith.cmpi sgt, %in, %in_3 : i32
        linalg.yield %3 : i1
      } -> tensor<i1>
      %extracted = tensor.extract %2[] : tensor<i1>
      scf.condition(%extracted) %arg2, %arg3 : tensor<i32>, tensor<1x4x12xf32>
    } do {
    ^bb0(%arg2: tensor<i32>, %arg3: tensor<1x4x12xf32>):
      %1 = tensor.empty() : tensor<1x4x12xf32>
      %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<1x4x12xf32>) -> tensor<1x4x12xf32>
      %3 = linalg.batch_matmul ins(%arg3, %cst_0 : tensor<1x4x12xf32>, tensor<1x12x12xf32>) outs(%2 : tensor<1x4x12xf32>) -> tensor<1x4x12xf32>
      %4 = tensor.empty() : tensor<1x4x12xf32>
      %5 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3 : tensor<1x4x12xf32>) outs(%4 : tensor<1x4x12xf32>) {
      ^bb0(%in: f32, %out: f32):
        %8 = math.tanh %in : f32
        linalg.yield %8 : f32
      } -> tensor<1x4x12xf32>
      %6 = tensor.empty() : tensor<i32>
      %7 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = []} ins(%arg2, %cst_2 : tensor<i32>, tensor<i32>) outs(%6 : tensor<i32>) {
      ^bb0(%in: i32, %in_3: i32, %out: i32):
        %8 = arith.addi %in, %in_3 : i32
        linalg.yield %8 : i32
      } -> tensor<i32>
      scf.yield %7, %5 : tensor<i32>, tensor<1x4x12xf32>
    }
    return %0#1 : tensor<1x4x12xf32>
  }
}


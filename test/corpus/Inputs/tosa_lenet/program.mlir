#map = affine_map<(d0, d1, d2, d3) -> (d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (0, d1)>
#map4 = affine_map<(d0, d1) -> (d0, 0)>
module {
  func.func @main(%arg0: tensor<2x1x16x16xf32>) -> tensor<2x10xf32> {
    %cst = arith.constant 4.000000e+00 : f32
    %cst_0 = arith.constant -3.40282347E+38 : f32
    %cst_1 = arith.constant 3.40282347E+38 : f32
    %cst_2 = arith.constant 0.000000e+00 : f32
    %cst_3 = arith.constant dense_resource<torch_tensor_6_torch.float32> : tensor<6xf32>
    %cst_4 = arith.constant dense_resource<torch_tensor_4_torch.float32> : tensor<4xf32>
    %cst_5 = arith.constant dense<[[[[-0.00149736402], [0.107288718], [-0.16460903], [-0.147187814], [-0.0770308748]], [[0.0536314733], [-0.00396263599], [0.158577904], [-0.0177488085], [0.0529225133]], [[-0.0604426153], [-0.0393130779], [-0.191069707], [-0.132456422], [-0.0824446231]], [[0.00740871439], [0.0790670439], [0.120004557], [-0.135588214], [-0.0870925709]], [[0.0726434216], [0.166077599], [-0.0411600359], [0.149662361], [-0.0322366729]]], [[[0.021162821], [0.181095243], [-0.185534075], [-0.125907585], [-0.0506330505]], [[-0.0779599919], [0.172800168], [-0.12963593], [-0.0920665785], [-0.139728099]], [[-0.187312201], [-0.116748095], [0.171919614], [0.0892436727], [0.0969345122]], [[0.0105183125], [-0.102536701], [0.0338369384], [-0.186738953], [-0.144513249]], [[-1.031060e-01], [0.126187593], [0.117264248], [-0.0886990055], [-0.0072164773]]], [[[0.127912149], [0.198826626], [0.0793764367], [0.0270185713], [0.134097263]], [[-0.117760472], [0.0372688062], [-0.155061111], [-0.138617232], [-0.103316717]], [[0.0904946103], [0.0804320797], [-0.118470505], [0.0604214184], [0.109794401]], [[-0.0252434742], [0.00763630867], [0.0463409424], [0.124075316], [0.192038819]], [[-0.154124722], [-0.0732939467], [0.0786019787], [0.165709883], [0.174041465]]], [[[0.176471353], [0.0398029089], [-0.173916534], [1.839850e-02], [-0.125121072]], [[-0.186390832], [0.177698493], [0.152071953], [-0.199505597], [0.0374344103]], [[-0.0336920023], [-0.032912232], [-0.0915513784], [0.0769112334], [-0.118460707]], [[0.0733182654], [0.101141624], [0.14317432], [0.07478223], [-0.197947055]], [[-0.129739389], [0.0998630076], [0.0418602712], [-0.156016812], [-0.1151639]]]]> : tensor<4x5x5x1xf32>
    %cst_6 = arith.constant dense<"0xA69322BE9BDB1A3EDE8BA6BDA6EC113D565344BB6BEAE93DE383A13DF35DDEBDA68500BE98EB0FBE3AB623BED6220CBC17A503BEB0E729BD804FCABD0058F43D6B7516BC006EF63B50E42ABD4B5B8CBC80FFCC3C2034C73C9E44A6BD56C8973B4EC98BBD36E9213DD0D16EBD56926BBC208ACA3DE8F2853DD2E10BBEB6280A3DF6B6CFBD4091233CAB3611BD8008D93DD2A9213EACC802BEA05210BD7B94803D08C4D83D00B81FBEBE668ABD279C19BE8308223E480B10BEF67D03BD004938BC807C45BC4B780ABD600906BD6C16163E445019BE7330BB3DD22519BE263A8BBD80D1A1BDF089B83D2E5C13BECF1C1A3E686AE83DAC9824BE8BA5D5BCF63A773DAB9C8DBAE8EAD43D00410D3B1F051ABE93A8A9BD5C8C05BE260F9BBDF0F5D73D4B8D9DBC0017713D169EF0BD5B54EABDA05F98BD002A24BD0BE6BBBDFB32C6BD6379083E8B910FBD96E5C6BD1EE9EE3D38EA09BEABA40CBE464C693D106575BDCB81923C10F3B83DB067CBBD96F40F3ED6ED0EBD6F81073E564D6EBB80DB763D1EC0F33D7B8CE93D80BFE53B00E3AC3C0B903E3DE6C4F0BD0608DC3D009EA2BA3303A43D2B93F33BA70201BE5BF306BDAB4DAB3C80D4283E56F3EE3AABC9483D20E21BBDC09A763D64C40C3E4069613DAB7E99BA80A09A3B5672AA3CF709003E0035AE3CC4E613BE6BDD183EE0C25BBD107F05BEC816A93D40CCD03DABE28B394EE7B2BD0B20F3BDB3CBD7BDF8B9AF3DE6CF093EE0C841BDE316993DE70C25BE04810ABEBB0B65BD8649F1BD03C7F63D2B1444BC4B30CABC68AA90BDCB200DBEAB8A163B68139A3D1BC53EBD8B2918BE2B21E8BC16EEA3BD20AE493D52A7153E63C5B3BD16C9E3BD3F4B0C3E6BAADDBD2075B43C83A4C4BD9B9C393D8B529BBCA2200D3E6E40C43D1380A1BD6094433D8B8E47BDDBC2B43DFE73A0BD2BFDAD3BC8A5CABD8BFD023E2C5C21BE4EADE5BD067A7CBD769E773D207D133D1EF409BEEF2729BEB0FB63BDE08CBFBD1009083E4054DE3CAB5161BBD84EB1BDC078D2BCDA960D3E808819BD2B4A1D3D6B186D3D8BDB64BD7668D2BD0B10063DE61679BD4B15493D1B0CEC3DB86FFDBD4E90813D101C1CBDC618FEBD7653E33CB350E33D2BDFF2BB1ED58B3D4362913D4E3AB2BD18E3CFBD908C65BD3E1C873D566FD73AE6E0663DB3AEA4BDCBDDABBC18248D3D00D6573D8046F53C12E90BBE1606563C"> : tensor<6x3x3x4xf32>
    %cst_7 = arith.constant dense<"0x03B5F53D248D92BD7AEF49BEE3EAF1BDCB692B3C623AA7BD3C81B73DB16D2F3ED345F23DB3BA3FBDF013E03C5452233E0B58EDBD1C8E213EA572C83DD3E0743DFF2D4E3E1BD1B5BC7F60A6BCE591CABDC93BC33D6D7216BDB4EA2B3E01AB053E265ECF3D5683183C8463F03D67262FBE8A737E3DE5BBE53CFA5ECBBD2AC0A23DC9232B3EBA99783CC7083FBEEB7A3CBEB44DBCBCED2FE2BD96A749BDF9DE2B3E0D372DBE2082143D6CA0153ED95FC5BDC99C15BD55592D3EEB92923D87F2383E6A86923DF3500DBE50BE33BE8ADDB13D7864213E2D1A403E9B551BBE2218E13D99104DBE47283F3E476A17BE384B1B3C0586503E4A108EBD4DDC393EC4F4AA3DD35FB2BDA1C44F3EE58632BE279D41BEC0D2F5BD77299ABD87AF043ED0D3CB3DA41756BDCFAD1EBE8B9E963DBB33D33D4F10C33D756C133E4232D4BDA01D4D3EDD7B10BE20FF11BEF4F0B73D6E0D483E036F14BE3DF809BEAAC9ECBDFA81D13D3318403E3F5046BEB98EA33DEFD53C3D9E393A3E08BA1E3E27669B3D83722E3EC91EC93D0673F73DADFA60BDE36148BEF6D81D3E616C0DBE2C4C8A3DC15F98BD0D6A313EC5BD333C608E13BEB7F1303E141A12BADFF74D3E50F1503E8C354EBE9AF4503EB101EB3D0B5A5B3C923EC63D1810CFBD614EE1BDA38ACABD313F04BECDC4363E73DB27BE3AD3D83D8087EDBDB44F0BBED09927BE882B2CBE4602843D6CAA503E684C203D04F1213E7B04253E5AF0013E160703BD99C795BD7D7B70BD4F27DA3D1314AB3D8B254C3EDC5190BC94AE3FBD8D2DE23D1B5092BD577B313E9792363D313C4DBE3063AABC4F0F77BD78A41DBEF52030BDB9B592BDDA1B443E1197C83DBC2F0A3C94571FBE6ED3A2BD4CDD203E87E68B3DE27229BE4ABD3ABD439E2B3EEF73273E2025C03C30D313BE90B0CF3D075F343DCD5B013E178E70BD25701EBE60D2043EBD43EA3DCAAA3ABE63AC47BD8EB98BBD08C43DBEF11D24BEA352E73D1E3B013E300881BACAD91F3C4B92FBBDD6A40EBE24A8EBBD09F462BDBBEE48BE1942853D7815D73B4DFA67BD8E1F55BD0A824BBE57EA3B3E161907BD9C92EABD6B4E21BD7C194BBEFB68E03D2E4081BD8AD89BBDB0D008BE41CCF6BD8EFBC93D12BF07BEDCD620BE7607A03CCE9C29BD6FF3E83C01CB35BD497C523D09F195BD19838EBD51E4E33D1A25113ED5520C3E8F4F413ED58D0C3E99DA0BBE013CDE3C4247943DB4F61D3D245ED23DC10203BEEB051EBEDF99143E0A0F333C04D645BE4C0F22BEC23ACF3DDC3ECCBDE16CDABD134407BEF2DF6F3D23F7CBBDDD50BEBC2A0F01BEC2BC2D3E67F980BD837012BE81D1933C7543393D8E17453E"> : tensor<1x24x10xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_10_torch.float32> : tensor<1x10xf32>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2], [3]] : tensor<2x1x16x16xf32> into tensor<2x16x16xf32>
    %expanded = tensor.expand_shape %collapsed [[0], [1], [2, 3]] output_shape [2, 16, 16, 1] : tensor<2x16x16xf32> into tensor<2x16x16x1xf32>
    %0 = tensor.empty() : tensor<2x12x12x4xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4 : tensor<4xf32>) outs(%0 : tensor<2x12x12x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x12x12x4xf32>
    %2 = linalg.conv_2d_nhwc_fhwc {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%expanded, %cst_5 : tensor<2x16x16x1xf32>, tensor<4x5x5x1xf32>) outs(%1 : tensor<2x12x12x4xf32>) -> tensor<2x12x12x4xf32>
    %3 = tensor.empty() : tensor<2x12x12x4xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2 : tensor<2x12x12x4xf32>) outs(%3 : tensor<2x12x12x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = arith.minimumf %in, %cst_1 : f32
      %37 = arith.maximumf %36, %cst_2 : f32
      linalg.yield %37 : f32
    } -> tensor<2x12x12x4xf32>
    %5 = tensor.empty() : tensor<2x6x6x4xf32>
    %6 = linalg.fill ins(%cst_0 : f32) outs(%5 : tensor<2x6x6x4xf32>) -> tensor<2x6x6x4xf32>
    %7 = tensor.empty() : tensor<2x2xf32>
    %8 = linalg.pooling_nhwc_max {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%4, %7 : tensor<2x12x12x4xf32>, tensor<2x2xf32>) outs(%6 : tensor<2x6x6x4xf32>) -> tensor<2x6x6x4xf32>
    %9 = tensor.empty() : tensor<2x4x4x6xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_3 : tensor<6xf32>) outs(%9 : tensor<2x4x4x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x4x4x6xf32>
    %11 = linalg.conv_2d_nhwc_fhwc {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%8, %cst_6 : tensor<2x6x6x4xf32>, tensor<6x3x3x4xf32>) outs(%10 : tensor<2x4x4x6xf32>) -> tensor<2x4x4x6xf32>
    %12 = tensor.empty() : tensor<2x2x2x6xf32>
    %13 = linalg.fill ins(%cst_2 : f32) outs(%12 : tensor<2x2x2x6xf32>) -> tensor<2x2x2x6xf32>
    %14 = tensor.empty() : tensor<2x2xf32>
    %15 = linalg.pooling_nhwc_sum {dilations = dense<1> : vector<2xi64>, strides = dense<2> : vector<2xi64>} ins(%11, %14 : tensor<2x4x4x6xf32>, tensor<2x2xf32>) outs(%13 : tensor<2x2x2x6xf32>) -> tensor<2x2x2x6xf32>
    %16 = tensor.empty() : tensor<2x2x2x6xf32>
    %17 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%15 : tensor<2x2x2x6xf32>) outs(%16 : tensor<2x2x2x6xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = arith.divf %in, %cst : f32
      linalg.yield %36 : f32
    } -> tensor<2x2x2x6xf32>
    %18 = tensor.empty() : tensor<2x6x2x2xf32>
    %transposed = linalg.transpose ins(%17 : tensor<2x2x2x6xf32>) outs(%18 : tensor<2x6x2x2xf32>) permutation = [0, 3, 1, 2] 
    %collapsed_9 = tensor.collapse_shape %transposed [[0], [1, 2, 3]] : tensor<2x6x2x2xf32> into tensor<2x24xf32>
    %expanded_10 = tensor.expand_shape %collapsed_9 [[0, 1], [2]] output_shape [1, 2, 24] : tensor<2x24xf32> into tensor<1x2x24xf32>
    %19 = tensor.empty() : tensor<1x2x10xf32>
    %20 = linalg.fill ins(%cst_2 : f32) outs(%19 : tensor<1x2x10xf32>) -> tensor<1x2x10xf32>
    %21 = linalg.batch_matmul ins(%expanded_10, %cst_7 : tensor<1x2x24xf32>, tensor<1x24x10xf32>) outs(%20 : tensor<1x2x10xf32>) -> tensor<1x2x10xf32>
    %collapsed_11 = tensor.collapse_shape %21 [[0, 1], [2]] : tensor<1x2x10xf32> into tensor<2x10xf32>
    %22 = tensor.empty() : tensor<2x10xf32>
    %23 = linalg.generic {indexing_maps = [#map2, #map3, #map2], iterator_types = ["parallel", "parallel"]} ins(%collapsed_11, %cst_8 : tensor<2x10xf32>, tensor<1x10xf32>) outs(%22 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %36 = arith.addf %in, %in_15 : f32
      linalg.yield %36 : f32
    } -> tensor<2x10xf32>
    %24 = tensor.empty() : tensor<2xf32>
    %25 = linalg.fill ins(%cst_0 : f32) outs(%24 : tensor<2xf32>) -> tensor<2xf32>
    %reduced = linalg.reduce ins(%23 : tensor<2x10xf32>) outs(%25 : tensor<2xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %36 = arith.maximumf %in, %init : f32
        linalg.yield %36 : f32
      }
    %expanded_12 = tensor.expand_shape %reduced [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
    %26 = tensor.empty() : tensor<2x10xf32>
    %27 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel"]} ins(%23, %expanded_12 : tensor<2x10xf32>, tensor<2x1xf32>) outs(%26 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %36 = arith.subf %in, %in_15 : f32
      linalg.yield %36 : f32
    } -> tensor<2x10xf32>
    %28 = tensor.empty() : tensor<2x10xf32>
    %29 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%27 : tensor<2x10xf32>) outs(%28 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = math.exp %in : f32
      linalg.yield %36 : f32
    } -> tensor<2x10xf32>
    %30 = tensor.empty() : tensor<2xf32>
    %31 = linalg.fill ins(%cst_2 : f32) outs(%30 : tensor<2xf32>) -> tensor<2xf32>
    %reduced_13 = linalg.reduce ins(%29 : tensor<2x10xf32>) outs(%31 : tensor<2xf32>) dimensions = [1] 
      (%in: f32, %init: f32) {
        %36 = arith.addf %in, %init : f32
        linalg.yield %36 : f32
      }
    %expanded_14 = tensor.expand_shape %reduced_13 [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
    %32 = tensor.empty() : tensor<2x1xf32>
    %33 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel"]} ins(%expanded_14 : tensor<2x1xf32>) outs(%32 : tensor<2x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %36 = math.log %in : f32
      linalg.yield %36 : f32
    } -> tensor<2x1xf32>
    %34 = tensor.empty() : tensor<2x10xf32>
    %35 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel"]} ins(%27, %33 : tensor<2x10xf32>, tensor<2x1xf32>) outs(%34 : tensor<2x10xf32>) {
    ^bb0(%in: f32, %in_15: f32, %out: f32):
      %36 = arith.subf %in, %in_15 : f32
      linalg.yield %36 : f32
    } -> tensor<2x10xf32>
    return %35 : tensor<2x10xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_6_torch.float32: "0x04000000C018643CA07BAA3C522B06BE2B99563CF05CEC3D43CA193E",
      torch_tensor_4_torch.float32: "0x040000005BAA403E77FF093E8D98B2BD202E4EBD",
      torch_tensor_10_torch.float32: "0x04000000EA383ABD632116BD21C8233EFF1CD23DDA46313E06D1F13DC6A17DBD5BAE0ABED2D478BCD2FE2C3E"
    }
  }
#-}


#map = affine_map<(d0, d1, d2, d3) -> (d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
module {
  func.func @main(%arg0: tensor<1x7x7x4xi8>) -> tensor<1x7x7x6xi8> {
    %c34359738368_i64 = arith.constant 34359738368 : i64
    %c36_i64 = arith.constant 36 : i64
    %c1073741824_i64 = arith.constant 1073741824 : i64
    %c127_i32 = arith.constant 127 : i32
    %c-128_i32 = arith.constant -128 : i32
    %c0_i32 = arith.constant 0 : i32
    %c-3_i32 = arith.constant -3 : i32
    %cst = arith.constant dense<"0x110104FBF0030AF307F4FBF01213FEFFF1F713F50AEE0CF9ECEF13FDF2FB11FF07F50AF4110AFF00050905F00DEDF50707FCF40809FA02FB09F5EDF50703F1EFECF30308FE0708F5FCFD0D1104FF00EFF8F012ECFCF8EFF7FC0A08FAFFF607EC0800FE080F020506EE0CFEF01104EC01F7FE03FA0C05F406FC0BF8020EF6F7EDFBF8050DF30812EDF103F603F10004F900F90902090A02F1F6FB10F7ECF9F0EC100F050902F6ECF2F509EC0D08F9F301041101ED02ED00EF09F20108F2F20DF81104FBF8F6FF0BECF80DF8F7F5ECF0060BF6F6FBFC13F7EF"> : tensor<6x3x3x4xi8>
    %cst_0 = arith.constant dense<[-442, 171, -164, 73, -350, 360]> : tensor<6xi32>
    %c-3_i8 = arith.constant -3 : i8
    %padded = tensor.pad %arg0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
    ^bb0(%arg1: index, %arg2: index, %arg3: index, %arg4: index):
      tensor.yield %c-3_i8 : i8
    } : tensor<1x7x7x4xi8> to tensor<1x9x9x4xi8>
    %0 = tensor.empty() : tensor<1x7x7x6xi32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_0 : tensor<6xi32>) outs(%0 : tensor<1x7x7x6xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<1x7x7x6xi32>
    %2 = linalg.conv_2d_nhwc_fhwc_q {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%padded, %cst, %c-3_i32, %c0_i32 : tensor<1x9x9x4xi8>, tensor<6x3x3x4xi8>, i32, i32) outs(%1 : tensor<1x7x7x6xi32>) -> tensor<1x7x7x6xi32>
    %3 = tensor.empty() : tensor<1x7x7x6xi8>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2 : tensor<1x7x7x6xi32>) outs(%3 : tensor<1x7x7x6xi8>) {
    ^bb0(%in: i32, %out: i8):
      %5 = arith.extsi %in : i32 to i64
      %6 = arith.muli %5, %c1073741824_i64 : i64
      %7 = arith.addi %6, %c34359738368_i64 : i64
      %8 = arith.shrsi %7, %c36_i64 : i64
      %9 = arith.trunci %8 : i64 to i32
      %10 = arith.maxsi %9, %c-128_i32 : i32
      %11 = arith.minsi %10, %c127_i32 : i32
      %12 = arith.trunci %11 : i32 to i8
      linalg.yield %12 : i8
    } -> tensor<1x7x7x6xi8>
    return %4 : tensor<1x7x7x6xi8>
  }
}


// relu(A * B + bias) in standard MLIR: bf16 matrices of any size, summed in f32.
// `tile.alignment` promises that rows start and end on multiples of 16 bytes, which TMA needs.
#each = affine_map<(row, col) -> (row, col)>
#by_column = affine_map<(row, col) -> (col)>

func.func @layer(%a: tensor<?x?xbf16> {tile.alignment = 16},
                 %b: tensor<?x?xbf16> {tile.alignment = 16},
                 %bias: tensor<?xf32>) -> (tensor<?x?xbf16> {tile.alignment = 16}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %a, %c0 : tensor<?x?xbf16>
  %cols = tensor.dim %b, %c1 : tensor<?x?xbf16>
  %zero = arith.constant 0.0 : f32

  %wide = tensor.empty(%rows, %cols) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%wide : tensor<?x?xf32>) -> tensor<?x?xf32>
  %product = linalg.matmul ins(%a, %b : tensor<?x?xbf16>, tensor<?x?xbf16>)
                           outs(%zeros : tensor<?x?xf32>) -> tensor<?x?xf32>

  %narrow = tensor.empty(%rows, %cols) : tensor<?x?xbf16>
  %result = linalg.generic {indexing_maps = [#each, #by_column, #each],
                            iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<?x?xf32>, tensor<?xf32>) outs(%narrow : tensor<?x?xbf16>) {
  ^bb0(%x: f32, %shift: f32, %unused: bf16):
    %shifted = arith.addf %x, %shift : f32
    %positive = arith.maximumf %shifted, %zero : f32
    %rounded = arith.truncf %positive : f32 to bf16
    linalg.yield %rounded : bf16
  } -> tensor<?x?xbf16>
  return %result : tensor<?x?xbf16>
}

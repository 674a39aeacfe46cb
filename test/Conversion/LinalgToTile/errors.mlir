// RUN: tile-opt %s --convert-linalg-to-tile --split-input-file --verify-diagnostics

func.func @convolution(%x: memref<?xf32>, %w: memref<?xf32>, %y: memref<?xf32>) {
  // expected-error @below {{'linalg.conv_1d' has an axis with no loop of its own, so the function needs a launch sequence}}
  linalg.conv_1d ins(%x, %w : memref<?xf32>, memref<?xf32>) outs(%y : memref<?xf32>)
  return
}

// -----

func.func @racing_results(%x: memref<?x?xf32>, %y: memref<?xf32>) {
  // expected-error @below {{'linalg.generic' has an axis with no loop of its own}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  }
  return
}

// -----

func.func @gather(%table: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %z = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%y : tensor<?xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    // expected-error @below {{'tensor.extract' is used}}
    %element = tensor.extract %table[%i] : tensor<?xf32>
    linalg.yield %element : f32
  } -> tensor<?xf32>
  return %z : tensor<?xf32>
}

// -----

func.func @transpose_in_place(%x: memref<?x?xf32>) {
  // expected-error @below {{argument 0 is overwritten, and this op reads parts of it that another tile block may have written}}
  linalg.transpose ins(%x : memref<?x?xf32>) outs(%x : memref<?x?xf32>) permutation = [1, 0]
  return
}

// -----

func.func @read_then_overwritten(%x: memref<?x?xf32>, %sums: memref<?xf32>, %value: f32) {
  // expected-error @below {{argument 0 is overwritten}}
  linalg.reduce { arith.addf } ins(%x : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [1]
  linalg.fill ins(%value : f32) outs(%x : memref<?x?xf32>)
  return
}

// -----

func.func @subview(%x: memref<8xf32>, %value: f32) {
  // expected-error @below {{'memref.subview' is used}}
  %half = memref.subview %x[0] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1]>>
  linalg.fill ins(%value : f32) outs(%half : memref<4xf32, strided<[1]>>)
  return
}

// -----

func.func @flatten(%x: tensor<2x4xf32>, %y: tensor<8xf32>) -> tensor<8xf32> {
  // expected-error @below {{'tensor.collapse_shape' joins axes}}
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  %z = linalg.exp ins(%flat : tensor<8xf32>) outs(%y : tensor<8xf32>) -> tensor<8xf32>
  return %z : tensor<8xf32>
}

// -----

func.func @weights(%y: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @below {{'arith.constant' is no splat}}
  %x = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %z = linalg.exp ins(%x : tensor<2xf32>) outs(%y : tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}

// -----

// expected-error @below {{only integers and floats are supported}}
func.func @complex(%x: memref<?xcomplex<f32>>, %value: complex<f32>) {
  linalg.fill ins(%value : complex<f32>) outs(%x : memref<?xcomplex<f32>>)
  return
}

// -----

// expected-error @below {{argument 0 is an array of 'i4'}}
func.func @nibbles(%x: memref<?xi4>, %value: i4) {
  linalg.fill ins(%value : i4) outs(%x : memref<?xi4>)
  return
}

// -----

// expected-error @below {{sizes must be below 2^31}}
func.func @huge(%x: memref<2147483648xf32>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<2147483648xf32>)
  return
}

// -----

// expected-error @below {{must have strides from 0 to 2^31-1}}
func.func @backwards(%x: memref<?xf32, strided<[-1]>>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<?xf32, strided<[-1]>>)
  return
}

// -----

// expected-error @below {{is not in the default memory space}}
func.func @shared(%x: memref<?xf32, 3>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<?xf32, 3>)
  return
}

// -----

// expected-error @below {{an alignment must be a power of two up to 256, but is 24}}
func.func @alignment(%x: memref<?xf32> {tile.alignment = 24}, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<?xf32>)
  return
}

// -----

func.func @scalar_result(%x: memref<?xf32>, %value: f32) -> f32 {
  linalg.fill ins(%value : f32) outs(%x : memref<?xf32>)
  // expected-error @below {{'func.return' returns more than tensors}}
  return %value : f32
}

// -----

// expected-error @below {{the function returns no tensor and writes no argument}}
func.func @no_effect(%x: tensor<?xf32>, %value: f32) {
  %unused = linalg.fill ins(%value : f32) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  return
}

// -----

func.func private @helper(%x: memref<?xf32>, %value: f32) {
  linalg.fill ins(%value : f32) outs(%x : memref<?xf32>)
  return
}
func.func @caller(%x: memref<?xf32>, %value: f32) {
  // expected-error @below {{'helper' holds linalg ops and is called; run --inline first}}
  call @helper(%x, %value) : (memref<?xf32>, f32) -> ()
  return
}

// -----

func.func @resource(%x: tensor<1xf32>) -> tensor<1xf32> {
  // expected-error @below {{'arith.constant' is no splat}}
  %two = arith.constant dense_resource<two> : tensor<1xf32>
  %y = linalg.mul ins(%x, %two : tensor<1xf32>, tensor<1xf32>) outs(%x : tensor<1xf32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

// RUN: tile-opt %s --tile-partition-linalg --split-input-file --verify-diagnostics

func.func @recursive(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'func.call' needs a function of one block that does not recurse}}
  %y = call @recursive(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @unlowered(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'tosa.exp' is not supported beside linalg ops}}
  %y = tosa.exp %x : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @memref_in_loop(%x: memref<4xf32>, %n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @below {{uses a memref inside a region}}
    linalg.exp ins(%x : memref<4xf32>) outs(%x : memref<4xf32>)
  }
  return
}

// -----

func.func @uneven_loop(%x: tensor<4xf32>, %step: index) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%start: f32):
    // expected-error @below {{the bounds of an 'scf.for' in a body must be the same for all elements}}
    %end = linalg.index 0 : index
    %last = scf.for %i = %step to %end step %step iter_args(%value = %start) -> f32 {
      %next = math.exp %value : f32
      scf.yield %next : f32
    }
    linalg.yield %last : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// expected-error @below {{its elements of 'i4' have no whole bytes}}
func.func @nibbles(%x: tensor<4xi4>) -> tensor<4xi8> {
  %y = arith.extsi %x : tensor<4xi4> to tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

func.func @unordered_scan(%x: tensor<4xf32>, %last: tensor<f32>) -> tensor<4xf32> {
  // expected-error @below {{'tm_tensor.scan' must be inclusive, and its body one sum}}
  %y:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<4xf32>) outs(%x, %last : tensor<4xf32>, tensor<f32>) {
  ^bb0(%a: f32, %b: f32):
    %difference = arith.subf %a, %b : f32
    tm_tensor.yield %difference : f32
  } -> tensor<4xf32>, tensor<f32>
  return %y#0 : tensor<4xf32>
}

// -----

func.func @sort_past_rank(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{takes only outputs, of one shape that has the dimension}}
  %y = tm_tensor.sort dimension(1) outs(%x : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32):
    %first = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %first : i1
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @unknown_hint(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{must be a dictionary of known hints}}
  %y = linalg.exp {optimization_hints = {speed = 11}} ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

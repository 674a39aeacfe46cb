// RUN: tile-opt %s -split-input-file -verify-diagnostics

func.func @iota_rank() {
  // expected-error @below {{the result must have rank 1, but has 2}}
  %0 = tile.iota : tensor<4x4xi32>
  return
}

// -----

func.func @broadcast_rank(%x: tensor<4xf32>) {
  // expected-error @below {{the source must be a scalar or have rank 2, but has rank 1}}
  %0 = tile.broadcast %x : tensor<4xf32> -> tensor<4x4xf32>
  return
}

// -----

func.func @broadcast_side(%x: tensor<2xf32>) {
  // expected-error @below {{axis 0 of the source must have size 1 or 4, but has 2}}
  %0 = tile.broadcast %x : tensor<2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @reshape_count(%x: tensor<2xf32>) {
  // expected-error @below {{the number of result elements must be 2 (as in the source), but is 4}}
  %0 = tile.reshape %x : tensor<2xf32> -> tensor<4xf32>
  return
}

// -----

func.func @permutation(%x: tensor<2x4xf32>) {
  // expected-error @below {{the permutation must name each of 2 axes once, but is [0, 2]}}
  %0 = tile.permute %x [0, 2] : tensor<2x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @permuted_shape(%x: tensor<2x4xf32>) {
  // expected-error @below {{the result must have shape [4, 2], but has [2, 4]}}
  %0 = tile.permute %x [1, 0] : tensor<2x4xf32> -> tensor<2x4xf32>
  return
}

// -----

func.func @pack_rank(%x: tensor<2x2xf32>) {
  // expected-error @below {{the unpacked tile must have rank 1, but has 2}}
  %0 = tile.pack %x : tensor<2x2xf32> -> tensor<16xi8>
  return
}

// -----

func.func @pack_bools(%x: tensor<8xi1>) {
  // expected-error @below {{the unpacked tile must hold numbers of 4 bits or more, but holds 'i1'}}
  %0 = tile.pack %x : tensor<8xi1> -> tensor<1xi8>
  return
}

// -----

func.func @pack_nibble(%x: tensor<1xi4>) {
  // expected-error @below {{the unpacked tile must have at least 8 bits, but has 4}}
  %0 = tile.pack %x : tensor<1xi4> -> tensor<1xi8>
  return
}

// -----

func.func @unpack_count(%x: tensor<8xi8>) {
  // expected-error @below {{the packed tile must have shape [16], but has [8]}}
  %0 = tile.unpack %x : tensor<8xi8> -> tensor<4xf32>
  return
}

// -----

func.func @unpack_element(%x: tensor<16xi16>) {
  // expected-error @below {{the packed tile must have element type 'i8', but has 'i16'}}
  %0 = tile.unpack %x : tensor<16xi16> -> tensor<4xf32>
  return
}

// -----

func.func @cat_axis(%x: tensor<4xf32>) {
  // expected-error @below {{axis -1 does not exist in a tile of rank 1}}
  %0 = tile.cat %x, %x dim = -1 : tensor<4xf32>, tensor<4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @cat_unequal(%x: tensor<4xf32>, %y: tensor<2xf32>) {
  // expected-error @below {{rhs must have shape [4], but has [2]}}
  %0 = tile.cat %x, %y dim = 0 : tensor<4xf32>, tensor<2xf32> -> tensor<8xf32>
  return
}

// -----

func.func @cat_result(%x: tensor<4xf32>) {
  // expected-error @below {{the result must have shape [8], but has [4]}}
  %0 = tile.cat %x, %x dim = 0 : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @slice_too_big(%x: tensor<4xf32>, %i: i32) {
  // expected-error @below {{the slice must have the rank of [4] and fit in it, but is [8]}}
  %0 = tile.extract %x[%i] : tensor<4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @slice_element(%x: tensor<2xf16>, %y: tensor<4xf32>, %i: i32) {
  // expected-error @below {{the slice must have element type 'f32', but has 'f16'}}
  %0 = tile.insert %x into %y[%i] : tensor<2xf16> into tensor<4xf32>
  return
}

// -----

func.func @slice_indices(%x: tensor<4xf32>) {
  // expected-error @below {{the number of indices must be 1 (one for each axis), but is 0}}
  %0 = tile.extract %x[] : tensor<4xf32> -> tensor<2xf32>
  return
}

// -----

func.func @no_input() {
  // expected-error @below {{needs at least one input}}
  "tile.reduce"() <{dim = 0, identities = []}> ({
    "tile.yield"() : () -> ()
  }) : () -> ()
  return
}

// -----

func.func @reduce_axis(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{axis 2 does not exist in a tile of rank 2}}
  %0 = tile.reduce %x dim = 2 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @result_count(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{the number of results must be 1 (one for each input), but is 2}}
  %0:2 = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32>, tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @identity_count(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{the number of identities must be 1 (one for each input), but is 0}}
  %0 = tile.reduce %x dim = 1 identities = [] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @unequal_inputs(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{input 1 must have shape [4, 8], but has [4, 4]}}
  %0:2 = tile.reduce %x, %y dim = 1 identities = [0.0 : f32, 0.0 : f32] : tensor<4x8xf32>, tensor<4x4xf32> -> tensor<4xf32>, tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_shape(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{result 0 must have shape [8], but has [4]}}
  %0 = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @scan_shape(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{result 0 must have shape [4, 8], but has [4]}}
  %0 = tile.scan %x dim = 1 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @reduce_element(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{result 0 must have element type 'f32', but has 'f16'}}
  %0 = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf16> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @identity_type(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{identity 0 must be a number of type 'f32', but is 0 : i64}}
  %0 = tile.reduce %x dim = 1 identities = [0] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @combiner_arguments(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{the combiner must take ('f32', 'f32'), but takes ('f32')}}
  %0 = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32):
    tile.yield %a : f32
  }
  return
}

// -----

func.func @combiner_results(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  // expected-error @below {{the combiner must end in 'tile.yield' of ('f32'), but ends in 'tile.yield' of ('i1')}}
  %0 = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %c : i1
  }
  return
}

// -----

func.func @combiner_effect(%x: tensor<4x8xf32>, %y: tensor<4x4xf32>, %c: i1) {
  %0 = tile.reduce %x dim = 1 identities = [0.0 : f32] : tensor<4x8xf32> -> tensor<4xf32> {
  ^bb0(%a: f32, %b: f32):
    // expected-error @below {{has a side effect, which a combiner may not have}}
    tile.assert %c, "no" : i1
    tile.yield %a : f32
  }
  return
}

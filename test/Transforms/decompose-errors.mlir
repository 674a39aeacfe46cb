// RUN: tile-opt %s --tile-decompose -split-input-file -verify-diagnostics

func.func private @outside()
tile.entry @k() {
  // expected-error @below {{cannot inline @outside: it has no body}}
  func.call @outside() : () -> ()
  tile.return
}

// -----

func.func private @jumps() {
  cf.br ^end
^end:
  return
}
tile.entry @k() {
  // expected-error @below {{cannot inline @jumps: its body must be one block that returns}}
  func.call @jumps() : () -> ()
  tile.return
}

// -----

func.func private @again() {
  // expected-error @below {{cannot inline @again: it is recursive}}
  call @again() : () -> ()
  return
}
tile.entry @k() {
  func.call @again() : () -> ()
  tile.return
}

// -----

func.func private @outside()
tile.entry @k() {
  // expected-error @below {{a kernel can only call a function by its name}}
  %f = func.constant @outside : () -> ()
  tile.return
}

// -----

// expected-error @below {{'llvm.func' op is not supported: a module may hold only}}
llvm.func @other()

// -----

tile.entry @k(%p: !tile.ptr<f32>) {
  // expected-error @below {{gives 'tensor<3xf32>', which a kernel cannot hold: each side of a tile must be a power of two, but one is 3}}
  %0 = tensor.empty() : tensor<3xf32>
  %i = arith.constant 0 : index
  %1 = tensor.extract %0[%i] : tensor<3xf32>
  tile.store_ptr_tko weak %p, %1 : !tile.ptr<f32>
  tile.return
}

// -----

tile.entry @k(%p: !tile.ptr<f32>, %n: index) {
  // expected-error @below {{each side of a tile must be static, but one is ?}}
  %0 = tensor.empty(%n) : tensor<?xf32>
  %1 = tensor.extract %0[%n] : tensor<?xf32>
  tile.store_ptr_tko weak %p, %1 : !tile.ptr<f32>
  tile.return
}

// -----

tile.entry @k() {
  // expected-error @below {{the compiler chooses encodings}}
  %0 = tile.iota : tensor<4xi32, "mine">
  tile.print_tko "%d"(%0 : tensor<4xi32, "mine">)
  tile.return
}

// -----

tile.entry @k() {
  // expected-error @below {{is supported only with a number or 'dense'}}
  %0 = arith.constant sparse<[[1]], [5]> : tensor<4xi32>
  tile.print_tko "%d"(%0 : tensor<4xi32>)
  tile.return
}

// -----

tile.entry @k() {
  %0 = tile.iota : tensor<4xi32>
  // expected-error @below {{'tensor.extract_slice' op is not supported in a kernel in this form}}
  %1 = tensor.extract_slice %0[1] [2] [1] : tensor<4xi32> to tensor<2xi32>
  tile.print_tko "%d"(%1 : tensor<2xi32>)
  tile.return
}

// -----

tile.entry @k(%p: !tile.ptr<i4>, %x: i4) {
  // expected-error @below {{a 4-bit element has no address}}
  tile.store_ptr_tko weak %p, %x : !tile.ptr<i4>
  tile.return
}

// -----

!view = !tile.partition_view<4, <8xi4, strides=[2]>>
tile.entry @k(%p: !tile.ptr<i4>, %i: i32) {
  %array = tile.make_tensor_view %p : !tile.tensor_view<8xi4, strides=[2]>
  %view = tile.make_partition_view %array : !view
  %x = tile.iota : tensor<4xi4>
  // expected-error @below {{a 4-bit store that is not weak must write whole bytes}}
  tile.store_view_tko release device %x, %view[%i] : tensor<4xi4>, !view[i32]
  tile.return
}

// -----

tile.entry @k(%p: !tile.ptr<i32>) {
  %x = tile.iota : tensor<4xi32>
  %0 = tile.reduce %x dim = 0 identities = [0 : i32] : tensor<4xi32> -> i32 {
  ^bb0(%a: i32, %b: i32):
    // expected-error @below {{works on a tile, but a combiner may only work on scalars}}
    %1 = tile.reduce %x dim = 0 identities = [0 : i32] : tensor<4xi32> -> i32 {
    ^bb0(%c: i32, %d: i32):
      tile.yield %a : i32
    }
    tile.yield %1 : i32
  }
  tile.store_ptr_tko weak %p, %0 : !tile.ptr<i32>
  tile.return
}

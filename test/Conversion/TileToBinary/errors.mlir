// RUN: tile-opt %s --tile-module-to-binary --split-input-file --verify-diagnostics

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    // expected-error @below {{must have the constant threads (1, 1, 1)}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c128, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%n: index) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{must have the constant threads (1, 1, 1)}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %n)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%bytes: i32) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{must have no dynamic shared memory}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) dynamic_shared_memory_size %bytes
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    // expected-error @below {{must have no clusters}}
    gpu.launch_func @m::@k clusters in (%c1, %c1, %c1) blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    %many = arith.constant 65536 : index
    // expected-error @below {{has 65536 blocks along y, not 1 to 65535}}
    gpu.launch_func @m::@k blocks in (%many, %many, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    %c0 = arith.constant 0 : index
    // expected-error @below {{has 0 blocks along x}}
    gpu.launch_func @m::@k blocks in (%c0, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    func.func private @meet() {
      %done = tile.grid_barrier_tko
      return
    }
    tile.entry @k() attributes {gpu.kernel} {
      func.call @meet() : () -> ()
      tile.return
    }
  }
  func.func @host() {
    %c1 = arith.constant 1 : index
    // expected-error @below {{cannot make the cooperative launch}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<f32>, %n: i32) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4xf32>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{passes 1 arguments, or 3 with their sizes and strides, but the kernel has 2 parameters}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xf32>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%x: f32) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{passes 1 arguments, but the kernel has 0 parameters}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%x : f32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%n: i32) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%i: index) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{cannot pass argument 0 ('index') as parameter 0 ('i32'): the types must be the same}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%i : index)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%x: tf32) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%x: tf32) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{pass its bits as an integer}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%x : tf32)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<f32>) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4xf16>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{the element types must be the same}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xf16>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<f32>) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<*xf32>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{a pointer takes a ranked, strided memref or an !llvm.ptr}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<*xf32>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<f32>) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4xf32, affine_map<(i) -> (i mod 2)>>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{a pointer takes a ranked, strided memref}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xf32, affine_map<(i) -> (i mod 2)>>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<i4>) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4xi4>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{a memref stores these elements otherwise}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xi4>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<f32>, %n: i32, %x: f32) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4xf32>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{cannot pass stride 0 of argument 0 ('memref<4xf32>') as parameter 2 ('f32')}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xf32>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<i8>, %n: i32, %unit: i32) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4294967296xi8>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{4294967296 does not fit}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4294967296xi8>)
    return
  }
}

// -----

module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k(%p: !tile.ptr<i8>, %n: i32, %step: i32) attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%a: memref<4xi8, strided<[-1], offset: 3>>) {
    %c1 = arith.constant 1 : index
    // expected-error @below {{-1 does not fit, read as unsigned}}
    gpu.launch_func @m::@k blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1) args(%a : memref<4xi8, strided<[-1], offset: 3>>)
    return
  }
}

// -----

// expected-error @below {{unknown architecture 'sm_70'}}
gpu.module @m [#nvvm.target<chip = "sm_70">] {
  tile.entry @k() {
    tile.return
  }
}

// -----

gpu.module @m {
  tile.entry @k() {
    tile.return
  }
  // expected-error @below {{cannot share a 'gpu.module' with tile kernels}}
  gpu.func @other() kernel {
    gpu.return
  }
}

// -----

gpu.module @m {
  func.func private @again() {
    // expected-error @below {{it is recursive}}
    call @again() : () -> ()
    return
  }
  tile.entry @k() {
    func.call @again() : () -> ()
    tile.return
  }
}

// -----

// Upstream's verifier skips a launch within a region.
module attributes {gpu.container_module} {
  gpu.module @m {
    tile.entry @k() attributes {gpu.kernel} {
      tile.return
    }
  }
  func.func @host(%n: index, %condition: i1) {
    scf.if %condition {
      // expected-error @below {{names @m::@absent, which is no 'tile.entry'}}
      gpu.launch_func @m::@absent blocks in (%n, %n, %n) threads in (%n, %n, %n)
    }
    return
  }
}

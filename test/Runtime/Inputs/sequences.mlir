// Functions as --tile-partition-linalg leaves them, written by hand so that the tests know each
// launch and each buffer.
!ptr = !tile.ptr<f32>
!vector = !tile.tensor_view<?xf32, strides=[?]>
!tiles = !tile.partition_view<128, !vector>
!v = memref<?xf32>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    // out[i] = in[i * stride] * factor + 1
    tile.entry @step(%out: !ptr, %in: !ptr, %size: i32, %stride: i32, %factor: f32)
        attributes {gpu.kernel} {
      %unit = arith.constant 1 : i32
      %aligned = tile.assume div_by<16>, %out : !ptr
      %source = tile.make_tensor_view %in shape(%size : i32) strides(%stride : i32) : !vector
      %target = tile.make_tensor_view %aligned shape(%size : i32) strides(%unit : i32) : !vector
      %from = tile.make_partition_view %source : !tiles
      %to = tile.make_partition_view %target : !tiles
      %block, %unused:2 = tile.get_tile_block_id
      %x, %t0 = tile.load_view_tko weak %from[%block] : !tiles[i32] -> tensor<128xf32>
      %factors = tensor.splat %factor : tensor<128xf32>
      %ones = arith.constant dense<1.0> : tensor<128xf32>
      %scaled = arith.mulf %x, %factors : tensor<128xf32>
      %y = arith.addf %scaled, %ones : tensor<128xf32>
      %t1 = tile.store_view_tko weak %y, %to[%block] token = %t0 : tensor<128xf32>, !tiles[i32]
      tile.return
    }
  }

  // Four steps. Two of the three temporaries can share their memory.
  func.func @chain(%x: !v) -> !v attributes {tile.sequence} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %unit = arith.constant 1 : i32
    %two = arith.constant 2.0 : f32
    %n = memref.dim %x, %c0 : !v
    %size = arith.index_cast %n : index to i32
    %blocks = affine.apply affine_map<(n) -> (n ceildiv 128)>(%n)
    %a = memref.alloc(%n) : !v
    %b = memref.alloc(%n) : !v
    %c = memref.alloc(%n) : !v
    %d = memref.alloc(%n) : !v
    gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%a : !v, %x : !v, %size : i32, %unit : i32, %two : f32)
    gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%b : !v, %a : !v, %size : i32, %unit : i32, %two : f32)
    gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%c : !v, %b : !v, %size : i32, %unit : i32, %two : f32)
    gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%d : !v, %c : !v, %size : i32, %unit : i32, %two : f32)
    return %d : !v
  }

  func.func @repeat(%x: !v, %times: index, %factor: f32) -> !v attributes {tile.sequence} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %unit = arith.constant 1 : i32
    %n = memref.dim %x, %c0 : !v
    %size = arith.index_cast %n : index to i32
    %blocks = affine.apply affine_map<(n) -> (n ceildiv 128)>(%n)
    %last = scf.for %i = %c0 to %times step %c1 iter_args(%now = %x) -> !v {
      %next = memref.alloc(%n) : !v
      gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%next : !v, %now : !v, %size : i32, %unit : i32, %factor : f32)
      scf.yield %next : !v
    }
    return %last : !v
  }

  // Steps until the first element reaches the limit, and counts them.
  func.func @until(%x: !v, %limit: f32) -> (!v, i32) attributes {tile.sequence} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %unit = arith.constant 1 : i32
    %two = arith.constant 2.0 : f32
    %n = memref.dim %x, %c0 : !v
    %size = arith.index_cast %n : index to i32
    %blocks = affine.apply affine_map<(n) -> (n ceildiv 128)>(%n)
    %none = arith.constant 0 : i32
    %end:2 = scf.while (%now = %x, %count = %none) : (!v, i32) -> (!v, i32) {
      %first = memref.load %now[%c0] : !v
      %below = arith.cmpf olt, %first, %limit : f32
      scf.condition(%below) %now, %count : !v, i32
    } do {
    ^body(%now: !v, %count: i32):
      %next = memref.alloc(%n) : !v
      gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
          args(%next : !v, %now : !v, %size : i32, %unit : i32, %two : f32)
      %more = arith.addi %count, %unit : i32
      scf.yield %next, %more : !v, i32
    }
    return %end#0, %end#1 : !v, i32
  }

  // The check comes after a launch.
  func.func @in_place(%x: !v {tile.written}, %y: memref<?xf32, strided<[?], offset: ?>>)
      attributes {tile.sequence} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %two = arith.constant 2.0 : f32
    %n = memref.dim %x, %c0 : !v
    %size = arith.index_cast %n : index to i32
    %blocks = affine.apply affine_map<(n) -> (n ceildiv 128)>(%n)
    %base, %offset, %length, %stride = memref.extract_strided_metadata %y
        : memref<?xf32, strided<[?], offset: ?>> -> memref<f32>, index, index, index
    %apart = arith.index_cast %stride : index to i32
    gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%x : !v, %y : memref<?xf32, strided<[?], offset: ?>>, %size : i32, %apart : i32, %two : f32)
    %m = memref.dim %y, %c0 : memref<?xf32, strided<[?], offset: ?>>
    %same = arith.cmpi eq, %n, %m : index
    cf.assert %same, "the lengths differ"
    return
  }

  // An argument, a part of a temporary and a temporary twice.
  func.func @aliases(%x: !v) -> (!v, memref<1x2xf32>, !v, !v) attributes {tile.sequence} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %unit = arith.constant 1 : i32
    %two = arith.constant 2.0 : f32
    %n = memref.dim %x, %c0 : !v
    %size = arith.index_cast %n : index to i32
    %blocks = affine.apply affine_map<(n) -> (n ceildiv 128)>(%n)
    %y = memref.alloc(%n) : !v
    gpu.launch_func @kernels::@step blocks in (%blocks, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%y : !v, %x : !v, %size : i32, %unit : i32, %two : f32)
    %part = memref.reinterpret_cast %y to offset: [0], sizes: [1, 2], strides: [2, 1]
        : !v to memref<1x2xf32>
    return %x, %part, %y, %y : !v, memref<1x2xf32>, !v, !v
  }

  func.func @element(%x: memref<?x?xf32> {tile.alignment = 16}, %row: index) -> f32
      attributes {tile.sequence} {
    %c1 = arith.constant 1 : index
    %line = memref.subview %x[%row, 1] [1, 2] [1, 2]
        : memref<?x?xf32> to memref<2xf32, strided<[2], offset: ?>>
    %value = memref.load %line[%c1] : memref<2xf32, strided<[2], offset: ?>>
    return %value : f32
  }

  memref.global "private" constant @weights : memref<3xf32> = dense_resource<weights>
  memref.global "private" constant @flags : memref<3xi1> = dense<[true, false, true]>
  memref.global "private" constant @sevens : memref<2xui16> = dense<7>
  memref.global "private" @stepped : memref<3xf32> = uninitialized

  func.func private @prepare() {
    %c1 = arith.constant 1 : index
    %size = arith.constant 3 : i32
    %unit = arith.constant 1 : i32
    %two = arith.constant 2.0 : f32
    %in = memref.get_global @weights : memref<3xf32>
    %out = memref.get_global @stepped : memref<3xf32>
    gpu.launch_func @kernels::@step blocks in (%c1, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%out : memref<3xf32>, %in : memref<3xf32>, %size : i32, %unit : i32, %two : f32)
    return
  }

  func.func @constants() -> (memref<3xf32>, memref<3xi1>, memref<2xui16>)
      attributes {tile.sequence, tile.initializer = @prepare} {
    %stepped = memref.get_global @stepped : memref<3xf32>
    %flags = memref.get_global @flags : memref<3xi1>
    %sevens = memref.get_global @sevens : memref<2xui16>
    return %stepped, %flags, %sevens : memref<3xf32>, memref<3xi1>, memref<2xui16>
  }
}

// 1.0, 2.0, 3.0
{-# dialect_resources: {builtin: {weights: "0x040000000000803F0000004000004040"}} #-}

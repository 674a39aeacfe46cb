// Two tile kernels and the host program that launches them, in one module.
// It computes 2 * (A * B) and prints how many elements are wrong. See build.sh.

!halves = !tile.tensor_view<?x?xf16, strides=[?, 1]>
!floats = !tile.tensor_view<?x?xf32, strides=[?, 1]>
!a_tiles = !tile.partition_view<64x32, !halves, padding=zero>
!b_tiles = !tile.partition_view<32x64, !halves, padding=zero>
!c_tiles = !tile.partition_view<64x64, !floats>
!runs = !tile.partition_view<1024, !tile.tensor_view<?xf32, strides=[1]>>

!a = memref<200x136xf16>
!b = memref<136x120xf16>
!c = memref<200x120xf32>

module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @aligned_matrix(%base: !tile.ptr<f16>, %rows: i32, %cols: i32, %stride: i32) -> !halves {
      %aligned_base = tile.assume div_by<16>, %base : !tile.ptr<f16>
      %aligned_stride = tile.assume div_by<8>, %stride : i32
      %matrix = tile.make_tensor_view %aligned_base shape(%rows, %cols : i32, i32) strides(%aligned_stride : i32) : !halves
      return %matrix : !halves
    }

    // Each memref comes as its pointer, sizes and strides.
    tile.entry @matmul(%a: !tile.ptr<f16>, %a_rows: i32, %a_cols: i32, %a_stride: i32, %a_unit: i32,
                       %b: !tile.ptr<f16>, %b_rows: i32, %b_cols: i32, %b_stride: i32, %b_unit: i32,
                       %c: !tile.ptr<f32>, %c_rows: i32, %c_cols: i32, %c_stride: i32, %c_unit: i32)
        attributes {gpu.kernel} {
      %a_matrix = func.call @aligned_matrix(%a, %a_rows, %a_cols, %a_stride) : (!tile.ptr<f16>, i32, i32, i32) -> !halves
      %b_matrix = func.call @aligned_matrix(%b, %b_rows, %b_cols, %b_stride) : (!tile.ptr<f16>, i32, i32, i32) -> !halves
      %c_matrix = tile.make_tensor_view %c shape(%c_rows, %c_cols : i32, i32) strides(%c_stride : i32) : !floats
      %a_tiles = tile.make_partition_view %a_matrix : !a_tiles
      %b_tiles = tile.make_partition_view %b_matrix : !b_tiles
      %c_tiles = tile.make_partition_view %c_matrix : !c_tiles
      %row, %col, %unused = tile.get_tile_block_id
      %row_count, %steps = tile.get_index_space_shape %a_tiles : !a_tiles -> i32, i32
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
      %sum = scf.for %k = %zero to %steps step %one iter_args(%acc = %zeros) -> tensor<64x64xf32> : i32 {
        %lhs, %t0 = tile.load_view_tko weak %a_tiles[%row, %k] : !a_tiles[i32, i32] -> tensor<64x32xf16>
        %rhs, %t1 = tile.load_view_tko weak %b_tiles[%k, %col] : !b_tiles[i32, i32] -> tensor<32x64xf16>
        %next = tile.mmaf %lhs, %rhs, %acc : tensor<64x32xf16>, tensor<32x64xf16>, tensor<64x64xf32>
        scf.yield %next : tensor<64x64xf32>
      }
      %t2 = tile.store_view_tko weak %sum, %c_tiles[%row, %col] : tensor<64x64xf32>, !c_tiles[i32, i32]
      tile.return
    }

    // With one parameter for each argument, a memref comes as its pointer alone.
    tile.entry @scale(%x: !tile.ptr<f32>, %count: i32, %factor: f32) attributes {gpu.kernel} {
      %vector = tile.make_tensor_view %x shape(%count : i32) : !tile.tensor_view<?xf32, strides=[1]>
      %runs = tile.make_partition_view %vector : !runs
      %block, %unused:2 = tile.get_tile_block_id
      %old, %t0 = tile.load_view_tko weak %runs[%block] : !runs[i32] -> tensor<1024xf32>
      %factors = tile.broadcast %factor : f32 -> tensor<1024xf32>
      %new = arith.mulf %old, %factors : tensor<1024xf32>
      %t1 = tile.store_view_tko weak %new, %runs[%block] token = %t0 : tensor<1024xf32>, !runs[i32]
      tile.return
    }
  }

  func.func private @compute(%a: !a, %b: !b, %c: !c) {
    %device_a = gpu.alloc() : !a
    %device_b = gpu.alloc() : !b
    %device_c = gpu.alloc() : !c
    gpu.memcpy %device_a, %a : !a, !a
    gpu.memcpy %device_b, %b : !b, !b
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %c24 = arith.constant 24 : index
    %count = arith.constant 24000 : i32
    %two = arith.constant 2.0 : f32
    // The grid counts tile blocks. The kernel chooses its own threads.
    gpu.launch_func @kernels::@matmul blocks in (%c4, %c2, %c1) threads in (%c1, %c1, %c1)
        args(%device_a : !a, %device_b : !b, %device_c : !c)
    gpu.launch_func @kernels::@scale blocks in (%c24, %c1, %c1) threads in (%c1, %c1, %c1)
        args(%device_c : !c, %count : i32, %two : f32)
    gpu.memcpy %c, %device_c : !c, !c
    gpu.dealloc %device_a : !a
    gpu.dealloc %device_b : !b
    gpu.dealloc %device_c : !c
    return
  }

  // Small whole numbers, whose sums are exact in any order.
  func.func private @element(%row: index, %col: index) -> f16 {
    %number = affine.apply affine_map<(i, j) -> ((3 * i + 5 * j + j floordiv 7) mod 11 + 1)>(%row, %col)
    %integer = arith.index_cast %number : index to i32
    %half = arith.sitofp %integer : i32 to f16
    return %half : f16
  }

  func.func @main() -> i32 {
    %a = memref.alloca() : !a
    %b = memref.alloca() : !b
    %c = memref.alloca() : !c
    affine.parallel (%i, %k) = (0, 0) to (200, 136) {
      %value = func.call @element(%i, %k) : (index, index) -> f16
      affine.store %value, %a[%i, %k] : !a
    }
    affine.parallel (%k, %j) = (0, 0) to (136, 120) {
      %value = func.call @element(%k, %j) : (index, index) -> f16
      affine.store %value, %b[%k, %j] : !b
    }
    call @compute(%a, %b, %c) : (!a, !b, !c) -> ()

    %wrong = affine.parallel (%i, %j) = (0, 0) to (200, 120) reduce ("addi") -> i32 {
      %sum = affine.parallel (%k) = (0) to (136) reduce ("addf") -> f32 {
        %x = affine.load %a[%i, %k] : !a
        %y = affine.load %b[%k, %j] : !b
        %product = arith.mulf %x, %y : f16
        %wide = arith.extf %product : f16 to f32
        affine.yield %wide : f32
      }
      %expected = arith.addf %sum, %sum : f32
      %actual = affine.load %c[%i, %j] : !c
      %differs = arith.cmpf une, %actual, %expected : f32
      %one_or_zero = arith.extui %differs : i1 to i32
      affine.yield %one_or_zero : i32
    }
    func.call @report(%wrong) : (i32) -> ()
    %one = arith.constant 1 : i32
    %status = arith.minui %wrong, %one : i32
    return %status : i32
  }

  llvm.mlir.global private constant @format("%d wrong\0A\00")
  llvm.func @printf(!llvm.ptr, ...) -> i32

  func.func private @report(%wrong: i32) {
    %format = llvm.mlir.addressof @format : !llvm.ptr
    llvm.call @printf(%format, %wrong) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
    return
  }
}

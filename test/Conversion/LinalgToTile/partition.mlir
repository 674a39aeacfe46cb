// RUN: tile-opt %s --split-input-file --tile-partition-linalg | FileCheck %s

// The ReLU is the first MMA's epilogue, and the transposed weights are a view.
// CHECK-LABEL: tile.entry @layers_matmul_0(
// CHECK: tile.mmaf
// CHECK: arith.maximumf
// CHECK-LABEL: tile.entry @layers_matmul_1(
// CHECK-NOT: tile.entry
// CHECK-LABEL: func.func @layers(
// CHECK-SAME: %[[X:.*]]: memref<256x256xf16>, %[[W:.*]]: memref<256x256xf16>
// CHECK: %[[HIDDEN:.*]] = memref.alloc()
// CHECK: @layers_matmul_0 {{.*}} args(%[[X]] : {{.*}}, %[[W]] : {{.*}}, %[[HIDDEN]] :
// CHECK: @layers_matmul_1 {{.*}} args(%[[HIDDEN]] : {{.*}}, %[[W]] :
// EXAMPLE: --tile-partition-linalg
// EXAMPLE-SHOW: linalg|func|entry|mmaf|maximumf|alloc
!m = tensor<256x256xf16>
func.func @layers(%x: !m, %w: !m) -> !m {
  %zero = arith.constant dense<0.0> : !m
  %first = linalg.matmul ins(%x, %w : !m, !m) outs(%zero : !m) -> !m
  %hidden = linalg.max ins(%first, %zero : !m, !m) outs(%zero : !m) -> !m
  %turned = linalg.transpose ins(%w : !m) outs(%zero : !m) permutation = [1, 0]
  %second = linalg.matmul ins(%hidden, %turned : !m, !m) outs(%zero : !m) -> !m
  return %second : !m
}

// -----

// Near miss: an epilogue that needs two elements of the product would compute it twice.
// CHECK-LABEL: tile.entry @symmetric_matmul_0(
// CHECK-LABEL: tile.entry @symmetric_map_1(
// CHECK-NOT: tile.mmaf
!m = tensor<256x256xf16>
func.func @symmetric(%x: !m) -> !m {
  %product = linalg.matmul ins(%x, %x : !m, !m) outs(%x : !m) -> !m
  %turned = linalg.transpose ins(%product : !m) outs(%x : !m) permutation = [1, 0]
  %sum = arith.addf %product, %turned : !m
  return %sum : !m
}

// -----

// Two MMAs of one shape share their loop and their common operand. Widening is looked through.
// CHECK-LABEL: tile.entry @gated_matmul_0(
// CHECK: scf.for
// CHECK-COUNT-2: tile.load_view_tko
// CHECK: tile.mmaf {{.*}} : tensor<{{.*}}xf16>
// CHECK: tile.load_view_tko
// CHECK-NEXT: tile.mmaf
// CHECK-NOT: tile.entry
!half = tensor<256x256xf16>
!wide = tensor<256x256xf32>
func.func @gated(%x: !half, %gate: !half, %up: !half) -> !wide {
  %zero = arith.constant dense<0.0> : !wide
  %lhs = arith.extf %x : !half to !wide
  %rhs = arith.extf %gate : !half to !wide
  %a = linalg.matmul ins(%lhs, %rhs : !wide, !wide) outs(%zero : !wide) -> !wide
  %b = linalg.matmul ins(%x, %up : !half, !half) outs(%zero : !wide) -> !wide
  %product = arith.mulf %a, %b : !wide
  return %product : !wide
}

// -----

// Reshapes and slices only change strides, and the host adds the offset.
// CHECK-LABEL: tile.entry @heads_map_0(
// CHECK: tile.make_tensor_view {{.*}}<128x2x64xf32, strides=[384, 64, 1]>
// CHECK-NOT: tile.entry
// CHECK: memref.reinterpret_cast %{{.*}} to offset: [%c128]
func.func @heads(%x: tensor<128x384xf32>) -> tensor<2x128x64xf32> {
  %keys = tensor.extract_slice %x[0, 128] [128, 128] [1, 1] : tensor<128x384xf32> to tensor<128x128xf32>
  %split = tensor.expand_shape %keys [[0], [1, 2]] output_shape [128, 2, 64] : tensor<128x128xf32> into tensor<128x2x64xf32>
  %room = tensor.empty() : tensor<2x128x64xf32>
  %heads = linalg.transpose ins(%split : tensor<128x2x64xf32>) outs(%room : tensor<2x128x64xf32>) permutation = [1, 0, 2]
  return %heads : tensor<2x128x64xf32>
}

// -----

// A row is loaded once for both reductions and the result.
// CHECK-LABEL: tile.entry @rows_reduce_0(
// CHECK: tile.load_view_tko {{.*}}x1024xf32>
// CHECK-NOT: {{tile.load|scf.for|tile.entry}}
// CHECK: func.func
!m = tensor<4096x1000xf32>
func.func @rows(%x: !m) -> !m {
  %y = linalg.softmax dimension(1) ins(%x : !m) outs(%x : !m) -> !m
  return %y : !m
}

// -----

// Near miss: each block of the subtraction would repeat the whole sum.
// CHECK-LABEL: tile.entry @total_reduce_0(
// CHECK-LABEL: tile.entry @total_map_1(
!m = tensor<4096x1000xf32>
func.func @total(%x: !m, %row: tensor<1000xf32>, %start: tensor<f32>) -> !m {
  %sum = linalg.reduce { arith.addf } ins(%row : tensor<1000xf32>) outs(%start : tensor<f32>) dimensions = [0]
  %all = linalg.broadcast ins(%sum : tensor<f32>) outs(%x : !m) dimensions = [0, 1]
  %y = arith.subf %x, %all : !m
  return %y : !m
}

// -----

// The filter is put in order once, and the image at each call. The loads are then contiguous in channels.
// CHECK-LABEL: tile.entry @convolve_matmul_2(
// CHECK: tile.mmaf
// CHECK-LABEL: func.func @convolve(
// CHECK: gpu.launch_func @kernels::@convolve_map_0
// CHECK: gpu.launch_func @kernels::@convolve_matmul_2
// CHECK-LABEL: func.func private @convolve_initializer
// CHECK: gpu.launch_func @kernels::@convolve_map_1
!image = tensor<8x64x30x30xf16>
!filter = tensor<64x64x3x3xf16>
!result = tensor<8x64x28x28xf32>
func.func @convolve(%x: !image, %y: !result) -> !result {
  %w = arith.constant dense_resource<filter> : !filter
  %z = linalg.conv_2d_nchw_fchw ins(%x, %w : !image, !filter) outs(%y : !result) -> !result
  return %z : !result
}

// -----

// The host checks the sizes, and picks the kernel with wide accesses if the rows allow it.
// CHECK-LABEL: tile.entry @dynamic_map_0(
// CHECK-NOT: tile.assert
// CHECK-LABEL: func.func @dynamic(
// CHECK-COUNT-2: cf.assert
// CHECK: scf.if
// CHECK-NEXT: @dynamic_map_0_aligned
// CHECK-NEXT: else
func.func @dynamic(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %z = arith.addf %x, %y : tensor<?x?xf32>
  return %z : tensor<?x?xf32>
}

// -----

// The host counts the steps, and so never waits for the GPU.
// CHECK-LABEL: func.func @counted(
// CHECK: scf.while {{.*}} : (i32, memref<64xf32>)
// CHECK-NOT: memref.load
func.func @counted(%x: tensor<64xf32>) -> tensor<64xf32> {
  %one = arith.constant dense<1> : tensor<i32>
  %end = arith.constant dense<5> : tensor<i32>
  %last:2 = scf.while (%i = %one, %y = %x) : (tensor<i32>, tensor<64xf32>) -> (tensor<i32>, tensor<64xf32>) {
    %below = arith.cmpi slt, %i, %end : tensor<i32>
    %goes_on = tensor.extract %below[] : tensor<i1>
    scf.condition(%goes_on) %i, %y : tensor<i32>, tensor<64xf32>
  } do {
  ^bb0(%i: tensor<i32>, %y: tensor<64xf32>):
    %next = arith.addi %i, %one : tensor<i32>
    %power = math.exp %y : tensor<64xf32>
    scf.yield %next, %power : tensor<i32>, tensor<64xf32>
  }
  return %last#1 : tensor<64xf32>
}

// -----

// What TOSA's own passes leave behind.
// CHECK-LABEL: tile.entry @leftovers_map_0(
// CHECK-NOT: tosa
func.func @leftovers(%x: tensor<2x3xi32>) -> tensor<6xi32> {
  %shape = tosa.const_shape {values = dense<6> : tensor<1xindex>} : () -> !tosa.shape<1>
  %flat = tosa.reshape %x, %shape : (tensor<2x3xi32>, !tosa.shape<1>) -> tensor<6xi32>
  %scales = "tosa.const"() {values = dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>} : () -> tensor<6xi32>
  %shift = arith.constant 2 : i8
  %scaled = linalg.map ins(%flat, %scales : tensor<6xi32>, tensor<6xi32>) outs(%flat : tensor<6xi32>)
    (%value: i32, %scale: i32, %unused: i32) {
      %product = tosa.apply_scale %value, %scale, %shift {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
      linalg.yield %product : i32
    }
  return %scaled : tensor<6xi32>
}

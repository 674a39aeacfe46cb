// Each op prints as it is written here, also after a trip through the generic form or bytecode.
// RUN: tile-opt %s | tile-opt | FileCheck %s
// RUN: tile-opt %s -mlir-print-op-generic | tile-opt | FileCheck %s
// RUN: tile-opt %s -emit-bytecode | tile-opt | FileCheck %s

// CHECK: tile.global @counter = dense<0> : tensor<3xi32> {alignment = 16 : i64}
tile.global @counter = dense<0> : tensor<3xi32> {alignment = 16 : i64}
// CHECK: tile.global "private" constant @table = dense<[1, 2]> : tensor<2xi8>
tile.global "private" constant @table = dense<[1, 2]> : tensor<2xi8>

// CHECK-LABEL: tile.entry @kernel
tile.entry @kernel(%p: !tile.ptr<f32>, %n: i32, %c: i1) attributes {optimization_hints = {occupancy = 1000}} {
  // CHECK: = tile.get_tile_block_id
  %x, %y, %z = tile.get_tile_block_id
  // CHECK: = tile.get_num_tile_blocks
  %0:3 = tile.get_num_tile_blocks
  // CHECK: = tile.assume div_by<16>, %{{.*}} : !tile.ptr<f32>
  %1 = tile.assume div_by<16>, %p : !tile.ptr<f32>
  // CHECK: = tile.assume bounded<lower = -1, upper = 7>, %{{.*}} : i32
  %2 = tile.assume bounded<lower = -1, upper = 7>, %n : i32
  // CHECK: = tile.iota : tensor<8xi32>
  %3 = tile.iota : tensor<8xi32>
  // CHECK: = tile.assume div_by<4, every 4 along 0>, %{{.*}} : tensor<8xi32>
  %4 = tile.assume div_by<4, every 4 along 0>, %3 : tensor<8xi32>
  // CHECK: = tile.assume same_elements<1>, %{{.*}} : tensor<8xi32>
  %5 = tile.assume same_elements<1>, %3 : tensor<8xi32>
  // CHECK: tile.assert %{{.*}}, "must hold" : i1
  tile.assert %c, "must hold" : i1
  // CHECK: = tile.print_tko "100%%"
  %6 = tile.print_tko "100%%"
  // CHECK: = tile.print_tko "%d %-5x %p"(%{{.*}}, %{{.*}}, %{{.*}} : i32, tensor<8xi32>, !tile.ptr<f32>) token = %{{.*}}
  %7 = tile.print_tko "%d %-5x %p"(%n, %3, %p : i32, tensor<8xi32>, !tile.ptr<f32>) token = %6
  // CHECK: = tile.get_global @counter : !tile.ptr<i32>
  %8 = tile.get_global @counter : !tile.ptr<i32>
  // CHECK: = tile.alloca 4 alignment = 16 global : !tile.ptr<f32>
  %9 = tile.alloca 4 alignment = 16 global : !tile.ptr<f32>
  // CHECK: = tile.memory_fence_alias_tko token = %{{.*}}
  %10 = tile.memory_fence_alias_tko token = %6
  // CHECK: = tile.gdc_launch_dependents_tko
  %11 = tile.gdc_launch_dependents_tko
  // CHECK: = tile.gdc_wait_tko token = %{{.*}}
  %12 = tile.gdc_wait_tko token = %6
  // CHECK: = tile.grid_barrier_tko token = %{{.*}}
  %13 = tile.grid_barrier_tko token = %6
  // CHECK: tile.return
  tile.return
}

// CHECK-LABEL: func.func @views
func.func @views(%p: !tile.ptr<f32>, %n: i32, %rows: tensor<4xi32>) {
  // CHECK: = tile.make_tensor_view %{{.*}} shape(%{{.*}} : i32) strides(%{{.*}} : i32) : !tile.tensor_view<?x64xf32, strides=[?, 1]>
  %0 = tile.make_tensor_view %p shape(%n : i32) strides(%n : i32) : !tile.tensor_view<?x64xf32, strides=[?, 1]>
  // CHECK: = tile.make_partition_view %{{.*}} : !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>
  %1 = tile.make_partition_view %0 : !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>
  // CHECK: = tile.make_strided_view %{{.*}} : !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>
  %2 = tile.make_strided_view %0 : !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>
  // CHECK: = tile.make_gather_scatter_view %{{.*}} : !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>
  %3 = tile.make_gather_scatter_view %0 : !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>
  // CHECK: = tile.get_tensor_shape %{{.*}} : !tile.tensor_view<?x64xf32, strides=[?, 1]> -> i32, i64
  %4:2 = tile.get_tensor_shape %0 : !tile.tensor_view<?x64xf32, strides=[?, 1]> -> i32, i64
  // CHECK: = tile.get_index_space_shape %{{.*}} : !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]> -> i32, i32
  %5:2 = tile.get_index_space_shape %2 : !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]> -> i32, i32
  // CHECK: = tile.load_view_tko weak %{{.*}}[%{{.*}}, %{{.*}}] inbounds [true, false] optimization_hints = {allow_tma = false, latency = 99 : i64} : !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>[i32, i32] -> tensor<4x8xf32>
  %x, %t = tile.load_view_tko weak %1[%n, %n] inbounds [true, false] optimization_hints = {allow_tma = false, latency = 99 : i64} : !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>[i32, i32] -> tensor<4x8xf32>
  // CHECK: = tile.store_view_tko release sys %{{.*}}, %{{.*}}[%{{.*}}, %{{.*}}] token = %{{.*}} : tensor<4x8xf32>, !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>[tensor<4xi32>, i32]
  %6 = tile.store_view_tko release sys %x, %3[%rows, %n] token = %t : tensor<4x8xf32>, !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>[tensor<4xi32>, i32]
  // CHECK: = tile.atomic_red_view_tko relaxed tl_blk addf %{{.*}}, %{{.*}}[%{{.*}}, %{{.*}}] : tensor<4x8xf32>, !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>[i32, i32]
  %7 = tile.atomic_red_view_tko relaxed tl_blk addf %x, %2[%n, %n] : tensor<4x8xf32>, !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>[i32, i32]
  return
}

// CHECK-LABEL: func.func @pointers
func.func @pointers(%p: tensor<4x!tile.ptr<i32>>, %x: tensor<4xi32>, %m: tensor<4xi1>) {
  // CHECK: = tile.offset %{{.*}}, %{{.*}} : tensor<4x!tile.ptr<i32>>, tensor<4xi32>
  %0 = tile.offset %p, %x : tensor<4x!tile.ptr<i32>>, tensor<4xi32>
  // CHECK: = tile.ptr_to_int %{{.*}} : tensor<4x!tile.ptr<i32>> -> tensor<4xi64>
  %1 = tile.ptr_to_int %p : tensor<4x!tile.ptr<i32>> -> tensor<4xi64>
  // CHECK: = tile.int_to_ptr %{{.*}} : tensor<4xi64> -> tensor<4x!tile.ptr<f32>>
  %2 = tile.int_to_ptr %1 : tensor<4xi64> -> tensor<4x!tile.ptr<f32>>
  // CHECK: = tile.ptr_to_ptr %{{.*}} : tensor<4x!tile.ptr<i32>> -> tensor<4x!tile.ptr<f32>>
  %3 = tile.ptr_to_ptr %p : tensor<4x!tile.ptr<i32>> -> tensor<4x!tile.ptr<f32>>
  // CHECK: = tile.make_token
  %4 = tile.make_token
  // CHECK: = tile.join_tokens %{{.*}}, %{{.*}}
  %5 = tile.join_tokens %4, %4
  // CHECK: = tile.load_ptr_tko acquire device %{{.*}} mask = %{{.*}} padding = %{{.*}} token = %{{.*}} : tensor<4x!tile.ptr<i32>>
  %6:2 = tile.load_ptr_tko acquire device %p mask = %m padding = %x token = %4 : tensor<4x!tile.ptr<i32>>
  // CHECK: = tile.store_ptr_tko weak %{{.*}}, %{{.*}} mask = %{{.*}} : tensor<4x!tile.ptr<i32>>
  %7 = tile.store_ptr_tko weak %p, %x mask = %m : tensor<4x!tile.ptr<i32>>
  // CHECK: = tile.atomic_rmw_tko acq_rel device umax %{{.*}}, %{{.*}} mask = %{{.*}} : tensor<4x!tile.ptr<i32>>
  %8:2 = tile.atomic_rmw_tko acq_rel device umax %p, %x mask = %m : tensor<4x!tile.ptr<i32>>
  // CHECK: = tile.atomic_cas_tko relaxed sys %{{.*}}, %{{.*}}, %{{.*}} token = %{{.*}} : tensor<4x!tile.ptr<i32>>
  %9:2 = tile.atomic_cas_tko relaxed sys %p, %x, %x token = %4 : tensor<4x!tile.ptr<i32>>
  return
}

// CHECK-LABEL: func.func @numbers
func.func @numbers(%x: f32, %n: i32, %h: tensor<4x4xf8E5M2>, %f: tensor<4x4xf32>, %b: tensor<4x4xi8>, %i: tensor<4x4xi32>, %s: tensor<4x4xf8E8M0FNU>) {
  // CHECK: = tile.addf %{{.*}}, %{{.*}} rounding<zero> flush_to_zero : f32
  %0 = tile.addf %x, %x rounding<zero> flush_to_zero : f32
  // CHECK: = tile.subf %{{.*}}, %{{.*}} rounding<negative_inf> : f32
  %1 = tile.subf %x, %x rounding<negative_inf> : f32
  // CHECK: = tile.mulf %{{.*}}, %{{.*}} rounding<positive_inf> : f32
  %2 = tile.mulf %x, %x rounding<positive_inf> : f32
  // CHECK: = tile.divf %{{.*}}, %{{.*}} rounding<full> : f32
  %3 = tile.divf %x, %x rounding<full> : f32
  // CHECK: = tile.fma %{{.*}}, %{{.*}}, %{{.*}} : f32
  %4 = tile.fma %x, %x, %x : f32
  // CHECK: = tile.sqrt %{{.*}} rounding<approx> : f32
  %5 = tile.sqrt %x rounding<approx> : f32
  // CHECK: = tile.rsqrt %{{.*}} flush_to_zero : f32
  %6 = tile.rsqrt %x flush_to_zero : f32
  // CHECK: = tile.exp %{{.*}} rounding<approx> : f32
  %7 = tile.exp %x rounding<approx> : f32
  // CHECK: = tile.exp2 %{{.*}} : f32
  %8 = tile.exp2 %x : f32
  // CHECK: = tile.tanh %{{.*}} : f32
  %9 = tile.tanh %x : f32
  // CHECK: = tile.maxf %{{.*}}, %{{.*}} propagate_nan : f32
  %10 = tile.maxf %x, %x propagate_nan : f32
  // CHECK: = tile.minf %{{.*}}, %{{.*}} flush_to_zero : f32
  %11 = tile.minf %x, %x flush_to_zero : f32
  // CHECK: = tile.ftof %{{.*}} rounding<nearest_away> : f32 -> tf32
  %12 = tile.ftof %x rounding<nearest_away> : f32 -> tf32
  // CHECK: = tile.ftoi %{{.*}} unsigned saturating : f32 -> i8
  %13 = tile.ftoi %x unsigned saturating : f32 -> i8
  // CHECK: = tile.itof %{{.*}} signed : i32 -> bf16
  %14 = tile.itof %n signed : i32 -> bf16
  // CHECK: = tile.bitcast %{{.*}} : i32 -> tf32
  %15 = tile.bitcast %n : i32 -> tf32
  // CHECK: = tile.mmaf %{{.*}}, %{{.*}}, %{{.*}} fast_acc : tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>
  %16 = tile.mmaf %h, %h, %f fast_acc : tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>
  // CHECK: = tile.mmai %{{.*}}, %{{.*}}, %{{.*}} signed unsigned : tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>
  %17 = tile.mmai %b, %b, %i signed unsigned : tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>
  // CHECK: = tile.mmai %{{.*}} signed signed saturating : tensor<4x4xi8>
  %clamped = tile.mmai %b, %b, %i signed signed saturating : tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>
  // CHECK: = tile.mmaf_scaled %{{.*}}, %{{.*}}, %{{.*}} scales(%{{.*}}, %{{.*}} : tensor<4x4xf8E8M0FNU>, tensor<4x4xf8E8M0FNU>) : tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>
  %18 = tile.mmaf_scaled %h, %h, %f scales(%s, %s : tensor<4x4xf8E8M0FNU>, tensor<4x4xf8E8M0FNU>) : tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>
  // CHECK: = tile.inline_ptx pure "brev.b32 $0, $1;"(%{{.*}}) : (i32) -> i32
  %19 = tile.inline_ptx pure "brev.b32 $0, $1;"(%n) : (i32) -> i32
  return
}

// CHECK-LABEL: func.func @shapes
func.func @shapes(%x: tensor<2x1xf32>, %n: i32) {
  // CHECK: = tile.broadcast %{{.*}} : tensor<2x1xf32> -> tensor<2x4xf32>
  %0 = tile.broadcast %x : tensor<2x1xf32> -> tensor<2x4xf32>
  // CHECK: = tile.reshape %{{.*}} : tensor<2x4xf32> -> tensor<8xf32>
  %1 = tile.reshape %0 : tensor<2x4xf32> -> tensor<8xf32>
  // CHECK: = tile.permute %{{.*}} [1, 0] : tensor<2x4xf32> -> tensor<4x2xf32>
  %2 = tile.permute %0 [1, 0] : tensor<2x4xf32> -> tensor<4x2xf32>
  // CHECK: = tile.pack %{{.*}} : tensor<8xf32> -> tensor<32xi8>
  %3 = tile.pack %1 : tensor<8xf32> -> tensor<32xi8>
  // CHECK: = tile.unpack %{{.*}} : tensor<32xi8> -> tensor<64xi4>
  %4 = tile.unpack %3 : tensor<32xi8> -> tensor<64xi4>
  // CHECK: = tile.cat %{{.*}}, %{{.*}} dim = 1 : tensor<2x1xf32>, tensor<2x1xf32> -> tensor<2x2xf32>
  %5 = tile.cat %x, %x dim = 1 : tensor<2x1xf32>, tensor<2x1xf32> -> tensor<2x2xf32>
  // CHECK: = tile.extract %{{.*}}[%{{.*}}, %{{.*}}] : tensor<2x4xf32> -> tensor<1x2xf32>
  %6 = tile.extract %0[%n, %n] : tensor<2x4xf32> -> tensor<1x2xf32>
  // CHECK: = tile.insert %{{.*}} into %{{.*}}[%{{.*}}, %{{.*}}] : tensor<2x1xf32> into tensor<2x4xf32>
  %7 = tile.insert %x into %0[%n, %n] : tensor<2x1xf32> into tensor<2x4xf32>
  // CHECK: = tile.reduce %{{.*}} dim = 0 identities = [0.000000e+00 : f32] : tensor<8xf32> -> f32 {
  %8 = tile.reduce %1 dim = 0 identities = [0.000000e+00 : f32] : tensor<8xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
  // CHECK: tile.yield %{{.*}} : f32
    tile.yield %a : f32
  }
  // CHECK: = tile.scan %{{.*}} dim = 0 reverse identities = [0.000000e+00 : f32] : tensor<8xf32> -> tensor<8xf32> {
  %9 = tile.scan %1 dim = 0 reverse identities = [0.000000e+00 : f32] : tensor<8xf32> -> tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
  // CHECK: tile.yield %{{.*}} : f32
    tile.yield %a : f32
  }
  return
}

// CHECK-LABEL: func.func @encodings_may_differ
func.func @encodings_may_differ(%x: tensor<4x1xf32, "a">, %y: tensor<4x4xf32, "d">) {
  // CHECK: = tile.broadcast %{{.*}} : tensor<4x1xf32, "a"> -> tensor<4x4xf32, "b">
  %0 = tile.broadcast %x : tensor<4x1xf32, "a"> -> tensor<4x4xf32, "b">
  // CHECK: = tile.permute %{{.*}} [1, 0] : tensor<4x4xf32, "b"> -> tensor<4x4xf32, "c">
  %1 = tile.permute %0 [1, 0] : tensor<4x4xf32, "b"> -> tensor<4x4xf32, "c">
  // CHECK: = tile.mmaf %{{.*}}, %{{.*}}, %{{.*}} : tensor<4x4xf32, "b">, tensor<4x4xf32, "c">, tensor<4x4xf32, "d">
  %2 = tile.mmaf %0, %1, %y : tensor<4x4xf32, "b">, tensor<4x4xf32, "c">, tensor<4x4xf32, "d">
  // CHECK: = tile.reduce %{{.*}} dim = 0 identities = [0.000000e+00 : f32] : tensor<4x4xf32, "d"> -> tensor<4xf32, "e"> {
  %3 = tile.reduce %2 dim = 0 identities = [0.000000e+00 : f32] : tensor<4x4xf32, "d"> -> tensor<4xf32, "e"> {
  ^bb0(%a: f32, %b: f32):
  // CHECK: tile.yield %{{.*}} : f32
    tile.yield %a : f32
  }
  return
}

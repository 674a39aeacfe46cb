// Every op, type, attribute and enum case of version 1 of the dialect. Never edit this file.

tile.global @counter = dense<0> : tensor<3xi32> {alignment = 16 : i64}
tile.global "private" constant @table = dense<[1, 2]> : tensor<2xi8>

tile.entry @kernel(%p: !tile.ptr<f32> {frontend.name = "p"}, %n: i32, %c: i1) attributes {optimization_hints = {num_cta_in_cga = 2, num_worker_warps_per_cta = 4, occupancy = 1}} {
  %x, %y, %z = tile.get_tile_block_id
  %0:3 = tile.get_num_tile_blocks
  %1 = tile.assume div_by<16>, %p : !tile.ptr<f32>
  %2 = tile.assume bounded<lower = -1, upper = 7>, %n : i32
  %3 = tile.iota : tensor<8xi32>
  %4 = tile.assume div_by<4, every 4 along 0>, %3 : tensor<8xi32>
  %5 = tile.assume same_elements<1>, %3 : tensor<8xi32>
  tile.assert %c, "must hold" : i1
  %6 = tile.print_tko "100%%"
  %7 = tile.print_tko "%d %-5x %p"(%n, %3, %p : i32, tensor<8xi32>, !tile.ptr<f32>) token = %6
  %8 = tile.get_global @counter : !tile.ptr<i32>
  %9 = tile.alloca 4 alignment = 16 global : !tile.ptr<f32>
  %10 = tile.memory_fence_alias_tko token = %6
  %11 = tile.gdc_launch_dependents_tko
  %12 = tile.gdc_wait_tko token = %6
  %13 = tile.grid_barrier_tko token = %6
  tile.return
}

func.func @views(%p: !tile.ptr<f32>, %n: i32, %rows: tensor<4xi32>) {
  %0 = tile.make_tensor_view %p shape(%n : i32) strides(%n : i32) : !tile.tensor_view<?x64xf32, strides=[?, 1]>
  %1 = tile.make_partition_view %0 : !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>
  %2 = tile.make_strided_view %0 : !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>
  %3 = tile.make_gather_scatter_view %0 : !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>
  %4:2 = tile.get_tensor_shape %0 : !tile.tensor_view<?x64xf32, strides=[?, 1]> -> i32, i64
  %5:2 = tile.get_index_space_shape %2 : !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]> -> i32, i32
  %x, %t = tile.load_view_tko weak %1[%n, %n] inbounds [true, false] optimization_hints = {allow_tma = false, latency = 9 : i64} : !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>[i32, i32] -> tensor<4x8xf32>
  %6 = tile.store_view_tko release sys %x, %3[%rows, %n] token = %t : tensor<4x8xf32>, !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>[tensor<4xi32>, i32]
  %7 = tile.atomic_red_view_tko relaxed tl_blk addf %x, %2[%n, %n] : tensor<4x8xf32>, !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>[i32, i32]
  return
}

func.func @pointers(%p: tensor<4x!tile.ptr<i32>>, %x: tensor<4xi32>, %m: tensor<4xi1>) {
  %0 = tile.offset %p, %x : tensor<4x!tile.ptr<i32>>, tensor<4xi32>
  %1 = tile.ptr_to_int %p : tensor<4x!tile.ptr<i32>> -> tensor<4xi64>
  %2 = tile.int_to_ptr %1 : tensor<4xi64> -> tensor<4x!tile.ptr<f32>>
  %3 = tile.ptr_to_ptr %p : tensor<4x!tile.ptr<i32>> -> tensor<4x!tile.ptr<f32>>
  %4 = tile.make_token
  %5 = tile.join_tokens %4, %4
  %6:2 = tile.load_ptr_tko acquire device %p mask = %m padding = %x token = %4 : tensor<4x!tile.ptr<i32>>
  %7 = tile.store_ptr_tko weak %p, %x mask = %m : tensor<4x!tile.ptr<i32>>
  %8:2 = tile.atomic_rmw_tko acq_rel device umax %p, %x mask = %m : tensor<4x!tile.ptr<i32>>
  %9:2 = tile.atomic_cas_tko relaxed sys %p, %x, %x token = %4 : tensor<4x!tile.ptr<i32>>
  return
}

func.func @numbers(%x: f32, %n: i32, %h: tensor<4x4xf8E5M2>, %f: tensor<4x4xf32>, %b: tensor<4x4xi8>, %i: tensor<4x4xi32>, %s: tensor<4x4xf8E8M0FNU>) {
  %0 = tile.addf %x, %x rounding<zero> flush_to_zero : f32
  %1 = tile.subf %x, %x rounding<negative_inf> : f32
  %2 = tile.mulf %x, %x rounding<positive_inf> : f32
  %3 = tile.divf %x, %x rounding<full> : f32
  %4 = tile.fma %x, %x, %x : f32
  %5 = tile.sqrt %x rounding<approx> : f32
  %6 = tile.rsqrt %x flush_to_zero : f32
  %7 = tile.exp %x rounding<approx> : f32
  %8 = tile.exp2 %x : f32
  %9 = tile.tanh %x : f32
  %10 = tile.maxf %x, %x propagate_nan : f32
  %11 = tile.minf %x, %x flush_to_zero : f32
  %12 = tile.ftof %x rounding<nearest_away> : f32 -> tf32
  %13 = tile.ftoi %x unsigned saturating : f32 -> i8
  %14 = tile.itof %n signed : i32 -> bf16
  %15 = tile.bitcast %n : i32 -> tf32
  %16 = tile.mmaf %h, %h, %f fast_acc : tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>
  %17 = tile.mmai %b, %b, %i signed unsigned : tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>
  %clamped = tile.mmai %b, %b, %i signed signed saturating : tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>
  %18 = tile.mmaf_scaled %h, %h, %f scales(%s, %s : tensor<4x4xf8E8M0FNU>, tensor<4x4xf8E8M0FNU>) : tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>
  %19 = tile.inline_ptx pure "brev.b32 $0, $1;"(%n) : (i32) -> i32
  return
}

func.func @shapes(%x: tensor<2x1xf32>, %n: i32) {
  %0 = tile.broadcast %x : tensor<2x1xf32> -> tensor<2x4xf32>
  %1 = tile.reshape %0 : tensor<2x4xf32> -> tensor<8xf32>
  %2 = tile.permute %0 [1, 0] : tensor<2x4xf32> -> tensor<4x2xf32>
  %3 = tile.pack %1 : tensor<8xf32> -> tensor<32xi8>
  %4 = tile.unpack %3 : tensor<32xi8> -> tensor<64xi4>
  %5 = tile.cat %x, %x dim = 1 : tensor<2x1xf32>, tensor<2x1xf32> -> tensor<2x2xf32>
  %6 = tile.extract %0[%n, %n] : tensor<2x4xf32> -> tensor<1x2xf32>
  %7 = tile.insert %x into %0[%n, %n] : tensor<2x1xf32> into tensor<2x4xf32>
  %8 = tile.reduce %1 dim = 0 identities = [0.000000e+00 : f32] : tensor<8xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  %9 = tile.scan %1 dim = 0 reverse identities = [0.000000e+00 : f32] : tensor<8xf32> -> tensor<8xf32> {
  ^bb0(%a: f32, %b: f32):
    tile.yield %a : f32
  }
  return
}

func.func private @elements(
  !tile.ptr<i1>,
  !tile.ptr<i4>,
  !tile.ptr<i8>,
  !tile.ptr<i16>,
  !tile.ptr<i32>,
  !tile.ptr<i64>,
  !tile.ptr<f16>,
  !tile.ptr<bf16>,
  !tile.ptr<tf32>,
  !tile.ptr<f32>,
  !tile.ptr<f64>,
  !tile.ptr<f8E4M3FN>,
  !tile.ptr<f8E5M2>,
  !tile.ptr<f8E8M0FNU>,
  !tile.ptr<f4E2M1FN>)

func.func private @paddings(
  !tile.partition_view<4, <8xf32, strides=[1]>, padding=zero>,
  !tile.partition_view<4, <8xf32, strides=[1]>, padding=neg_zero>,
  !tile.partition_view<4, <8xf32, strides=[1]>, padding=nan>,
  !tile.partition_view<4, <8xf32, strides=[1]>, padding=pos_inf>,
  !tile.partition_view<4, <8xf32, strides=[1]>, padding=neg_inf>)

func.func @updates(%p: !tile.ptr<i32>, %x: i32) {
  %0:2 = tile.atomic_rmw_tko relaxed device and %p, %x : !tile.ptr<i32>
  %1:2 = tile.atomic_rmw_tko relaxed device or %p, %x : !tile.ptr<i32>
  %2:2 = tile.atomic_rmw_tko relaxed device xor %p, %x : !tile.ptr<i32>
  %3:2 = tile.atomic_rmw_tko relaxed device add %p, %x : !tile.ptr<i32>
  %4:2 = tile.atomic_rmw_tko relaxed device max %p, %x : !tile.ptr<i32>
  %5:2 = tile.atomic_rmw_tko relaxed device min %p, %x : !tile.ptr<i32>
  %6:2 = tile.atomic_rmw_tko relaxed device umin %p, %x : !tile.ptr<i32>
  %7:2 = tile.atomic_rmw_tko relaxed device xchg %p, %x : !tile.ptr<i32>
  return
}

func.func @control_flow(%n: i32, %c: i1, %x: tensor<4xf32>) -> tensor<4xf32> {
  %one = arith.constant 1 : i32
  %ramp = arith.constant dense<[0.0, 0.5, 1.0, 1.5]> : tensor<4xf32>
  %sum = scf.for %i = %one to %n step %one iter_args(%acc = %x) -> tensor<4xf32> : i32 {
    %next = scf.if %c -> tensor<4xf32> {
      %even = tile.addf %acc, %ramp rounding<nearest_even> : tensor<4xf32>
      scf.yield %even : tensor<4xf32>
    } else {
      %root = math.sqrt %acc : tensor<4xf32>
      scf.yield %root : tensor<4xf32>
    }
    scf.yield %next : tensor<4xf32>
  }
  %last = scf.while (%j = %n) : (i32) -> i32 {
    %again = arith.cmpi sgt, %j, %one : i32
    scf.condition(%again) %j : i32
  } do {
  ^bb0(%j: i32):
    %less = arith.subi %j, %one overflow<nsw> : i32
    scf.yield %less : i32
  }
  return %sum : tensor<4xf32>
}

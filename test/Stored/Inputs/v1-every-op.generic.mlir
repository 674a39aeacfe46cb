"builtin.module"() ({
  "tile.global"() <{alignment = 16 : i64, sym_name = "counter", value = dense<0> : tensor<3xi32>}> : () -> ()
  "tile.global"() <{constant, sym_name = "table", sym_visibility = "private", value = dense<[1, 2]> : tensor<2xi8>}> : () -> ()
  "tile.entry"() <{arg_attrs = [{frontend.name = "p"}, {}, {}], function_type = (!tile.ptr<f32>, i32, i1) -> (), optimization_hints = {num_cta_in_cga = 2 : i64, num_worker_warps_per_cta = 4 : i64, occupancy = 1 : i64}, sym_name = "kernel"}> ({
  ^bb0(%arg28: !tile.ptr<f32>, %arg29: i32, %arg30: i1):
    %67:3 = "tile.get_tile_block_id"() : () -> (i32, i32, i32)
    %68:3 = "tile.get_num_tile_blocks"() : () -> (i32, i32, i32)
    %69 = "tile.assume"(%arg28) <{predicate = #tile.div_by<16>}> : (!tile.ptr<f32>) -> !tile.ptr<f32>
    %70 = "tile.assume"(%arg29) <{predicate = #tile.bounded<lower = -1, upper = 7>}> : (i32) -> i32
    %71 = "tile.iota"() : () -> tensor<8xi32>
    %72 = "tile.assume"(%71) <{predicate = #tile.div_by<4, every 4 along 0>}> : (tensor<8xi32>) -> tensor<8xi32>
    %73 = "tile.assume"(%71) <{predicate = #tile.same_elements<1>}> : (tensor<8xi32>) -> tensor<8xi32>
    "tile.assert"(%arg30) <{message = "must hold"}> : (i1) -> ()
    %74 = "tile.print_tko"() <{format = "100%%", operandSegmentSizes = array<i32: 0, 0>}> : () -> !tile.token
    %75 = "tile.print_tko"(%arg29, %71, %arg28, %74) <{format = "%d %-5x %p", operandSegmentSizes = array<i32: 3, 1>}> : (i32, tensor<8xi32>, !tile.ptr<f32>, !tile.token) -> !tile.token
    %76 = "tile.get_global"() <{name = @counter}> : () -> !tile.ptr<i32>
    %77 = "tile.alloca"() <{alignment = 16 : i64, count = 4 : i64, global}> : () -> !tile.ptr<f32>
    %78 = "tile.memory_fence_alias_tko"(%74) : (!tile.token) -> !tile.token
    %79 = "tile.gdc_launch_dependents_tko"() : () -> !tile.token
    %80 = "tile.gdc_wait_tko"(%74) : (!tile.token) -> !tile.token
    %81 = "tile.grid_barrier_tko"(%74) : (!tile.token) -> !tile.token
    "tile.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (!tile.ptr<f32>, i32, tensor<4xi32>) -> (), sym_name = "views"}> ({
  ^bb0(%arg25: !tile.ptr<f32>, %arg26: i32, %arg27: tensor<4xi32>):
    %58 = "tile.make_tensor_view"(%arg25, %arg26, %arg26) <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (!tile.ptr<f32>, i32, i32) -> !tile.tensor_view<?x64xf32, strides=[?, 1]>
    %59 = "tile.make_partition_view"(%58) : (!tile.tensor_view<?x64xf32, strides=[?, 1]>) -> !tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>
    %60 = "tile.make_strided_view"(%58) : (!tile.tensor_view<?x64xf32, strides=[?, 1]>) -> !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>
    %61 = "tile.make_gather_scatter_view"(%58) : (!tile.tensor_view<?x64xf32, strides=[?, 1]>) -> !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>
    %62:2 = "tile.get_tensor_shape"(%58) : (!tile.tensor_view<?x64xf32, strides=[?, 1]>) -> (i32, i64)
    %63:2 = "tile.get_index_space_shape"(%60) : (!tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>) -> (i32, i32)
    %64:2 = "tile.load_view_tko"(%59, %arg26, %arg26) <{inbounds = array<i1: true, false>, operandSegmentSizes = array<i32: 1, 2, 0>, optimization_hints = {allow_tma = false, latency = 9 : i64}, order = 0 : i32}> : (!tile.partition_view<4x8, <?x64xf32, strides=[?, 1]>, dim_map=[1, 0], padding=neg_inf>, i32, i32) -> (tensor<4x8xf32>, !tile.token)
    %65 = "tile.store_view_tko"(%64#0, %61, %arg27, %arg26, %64#1) <{operandSegmentSizes = array<i32: 1, 1, 2, 1>, order = 3 : i32, scope = 2 : i32}> : (tensor<4x8xf32>, !tile.gather_scatter_view<4x8, <?x64xf32, strides=[?, 1]>, sparse_dim=0, padding=zero>, tensor<4xi32>, i32, !tile.token) -> !tile.token
    %66 = "tile.atomic_red_view_tko"(%64#0, %60, %arg26, %arg26) <{mode = 4 : i32, operandSegmentSizes = array<i32: 1, 1, 2, 0>, order = 1 : i32, scope = 0 : i32}> : (tensor<4x8xf32>, !tile.strided_view<4x8, <?x64xf32, strides=[?, 1]>, steps=[2, 8]>, i32, i32) -> !tile.token
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<4x!tile.ptr<i32>>, tensor<4xi32>, tensor<4xi1>) -> (), sym_name = "pointers"}> ({
  ^bb0(%arg22: tensor<4x!tile.ptr<i32>>, %arg23: tensor<4xi32>, %arg24: tensor<4xi1>):
    %48 = "tile.offset"(%arg22, %arg23) : (tensor<4x!tile.ptr<i32>>, tensor<4xi32>) -> tensor<4x!tile.ptr<i32>>
    %49 = "tile.ptr_to_int"(%arg22) : (tensor<4x!tile.ptr<i32>>) -> tensor<4xi64>
    %50 = "tile.int_to_ptr"(%49) : (tensor<4xi64>) -> tensor<4x!tile.ptr<f32>>
    %51 = "tile.ptr_to_ptr"(%arg22) : (tensor<4x!tile.ptr<i32>>) -> tensor<4x!tile.ptr<f32>>
    %52 = "tile.make_token"() : () -> !tile.token
    %53 = "tile.join_tokens"(%52, %52) : (!tile.token, !tile.token) -> !tile.token
    %54:2 = "tile.load_ptr_tko"(%arg22, %arg24, %arg23, %52) <{operandSegmentSizes = array<i32: 1, 1, 1, 1>, order = 2 : i32, scope = 1 : i32}> : (tensor<4x!tile.ptr<i32>>, tensor<4xi1>, tensor<4xi32>, !tile.token) -> (tensor<4xi32>, !tile.token)
    %55 = "tile.store_ptr_tko"(%arg22, %arg23, %arg24) <{operandSegmentSizes = array<i32: 1, 1, 1, 0>, order = 0 : i32}> : (tensor<4x!tile.ptr<i32>>, tensor<4xi32>, tensor<4xi1>) -> !tile.token
    %56:2 = "tile.atomic_rmw_tko"(%arg22, %arg23, %arg24) <{mode = 7 : i32, operandSegmentSizes = array<i32: 1, 1, 1, 0>, order = 4 : i32, scope = 1 : i32}> : (tensor<4x!tile.ptr<i32>>, tensor<4xi32>, tensor<4xi1>) -> (tensor<4xi32>, !tile.token)
    %57:2 = "tile.atomic_cas_tko"(%arg22, %arg23, %arg23, %52) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 1>, order = 1 : i32, scope = 2 : i32}> : (tensor<4x!tile.ptr<i32>>, tensor<4xi32>, tensor<4xi32>, !tile.token) -> (tensor<4xi32>, !tile.token)
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (f32, i32, tensor<4x4xf8E5M2>, tensor<4x4xf32>, tensor<4x4xi8>, tensor<4x4xi32>, tensor<4x4xf8E8M0FNU>) -> (), sym_name = "numbers"}> ({
  ^bb0(%arg15: f32, %arg16: i32, %arg17: tensor<4x4xf8E5M2>, %arg18: tensor<4x4xf32>, %arg19: tensor<4x4xi8>, %arg20: tensor<4x4xi32>, %arg21: tensor<4x4xf8E8M0FNU>):
    %27 = "tile.addf"(%arg15, %arg15) <{flush_to_zero, rounding = 1 : i32}> : (f32, f32) -> f32
    %28 = "tile.subf"(%arg15, %arg15) <{rounding = 2 : i32}> : (f32, f32) -> f32
    %29 = "tile.mulf"(%arg15, %arg15) <{rounding = 3 : i32}> : (f32, f32) -> f32
    %30 = "tile.divf"(%arg15, %arg15) <{rounding = 5 : i32}> : (f32, f32) -> f32
    %31 = "tile.fma"(%arg15, %arg15, %arg15) <{rounding = 0 : i32}> : (f32, f32, f32) -> f32
    %32 = "tile.sqrt"(%arg15) <{rounding = 4 : i32}> : (f32) -> f32
    %33 = "tile.rsqrt"(%arg15) <{flush_to_zero, rounding = 5 : i32}> : (f32) -> f32
    %34 = "tile.exp"(%arg15) <{rounding = 4 : i32}> : (f32) -> f32
    %35 = "tile.exp2"(%arg15) <{rounding = 5 : i32}> : (f32) -> f32
    %36 = "tile.tanh"(%arg15) <{rounding = 5 : i32}> : (f32) -> f32
    %37 = "tile.maxf"(%arg15, %arg15) <{propagate_nan}> : (f32, f32) -> f32
    %38 = "tile.minf"(%arg15, %arg15) <{flush_to_zero}> : (f32, f32) -> f32
    %39 = "tile.ftof"(%arg15) <{rounding = 7 : i32}> : (f32) -> tf32
    %40 = "tile.ftoi"(%arg15) <{saturating, signedness = 0 : i32}> : (f32) -> i8
    %41 = "tile.itof"(%arg16) <{signedness = 1 : i32}> : (i32) -> bf16
    %42 = "tile.bitcast"(%arg16) : (i32) -> tf32
    %43 = "tile.mmaf"(%arg17, %arg17, %arg18) <{fast_acc}> : (tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %44 = "tile.mmai"(%arg19, %arg19, %arg20) <{lhs_signedness = 1 : i32, rhs_signedness = 0 : i32}> : (tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>) -> tensor<4x4xi32>
    %45 = "tile.mmai"(%arg19, %arg19, %arg20) <{lhs_signedness = 1 : i32, rhs_signedness = 1 : i32, saturating}> : (tensor<4x4xi8>, tensor<4x4xi8>, tensor<4x4xi32>) -> tensor<4x4xi32>
    %46 = "tile.mmaf_scaled"(%arg17, %arg17, %arg18, %arg21, %arg21) : (tensor<4x4xf8E5M2>, tensor<4x4xf8E5M2>, tensor<4x4xf32>, tensor<4x4xf8E8M0FNU>, tensor<4x4xf8E8M0FNU>) -> tensor<4x4xf32>
    %47 = "tile.inline_ptx"(%arg16) <{ptx = "brev.b32 $0, $1;", pure}> : (i32) -> i32
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x1xf32>, i32) -> (), sym_name = "shapes"}> ({
  ^bb0(%arg9: tensor<2x1xf32>, %arg10: i32):
    %17 = "tile.broadcast"(%arg9) : (tensor<2x1xf32>) -> tensor<2x4xf32>
    %18 = "tile.reshape"(%17) : (tensor<2x4xf32>) -> tensor<8xf32>
    %19 = "tile.permute"(%17) <{permutation = array<i32: 1, 0>}> : (tensor<2x4xf32>) -> tensor<4x2xf32>
    %20 = "tile.pack"(%18) : (tensor<8xf32>) -> tensor<32xi8>
    %21 = "tile.unpack"(%20) : (tensor<32xi8>) -> tensor<64xi4>
    %22 = "tile.cat"(%arg9, %arg9) <{dim = 1 : i64}> : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
    %23 = "tile.extract"(%17, %arg10, %arg10) : (tensor<2x4xf32>, i32, i32) -> tensor<1x2xf32>
    %24 = "tile.insert"(%arg9, %17, %arg10, %arg10) : (tensor<2x1xf32>, tensor<2x4xf32>, i32, i32) -> tensor<2x4xf32>
    %25 = "tile.reduce"(%18) <{dim = 0 : i64, identities = [0.000000e+00 : f32]}> ({
    ^bb0(%arg13: f32, %arg14: f32):
      "tile.yield"(%arg13) : (f32) -> ()
    }) : (tensor<8xf32>) -> f32
    %26 = "tile.scan"(%18) <{dim = 0 : i64, identities = [0.000000e+00 : f32], reverse}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      "tile.yield"(%arg11) : (f32) -> ()
    }) : (tensor<8xf32>) -> tensor<8xf32>
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (!tile.ptr<i1>, !tile.ptr<i4>, !tile.ptr<i8>, !tile.ptr<i16>, !tile.ptr<i32>, !tile.ptr<i64>, !tile.ptr<f16>, !tile.ptr<bf16>, !tile.ptr<tf32>, !tile.ptr<f32>, !tile.ptr<f64>, !tile.ptr<f8E4M3FN>, !tile.ptr<f8E5M2>, !tile.ptr<f8E8M0FNU>, !tile.ptr<f4E2M1FN>) -> (), sym_name = "elements", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (!tile.partition_view<4, <8xf32, strides=[1]>, padding=zero>, !tile.partition_view<4, <8xf32, strides=[1]>, padding=neg_zero>, !tile.partition_view<4, <8xf32, strides=[1]>, padding=nan>, !tile.partition_view<4, <8xf32, strides=[1]>, padding=pos_inf>, !tile.partition_view<4, <8xf32, strides=[1]>, padding=neg_inf>) -> (), sym_name = "paddings", sym_visibility = "private"}> ({
  }) : () -> ()
  "func.func"() <{function_type = (!tile.ptr<i32>, i32) -> (), sym_name = "updates"}> ({
  ^bb0(%arg7: !tile.ptr<i32>, %arg8: i32):
    %9:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 0 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %10:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 1 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %11:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 2 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %12:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 3 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %13:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 5 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %14:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 6 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %15:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 8 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    %16:2 = "tile.atomic_rmw_tko"(%arg7, %arg8) <{mode = 9 : i32, operandSegmentSizes = array<i32: 1, 1, 0, 0>, order = 1 : i32, scope = 1 : i32}> : (!tile.ptr<i32>, i32) -> (i32, !tile.token)
    "func.return"() : () -> ()
  }) : () -> ()
  "func.func"() <{function_type = (i32, i1, tensor<4xf32>) -> tensor<4xf32>, sym_name = "control_flow"}> ({
  ^bb0(%arg0: i32, %arg1: i1, %arg2: tensor<4xf32>):
    %0 = "arith.constant"() <{value = 1 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = dense<[0.000000e+00, 5.000000e-01, 1.000000e+00, 1.500000e+00]> : tensor<4xf32>}> : () -> tensor<4xf32>
    %2 = "scf.for"(%0, %arg0, %0, %arg2) ({
    ^bb0(%arg5: i32, %arg6: tensor<4xf32>):
      %6 = "scf.if"(%arg1) ({
        %8 = "tile.addf"(%arg6, %1) <{rounding = 0 : i32}> : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
        "scf.yield"(%8) : (tensor<4xf32>) -> ()
      }, {
        %7 = "math.sqrt"(%arg6) <{fastmath = #arith.fastmath<none>}> : (tensor<4xf32>) -> tensor<4xf32>
        "scf.yield"(%7) : (tensor<4xf32>) -> ()
      }) : (i1) -> tensor<4xf32>
      "scf.yield"(%6) : (tensor<4xf32>) -> ()
    }) : (i32, i32, i32, tensor<4xf32>) -> tensor<4xf32>
    %3 = "scf.while"(%arg0) ({
    ^bb0(%arg4: i32):
      %5 = "arith.cmpi"(%arg4, %0) <{predicate = 4 : i64}> : (i32, i32) -> i1
      "scf.condition"(%5, %arg4) : (i1, i32) -> ()
    }, {
    ^bb0(%arg3: i32):
      %4 = "arith.subi"(%arg3, %0) <{overflowFlags = #arith.overflow<nsw>}> : (i32, i32) -> i32
      "scf.yield"(%4) : (i32) -> ()
    }) : (i32) -> i32
    "func.return"(%2) : (tensor<4xf32>) -> ()
  }) : () -> ()
}) : () -> ()


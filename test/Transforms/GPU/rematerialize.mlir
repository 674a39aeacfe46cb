// RUN: tile-opt %s --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-assign-layouts \
// RUN:   --tile-gpu-rematerialize | FileCheck %s

!halves = !tile.partition_view<4096, <65536xbf16, strides=[1]>>
!half = tensor<4096xbf16>
!single = tensor<4096xf32>
#asked = #tile_gpu.schedule<warps = 4, rematerialize = true>

// CHECK-LABEL: @centre
// CHECK: %[[X:.*]], %{{.*}} = tile.load_ptr_tko
// CHECK: tile.reduce
// CHECK: %[[AGAIN:.*]] = tile_gpu.opaque %[[X]]
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[AGAIN]]
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %[[WIDE]], %[[WIDE]]
// CHECK-NEXT: arith.subf %[[SQUARE]],
// EXAMPLE: --tile-set-target --tile-gpu-plan --tile-gpu-lower-views --tile-gpu-assign-layouts --tile-gpu-rematerialize
// EXAMPLE-SHOW: extf|mulf|subf|reduce|opaque
tile.entry @centre(%base: !tile.ptr<bf16>, %i: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, rematerialize = true>} {
  %array = tile.make_tensor_view %base : !tile.tensor_view<65536xbf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !halves
  %x, %t = tile.load_view_tko weak %tiles[%i] : !halves[i32] -> !half
  %wide = arith.extf %x : !half to !single
  %square = arith.mulf %wide, %wide : !single
  %sum = tile.reduce %square dim = 0 identities = [0.0 : f32] : !single -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %all = tile.broadcast %sum : f32 -> !single
  %centred = arith.subf %square, %all : !single
  %y = arith.truncf %centred : !single to !half
  %u = tile.store_view_tko weak %y, %tiles[%i] : !half, !halves[i32]
  tile.return
}

// The gains are widened in each iteration, and not before the loop.
// CHECK-LABEL: @invariant
// CHECK-NOT: arith.extf
// CHECK: scf.for
// CHECK: tile_gpu.opaque
// CHECK-NEXT: arith.extf
tile.entry @invariant(%base: !tile.ptr<bf16>, %n: i32) attributes {tile_gpu.schedule = #asked} {
  %array = tile.make_tensor_view %base : !tile.tensor_view<65536xbf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !halves
  %x, %t = tile.load_view_tko weak %tiles[%n] : !halves[i32] -> !half
  %gains = arith.extf %x : !half to !single
  scf.for %i = %n to %n step %n : i32 {
    %sum = tile.reduce %gains dim = 0 identities = [0.0 : f32] : !single -> f32 {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tile.yield %c : f32
    }
    tile.print_tko "%f"(%sum : f32)
  }
  tile.return
}

// An exponential costs too much to make again, and takes the registers anyway.
// CHECK-LABEL: @exponentials
// CHECK-NOT: tile_gpu.opaque
tile.entry @exponentials(%base: !tile.ptr<bf16>, %i: i32) attributes {tile_gpu.schedule = #asked} {
  %array = tile.make_tensor_view %base : !tile.tensor_view<65536xbf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !halves
  %x, %t = tile.load_view_tko weak %tiles[%i] : !halves[i32] -> !half
  %wide = arith.extf %x : !half to !single
  %top = tile.reduce %wide dim = 0 identities = [0.0 : f32] : !single -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.maximumf %a, %b : f32
    tile.yield %c : f32
  }
  %tops = tile.broadcast %top : f32 -> !single
  %lowered = arith.subf %wide, %tops : !single
  %weights = math.exp %lowered : !single
  %sum = tile.reduce %weights dim = 0 identities = [0.0 : f32] : !single -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.print_tko "%f %f"(%sum, %weights : f32, !single)
  tile.return
}

// Two narrow tiles take as many registers as their wide product.
// CHECK-LABEL: @nothing_to_save
// CHECK-NOT: tile_gpu.opaque
tile.entry @nothing_to_save(%base: !tile.ptr<bf16>, %i: i32, %j: i32) attributes {tile_gpu.schedule = #asked} {
  %array = tile.make_tensor_view %base : !tile.tensor_view<65536xbf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !halves
  %x, %t = tile.load_view_tko weak %tiles[%i] : !halves[i32] -> !half
  %y, %u = tile.load_view_tko weak %tiles[%j] : !halves[i32] -> !half
  %left = arith.extf %x : !half to !single
  %right = arith.extf %y : !half to !single
  %product = arith.mulf %left, %right : !single
  %sum = tile.reduce %product dim = 0 identities = [0.0 : f32] : !single -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.print_tko "%f %f"(%sum, %product : f32, !single)
  tile.return
}

// CHECK-LABEL: @not_asked
// CHECK-NOT: tile_gpu.opaque
tile.entry @not_asked(%base: !tile.ptr<bf16>, %i: i32) attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4>} {
  %array = tile.make_tensor_view %base : !tile.tensor_view<65536xbf16, strides=[1]>
  %tiles = tile.make_partition_view %array : !halves
  %x, %t = tile.load_view_tko weak %tiles[%i] : !halves[i32] -> !half
  %wide = arith.extf %x : !half to !single
  %sum = tile.reduce %wide dim = 0 identities = [0.0 : f32] : !single -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.print_tko "%f %f"(%sum, %wide : f32, !single)
  tile.return
}

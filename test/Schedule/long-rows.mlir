// How a block that would have an SM to itself gets company.
// DEFINE: %{width} = 8192
// DEFINE: %{options} =
// DEFINE: %{search} = sed 's/WIDTH/%{width}/g' %s | tile-translate --print-schedule --pipeline-options='%{options}' \
// DEFINE:   | FileCheck %s --check-prefix

// RUN: %{search}=PLAIN
// PLAIN: = #tile_gpu.schedule<warps = {{[0-9]+}}>

// REDEFINE: %{width} = 32768
// RUN: %{search}=SPREAD
// SPREAD: = #tile_gpu.schedule<warps = 4, spread = 8>

// A hint spreads a kernel too, unless the pieces would be small.
// RUN: sed 's/WIDTH/8192/g; s/k: i32) {/k: i32) attributes {optimization_hints = {num_cta_in_cga = 2}} {/' %s \
// RUN:   | tile-opt --tile-set-target --tile-gpu-schedule | FileCheck %s --check-prefix=HINTED
// HINTED: #tile_gpu.schedule<warps = 4, spread = 2>
// RUN: sed 's/WIDTH/4096/g; s/k: i32) {/k: i32) attributes {optimization_hints = {num_cta_in_cga = 2}} {/' %s \
// RUN:   | tile-opt --tile-set-target --tile-gpu-schedule | not grep spread

// With no cluster, only narrow tiles fit.
// REDEFINE: %{options} = cluster=1
// RUN: %{search}=NARROW
// NARROW: = #tile_gpu.schedule<warps = 16, cluster = 1, rematerialize = true>

// REDEFINE: %{width} = 262144
// REDEFINE: %{options} =
// RUN: %{search}=BOTH
// BOTH: = #tile_gpu.schedule<warps = 16, spread = 8, rematerialize = true>

!array = !tile.tensor_view<?xbf16, strides=[1]>
!tiles = !tile.partition_view<WIDTH, !array>
!half = tensor<WIDTHxbf16>
!single = tensor<WIDTHxf32>

tile.entry @softmax_gradient(%base: !tile.ptr<bf16>, %size: i32, %i: i32, %j: i32, %k: i32) {
  %aligned = tile.assume div_by<16>, %base : !tile.ptr<bf16>
  %whole = tile.assume div_by<16>, %size : i32
  %array = tile.make_tensor_view %aligned shape(%whole : i32) : !array
  %tiles = tile.make_partition_view %array : !tiles
  %y, %t = tile.load_view_tko weak %tiles[%i] : !tiles[i32] -> !half
  %dy, %u = tile.load_view_tko weak %tiles[%j] : !tiles[i32] -> !half
  %weights = arith.extf %y : !half to !single
  %grads = arith.extf %dy : !half to !single
  %products = arith.mulf %weights, %grads : !single
  %mean = tile.reduce %products dim = 0 identities = [0.0 : f32] : !single -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  %means = tile.broadcast %mean : f32 -> !single
  %centred = arith.subf %grads, %means : !single
  %slopes = arith.mulf %weights, %centred : !single
  %dx = arith.truncf %slopes : !single to !half
  %v = tile.store_view_tko weak %dx, %tiles[%k] : !half, !tiles[i32]
  tile.return
}

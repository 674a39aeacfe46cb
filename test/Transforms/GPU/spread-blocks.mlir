// RUN: tile-opt %s --split-input-file --verify-diagnostics --tile-set-target --tile-gpu-spread-blocks --tile-gpu-spread-blocks | FileCheck %s

!array = !tile.tensor_view<1024xf32, strides=[1]>
!row = !tile.partition_view<1024, !array>

// CHECK-LABEL: @sum
// CHECK-SAME: tile_gpu.spread = 2
// CHECK: %[[RANK:.*]], %{{.*}} = tile_gpu.cluster_place
// CHECK: tile.load_view_tko {{.*}} -> tensor<512xf32>
// CHECK: tile.reduce {{.*}} : tensor<512xf32> -> f32
// CHECK: tile_gpu.all_gather {{.*}} : (tensor<1xi32>) -> (tensor<1xi32>, tensor<1xi32>)
// CHECK: %[[TOTAL:.*]] = arith.addf
// CHECK: %[[FIRST:.*]] = arith.cmpi eq, %[[RANK]], %c0
// CHECK-NEXT: scf.if %[[FIRST]]
// CHECK-NEXT: tile.store_ptr_tko weak %{{.*}}, %[[TOTAL]]
// EXAMPLE: --tile-set-target --tile-gpu-spread-blocks
tile.entry @sum(%base: !tile.ptr<f32>, %out: !tile.ptr<f32>, %i: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, spread = 2>} {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !row
  %x, %read = tile.load_view_tko weak %row[%i] : !row[i32] -> tensor<1024xf32>
  %sum = tile.reduce %x dim = 0 identities = [0.0 : f32] : tensor<1024xf32> -> f32 {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.store_ptr_tko weak %out, %sum : !tile.ptr<f32>
  tile.return
}

// -----

!array = !tile.tensor_view<1024xf32, strides=[1]>
!row = !tile.partition_view<1024, !array>

// expected-error @below {{a cluster cannot share the tile block: 'tile.scan' needs the whole axis}}
tile.entry @scan(%base: !tile.ptr<f32>, %out: !tile.ptr<f32>, %i: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, spread = 2>} {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !row
  %x, %read = tile.load_view_tko weak %row[%i] : !row[i32] -> tensor<1024xf32>
  %sums = tile.scan %x dim = 0 identities = [0.0 : f32] : tensor<1024xf32> -> tensor<1024xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = arith.addf %a, %b : f32
    tile.yield %c : f32
  }
  tile.store_view_tko weak %sums, %row[%i] token = %read : tensor<1024xf32>, !row[i32]
  tile.return
}

// -----

!array = !tile.tensor_view<1024xf32, strides=[1]>
!row = !tile.partition_view<1024, !array>

// The first block could write what the second has yet to read.
// expected-error @below {{a cluster cannot share the tile block: 'tile.load_view_tko' is ordered before a write}}
tile.entry @ordered(%base: !tile.ptr<f32>, %out: !tile.ptr<f32>, %i: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, spread = 2>} {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !row
  %x, %read = tile.load_view_tko weak %row[%i] : !row[i32] -> tensor<1024xf32>
  %zero = arith.constant 0.0 : f32
  tile.store_ptr_tko weak %out, %zero token = %read : !tile.ptr<f32>
  tile.return
}

// -----

!array = !tile.tensor_view<1024xf32, strides=[1]>
!row = !tile.partition_view<1024, !array>

// expected-error @below {{a cluster cannot share the tile block: 'tile.print_tko' must run once for the whole tile block}}
tile.entry @prints(%base: !tile.ptr<f32>, %out: !tile.ptr<f32>, %i: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, spread = 2>} {
  %array = tile.make_tensor_view %base : !array
  %row = tile.make_partition_view %array : !row
  %x, %read = tile.load_view_tko weak %row[%i] : !row[i32] -> tensor<1024xf32>
  tile.print_tko "%d"(%i : i32)
  tile.return
}

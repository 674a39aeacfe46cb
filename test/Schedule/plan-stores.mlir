// A block frees its slot of an alloca's pool with no wait for TMA, so only threads write there.
// RUN: tile-opt %s --tile-to-nvvm=warps=4 --remarks-filter='tile-.*' -o %t 2>&1 | FileCheck %s

!ptr = !tile.ptr<f32>
!tile = tensor<8x32xf32>
!array = !tile.tensor_view<64x64xf32, strides=[64, 1]>
!tiles = !tile.partition_view<8x32, !array>

tile.entry @beside_an_alloca(%base: !ptr, %n: i32) {
  %c0 = arith.constant 0 : i32
  %aligned = tile.assume div_by<16>, %base : !ptr
  %scratch = tile.alloca 1048576 alignment = 16 : !ptr
  %array = tile.make_tensor_view %aligned : !array
  %slot = tile.make_tensor_view %scratch : !array
  %tiles = tile.make_partition_view %array : !tiles
  %slot_tiles = tile.make_partition_view %slot : !tiles
  scf.for %i = %c0 to %n step %n : i32 {
    %a, %t0 = tile.load_view_tko weak %tiles[%i, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store uses TMA
    %t1 = tile.store_view_tko weak %a, %tiles[%i, %n] : !tile, !tiles[i32, i32]
    // CHECK-DAG: mlir:[[@LINE+1]]:{{.*}}the store does not use TMA: it may write to an alloca
    %t2 = tile.store_view_tko weak %a, %slot_tiles[%i, %n] : !tile, !tiles[i32, i32]
  }
  tile.return
}

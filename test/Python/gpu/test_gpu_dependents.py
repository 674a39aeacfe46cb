"""A kernel with no `gdc` op admits a dependent launch only by ending."""

import pytest
import tile_mlir

pytestmark = pytest.mark.gpu

# The copying role ends long before the store.
SLOW_SUM = """
!tile = tensor<128x128xf32>
!rows = !tile.tensor_view<512x128xf32, strides=[128, 1]>
!tiles = !tile.partition_view<128x128, !rows>
tile.entry @slow_sum(%data: !tile.ptr<f32>, %tiles: i32, %spins: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %ones = arith.constant dense<1.0> : !tile
  %aligned = tile.assume div_by<16>, %data : !tile.ptr<f32>
  %rows = tile.make_tensor_view %aligned : !rows
  %view = tile.make_partition_view %rows : !tiles
  %loaded = scf.for %i = %c1 to %tiles step %c1 iter_args(%sum = %ones) -> !tile : i32 {
    %x, %read = tile.load_view_tko weak %view[%i, %c0] optimization_hints = {latency = 2} : !tiles[i32, i32] -> !tile
    %more = arith.addf %sum, %x : !tile
    scf.yield %more : !tile
  }
  %total = scf.for %i = %c0 to %spins step %c1 iter_args(%sum = %loaded) -> !tile : i32 {
    %more = arith.addf %sum, %ones : !tile
    scf.yield %more : !tile
  }
  tile.store_view_tko weak %total, %view[%c0, %c0] : !tile, !tiles[i32, i32]
  tile.return
}
"""
COPY = """
tile.entry @copy(%from: !tile.ptr<f32>, %to: !tile.ptr<f32>) {
  %x, %read = tile.load_ptr_tko weak %from : !tile.ptr<f32>
  tile.store_ptr_tko weak %to, %x : !tile.ptr<f32>
  tile.return
}
"""
SPINS = 50_000


def test_dependent_that_never_waits_reads_the_result(torch):
    producer = tile_mlir.compile(SLOW_SUM, abi="native")
    consumer = tile_mlir.compile(COPY, abi="portable")
    dependent = tile_mlir.LaunchConfig(1, programmatic_dependent_launch=True)
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(10):
            data, seen = torch.zeros(512 * 128).cuda(), torch.zeros(1).cuda()
            producer.launch(1, data, 4, SPINS)
            consumer.launch(dependent, data, seen)
            assert seen.item() == SPINS + 1

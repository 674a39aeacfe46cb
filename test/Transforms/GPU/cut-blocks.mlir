// DEFINE: %{schedule} =
// DEFINE: %{edit} =
// DEFINE: %{input} = sed 's/PIECES/%{schedule}/; %{edit}' %s
// DEFINE: %{cut} = tile-opt --tile-gpu-cut-blocks --tile-gpu-cut-blocks 2>&1

// The queries, the scores and the output shrink, and the keys stay whole.
// REDEFINE: %{schedule} = row_pieces = 2
// RUN: %{input} | %{cut} | FileCheck %s --check-prefix=ROWS
// ROWS: scf.for %{{.*}} = %c0_i32 to %c2_i32
// ROWS: tile.load_view_tko {{.*}} -> tensor<32x32xf16>
// ROWS: scf.for {{.*}} -> (tensor<32x32xf32>)
// ROWS: tile.load_view_tko {{.*}} -> tensor<64x32xf16>
// ROWS: tile.mmaf {{.*}} tensor<32x32xf16>, tensor<32x64xf16>, tensor<32x64xf32>
// ROWS: tile.reduce {{.*}} tensor<32x64xf32> -> tensor<32xf32>
// ROWS: tile.store_view_tko {{.*}} : tensor<32x32xf32>

// The largest MMA makes the scores, whose rows are reduced.
// REDEFINE: %{schedule} = column_pieces = 2
// RUN: %{input} | not %{cut} | FileCheck %s --check-prefix=COLUMNS
// COLUMNS: error: the MMA cannot be cut along its columns: 'tile.reduce' needs the whole axis

// The second piece would load what the first has overwritten.
// REDEFINE: %{schedule} = row_pieces = 2
// REDEFINE: %{edit} = s/%%out\[%%zero, %%zero\]/& token = %%read/
// RUN: %{input} | not %{cut} | FileCheck %s --check-prefix=ORDER
// ORDER: error: the MMA cannot be cut along its rows: 'tile.load_view_tko' is ordered before a write

!matrix = !tile.tensor_view<1024x32xf16, strides=[32, 1]>
!result = !tile.tensor_view<64x32xf32, strides=[32, 1]>
!tiles = !tile.partition_view<64x32, !matrix>
!sums = !tile.partition_view<64x32, !result>
!half = tensor<64x32xf16>
!sum = tensor<64x32xf32>
!square = tensor<64x64xf32>

tile.entry @chain(%in: !tile.ptr<f16>, %to: !tile.ptr<f32>, %n: i32)
    attributes {tile_gpu.schedule = #tile_gpu.schedule<warps = 4, PIECES>} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = arith.constant dense<0.0> : !sum
  %no_scores = arith.constant dense<0.0> : !square
  %matrix = tile.make_tensor_view %in : !matrix
  %tiles = tile.make_partition_view %matrix : !tiles
  %q, %read = tile.load_view_tko weak %tiles[%n, %zero] : !tiles[i32, i32] -> !half
  %last = scf.for %i = %zero to %n step %one iter_args(%acc = %zeros) -> !sum : i32 {
    %k, %t = tile.load_view_tko weak %tiles[%i, %zero] : !tiles[i32, i32] -> !half
    %k_t = tile.permute %k [1, 0] : !half -> tensor<32x64xf16>
    %scores = tile.mmaf %q, %k_t, %no_scores : !half, tensor<32x64xf16>, !square
    %total = tile.reduce %scores dim = 1 identities = [0.0 : f32] : !square -> tensor<64xf32> {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      tile.yield %c : f32
    }
    %column = tile.reshape %total : tensor<64xf32> -> tensor<64x1xf32>
    %totals = tile.broadcast %column : tensor<64x1xf32> -> !sum
    %next = arith.addf %acc, %totals : !sum
    scf.yield %next : !sum
  }
  %result = tile.make_tensor_view %to : !result
  %out = tile.make_partition_view %result : !sums
  %done = tile.store_view_tko weak %last, %out[%zero, %zero] : !sum, !sums[i32, i32]
  tile.return
}

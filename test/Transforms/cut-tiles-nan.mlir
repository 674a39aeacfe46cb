// A cut reduction never takes in its identity, so the greatest of only NaNs is NaN.
// RUN: tile-opt %s --tile-cut-tiles=max-elements=8 | tile-run - --device=interp --grid=1 | FileCheck %s
// RUN: tile-opt %s --tile-cut-tiles=max-elements=8 | tile-run - --device=sim --grid=1 | FileCheck %s

// CHECK: [1, 1]
tile.entry @all_nan() {
  %x = arith.constant dense<0x7FC00000> : tensor<2x16xf32>
  %max = tile.reduce %x dim = 1 identities = [0xFF800000 : f32] : tensor<2x16xf32> -> tensor<2xf32> {
  ^bb0(%a: f32, %b: f32):
    %c = tile.maxf %a, %b : f32
    tile.yield %c : f32
  }
  %is_nan = arith.cmpf uno, %max, %max : tensor<2xf32>
  tile.print_tko "%d\n"(%is_nan : tensor<2xi1>)
  tile.return
}

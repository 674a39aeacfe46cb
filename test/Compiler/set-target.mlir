// RUN: tile-opt %s --tile-set-target | FileCheck %s --check-prefix=DEFAULT
// DEFAULT: module attributes {tile_gpu.abi = "portable", tile_gpu.arch = "sm_90a"}

// An option that is left out keeps what the module records.
// RUN: tile-opt %s --tile-set-target='arch=sm_80 abi=native' --tile-set-target | FileCheck %s --check-prefix=KEPT
// KEPT: module attributes {tile_gpu.abi = "native", tile_gpu.arch = "sm_80"}

// EXAMPLE: --tile-set-target=arch=sm_80
tile.entry @empty() {
  tile.return
}

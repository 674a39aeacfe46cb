// RUN: split-file %s %t
// RUN: not tile-translate --tile-to-llvmir %t/signature 2>&1 | FileCheck %s --check-prefix=SIGNATURE
// RUN: not tile-translate --tile-to-llvmir %t/block 2>&1 | FileCheck %s --check-prefix=BLOCK
// RUN: not tile-translate --tile-to-llvmir %t/count 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: not tile-translate --tile-to-llvmir %t/maps 2>&1 | FileCheck %s --check-prefix=MAPS
// RUN: not tile-translate --tile-to-llvmir %t/base 2>&1 | FileCheck %s --check-prefix=BASE
// RUN: not tile-translate --tile-to-llvmir %t/name 2>&1 | FileCheck %s --check-prefix=NAME

// SIGNATURE: signature:2:3: error: cannot describe the launch of `k`: `tile.signature` is not a function type
// BLOCK: `nvvm.reqntid` is not of the form N, 1, 1
// COUNT: its attributes call for 4 parameters, and it has 1
// MAPS: `tile.tensor_maps` is malformed
// BASE: a tensor map's base is not a pointer parameter
// NAME: name:2:3: error: the name `__tile_launch_record` is reserved

//--- signature
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @k() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, tile.signature = i32} {
    llvm.return
  }
}

//--- block
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @k() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 2, 1>, tile.signature = () -> ()} {
    llvm.return
  }
}

//--- count
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @k(%n: i32) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>,
                                    tile.signature = (i32) -> (), tile.persistent} {
    llvm.return
  }
}

//--- maps
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @k() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>,
                             tile.signature = () -> (), tile.tensor_maps = [{base = 0}]} {
    llvm.return
  }
}

//--- base
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @k() attributes {
      nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>, tile.signature = () -> (),
      tile.tensor_maps = [{element_type = 7, swizzle_bytes = 0, base = 0, box = array<i64: 4>,
                           sizes = array<i64: 4>, strides = array<i64>}]} {
    llvm.return
  }
}

//--- name
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @__tile_launch_record() attributes {nvvm.kernel, nvvm.reqntid = array<i32: 32, 1, 1>,
                                                tile.signature = () -> ()} {
    llvm.return
  }
}

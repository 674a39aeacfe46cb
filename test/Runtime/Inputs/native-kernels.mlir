// An NVVM-level module with all that a launch record can describe.
module attributes {tile_gpu.arch = "sm_90a", tile_gpu.abi = "native"} {
  llvm.func @tiled(%base: !llvm.ptr<1>, %rows: i32, %stride: i64,
                   %map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64, nvvm.grid_constant},
                   %x: i32, %y: i32, %z: i32) attributes {
      nvvm.kernel, nvvm.reqntid = array<i32: 384, 1, 1>,
      tile.signature = (!tile.ptr<bf16>, i32, i64) -> (),
      tile.shared_bytes = 200000 : i64, tile.persistent,
      tile.tensor_maps = [{element_type = 9, swizzle_bytes = 128, base = 0, box = array<i64: 64, 32>,
                           sizes = array<i64: 100, -2>, strides = array<i64: -3>}]} {
    llvm.return
  }
  llvm.func @"crème"(%flag: i8, %half: f16, %brain: bf16, %single: f32) attributes {
      nvvm.kernel, nvvm.reqntid = array<i32: 64, 1, 1>,
      tile.signature = (i1, f16, bf16, f32) -> (), tile.shared_bytes = 0 : i64, tile.cooperative} {
    llvm.return
  }
}

include "mlir/Pass/PassBase.td"

def ConvertTileGPUToNVVMPass : Pass<"convert-tile-gpu-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into the code of one thread";
  let description = [{
    Each kernel becomes an `llvm.func` in which every tile is spelled out as the
    registers that its layout gives the thread. Scalar arithmetic and `scf` are left
    for `--convert-tile-scalars-to-llvm`. It requires the protocol to be lowered.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect", "::mlir::tile_nvvm::TileNVVMDialect"];
}

include "mlir/Pass/PassBase.td"

def ConvertTileGPUToNVVMPass : Pass<"convert-tile-gpu-to-nvvm", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel into the code of one thread";
  let description = [{
    Requires the protocol to be lowered. Ensures that each kernel is an
    `llvm.func` with no tile in it. Scalar arithmetic and `scf` are left for
    `--convert-tile-scalars-to-llvm`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect", "::mlir::tile_nvvm::TileNVVMDialect"];
}

include "mlir/Pass/PassBase.td"

def ConvertTileScalarsToLLVM : Pass<"convert-tile-scalars-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Lower scalar arithmetic and structured control flow to the llvm dialect";
  let description = [{
    Afterwards only `llvm`, `nvvm` and `tile_nvvm` ops remain. Every op and cast
    rounds once. fp8 becomes i8, fp4 becomes i4, and tf32 becomes an i32 laid out as
    f32.

    It requires a target, and `llvm.func`s that mix those dialects with `scf`, `cf`
    and scalar `arith`, `math` and `tile` arithmetic.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
                           "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
                           "::mlir::scf::SCFDialect", "::mlir::tile_nvvm::TileNVVMDialect"];
}

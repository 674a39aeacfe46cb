include "mlir/Pass/PassBase.td"

def LowerProtocolPass : Pass<"tile-gpu-lower-protocol", "::mlir::tile::EntryOp"> {
  let summary = "Write out how roles, blocks and kernels wait for each other";
  let description = [{
    Rings become mbarriers, and control flow carries each thread's place in them.
    Rings that move in step share theirs. In a kernel with no roles, they become
    commit groups of cp.async. Ping-pong becomes named barriers. Each role gets its
    start, with the wait of PDL, and its end. It requires barriers.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect",
                           "::mlir::scf::SCFDialect", "::mlir::tile_nvvm::TileNVVMDialect"];
}

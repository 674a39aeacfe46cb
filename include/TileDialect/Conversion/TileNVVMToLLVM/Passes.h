// The last passes before LLVM IR.

#ifndef TILEDIALECT_CONVERSION_TILENVVMTOLLVM_PASSES_H
#define TILEDIALECT_CONVERSION_TILENVVMTOLLVM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/TileNVVMToLLVM/Passes.h.inc"

/// What `--tile-check-wgmma` does, for every function in `module`.
LogicalResult checkWgmmaRegisters(Operation *module);

} // namespace mlir::tile

#endif // TILEDIALECT_CONVERSION_TILENVVMTOLLVM_PASSES_H

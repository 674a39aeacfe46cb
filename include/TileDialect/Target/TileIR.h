// Reads CUDA Tile IR bytecode, as cuTile Python, Julia and Rust write it.

#ifndef TILEDIALECT_TARGET_TILEIR_H
#define TILEDIALECT_TARGET_TILEIR_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::tile {

/// Whether `bytes` start as Tile IR bytecode of any version does.
bool isTileIRBytecode(StringRef bytes);

/// Translates Tile IR bytecode to a verified module of the `tile`, `arith`,
/// `math` and `scf` dialects. Of the hints, it keeps those for `arch` (such as
/// "sm_90a") and the defaults. On failure, reports why to the diagnostic engine
/// of `context` and returns null.
OwningOpRef<ModuleOp> importTileIR(llvm::MemoryBufferRef input,
                                   MLIRContext *context, StringRef arch);

} // namespace mlir::tile

#endif // TILEDIALECT_TARGET_TILEIR_H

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
///
/// Arithmetic becomes the `tile` op of the same name only where `arith` and
/// `math` would differ: with other rounding, flushing or saturation, in casts
/// of fp8, fp4 or tf32, and for a `maxf` or `minf` that ignores NaN. `ftoi` to
/// i1 is a test for zero, and `mmai` saturates. Functions that are no kernels
/// are dropped, and a location keeps up to 32 frames of its call stack.
OwningOpRef<ModuleOp> importTileIR(llvm::MemoryBufferRef input,
                                   MLIRContext *context, StringRef arch);

} // namespace mlir::tile

#endif // TILEDIALECT_TARGET_TILEIR_H

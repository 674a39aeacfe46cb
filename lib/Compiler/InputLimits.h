// Refuses input that would overflow the stack of MLIR's recursive parser,
// printer and verifier, or keep them busy for ever.

#ifndef TILE_COMPILER_INPUTLIMITS_H
#define TILE_COMPILER_INPUTLIMITS_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::tile {

constexpr size_t kMaxInputBytes = size_t{256} << 20;

/// Checks MLIR text before it is parsed.
LogicalResult checkTextLimits(llvm::MemoryBufferRef text, MLIRContext &context);

/// Checks what came from MLIR bytecode before it is verified.
LogicalResult checkNestingLimits(Operation *root);

} // namespace mlir::tile

#endif // TILE_COMPILER_INPUTLIMITS_H

// Keeps upstream's crashes on malformed linalg ops out of this process.

#ifndef TILE_CONVERSION_LINALGTOTILE_TRIALPARSE_H
#define TILE_CONVERSION_LINALGTOTILE_TRIALPARSE_H

#include "mlir/IR/Operation.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace mlir::tile {

/// Fails, with an error, if parsing the linalg ops of `text` would crash.
/// It tries that in a child process.
LogicalResult checkLinalgText(llvm::MemoryBufferRef text, MLIRContext &context);

/// Fails, with an error, if `op` is a linalg product whose verifier would read
/// indexing maps that it does not have.
LogicalResult checkLinalgMapCount(Operation *op);

} // namespace mlir::tile

#endif // TILE_CONVERSION_LINALGTOTILE_TRIALPARSE_H

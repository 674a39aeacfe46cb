// Keeps the weights of a model away from the parser, the reader and the limits
// on text. They are cut out before parsing and put back afterwards.

#ifndef TILE_COMPILER_WEIGHTS_H
#define TILE_COMPILER_WEIGHTS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::tile {

/// Input with its weights.
constexpr size_t kMaxModelBytes = size_t{16} << 30;

/// `text` with a short placeholder for each long hex string of a `dense` or of
/// a resource. Lines keep their numbers. It stops as soon as it has kept
/// more than `maxBytes`.
std::string cutWeights(StringRef text, size_t maxBytes);

/// Likewise for a module that has been read in place from `bytecode`: each
/// large resource's blob becomes a placeholder.
void cutWeights(ModuleOp module, StringRef bytecode);

/// Fills in the placeholders that were cut from `text` and from `bytecode`.
LogicalResult restoreWeights(ModuleOp module, StringRef text,
                             StringRef bytecode);

} // namespace mlir::tile

#endif // TILE_COMPILER_WEIGHTS_H

#ifndef TILE_DIALECT_TILE_WHILELOOPS_H
#define TILE_DIALECT_TILE_WHILELOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Replaces `loop` with an `scf.while` that makes the same trips, also where
/// its index would wrap after the last, or its bounds are far apart.
void rewriteAsWhile(RewriterBase &rewriter, scf::ForOp loop);

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_WHILELOOPS_H

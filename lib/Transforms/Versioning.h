// Gives the end of a block two versions, and a test that chooses between them.

#ifndef TILE_TRANSFORMS_VERSIONING_H
#define TILE_TRANSFORMS_VERSIONING_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Moves `first` and the rest of its block into the first arm of a branch on
/// `condition`, and puts a copy in the second.
scf::IfOp versionFrom(Operation *first, Value condition);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_VERSIONING_H

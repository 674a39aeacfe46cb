// Removes what a known condition makes needless.

#ifndef TILE_TRANSFORMS_KNOWNCONDITIONS_H
#define TILE_TRANSFORMS_KNOWNCONDITIONS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// The value that `value` is a broadcast, reshape or permutation of.
Value skipShapeOps(Value value);

/// The value of an i1 constant, or of a tile filled with one.
std::optional<bool> getKnownCondition(Value condition);

/// The mask operand of a pointer access, even if it is absent.
std::optional<MutableOperandRange> getMaskOperand(Operation *op);

/// Settles the logic, selects, branches and masks in `loop` that constant
/// conditions decide. Unlike the greedy driver it applies no other fold.
void foldKnownConditions(scf::ForOp loop);

/// Erases the unused ops of `loop` that have no effect and no region.
void eraseUnusedOps(scf::ForOp loop);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_KNOWNCONDITIONS_H

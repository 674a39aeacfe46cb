// Reads and sets the bounds of loops as values, whatever their dialect.

#ifndef TILE_TRANSFORMS_LOOPBOUNDS_H
#define TILE_TRANSFORMS_LOOPBOUNDS_H

#include "Analysis/CountedLoop.h"
#include "mlir/IR/Builders.h"

namespace mlir::tile {

struct LoopBounds {
  Value lower, upper, step;
};

/// Creates ops only for an `affine.for`, whose bounds are maps.
LoopBounds buildBounds(OpBuilder &builder, CountedLoop loop);

/// Whether `loop` is known to run while each index is below its upper bound.
bool hasExclusiveBounds(Operation *loop);

/// The i1 that says whether a loop with exclusive bounds runs at all.
Value buildEntryTest(OpBuilder &builder, LoopLikeOpInterface loop);

/// Sets those of the bounds that are not null. For an `affine.for` they must be
/// valid symbols.
void setBounds(CountedLoop loop, Value lower, Value upper);

/// Whether `lowerToScf` can deal with all that `loop` holds.
bool canLowerToScf(CountedLoop loop);

/// Replaces an `affine.for` with an `scf.for` that has `bounds`. Its index is
/// then no affine dimension, so the affine ops that need one are lowered too.
CountedLoop lowerToScf(CountedLoop loop, LoopBounds bounds);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_LOOPBOUNDS_H

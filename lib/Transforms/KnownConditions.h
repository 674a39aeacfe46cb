// Removes what a known condition makes needless.

#ifndef TILE_TRANSFORMS_KNOWNCONDITIONS_H
#define TILE_TRANSFORMS_KNOWNCONDITIONS_H

#include "Analysis/Comparison.h"
#include "Analysis/CountedLoop.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// The value that `value` is a broadcast, reshape or permutation of.
Value skipShapeOps(Value value);

/// The value of an i1 constant, or of a tile filled with one.
std::optional<bool> getKnownCondition(Value condition);

/// The mask of a pointer access or a vector op, or null.
Value getMask(Operation *op);

/// What is known throughout a range of a loop's steps.
struct KnownFacts {
  /// i1 scalars, tiles and vectors, each with the value of all its elements.
  llvm::MapVector<Value, bool> conditions;
  /// Constraints of `affine.if` ops, each with its outcome.
  SmallVector<std::pair<Comparison, bool>> constraints;
  /// View accesses, transfers and `vector.create_mask` ops, each with an axis
  /// on which it crosses no edge.
  SmallVector<std::pair<Operation *, int64_t>> inbounds;
  /// Minima and maxima, each with the candidate that it picks.
  SmallVector<std::pair<Operation *, unsigned>> choices;

  void add(Comparison test, bool outcome);
  void add(const KnownFacts &other);
};

/// A copy of `loop`, rid of the logic, selects, branches and masks that `facts`
/// or constants decide. Unlike the greedy driver it applies no other fold.
CountedLoop specialize(OpBuilder &builder, CountedLoop loop,
                       const KnownFacts &facts);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_KNOWNCONDITIONS_H

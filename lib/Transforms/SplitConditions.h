// Finds the tests in a loop that splitting it could settle.

#ifndef TILE_TRANSFORMS_SPLITCONDITIONS_H
#define TILE_TRANSFORMS_SPLITCONDITIONS_H

#include "Analysis/AffineIndex.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "Transforms/KnownConditions.h"

namespace mlir::tile {

/// Marks a load that will bring an MMA's operand by TMA. It is a mark so that
/// the copies of a loop have it too.
constexpr StringLiteral kFeedsByTmaAttr = "tile.feeds_by_tma";
void markTmaLoads(EntryOp kernel);

/// The steps on which masks mask nothing and view accesses cross no edge.
struct Interior {
  IndexCondition condition;
  KnownFacts facts;

  void conjoin(const Interior &other) {
    condition.conjoin(other.condition);
    facts.add(other.facts);
  }
};

using MissReporter = function_ref<void(Operation *, const Twine &reason)>;

/// One interior for all the masks and views of `loop` that move with its index.
std::optional<Interior> findInterior(CountedLoop loop,
                                     const InvariantValues &invariants,
                                     AffineIndexAnalysis &affine,
                                     MissReporter reportMiss);

/// The varying scalar comparisons that steer a branch or an `arith.select`.
SmallVector<Comparison> findBranchTests(CountedLoop loop,
                                        const InvariantValues &invariants);

/// An `scf.if` or `affine.if` with an invariant condition that is not invariant
/// as a whole.
Operation *findInvariantBranch(CountedLoop loop,
                               const InvariantValues &invariants);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SPLITCONDITIONS_H

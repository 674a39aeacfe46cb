// Finds the tests in a loop that splitting it could settle.

#ifndef TILE_TRANSFORMS_SPLITCONDITIONS_H
#define TILE_TRANSFORMS_SPLITCONDITIONS_H

#include "Analysis/AffineIndex.h"
#include "TileDialect/Dialect/Tile/TileOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// Marks a load that will bring an MMA's operand by TMA. It is a mark so that
/// the copies of a loop have it too.
constexpr StringLiteral kFeedsByTmaAttr = "tile.feeds_by_tma";
void markTmaLoads(EntryOp kernel);

/// What is known throughout a range of a loop's steps.
struct KnownFacts {
  /// i1 scalars and tiles, each with the value of all its elements.
  llvm::MapVector<Value, bool> conditions;
  /// View accesses, each with a tile axis on which it crosses no edge.
  SmallVector<std::pair<Operation *, int64_t>> inbounds;
};

/// The steps on which masks mask nothing and view accesses cross no edge.
struct Interior {
  IndexCondition condition;
  KnownFacts facts;
};

using MissReporter = function_ref<void(Operation *, const Twine &reason)>;

/// One interior for all the masks and views of `loop` that move with its index.
std::optional<Interior> findInterior(scf::ForOp loop,
                                     const InvariantValues &invariants,
                                     AffineIndexAnalysis &affine,
                                     MissReporter reportMiss);

/// The varying scalar comparisons that steer an `scf.if` or an `arith.select`.
SetVector<arith::CmpIOp> findBranchTests(scf::ForOp loop,
                                         const InvariantValues &invariants);

/// An `scf.if` with an invariant condition that is not invariant as a whole.
scf::IfOp findInvariantBranch(scf::ForOp loop,
                              const InvariantValues &invariants);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_SPLITCONDITIONS_H

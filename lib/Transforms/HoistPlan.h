// Decides which ops leave one block of a loop. Whether a tile would spill
// depends on the whole invariant set, so this is not `moveLoopInvariantCode`,
// which moves each op as it finds it.

#ifndef TILE_TRANSFORMS_HOISTPLAN_H
#define TILE_TRANSFORMS_HOISTPLAN_H

#include "mlir/Analysis/AliasAnalysis.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

constexpr StringLiteral hoistPassName = "tile-hoist";

/// Whether a loop's block runs at least once.
enum class FirstTrip : uint8_t { Certain, Testable, Unknown };

struct Hoist {
  /// The op stays, and is copied for each op that leaves and needs it.
  bool isRecomputed = false;
  /// The op, or a recomputed input, must not run for a loop of no trips.
  bool needsGuard = false;
};

/// The invariant ops of a block, in order. Those not listed simply stay.
using HoistPlan = llvm::MapVector<Operation *, Hoist>;

/// Leaves a remark on each invariant op that it declines.
HoistPlan planHoisting(Block &body, FirstTrip firstTrip, AliasAnalysis &aliases,
                       int64_t maxLiveBytes);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_HOISTPLAN_H

// How often an op runs.

#ifndef TILE_ANALYSIS_TRIPCOUNTS_H
#define TILE_ANALYSIS_TRIPCOUNTS_H

#include "Analysis/LoopInvariance.h"
#include "TileDialect/Dialect/Tile/TileInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::tile {

/// How often a block runs `op` at most, up to `limit`.
inline int64_t countRuns(Operation *op, int64_t limit) {
  int64_t runs = 1;
  for (auto loop = op->getParentOfType<LoopLikeOpInterface>(); loop;
       loop = loop->getParentOfType<LoopLikeOpInterface>()) {
    std::optional<APInt> trips = loop.getStaticTripCount();
    runs = std::min(limit, runs * (trips ? static_cast<int64_t>(
                                               trips->getLimitedValue(limit))
                                         : limit));
  }
  return std::max<int64_t>(runs, 1);
}

/// Whether `op` may run often enough to pay for a role that copies. Shorter
/// tile blocks do better with more of them on each SM.
inline bool mayRunOften(Operation *op) {
  constexpr int64_t kMinRuns = 3;
  return countRuns(op, kMinRuns) == kMinRuns;
}

inline bool loopsOverMmas(Operation *root) {
  return containsOp(root, [](Operation *op) {
    return isa<MmaOpInterface>(op) && mayRunOften(op);
  });
}

} // namespace mlir::tile

#endif // TILE_ANALYSIS_TRIPCOUNTS_H

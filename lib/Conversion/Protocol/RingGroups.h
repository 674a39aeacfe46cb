// Finds the rings that move in step, such as those of a GEMM's two operands.
//
// They share their mbarriers. The first of them to take a stage waits for all,
// and the last to be done with it gives it back for all.

#ifndef TILE_CONVERSION_PROTOCOL_RINGGROUPS_H
#define TILE_CONVERSION_PROTOCOL_RINGGROUPS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// What an acquire, commit, wait or release means for its group.
struct RingStep {
  /// Whether it is the one that acts for the group.
  bool acts;
  /// How many stages the group has taken after the one that it is about.
  int64_t age;
};

struct RingGroup {
  static constexpr int64_t kMaxAge = 2;

  SmallVector<RingOp, 2> rings;
  /// Those of the shortest ring. A producer could fill no more of the others.
  int64_t stages;
  DenseMap<Operation *, RingStep> steps{};
};

/// Each ring is in one group, if only by itself.
SmallVector<RingGroup, 0> groupRings(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_PROTOCOL_RINGGROUPS_H

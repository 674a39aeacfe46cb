// What a lowered kernel will cost: registers by liveness, and cycles by the
// busiest unit.

#ifndef TILE_SCHEDULE_ESTIMATE_H
#define TILE_SCHEDULE_ESTIMATE_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// The most registers that a computing thread holds at once. This errs on the
/// low side, since ptxas will tell if it does.
int64_t estimateRegisters(tile::EntryOp kernel);

int64_t estimateBlocksPerSM(tile::EntryOp kernel, const tile::Target &target);

struct Cycles {
  /// What one tile block takes of an SM, with no spills.
  double total = 0;
  /// The unit that is busiest, or else latency.
  StringRef bound;
  /// The share of a warp's time in which it waits for loads.
  double stalled = 0;
  /// Of the shallowest ring that an innermost loop of MMAs drains.
  int64_t fewestStages = INT64_MAX;

  bool hasRings() const { return fewestStages != INT64_MAX; }
};

/// `blocks` of them share an SM.
Cycles estimateCycles(tile::EntryOp kernel, const tile::Target &target,
                      int64_t blocks);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_ESTIMATE_H

// Enumerates a kernel's schedules, and ranks them by their trials.

#ifndef TILE_SCHEDULE_SEARCH_H
#define TILE_SCHEDULE_SEARCH_H

#include "Schedule/Proposals.h"
#include "Schedule/Trial.h"

namespace mlir::tile_gpu {

struct Constraints {
  /// The most that the options allow.
  Schedule allowed;
  /// Kept if the kernel can run that way at all; 0 for none.
  int64_t forcedWarps = 0;
  /// Kept unless the kernel would spill, or lose its second stage.
  Occupancy hinted;
  /// Whether a cluster may share a tile block that is too large for an SM.
  bool maySpread = false;
};

/// The best comes first. Empty if no schedule lowers the kernel. `assembled`
/// are the candidates whose spills are known.
SmallVector<Candidate, 0> searchSchedules(tile::EntryOp kernel, Trials &trials,
                                          const Constraints &constraints,
                                          ArrayRef<Candidate> assembled);

/// A legal schedule that `seed` picks, to test the lowering with.
std::optional<Candidate> drawSchedule(tile::EntryOp kernel, Trials &trials,
                                      const Schedule &usual, unsigned seed);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_SEARCH_H

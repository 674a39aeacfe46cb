// The schedules that are worth a trial, from the shapes of a kernel's tiles.

#ifndef TILE_SCHEDULE_PROPOSALS_H
#define TILE_SCHEDULE_PROPOSALS_H

#include "TileDialect/Dialect/TileGPU/Schedule.h"

namespace mlir::tile_gpu {

/// Computing warps, and blocks on an SM. As a constraint, 0 leaves a choice.
struct Occupancy {
  int64_t warps = 0;
  int64_t blocks = 0;

  bool operator==(const Occupancy &) const = default;
};

struct Proposals {
  /// The kinds that measured best, with the most ambitious first.
  SmallVector<Occupancy> usual;
  SmallVector<Occupancy> others;
};

/// `kernel` has been restructured as `schedule` says.
Proposals proposeOccupancies(tile::EntryOp kernel, const tile::Target &target,
                             const Schedule &schedule, Occupancy constraint);

/// Whether a kernel with MMAs is persistent by itself, for a grid that leaves
/// no second block for an SM: it counts on from its block id in constant steps.
bool hasOneBlockPerSM(tile::EntryOp kernel);

/// Several blocks with pieces of so many elements share an SM, and hide each
/// other's waits.
constexpr int64_t kSpreadPiece = 4096;

/// How many blocks should share a tile block that is too large for one.
int64_t proposeSpread(tile::EntryOp kernel);

/// The ways to halve what `schedule` leaves of the kernel's MMAs.
SmallVector<Schedule> proposeMmaCuts(tile::EntryOp kernel,
                                     const Schedule &schedule);
/// The same for its largest tiles, whatever makes them. Each use of a piece
/// computes it again, so this is the last resort.
SmallVector<Schedule> proposeTileCuts(tile::EntryOp kernel,
                                      const Schedule &schedule);

/// Sets of MMAs to run transposed: so that a result stays in registers as the
/// left operand of the next, so that a short side leaves wgmma its rows, and so
/// that weights which threads convert or transpose stay in their registers.
SmallVector<SmallVector<int64_t>> proposeSwaps(tile::EntryOp kernel,
                                               bool hasWgmma);

Schedule withoutCopyingRole(Schedule schedule);

/// A role that copies by cp.async takes four warps, and the registers of
/// further blocks. This says whether much would go that way, and the computing
/// warps could as well copy it all. They also do where no role would pay.
bool prefersMultistage(tile::EntryOp kernel, const tile::Target &target,
                       const Schedule &schedule);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_PROPOSALS_H

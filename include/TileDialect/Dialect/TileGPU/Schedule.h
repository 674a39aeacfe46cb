// The choices of a `#tile_gpu.schedule`, as a value that the search can edit.

#ifndef TILEDIALECT_DIALECT_TILEGPU_SCHEDULE_H
#define TILEDIALECT_DIALECT_TILEGPU_SCHEDULE_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// What a copying role that only issues TMA needs, and the least it can have.
constexpr int64_t kCopyRegisters = 40, kLeanCopyRegisters = 24;

constexpr int64_t kMaxThreadRegisters = 255;

/// The least `sliceBytes` or `maxElements`.
constexpr int64_t kMinCutLimit = 256;

/// docs/schedules.md describes the fields. Each op's instruction, engine and
/// stages follow from them. They are no fields themselves, because an edit of
/// any other field would make them illegal.
struct Schedule {
  int64_t warps = 0;
  int64_t blocks = 1;
  /// What a copying role that only issues TMA keeps after `setmaxnreg`. With 0,
  /// no registers move.
  int64_t copyRegisters = kCopyRegisters;
  int64_t rowPieces = 1;
  int64_t columnPieces = 1;
  /// For these two, 0 is no limit.
  int64_t sliceBytes = 0;
  int64_t maxElements = 0;
  /// The blocks of a cluster that share each tile block.
  int64_t spread = 1;
  SmallVector<int64_t> swapped;
  /// The most that may be done to the grid.
  GridMode grid = GridMode::Persistent;
  int64_t cluster = 0;
  CopyMode copies = CopyMode::Tma;
  /// With 0, as many as fit, up to 8; fewer if the load runs less often or the
  /// grid is not persistent.
  int64_t stages = 0;
  bool tmaStore = true;
  bool stagingRole = true;
  bool prefetch = true;
  bool wgmma = true;
  PipelineMode pipeline = PipelineMode::Across;
  bool pingPong = true;
  bool pdl = true;
  bool tcgen05 = false;
  bool rematerialize = false;

  static Schedule of(ScheduleAttr attr);
  ScheduleAttr getAttr(MLIRContext *context) const;
  bool cuts() const {
    return rowPieces * columnPieces > 1 || sliceBytes != 0 || maxElements != 0;
  }
  /// This, with the cuts and swaps of `other`.
  Schedule withCutsOf(const Schedule &other) const;
  bool operator==(const Schedule &) const = default;
};

/// The kernel's schedule; an error that names the missing pass if it has none.
FailureOr<Schedule> requireSchedule(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_DIALECT_TILEGPU_SCHEDULE_H

// --tile-gpu-schedule as the pipeline makes it.

#ifndef TILE_SCHEDULE_SCHEDULEPASS_H
#define TILE_SCHEDULE_SCHEDULEPASS_H

#include "Schedule/SearchLog.h"
#include "TileDialect/Compiler/Pipelines.h"
#include "TileDialect/Schedule/Passes.h"

namespace mlir::tile_gpu {

/// A pass that reads and adds to `log`, which must outlive it. Its trials run
/// the passes of `afterStage`.
std::unique_ptr<Pass> createSchedulePass(const SchedulePassOptions &options,
                                         SearchLog *log,
                                         tile::StageHook afterStage);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_SCHEDULEPASS_H

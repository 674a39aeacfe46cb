// The pass that chooses a schedule, and the passes that carry one out.

#ifndef TILE_SCHEDULE_PASSES_H
#define TILE_SCHEDULE_PASSES_H

#include "Schedule/SearchLog.h"
#include "Transforms/GPU/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Schedule/Passes.h.inc"

/// A pass that reads and adds to `log`, which must outlive it.
std::unique_ptr<Pass> createSchedulePass(const SchedulePassOptions &options,
                                         SearchLog *log);

/// The first of these adds passes on a module, which reshape its `tile` ops.
/// The second adds passes on a kernel with a plan, which lower it until
/// registers and shared memory are known.
void addRestructuringPasses(OpPassManager &passes, bool mergesReductions);
void addLoweringPasses(OpPassManager &passes);

} // namespace mlir::tile_gpu

#endif // TILE_SCHEDULE_PASSES_H

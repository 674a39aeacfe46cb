// What the passes of the lowering take for granted. A module may come back in
// at any stage, edited by hand, so each pass checks this first.

#ifndef TILE_ANALYSIS_GPU_PRECONDITIONS_H
#define TILE_ANALYSIS_GPU_PRECONDITIONS_H

#include "TileDialect/Dialect/TileGPU/Schedule.h"

namespace mlir::tile_gpu {

/// Checks that `kernel` holds only ops and types that the lowering knows, that
/// roles and rings are in their places, and that each part of the plan fits its
/// op. Whether the plan gives the right result is for the simulator to say.
LogicalResult checkPreconditions(tile::EntryOp kernel);

/// Reports that `pass` must run first, unless it has left `mark` on `kernel`.
LogicalResult requireMark(tile::EntryOp kernel, StringRef mark, StringRef pass);

/// For the passes that reshape a kernel as its schedule says: runs `step`,
/// unless it is too late because the kernel has a plan.
LogicalResult
restructure(tile::EntryOp kernel,
            function_ref<LogicalResult(tile::EntryOp, const Schedule &)> step);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_PRECONDITIONS_H

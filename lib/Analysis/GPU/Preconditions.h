// What the passes of the lowering take for granted. A module may come back in
// at any stage, edited by hand, so each pass checks this first.

#ifndef TILE_ANALYSIS_GPU_PRECONDITIONS_H
#define TILE_ANALYSIS_GPU_PRECONDITIONS_H

#include "Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// Checks that `kernel` holds only ops and types that the lowering knows, that
/// roles and rings are in their places, and that each part of the plan fits its
/// op. Whether the plan gives the right result is for the simulator to say.
LogicalResult checkPreconditions(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_PRECONDITIONS_H

// Finds where a role's threads must meet at a barrier.

#ifndef TILE_ANALYSIS_GPU_HAZARDS_H
#define TILE_ANALYSIS_GPU_HAZARDS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// The ops that need a barrier just before them. That is so when, on some path
/// with no barrier, an earlier access conflicts with the op's own:
/// - in shared memory, if their bytes overlap and one writes;
/// - in global memory, if a token orders them and `Conflicts` says so.
/// Rings need none, as their mbarriers order them. Shared memory must have been
/// allocated.
SetVector<Operation *> findHazards(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_HAZARDS_H

// Kernels that load one short row, reduce it and store, as a narrow norm does.

#ifndef TILE_ANALYSIS_GPU_SHORTROWS_H
#define TILE_ANALYSIS_GPU_SHORTROWS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile_gpu {

/// `warps`, but at most two for a kernel of that kind. It has no load in flight
/// while it reduces, and needs all the blocks that an SM can hold to hide that.
int64_t limitWarpsForShortRow(tile::EntryOp kernel, int64_t warps);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_SHORTROWS_H

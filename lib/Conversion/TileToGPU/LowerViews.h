// Turns a view access into a pointer access.

#ifndef TILE_CONVERSION_TILETOGPU_LOWERVIEWS_H
#define TILE_CONVERSION_TILETOGPU_LOWERVIEWS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// Replaces `op`, which must be a ViewAccess.
void lowerViewAccess(Operation *op, AccessAttr widths);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_LOWERVIEWS_H

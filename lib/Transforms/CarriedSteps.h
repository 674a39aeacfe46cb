// Carries the distance that a tile has moved, in place of the tile.

#ifndef TILE_TRANSFORMS_CARRIEDSTEPS_H
#define TILE_TRANSFORMS_CARRIEDSTEPS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

/// Where an `scf.for` advances all pointers or integers of an oversized tile by
/// the same step, it carries the sum of the steps instead. The tile then has
/// pieces, and the analyses still see which of its elements are neighbours.
void carryStepsAsScalars(EntryOp kernel, uint64_t maxElements);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_CARRIEDSTEPS_H

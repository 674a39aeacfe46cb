// Shares the tiles of outputs among the tile blocks of any grid.

#ifndef TILE_CONVERSION_LINALGTOTILE_GRID_H
#define TILE_CONVERSION_LINALGTOTILE_GRID_H

#include "Conversion/LinalgToTile/Tiler.h"

namespace mlir::tile::from_linalg {

/// Emits loops over this block's tiles of an array with these extents, leaves
/// the builder inside them, and gives the tile's place.
Spans emitGridLoops(Kernel &kernel, Tiler &tiler, const OutputTiling &tiling,
                    ArrayRef<Value> extents);

/// From the outputs' sizes, as symbols, to the grid that repeats no work and
/// leaves no block more than it must.
AffineMap getBestGrid(const OutputTiling &tiling, MLIRContext *context);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_GRID_H

// Loads that are concatenated into one tile, as the pages of a cache are. TMA
// can put them side by side in one buffer, and then no thread has to touch
// them.

#ifndef TILE_ANALYSIS_GPU_CONCATENATION_H
#define TILE_ANALYSIS_GPU_CONCATENATION_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

struct Concatenation {
  Value tile;
  /// Loads of one view in one block, which have no other use.
  SmallVector<Operation *, 2> loads;
  /// The bits of an element's index that number its load. They are neighbours.
  Bits partBits = 0;

  /// The largest that `load` is a part of, as --tile-decompose leaves
  /// `tile.cat`: selects between repeated halves.
  static std::optional<Concatenation> of(Operation *load);

  /// The load that runs last.
  Operation *getLastLoad() const;
  /// From an element's index to its index when the parts are stacked.
  LinearMap getStackedIndex() const;
};

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_CONCATENATION_H

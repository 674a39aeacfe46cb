// Derives from two layouts how a tile moves between registers and shared
// memory: the instruction, its width, and its bank conflicts.

#ifndef TILE_ANALYSIS_GPU_SHAREDACCESS_H
#define TILE_ANALYSIS_GPU_SHAREDACCESS_H

#include "TileDialect/Dialect/TileGPU/Layout.h"

namespace mlir::tile_gpu {

struct SharedAccess {
  enum class Kind : uint8_t { Vector, Matrix, TransposedMatrix };

  Kind kind = Kind::Vector;
  /// The index bits of the registers that one instruction moves, in its order.
  LinearMap registers;
  /// From a lane to its part of the index whose address it supplies.
  LinearMap addressLanes;
  /// The index bits that vary among the addresses served in one pass.
  BitList passBits;
  /// The passes over the banks that one warp needs for the whole tile.
  int64_t passes = 0;

  /// The best way to move `layout` to or from `offsets`. Elements that differ
  /// in the index bits `apart` stay in different instructions. The register
  /// bits `leading` come first in an `ldmatrix`, as far as it has a choice.
  static SharedAccess choose(const Layout &layout, const LinearMap &offsets,
                             int64_t elementBytes, bool allowMatrix,
                             Bits apart = 0, ArrayRef<Bits> leading = {});
};

/// A shared layout that `source` can write and `target` read in few passes. Its
/// highest offset bits are those by which the tile is best cut into rounds.
LinearMap chooseExchangeLayout(const Layout &source, const Layout &target,
                               int64_t elementBytes, bool hasMatrixStore);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_SHAREDACCESS_H

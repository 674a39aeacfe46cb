// Which accesses to global memory need a barrier between them, if a token
// orders them.

#ifndef TILE_ANALYSIS_GPU_CONFLICTS_H
#define TILE_ANALYSIS_GPU_CONFLICTS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile_gpu {

/// A unit attribute on a kernel. It promises that weak accesses through two
/// parameters, or through one value of pointers in two iterations, meet only as
/// in an operation in place: in tiles of one type, at the same position.
constexpr StringLiteral kAliasesInPlaceAttr = "tile.aliases_in_place";

/// Sorts the accesses into classes that conflict alike. Tiles must have
/// layouts.
class Conflicts {
public:
  /// A bit for each class.
  using Classes = uint64_t;

  explicit Conflicts(tile::EntryOp kernel);

  /// None if `op` accesses nothing.
  Classes getClass(Operation *op) const { return ofOp.lookup(op).own; }
  /// Those that `op` must wait for.
  Classes getEarlier(Operation *op) const { return ofOp.lookup(op).earlier; }

private:
  struct Entry {
    Classes own = 0, earlier = 0;
  };
  DenseMap<Operation *, Entry> ofOp;
};

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_CONFLICTS_H

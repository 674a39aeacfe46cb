// Which parts of memory each op of a kernel may touch.

#ifndef TILE_TRANSFORMS_FOOTPRINTS_H
#define TILE_TRANSFORMS_FOOTPRINTS_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::tile {

/// Sets of areas. `written` is a subset of `touched`.
struct Footprint {
  BitVector touched;
  BitVector written;
};

/// Splits memory into areas that do not overlap: one for each `tile.noalias`
/// parameter, one for each alloca, one for printed output, and one for the
/// rest. An address of unknown origin may be in any area.
class Footprints {
public:
  explicit Footprints(EntryOp kernel);

  unsigned getAreaCount() const { return areaCount; }

  /// Whether `area` is that of a `tile.noalias` parameter.
  bool isOfParameter(unsigned area) const {
    return area >= kFirstOwnArea && area < firstAllocaArea;
  }

  /// What `op` and the ops in it touch. All but weak loads count as writes, and
  /// an op that synchronises writes everything. Accesses made after this
  /// analysis ran touch nothing.
  Footprint get(Operation *op) const;

private:
  static constexpr unsigned kCommonArea = 0;
  static constexpr unsigned kOutputArea = 1;
  static constexpr unsigned kFirstOwnArea = 2;

  unsigned firstAllocaArea = kFirstOwnArea;
  unsigned areaCount = kFirstOwnArea;
  DenseMap<Operation *, BitVector> areasOfOp;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_FOOTPRINTS_H

// Which part of a tile one iteration of a loop works on.

#ifndef TILE_TRANSFORMS_TILEPIECE_H
#define TILE_TRANSFORMS_TILEPIECE_H

#include "Transforms/TileBuilder.h"

#include <compare>
#include <vector>

namespace mlir::tile {

/// Each bit of an element's coordinates either varies inside the piece, or is
/// fixed to one bit of the loop's counter. A 4x8 tile in eight pieces of 2x2
/// has the axes {2, inside} and {1, 0, inside}, highest bit first.
///
/// A reshape then only regroups the bits, and a permutation reorders the axes.
struct TilePiece {
  static constexpr int kInside = -1;
  using Axis = std::vector<int>;
  std::vector<Axis> axes;

  /// The pieces of `pieceShape` of a tile of `shape`, in row-major order.
  static TilePiece inRowMajorOrder(ArrayRef<int64_t> shape,
                                   ArrayRef<int64_t> pieceShape);
  static Axis wholeAxis(int64_t side);

  SmallVector<int64_t> getShape() const;
  /// The shape of the tile that this is a piece of.
  SmallVector<int64_t> getTileShape() const;
  bool isWhole(int64_t axis) const;
  /// Whether the piece has no gaps, and so is a slice as `tile.extract` takes.
  bool isBox() const;
  /// The same elements as a box, in a tile whose axes are split at the gaps.
  TilePiece splitAtGaps() const;
  /// The same elements, in a tile that is reshaped to `shape`.
  TilePiece reshape(ArrayRef<int64_t> shape) const;
  /// The fixed bits of each axis as an i32: the slice indices of a box.
  SmallVector<Value> buildIndices(TileBuilder &builder, Value counter) const;

  auto operator<=>(const TilePiece &) const = default;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_TILEPIECE_H

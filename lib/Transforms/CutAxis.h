// An axis that runs through many of a kernel's tiles, and along which their ops
// can work on one piece alone.

#ifndef TILE_TRANSFORMS_CUTAXIS_H
#define TILE_TRANSFORMS_CUTAXIS_H

#include "Analysis/Channels.h"
#include "Transforms/TilePiece.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

/// Axes of an op's tiles that are one and the same. There is an entry for each
/// operand and then each result, which is kNoAxis if it has no such axis.
using SharedAxis = SmallVector<int64_t, 4>;
constexpr int64_t kNoAxis = -1;

class CutAxis {
public:
  /// With `allowsReductions`, those along the axis come to reduce one piece.
  CutAxis(EntryOp kernel, int64_t pieces, bool allowsReductions = false);

  /// Adds all that shares `axis` of one of the tiles of `op`. `place` counts
  /// its operands, and then its results.
  LogicalResult follow(Operation *op, size_t place, int64_t axis);
  /// Whether each piece of `store` overwrites just that piece of `load`.
  bool isInPlace(Operation *store, Operation *load) const;
  /// Makes each op on the axis work on the piece `number`.
  void narrow(Value number);

  /// Sets the obstacle.
  LogicalResult refuse(Operation *op, const Twine &reason);

  std::string obstacle;
  llvm::MapVector<Operation *, SharedAxis> ops;
  /// The loops and branches that carry tiles on the axis.
  SetVector<Operation *> controlFlow;

private:
  LogicalResult reach(Value tile, int64_t axis);
  LogicalResult reach(OpOperand &operand, int64_t axis);
  LogicalResult reach(const Channel &channel, int64_t axis);
  LogicalResult reach(Operation *op, size_t place, int64_t axis);
  TilePiece getPiece(Value tile, int64_t axis) const;

  int64_t pieces;
  bool allowsReductions;
  /// Where the search began.
  Operation *seed = nullptr;
  /// Tiles made of constants, indices and scalars. Several axes may share one,
  /// so each use gets a piece of its own.
  DenseSet<Value> patterns;
  llvm::MapVector<OpOperand *, int64_t> patternUses;
  /// The other tiles on the axis, which shrink in place.
  llvm::MapVector<Value, int64_t> tiles;
};

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_CUTAXIS_H

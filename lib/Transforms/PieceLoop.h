// Replaces the ops that consume oversized tiles with loops over pieces.

#ifndef TILE_TRANSFORMS_PIECELOOP_H
#define TILE_TRANSFORMS_PIECELOOP_H

#include "Transforms/TileBuilder.h"

#include <string>

namespace mlir::tile {

/// Whether `op` is an access of an oversized tile that must run exactly once,
/// or reduces such a tile to one that fits.
bool isOversizedConsumer(Operation *op, uint64_t maxElements);

/// The shape of the tile that a consumer works on.
ArrayRef<int64_t> getConsumedShape(Operation *consumer);

/// `first`, and the consumers after it that could share its loop: their tiles
/// are as large, and none of them depends on another.
SmallVector<Operation *> findCompanions(Operation *first, uint64_t maxElements);

struct CutOutcome {
  /// Empty if the cut failed.
  SmallVector<int64_t> pieceShape;
  std::string obstacle;
  /// For each kind of piece that was tried, the tile that had none.
  SmallVector<Value> blockers;
};

/// Builds one loop that does the work of `consumers`, in place of the last one.
/// They are companions, or an access and the store that alone takes its result.
/// On success the caller erases them, last first.
CutOutcome buildPieceLoop(ArrayRef<Operation *> consumers,
                          uint64_t maxElements);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_PIECELOOP_H

// Chooses how outputs are cut into tiles, and reductions into steps.

#ifndef TILE_CONVERSION_LINALGTOTILE_TILESIZES_H
#define TILE_CONVERSION_LINALGTOTILE_TILESIZES_H

#include "Conversion/LinalgToTile/Program.h"

namespace mlir::tile::from_linalg {

/// For outputs of one shape, which are computed together.
struct OutputTiling {
  /// For each axis of the outputs.
  SmallVector<int64_t> sizes;
  /// Whether some reduction has one value for all tiles along the axis.
  SmallVector<bool> sharesReduction;
  /// The last reduction that has all the outputs' axes, or else the last op.
  /// Null if the outputs are plain copies.
  linalg::GenericOp mainOp;
  /// For each of its loops.
  SmallVector<int64_t> mainSizes;
};

/// `requested` is for the loops of the main op, with 0 for no wish.
FailureOr<OutputTiling> tileOutputs(ArrayRef<Output> outputs,
                                    ArrayRef<int64_t> requested);

/// Replaces each 0 in `sizes`, which has an entry for each loop of `op`.
void completeSizes(linalg::GenericOp op, MutableArrayRef<int64_t> sizes);

} // namespace mlir::tile::from_linalg

#endif // TILE_CONVERSION_LINALGTOTILE_TILESIZES_H

// Whether several blocks can share a tile block, each with a piece of its
// longest tiles.

#ifndef TILE_TRANSFORMS_LONGAXIS_H
#define TILE_TRANSFORMS_LONGAXIS_H

#include "Transforms/CutAxis.h"

namespace mlir::tile {

/// In elements.
int64_t getLargestTile(EntryOp kernel);

/// Follows the longest axis of the kernel's largest tiles. Every block will run
/// all ops that are not on it, but for the writes. This fails if that would
/// show, or if a token orders the accesses of two blocks.
LogicalResult followLongAxis(EntryOp kernel, CutAxis &axis);

/// The same for the rows of all its MMAs.
LogicalResult followRows(EntryOp kernel, CutAxis &axis);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_LONGAXIS_H

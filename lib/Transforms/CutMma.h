// Runs an MMA, and all that shares one of its axes, in pieces along that axis.

#ifndef TILE_TRANSFORMS_CUTMMA_H
#define TILE_TRANSFORMS_CUTMMA_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

enum class MmaAxis : uint8_t { Rows, Columns };

int64_t getSide(Operation *mma, MmaAxis axis);

/// The last of the MMAs with the largest result; null if there is none.
Operation *findMainMma(EntryOp kernel);

/// Follows `axis` through the ops before and after `mma`, to the loads and
/// stores, and wraps them all in a loop over `pieces` parts of it. So attention
/// with 256 queries runs twice with 128. If it cannot, it changes nothing and
/// says why.
std::optional<std::string> cutMma(Operation *mma, MmaAxis axis, int64_t pieces);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_CUTMMA_H

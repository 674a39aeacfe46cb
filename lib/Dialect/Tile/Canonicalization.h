#ifndef TILE_DIALECT_TILE_CANONICALIZATION_H
#define TILE_DIALECT_TILE_CANONICALIZATION_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tile {

Rounding getRounding(arith::TruncFOp op);

/// Upstream folds an `arith.truncf` to 8 bits without saturating, and no
/// pattern can come before a fold. So this makes each a `tile.ftof` first.
void pinSaturatingCasts(Operation *root);

} // namespace mlir::tile

#endif // TILE_DIALECT_TILE_CANONICALIZATION_H

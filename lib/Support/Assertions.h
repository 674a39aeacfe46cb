// The hint that makes an assertion cheap on a GPU.

#ifndef TILE_SUPPORT_ASSERTIONS_H
#define TILE_SUPPORT_ASSERTIONS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

/// An assertion with this attribute only ends the launch. A message takes a
/// call, and ptxas serialises every wgmma of a kernel that has one.
constexpr StringLiteral kSilentAttr = "tile.silent";

inline bool isSilentAssertion(Operation *op) {
  return isa<AssertOp>(op) && op->hasAttr(kSilentAttr);
}

} // namespace mlir::tile

#endif // TILE_SUPPORT_ASSERTIONS_H

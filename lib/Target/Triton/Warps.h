// What becomes of a kernel's `num_warps`.

#ifndef TILE_TARGET_TRITON_WARPS_H
#define TILE_TARGET_TRITON_WARPS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile::triton {

/// Hints at `asked` warps, or at fewer if each thread would move only a few
/// bytes. Such warps keep further blocks, and their loads, off the SM.
void hintWarps(EntryOp kernel, int64_t asked);

} // namespace mlir::tile::triton

#endif // TILE_TARGET_TRITON_WARPS_H

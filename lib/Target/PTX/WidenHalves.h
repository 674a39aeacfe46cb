// Widens the halves of a word of bf16 with one instruction each.

#ifndef TILE_TARGET_PTX_WIDENHALVES_H
#define TILE_TARGET_PTX_WIDENHALVES_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// NVPTX would shift the high half down, and then up again. This runs after the
/// optimiser, which can narrow arithmetic only while it sees the conversions.
void widenHalves(llvm::Function &function);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_WIDENHALVES_H

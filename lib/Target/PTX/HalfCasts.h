// Picks the fast instructions for casts between f32 and bf16.

#ifndef TILE_TARGET_PTX_HALFCASTS_H
#define TILE_TARGET_PTX_HALFCASTS_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// This runs after the optimiser, which can narrow arithmetic only while it
/// sees the casts.
void lowerHalfCasts(llvm::Function &function);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_HALFCASTS_H

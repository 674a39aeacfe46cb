// Pads an MMA that is too thin for the tensor cores.

#ifndef TILE_TRANSFORMS_GPU_PADMMAS_H
#define TILE_TRANSFORMS_GPU_PADMMAS_H

#include "Transforms/CutMma.h"

namespace mlir::tile_gpu {

/// Repeats the rows or columns of `mma` until it has `side` of them, and leaves
/// a `tile.extract` of the first.
void padMma(Operation *mma, tile::MmaAxis axis, int64_t side);

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_PADMMAS_H

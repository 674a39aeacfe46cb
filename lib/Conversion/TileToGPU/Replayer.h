// Builds a role from the ops of the computing one.

#ifndef TILE_CONVERSION_TILETOGPU_REPLAYER_H
#define TILE_CONVERSION_TILETOGPU_REPLAYER_H

#include "Analysis/GPU/Replay.h"
#include "Transforms/TileBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile_gpu {

/// Copies to `b` what `replay` holds of `original`. After each op of the blocks
/// that it passes through, `addOwn` may add the role's own work.
void replayInto(tile::TileBuilder &b, Block &original, const Replay &replay,
                IRMapping &mapping, function_ref<void(Operation *)> addOwn);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILETOGPU_REPLAYER_H

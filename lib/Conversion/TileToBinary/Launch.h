// Fits a `gpu.launch_func` to a tile kernel. Upstream's verifier compares a
// launch only with a `gpu.func`, and its lowering passes a memref as a
// descriptor that no tile kernel takes.

#ifndef TILE_CONVERSION_TILETOBINARY_LAUNCH_H
#define TILE_CONVERSION_TILETOBINARY_LAUNCH_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Reports a launch that cannot be right.
LogicalResult verifyLaunch(gpu::LaunchFuncOp launch, EntryOp kernel);

/// Gives a verified launch one operand for each parameter, and asserts that
/// each dynamic size and stride fits its own.
void lowerLaunch(gpu::LaunchFuncOp launch, EntryOp kernel);

} // namespace mlir::tile

#endif // TILE_CONVERSION_TILETOBINARY_LAUNCH_H

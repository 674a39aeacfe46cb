// What a kernel may hold. Each check gives an error at the first op that fails.

#ifndef TILE_ANALYSIS_KERNELCHECKS_H
#define TILE_ANALYSIS_KERNELCHECKS_H

#include "TileDialect/Dialect/Tile/TileOps.h"

namespace mlir::tile {

/// Stops at the first op, in source order, that `check` refuses.
LogicalResult checkEach(EntryOp kernel,
                        function_ref<LogicalResult(Operation *)> check);

/// Checks that `op` is a tile op, element-wise arithmetic, a dense constant, or
/// part of an `scf.for`, `scf.if` or `scf.while`.
LogicalResult verifyKnownOp(Operation *op);

/// Checks that the types under `kernel` are tiles, scalars, tokens or views.
LogicalResult verifyKernelTypes(EntryOp kernel);

/// Checks for the uses of known ops that nothing can lower.
LogicalResult verifyLowerable(EntryOp kernel);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_KERNELCHECKS_H

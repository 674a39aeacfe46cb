// Room for analyses, ours and LLVM's, that recurse along a chain of values.

#ifndef TILE_SUPPORT_LARGESTACK_H
#define TILE_SUPPORT_LARGESTACK_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace mlir::tile {

/// Runs `body` in this thread, on a stack with 2 KiB for each op that input
/// may have. Only the part that is used takes memory.
LogicalResult runOnLargeStack(function_ref<LogicalResult()> body);

} // namespace mlir::tile

#endif // TILE_SUPPORT_LARGESTACK_H

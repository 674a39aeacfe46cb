// Marks on the globals that the compiler adds for its own use. They tell the
// simulator that a lock orders the memory of pools, and none of the program's.

#ifndef TILE_SUPPORT_POOLS_H
#define TILE_SUPPORT_POOLS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// On memory that passes from one block to the next.
constexpr llvm::StringLiteral kPoolAttr = "tile_gpu.pool";
/// On flags that blocks take and give back.
constexpr llvm::StringLiteral kLockAttr = "tile_gpu.lock";

} // namespace mlir::tile

#endif // TILE_SUPPORT_POOLS_H

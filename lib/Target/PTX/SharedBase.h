// Has a kernel read the address of its shared memory only once.

#ifndef TILE_TARGET_PTX_SHAREDBASE_H
#define TILE_TARGET_PTX_SHAREDBASE_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// If a copy or an arrival that only some lanes run names the symbol, ptxas
/// takes the address to differ between lanes everywhere. Each descriptor of a
/// wgmma then passes through ordinary registers, at four more instructions.
/// This runs after the optimiser, which needs the symbol's alignment.
void readSharedBaseOnce(llvm::Function &function);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_SHAREDBASE_H

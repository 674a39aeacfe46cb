// Turns the branches around masked stores into predicates.

#ifndef TILE_TARGET_PTX_PREDICATESTORES_H
#define TILE_TARGET_PTX_PREDICATESTORES_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// NVPTX has no predicated store. Across a branch, ptxas cannot finish some
/// elements of a tile before it starts on others, and so needs twice the
/// registers. This takes the weak stores of whole words to global memory, and
/// leaves their branches empty.
void predicateStores(llvm::Function &function);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_PREDICATESTORES_H

// Spells out in PTX the accesses to global memory that NVPTX cannot write.

#ifndef TILE_TARGET_PTX_INLINEACCESSES_H
#define TILE_TARGET_PTX_INLINEACCESSES_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// Takes only weak accesses of whole words.
/// - A masked store gets a predicate, and leaves its branch empty. Across a
///   branch, ptxas cannot finish some elements of a tile before it starts on
///   others, and so needs twice the registers.
/// - A nontemporal access gets `.cs`, and its lines leave the caches first.
void inlineAccesses(llvm::Function &function);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_INLINEACCESSES_H

// Lets the product of two 32-bit integers in 64 bits take one instruction.

#ifndef TILE_TARGET_PTX_WIDEPRODUCTS_H
#define TILE_TARGET_PTX_WIDEPRODUCTS_H

#include "llvm/IR/Function.h"

namespace mlir::tile {

/// LLVM selects `mul.wide` only if both factors are extended in the product's
/// block, and in the same way. But a stride's extension leaves its loop, and
/// one that is known not to be negative becomes unsigned. This undoes both.
/// The same instruction also gives the low half, where a hash wants that too.
void exposeWideProducts(llvm::Function &function);

} // namespace mlir::tile

#endif // TILE_TARGET_PTX_WIDEPRODUCTS_H

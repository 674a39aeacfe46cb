// Computes f16 and bf16 values two at a time, where they end up in one word.
// Only the use says which two those are, so this works back from there.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_PACKEDHALVES_H
#define TILE_CONVERSION_SCALARSTOLLVM_PACKEDHALVES_H

#include "Conversion/ScalarsToLLVM/Emitter.h"

namespace mlir::tile::scalars {

/// Packs sums, differences and products, and the decoding of 4- and 8-bit
/// codes. No result changes by a bit.
void packHalves(Emitter &e, LLVM::LLVMFuncOp function);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_PACKEDHALVES_H

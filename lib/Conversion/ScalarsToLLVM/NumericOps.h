// The scalar ops that upstream's patterns lower wrongly for a GPU, or not at
// all: whatever computes on floats, and integer powers.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_NUMERICOPS_H
#define TILE_CONVERSION_SCALARSTOLLVM_NUMERICOPS_H

#include "Conversion/ScalarsToLLVM/Emitter.h"

namespace mlir::tile::scalars {

/// Replaces those ops in `function`, which holds no nested regions, and gives
/// every fp8, fp4 and tf32 value its integer type.
LogicalResult lowerNumericOps(Emitter &e, LLVM::LLVMFuncOp function);

} // namespace mlir::tile::scalars

#endif // TILE_CONVERSION_SCALARSTOLLVM_NUMERICOPS_H

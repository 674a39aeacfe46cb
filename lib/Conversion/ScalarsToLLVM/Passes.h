// Lowers what one thread computes to the llvm dialect.

#ifndef TILE_CONVERSION_SCALARSTOLLVM_PASSES_H
#define TILE_CONVERSION_SCALARSTOLLVM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Conversion/ScalarsToLLVM/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_CONVERSION_SCALARSTOLLVM_PASSES_H

// Lowers what one thread computes to the llvm dialect.

#ifndef TILEDIALECT_CONVERSION_SCALARSTOLLVM_PASSES_H
#define TILEDIALECT_CONVERSION_SCALARSTOLLVM_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/ScalarsToLLVM/Passes.h.inc"

} // namespace mlir::tile

#endif // TILEDIALECT_CONVERSION_SCALARSTOLLVM_PASSES_H

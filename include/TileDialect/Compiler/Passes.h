// Passes that only serve the pipelines.

#ifndef TILEDIALECT_COMPILER_PASSES_H
#define TILEDIALECT_COMPILER_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Compiler/Passes.h.inc"

} // namespace mlir::tile

#endif // TILEDIALECT_COMPILER_PASSES_H

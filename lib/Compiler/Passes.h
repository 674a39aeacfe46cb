// Passes that only serve the pipelines.

#ifndef TILE_COMPILER_PASSES_H
#define TILE_COMPILER_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Compiler/Passes.h.inc"

} // namespace mlir::tile

#endif // TILE_COMPILER_PASSES_H

// Lets tile kernels join the `gpu` dialect's flow.

#ifndef TILEDIALECT_CONVERSION_TILETOBINARY_PASSES_H
#define TILEDIALECT_CONVERSION_TILETOBINARY_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/TileToBinary/Passes.h.inc"

} // namespace mlir::tile

#endif // TILEDIALECT_CONVERSION_TILETOBINARY_PASSES_H

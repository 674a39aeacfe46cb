// The way in from functions of linalg ops.

#ifndef TILEDIALECT_CONVERSION_LINALGTOTILE_PASSES_H
#define TILEDIALECT_CONVERSION_LINALGTOTILE_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/LinalgToTile/Passes.h.inc"

/// Adds linalg, and the dialects that front ends leave beside it.
void registerLinalgInput(DialectRegistry &registry);

/// Runs `--convert-linalg-to-tile` with its default tile sizes and alignment.
LogicalResult convertLinalgToTile(ModuleOp module, bool checksArguments);

} // namespace mlir::tile

#endif // TILEDIALECT_CONVERSION_LINALGTOTILE_PASSES_H

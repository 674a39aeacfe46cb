#ifndef TILE_TRANSFORMS_PASSES_TD
#define TILE_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

include "TileDialect/Transforms/LoopPasses.td"
include "TileDialect/Transforms/RewritePasses.td"

#endif // TILE_TRANSFORMS_PASSES_TD

// The lowering of rings and roles to mbarriers and named barriers.

#ifndef TILEDIALECT_CONVERSION_PROTOCOL_PASSES_H
#define TILEDIALECT_CONVERSION_PROTOCOL_PASSES_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/Protocol/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_CONVERSION_PROTOCOL_PASSES_H

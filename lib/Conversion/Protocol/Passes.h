// The lowering of rings and roles to mbarriers and named barriers.

#ifndef TILE_CONVERSION_PROTOCOL_PASSES_H
#define TILE_CONVERSION_PROTOCOL_PASSES_H

#include "TileDialect/Dialect/Tile/TileOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Conversion/Protocol/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_PROTOCOL_PASSES_H

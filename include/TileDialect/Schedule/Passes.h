// The pass that chooses a schedule, and the one that plans each op by it.

#ifndef TILEDIALECT_SCHEDULE_PASSES_H
#define TILEDIALECT_SCHEDULE_PASSES_H

#include "TileDialect/Transforms/GPU/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Schedule/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_SCHEDULE_PASSES_H

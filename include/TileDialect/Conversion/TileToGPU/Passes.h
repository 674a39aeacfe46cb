// Passes that carry out a kernel's plan, from `tile` to `tile_gpu`.

#ifndef TILEDIALECT_CONVERSION_TILETOGPU_PASSES_H
#define TILEDIALECT_CONVERSION_TILETOGPU_PASSES_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/TileToGPU/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_CONVERSION_TILETOGPU_PASSES_H

// Passes that plan a kernel for a GPU and refine `tile_gpu`. Like that
// dialect, they may change in any release.

#ifndef TILEDIALECT_TRANSFORMS_GPU_PASSES_H
#define TILEDIALECT_TRANSFORMS_GPU_PASSES_H

#include "TileDialect/Dialect/TileGPU/Schedule.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Transforms/GPU/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_TRANSFORMS_GPU_PASSES_H

// Passes that plan a kernel for a GPU and refine `tile_gpu`.

#ifndef TILE_TRANSFORMS_GPU_PASSES_H
#define TILE_TRANSFORMS_GPU_PASSES_H

#include "Dialect/TileGPU/Schedule.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "Transforms/GPU/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_PASSES_H

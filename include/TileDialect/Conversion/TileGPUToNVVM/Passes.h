// The conversion from `tile_gpu` to the code of one thread.

#ifndef TILEDIALECT_CONVERSION_TILEGPUTONVVM_PASSES_H
#define TILEDIALECT_CONVERSION_TILEGPUTONVVM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tile_gpu {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "TileDialect/Conversion/TileGPUToNVVM/Passes.h.inc"

} // namespace mlir::tile_gpu

#endif // TILEDIALECT_CONVERSION_TILEGPUTONVVM_PASSES_H

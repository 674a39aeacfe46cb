#ifndef TILE_ANALYSIS_GPU_SHAPEOPS_H
#define TILE_ANALYSIS_GPU_SHAPEOPS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// Takes `tile` back through shape ops, and `indexMap` with it.
inline Value skipShapeOps(Value tile, LinearMap &indexMap) {
  while (Operation *op = tile.getDefiningOp()) {
    std::optional<LinearMap> toSource = getSourceIndexMap(op);
    if (!toSource)
      break;
    indexMap = indexMap.then(*toSource);
    tile = op->getOperand(0);
  }
  return tile;
}

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_SHAPEOPS_H

// Which tile block a block runs after --tile-gpu-map-grid.

#ifndef TILE_TRANSFORMS_GPU_MAPGRID_H
#define TILE_TRANSFORMS_GPU_MAPGRID_H

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <array>

namespace mlir::tile_gpu {

/// On a kernel: the order of its tile blocks, which is "rows", "bands" or
/// "back_and_forth".
constexpr StringLiteral kGridMappedAttr = "tile_gpu.grid_mapped";

/// Three values of i32, as are `block` and `counts` below.
using Coordinates = std::array<Value, 3>;

/// For a kernel that is not persistent, and so runs in bands.
Coordinates findTileBlock(ImplicitLocOpBuilder &b, ValueRange block,
                          ValueRange counts);
/// For an iteration of a persistent kernel's loop.
Coordinates findTileBlock(ImplicitLocOpBuilder &b, scf::ForOp loop,
                          ValueRange counts, StringRef order);

} // namespace mlir::tile_gpu

#endif // TILE_TRANSFORMS_GPU_MAPGRID_H

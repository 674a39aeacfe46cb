// Moves a tile to another layout within each warp.

#ifndef TILE_CONVERSION_TILEGPUTONVVM_SHUFFLES_H
#define TILE_CONVERSION_TILEGPUTONVVM_SHUFFLES_H

#include "Analysis/GPU/LayoutShuffle.h"
#include "Conversion/TileGPUToNVVM/KernelEmitter.h"

namespace mlir::tile_gpu {

Registers shuffleTile(KernelEmitter &b, const LayoutShuffle &plan,
                      const Registers &tile, const Layout &from,
                      const Layout &to);

} // namespace mlir::tile_gpu

#endif // TILE_CONVERSION_TILEGPUTONVVM_SHUFFLES_H

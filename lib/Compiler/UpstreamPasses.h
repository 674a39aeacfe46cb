#ifndef TILE_COMPILER_UPSTREAMPASSES_H
#define TILE_COMPILER_UPSTREAMPASSES_H

namespace mlir::tile {

/// In place of `mlir::registerTransformsPasses`: the same names, for passes
/// that keep the meaning of a tile program.
void registerUpstreamPasses();

} // namespace mlir::tile

#endif // TILE_COMPILER_UPSTREAMPASSES_H

// Where element-wise ops mix tiles of two layouts, as an epilogue does with a
// sum and what it loads, each op would take the weightier one. Many values may
// then be converted on their way in and out, where one or two would do.

#ifndef TILE_ANALYSIS_GPU_MIXEDLAYOUTS_H
#define TILE_ANALYSIS_GPU_MIXEDLAYOUTS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// Takes the layout that each tile would have, or null if any will do. Gives
/// the ops that should all work in one layout instead, since far fewer bytes
/// are then converted.
DenseMap<Operation *, Layout>
unifyMixedLayouts(tile::EntryOp kernel,
                  function_ref<const Layout *(Value)> findLayout);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_MIXEDLAYOUTS_H

// Which register layouts suit an op.

#ifndef TILE_ANALYSIS_GPU_LAYOUTNEEDS_H
#define TILE_ANALYSIS_GPU_LAYOUTNEEDS_H

#include "Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// For a tile of which nothing is known.
Layout getDefaultLayout(Type tile, int64_t numWarps);

/// The layout in which a pointer access, with its AccessAttr, is cheapest.
Layout getCoalescedLayout(Operation *access);

/// How many elements one instruction of `access` moves in `layout`.
int64_t getAccessWidth(Operation *access, const Layout &layout);

/// Whether making `access` in `layout` costs less than making it in the
/// coalesced one and converting.
bool suitsAccess(Operation *access, const Layout &layout);

/// A layout close to `layout` in which a reduce or scan needs little shared
/// memory and, if order matters, meets the bits that warps hold last.
Layout adaptToReduction(Operation *reduction, Layout layout);

/// An error that names the missing pass, unless each tile of a kernel with a
/// plan has a layout over the warps of its role, which suits its MMA if
/// it has one.
LogicalResult requireLayouts(tile::EntryOp kernel);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_LAYOUTNEEDS_H

// Which register layouts suit an op.

#ifndef TILE_ANALYSIS_GPU_LAYOUTNEEDS_H
#define TILE_ANALYSIS_GPU_LAYOUTNEEDS_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// On a comparison or a division: the index bits that its result is the same
/// across. A thread then computes one element for all of them.
constexpr StringLiteral kRepeatsAttr = "tile_gpu.repeats";

/// On a load whose neighbouring elements are not neighbours in memory. Any
/// layout suits it. It counts how many of them in a row are the same element.
constexpr StringLiteral kScatteredAttr = "tile_gpu.scattered";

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

/// The accumulator of a `wgmma` or `mma.sync`. If the left operand is made of
/// bytes that lie in shared memory column by column, each lane takes rows 2i
/// and 2i + 1, not i and i + 8, as those are what `ldmatrix.trans` gives it.
Layout getAccumulatorLayout(Operation *mma, fragments::WarpSplit split);

/// The only layout in which a `tmem_load` or `tmem_store` works.
Layout getTensorMemoryLayout(Operation *access);

/// If `value` is read from one buffer and goes transposed to `buffer`, the
/// layout in which `ldmatrix.trans` reads the one and `stmatrix` writes the
/// other.
std::optional<Layout> getTransposingLayout(Value value, BufferType buffer,
                                           int64_t numWarps);

/// An error that names the missing pass, unless each tile of a kernel with a
/// plan has a layout over the warps of its role, which suits its MMA if
/// it has one.
LogicalResult requireLayouts(tile::EntryOp kernel);

/// The cache lines that a warp's instructions touch, each counted anew.
int64_t countLines(Operation *access, const Layout &layout);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_LAYOUTNEEDS_H

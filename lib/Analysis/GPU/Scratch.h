// The shared memory that an op needs for itself. Such an op writes its scratch,
// waits at a barrier, and reads it.

#ifndef TILE_ANALYSIS_GPU_SCRATCH_H
#define TILE_ANALYSIS_GPU_SCRATCH_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"

namespace mlir::tile_gpu {

/// The bytes of scratch for `op`, or 0. An op that can work in rounds takes no
/// more than `limit`.
int64_t getScratchBytes(Operation *op, int64_t limit);

/// The scratch of a TMA store: up to `limit`, but at least one box.
int64_t getBulkStoreBytes(Type tile, int64_t innerAxis, int64_t limit);

/// The bytes that one input of a reduce or scan exchanges between warps.
int64_t getPartialBytes(Type input, const Layout &layout, int64_t axis);

/// Whether one thread must make `op`'s access for all that hold a copy of the
/// pointer, and then hand them the result.
bool sharesResult(Operation *op);

/// Whether the combiner of a reduce or scan may take its operands in any order.
bool isCommutative(Region &combiner);

/// Whether a reduction or scan may combine its elements in any order.
bool takesAnyOrder(Operation *op);

/// An all-gather takes these in turn, so that a block may send its next tiles
/// while another still reads the last.
constexpr int64_t kGatherSlots = 2;

/// The size of one slot.
int64_t getGatheredBytes(AllGatherOp gather);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_SCRATCH_H

// What keeps the order of tokens once some stores and sums go by TMA, which
// ends them long after they start.
//
// Two of them to different tiles of one view need nothing, and nor does one
// after the load of a ring. One that follows or precedes any other weak access
// or sum needs a barrier that also waits for TMA, with a proxy fence if threads
// wrote. For any other order, the plan leaves the store to threads.

#ifndef TILE_ANALYSIS_GPU_STOREORDER_H
#define TILE_ANALYSIS_GPU_STOREORDER_H

#include "TileDialect/Dialect/TileGPU/TileGPU.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile_gpu {

/// The least scratch for a sum, unless its tile is smaller. Sums are made in
/// every step of a loop, where each further round would wait for TMA.
constexpr int64_t kSumScratchBytes = 32768;

/// Whether `op` is an atomic sum of the kind that TMA makes: relaxed, within
/// the device, and of f16, bf16 or f32.
bool isBulkSum(Operation *op);

/// Whether the plan gives the store or sum `op` to TMA.
bool goesByTma(Operation *op);

/// The ops other than joins and the loads of rings that tokens order directly
/// before or after `access`.
SetVector<Operation *> findPredecessors(Operation *access);
SetVector<Operation *> findSuccessors(Operation *access);

/// Whether tokens order `store` after a load of a ring, however indirectly.
bool followsRingLoad(Operation *store);

/// The ops that need a `tma_store_wait` before them, and whether each needs its
/// proxy fence. Stores that are known to touch different tiles need none.
llvm::MapVector<Operation *, bool> findStoreWaits(tile::EntryOp kernel);

/// A token may order such an op after a streamed load, and only its place after
/// the wait for that load still says so.
bool isOrderedWrite(Operation *op);

} // namespace mlir::tile_gpu

#endif // TILE_ANALYSIS_GPU_STOREORDER_H

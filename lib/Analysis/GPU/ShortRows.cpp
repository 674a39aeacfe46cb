#include "Analysis/GPU/ShortRows.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/TileGPU.h"

using namespace mlir;
using namespace mlir::tile_gpu;

int64_t tile_gpu::limitWarpsForShortRow(tile::EntryOp kernel, int64_t warps) {
  // A sort has many more reductions, and is bound by them.
  constexpr int64_t kMaxElements = 1024, kMaxReductions = 6;
  int64_t largest = 1, row = 0, reductions = 0;
  const bool doesMore = tile::containsOp(kernel, [&](Operation *op) {
    for (Type type : op->getResultTypes())
      largest = std::max(largest, getNumElements(type));
    if (isa<tile::ReduceOp>(op)) {
      ++reductions;
      if (getNumElements(op->getResult(0).getType()) == 1)
        row = std::max(row, getNumElements(op->getOperand(0).getType()));
    }
    return isa<LoopLikeOpInterface, tile::MmaOpInterface, tile::ScanOp>(op) ||
           tile::getMemoryOrder(op).value_or(tile::MemoryOrder::Weak) !=
               tile::MemoryOrder::Weak;
  });
  const bool isShortRow = !doesMore && row == largest && row <= kMaxElements &&
                          reductions <= kMaxReductions;
  return isShortRow ? std::min<int64_t>(warps, 2) : warps;
}

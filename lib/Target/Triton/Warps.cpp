#include "Target/Triton/Warps.h"
#include "Analysis/GPU/ShortRows.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Support/Target.h"
#include "Transforms/LongAxis.h"

using namespace mlir;
using namespace mlir::tile;

/// So many give each thread one wide access, and 8 elements of the largest
/// tile.
static int64_t countBusyWarps(EntryOp kernel) {
  constexpr int64_t kWarpBits = 128 * kWarpSize;
  int64_t loaded = 0, stored = 0;
  kernel.walk([&](PointerAccessOpInterface access) {
    Type tile = getPointeeTile(access.getPtr().getType());
    (isLoad(access) ? loaded : stored) +=
        getElementCount(tile) * getStorageBits(getElementTypeOrSelf(tile));
  });
  return std::max({loaded / kWarpBits, stored / kWarpBits,
                   getLargestTile(kernel) / (8 * kWarpSize), kWarpsPerGroup});
}

void triton::hintWarps(EntryOp kernel, int64_t asked) {
  const int64_t most = tile_gpu::limitWarpsForShortRow(
      kernel,
      static_cast<int64_t>(llvm::bit_floor<uint64_t>(countBusyWarps(kernel))));
  Builder b(kernel);
  kernel.setOptimizationHintsAttr(b.getDictionaryAttr(b.getNamedAttr(
      stringifyHint(Hint::Warps), b.getI64IntegerAttr(std::min(asked, most)))));
}

#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Products.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_TAKETURNSPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// Beside wider products, a turn that held the reduction would leave the tensor
/// cores idle.
static constexpr int64_t kMaxColumns = 64;

/// Whether a group can run `op` while the other waits for its turn. A buffer
/// that it waits for needs only what both gave back in earlier iterations.
static bool runsAlone(Operation *op) {
  if (getPlan<AllocationAttr>(op) ||
      isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    return false;
  return isMemoryEffectFree(op) ||
         isa<WgmmaOp, WgmmaWaitOp, RingWaitOp, RingReleaseOp, LoadSharedOp>(op);
}

/// A turn lasts from the first product to the last, or to the reduction that
/// covers a narrow one. The rest of the iteration then runs beside the other
/// group's turn.
static void markTurn(scf::ForOp loop) {
  auto products = loop.getOps<WgmmaOp>();
  if (products.empty() || getNumWarps(loop) != 2 * tile::kWarpsPerGroup)
    return;
  WgmmaOp first = *products.begin();
  WgmmaOp last = first;
  for (Operation *op = first; runsAlone(op) && op->getNextNode();
       op = op->getNextNode()) {
    if (auto product = dyn_cast<WgmmaOp>(op))
      last = product;
    if (!isa<tile::ReduceOp>(op) || !isa<WgmmaWaitOp>(op->getNextNode()))
      continue;
    if (last == first)
      return;
    UnitAttr mark = UnitAttr::get(loop.getContext());
    first->setDiscardableAttr(kTakesTurnAttr, mark);
    bool isNarrow = last.getType().getShape().back() <= kMaxColumns;
    (isNarrow ? op->getNextNode() : last)
        ->setDiscardableAttr(kEndsTurnAttr, mark);
    tile::remarkPassed(last, "tile-gpu-take-turns", "turns",
                       "two groups of warps take turns to start products");
    return;
  }
}

namespace {
struct TakeTurns final : tile_gpu::impl::TakeTurnsPassBase<TakeTurns> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)) || failed(requireSchedule(kernel)))
      return signalPassFailure();
    if (!kernel->hasAttr(kSynchronizedAttr)) {
      emitError(kernel.getLoc()) << "kernel '" << kernel.getName()
                                 << "' needs --tile-gpu-insert-barriers first";
      return signalPassFailure();
    }
    kernel.walk(markTurn);
  }
};
} // namespace

#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PINGPONGPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

/// Beside wider MMAs, a turn that held the reduction would leave the tensor
/// cores idle.
static constexpr int64_t kMaxColumns = 64;

/// Whether a group can run `op` while the other waits for its turn. A buffer
/// that it waits for needs only what both gave back in earlier iterations.
static bool runsAlone(Operation *op) {
  if (getPlan<AllocationAttr>(op) ||
      isa<scf::ForOp, scf::WhileOp, scf::IfOp>(op))
    return false;
  return onlyComputes(op) ||
         isa<WgmmaOp, WgmmaWaitOp, RingWaitOp, RingReleaseOp, LoadSharedOp>(op);
}

/// A turn lasts from the first MMA to the last, or to the reduction that
/// covers a narrow one. The rest of the iteration then runs beside the other
/// group's turn.
static void addTurn(scf::ForOp loop) {
  auto mmas = loop.getOps<WgmmaOp>();
  if (mmas.empty() || getNumWarps(loop) != 2 * tile::kWarpsPerGroup)
    return;
  WgmmaOp first = *mmas.begin();
  WgmmaOp last = first;
  for (Operation *op = first; runsAlone(op) && op->getNextNode();
       op = op->getNextNode()) {
    if (auto mma = dyn_cast<WgmmaOp>(op))
      last = mma;
    if (!isa<tile::ReduceOp>(op) || !isa<WgmmaWaitOp>(op->getNextNode()))
      continue;
    if (last == first)
      return;
    OpBuilder builder(first);
    PingPongWaitOp::create(builder, first.getLoc());
    bool isNarrow = last.getType().getShape().back() <= kMaxColumns;
    builder.setInsertionPointAfter(isNarrow ? op->getNextNode() : last);
    PingPongSignalOp::create(builder, last.getLoc());
    tile::remarkPassed(last, "tile-gpu-ping-pong", "ping-pong",
                       "two warp groups ping-pong");
    return;
  }
}

namespace {
struct PingPong final : tile_gpu::impl::PingPongPassBase<PingPong> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)) ||
        failed(requireResources(kernel)) ||
        failed(
            requireMark(kernel, kSynchronizedAttr, "tile-gpu-insert-barriers")))
      return signalPassFailure();
    auto schedule = getPlan<ScheduleAttr>(kernel);
    if ((!schedule || schedule.getPingPong()) &&
        !kernel->hasAttr(kProtocolLoweredAttr) &&
        !tile::holds<PingPongWaitOp>(kernel))
      kernel.walk(addTurn);
  }
};
} // namespace

#include "Analysis/GPU/LayoutShuffle.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PINGPONGPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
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

/// Whether the groups would drift as they like through `loop`, and each has
/// work on the result of an MMA that the other's MMAs could hide.
static bool alternatesUnits(scf::ForOp loop) {
  // With one MMA they stay out of step anyway, and ping-pong only costs time.
  if (llvm::hasSingleElement(loop.getOps<WgmmaOp>()) ||
      llvm::all_of(loop.getOps<WgmmaWaitOp>(), [](WgmmaWaitOp wait) {
        return llvm::all_of(wait->getUsers(),
                            llvm::IsaPred<scf::YieldOp, WgmmaOp>);
      }))
    return false;
  // A longer chain of MMAs that each end before the next leaves gaps all along
  // the iteration, which the other group fills best when it is free to.
  auto waits = loop.getOps<WgmmaWaitOp>();
  if (llvm::range_size(waits) > 2 &&
      llvm::range_size(waits) == llvm::range_size(loop.getOps<WgmmaOp>()) &&
      llvm::all_of(waits, [](WgmmaWaitOp wait) {
        return isa<WgmmaOp>(wait->getPrevNode());
      }))
    return false;
  bool meets = tile::containsOp(loop, [&](Operation *op) {
    return isa<BarrierOp, TmaStoreWaitOp>(op) ||
           (getPlan<AllocationAttr>(op) && !isa<TmaStoreOp>(op)) ||
           (op != loop && isa<LoopLikeOpInterface>(op));
  });
  if (meets)
    tile::remarkMissed(
        loop, "tile-gpu-ping-pong", "ping-pong",
        "the warp groups do not ping-pong: the loop has a barrier or an inner "
        "loop");
  return !meets;
}

/// A turn lasts from the first MMA to the last that starts with it, or to the
/// reduction that covers a narrow one. The rest of the iteration then runs
/// beside the other group's turn. Null if there is to be none.
static Operation *findEndOfTurn(scf::ForOp loop, WgmmaOp first) {
  WgmmaOp last = first;
  Operation *lastBeforeWait = nullptr;
  for (Operation *op = first; runsAlone(op) && op->getNextNode();
       op = op->getNextNode()) {
    if (auto mma = dyn_cast<WgmmaOp>(op))
      last = mma;
    if (isa<WgmmaWaitOp>(op) && !lastBeforeWait)
      lastBeforeWait = last;
    if (!isa<tile::ReduceOp>(op) || !isa<WgmmaWaitOp>(op->getNextNode()))
      continue;
    if (last == first)
      break;
    bool isNarrow = last.getType().getShape().back() <= kMaxColumns;
    return isNarrow ? op->getNextNode() : last;
  }
  if (!alternatesUnits(loop))
    return nullptr;
  return lastBeforeWait ? lastBeforeWait : last;
}

static void addPingPong(scf::ForOp loop) {
  auto mmas = loop.getOps<WgmmaOp>();
  if (mmas.empty() || getNumWarps(loop) != 2 * tile::kWarpsPerGroup)
    return;
  WgmmaOp first = *mmas.begin();
  Operation *end = findEndOfTurn(loop, first);
  if (!end)
    return;
  OpBuilder builder(first);
  PingPongWaitOp::create(builder, first.getLoc());
  builder.setInsertionPointAfter(end);
  PingPongSignalOp::create(builder, end->getLoc());
  tile::remarkPassed(end, "tile-gpu-ping-pong", "ping-pong",
                     "two warp groups ping-pong");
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
      kernel.walk(addPingPong);
  }
};
} // namespace

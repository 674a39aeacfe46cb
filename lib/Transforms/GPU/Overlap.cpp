#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Interleave.h"
#include "Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_OVERLAPPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kOverlappedAttr = "tile_gpu.overlapped";

/// The release that ends the hold that `wait` starts.
static RingReleaseOp findRelease(RingWaitOp wait) {
  for (Operation *op = wait->getNextNode(); op; op = op->getNextNode())
    if (auto release = dyn_cast<RingReleaseOp>(op);
        release && release.getRing() == wait.getRing())
      return release;
  return nullptr;
}

static void releaseEarly(RingWaitOp wait) {
  RingReleaseOp release = findRelease(wait);
  if (!release || release.getKeep() != 0)
    return;
  Operation *last = wait;
  for (Operation *reader : getReaders(wait)) {
    // An MMA reads until it has been waited for.
    while (isa<WgmmaOp>(reader) && reader->hasOneUse())
      reader = *reader->user_begin();
    reader = wait->getBlock()->findAncestorOpInBlock(*reader);
    if (reader->hasTrait<OpTrait::IsTerminator>())
      return;
    if (last->isBeforeInBlock(reader))
      last = reader;
  }
  if (isa<scf::ForOp>(last) && isa<WgmmaWaitOp>(last->getNextNode()))
    last = last->getNextNode();
  release->moveAfter(last);
}

/// The op that stages `operand` in each iteration, ahead of all the MMAs.
static StageOp getStageAhead(Value operand, ArrayRef<WgmmaOp> mmas) {
  auto stage = dyn_cast_or_null<StageOp>(getOwner(operand));
  return stage && stage->getBlock() == mmas.front()->getBlock() &&
                 stage->isBeforeInBlock(mmas.front())
             ? stage
             : nullptr;
}

/// Whether the MMAs of `loop` can stay in flight into the next iteration:
/// each only adds to a carried accumulator, and its operands are in buffers.
static bool onlyAccumulates(scf::ForOp loop, ArrayRef<WgmmaOp> mmas) {
  auto isSteady = [&](Value operand) {
    if (!isa<BufferType>(operand.getType()))
      return false;
    auto ring = dyn_cast_or_null<RingOp>(getOwner(operand));
    return loop.isDefinedOutsideOfLoop(operand) ||
           (ring && ring.getStages() > 1) || getStageAhead(operand, mmas);
  };
  for (WgmmaOp mma : mmas) {
    WgmmaWaitOp wait = getWait(mma);
    if (mma->getParentOp() != loop || !isSteady(mma.getLhs()) ||
        !isSteady(mma.getRhs()) || !wait || !wait->hasOneUse() ||
        !mma.getAcc().hasOneUse() || sharesStagingRoom(mma, loop))
      return false;
  }
  // Follow each chain from its block argument to the same position's yield.
  size_t chained = 0;
  for (auto [argument, yielded] :
       llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    Value acc = argument;
    size_t length = 0;
    for (; acc.hasOneUse(); ++length) {
      auto mma = dyn_cast<WgmmaOp>(*acc.user_begin());
      if (!mma)
        break;
      acc = mma->getNextNode()->getResult(0);
    }
    chained += acc == yielded ? length : 0;
  }
  return chained == mmas.size();
}

static void deferWaits(scf::ForOp loop) {
  SmallVector<WgmmaOp> mmas;
  loop.walk([&](WgmmaOp mma) { mmas.push_back(mma); });
  if (mmas.empty() || !onlyAccumulates(loop, mmas))
    return;

  SetVector<Operation *> rings;
  StageOp firstStage;
  for (WgmmaOp mma : mmas) {
    Operation *wait = mma->getNextNode();
    wait->replaceAllUsesWith(mma);
    wait->erase();
    for (Value operand : mma->getOperands().take_front(2)) {
      rings.insert(getOwner(operand));
      if (StageOp stage = getStageAhead(operand, mmas);
          stage && (!firstStage || stage->isBeforeInBlock(firstStage)))
        firstStage = stage;
    }
  }
  OpBuilder builder(loop.getContext());
  Location loc = mmas.back().getLoc();
  // A staged operand has one buffer, which is free once the MMAs are done.
  if (firstStage)
    builder.setInsertionPoint(firstStage);
  else
    builder.setInsertionPointAfter(mmas.back());
  Operation *lateWait = WgmmaWaitOp::create(
      builder, loc, TypeRange(), ValueRange(), firstStage ? 0 : mmas.size());

  SmallVector<Value> results;
  for (auto [result, yielded] :
       llvm::zip(loop.getResults(), loop.getYieldedValues()))
    if (yielded.getDefiningOp<WgmmaOp>())
      results.push_back(result);
  builder.setInsertionPointAfter(loop);
  auto drain = WgmmaWaitOp::create(builder, loc, ValueRange(results).getTypes(),
                                   results, 0);
  for (auto [result, finished] : llvm::zip(results, drain.getResults()))
    result.replaceAllUsesExcept(finished, drain);

  for (RingReleaseOp release :
       llvm::to_vector(loop.getBody()->getOps<RingReleaseOp>())) {
    if (!rings.contains(getOwner(release.getRing())))
      continue;
    builder.clone(*release);
    release.setKeep(1);
    if (release->isBeforeInBlock(lateWait))
      release->moveAfter(lateWait);
  }
  tile::remarkPassed(mmas.back(), "tile-gpu-overlap", "in-flight",
                     "the MMA stays in flight into the next iteration");
}

namespace {
struct Overlap final : tile_gpu::impl::OverlapPassBase<Overlap> {
  using OverlapPassBase::OverlapPassBase;

  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    if (failed(requireResources(getOperation())))
      return signalPassFailure();
    // Barriers already placed would not fit the new order.
    if (getPlan<AllocationAttr>(getOperation()) ||
        getOperation()->hasAttr(kOverlappedAttr))
      return;
    getOperation()->setAttr(kOverlappedAttr, UnitAttr::get(&getContext()));
    SmallVector<RingWaitOp> waits;
    getOperation().walk([&](RingWaitOp wait) { waits.push_back(wait); });
    getOperation().walk(deferWaits);
    llvm::for_each(waits, releaseEarly);
    if (interleave)
      getOperation().walk(interleaveMmas);
  }
};
} // namespace

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Pipeliner.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PIPELINEPASS
#include "Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-pipeline";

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
    if (isReadLate(reader))
      return;
    reader = wait->getBlock()->findAncestorOpInBlock(*getEndOfRead(reader));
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
      acc = getWait(mma).getResult(0);
    }
    chained += acc == yielded ? length : 0;
  }
  return chained == mmas.size();
}

/// Such a loop needs no prologue: its first wait and releases do nothing.
static void leaveInFlight(scf::ForOp loop, ArrayRef<WgmmaOp> mmas) {
  SetVector<Operation *> rings;
  StageOp firstStage;
  for (WgmmaOp mma : mmas) {
    Operation *wait = getWait(mma);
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
  Location loc = mmas.back()->getLoc();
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
  tile::remarkPassed(mmas.back(), kPass, "in-flight",
                     "the MMA stays in flight into the next iteration");
}

/// Whether the MMAs and ring ops of `loop` are as the lowering left them, and
/// all run in each iteration.
static bool isStraight(scf::ForOp loop) {
  return !tile::containsOp(loop, [&](Operation *op) {
    if (!isa<WgmmaOp, WgmmaWaitOp, RingWaitOp, RingReleaseOp>(op))
      return false;
    if (auto mma = dyn_cast<WgmmaOp>(op); mma && !getWait(mma))
      return true;
    if (auto release = dyn_cast<RingReleaseOp>(op);
        release && release.getKeep() != 0)
      return true;
    auto before = dyn_cast_or_null<WgmmaOp>(op->getPrevNode());
    return op->getParentOp() != loop ||
           (isa<WgmmaWaitOp>(op) && (!before || getWait(before) != op));
  });
}

/// An MMA needs no wait to add to another of the same shape of instruction.
static void chainAccumulators(scf::ForOp loop, ArrayRef<WgmmaOp> mmas) {
  auto readsBuffers = [&](WgmmaOp mma) {
    return isa<BufferType>(mma.getLhs().getType()) &&
           !sharesStagingRoom(mma, loop);
  };
  for (WgmmaOp mma : mmas) {
    WgmmaWaitOp wait = getWait(mma);
    auto next =
        wait->hasOneUse() ? dyn_cast<WgmmaOp>(*wait->user_begin()) : nullptr;
    if (!next || !readsBuffers(mma) || !readsBuffers(next))
      continue;
    wait->replaceAllUsesWith(mma);
    wait.erase();
  }
}

static void pipeline(scf::ForOp loop, PipelineMode mode) {
  if (loop.getOps<WgmmaOp>().empty())
    return;
  SmallVector<WgmmaOp> mmas;
  loop.walk([&](WgmmaOp mma) { mmas.push_back(mma); });
  if (onlyAccumulates(loop, mmas))
    return leaveInFlight(loop, mmas);
  if (mmas.size() < 2)
    return;
  auto decline = [&](StringRef what, StringRef reason) {
    tile::remarkMissed(mmas.back(), kPass, "pipeline", what + ": " + reason);
  };
  constexpr StringLiteral kScheduleSaysSo =
      "the schedule has no registers for it, or the options forbid it";
  if (mode < PipelineMode::Within || !isStraight(loop))
    return decline("the MMAs of the loop do not overlap",
                   mode < PipelineMode::Within
                       ? StringRef(kScheduleSaysSo)
                       : "an MMA or a load is in a branch or an inner loop");

  DenseSet<Operation *> delayed;
  if (std::optional<StringRef> obstacle = mode == PipelineMode::Across
                                              ? findDelayed(loop, delayed)
                                              : kScheduleSaysSo)
    decline("the MMA stays in its own iteration", *obstacle);
  tile::remarkPassed(
      mmas.back(), kPass, "pipeline",
      delayed.empty()
          ? "the MMAs of the loop start early and are waited for late"
          : "the MMA overlaps the next iteration's element-wise work");
  chainAccumulators(loop, mmas);
  expandLoop(loop, orderSteadyState(loop, std::move(delayed)));
}

namespace {
struct Pipeline final : tile_gpu::impl::PipelinePassBase<Pipeline> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)) || failed(requireResources(kernel)))
      return signalPassFailure();
    auto schedule = getPlan<ScheduleAttr>(kernel);
    PipelineMode mode =
        schedule ? schedule.getPipeline() : PipelineMode::Across;
    // Barriers already placed would not fit the new order.
    if (mode == PipelineMode::None || getPlan<AllocationAttr>(kernel) ||
        kernel->hasAttr(kPipelinedAttr))
      return;
    kernel->setAttr(kPipelinedAttr, UnitAttr::get(&getContext()));
    kernel.walk([&](scf::ForOp loop) { pipeline(loop, mode); });
    SmallVector<RingWaitOp> waits;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto wait = dyn_cast<RingWaitOp>(op))
        waits.push_back(wait);
      // The pipeliner has placed those of its loops and their prologues.
      bool isDone = op != kernel && op->hasAttr(kPipelinedAttr);
      return isDone ? WalkResult::skip() : WalkResult::advance();
    });
    llvm::for_each(waits, releaseEarly);
  }
};
} // namespace

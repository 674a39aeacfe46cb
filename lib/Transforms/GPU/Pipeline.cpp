#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/RareBranches.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/GPU/Pipeliner.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_PIPELINEPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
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

/// For the buffers that no steady state has placed: those outside loops, in
/// branches, and in loops that keep their order.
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

static void pipelineLoads(scf::ForOp loop) {
  SteadyState state{.early = findEarlyLoads(loop)};
  if (state.early.loads.empty())
    return;
  batchLoads(loop, state.early);
  for (Operation *load : state.early.loads)
    tile::remarkPassed(load, kPass, "prefetch",
                       "the load is made an iteration ahead");
  llvm::append_range(state.order, llvm::make_pointer_range(
                                      loop.getBody()->without_terminator()));
  expandLoop(loop, state);
}

static void pipelineMmas(LoopLikeOpInterface anyLoop, PipelineMode mode) {
  SmallVector<WgmmaOp> mmas;
  anyLoop->walk([&](WgmmaOp mma) {
    // The first and last MMAs of an inner loop that is done lie beside it.
    if (mma->getParentOfType<LoopLikeOpInterface>() == anyLoop &&
        !mma->getParentOp()->hasAttr(kPipelinedAttr))
      mmas.push_back(mma);
  });
  if (mmas.empty())
    return;
  auto decline = [&](StringRef what, StringRef reason) {
    tile::remarkMissed(mmas.back(), kPass, "pipeline", what + ": " + reason);
  };
  constexpr StringLiteral kNoOverlap = "the MMAs of the loop do not overlap";
  constexpr StringLiteral kScheduleSaysSo =
      "the schedule has no registers for it, or the options forbid it";
  auto loop = dyn_cast<scf::ForOp>(*anyLoop);
  if (mode == PipelineMode::None)
    return decline(kNoOverlap, "the schedule or the options forbid it");
  if (!loop)
    return decline(kNoOverlap, "it is a while loop");

  DenseSet<Operation *> delayed;
  std::optional<StringRef> mustWait = findDelayedWaits(loop, delayed);
  if (!mustWait) {
    tile::remarkPassed(mmas.back(), kPass, "in-flight",
                       "the MMA stays in flight into the next iteration");
    return expandLoop(
        loop, orderSteadyState(loop, std::move(delayed), /*reorders=*/false));
  }
  if (!isStraight(loop))
    return decline(kNoOverlap,
                   "an MMA or a load is in a branch or an inner loop");
  if (mode < PipelineMode::Within)
    return decline(kNoOverlap, kScheduleSaysSo);

  std::optional<StringRef> obstacle = findDelayedMma(loop, delayed);
  if (!obstacle && mode < PipelineMode::Across) {
    obstacle = kScheduleSaysSo;
    delayed.clear();
  }
  // An MMA of two buffers could only have stayed in flight.
  if (obstacle)
    decline("the MMA stays in its own iteration",
            isa<BufferType>(mmas.back().getLhs().getType()) ? *mustWait
                                                            : *obstacle);
  tile::remarkPassed(
      mmas.back(), kPass, "pipeline",
      obstacle ? "the MMAs of the loop start early and are waited for late"
               : "the MMA overlaps the next iteration's element-wise work");
  chainAccumulators(loop, mmas);
  expandLoop(loop,
             orderSteadyState(loop, std::move(delayed), /*reorders=*/true));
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
    if (getPlan<AllocationAttr>(kernel) || kernel->hasAttr(kPipelinedAttr))
      return;
    // Rings, and the operands of wgmma, leave no registers for this.
    if ((!schedule || schedule.getPrefetch()) &&
        !tile::holds<RolesOp, WgmmaOp>(kernel)) {
      kernel.walk(pipelineLoads);
      kernel.walk([](Block *block) { gatherSmallLoads(*block); });
      // A kernel that loads ahead has enough in flight.
      if (!tile::containsOp(kernel, [](Operation *op) {
            return op->hasAttr(kPrefetchedAttr) || isa<MmaSyncOp>(op);
          }))
        kernel.walk([&](Block *block) {
          keepLoadsTogether(*block,
                            getPlan<ResourcesAttr>(kernel).getRegisters());
        });
    }
    // With a role, a block often has its SM to itself, and nothing hides those.
    if ((!schedule || schedule.getPrefetch()) && tile::holds<RolesOp>(kernel))
      getComputeBlock(kernel).walk([&](Block *block) {
        startEpilogueLoads(
            *block, getPlan<ResourcesAttr>(kernel).getComputeRegisters());
      });
    kernel.walk([&](LoopLikeOpInterface loop) {
      // Copies that the same warps make are placed around MMAs in their order.
      pipelineMmas(loop,
                   tile::runsRarely(loop) || tile::holds<AsyncCopyOp>(loop)
                       ? std::min(mode, PipelineMode::InOrder)
                       : mode);
    });
    if (schedule && schedule.getPrefetch()) {
      FailureOr<tile::Target> target = tile::Target::of(kernel);
      if (failed(target))
        return signalPassFailure();
      // LLVM 22 cannot select a prefetch before sm_90.
      if (target->hasTma())
        for (Operation &op : getComputeBlock(kernel))
          op.walk(prefetchIntoL2);
    }
    if (mode == PipelineMode::None)
      return;
    kernel->setAttr(kPipelinedAttr, UnitAttr::get(&getContext()));
    SmallVector<RingWaitOp> waits;
    kernel.walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (auto wait = dyn_cast<RingWaitOp>(op))
        waits.push_back(wait);
      // The pipeliner has placed those of its loops and their prologues.
      bool isDone = op != kernel && op->hasAttr(kPipelinedAttr);
      return isDone ? WalkResult::skip() : WalkResult::advance();
    });
    llvm::for_each(waits, releaseEarly);
    if (!waits.empty() && !tile::holds<RolesOp>(kernel))
      pipelineCopies(kernel, !schedule || schedule.getPrefetch());
  }
};
} // namespace

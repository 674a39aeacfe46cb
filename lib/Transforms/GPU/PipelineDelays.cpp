// Which ops of a loop may run one iteration late.

#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/LoopInvariance.h"
#include "Transforms/GPU/Pipeliner.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kIsUsed =
    "its result is used in the same iteration";

StageOp tile_gpu::getStageAhead(Value operand, scf::ForOp loop) {
  auto stage = dyn_cast_or_null<StageOp>(getOwner(operand));
  return stage && stage->getParentOp() == loop &&
                 stage->isBeforeInBlock(*loop.getOps<WgmmaOp>().begin())
             ? stage
             : nullptr;
}

/// How many MMAs lie on chains from a carried value to its own yield.
static size_t countAccumulating(scf::ForOp loop) {
  size_t count = 0;
  for (auto [argument, yielded] :
       llvm::zip(loop.getRegionIterArgs(), loop.getYieldedValues())) {
    Value acc = argument;
    size_t length = 0;
    for (; acc.hasOneUse(); ++length) {
      auto mma = dyn_cast<WgmmaOp>(*acc.user_begin());
      if (!mma || mma->getParentOp() != loop || !getWait(mma))
        break;
      acc = getWait(mma).getResult(0);
    }
    count += acc == yielded && acc.hasOneUse() ? length : 0;
  }
  return count;
}

std::optional<StringRef>
tile_gpu::findDelayedWaits(scf::ForOp loop, DenseSet<Operation *> &delayed) {
  SmallVector<WgmmaOp> mmas;
  loop.walk([&](WgmmaOp mma) { mmas.push_back(mma); });
  if (countAccumulating(loop) != mmas.size())
    return "the loop does more than add its MMAs to carried sums";

  DenseSet<Operation *> ops;
  for (WgmmaOp mma : mmas) {
    if (sharesStagingRoom(mma, loop))
      return "another MMA needs the buffer of a staged operand";
    ops.insert(getWait(mma));
    for (Value operand : mma->getOperands().take_front(2)) {
      if (!isa<BufferType>(operand.getType()))
        return "a left operand is in registers";
      if (loop.isDefinedOutsideOfLoop(operand) || getStageAhead(operand, loop))
        continue;
      auto ring = dyn_cast_or_null<RingOp>(getOwner(operand));
      if (!ring || ring.getStages() < 2)
        return "an operand has only one buffer";
      if (ring.getStages() < 4 && !loop->getParentOfType<RolesOp>())
        return "too few buffers would be left to fill ahead";
      for (RingReleaseOp release : loop.getOps<RingReleaseOp>())
        if (release.getRing() == ring.getResult())
          ops.insert(release);
    }
  }
  delayed = std::move(ops);
  return std::nullopt;
}

std::optional<StringRef>
tile_gpu::findDelayedMma(scf::ForOp loop, DenseSet<Operation *> &delayed) {
  WgmmaOp last = llvm::to_vector(loop.getOps<WgmmaOp>()).back();
  WgmmaWaitOp wait = getWait(last);
  if (!wait->hasOneUse() || !isa<scf::YieldOp>(*wait->user_begin()))
    return kIsUsed;
  if (isa<BufferType>(last.getLhs().getType()))
    return "its left operand is not computed in registers";
  if (llvm::count_if(last.getLhs().getUsers(), llvm::IsaPred<WgmmaOp>) > 1)
    return "another MMA takes the same left operand";

  DenseSet<Operation *> ops = {last, wait};
  bool isOwn = true;
  for (Value buffer = last.getRhs(); !loop.isDefinedOutsideOfLoop(buffer);) {
    Operation *op = buffer.getDefiningOp();
    if (!isa<ViewOp, RingWaitOp>(op))
      return "its right operand is staged in each iteration";
    isOwn &= buffer.hasOneUse();
    if (isOwn)
      ops.insert(op);
    buffer = op->getOperand(0);
    if (!isa<RingWaitOp>(op))
      continue;
    // The copy that the next iteration starts with would wait for the buffer.
    if (buffer.getDefiningOp<RingOp>().getStages() < 2)
      return "its right operand has only one buffer";
    if (isOwn && tile::containsOp(loop, isOrderedWrite))
      return "a write may be ordered after the load of its right operand";
    for (RingReleaseOp release : loop.getOps<RingReleaseOp>())
      if (release.getRing() == buffer)
        ops.insert(release);
  }
  delayed = std::move(ops);
  return std::nullopt;
}

#include "Conversion/Protocol/CommitGroups.h"
#include "Analysis/Channels.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// The hardware's counter has six bits.
static constexpr int64_t kMaxPending = 63;

LogicalResult CommitGroups::count(tile::EntryOp kernel) {
  Ages ages;
  for (RingOp ring : kernel.getOps<RingOp>()) {
    if (!getPlan<AllocationAttr>(ring))
      return ring.emitOpError(
          "has no shared memory; run --tile-gpu-allocate-shared");
    if (ring.getEngine() != CopyEngine::CpAsync || ring.getMulticast())
      return ring.emitOpError("needs roles, as cp.async does not fill it");
    for (Operation *user : ring->getUsers()) {
      auto acquire = dyn_cast<RingAcquireOp>(user);
      if (acquire && !acquire.getFull().use_empty())
        return user->emitOpError("must be in a role");
    }
    ages[ring] = {};
    if (llvm::any_of(getReaders(ring), llvm::IsaPred<WgmmaOp>))
      readByWgmma.insert(ring);
  }
  return visit(kernel.getBody(), ages);
}

LogicalResult CommitGroups::visit(Region &region, Ages &ages) {
  for (Operation &op : region.getOps()) {
    if (auto commit = dyn_cast<RingCommitOp>(op)) {
      for (auto &queue : llvm::make_second_range(ages))
        for (int64_t &age : queue)
          age = std::min(age + 1, kMaxPending);
      ages[commit.getRing()].push_back(0);
    } else if (auto wait = dyn_cast<RingWaitOp>(op); wait && !wait.getHeld()) {
      auto &queue = ages[wait.getRing()];
      if (queue.empty())
        return wait.emitOpError("has no commit before it, and no other role");
      int64_t &least = pending.try_emplace(wait, kMaxPending).first->second;
      least = std::min(least, queue.front());
      queue.erase(queue.begin());
    } else if (tile::hasChannels(&op) &&
               tile::holds<RingCommitOp, RingWaitOp>(&op) &&
               failed(visitControlFlow(&op, ages))) {
      return failure();
    }
  }
  return success();
}

LogicalResult CommitGroups::visitControlFlow(Operation *op, Ages &ages) {
  auto meet = [&](Ages &least, const Ages &other) -> LogicalResult {
    for (auto &[ring, queue] : least) {
      if (queue.size() != other.at(ring).size())
        return op->emitOpError("must wait for a ring as often as it fills it");
      for (auto [age, otherAge] : llvm::zip(queue, other.at(ring)))
        age = std::min(age, otherAge);
    }
    return success();
  };
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    Ages other = ages;
    return success(succeeded(visit(branch.getThenRegion(), ages)) &&
                   succeeded(visit(branch.getElseRegion(), other)) &&
                   succeeded(meet(ages, other)));
  }
  auto loop = dyn_cast<scf::ForOp>(op);
  const uint64_t trips =
      loop ? loop.getStaticTripCount().value_or(APInt()).getLimitedValue() : 0;
  // A loop whose copies have all started before it empties its rings.
  if (trips > 0 && !tile::holds<RingCommitOp>(op)) {
    for (uint64_t left = trips; left > 0; --left) {
      const Ages before = ages;
      if (failed(visit(loop.getRegion(), ages)))
        return failure();
      if (ages == before)
        break;
    }
    return success();
  }
  for (Ages atHead = ages;;) {
    Ages before = ages = atHead;
    if (isa<scf::WhileOp>(op) && failed(visit(op->getRegion(0), ages)))
      return failure();
    Ages atEnd = ages;
    if (failed(visit(op->getRegions().back(), atEnd)) ||
        failed(meet(atHead, atEnd)))
      return failure();
    if (atHead != before)
      continue;
    if (trips > 0)
      ages = atEnd;
    return success();
  }
}

/// The last op before `op` that has an effect, or null.
static Operation *findLastEffect(Operation *op) {
  do
    op = op->getPrevNode();
  while (op && isMemoryEffectFree(op));
  return op;
}

void CommitGroups::lower(Operation *user, Ring::Place &place) const {
  enum Part : uint8_t { NextToFill, NextFull, LastTaken };
  ProtocolBuilder b(user);
  auto ring = user->getOperand(0).getDefiningOp<RingOp>();
  auto getBuffer = [&](Part part) -> Value {
    return SharedAtOp::create(b, ring.getType().getBuffer(),
                              getPlan<AllocationAttr>(ring).getOffset(),
                              place[part], getStageBytes(ring.getType()));
  };
  auto step = [&](Part part) {
    Value next = b.apply<arith::AddIOp>(place[part], 1);
    place[part] = ring.getStages() == 1
                      ? b.i32(0)
                      : b.createOrFold<arith::SelectOp>(
                            b.equal(next, ring.getStages()), b.i32(0), next);
  };
  auto wait = dyn_cast<RingWaitOp>(user);
  if (auto acquire = dyn_cast<RingAcquireOp>(user)) {
    acquire.getBuffer().replaceAllUsesWith(getBuffer(NextToFill));
  } else if (isa<RingCommitOp>(user)) {
    NVVM::CpAsyncCommitGroupOp::create(b);
    step(NextToFill);
  } else if (wait && wait.getHeld()) {
    wait.replaceAllUsesWith(getBuffer(LastTaken));
  } else if (wait) {
    NVVM::CpAsyncWaitGroupOp::create(b, pending.at(wait));
    if (readByWgmma.contains(ring)) {
      // Waits that stand together share a fence.
      auto fence = dyn_cast_or_null<NVVM::FenceProxyOp>(
          findLastEffect(user->getPrevNode()));
      if (fence)
        fence.erase();
      b.fenceSharedForAsync();
    }
    wait.replaceAllUsesWith(getBuffer(NextFull));
    place[LastTaken] = place[NextFull];
    step(NextFull);
  }
  user->erase();
}

#include "Conversion/Protocol/Ring.h"
#include "Analysis/GPU/MmaOperands.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static Type getPointerType(ProtocolBuilder &b, NVVM::NVVMMemorySpace space) {
  return b.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(space));
}

static bool isUsedInEveryStep(Operation *user) {
  auto wait = dyn_cast<RingWaitOp>(user);
  return !wait || llvm::any_of(getReaders(wait), [&](Operation *reader) {
    return reader->getBlock() == wait->getBlock();
  });
}

static LogicalResult checkUsers(RingOp op) {
  if (!getPlan<AllocationAttr>(op) || !op->hasAttr(kBarriersKey))
    return op.emitOpError(
        "has no shared memory; run --tile-gpu-allocate-shared");
  for (Operation *user : op->getUsers()) {
    if (!user->getParentOfType<RolesOp>())
      return user->emitOpError("must be in a role");
    if (auto release = dyn_cast<RingReleaseOp>(user);
        release && release.getKeep() > RingGroup::kMaxAge)
      return user->emitOpError("can keep at most ") << RingGroup::kMaxAge;
  }
  if (op.getMulticast() &&
      getPlan<ResourcesAttr>(op->getParentOp()).getCluster() == 1)
    return op.emitOpError("is multicast, but the kernel has no cluster");
  return success();
}

FailureOr<Ring> Ring::of(RingGroup group) {
  Ring ring(std::move(group));
  bool isAlwaysRead = true;
  for (RingOp op : ring.group.rings) {
    if (failed(checkUsers(op)))
      return failure();
    SmallVector<Operation *> readers = getReaders(op);
    ring.isReadByWgmma |= llvm::any_of(readers, llvm::IsaPred<WgmmaOp>);
    ring.isReadByThreads |= !llvm::all_of(readers, llvm::IsaPred<WgmmaOp>);
    ring.isMulticast |= op.getMulticast();
    isAlwaysRead &= llvm::all_of(op->getUsers(), isUsedInEveryStep);
  }

  llvm::SmallSetVector<unsigned, 2> producers;
  llvm::SmallSetVector<unsigned, 2> consumers;
  for (Operation *user : ring.op->getUsers()) {
    bool fills = isa<RingAcquireOp, RingCommitOp>(user);
    if ((fills ? producers : consumers).insert(getRole(user)))
      (fills ? ring.producerWarps : ring.consumerWarps) += getNumWarps(user);
  }
  if (producers.size() != 1 || consumers.empty() ||
      consumers.contains(producers.front()))
    return ring.op.emitOpError(
        "must be filled by one role, and emptied by others");
  ring.producer = producers.front();

  // Arrivals in another block are dear, and one warp's wait for an MMA speaks
  // for its group. Where a step can skip the MMA, nothing holds the group
  // together, and each warp must speak for itself.
  if (ring.isMulticast && !ring.isReadByThreads && isAlwaysRead)
    ring.warpsPerArrival = tile::kWarpsPerGroup;
  return ring;
}

/// The buffer at `slot` of the ring of `user`.
static Value getBuffer(ProtocolBuilder &b, Operation *user, Value slot) {
  auto ring = user->getOperand(0).getDefiningOp<RingOp>();
  return SharedAtOp::create(b, ring.getType().getBuffer(),
                            getPlan<AllocationAttr>(ring).getOffset(), slot,
                            getStageBytes(ring.getType()));
}

Value Ring::getFull(ProtocolBuilder &b, Value slot, Type type) {
  return SharedAtOp::create(
      b, type ? type : getPointerType(b, NVVM::NVVMMemorySpace::Shared),
      op->getAttrOfType<AllocationAttr>(kBarriersKey).getOffset(), slot,
      kMbarrierBytes);
}

/// These follow all the `full` ones.
Value Ring::getEmpty(ProtocolBuilder &b, Value slot) {
  auto at = getFull(b, slot).getDefiningOp<SharedAtOp>();
  at.setOffset(at.getOffset() + group.stages * kMbarrierBytes);
  return at;
}

void Ring::advance(ProtocolBuilder &b, Place &place) {
  Value next = b.apply<arith::AddIOp>(place[Slot], 1);
  Value wraps = b.equal(next, group.stages);
  place[Slot] = b.createOrFold<arith::SelectOp>(wraps, b.i32(0), next);
  place[Phase] = b.createOrFold<arith::XOrIOp>(
      place[Phase], b.createOrFold<arith::ExtUIOp>(b.getI32Type(), wraps));
}

void Ring::initialize(ProtocolBuilder &b) {
  Value fillers = b.i32(isFilledByTma() ? std::ssize(group.rings)
                                        : producerWarps * tile::kWarpSize);
  Value readers = b.i32(consumerWarps / warpsPerArrival);
  if (isMulticast)
    readers = arith::ShLIOp::create(b, readers,
                                    ClusterPlaceOp::create(b).getHasPartner());
  for (int64_t stage : llvm::seq(group.stages)) {
    Value slot = b.i32(stage);
    NVVM::MBarrierInitOp::create(b, getFull(b, slot), fillers, nullptr);
    NVVM::MBarrierInitOp::create(b, getEmpty(b, slot), readers, nullptr);
  }
}

/// In the first lap this passes at once: a new mbarrier counts the phase before
/// its first as complete.
void Ring::waitUntilEmpty(ProtocolBuilder &b, const Place &place) {
  Value empty = getEmpty(b, place[Slot]);
  tile_nvvm::MbarrierWaitOp::create(b, empty,
                                    b.apply<arith::XOrIOp>(place[Phase], 1));
}

void Ring::drain(ProtocolBuilder &b, Place place) {
  for (int64_t left = group.stages; left > 0; --left) {
    waitUntilEmpty(b, place);
    advance(b, place);
  }
}

void Ring::awaitCopies(ProtocolBuilder &b, Place place) {
  b.when(producerWarps > 1 ? b.equal(b.getWarp(), 0) : nullptr, [&] {
    for (int64_t left = group.stages; left > 0; --left) {
      Value full = getFull(b, place[Slot]);
      tile_nvvm::MbarrierWaitOp::create(
          b, full, b.apply<arith::XOrIOp>(place[Phase], 1));
      advance(b, place);
    }
  });
}

/// The first lane arrives in its own block, and the second in the partner. The
/// scope stays the block's: the warp publishes nothing, its reads have
/// returned, and a wider release would wait for all its earlier stores.
void Ring::arriveAtEmpty(ProtocolBuilder &b, Value slot) {
  Value empty = getEmpty(b, slot);
  Value lane = b.getLane(warpsPerArrival);
  if (!isMulticast) {
    // Before sm_90 the instruction must have a result.
    b.when(b.equal(lane, 0), [&] {
      NVVM::MBarrierArriveOp::create(b, b.getI64Type(), empty, nullptr);
    });
    return;
  }
  auto cluster = ClusterPlaceOp::create(b);
  b.when(arith::CmpIOp::create(b, arith::CmpIPredicate::ule, lane,
                               cluster.getHasPartner()),
         [&] {
           Value remote = NVVM::MapaOp::create(
               b, getPointerType(b, NVVM::NVVMMemorySpace::SharedCluster),
               empty, arith::XOrIOp::create(b, lane, cluster.getRank()));
           NVVM::MBarrierArriveOp::create(b, Type(), remote, nullptr);
         });
}

void Ring::release(ProtocolBuilder &b, RingStep step, Place &place) {
  Value slot = std::exchange(place[Held + step.age], b.i32(-1));
  b.when(step.isHeld ? nullptr
                     : b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge,
                                                     slot, b.i32(0)),
         [&] {
           // Ordinary reads must be over before TMA may write.
           if (isFilledByTma() && isReadByThreads)
             b.fenceSharedForAsync();
           NVVM::SyncWarpOp::create(b, b.i32(-1));
           arriveAtEmpty(b, slot);
         });
}

void Ring::commit(ProtocolBuilder &b, Place &place) {
  // A TMA load arrives by itself.
  if (isFilledByCpAsync()) {
    NVVM::CpAsyncMBarrierArriveOp::create(b, getFull(b, place[Slot]),
                                          /*noinc=*/true);
  } else if (!isFilledByTma()) {
    if (isReadByWgmma)
      b.fenceSharedForAsync();
    NVVM::MBarrierArriveOp::create(b, b.getI64Type(), getFull(b, place[Slot]),
                                   nullptr);
  }
  advance(b, place);
}

void Ring::take(ProtocolBuilder &b, Place &place) {
  tile_nvvm::MbarrierWaitOp::create(b, getFull(b, place[Slot]), place[Phase]);
  if (isFilledByCpAsync() && isReadByWgmma)
    b.fenceSharedForAsync();
  std::shift_right(place.begin() + Held, place.end(), 1);
  place[Held] = place[Slot];
  advance(b, place);
}

void Ring::lower(Operation *user, Place &place) {
  ProtocolBuilder b(user);
  RingStep step = group.steps.at(user);
  if (isa<RingAcquireOp>(user)) {
    // Only the first warp issues TMA, and nothing would keep another within a
    // lap of it. If all its lanes wait, ptxas keeps the place in uniform
    // registers.
    if (step.acts)
      b.when(isFilledByTma() && producerWarps > 1 ? b.equal(b.getWarp(), 0)
                                                  : nullptr,
             [&] { waitUntilEmpty(b, place); });
    user->replaceAllUsesWith(
        ValueRange{getBuffer(b, user, place[Slot]),
                   getFull(b, place[Slot], b.getType<MbarrierType>())});
  } else if (auto wait = dyn_cast<RingWaitOp>(user)) {
    if (step.acts)
      take(b, place);
    wait.replaceAllUsesWith(getBuffer(b, user, place[Held + step.age]));
  } else if (step.acts) {
    isa<RingCommitOp>(user) ? commit(b, place) : release(b, step, place);
  }
  user->erase();
}

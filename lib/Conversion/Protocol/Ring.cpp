#include "Conversion/Protocol/Ring.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/SumChains.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr auto kBefore = NVVM::Tcgen05FenceKind::BEFORE_THREAD_SYNC;
static constexpr auto kAfter = NVVM::Tcgen05FenceKind::AFTER_THREAD_SYNC;

static Type getPointerType(ProtocolBuilder &b, NVVM::NVVMMemorySpace space) {
  return b.getType<LLVM::LLVMPointerType>(static_cast<unsigned>(space));
}

static bool isUsedInEveryStep(Operation *user) {
  auto wait = dyn_cast<RingWaitOp>(user);
  return !wait || llvm::any_of(getReaders(wait), [&](Operation *reader) {
    return reader->getBlock() == wait->getBlock();
  });
}

static bool isInIssuingRole(Operation *op) {
  return getRole(op) != 0 &&
         issuesMmas(op->getParentOfType<RolesOp>()->getRegion(getRole(op)));
}

static LogicalResult checkRing(RingOp op, Value tensorMemory) {
  bool isInTensorMemory = op.getType().getBuffer().isInTensorMemory();
  if (isInTensorMemory && !(tensorMemory && op->hasAttr(tmem::kColumnsKey)))
    return op.emitOpError("has no columns of tensor memory");
  if (!(isInTensorMemory || getPlan<AllocationAttr>(op)) ||
      !op->hasAttr(kBarriersKey))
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
  auto kernel = ring.op->getParentOfType<tile::EntryOp>();
  for (TmemAllocOp alloc : kernel.getOps<TmemAllocOp>())
    ring.tensorMemory = alloc;
  ring.isInPair = getSpread(kernel) == 2;
  bool isAlwaysRead = true;
  for (RingOp op : ring.group.rings) {
    if (failed(checkRing(op, ring.tensorMemory)))
      return failure();
    SmallVector<Operation *> readers = getReaders(op);
    ring.isReadByTensorCores |=
        llvm::any_of(readers, llvm::IsaPred<WgmmaOp, Tcgen05MmaOp>);
    ring.isReadByThreads |=
        !llvm::all_of(readers, llvm::IsaPred<WgmmaOp, Tcgen05MmaOp>);
    ring.isMulticast |= op.getMulticast();
    isAlwaysRead &= llvm::all_of(op->getUsers(), isUsedInEveryStep);
  }

  llvm::SmallSetVector<unsigned, 2> producers;
  llvm::SmallSetVector<unsigned, 2> consumers;
  for (Operation *user : ring.op->getUsers()) {
    bool fills = isa<RingAcquireOp, RingCommitOp>(user);
    if (!(fills ? producers : consumers).insert(getRole(user)))
      continue;
    (fills ? ring.producerWarps : ring.consumerWarps) += getNumWarps(user);
    ring.issuingConsumers += !fills && isInIssuingRole(user) ? 1 : 0;
  }
  if (producers.size() != 1 || consumers.empty() ||
      consumers.contains(producers.front()))
    return ring.op.emitOpError(
        "must be filled by one role, and emptied by others");
  ring.producer = producers.front();

  // Arrivals in another block are dear, and one warp's wait for an MMA speaks
  // for its group. Where a step can skip the MMA, nothing holds the group
  // together, and each warp must speak for itself.
  if (ring.isMulticast && !ring.isReadByThreads && !ring.isReadByIssuers() &&
      isAlwaysRead)
    ring.warpsPerArrival = tile::kWarpsPerGroup;
  return ring;
}

/// The buffer at `slot` of the ring of `user`.
Value Ring::getBuffer(ProtocolBuilder &b, Operation *user, Value slot) {
  auto ring = user->getOperand(0).getDefiningOp<RingOp>();
  if (auto columns = op->getAttrOfType<AllocationAttr>(tmem::kColumnsKey);
      isInTensorMemory()) {
    BufferType buffer = op.getType().getBuffer();
    Value column = b.apply<arith::AddIOp>(
        b.apply<arith::MulIOp>(slot, tmem::countColumns(buffer)),
        columns.getOffset());
    return TmemAtOp::create(
        b, buffer, b.createOrFold<arith::AddIOp>(tensorMemory, column));
  }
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
  Value fillers = b.i32(isFilledByTma() || isFilledByMmas()
                            ? std::ssize(group.rings)
                            : producerWarps * tile::kWarpSize);
  Value readers = b.i32(consumerWarps / warpsPerArrival *
                        (isInPair && isFilledByMmas() ? 2 : 1));
  if (isInPair && isReadByIssuers())
    fillers = arith::SelectOp::create(
        b, b.isFirstBlock(), b.apply<arith::AddIOp>(fillers, issuingConsumers),
        fillers);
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
  if (isInPair && isFilledByMmas())
    return arriveAtFirstBlock(b, empty);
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

void Ring::arriveAtFirstBlock(ProtocolBuilder &b, Value barrier) {
  b.when(b.equal(b.getLane(), 0), [&] {
    Value remote = NVVM::MapaOp::create(
        b, getPointerType(b, NVVM::NVVMMemorySpace::SharedCluster), barrier,
        b.i32(0));
    NVVM::MBarrierArriveOp::create(b, Type(), remote, nullptr);
  });
}

/// A commit follows only the MMAs of its own thread, which `elect.sync` picks
/// every time.
void Ring::arriveAfterMmas(ProtocolBuilder &b, Value barrier) {
  Value blocks;
  if (isInPair || isMulticast) {
    auto cluster = ClusterPlaceOp::create(b);
    Value partner = b.apply<arith::XOrIOp>(cluster.getRank(), 1);
    blocks = arith::TruncIOp::create(
        b, b.getI16Type(),
        arith::OrIOp::create(
            b, arith::ShLIOp::create(b, b.i32(1), cluster.getRank()),
            arith::ShLIOp::create(b, cluster.getHasPartner(), partner)));
  }
  b.when(isInPair ? b.isFirstBlock() : nullptr, [&] {
    b.when(b.elect(), [&] {
      NVVM::Tcgen05CommitOp::create(b, barrier, blocks,
                                    isInPair ? NVVM::CTAGroupKind::CTA_2
                                             : NVVM::CTAGroupKind::CTA_1);
    });
  });
}

void Ring::fenceTensorMemory(ProtocolBuilder &b, NVVM::Tcgen05FenceKind kind) {
  if (isInTensorMemory())
    NVVM::Tcgen05FenceOp::create(b, kind);
}

/// Only the first warp issues TMA, and nothing would keep another within a lap
/// of it. If all its lanes wait, ptxas keeps the place in uniform registers.
void Ring::acquire(ProtocolBuilder &b, const Place &place) {
  Value waits;
  if (isFilledByTma() && producerWarps > 1)
    waits = b.equal(b.getWarp(), 0);
  if (isFilledByMmas() && isInPair)
    waits = b.isFirstBlock();
  b.when(waits, [&] { waitUntilEmpty(b, place); });
  fenceTensorMemory(b, kAfter);
}

void Ring::commit(ProtocolBuilder &b, Place &place) {
  // A TMA load arrives by itself.
  if (isFilledByCpAsync()) {
    NVVM::CpAsyncMBarrierArriveOp::create(b, getFull(b, place[Slot]),
                                          /*noinc=*/true);
  } else if (isFilledByMmas()) {
    arriveAfterMmas(b, getFull(b, place[Slot]));
  } else if (!isFilledByTma()) {
    fenceTensorMemory(b, kBefore);
    if (isReadByTensorCores && !isInTensorMemory())
      b.fenceSharedForAsync();
    NVVM::MBarrierArriveOp::create(b, b.getI64Type(), getFull(b, place[Slot]),
                                   nullptr);
  }
  advance(b, place);
}

void Ring::take(ProtocolBuilder &b, bool issues, Place &place) {
  tile_nvvm::MbarrierWaitOp::create(b, getFull(b, place[Slot]), place[Phase]);
  if (isFilledByCpAsync() && isReadByTensorCores)
    b.fenceSharedForAsync();
  if (issues || isInTensorMemory())
    NVVM::Tcgen05FenceOp::create(b, kAfter);
  if (issues && isInPair)
    b.when(b.equal(ClusterPlaceOp::create(b).getRank(), 1), [&] {
      NVVM::Tcgen05FenceOp::create(b, kBefore);
      NVVM::SyncWarpOp::create(b, b.i32(-1));
      arriveAtFirstBlock(b, getFull(b, place[Slot]));
    });
  std::shift_right(place.begin() + Held, place.end(), 1);
  place[Held] = place[Slot];
  advance(b, place);
}

void Ring::release(ProtocolBuilder &b, RingStep step, bool issues,
                   Place &place) {
  Value slot = std::exchange(place[Held + step.age], b.i32(-1));
  // The branch stays where its outcome is known. It keeps ptxas from lifting a
  // later wait for an MMA above the work that should hide that MMA.
  Value isHeld =
      b.createOrFold<arith::CmpIOp>(arith::CmpIPredicate::sge, slot, b.i32(0));
  b.when(isHeld, [&] {
    // Ordinary reads must be over before TMA may write.
    if (!issues && isFilledByTma() && isReadByThreads)
      b.fenceSharedForAsync();
    if (!issues)
      fenceTensorMemory(b, kBefore);
    // All lanes must have seen the buffer full before it can be refilled.
    NVVM::SyncWarpOp::create(b, b.i32(-1));
    issues ? arriveAfterMmas(b, getEmpty(b, slot)) : arriveAtEmpty(b, slot);
  });
}

void Ring::lower(Operation *user, Place &place) {
  ProtocolBuilder b(user);
  RingStep step = group.steps.at(user);
  bool issues = isReadByIssuers() && isInIssuingRole(user);
  if (isa<RingAcquireOp>(user)) {
    if (step.acts)
      acquire(b, place);
    user->replaceAllUsesWith(
        ValueRange{getBuffer(b, user, place[Slot]),
                   getFull(b, place[Slot], b.getType<MbarrierType>())});
  } else if (auto wait = dyn_cast<RingWaitOp>(user)) {
    if (step.acts)
      take(b, issues, place);
    wait.replaceAllUsesWith(getBuffer(b, user, place[Held + step.age]));
  } else if (step.acts) {
    isa<RingCommitOp>(user) ? commit(b, place)
                            : release(b, step, issues, place);
  }
  user->erase();
}

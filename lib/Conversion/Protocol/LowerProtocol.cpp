#include "Analysis/GPU/Preconditions.h"
#include "Analysis/LoopInvariance.h"
#include "Conversion/Protocol/AllGather.h"
#include "Conversion/Protocol/CommitGroups.h"
#include "Conversion/Protocol/Ring.h"
#include "TileDialect/Conversion/Protocol/Passes.h"
#include "Transforms/Channels.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_LOWERPROTOCOLPASS
#include "TileDialect/Conversion/Protocol/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpsPerGroup;

namespace {
class ProtocolLowering {
public:
  ProtocolLowering(tile::EntryOp kernel, tile::Target target,
                   ResourcesAttr resources)
      : b(&kernel.front().front()), kernel(kernel), target(target),
        resources(resources) {}

  LogicalResult run();

private:
  /// Where a thread is in the rings that its role has used, the strides
  /// that each descriptor has there, and the round of each all-gather.
  using Places = DenseMap<Value, Ring::Place>;

  Value getSubject(Operation *op) const;
  LogicalResult findRings();
  void initializeMbarriers();
  void lowerWithoutRoles();
  void lowerRoles();
  void startRole(Block &role, unsigned number);
  void awaitRings(unsigned number);
  void awaitEarlierKernel();
  void lowerPingPong(Block &role);
  void lowerRingOps(Block &block, Places &places);
  void carryPlaces(Operation *controlFlow, Places &places);
  void guardRestride(RestrideOp op, Places &places);
  void finishLoads(Block &role, unsigned number, const Places &places);
  void finishStores(Block &role);

  int64_t getStartBarrier() const {
    return kFirstRoleBarrier + (roles ? roles->getNumRegions() : 0);
  }

  ProtocolBuilder b;
  tile::EntryOp kernel;
  tile::Target target;
  ResourcesAttr resources;
  RolesOp roles;
  llvm::MapVector<Value, Ring> rings;
  DenseMap<Value, Value> firstOfGroup;
  /// Takes the place of `rings` in a kernel with no roles.
  CommitGroups groups;
  SmallVector<AllGatherOp> gathers;
};
} // namespace

/// The key of the entry in `Places` that this op changes, or null.
Value ProtocolLowering::getSubject(Operation *op) const {
  if (isa<AllGatherOp>(op))
    return op->getResult(0);
  if (isa<RingAcquireOp, RingCommitOp, RingWaitOp, RingReleaseOp>(op))
    return roles ? firstOfGroup.at(op->getOperand(0)) : op->getOperand(0);
  return isa<RestrideOp>(op) ? op->getOperand(0) : nullptr;
}

/// A descriptor for `Use`s that `role` builds in a slot of the pool, or null.
template <typename Use>
static Value findPooledMap(Block &role) {
  for (TensorMapsOp maps : role.getOps<TensorMapsOp>())
    if (!maps.getOnHost() && llvm::any_of(maps->getUsers(), llvm::IsaPred<Use>))
      return maps->getResult(0);
  return nullptr;
}

void ProtocolLowering::initializeMbarriers() {
  bool hasCluster = resources.getCluster() > 1;
  b.when(b.equal(b.getThread(), 0), [&] {
    for (Ring &ring : llvm::make_second_range(rings))
      ring.initialize(b);
    for (AllGatherOp gather : gathers)
      initializeAllGather(b, gather);
    if (target.hasTma() && !rings.empty())
      b.fenceSharedForAsync();
    if (hasCluster)
      NVVM::FenceMbarrierInitOp::create(b);
  });
  if (hasCluster)
    NVVM::ClusterArriveRelaxedOp::create(b, nullptr);
}

/// The block's first warp has initialised them, and tells the other roles.
void ProtocolLowering::awaitRings(unsigned number) {
  if (resources.getCluster() > 1)
    return;
  int64_t warps = llvm::sum_of(roles.getWarps().drop_front(), int64_t{1});
  if (number != 0)
    return b.sync(b.i32(getStartBarrier()), warps);
  b.when(b.equal(b.getWarp(), 0),
         [&] { b.arrive(b.i32(getStartBarrier()), warps); });
  BarrierOp::create(b);
}

void ProtocolLowering::awaitEarlierKernel() {
  if (resources.getPdl())
    NVVM::GriddepcontrolOp::create(b, NVVM::GridDepActionKind::wait);
}

/// Descriptors are made while the first role sets up the rings, and those of
/// the launcher are fetched while the kernel before still runs.
void ProtocolLowering::startRole(Block &role, unsigned number) {
  auto all = role.getOps<TensorMapsOp>();
  TensorMapsOp maps = number == 0 || all.empty() ? nullptr : *all.begin();
  bool readsMemoryFirst = maps && !maps.getOnHost();
  b.setInsertionPointToStart(&role);
  if (readsMemoryFirst)
    awaitEarlierKernel();
  if (maps)
    b.setInsertionPointAfter(maps);
  awaitRings(number);
  if (!readsMemoryFirst)
    awaitEarlierKernel();
}

/// Each group has a barrier, at which it waits and the other arrives.
void ProtocolLowering::lowerPingPong(Block &role) {
  SmallVector<Operation *> ops;
  role.walk([&](Operation *op) {
    if (isa<PingPongWaitOp, PingPongSignalOp>(op))
      ops.push_back(op);
  });
  if (ops.empty())
    return;
  OpBuilder::InsertionGuard guard(b);
  auto getGroup = [&] {
    return b.apply<arith::ShRUIOp>(b.getWarp(), llvm::Log2_64(kWarpsPerGroup));
  };
  auto getBarrier = [&](Value group) {
    return b.apply<arith::AddIOp>(group, getStartBarrier() + 1);
  };
  auto wait = [&] { b.sync(getBarrier(getGroup()), 2 * kWarpsPerGroup); };
  auto signal = [&] {
    b.arrive(getBarrier(b.apply<arith::XOrIOp>(getGroup(), 1)),
             2 * kWarpsPerGroup);
  };
  // The second group gives the first its first turn, and a last one that is
  // only taken to leave the barrier clear.
  b.when(b.equal(getGroup(), 1), signal);
  b.setInsertionPoint(&role, role.without_terminator().end());
  b.when(b.equal(getGroup(), 0), wait);
  for (Operation *op : ops) {
    b.setInsertionPoint(op);
    isa<PingPongWaitOp>(op) ? wait() : signal();
    op->erase();
  }
}

void ProtocolLowering::carryPlaces(Operation *controlFlow, Places &places) {
  SetVector<Value> used;
  controlFlow->walk([&](Operation *op) {
    if (Value subject = getSubject(op))
      used.insert(subject);
  });
  if (used.empty())
    return;
  size_t count = used.size() * Ring::NumParts;
  auto give = [&](Operation *op, const Places &from) {
    for (Value subject : used)
      tile::appendOperands(op, from.at(subject));
  };
  auto take = [&](ValueRange sinks, Places &to) {
    for (auto [number, sink] : llvm::enumerate(sinks.take_back(count)))
      to[used[number / Ring::NumParts]][number % Ring::NumParts] = sink;
  };

  controlFlow =
      tile::appendSinks(controlFlow, SmallVector<Type>(count, b.getI32Type()));
  bool isLoop = !isa<scf::IfOp>(controlFlow);
  if (isLoop)
    give(controlFlow, places);
  for (Region &region : controlFlow->getRegions()) {
    Places inner = places;
    if (isLoop)
      take(region.getArguments(), inner);
    lowerRingOps(region.front(), inner);
    give(region.front().getTerminator(), inner);
  }
  take(controlFlow->getResults(), places);
}

/// Each warp's elected lane may have issued stores. Their end makes what they
/// wrote visible to it, and the barrier to the rest.
static void awaitStores(ProtocolBuilder &b) {
  b.when(b.elect(),
         [&] { NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, nullptr); });
  BarrierOp::create(b);
}

static void lowerStoreWait(TmaStoreWaitOp op) {
  ProtocolBuilder b(op);
  if (op.getProxyFence())
    NVVM::FenceProxyOp::create(b, NVVM::ProxyKind::async_global, nullptr);
  awaitStores(b);
  op.erase();
}

/// A descriptor is rewritten only if its strides change, and only once no copy
/// can still read it.
void ProtocolLowering::guardRestride(RestrideOp op, Places &places) {
  ProtocolBuilder b(op);
  Value changes = b.fill(b.getI1Type(), 0);
  for (auto [axis, stride] : llvm::zip(op.getAxes(), op.getStrides()))
    changes = b.createOrFold<arith::OrIOp>(
        arith::CmpIOp::create(
            b, arith::CmpIPredicate::ne, stride,
            std::exchange(places[op.getMap()][axis - 1], stride)),
        changes);
  b.when(changes, [&] {
    if (llvm::any_of(op.getMap().getUsers(), llvm::IsaPred<TmaStoreOp>))
      awaitStores(b);
    // A ring whose loads have moving strides is never multicast.
    for (Ring &ring : llvm::make_second_range(rings))
      if (ring.producer == getRole(op) && ring.isFilledByTma() &&
          !ring.isMulticast)
        ring.awaitCopies(b, places.at(ring.op));
    op->moveBefore(b.getInsertionBlock(), b.getInsertionPoint());
  });
}

void ProtocolLowering::lowerRingOps(Block &block, Places &places) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto restride = dyn_cast<RestrideOp>(op))
      guardRestride(restride, places);
    else if (auto gather = dyn_cast<AllGatherOp>(op))
      lowerAllGather(gather, places[getSubject(&op)].front());
    else if (Value ring = getSubject(&op); ring && !roles)
      groups.lower(&op, places[ring]);
    else if (ring)
      rings.find(ring)->second.lower(&op, places[ring]);
    else if (tile::hasChannels(&op))
      carryPlaces(&op, places);
  }
}

/// Once every buffer has been given back, no load needs its descriptor, and the
/// partner and the tensor cores are done with this block.
void ProtocolLowering::finishLoads(Block &role, unsigned number,
                                   const Places &places) {
  Value map = findPooledMap<TmaLoadOp>(role);
  SmallVector<Ring *> drained;
  bool copiesByThreads = false;
  for (Ring &ring : llvm::make_second_range(rings)) {
    if (ring.producer != number)
      continue;
    copiesByThreads |= ring.isFilledByCpAsync();
    if (ring.isMulticast || ring.isReadByIssuers() ||
        (map && ring.isFilledByTma()))
      drained.push_back(&ring);
  }
  if (copiesByThreads) {
    NVVM::CpAsyncCommitGroupOp::create(b);
    NVVM::CpAsyncWaitGroupOp::create(b, 0);
  }
  if (drained.empty())
    return;
  b.when(roles.getWarps()[number] > 1 ? b.equal(b.getWarp(), 0) : nullptr, [&] {
    for (Ring *ring : drained)
      ring->drain(b, places.at(ring->op));
    if (map)
      b.when(b.elect(), [&] { FreeTensorMapsOp::create(b, map); });
  });
}

/// Shared memory only has to outlive the reads, a descriptor the whole store.
void ProtocolLowering::finishStores(Block &role) {
  if (llvm::none_of(llvm::make_pointer_range(role), tile::holds<TmaStoreOp>))
    return;
  Value map = findPooledMap<TmaStoreOp>(role);
  if (!map)
    return b.when(b.elect(), [&] {
      NVVM::CpAsyncBulkWaitGroupOp::create(b, 0, b.getUnitAttr());
    });
  awaitStores(b);
  b.when(b.equal(b.getThread(), 0), [&] { FreeTensorMapsOp::create(b, map); });
}

void ProtocolLowering::lowerWithoutRoles() {
  Block &body = kernel.front();
  if (!gathers.empty())
    initializeMbarriers();
  awaitEarlierKernel();
  lowerPingPong(body);
  auto own = llvm::to_vector(kernel.getOps<RingOp>());
  if (gathers.empty() && own.empty())
    return;
  Places places;
  for (AllGatherOp gather : gathers)
    places[getSubject(gather)].fill(b.i32(0));
  for (RingOp ring : own)
    places[ring].fill(b.i32(0));
  // The first loads need not wait for the other blocks to start.
  if (!gathers.empty()) {
    b.setInsertionPoint(body.findAncestorOpInBlock(*gathers.front()));
    NVVM::ClusterWaitOp::create(b, nullptr);
  }
  lowerRingOps(body, places);
  for (RingOp ring : own)
    ring.erase();
  tile::eraseDeadValues(kernel);
}

void ProtocolLowering::lowerRoles() {
  b.setInsertionPoint(roles);
  b.setLoc(roles.getLoc());
  initializeMbarriers();
  if (resources.getCluster() > 1)
    NVVM::ClusterWaitOp::create(b, nullptr);
  // A pair allocates together, so both blocks must have started.
  auto allocs = llvm::to_vector(kernel.getOps<TmemAllocOp>());
  for (TmemAllocOp alloc : allocs)
    alloc->moveBefore(roles);
  Value zero = b.i32(0);
  Ring::Place start;
  start.fill(b.i32(-1));
  start[Ring::Slot] = start[Ring::Phase] = zero;
  for (Region &region : roles.getRoles()) {
    Block &role = region.front();
    unsigned number = region.getRegionNumber();
    startRole(role, number);
    if (number == 0)
      lowerPingPong(role);
    Places places;
    role.walk([&](Operation *op) {
      if (Value subject = getSubject(op))
        places[subject].fill(zero);
    });
    for (Value ring : llvm::make_first_range(rings))
      places[ring] = start;
    lowerRingOps(role, places);
    b.setInsertionPointToEnd(&role);
    finishLoads(role, number, places);
    finishStores(role);
    // The computing role has seen every MMA end.
    if (number == 0)
      for (TmemAllocOp alloc : allocs)
        TmemFreeOp::create(b, alloc, alloc.getColumns());
  }
  for (Value ring : llvm::make_first_range(firstOfGroup))
    ring.getDefiningOp()->erase();
}

LogicalResult ProtocolLowering::findRings() {
  for (RingGroup &group : groupRings(kernel)) {
    FailureOr<Ring> ring = Ring::of(std::move(group));
    if (failed(ring))
      return failure();
    rings.insert({ring->op, *ring});
    for (RingOp op : ring->group.rings)
      firstOfGroup[op] = ring->op;
  }
  return success();
}

LogicalResult ProtocolLowering::run() {
  if (auto all = kernel.getOps<RolesOp>(); !all.empty())
    roles = *all.begin();
  if (failed(roles ? findRings() : groups.count(kernel)))
    return failure();
  kernel.walk([&](AllGatherOp gather) { gathers.push_back(gather); });
  for (AllGatherOp gather : gathers)
    if (!getPlan<AllocationAttr>(gather) || !gather->hasAttr(kBarriersKey))
      return gather.emitOpError(
          "has no shared memory; run --tile-gpu-allocate-shared");
  kernel.walk(lowerStoreWait);
  roles ? lowerRoles() : lowerWithoutRoles();
  for (AllGatherOp gather : gathers)
    gather.erase();
  if (roles || !gathers.empty())
    tile::eraseDeadValues(kernel);
  return success();
}

namespace {
struct LowerProtocol final
    : tile_gpu::impl::LowerProtocolPassBase<LowerProtocol> {
  void runOnOperation() override {
    tile::EntryOp kernel = getOperation();
    if (failed(checkPreconditions(kernel)))
      return signalPassFailure();
    FailureOr<tile::Target> target = tile::Target::of(kernel);
    FailureOr<ResourcesAttr> resources = requireResources(kernel);
    if (failed(target) || failed(resources) ||
        failed(
            requireMark(kernel, kSynchronizedAttr, "tile-gpu-insert-barriers")))
      return signalPassFailure();
    if (kernel->hasAttr(kProtocolLoweredAttr))
      return;
    kernel->setAttr(kProtocolLoweredAttr, UnitAttr::get(&getContext()));
    if (failed(ProtocolLowering(kernel, *target, *resources).run()))
      signalPassFailure();
  }
};
} // namespace

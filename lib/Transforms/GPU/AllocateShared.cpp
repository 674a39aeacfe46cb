#include "Analysis/GPU/LayoutNeeds.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Preconditions.h"
#include "Analysis/GPU/Scratch.h"
#include "TileDialect/Support/Remarks.h"
#include "TileDialect/Transforms/GPU/Passes.h"

namespace mlir::tile_gpu {
#define GEN_PASS_DEF_ALLOCATESHAREDPASS
#include "TileDialect/Transforms/GPU/Passes.h.inc"
} // namespace mlir::tile_gpu

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr StringLiteral kPass = "tile-gpu-allocate-shared";
static constexpr int64_t kMaxAlignment = 1024;
static constexpr int64_t kMinScratchLimit = 1024;
static constexpr int64_t kSmallScratchLimit = 8192;
static constexpr int64_t kUsualScratchLimit = 32768;
/// Small scratch areas are not reused, up to this total: reuse costs a barrier.
static constexpr int64_t kUnsharedScratchBytes = 1024;

namespace {
/// Memory that is in use from one op to another, numbered in program order.
struct Request {
  Operation *op;
  StringRef key;
  int64_t bytes;
  int64_t first = 0;
  int64_t last = INT64_MAX;
  int64_t offset = 0;
  /// Makes the order of equal requests the same on every run.
  size_t number = 0;
  /// Further ops that use the same memory.
  SmallVector<Operation *, 0> sharers = {};
};

class Liveness {
public:
  explicit Liveness(tile::EntryOp kernel) {
    kernel.walk([&](Operation *op) { ends.try_emplace(op, ends.size()); });
  }

  int64_t getPosition(Operation *op) const { return ends.at(op); }

  /// The first position of `op` and all that it holds.
  int64_t getStart(Operation *op) const {
    op->walk([&](Operation *first) {
      op = first;
      return WalkResult::interrupt();
    });
    return getPosition(op);
  }

  /// A use inside a loop or branch that does not hold the definition lasts as
  /// long as all of that.
  int64_t getLastUse(Value memory) const {
    Operation *owner = memory.getDefiningOp();
    int64_t last = getPosition(owner);
    SmallVector<Operation *> users(memory.getUsers());
    while (!users.empty()) {
      Operation *user = users.pop_back_val();
      // What one role writes to a ring, another waits for.
      if (isa<RingAcquireOp, RingCommitOp>(user))
        continue;
      // Program order says nothing of when a further role runs.
      if (getRole(user) != 0)
        return INT64_MAX;
      if (isa<ViewOp, RingWaitOp>(user))
        llvm::append_range(users, user->getUsers());
      user = getEndOfRead(user);
      while (user->getBlock() != owner->getBlock() &&
             !isa<RolesOp>(user->getParentOp()))
        user = user->getParentOp();
      last = std::max(last, getPosition(user));
    }
    return last;
  }

  /// An MMA that stays in flight reads its operand into the next iteration,
  /// so that operand lasts for all of the loop.
  std::pair<int64_t, int64_t> getSpan(StageOp stage) const {
    if (getRole(stage) != 0)
      return {0, INT64_MAX};
    auto isInFlight = [](Operation *reader) {
      return getEndOfRead(reader)->hasTrait<OpTrait::IsTerminator>();
    };
    if (llvm::none_of(getReaders(stage), isInFlight))
      return {getPosition(stage), getLastUse(stage)};
    return {getStart(stage->getParentOp()), getPosition(stage->getParentOp())};
  }

  /// A ring that its own warps fill is empty but between its first and its last
  /// op, in the innermost block that has them all.
  std::pair<int64_t, int64_t> getSpan(RingOp ring) const {
    SmallVector<Operation *> users(ring->getUsers());
    if (users.empty())
      return {0, 0};
    Block *block = users.front()->getBlock();
    for (Operation *user : users)
      while (!block->findAncestorOpInBlock(*user))
        block = block->getParentOp()->getBlock();
    users.append(getReaders(ring));
    int64_t first = INT64_MAX, last = 0;
    for (Operation *user : users) {
      user = block->findAncestorOpInBlock(*user);
      first = std::min(first, getStart(user));
      last = std::max(last, getPosition(user));
    }
    return {first, last};
  }

private:
  DenseMap<Operation *, int64_t> ends;
};
} // namespace

static bool isInTensorMemory(RingOp ring) {
  return ring.getType().getBuffer().isInTensorMemory();
}

static SmallVector<Request> collectRequests(tile::EntryOp kernel,
                                            const Liveness &liveness,
                                            int64_t scratchLimit) {
  SmallVector<Request> requests;
  bool hasRoles = !kernel.getOps<RolesOp>().empty();
  // The plan may have given all the memory to rings that their own warps fill.
  bool isTight = !hasRoles && !kernel.getOps<RingOp>().empty();
  int64_t unshared = isTight ? kUnsharedScratchBytes : 0;
  kernel.walk([&](Operation *op) {
    StringRef key = AllocationAttr::kKey;
    int64_t position = liveness.getPosition(op);
    if (auto ring = dyn_cast<RingOp>(op); ring && !hasRoles) {
      auto [first, last] = liveness.getSpan(ring);
      requests.push_back({op, key,
                          ring.getStages() * getStageBytes(ring.getType()),
                          first, last});
    } else if (ring) {
      int64_t stages = ring.getStages();
      if (!isInTensorMemory(ring))
        requests.push_back({op, key, stages * getStageBytes(ring.getType()), 0,
                            liveness.getLastUse(ring)});
      requests.push_back({op, kBarriersKey, stages * 2 * kMbarrierBytes});
    } else if (isa<TmemAllocOp>(op)) {
      // The instruction writes its address there.
      requests.push_back({op, key, sizeof(uint32_t)});
    } else if (auto gather = dyn_cast<AllGatherOp>(op)) {
      // Other blocks write to it while this one does other things.
      requests.push_back({op, key, kGatherSlots * getGatheredBytes(gather)});
      requests.push_back({op, kBarriersKey, kGatherSlots * kMbarrierBytes});
    } else if (auto maps = dyn_cast<TensorMapsOp>(op)) {
      if (!maps.getOnHost())
        requests.push_back({op, key, kTensorMapBytes * op->getNumResults()});
    } else if (auto stage = dyn_cast<StageOp>(op)) {
      auto [first, last] = liveness.getSpan(stage);
      requests.push_back({op, key, getBytes(stage.getType()), first, last});
    } else if (isa<TmaStoreOp>(op)) {
      requests.push_back({op, key, getScratchBytes(op, scratchLimit)});
    } else if (getRole(op) != 0) {
      if (int64_t bytes = getScratchBytes(op, kMinScratchLimit))
        requests.push_back({op, key, bytes});
    } else if (int64_t bytes = getScratchBytes(op, scratchLimit)) {
      bool lasts = unshared + bytes <= kUnsharedScratchBytes;
      unshared += lasts ? bytes : 0;
      requests.push_back(lasts ? Request{op, key, bytes}
                               : Request{op, key, bytes, position, position});
    }
  });
  for (auto [number, request] : llvm::enumerate(requests))
    request.number = number;
  return requests;
}

/// A TMA store waits until the earlier ones have read their scratch. So those
/// of one array, whose warps divide it alike, can use the same.
static void shareStoreScratch(SmallVector<Request> &requests) {
  DenseMap<std::tuple<Type, Value, Attribute>, Request *> first;
  for (Request &request : requests)
    if (auto store = dyn_cast<TmaStoreOp>(request.op))
      if (auto [found, isNew] =
              first.try_emplace({store.getTile().getType(), store.getMap(),
                                 store.getTileAxesAttr()},
                                &request);
          !isNew)
        found->second->sharers.push_back(std::exchange(request.op, nullptr));
  llvm::erase_if(requests, [](const Request &request) { return !request.op; });
}

/// First fit, largest first. Returns the total.
static int64_t place(MutableArrayRef<Request> requests) {
  llvm::sort(requests, [](const Request &a, const Request &b) {
    return std::pair(-a.bytes, a.number) < std::pair(-b.bytes, b.number);
  });
  int64_t total = 0;
  for (auto [count, request] : llvm::enumerate(requests)) {
    SmallVector<std::pair<int64_t, int64_t>> taken;
    for (const Request &other : requests.take_front(count))
      if (other.first <= request.last && request.first <= other.last)
        taken.emplace_back(other.offset, other.offset + other.bytes);
    llvm::sort(taken);

    auto alignment =
        std::clamp<int64_t>(llvm::bit_ceil<uint64_t>(request.bytes),
                            kMaxAccessBytes, kMaxAlignment);
    for (auto [begin, end] : taken)
      if (request.offset + request.bytes > begin && request.offset < end)
        request.offset = llvm::divideCeilSigned(end, alignment) * alignment;
    total = std::max(total, request.offset + request.bytes);
  }
  return total;
}

/// Takes a buffer from the deepest ring, if that has more than `minStages`.
/// Returns the bytes that this frees.
static int64_t shortenDeepestRing(tile::EntryOp kernel, int64_t minStages) {
  auto rings = llvm::filter_to_vector(kernel.getOps<RingOp>(),
                                      std::not_fn(isInTensorMemory));
  auto deepest = llvm::max_element(
      rings, [](RingOp a, RingOp b) { return a.getStages() < b.getStages(); });
  // With no roles, the code depends on the stages.
  if (rings.empty() || kernel.getOps<RolesOp>().empty() ||
      (*deepest).getStages() <= minStages)
    return 0;
  RingOp ring = *deepest;
  ring.setStages(ring.getStages() - 1);
  tile::remarkMissed(ring, kPass, "stream",
                     "the ring is cut to " + Twine(ring.getStages()) +
                         " stages, to make room for scratch");
  return getStageBytes(ring.getType());
}

/// A GPU starts blocks with no regard to tensor memory. One that waited for its
/// columns could keep a cluster or a grid barrier waiting for ever, so a block
/// takes enough shared memory to keep out those that would not get theirs.
static int64_t getLeastBytes(tile::EntryOp kernel, const tile::Target &target) {
  for (TmemAllocOp alloc : kernel.getOps<TmemAllocOp>())
    return target.getSharedBytesPerSM() /
           (tile::kTensorMemoryColumns / alloc.getColumns() + 1) /
           kMaxAlignment * kMaxAlignment;
  return 0;
}

namespace {
struct AllocateShared final
    : tile_gpu::impl::AllocateSharedPassBase<AllocateShared> {
  void runOnOperation() override {
    if (failed(checkPreconditions(getOperation())))
      return signalPassFailure();
    tile::EntryOp kernel = getOperation();
    FailureOr<tile::Target> target = tile::Target::of(kernel);
    FailureOr<ResourcesAttr> resources = requireResources(kernel);
    if (failed(target) || failed(resources) || failed(requireLayouts(kernel)))
      return signalPassFailure();
    if (getPlan<AllocationAttr>(kernel))
      return;

    Liveness liveness(kernel);
    SmallVector<Request> requests;
    auto tryLimit = [&](int64_t limit) {
      requests = collectRequests(kernel, liveness, limit);
      SmallVector<Request> shared = requests;
      shareStoreScratch(shared);
      int64_t total = place(requests);
      if (total <= resources->getSharedBudget() ||
          shared.size() == requests.size())
        return total;
      requests = std::move(shared);
      return place(requests);
    };
    auto fitScratch = [&] {
      // Scratch may be as large as the buffers whose place it can take.
      int64_t limit = std::max<int64_t>(
          kUsualScratchLimit,
          llvm::bit_floor<uint64_t>(tryLimit(kMinScratchLimit)));
      int64_t total = tryLimit(limit);
      while (total > resources->getSharedBudget() && limit > kMinScratchLimit) {
        // Each round takes two barriers, which cost more than a fifth stage
        // gains.
        if (limit > kSmallScratchLimit || shortenDeepestRing(kernel, 4) == 0)
          limit /= 2;
        total = tryLimit(limit);
      }
      return total;
    };
    int64_t total = fitScratch();
    // The plan cannot know the padding, nor how many ops need scratch that
    // lasts. An MMA in flight needs two buffers.
    auto freeBytes = [&](int64_t lacking) {
      int64_t freed = 0;
      for (int64_t bytes = 1; bytes > 0 && freed < lacking; freed += bytes)
        bytes = shortenDeepestRing(kernel, 2);
      return freed > 0;
    };
    while (freeBytes(total - target->getMaxSharedBytesPerBlock()))
      total = fitScratch();

    if (total > target->getMaxSharedBytesPerBlock()) {
      emitError(requests.front().op->getLoc())
          << "kernel '" << kernel.getName() << "' needs " << total
          << " bytes of shared memory, " << requests.front().bytes
          << " of them here, but " << target->getName() << " allows "
          << target->getMaxSharedBytesPerBlock();
      return signalPassFailure();
    }
    for (const Request &request : requests) {
      request.op->setDiscardableAttr(
          request.key,
          AllocationAttr::get(&getContext(), request.offset, request.bytes));
      for (Operation *op : request.sharers)
        setPlan<AllocationAttr>(op, request.offset, request.bytes);
    }
    total = std::max(total, getLeastBytes(kernel, *target));
    setPlan<AllocationAttr>(kernel, 0, total);
    tile::remarkPassed(kernel, kPass, "shared",
                       "the kernel uses " + Twine(total) +
                           " bytes of shared memory");
  }
};
} // namespace

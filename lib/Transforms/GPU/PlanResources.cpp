#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Scratch.h"
#include "Analysis/LoopInvariance.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Planner.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpSize;
using tile::kWarpsPerGroup;

/// Larger tiles would take minutes to compile, each thread's share unrolled.
static constexpr int64_t kMaxTileElements = int64_t{1} << 19;
static constexpr int64_t kMaxThreadRegisters = 255;
/// More would only spill, and take ptxas half a minute.
static constexpr int64_t kMaxThreadElements = 256;
/// Registers are granted in multiples of this.
static constexpr int64_t kRegisterStep = 8;
static constexpr int64_t kMinRegisters = 24;
/// For a copying role that only issues TMA, and for one that computes tiles.
static constexpr int64_t kCopyRegisters = 40;
static constexpr int64_t kBusyCopyRegisters = 88;
/// Shared memory set aside for mbarriers and descriptors, and for the least
/// scratch.
static constexpr int64_t kControlBytes = 1024;
static constexpr int64_t kMinScratchBytes = 2048;

namespace {
class ResourcePlanner {
public:
  ResourcePlanner(tile::EntryOp kernel, tile::Target target,
                  const PlanPassOptions &options,
                  MutableArrayRef<PlannedMma> mmas,
                  SmallVector<PlannedRing> &rings,
                  SmallVector<PlannedStore> &stores)
      : kernel(kernel), target(target), options(options), mmas(mmas),
        rings(rings), stores(stores) {}

  FailureOr<ResourcesAttr> run();

private:
  LogicalResult measureTiles();
  int64_t chooseWarps() const;
  int64_t getEntryHint(StringRef name, int64_t forced,
                       function_ref<bool(int64_t)> isPossible) const;
  Rearranged trace(Value operand) const;
  bool onlyAccumulates() const;
  bool isAllCopied() const;
  int64_t estimateRegisters() const;
  int64_t getSharedBudget(int64_t blocks) const;
  int64_t getStagedBytes(const PlannedMma &mma, bool invariant) const;
  int64_t getStagedBytes() const;
  int64_t getSpareBytes() const;
  bool fitStages(int64_t budget, int64_t minStages);
  void shrinkToFit(int64_t budget);
  ResourcesAttr makeResources(int64_t blocks) const;
  bool uses(MmaPath path) const {
    return llvm::any_of(
        mmas, [&](const PlannedMma &mma) { return mma.path == path; });
  }

  tile::EntryOp kernel;
  tile::Target target;
  const PlanPassOptions &options;
  MutableArrayRef<PlannedMma> mmas;
  SmallVector<PlannedRing> &rings;
  SmallVector<PlannedStore> &stores;

  int64_t largestTile = 1;
  /// The most elements that one loop carries.
  int64_t carriedElements = 0;
  /// The most accumulator elements that one block of IR keeps at a time.
  int64_t accumulators = 0;
  int64_t warps = 0;
};
} // namespace

LogicalResult ResourcePlanner::measureTiles() {
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes()) {
      if (getNumElements(type) > kMaxTileElements)
        return emitError(op->getLoc())
               << "the tile " << type << " could not be cut into pieces, and "
               << "has more than the " << kMaxTileElements
               << " elements that a block can hold";
      largestTile = std::max(largestTile, getNumElements(type));
    }
    return WalkResult::advance();
  });

  kernel.walk([&](scf::ForOp loop) {
    int64_t sum = 0;
    for (Type type : loop.getResultTypes())
      if (isa<RankedTensorType>(type))
        sum += getNumElements(type);
    carriedElements = std::max(carriedElements, sum);
  });

  DenseMap<Block *, int64_t> perBlock;
  for (const PlannedMma &mma : mmas) {
    Operation *earlier = mma.op->getOperand(2).getDefiningOp();
    int64_t copies =
        (earlier && isMma(earlier) ? 0 : 1) + (needsPromotion(mma.op) ? 1 : 0);
    int64_t &sum = perBlock[mma.op->getBlock()];
    sum += copies * getNumElements(mma.op->getResult(0).getType());
    accumulators = std::max(accumulators, sum);
  }
  return failure(result.wasInterrupted());
}

int64_t ResourcePlanner::chooseWarps() const {
  // The warps that give each thread `share` of `elements`, within limits.
  auto spread = [](int64_t elements, int64_t share, int64_t limit) {
    return std::clamp<int64_t>(llvm::bit_ceil<uint64_t>(llvm::divideCeilSigned(
                                   elements, share * kWarpSize)),
                               1, limit);
  };
  int64_t limit = rings.empty() ? tile::kMaxWarps : tile::kMaxWarps / 2;
  int64_t atLeast = spread(largestTile, kMaxThreadElements, limit);
  if (!uses(MmaPath::Wgmma) && !uses(MmaPath::MmaSync)) {
    // Fill four warps with one wide access each, then give each thread more
    // loads in flight, and only then add warps.
    return std::max({spread(largestTile, 8, 4),
                     spread(std::max(largestTile, carriedElements), 32, 16),
                     spread(largestTile, 64, limit)});
  }

  atLeast = std::max(atLeast, spread(accumulators, 192, 16));
  for (const PlannedMma &mma : mmas) {
    Type result = mma.op->getResult(0).getType();
    int64_t rows = getNumElements(result) / tile::getTileShape(result).back();
    // Two groups keep the tensor cores busy while one of them does other work.
    if (mma.path == MmaPath::Wgmma)
      atLeast =
          std::max(atLeast, std::min<int64_t>(rows / fragments::kRows, 8));
  }
  return std::max(
      {atLeast, spread(accumulators, 4, 4),
       spread(accumulators, 64, 8) / (uses(MmaPath::Wgmma) ? 2 : 1)});
}

/// The option if it is set, else the hint; 0 if that cannot be honoured.
int64_t
ResourcePlanner::getEntryHint(StringRef name, int64_t forced,
                              function_ref<bool(int64_t)> isPossible) const {
  std::optional<int64_t> value = forced > 0 ? forced : getHint(kernel, name);
  if (!value || (*value > 0 && isPossible(*value)))
    return value.value_or(0);
  tile::remarkMissed(kernel, kPlanPass, "hint",
                     name + " = " + Twine(*value) +
                         " is dropped: this kernel cannot run that way");
  return 0;
}

/// Where an operand comes from, once TMA has done its share of the work.
Rearranged ResourcePlanner::trace(Value operand) const {
  SmallVector<Operation *> roundings;
  for (const PlannedRing &ring : rings)
    if (ring.roundsToTf32)
      for (Operation *load : ring.loads)
        roundings.push_back(findTf32Rounding(load->getResult(0)));
  return Rearranged::of(operand, roundings);
}

/// Whether every MMA only adds loaded tiles to an accumulator, by wgmma.
bool ResourcePlanner::onlyAccumulates() const {
  return llvm::all_of(mmas, [&](const PlannedMma &each) {
    return each.path == MmaPath::Wgmma &&
           isa<BlockArgument>(each.op->getOperand(2)) &&
           isa_and_nonnull<tile::LoadViewOp, tile::LoadPtrOp>(
               trace(each.op->getOperand(0)).root.getDefiningOp());
  });
}

/// What a computing thread needs so as not to spill.
int64_t ResourcePlanner::estimateRegisters() const {
  constexpr int64_t kAddressing = 32;
  int64_t threads = warps * kWarpSize;
  if (mmas.empty())
    return kAddressing + 2 * largestTile / threads;
  int64_t held = accumulators / threads;
  if (onlyAccumulates())
    return kAddressing + held + (isAllCopied() ? 0 : kMinRegisters);
  return kAddressing + held * 3 / 2 + kMinRegisters;
}

int64_t ResourcePlanner::getSharedBudget(int64_t blocks) const {
  return std::min(target.getMaxSharedBytesPerBlock(),
                  target.getSharedBytesPerSM() / blocks -
                      tile::kReservedSharedBytes);
}

/// The bytes of the operands that are staged outside the MMA's block of IR,
/// if `invariant`, or else inside it.
int64_t ResourcePlanner::getStagedBytes(const PlannedMma &mma,
                                        bool invariant) const {
  int64_t bytes = 0;
  for (OpOperand &operand : mma.op->getOpOperands().take_front(2)) {
    auto [root, toRoot] = trace(operand.get());
    bool isInPlace = llvm::any_of(rings, [&](const PlannedRing &ring) {
      return llvm::is_contained(ring.loads, root.getDefiningOp()) &&
             canReadInPlace(
                 mma.path, operand,
                 toRoot.then(getPanelBuffer(ring.getTile(), ring.innerAxis)
                                 .getOffsetMap()));
    });
    bool isSliced = mma.slices > 1;
    bool isOutside = !isSliced && root.getParentBlock() != mma.op->getBlock();
    if (isOutside == invariant &&
        (isSliced || !(isInPlace || staysInRegisters(mma.path, operand))))
      bytes += getBytes(root.getType()) / mma.slices;
  }
  return bytes;
}

int64_t ResourcePlanner::getStagedBytes() const {
  int64_t lasting = 0;
  int64_t passing = 0;
  for (const PlannedMma &mma : mmas) {
    lasting += getStagedBytes(mma, /*invariant=*/true);
    passing = std::max(passing, getStagedBytes(mma, /*invariant=*/false));
  }
  return lasting + passing;
}

/// Whether all tiles come and go by the copy engines, and none is reduced.
/// Threads then hold no addresses, and have no reason to exchange elements.
bool ResourcePlanner::isAllCopied() const {
  DenseSet<Operation *> copied;
  for (const PlannedRing &ring : rings)
    copied.insert_range(ring.loads);
  for (const PlannedStore &store : stores)
    copied.insert(store.op);
  return !tile::containsOp(kernel, [&](Operation *op) {
    return isa<tile::ReduceOp, tile::ScanOp>(op) ||
           (op->getNumRegions() == 0 && !isMemoryEffectFree(op) &&
            !isa<tile::AssertOp>(op) && !copied.contains(op));
  });
}

int64_t ResourcePlanner::getSpareBytes() const {
  return kControlBytes + (isAllCopied() ? 0 : kMinScratchBytes);
}

/// Takes stages from the deepest rings until all fit, leaving each `minStages`.
bool ResourcePlanner::fitStages(int64_t budget, int64_t minStages) {
  int64_t bytes = 0;
  for (PlannedStore &store : stores)
    bytes +=
        getBulkStoreBytes(store.op.getValue().getType(), store.innerAxis, 0);
  for (PlannedRing &ring : rings) {
    ring.stages = std::min(ring.wantedStages, ring.isReused ? 1 : minStages);
    bytes += ring.stages * getBytes(ring.getTile());
  }
  // What follows walks the kernel, which is too dear for each ring of hundreds.
  if (bytes > budget)
    return false;
  bytes += getSpareBytes() + getStagedBytes();
  if (bytes > budget)
    return false;
  for (PlannedRing &ring : rings) {
    bytes += (ring.wantedStages - ring.stages) * getBytes(ring.getTile());
    ring.stages = ring.wantedStages;
  }
  // A second buffer for a reused tile is worth less than a third for the
  // others.
  auto getSurplus = [&](const PlannedRing &ring) {
    return ring.isReused
               ? (ring.stages - 1) * std::max<int64_t>(4 - minStages, 1)
               : ring.stages - minStages;
  };
  while (bytes > budget) {
    auto *deepest = llvm::max_element(
        rings, [&](const PlannedRing &a, const PlannedRing &b) {
          return getSurplus(a) < getSurplus(b);
        });
    --deepest->stages;
    bytes -= getBytes(deepest->getTile());
  }
  return true;
}

void ResourcePlanner::shrinkToFit(int64_t budget) {
  while (!fitStages(budget, /*minStages=*/2) && !stores.empty())
    tile::remarkMissed(
        stores.pop_back_val().op, kPlanPass, "stream",
        "the store does not use TMA: its buffer does not fit in shared memory");
  while (!fitStages(budget, /*minStages=*/1) && !rings.empty()) {
    for (Operation *load : rings.pop_back_val().loads)
      tile::remarkMissed(load, kPlanPass, "stream",
                         "the load cannot run ahead: its buffer does not fit "
                         "in shared memory");
  }
  while (getSpareBytes() + getStagedBytes() > budget) {
    auto getTotal = [&](const PlannedMma &mma) {
      return getStagedBytes(mma, true) + getStagedBytes(mma, false);
    };
    PlannedMma &largest =
        *llvm::max_element(mmas, [&](const PlannedMma &a, const PlannedMma &b) {
          return getTotal(a) < getTotal(b);
        });
    Type lhs = largest.op->getOperand(0).getType();
    int64_t depth = tile::getTileShape(lhs).back() / largest.slices;
    if (largest.path == MmaPath::Wgmma &&
        depth * getElementBytes(lhs) == fragments::kDepthBytes)
      largest = {largest.op, MmaPath::MmaSync};
    else if (depth > 1)
      largest.slices *= 2;
    else
      return;
    tile::remarkMissed(largest.op, kPlanPass, "mma",
                       "the operands do not fit in shared memory, and are "
                       "staged in slices");
  }
}

ResourcesAttr ResourcePlanner::makeResources(int64_t blocks) const {
  Replay replay;
  bool copiesByThreads = false;
  for (const PlannedRing &ring : rings) {
    copiesByThreads |= ring.engine == CopyEngine::CpAsync;
    for (Operation *load : ring.loads)
      (void)replay.add(load);
  }
  bool isBusy = copiesByThreads || replay.hasTiles();
  int64_t copyWarps = rings.empty() ? 0 : (isBusy ? kWarpsPerGroup : 1);

  auto roundDown = [](int64_t count) {
    return count / kRegisterStep * kRegisterStep;
  };
  // Each quarter of an SM has its own registers, so warps count in fours.
  auto getShare = [&](int64_t blockWarps) {
    int64_t resident = llvm::divideCeilSigned(blocks * blockWarps, 4) * 4;
    return std::min(kMaxThreadRegisters,
                    roundDown(tile::kRegistersPerSM / (resident * kWarpSize)));
  };
  auto make = [&](int64_t atLaunch, int64_t compute, int64_t copy) {
    return ResourcesAttr::get(kernel->getContext(), warps, copyWarps, atLaunch,
                              compute, copy, getSharedBudget(blocks), false,
                              false);
  };
  int64_t even = getShare(warps + copyWarps);
  if (rings.empty() || !target.hasWgmma() || warps < kWarpsPerGroup)
    return make(even, even, 0);

  // Moving registers takes a whole copying group, which may lower the count at
  // launch. ptxas fits each single instruction into that count.
  int64_t atLaunch = getShare(warps + kWarpsPerGroup);
  int64_t copy = isBusy ? kBusyCopyRegisters : kCopyRegisters;
  int64_t compute = roundDown(
      std::min(kMaxThreadRegisters,
               atLaunch + (atLaunch - copy) * kWarpsPerGroup / warps));
  if (compute <= even || (atLaunch < even && estimateRegisters() <= even))
    return make(even, even, 0);
  return make(atLaunch, compute, copy);
}

FailureOr<ResourcesAttr> ResourcePlanner::run() {
  if (failed(measureTiles()))
    return failure();
  warps = chooseWarps();
  int64_t hinted = getEntryHint(
      "num_worker_warps_per_cta", options.warps, [&](int64_t count) {
        return llvm::isPowerOf2_64(count) &&
               count <= tile::kMaxWarps / (rings.empty() ? 1 : 2) &&
               count >= (uses(MmaPath::Wgmma) ? kWarpsPerGroup : 1) &&
               count >= std::min(warps, llvm::divideCeilSigned(
                                            largestTile,
                                            kMaxThreadElements * kWarpSize));
      });
  if (hinted)
    warps = hinted;

  auto canHost = [&](int64_t blocks, int64_t minStages) {
    constexpr int64_t kMaxResidentWarps = 64;
    if (blocks > tile::kMaxWarps)
      return false;
    ResourcesAttr resources = makeResources(blocks);
    return blocks == 1 ||
           (blocks * (warps + resources.getCopyWarps()) <= kMaxResidentWarps &&
            resources.getComputeRegisters() >=
                (mmas.empty()
                     ? kMinRegisters + largestTile / (warps * kWarpSize)
                     : estimateRegisters()) &&
            fitStages(getSharedBudget(blocks), minStages));
  };
  // Two blocks of one group each do not wait for each other, and one's epilogue
  // runs under the other's MMAs.
  if (!hinted && warps == 2 * kWarpsPerGroup && !rings.empty() &&
      !mmas.empty() && onlyAccumulates() && options.occupancy != 1 &&
      getHint(kernel, "occupancy") != 1) {
    warps /= 2;
    if (!canHost(2, 3))
      warps *= 2;
  }
  int64_t blocks =
      getEntryHint("occupancy", options.occupancy,
                   [&](int64_t count) { return canHost(count, 2); });
  // A second block hides the first one's start and end. Left alone, ptxas may
  // give a wide block a few registers too many for that.
  bool isWideAndLight =
      mmas.empty() &&
      (warps == 16 || (warps == 8 && carriedElements > largestTile)) &&
      largestTile <= 16 * warps * kWarpSize;
  if (blocks == 0)
    blocks = (!rings.empty() || isWideAndLight) && canHost(2, 3) ? 2 : 1;
  shrinkToFit(getSharedBudget(blocks));
  return makeResources(blocks);
}

FailureOr<ResourcesAttr> tile_gpu::planResources(
    tile::EntryOp kernel, tile::Target target, const PlanPassOptions &options,
    MutableArrayRef<PlannedMma> mmas, SmallVector<PlannedRing> &rings,
    SmallVector<PlannedStore> &stores) {
  return ResourcePlanner(kernel, target, options, mmas, rings, stores).run();
}

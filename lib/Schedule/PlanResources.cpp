#include "Analysis/GPU/Lookahead.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Scratch.h"
#include "Analysis/GPU/StoreOrder.h"
#include "Analysis/GPU/Window.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Planner.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/TensorMemory.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/LongAxis.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::kWarpSize;
using tile::kWarpsPerGroup;

/// Larger tiles would take minutes to compile, each thread's share unrolled.
static constexpr int64_t kMaxTileElements = int64_t{1} << 19;
/// Registers are granted in multiples of this.
static constexpr int64_t kRegisterStep = 8;
static constexpr int64_t kMinWgmmaRegisters = 64;
/// What a copying role needs more if it rewrites descriptors, copies a side
/// input, or keeps the counters of more loops than usual.
static constexpr int64_t kExtraCopyRegisters = 16, kUsualLoops = 3;
/// Shared memory set aside for mbarriers and descriptors, and for the least
/// scratch.
static constexpr int64_t kControlBytes = 1024;
static constexpr int64_t kMinScratchBytes = 2048;

namespace {
/// Operands that agree in all this share a buffer.
using StagedOperand = std::tuple<Value, LinearMap, Type, unsigned, MmaPath>;

class ResourcePlanner {
public:
  ResourcePlanner(tile::EntryOp kernel, tile::Target target,
                  const Schedule &schedule, MutableArrayRef<PlannedMma> mmas,
                  SmallVector<PlannedRing> &rings,
                  SmallVector<PlannedStore> &stores)
      : kernel(kernel), target(target), schedule(schedule), mmas(mmas),
        rings(rings), stores(stores) {}

  FailureOr<ResourcesAttr> run();

private:
  LogicalResult check() const;
  bool isAllCopied() const;
  bool onlyMultipliesBuffers() const;
  int64_t getSharedBudget() const;
  int64_t getStagedBytes(const PlannedMma &mma, bool invariant,
                         SmallVector<StagedOperand> *counted = nullptr) const;
  int64_t getStagedBytes() const;
  int64_t getSpareBytes() const;
  bool fitStages(int64_t budget, int64_t minStages);
  void dropRing(PlannedRing *ring);
  void dropOptionalRings(int64_t budget, int64_t minStages,
                         function_ref<bool(const PlannedRing &)> mayDrop);
  void shrinkToFit(int64_t budget);
  int64_t countIssuers() const;
  ResourcesAttr makeResources() const;

  tile::EntryOp kernel;
  tile::Target target;
  const Schedule &schedule;
  MutableArrayRef<PlannedMma> mmas;
  SmallVector<PlannedRing> &rings;
  SmallVector<PlannedStore> &stores;
};
} // namespace

LogicalResult ResourcePlanner::check() const {
  WalkResult result = kernel->walk([&](Operation *op) -> WalkResult {
    for (Type type : op->getResultTypes())
      if (getNumElements(type) > kMaxTileElements)
        return emitError(op->getLoc())
               << "the tile " << type << " could not be cut into pieces, and "
               << "has more than the " << kMaxTileElements
               << " elements that a block can hold";
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  int64_t most = getMaxWarps(rings);
  int64_t least = std::clamp<int64_t>(
      getLargestTile(kernel) / (kMaxThreadElements * kWarpSize),
      uses(mmas, MmaPath::Wgmma) ? kWarpsPerGroup : 1, most);
  if (schedule.warps < least || schedule.warps > most)
    return emitError(kernel->getLoc())
           << "the kernel takes " << least << " to " << most << " warps, not "
           << schedule.warps;
  return success();
}

int64_t ResourcePlanner::getSharedBudget() const {
  return std::min(target.getMaxSharedBytesPerBlock(),
                  target.getSharedBytesPerSM() / schedule.blocks -
                      tile::kReservedSharedBytes);
}

/// The bytes of the operands that are staged outside the MMA's block of IR,
/// if `invariant`, or else inside it. Those in `counted` have their buffer
/// already.
int64_t
ResourcePlanner::getStagedBytes(const PlannedMma &mma, bool invariant,
                                SmallVector<StagedOperand> *counted) const {
  int64_t bytes = 0;
  for (OpOperand &operand : mma.op->getOpOperands().take_front(2)) {
    auto [root, toRoot] = traceOperand(operand.get(), rings);
    bool isInPlace = llvm::any_of(rings, [&](const PlannedRing &ring) {
      return llvm::is_contained(ring.loads, root.getDefiningOp()) &&
             canReadInPlace(mma.path, operand,
                            toRoot.then(ring.getBuffer().getOffsetMap()));
    });
    // The rings in which an issuer gets its operands last for the whole kernel.
    if (mma.path == MmaPath::Tcgen05) {
      if (invariant && !isInPlace && !goesToTensorMemory(operand))
        bytes +=
            countHandOverStages(operand) * getBytes(operand.get().getType());
      continue;
    }
    StagedOperand key{root, toRoot, operand.get().getType(),
                      operand.getOperandNumber(), mma.path};
    bool isSliced = mma.slices > 1;
    bool isOutside = !isSliced && root.getParentBlock() != mma.op->getBlock();
    if (isOutside == invariant &&
        (isSliced || !(isInPlace || staysInRegisters(mma.path, operand))) &&
        !(counted && llvm::is_contained(*counted, key))) {
      bytes += getBytes(operand.get().getType()) / mma.slices;
      if (counted)
        counted->push_back(key);
    }
  }
  return bytes;
}

int64_t ResourcePlanner::getStagedBytes() const {
  int64_t lasting = 0;
  int64_t passing = 0;
  kernel->walk([&](StageOp stage) { lasting += getBytes(stage.getType()); });
  SmallVector<StagedOperand> counted, countedInBlocks;
  DenseMap<Block *, int64_t> inBlocks;
  for (const PlannedMma &mma : mmas) {
    inBlocks[mma.op->getBlock()] +=
        mma.slices > 1
            ? kStagingRoomBytes + 1
            : getStagedBytes(mma, /*invariant=*/false, &countedInBlocks);
    lasting += getStagedBytes(mma, /*invariant=*/true, &counted);
    passing = std::max(passing, getStagedBytes(mma, /*invariant=*/false));
  }
  for (auto [block, bytes] : inBlocks)
    if (bytes <= kStagingRoomBytes)
      passing = std::max(passing, bytes);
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

/// Whether the computing warps fill the rings in a run of loops that hold only
/// addresses, copies, and all the MMAs, which add up what is copied. Then no
/// scratch is needed while the rings are in use.
bool ResourcePlanner::onlyMultipliesBuffers() const {
  // A sum that changes hands between MMAs of two kinds changes its layout.
  if (rings.empty() || needsCopyingRole(rings) || !schedule.swapped.empty())
    return false;
  DenseSet<Operation *> known;
  SetVector<Operation *> loops;
  for (const PlannedRing &ring : rings) {
    for (Operation *load : ring.loads) {
      std::optional<Lookahead> ahead = Lookahead::of(load);
      if (!ahead)
        return false;
      known.insert(load);
      known.insert_range(ahead->ops);
      loops.insert(ahead->getOutermost());
    }
  }
  for (const PlannedMma &mma : mmas)
    for (OpOperand &operand : mma.op->getOpOperands().take_front(2))
      known.insert(findFragmentRounding(operand));
  auto mayNeedScratch = [&](Operation *op) {
    return !known.contains(op) && !isMma(op) &&
           !isa<scf::ForOp, tile::PermuteOp, tile::ReshapeOp>(op) &&
           (llvm::any_of(op->getResultTypes(),
                         llvm::IsaPred<RankedTensorType>) ||
            !isMemoryEffectFree(op));
  };
  size_t met = 0;
  for (Operation &op : *loops.front()->getBlock()) {
    met += loops.contains(&op);
    if ((loops.contains(&op) || (met > 0 && met < loops.size())) &&
        tile::containsOp(&op, mayNeedScratch))
      return false;
  }
  return met == loops.size() && llvm::all_of(mmas, [&](const PlannedMma &mma) {
           return isa<BlockArgument>(mma.op->getOperand(2)) &&
                  llvm::any_of(loops, [&](Operation *loop) {
                    return loop->isAncestor(mma.op);
                  });
         });
}

int64_t ResourcePlanner::getSpareBytes() const {
  // Such rings have no mbarriers, and leave their memory to the epilogue.
  if (onlyMultipliesBuffers())
    return 0;
  return kControlBytes + (isAllCopied() ? 0 : kMinScratchBytes);
}

/// Takes stages from the deepest rings until all fit, leaving each `minStages`.
bool ResourcePlanner::fitStages(int64_t budget, int64_t minStages) {
  int64_t bytes = 0;
  // The stores to one view can do with one buffer, and so can the sums.
  DenseSet<std::pair<Value, int64_t>> views;
  for (auto [store, innerAxis] : stores) {
    int64_t least = isBulkSum(store) ? kSumScratchBytes : 0;
    if (views.insert({tile::getAddress(store).front(), least}).second)
      bytes +=
          getBulkStoreBytes(store->getOperand(0).getType(), innerAxis, least);
  }
  for (PlannedRing &ring : rings) {
    ring.stages = std::min(ring.wantedStages, ring.isReused ? 1 : minStages);
    bytes += ring.stages * ring.getBytes();
  }
  // What follows walks the kernel, which is too dear for each ring of hundreds.
  if (bytes > budget)
    return false;
  bytes += getSpareBytes() + getStagedBytes();
  if (bytes > budget)
    return false;
  for (PlannedRing &ring : rings) {
    bytes += (ring.wantedStages - ring.stages) * ring.getBytes();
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
    bytes -= deepest->getBytes();
  }
  return true;
}

void ResourcePlanner::dropRing(PlannedRing *ring) {
  for (Operation *load : ring->loads)
    tile::remarkMissed(load, kPlanPass, "stream",
                       "the load cannot run ahead: its buffer does not fit in "
                       "shared memory");
  rings.erase(ring);
}

/// Drops the largest until the others have `minStages`.
void ResourcePlanner::dropOptionalRings(
    int64_t budget, int64_t minStages,
    function_ref<bool(const PlannedRing &)> mayDrop) {
  auto getGain = [&](const PlannedRing &ring) {
    return ring.isOptional && mayDrop(ring) ? ring.getBytes() : 0;
  };
  while (!rings.empty()) {
    PlannedRing *largest = std::ranges::max_element(rings, {}, getGain);
    if (getGain(*largest) == 0 || fitStages(budget, minStages))
      return;
    dropRing(largest);
  }
}

void ResourcePlanner::shrinkToFit(int64_t budget) {
  // Every step gains more from a third stage than an epilogue from its ring.
  dropOptionalRings(budget, /*minStages=*/3, [](const PlannedRing &ring) {
    return ring.isReused && ring.getBytes() > kSmallTileBytes;
  });
  dropOptionalRings(budget, /*minStages=*/2,
                    [](const PlannedRing &) { return true; });
  while (!fitStages(budget, /*minStages=*/2) && !stores.empty())
    tile::remarkMissed(
        stores.pop_back_val().op, kPlanPass, "stream",
        "the store does not use TMA: its buffer does not fit in shared memory");
  // A reused tile may as well be loaded into registers, where a small one would
  // stay anyway.
  for (int64_t minStages : {2, 1}) {
    while (!needsCopyingRole(rings) && !fitStages(budget, minStages)) {
      auto *reused = llvm::find_if(rings, [&](const PlannedRing &ring) {
        return ring.isReused &&
               (minStages == 1 ||
                ring.getBytes() <= schedule.warps * kMaxKeptWarpBytes);
      });
      if (reused == rings.end())
        break;
      dropRing(reused);
    }
  }
  while (!fitStages(budget, /*minStages=*/1) && !rings.empty())
    dropRing(&rings.back());
  while (!mmas.empty() && getSpareBytes() + getStagedBytes() > budget) {
    auto getTotal = [&](const PlannedMma &mma) {
      return getStagedBytes(mma, true) + getStagedBytes(mma, false);
    };
    PlannedMma &largest =
        *llvm::max_element(mmas, [&](const PlannedMma &a, const PlannedMma &b) {
          return getTotal(a) < getTotal(b);
        });
    Type lhs = largest.op->getOperand(0).getType();
    int64_t depth = tile::getTileShape(lhs).back() / largest.slices;
    if (largest.path == MmaPath::Tcgen05) {
      largest.path = MmaPath::MmaSync;
      tile::remarkMissed(largest.op, kPlanPass, "mma",
                         "the MMA uses mma_sync after all: the operands of "
                         "tcgen05 do not fit in shared memory");
      continue;
    }
    if (largest.path == MmaPath::Wgmma &&
        depth * getElementBytes(lhs) == fragments::kDepthBytes)
      largest = {largest.op, MmaPath::MmaSync};
    else if (largest.path != MmaPath::MmaSync && depth > 1)
      largest.slices *= 2;
    else
      return;
    tile::remarkMissed(largest.op, kPlanPass, "mma",
                       "the operands do not fit in shared memory, and are "
                       "staged in slices");
  }
}

static int64_t countLoopsAround(Operation *op) {
  int64_t loops = 0;
  while ((op = op->getParentOfType<LoopLikeOpInterface>()))
    ++loops;
  return loops;
}

/// At most, since MMAs may share one.
int64_t ResourcePlanner::countIssuers() const {
  return std::min<int64_t>(
      tmem::kMaxIssuers,
      std::ranges::count(mmas, MmaPath::Tcgen05, &PlannedMma::path));
}

/// Whether the warp that starts TMA's copies can fill `ring` as well. A whole
/// group would take registers that the computing warps need.
static bool suitsOneWarp(const PlannedRing &ring) {
  constexpr int64_t kMaxElements = 256;
  Replay replay;
  return ring.engine == CopyEngine::CpAsync && ring.isOptional &&
         llvm::all_of(ring.loads,
                      [&](Operation *load) {
                        return getNumElements(load->getResult(0).getType()) <=
                                   kMaxElements &&
                               !replay.add(load);
                      }) &&
         !replay.hasTiles(kMaxElements);
}

ResourcesAttr ResourcePlanner::makeResources() const {
  int64_t warps = schedule.warps;
  Replay replay;
  bool copiesByThreads = false, needsMore = false;
  for (const PlannedRing &ring : rings) {
    if (suitsOneWarp(ring)) {
      needsMore = true;
      continue;
    }
    copiesByThreads |= ring.engine == CopyEngine::CpAsync;
    for (Operation *load : ring.loads) {
      if (!ring.isSelfFilled)
        (void)replay.add(load);
      needsMore |=
          countLoopsAround(load) > kUsualLoops ||
          (ring.engine == CopyEngine::Tma && !findMovingStrides(load).empty());
    }
  }
  bool isBusy = copiesByThreads || replay.hasTiles();
  int64_t copyWarps =
      needsCopyingRole(rings) ? (isBusy ? kWarpsPerGroup : 1) : 0;

  auto roundDown = [](int64_t count) {
    return count / kRegisterStep * kRegisterStep;
  };
  // Each quarter of an SM has its own registers, so warps count in fours.
  auto getShare = [&](int64_t blockWarps) {
    int64_t resident =
        llvm::divideCeilSigned(schedule.blocks * blockWarps, 4) * 4;
    return std::min(kMaxThreadRegisters,
                    roundDown(tile::kRegistersPerSM / (resident * kWarpSize)));
  };
  auto make = [&](int64_t atLaunch, int64_t compute, int64_t copy) {
    return ResourcesAttr::get(kernel->getContext(), warps, copyWarps, atLaunch,
                              compute, copy, getSharedBudget(), 1, false);
  };
  int64_t others = copyWarps + countIssuers();
  int64_t even = getShare(warps + others);
  if (!needsCopyingRole(rings) ||
      !target.has(tile::Feature::RegisterTransfer) || warps < kWarpsPerGroup)
    return make(even, even, 0);

  // Moving registers takes a whole copying group, which may lower the count at
  // launch. ptxas fits each single instruction into that count.
  others = llvm::divideCeilSigned(others, kWarpsPerGroup) * kWarpsPerGroup;
  int64_t atLaunch = getShare(warps + others);
  int64_t copy =
      isBusy ? kBusyCopyRegisters
             : schedule.copyRegisters + (needsMore ? kExtraCopyRegisters : 0);
  int64_t compute = roundDown(std::min(
      kMaxThreadRegisters, atLaunch + (atLaunch - copy) * others / warps));
  if (compute <= even || schedule.copyRegisters == 0)
    return make(even, even, 0);
  return make(atLaunch, compute, copy);
}

FailureOr<ResourcesAttr> ResourcePlanner::run() {
  if (failed(check()))
    return failure();
  shrinkToFit(getSharedBudget());
  ResourcesAttr resources = makeResources();
  int64_t warps = schedule.warps + resources.getCopyWarps() + countIssuers();
  if (resources.getCopyRegisters())
    warps = llvm::divideCeilSigned(warps, kWarpsPerGroup) * kWarpsPerGroup;
  if (schedule.blocks * warps > target.maxResidentWarps)
    return emitError(kernel.getLoc()) << "an SM cannot hold " << schedule.blocks
                                      << " blocks of " << warps << " warps";
  // ptxas cannot spill what one instruction takes.
  for (MmaPath path : {MmaPath::Wgmma, MmaPath::Tcgen05})
    if (uses(mmas, path) && resources.getRegisters() < kMinWgmmaRegisters)
      return emitError(kernel.getLoc())
             << stringifyMmaPath(path) << " needs " << kMinWgmmaRegisters
             << " registers a thread, but " << schedule.blocks
             << " blocks leave " << resources.getRegisters();
  return resources;
}

FailureOr<ResourcesAttr> tile_gpu::planResources(
    tile::EntryOp kernel, tile::Target target, const Schedule &schedule,
    MutableArrayRef<PlannedMma> mmas, SmallVector<PlannedRing> &rings,
    SmallVector<PlannedStore> &stores) {
  return ResourcePlanner(kernel, target, schedule, mmas, rings, stores).run();
}

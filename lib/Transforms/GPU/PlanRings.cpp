#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "Support/Remarks.h"
#include "Transforms/GPU/Planner.h"

using namespace mlir;
using namespace mlir::tile_gpu;

static constexpr int64_t kMaxStages = 8;
static constexpr int64_t kMaxLatency = 10;

static void remarkMissed(Operation *load, const Twine &message) {
  tile::remarkMissed(load, kPlanPass, "stream", message);
}

static bool isInLoop(Operation *op) {
  return op->getParentOfType<LoopLikeOpInterface>() != nullptr;
}

/// Whether `load` runs once for many steps of a loop that uses its tile, or
/// only once at all.
static bool isReused(Operation *load) {
  return !isInLoop(load) ||
         llvm::any_of(load->getBlock()->getOps<LoopLikeOpInterface>(),
                      tile::holds<tile::MmaFOp, tile::MmaIOp>);
}

/// How many buffers the load could use; 0 if it should stay in its place.
static int64_t getWantedStages(Operation *load, int64_t forced) {
  Value tile = load->getResult(0);
  std::optional<int64_t> latency = getHint(load, "latency");
  if (latency && (*latency < 1 || *latency > kMaxLatency || !isInLoop(load))) {
    remarkMissed(load, isInLoop(load)
                           ? "the latency hint is dropped: it is not 1 to 10"
                           : "the latency hint is dropped: there is no loop");
    latency.reset();
  }
  Type element = getElementTypeOrSelf(tile);
  if (!isa<RankedTensorType>(tile.getType()) || tile.use_empty() ||
      element.getIntOrFloatBitWidth() < 8 || !(feedsMma(tile) || latency > 1))
    return 0;
  if (isReused(load))
    return isInLoop(load) ? 2 : 1;
  if (forced > 0)
    return forced;
  return latency ? *latency + 1 : kMaxStages;
}

static std::optional<CopyEngine>
chooseEngine(Operation *load, bool hasTma,
             const tile::AxisInfoAnalysis &facts) {
  if (std::optional<StringRef> obstacle = Replay().add(load)) {
    remarkMissed(load, "the load cannot run ahead: " + *obstacle);
    return std::nullopt;
  }
  if (auto viewLoad = dyn_cast<tile::LoadViewOp>(load); viewLoad && hasTma) {
    std::optional<StringRef> obstacle = getHint(load, "allow_tma") == 0
                                            ? "it says allow_tma = false"
                                            : findTmaObstacle(viewLoad, facts);
    if (!obstacle)
      return CopyEngine::Tma;
    remarkMissed(load, "the load does not use TMA: " + *obstacle);
  }
  if (std::optional<StringRef> obstacle = findCpAsyncObstacle(load, facts)) {
    remarkMissed(load, "the load does not use cp.async: " + *obstacle);
    return std::nullopt;
  }
  return CopyEngine::CpAsync;
}

/// A buffer is held until the end of its load's block at the latest. So loads
/// in blocks that do not nest can share a ring, which then stays full across
/// the seam between two loops.
static bool canShare(const PlannedRing &ring, const PlannedRing &next) {
  Operation *load = next.loads.front();
  return ring.getTile() == next.getTile() && ring.engine == next.engine &&
         ring.innerAxis == next.innerAxis &&
         ring.roundsToTf32 == next.roundsToTf32 &&
         ring.wantedStages == next.wantedStages &&
         llvm::none_of(ring.loads, [&](Operation *other) {
           return other->getParentRegion()->isAncestor(
                      load->getParentRegion()) ||
                  load->getParentRegion()->isAncestor(other->getParentRegion());
         });
}

SmallVector<PlannedRing> tile_gpu::planRings(tile::EntryOp kernel, bool hasTma,
                                             const PlanPassOptions &options) {
  SmallVector<std::pair<Operation *, int64_t>> candidates;
  kernel.walk([&](Operation *op) {
    if (!isa<tile::LoadViewOp, tile::LoadPtrOp>(op)) {
      if (getHint(op, "latency"))
        remarkMissed(op, "the latency hint is dropped: only loads run ahead");
    } else if (int64_t stages =
                   options.stream ? getWantedStages(op, options.stages) : 0) {
      candidates.emplace_back(op, stages);
    }
  });
  // A role of its own only pays if some load repeats.
  if (llvm::none_of(llvm::make_first_range(candidates), isInLoop))
    return {};

  SmallVector<PlannedRing> rings;
  tile::AxisInfoAnalysis facts(kernel);
  for (auto [load, stages] : candidates) {
    std::optional<CopyEngine> engine = chooseEngine(load, hasTma, facts);
    if (!engine)
      continue;
    PlannedRing next{{load},
                     *engine,
                     analyzeAccess(load, facts).getAxis(),
                     stages,
                     0,
                     isReused(load),
                     *engine == CopyEngine::Tma &&
                         findTf32Rounding(load->getResult(0))};
    auto *shared = llvm::find_if(
        rings, [&](const PlannedRing &ring) { return canShare(ring, next); });
    if (shared == rings.end())
      rings.push_back(next);
    else
      shared->loads.push_back(load);
  }
  return rings;
}

SmallVector<PlannedStore> tile_gpu::planStores(tile::EntryOp kernel) {
  SmallVector<PlannedStore> stores;
  tile::AxisInfoAnalysis facts(kernel);
  kernel.walk([&](tile::StoreViewOp store) {
    if (!isInLoop(store))
      return;
    std::optional<StringRef> obstacle = findTmaObstacle(store, facts);
    if (getHint(store, "allow_tma") == 0)
      obstacle = "it says allow_tma = false";
    else if (!store->use_empty() ||
             store.getOrder() != tile::MemoryOrder::Weak ||
             (store.getToken() &&
              !store.getToken().getDefiningOp<tile::MakeTokenOp>()))
      obstacle = "it is ordered with other accesses";
    else if (!obstacle && !isMadeOfParameters(getTensorView(store.getView())))
      obstacle = "its array is not made of kernel parameters";
    if (obstacle)
      return remarkMissed(store, "the store does not use TMA: " + *obstacle);
    stores.push_back({store, analyzeAccess(store, facts).getAxis()});
  });
  return stores;
}

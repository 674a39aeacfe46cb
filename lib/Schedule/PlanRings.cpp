#include "Analysis/GPU/Concatenation.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/GPU/Lookahead.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/GPU/Variation.h"
#include "Analysis/GPU/Window.h"
#include "Analysis/LoopInvariance.h"
#include "Analysis/RareBranches.h"
#include "Analysis/TripCounts.h"
#include "Schedule/Planner.h"
#include "TileDialect/Analysis/TokenOrder.h"
#include "TileDialect/Dialect/TileGPU/SharedLayout.h"
#include "TileDialect/Support/Remarks.h"

using namespace mlir;
using namespace mlir::tile_gpu;
using tile::Hint;

static constexpr int64_t kUsualStages = 8;
/// With no copying role, further blocks hide more than deeper rings.
static constexpr int64_t kMultistageStages = 3;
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
  auto loop = load->getParentOfType<LoopLikeOpInterface>();
  auto loopsOverMmas = [](Operation *op) {
    return isa<LoopLikeOpInterface>(op) &&
           tile::holds<tile::MmaOpInterface>(op);
  };
  return !loop ||
         llvm::any_of(llvm::make_pointer_range(*load->getBlock()),
                      loopsOverMmas) ||
         (isSideInput(load) && tile::containsOp(loop, [&](Operation *op) {
            return op != loop && loopsOverMmas(op);
          }));
}

/// Whether the MMAs can run without `load`. Its array may then be missing, and
/// the host could make no descriptor for it.
static bool isOptionalInput(Operation *load) {
  for (auto branch = load->getParentOfType<scf::IfOp>(); branch;
       branch = branch->getParentOfType<scf::IfOp>())
    if (!tile::hasRareElse(branch) &&
        !tile::holds<tile::MmaOpInterface>(branch))
      return true;
  return false;
}

static bool isSideInputByTma(Operation *load,
                             const tile::AxisInfoAnalysis &facts) {
  return isa<tile::LoadViewOp>(load) && isSideInput(load) &&
         !isOptionalInput(load) && getHint(load, Hint::AllowTma) != 0 &&
         !getHint(load, Hint::Latency) && !findTmaObstacle(load, facts) &&
         !Replay().add(load);
}

/// Each step of the loop would wait for such a load. A large one is not worth
/// the warps that cp.async takes.
static bool isSideInputByThreads(Operation *load,
                                 const tile::AxisInfoAnalysis &facts) {
  return isSideInput(load) && !isReused(load) && !isOptionalInput(load) &&
         isa<FloatType>(getElementTypeOrSelf(load->getResult(0))) &&
         getBytes(load->getResult(0).getType()) <= kSmallTileBytes &&
         !getHint(load, Hint::Latency) && !findCpAsyncObstacle(load, facts);
}

/// The concatenation that `load` is a part of, if TMA can assemble that.
static std::optional<Concatenation>
findConcatenation(Operation *load, const tile::AxisInfoAnalysis &facts) {
  std::optional<Concatenation> whole = Concatenation::of(load);
  if (!whole)
    return std::nullopt;
  Type tile = load->getResult(0).getType();
  auto suits = [&](Operation *part) {
    return getHint(part, Hint::AllowTma) != 0 && padsWithZeroBits(part) &&
           !findTmaObstacle(part, facts) && !Replay().add(part) &&
           needsWindow(part, facts) == needsWindow(load, facts);
  };
  // Only a part with a whole swizzle pattern lies as it would by itself.
  if (llvm::all_of(whole->loads, suits) &&
      Panels(tile::getTileShape(tile), analyzeAccess(load, facts).getAxis(),
             getElementBytes(tile))
              .swizzleBytes != 0)
    return whole;
  return std::nullopt;
}

/// How many buffers the load of `tile` could use; 0 if it should stay in its
/// place.
static int64_t getWantedStages(Operation *load, Value tile, int64_t forced,
                               bool isSide) {
  std::optional<int64_t> latency = getHint(load, Hint::Latency);
  if (latency && (*latency < 1 || *latency > kMaxLatency || !isInLoop(load))) {
    remarkMissed(load, isInLoop(load)
                           ? "the latency hint is dropped: it is not 1 to 10"
                           : "the latency hint is dropped: there is no loop");
    latency.reset();
  }
  Type element = getElementTypeOrSelf(tile);
  if (!isa<RankedTensorType>(tile.getType()) || tile.use_empty() ||
      element.getIntOrFloatBitWidth() < 8 ||
      !(isSide || feedsMma(tile) || latency > 1))
    return 0;
  if (isReused(load))
    return isInLoop(load) ? 2 : 1;
  if (forced > 0)
    return forced;
  // Where blocks come and go, the memory is better spent on more of them.
  constexpr int64_t kModestRingBytes = 32768;
  int64_t usual = getTileBlockLoop(load)
                      ? kUsualStages
                      : std::clamp(kModestRingBytes / getBytes(tile.getType()),
                                   kUsualStages / 2, kUsualStages);
  if (!latency)
    return tile::countRuns(load, usual);
  // An MMA in flight holds a buffer, so two would leave none to fill ahead.
  return tile::countRuns(
      load, std::max<int64_t>(*latency + 1, feedsMma(tile) ? 3 : 2));
}

static std::optional<CopyEngine>
chooseEngine(Operation *load, bool hasTma, bool isMultistage,
             const tile::AxisInfoAnalysis &facts) {
  if (std::optional<StringRef> obstacle =
          isMultistage ? Replay::findOrderObstacle(load) : Replay().add(load)) {
    remarkMissed(load, "the load cannot run ahead: " + *obstacle);
    return std::nullopt;
  }
  if (auto viewLoad = dyn_cast<tile::LoadViewOp>(load); viewLoad && hasTma) {
    std::optional<StringRef> obstacle = getHint(load, Hint::AllowTma) == 0
                                            ? "it says allow_tma = false"
                                            : findTmaObstacle(viewLoad, facts);
    if (!obstacle && isMultistage)
      obstacle = "the schedule has no copying role";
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

bool PlannedRing::isInSight() const {
  std::optional<Lookahead> ahead = Lookahead::of(loads.front());
  return isReused || (ahead && !ahead->isShortSighted());
}

static void fillByComputingWarps(SmallVector<PlannedRing> &rings,
                                 int64_t mostStages) {
  auto isBlind = [](const PlannedRing &ring) {
    return !Lookahead::of(ring.loads.front());
  };
  llvm::erase_if(rings, [&](const PlannedRing &ring) {
    return ring.isOptional && isBlind(ring);
  });
  for (PlannedRing &ring : rings) {
    ring.isSelfFilled = true;
    ring.wantedStages =
        isBlind(ring) ? 1 : std::min(ring.wantedStages, mostStages);
  }
}

/// The region in which `load` may hold a buffer of `ring`.
static Region *getHoldingRegion(const PlannedRing &ring, Operation *load) {
  std::optional<Lookahead> ahead;
  if (ring.isSelfFilled)
    ahead = Lookahead::of(load);
  return ahead ? ahead->bodies.front()->getParent() : load->getParentRegion();
}

/// A buffer is held until the end of its load's block at the latest. So loads
/// in blocks that do not nest can share a ring, which then stays full across
/// the seam between two loops.
static bool canShare(const PlannedRing &ring, const PlannedRing &next,
                     const tile::AxisInfoAnalysis &facts) {
  Operation *load = next.loads.front();
  return ring.getBuffer() == next.getBuffer() && ring.parts == next.parts &&
         ring.engine == next.engine && ring.innerAxis == next.innerAxis &&
         ring.roundsToTf32 == next.roundsToTf32 &&
         ring.wantedStages == next.wantedStages &&
         ring.isOptional == next.isOptional &&
         llvm::none_of(ring.loads,
                       [&](Operation *other) {
                         Region *own = getHoldingRegion(ring, load);
                         Region *theirs = getHoldingRegion(ring, other);
                         return own->isAncestor(theirs) ||
                                theirs->isAncestor(own);
                       }) &&
         // A window gives the tile another rank.
         (ring.engine != CopyEngine::Tma ||
          needsWindow(ring.loads.front(), facts) == needsWindow(load, facts));
}

SmallVector<PlannedRing> tile_gpu::planRings(tile::EntryOp kernel,
                                             const tile::Target &target,
                                             const Schedule &schedule) {
  bool hasTma = target.hasTma() && schedule.copies == CopyMode::Tma;
  bool isMultistage = schedule.copies == CopyMode::Multistage;
  tile::AxisInfoAnalysis facts(kernel);
  SmallVector<PlannedRing> candidates;
  kernel.walk([&](Operation *op) {
    if (!tile::isLoad(op)) {
      if (getHint(op, Hint::Latency))
        remarkMissed(op, "the latency hint is dropped: only loads run ahead");
      return;
    }
    if (schedule.copies == CopyMode::None || tile::runsRarely(op))
      return;
    Concatenation whole{op->getResult(0), {op}};
    if (hasTma)
      whole = findConcatenation(op, facts).value_or(whole);
    if (op != whole.loads.front())
      return;
    bool isSide =
        !feedsMma(whole.tile) && ((hasTma && isSideInputByTma(op, facts)) ||
                                  isSideInputByThreads(op, facts));
    if (int64_t stages =
            getWantedStages(op, whole.tile, schedule.stages, isSide))
      candidates.push_back({.loads = whole.loads,
                            .wantedStages = stages,
                            .isReused = isReused(op),
                            .isOptional = isSide,
                            .parts = std::ssize(whole.loads)});
  });
  // Running ahead only pays if some load runs a few times. But where no MMA
  // does, the computing warps can start all of their copies at once.
  bool isShort = isMultistage && !tile::loopsOverMmas(kernel);
  auto repays = [&](const PlannedRing &each) {
    return !each.isOptional &&
           (isShort || tile::mayRunOften(each.loads.front()));
  };
  if (llvm::none_of(candidates, repays))
    return {};

  SmallVector<PlannedRing> streamed;
  for (PlannedRing &next : candidates) {
    Operation *load = next.loads.front();
    std::optional<CopyEngine> engine = chooseEngine(
        load, hasTma || (isMultistage && target.hasTma()), isMultistage, facts);
    if (!engine)
      continue;
    next.engine = *engine;
    next.innerAxis = analyzeAccess(load, facts).getAxis();
    next.roundsToTf32 =
        *engine == CopyEngine::Tma && findTf32Rounding(load->getResult(0));
    streamed.push_back(next);
  }
  if (llvm::none_of(streamed, repays))
    return {};
  // Where registers cannot move between warps, a copying role takes as many as
  // a computing one.
  if (isMultistage)
    fillByComputingWarps(streamed,
                         schedule.stages ? schedule.stages : kMultistageStages);
  else if (!target.has(tile::Feature::RegisterTransfer) &&
           schedule.pipeline != PipelineMode::None &&
           llvm::all_of(streamed, [](const PlannedRing &each) {
             return (each.isOptional || each.isInSight()) &&
                    !Replay::findOrderObstacle(each.loads.front());
           }))
    fillByComputingWarps(streamed, kMaxStages);

  SmallVector<PlannedRing> rings;
  for (const PlannedRing &next : streamed) {
    auto *shared = llvm::find_if(rings, [&](const PlannedRing &ring) {
      return canShare(ring, next, facts);
    });
    if (shared == rings.end())
      rings.push_back(next);
    else
      shared->loads.append(next.loads);
  }
  if (llvm::all_of(rings, std::mem_fn(&PlannedRing::isOptional)))
    return {};
  return rings;
}

Rearranged tile_gpu::traceOperand(Value operand, ArrayRef<PlannedRing> rings) {
  SmallVector<Operation *> roundings;
  for (const PlannedRing &ring : rings)
    if (ring.roundsToTf32)
      for (Operation *load : ring.loads)
        roundings.push_back(findTf32Rounding(load->getResult(0)));
  Rearranged traced = Rearranged::of(operand, roundings);
  for (const PlannedRing &ring : rings) {
    if (ring.parts == 1)
      continue;
    for (Operation *load : ring.loads)
      if (Concatenation whole = *Concatenation::of(load);
          whole.tile == traced.root)
        return {load->getResult(0),
                traced.toRoot.then(whole.getStackedIndex())};
  }
  return traced;
}

#include "Schedule/Search.h"
#include "Analysis/GPU/GlobalAccess.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Explorer.h"
#include "Schedule/Planner.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/CutMma.h"
#include "Transforms/LongAxis.h"

using namespace mlir;
using namespace mlir::tile_gpu;

/// For a schedule that counts on a grid large enough to fill each SM with
/// blocks.
static constexpr double kBarePenalty = 1.5;
/// For whichever of a copying role and multistage does not suit the block.
static constexpr double kCopyPenalty = 1.5;
/// For tiles in global memory, whose waits a small grid leaves bare.
static constexpr double kPoolPenalty = 6;
/// For a block that could be spread, and does not share its SM.
static constexpr double kAlonePenalty = 2;

/// Whether a block with no loop has an SM to itself, and so loads, computes and
/// stores in turn. That will do if L2 is warmed for its rows, which takes an
/// aligned view, and it has registers to spare.
static bool runsAlone(tile::EntryOp kernel, const Candidate &candidate) {
  int64_t largest = tile::getLargestTile(kernel);
  if (largest < tile::kRegistersPerSM / 2 ||
      tile::holds<LoopLikeOpInterface>(kernel))
    return false;
  if (candidate.schedule.rematerialize)
    return candidate.fillsSM();
  tile::AxisInfoAnalysis facts(kernel);
  return !tile::containsOp(kernel, [&](Operation *op) {
    if (!isa<tile::LoadViewOp>(op))
      return false;
    Type tile = op->getResult(0).getType();
    return getNumElements(tile) == largest &&
           analyzeAccess(op, facts).getWidth() * getElementBytes(tile) ==
               kMaxAccessBytes;
  });
}

/// Cutting every tile takes MMAs off wgmma, and costs many times more than a
/// few spills. So a kernel that nearly fits goes to ptxas as it is.
static bool isWorthAssembling(const std::optional<Candidate> &candidate) {
  constexpr int64_t kMaxLacking = 40;
  return candidate && candidate->hasWgmma && candidate->isResident &&
         candidate->registers <= candidate->registerLimit + kMaxLacking;
}

static SmallVector<Candidate, 0> rank(ArrayRef<Candidate> found) {
  SmallVector<Candidate, 0> ranking;
  for (const Candidate &candidate : found)
    if (!llvm::is_contained(
            llvm::map_range(ranking, std::mem_fn(&Candidate::used)),
            candidate.used))
      ranking.insert(std::ranges::upper_bound(ranking, candidate.getRank(), {},
                                              &Candidate::getRank),
                     candidate);
  return ranking;
}

static SmallVector<Candidate, 0> searchWithin(tile::EntryOp kernel,
                                              Trials &trials,
                                              const Constraints &constraints,
                                              ArrayRef<Candidate> assembled) {
  const Schedule &allowed = constraints.allowed;
  if (allowed.spread > 1 && !trials.restructure(kernel, allowed)) {
    tile::remarkMissed(kernel, "tile-gpu-schedule", "cluster",
                       "the cluster is dropped: " + trials.error);
    Constraints alone = constraints;
    alone.allowed.spread = 1;
    return searchWithin(kernel, trials, alone, assembled);
  }
  const int64_t forced = constraints.forcedWarps;
  const Occupancy loosest{forced, 0};
  const Occupancy hinted{forced ? forced : constraints.hinted.warps,
                         constraints.hinted.blocks};
  SmallVector<Occupancy> tried = {loosest};
  for (Occupancy constraint :
       {hinted, Occupancy{hinted.warps, 0}, Occupancy{forced, hinted.blocks}}) {
    if (llvm::is_contained(tried, constraint))
      continue;
    tried.push_back(constraint);
    Explorer explorer(kernel, trials, assembled);
    std::optional<Candidate> best = explorer.trySwaps(allowed, constraint);
    // To ask for one block is not to ask for rings that run dry.
    if (constraint == Occupancy{0, 1} && fits(best, 1) && !fits(best, 3))
      explorer.tryCuts(allowed, best, proposeMmaCuts, constraint);
    llvm::erase_if(explorer.found, [&](const Candidate &each) {
      return !fits(each,
                   each.schedule.blocks > 1 && allowed.stages != 1 ? 2 : 1);
    });
    if (!explorer.found.empty())
      return rank(explorer.found);
  }

  Explorer explorer(kernel, trials, assembled);
  std::optional<Candidate> best = explorer.trySwaps(allowed, loosest);
  const std::string obstacle = trials.error;
  if (!best && forced)
    return searchWithin(kernel, trials,
                        {allowed, 0, constraints.hinted, constraints.maySpread},
                        assembled);
  // A persistent grid's buffers can leave an epilogue too little scratch.
  constexpr int64_t kHeavySpillBytes = 512;
  if (llvm::any_of(assembled, [](const Candidate &each) {
        return each.used.grid == GridMode::Persistent &&
               each.spillBytes > kHeavySpillBytes;
      })) {
    Schedule bands = allowed;
    bands.grid = GridMode::Bands;
    keepBetter(best, explorer.trySwaps(bands, loosest));
  }
  if (constraints.maySpread && !tile::findMainMma(kernel) &&
      (!fits(best, 1) || runsAlone(kernel, *best))) {
    Schedule spread = allowed;
    spread.spread = proposeSpread(kernel);
    if (fits(best, 1))
      for (Candidate &each : explorer.found)
        each.discount *= kAlonePenalty;
    keepBetter(best, explorer.tryOccupancies(spread, loosest));
  }
  // Where rings hide few of the loads, many small blocks may hide them all.
  if (fits(best, 1) && best->cycles.hasRings() && stalls(*best) &&
      allowed.stages == 0 && allowed.copies != CopyMode::Multistage &&
      tile::findMainMma(kernel)) {
    Schedule bare = allowed;
    bare.copies = CopyMode::None;
    bare.grid = std::min(bare.grid, GridMode::Bands);
    size_t before = explorer.found.size();
    explorer.tryOccupancies(bare, loosest);
    for (Candidate &each : llvm::drop_begin(explorer.found, before))
      each.discount = kBarePenalty;
  }
  // A copying role takes registers from the others.
  Schedule plain = allowed;
  if (!tile::findMainMma(kernel) && !fits(best, 1) &&
      allowed.copies != CopyMode::None) {
    plain.copies = CopyMode::None;
    keepBetter(best, explorer.tryOccupancies(plain, loosest));
  }
  if (!forced && !fits(explorer.tryCuts(plain, best, proposeMmaCuts), 1) &&
      !isWorthAssembling(best))
    // A tile that was left whole for a cluster says nothing about the role.
    explorer.tryCuts(
        tile::getLargestTile(kernel) > tile::kRegistersPerSM ? allowed : plain,
        best, proposeTileCuts);
  // The sums of all MMAs may not fit in tensor memory.
  if (allowed.tcgen05 && tile::findMainMma(kernel) &&
      llvm::none_of(explorer.found, [&](const Candidate &each) {
        return (each.used.tcgen05 || obstacle.empty()) && fits(each, 1);
      })) {
    Constraints without = constraints;
    without.allowed.tcgen05 = false;
    explorer.found.append(searchWithin(kernel, trials, without, assembled));
    SmallVector<Candidate, 0> ranking = rank(explorer.found);
    if (!ranking.empty() && !ranking.front().schedule.tcgen05)
      tile::remarkMissed(
          kernel, "tile-gpu-schedule", "mma",
          "tcgen05 is dropped: " +
              (obstacle.empty() ? "the kernel would spill" : obstacle));
    return ranking;
  }
  return rank(explorer.found);
}

static SmallVector<Candidate, 0>
searchCopyModes(tile::EntryOp kernel, Trials &trials,
                const Constraints &constraints, ArrayRef<Candidate> assembled) {
  const Schedule &allowed = constraints.allowed;
  if (!trials.target.has(tile::Feature::RegisterTransfer) || allowed.tcgen05 ||
      allowed.copies <= CopyMode::Multistage ||
      allowed.pipeline == PipelineMode::None || allowed.cluster > 1 ||
      !tile::findMainMma(kernel) ||
      !prefersMultistage(KernelCopy(kernel, allowed).kernel, trials.target,
                         allowed))
    return searchWithin(kernel, trials, constraints, assembled);

  Constraints alone = constraints;
  alone.allowed = withoutCopyingRole(allowed);
  SmallVector<Candidate, 0> found =
      searchWithin(kernel, trials, alone, assembled);
  llvm::erase_if(found, [](const Candidate &each) {
    return each.schedule.maxElements != 0;
  });
  // Otherwise there is no room for further blocks anyway.
  bool isNarrow =
      !found.empty() && (found.front().schedule.warps <= tile::kWarpsPerGroup ||
                         found.front().schedule.blocks > 1);
  // If that fits, the usual role is only a runner-up for the tuner.
  if (isNarrow && fits(found.front(), 2)) {
    Explorer explorer(kernel, trials, assembled);
    explorer.tryOccupancies(allowed, {constraints.forcedWarps, 0});
    found.append(rank(explorer.found));
    return found;
  }
  SmallVector<Candidate, 0> roles =
      searchWithin(kernel, trials, constraints, assembled);
  for (Candidate &each : isNarrow ? roles : found)
    each.discount *= kCopyPenalty;
  found.append(roles);
  return rank(found);
}

SmallVector<Candidate, 0>
tile_gpu::searchSchedules(tile::EntryOp kernel, Trials &trials,
                          const Constraints &constraints,
                          ArrayRef<Candidate> assembled) {
  constexpr size_t kMaxSpilled = 3;
  SmallVector<Candidate, 0> found =
      searchCopyModes(kernel, trials, constraints, assembled);
  if (llvm::none_of(found, std::mem_fn(&Candidate::usesPool)))
    return found;
  SmallVector<Candidate, 0> wary = found;
  for (Candidate &each : wary)
    if (each.usesPool)
      each.discount *= kPoolPenalty;
  wary = rank(wary);
  if (!tile::holds<LoopLikeOpInterface>(kernel))
    return wary;
  // A loop reloads its spills on every trip too. So there the pool only waits
  // while another schedule may yet fit.
  bool settles = assembled.size() >= kMaxSpilled ||
                 (assembled.empty() && wary.front().spillsHeavily()) ||
                 llvm::any_of(assembled, [&](const Candidate &each) {
                   return each.used == wary.front().used;
                 });
  return settles ? found : wary;
}

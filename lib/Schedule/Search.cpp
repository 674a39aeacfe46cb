#include "Schedule/Search.h"
#include "Analysis/GPU/MmaOperands.h"
#include "Analysis/LoopInvariance.h"
#include "Schedule/Planner.h"
#include "TileDialect/Support/Remarks.h"
#include "Transforms/CutMma.h"
#include "Transforms/LongAxis.h"

#include "llvm/Support/SaveAndRestore.h"

#include <random>

using namespace mlir;
using namespace mlir::tile_gpu;

/// The registers to spare that make a spill unlikely.
static constexpr int64_t kSlack = 16;
/// For the usual schedule of a kernel as written, of one that is reshaped, and
/// of one with no MMA.
static constexpr double kDiscount = 0.85, kReshapedDiscount = 0.93,
                        kMemoryDiscount = 0.75;
/// For a schedule that counts on a grid large enough to fill each SM with
/// blocks.
static constexpr double kBarePenalty = 1.5;
/// For whichever of a copying role and multistage does not suit the block.
static constexpr double kCopyPenalty = 1.5;
/// For tiles in global memory, whose waits a small grid leaves bare.
static constexpr double kPoolPenalty = 6;

namespace {
class Search {
public:
  Search(tile::EntryOp kernel, Trials &trials, ArrayRef<Candidate> assembled);

  /// Each of these adds to `found`, and gives the best of what it added.
  std::optional<Candidate> tryOccupancies(const Schedule &schedule,
                                          Occupancy constraint);
  std::optional<Candidate> trySwaps(Schedule schedule, Occupancy constraint);
  std::optional<Candidate> tryCuts(Schedule schedule,
                                   std::optional<Candidate> best,
                                   decltype(proposeMmaCuts) propose);

  SmallVector<Candidate, 0> found;

private:
  std::optional<Candidate> tryOne(const KernelCopy &copy,
                                  const Schedule &schedule);
  std::optional<Candidate> tryOccupancies(const KernelCopy &copy,
                                          Schedule schedule,
                                          Occupancy constraint);
  std::optional<Candidate> tryPipelines(const KernelCopy &copy,
                                        Schedule schedule);
  int64_t getShortfall(const Candidate &candidate) const;

  tile::EntryOp kernel;
  Trials &trials;
  ArrayRef<Candidate> assembled;
  bool hasMmas;
};
} // namespace

static void keepBetter(std::optional<Candidate> &best,
                       const std::optional<Candidate> &other) {
  if (other && (!best || other->getRank() < best->getRank()))
    best = other;
}

static bool fits(const std::optional<Candidate> &candidate, int64_t stages) {
  return candidate && !candidate->spills() && candidate->isResident &&
         candidate->cycles.fewestStages >= stages;
}

Search::Search(tile::EntryOp kernel, Trials &trials,
               ArrayRef<Candidate> assembled)
    : kernel(kernel), trials(trials), assembled(assembled),
      hasMmas(tile::findMainMma(kernel)) {}

/// By how many registers ptxas has shown the estimate to be too low.
int64_t Search::getShortfall(const Candidate &candidate) const {
  // A spill's size says little of its cause.
  constexpr int64_t kMaxLacking = 24;
  int64_t shortfall = 0;
  for (const Candidate &each : assembled) {
    // Warps that also copy need registers for other things.
    if (!each.spills() || (each.used.copies == CopyMode::Multistage &&
                           candidate.used.copies > CopyMode::Multistage))
      continue;
    // With no MMA, what was missed grows with a thread's share of the tiles.
    // Fewer warps would only spill again, and take ptxas ever longer.
    if (!hasMmas) {
      int64_t needed =
          each.registerLimit +
          std::min(each.registerLimit / 2, each.spillBytes / kSpillPerRegister);
      shortfall = std::max(shortfall, (needed - each.registers) *
                                          candidate.registers / each.registers);
      continue;
    }
    int64_t lacking =
        each.isSerialized
            ? kMaxLacking
            : std::min(kMaxLacking, each.spillBytes / kSpillPerRegister);
    shortfall =
        std::max(shortfall, each.registerLimit - each.registers + lacking);
  }
  return shortfall;
}

std::optional<Candidate> Search::tryOne(const KernelCopy &copy,
                                        const Schedule &schedule) {
  std::optional<Candidate> candidate = trials.lower(copy, schedule);
  if (!candidate)
    return std::nullopt;
  candidate->estimateSpill(getShortfall(*candidate));
  for (const Candidate &each : assembled) {
    if (each.used == candidate->used) {
      candidate->spillBytes = each.spillBytes;
      candidate->isSerialized = each.isSerialized;
    }
  }
  found.push_back(*candidate);
  return candidate;
}

/// Gives up what costs registers, step by step, until the kernel fits.
std::optional<Candidate> Search::tryPipelines(const KernelCopy &copy,
                                              Schedule schedule) {
  // Moving registers takes a whole copying group. With several blocks on an SM
  // that lowers the count at launch, so it is done only at need.
  schedule.copyRegisters = schedule.blocks == 1 ? kCopyRegisters : 0;
  std::optional<Candidate> last = tryOne(copy, schedule);
  if (last && schedule.copyRegisters == 0 && !last->used.stagingRole &&
      (last->spills() ||
       last->registers + getShortfall(*last) + kSlack > last->registerLimit)) {
    found.pop_back();
    schedule.copyRegisters = kCopyRegisters;
    last = tryOne(copy, schedule);
  }
  // A copying role that computes addresses can use what the others do not need.
  if (last && last->used.copyRegisters >= kBusyCopyRegisters) {
    Schedule even = schedule;
    even.copyRegisters = 0;
    if (std::optional<Candidate> other = trials.lower(copy, even);
        other && other->registers + getShortfall(*other) + 2 * kSlack <=
                     other->registerLimit) {
      found.pop_back();
      last = tryOne(copy, schedule = even);
    }
  }
  std::optional<Candidate> best = last;
  // A staging role takes registers and shared memory that may be better spent.
  if (schedule.stagingRole && (!last || last->used.stagingRole)) {
    schedule.stagingRole = false;
    keepBetter(best, tryPipelines(copy, schedule));
    return best;
  }
  if (!last && schedule.pipeline > PipelineMode::InOrder) {
    schedule.pipeline = PipelineMode::InOrder;
    best = last = tryOne(copy, schedule);
  }
  while (last && last->spills()) {
    if (last->used.copyRegisters == kCopyRegisters)
      schedule.copyRegisters = kLeanCopyRegisters;
    else if (last->used.pipeline == PipelineMode::Across)
      schedule.pipeline = PipelineMode::Within;
    else if (last->used.pipeline == PipelineMode::Within)
      schedule.pipeline = PipelineMode::InOrder;
    else if (last->used.prefetch)
      schedule.prefetch = false;
    else
      break;
    last = tryOne(copy, schedule);
    keepBetter(best, last);
  }
  return best;
}

std::optional<Candidate> Search::tryOccupancies(const Schedule &schedule,
                                                Occupancy constraint) {
  std::optional<KernelCopy> copy = trials.restructure(kernel, schedule);
  return copy ? tryOccupancies(*copy, schedule, constraint) : std::nullopt;
}

std::optional<Candidate> Search::tryOccupancies(const KernelCopy &copy,
                                                Schedule schedule,
                                                Occupancy constraint) {
  Proposals proposals =
      proposeOccupancies(copy.kernel, trials.target, schedule, constraint);
  auto tryOccupancy = [&](Occupancy occupancy) {
    schedule.warps = occupancy.warps;
    schedule.blocks = occupancy.blocks;
    return tryPipelines(copy, schedule);
  };

  std::optional<Candidate> best;
  for (const Occupancy &occupancy : proposals.usual) {
    size_t before = found.size();
    std::optional<Candidate> candidate = tryOccupancy(occupancy);
    // A further block is usual only if it costs no overlap, and no third stage
    // of a copying role.
    int64_t stages =
        trials.target.hasTma() && schedule.copies != CopyMode::Multistage ? 3
                                                                          : 2;
    bool isUsual =
        &occupancy == &proposals.usual.back() ||
        (fits(candidate,
              schedule.stages ? std::min(schedule.stages, stages) : stages) &&
         (!hasMmas ||
          (found.size() == before + 1 &&
           candidate->registers + kSlack / 2 <= candidate->registerLimit)));
    // Four groups have too few registers each to be taken on trust.
    if (candidate && isUsual &&
        !(candidate->hasWgmma && occupancy.warps > 2 * tile::kWarpsPerGroup)) {
      candidate->discount = schedule.cuts() || !schedule.swapped.empty()
                                ? kReshapedDiscount
                            : hasMmas ? kDiscount
                                      : kMemoryDiscount;
      for (Candidate &each : llvm::drop_begin(found, before))
        each.discount = candidate->discount;
    }
    keepBetter(best, candidate);
    if (candidate && isUsual)
      break;
  }
  // The estimate knows too little of memory to improve on other kernels, but it
  // does know what the barriers between many warps cost.
  bool triesAll = hasMmas || !fits(best, 1);
  int64_t usualWarps = best ? best->schedule.warps : 0;
  for (Occupancy occupancy : proposals.others) {
    if (!triesAll && (occupancy.warps >= usualWarps ||
                      occupancy.warps < tile::kWarpsPerGroup))
      continue;
    size_t before = found.size();
    std::optional<Candidate> candidate = tryOccupancy(occupancy);
    // A grid may be too small for the further blocks that such rings count on.
    if (occupancy.blocks > std::max<int64_t>(constraint.blocks, 1) &&
        candidate && candidate->cycles.fewestStages < 2)
      found.truncate(before);
    else
      keepBetter(best, candidate);
  }
  return best;
}

std::optional<Candidate> Search::trySwaps(Schedule schedule,
                                          Occupancy constraint) {
  std::optional<Candidate> best = tryOccupancies(schedule, constraint);
  if (Schedule pair = schedule; pair.tcgen05 && hasMmas && pair.cluster != 1) {
    pair.spread = 2;
    // That most kernels cannot run in pairs is no reason for anything else.
    llvm::SaveAndRestore error(trials.error);
    keepBetter(best, tryOccupancies(pair, constraint));
  }
  for (const SmallVector<int64_t> &swapped :
       proposeSwaps(kernel, (trials.target.hasWgmma() && schedule.wgmma) ||
                                schedule.tcgen05)) {
    schedule.swapped = swapped;
    keepBetter(best, tryOccupancies(schedule, constraint));
  }
  return best;
}

static bool stalls(const Candidate &candidate) {
  constexpr double kMaxStalled = 0.25;
  return candidate.cycles.stalled >= kMaxStalled;
}

/// Halves one axis at a time, while the kernel spills or its rings run dry.
std::optional<Candidate> Search::tryCuts(Schedule schedule,
                                         std::optional<Candidate> best,
                                         decltype(proposeMmaCuts) propose) {
  constexpr int kMaxHalvings = 12;
  if (best)
    schedule = schedule.withCutsOf(best->schedule);
  for (int round = 0; round < kMaxHalvings; ++round) {
    if (propose == proposeMmaCuts
            ? fits(best, 2) && !(best->cycles.hasRings() && stalls(*best))
            : fits(best, 1))
      break;
    std::optional<Candidate> next;
    std::optional<Schedule> firstLegal;
    for (const Schedule &cut : propose(kernel, schedule)) {
      std::optional<KernelCopy> copy = trials.restructure(kernel, cut);
      if (!copy)
        continue;
      firstLegal = firstLegal.value_or(cut);
      size_t before = found.size();
      tryOccupancies(*copy, cut, Occupancy());
      // The way to a kernel that fits may lead through slower ones.
      for (const Candidate &each : llvm::drop_begin(found, before))
        if (!next ||
            std::pair(each.spills() ? each.spillBytes : 0, each.getRank()) <
                std::pair(next->spills() ? next->spillBytes : 0,
                          next->getRank()))
          next = each;
    }
    if (next ? fits(best, 1) && next->getRank() >= best->getRank()
             : !firstLegal)
      break;
    schedule = schedule.withCutsOf(next ? next->schedule : *firstLegal);
    best = next;
  }
  return best;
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
    Search search(kernel, trials, assembled);
    search.trySwaps(allowed, constraint);
    llvm::erase_if(search.found, [&](const Candidate &each) {
      return !fits(each,
                   each.schedule.blocks > 1 && allowed.stages != 1 ? 2 : 1);
    });
    if (!search.found.empty())
      return rank(search.found);
  }

  Search search(kernel, trials, assembled);
  std::optional<Candidate> best = search.trySwaps(allowed, loosest);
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
    keepBetter(best, search.trySwaps(bands, loosest));
  }
  if (!fits(best, 1) && constraints.maySpread && !tile::findMainMma(kernel)) {
    Schedule spread = allowed;
    spread.spread = proposeSpread(kernel);
    keepBetter(best, search.tryOccupancies(spread, loosest));
  }
  // Where rings hide few of the loads, many small blocks may hide them all.
  if (fits(best, 1) && best->cycles.hasRings() && stalls(*best) &&
      allowed.stages == 0 && allowed.copies != CopyMode::Multistage &&
      tile::findMainMma(kernel)) {
    Schedule bare = allowed;
    bare.copies = CopyMode::None;
    bare.grid = std::min(bare.grid, GridMode::Bands);
    size_t before = search.found.size();
    search.tryOccupancies(bare, loosest);
    for (Candidate &each : llvm::drop_begin(search.found, before))
      each.discount = kBarePenalty;
  }
  // A copying role takes registers from the others.
  Schedule plain = allowed;
  if (!tile::findMainMma(kernel) && !fits(best, 1) &&
      allowed.copies != CopyMode::None) {
    plain.copies = CopyMode::None;
    keepBetter(best, search.tryOccupancies(plain, loosest));
  }
  if (!forced && !fits(search.tryCuts(plain, best, proposeMmaCuts), 1) &&
      !isWorthAssembling(best))
    // A tile that was left whole for a cluster says nothing about the role.
    search.tryCuts(
        tile::getLargestTile(kernel) > tile::kRegistersPerSM ? allowed : plain,
        best, proposeTileCuts);
  // The sums of all MMAs may not fit in tensor memory.
  if (allowed.tcgen05 && tile::findMainMma(kernel) &&
      llvm::none_of(search.found, [&](const Candidate &each) {
        return (each.used.tcgen05 || obstacle.empty()) && fits(each, 1);
      })) {
    Constraints without = constraints;
    without.allowed.tcgen05 = false;
    search.found.append(searchWithin(kernel, trials, without, assembled));
    SmallVector<Candidate, 0> ranking = rank(search.found);
    if (!ranking.empty() && !ranking.front().schedule.tcgen05)
      tile::remarkMissed(
          kernel, "tile-gpu-schedule", "mma",
          "tcgen05 is dropped: " +
              (obstacle.empty() ? "the kernel would spill" : obstacle));
    return ranking;
  }
  return rank(search.found);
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
    Search search(kernel, trials, assembled);
    search.tryOccupancies(allowed, {constraints.forcedWarps, 0});
    found.append(rank(search.found));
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

std::optional<Candidate> tile_gpu::drawSchedule(tile::EntryOp kernel,
                                                Trials &trials,
                                                const Schedule &usual,
                                                unsigned seed) {
  constexpr int kMaxDraws = 12;
  // ptxas takes long over heavy spills.
  constexpr int64_t kMaxLacking = 32;
  std::mt19937 random(seed);
  auto pick = [&]<typename T>(std::initializer_list<T> options) {
    return options.begin()[random() % options.size()];
  };
  size_t mmas = getMmas(kernel).size();
  for (int draw = 0; draw < kMaxDraws; ++draw) {
    Schedule schedule = usual;
    schedule.warps = std::clamp<int64_t>(usual.warps * pick({1, 2, 2, 4}) / 2,
                                         1, tile::kMaxWarps);
    schedule.blocks = pick({1, 1, 2, 3});
    schedule.copyRegisters =
        pick({int64_t{0}, kLeanCopyRegisters, kCopyRegisters});
    schedule.prefetch = pick({false, true});
    schedule.stagingRole = pick({false, true, true});
    schedule.pipeline = pick({PipelineMode::InOrder, PipelineMode::Within,
                              PipelineMode::Across, PipelineMode::Across});
    if (mmas > 0 && usual.copies != CopyMode::None && !usual.tcgen05 &&
        pick({false, false, false, true}))
      schedule = withoutCopyingRole(schedule);
    if (mmas > 0) {
      schedule.rowPieces = pick({1, 1, 2, 4});
      schedule.columnPieces = pick({1, 1, 2});
      schedule.sliceBytes = pick({0, 0, 0, 1024, 4096, 16384});
    }
    if (mmas > 0 && schedule.tcgen05)
      schedule.spread = pick({1, 2});
    if (mmas == 0) {
      schedule.maxElements = pick({0, 0, 1024, 4096});
      schedule.spread = pick({1, 1, 2, 4, 8});
    }
    schedule.swapped.clear();
    for (size_t number : llvm::seq(mmas))
      if (pick({false, false, true}))
        schedule.swapped.push_back(static_cast<int64_t>(number));
    std::optional<Candidate> candidate = trials.run(kernel, schedule);
    if (candidate &&
        candidate->registers <= candidate->registerLimit + kMaxLacking)
      return candidate;
  }
  return std::nullopt;
}
